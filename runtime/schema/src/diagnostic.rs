//! A mistake in a schema.

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use crate::tree::Span;

/// A mistake with its place, its cause and its remedy.
///
/// `Display` gives one line that stands without the source.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Diagnostic {
    /// The offending text.
    pub span: Span,
    /// The declaration or field that it is in, such as `Say.text`; empty at the top level.
    pub subject: String,
    /// The cause.
    pub message: String,
    /// Other places that take part, each with its role.
    pub related: Vec<(Span, String)>,
    /// The remedy.
    pub help: String,
}

impl Diagnostic {
    /// A mistake at one place.
    pub fn new(span: Span, message: impl Into<String>, help: impl Into<String>) -> Self {
        let (message, help) = (message.into(), help.into());
        Self { span, subject: String::new(), message, related: Vec::new(), help }
    }

    /// Adds another place that takes part.
    #[must_use]
    pub fn beside(mut self, span: Span, role: impl Into<String>) -> Self {
        self.related.push((span, role.into()));
        self
    }
}

impl fmt::Display for Diagnostic {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        if !self.subject.is_empty() {
            write!(f, "in `{}`: ", self.subject)?;
        }
        write!(f, "{}; {}", self.message, self.help)
    }
}

/// Whether `c` could steer a terminal or reorder the text around it.
pub fn is_unprintable(c: char) -> bool {
    c.is_control()
        || matches!(c, '\u{200e}' | '\u{200f}' | '\u{2028}'..='\u{202e}' | '\u{2066}'..='\u{2069}')
}

/// `text` with every [unprintable](is_unprintable) character written as its escape.
pub fn printable(text: &str) -> String {
    let mut out = String::with_capacity(text.len());
    for c in text.chars() {
        if is_unprintable(c) { out.extend(c.escape_default()) } else { out.push(c) }
    }
    out
}

/// A user's text as a message shows it: printable, cut short and between backticks.
pub fn quoted(text: &str) -> String {
    match text.char_indices().nth(120) {
        Some((cut, _)) => format!("`{}...`", printable(&text[..cut])),
        None => format!("`{}`", printable(text)),
    }
}
