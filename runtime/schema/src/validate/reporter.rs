//! Collects mistakes and suggests what a misspelt name meant.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;

use crate::Diagnostic;
use crate::tree::Span;

/// Nobody reads more, and a hostile schema could otherwise make its report far larger than itself.
const MAX_MISTAKES: usize = 200;
/// Pairs of characters compared for all suggestions together.
const MAX_COMPARISONS: usize = 20_000_000;

#[derive(Default)]
pub(super) struct Reporter {
    /// The declaration or field being read.
    pub subject: String,
    mistakes: Vec<Diagnostic>,
    left_out: usize,
    comparisons: usize,
}

impl Reporter {
    pub fn add(&mut self, mistake: Diagnostic) {
        if self.mistakes.len() < MAX_MISTAKES {
            self.mistakes.push(Diagnostic { subject: self.subject.clone(), ..mistake });
        } else {
            self.left_out += 1;
        }
    }

    pub fn error(&mut self, span: Span, message: impl Into<String>, help: impl Into<String>) {
        self.add(Diagnostic::new(span, message, help));
    }

    /// Reports a mistake that leaves no result.
    pub fn fail<T>(
        &mut self,
        span: Span,
        message: impl Into<String>,
        help: impl Into<String>,
    ) -> Option<T> {
        self.error(span, message, help);
        None
    }

    pub fn is_clean(&self) -> bool {
        self.mistakes.is_empty()
    }

    /// The mistakes in the order of their places.
    pub fn finish(mut self) -> Vec<Diagnostic> {
        self.mistakes.sort_by_key(|mistake| mistake.span);
        if let Some(last) = self.mistakes.last().filter(|_| self.left_out > 0) {
            let message = format!("{} more mistakes are not shown", self.left_out);
            self.mistakes.push(Diagnostic::new(last.span, message, "fix these first"));
        }
        self.mistakes
    }

    /// The candidate that `written` most likely meant.
    pub fn nearest<'a>(
        &mut self,
        written: &str,
        candidates: impl IntoIterator<Item = &'a str>,
    ) -> Option<&'a str> {
        let mut best = None;
        let mut limit = (written.len() / 3).clamp(1, 3) + 1;
        for candidate in candidates {
            let is_close = written.len().abs_diff(candidate.len()) < limit;
            let cost = if is_close { written.len().saturating_mul(candidate.len()) } else { 0 };
            self.comparisons = self.comparisons.saturating_add(cost).saturating_add(1);
            if self.comparisons > MAX_COMPARISONS {
                break;
            }
            if is_close {
                let edits = distance(written.as_bytes(), candidate.as_bytes());
                if edits < limit && edits < written.len() {
                    (best, limit) = (Some(candidate), edits);
                }
            }
        }
        best
    }

    /// A remedy that names the nearest candidate, or else `otherwise`.
    pub fn suggest<'a>(
        &mut self,
        written: &str,
        candidates: impl IntoIterator<Item = &'a str>,
        otherwise: impl Into<String>,
    ) -> String {
        self.nearest(written, candidates).map_or_else(|| otherwise.into(), did_you_mean)
    }
}

pub(super) fn did_you_mean(name: &str) -> String {
    format!("did you mean {}?", crate::quoted(name))
}

/// The edit distance, ignoring case. A swap of two neighbours counts as one edit.
fn distance(a: &[u8], b: &[u8]) -> usize {
    let same = |i: usize, j: usize| a[i].eq_ignore_ascii_case(&b[j]);
    let mut last: Vec<_> = (0..=b.len()).collect();
    let (mut before, mut row) = (last.clone(), last.clone());
    for i in 0..a.len() {
        row[0] = i + 1;
        for j in 0..b.len() {
            let mut edits = (last[j] + usize::from(!same(i, j))).min(last[j + 1].min(row[j]) + 1);
            if i > 0 && j > 0 && same(i, j - 1) && same(i - 1, j) {
                edits = edits.min(before[j - 1] + 1);
            }
            row[j + 1] = edits;
        }
        (before, last, row) = (last, row, before);
    }
    last[b.len()]
}

/// "`a`, `b` or `c`".
pub(super) fn one_of(words: impl IntoIterator<Item = String>) -> String {
    let mut words: Vec<_> = words.into_iter().collect();
    let last = words.pop().unwrap_or_default();
    if words.is_empty() { last } else { format!("{} or {last}", words.join(", ")) }
}

/// The candidate that a misspelt name most likely meant.
pub fn nearest<'a>(
    written: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    Reporter::default().nearest(written, candidates)
}
