//! TOML text to a tree.

use std::ops::Range;

use sendtable_schema::limits::NESTING;
use sendtable_schema::tree::{Data, Node, Pair};
use sendtable_schema::{Diagnostic, NULL_KEY};
use toml::Spanned;
use toml::de::{DeString, DeTable, DeValue};

use crate::sources::span;

/// Later syntax errors are mostly caused by the first, so only this many are shown.
const MAX_SYNTAX_ERRORS: usize = 20;

pub(crate) fn parse(text: &str, file: u32) -> Result<Node, Vec<Diagnostic>> {
    let (table, errors) = DeTable::parse_recoverable(text);
    if let Some(range) = too_deep(table.get_ref()) {
        drop_without_recursion(table.into_inner());
        let message = format!("invalid TOML: it nests more than {NESTING} tables and arrays");
        return Err(vec![Diagnostic::new(span(file, range), message, "check its brackets")]);
    }
    if !errors.is_empty() {
        return Err(syntax_errors(text, file, errors));
    }
    let mut builder = TreeBuilder { file, mistakes: Vec::new() };
    let root = Node { span: span(file, 0..0), data: builder.table(table.into_inner()) };
    if builder.mistakes.is_empty() { Ok(root) } else { Err(builder.mistakes) }
}

/// The parser bounds brackets and dotted keys each alone, but their product can overflow the stack.
fn too_deep(table: &DeTable) -> Option<Range<usize>> {
    let mut pending: Vec<_> = table.values().map(|value| (value, 1)).collect();
    while let Some((value, depth)) = pending.pop() {
        match value.get_ref() {
            _ if depth > NESTING => return Some(value.span()),
            DeValue::Array(items) => pending.extend(items.iter().map(|it| (it, depth + 1))),
            DeValue::Table(table) => pending.extend(table.values().map(|it| (it, depth + 1))),
            _ => {}
        }
    }
    None
}

/// Drops a table without recursion.
fn drop_without_recursion(table: DeTable) {
    let mut pending = vec![DeValue::Table(table)];
    while let Some(value) = pending.pop() {
        match value {
            DeValue::Array(items) => pending.extend(items.into_iter().map(Spanned::into_inner)),
            DeValue::Table(table) => {
                pending.extend(table.into_iter().map(|(_, it)| it.into_inner()))
            }
            _ => {}
        }
    }
}

struct TreeBuilder {
    file: u32,
    mistakes: Vec<Diagnostic>,
}

impl TreeBuilder {
    fn table(&mut self, table: DeTable) -> Data {
        let pair = |(key, value): (Spanned<DeString>, _)| Pair {
            key_span: span(self.file, key.span()),
            key: key.into_inner().into_owned(),
            value: self.value(value),
        };
        let mut pairs: Vec<_> = table.into_iter().map(pair).collect();
        pairs.sort_by_key(|pair| pair.key_span);
        match &pairs[..] {
            [only] if only.key == NULL_KEY => Data::Null,
            _ => Data::Map(pairs),
        }
    }

    fn value(&mut self, value: Spanned<DeValue>) -> Node {
        let span = span(self.file, value.span());
        let too_large = ("this number is too large", "use one that fits 64 bits");
        let data = match value.into_inner() {
            DeValue::String(text) => Ok(Data::Text(text.into_owned())),
            DeValue::Boolean(value) => Ok(Data::Bool(value)),
            DeValue::Integer(int) => i128::from_str_radix(int.as_str(), int.radix())
                .map(Data::Int)
                .map_err(|_| too_large),
            DeValue::Float(float) => {
                let is_written =
                    |value: &f64| !value.is_infinite() || float.as_str().ends_with("inf");
                float.as_str().parse().ok().filter(is_written).map(Data::Float).ok_or(too_large)
            }
            DeValue::Datetime(_) => {
                Err(("a schema holds no dates or times", "put it in quotes if it is text"))
            }
            DeValue::Array(items) => {
                Ok(Data::List(items.into_iter().map(|item| self.value(item)).collect()))
            }
            DeValue::Table(table) => Ok(self.table(table)),
        };
        let data = data.unwrap_or_else(|(message, help)| {
            self.mistakes.push(Diagnostic::new(span, message, help));
            Data::Null
        });
        Node { span, data }
    }
}

/// The first error of each line.
fn syntax_errors(text: &str, file: u32, mut errors: Vec<toml::de::Error>) -> Vec<Diagnostic> {
    errors.sort_by_key(|error| error.span().map_or(usize::MAX, |range| range.start));
    let mut mistakes = Vec::new();
    let mut next_line = 0;
    for error in &errors {
        let range = error.span().unwrap_or(0..0);
        if range.start < next_line || mistakes.len() == MAX_SYNTAX_ERRORS {
            continue;
        }
        let line = line_around(text, range.start);
        next_line = line.end + 1;
        let message = format!("invalid TOML: {}", error.message());
        let help = remedy(&text[line.clone()], error.message());
        let mut mistake = Diagnostic::new(span(file, range), message, help);
        let header = text[line.clone()].split('#').next().unwrap_or_default().trim();
        if header.starts_with('[')
            && error.message().contains("duplicate")
            && let Some(first) = text[..line.start].find(header)
        {
            mistake =
                mistake.beside(span(file, first..first + header.len()), "first declared here");
        }
        mistakes.push(mistake);
    }
    mistakes
}

fn line_around(text: &str, offset: usize) -> Range<usize> {
    let (before, after) = text.split_at(text.floor_char_boundary(offset));
    before.rfind('\n').map_or(0, |at| at + 1)
        ..before.len() + after.find('\n').unwrap_or(after.len())
}

/// Names the characters that look right and are not, which the parser only calls unexpected.
fn remedy(line: &str, message: &str) -> &'static str {
    let has = |any: &[char]| line.contains(any);
    if message.contains("duplicate") {
        "remove or rename one of the two"
    } else if ["<<<<<<<", "=======", ">>>>>>>"].iter().any(|marker| line.starts_with(marker)) {
        "resolve the merge conflict"
    } else if line.starts_with("```") {
        "remove this Markdown fence"
    } else if has(&['“', '”', '„', '‘', '’']) {
        "this line has curly quotes; TOML takes only straight ones"
    } else if has(&['\u{a0}', '\u{202f}', '\u{200b}', '\u{3000}', '\u{feff}']) {
        "this line has a no-break or invisible space; replace it with a plain one"
    } else if has(&['−', '–']) {
        "this line has a typographic dash; a minus sign is `-`"
    } else if has(&['\0']) {
        "this line has zero bytes; save the file as UTF-8"
    } else if has(&['\r']) {
        "this file ends its lines with a lone carriage return; save it with LF or CRLF"
    } else if line.trim_start().starts_with("//") || line.trim_start().starts_with(';') {
        "a comment starts with `#`"
    } else if message.contains("escape") {
        "write a backslash as `\\\\`, or put the text in 'single quotes'"
    } else {
        "write `key = value`, with strings in quotes and commas between the items of `[...]` and `{...}`"
    }
}
