//! Source text for the languages that have braces and line comments.

use std::fmt::Display;

use sendtable_schema::printable;

/// Lines, indented by the braces that end and start them.
pub(crate) struct Code {
    text: String,
    indent: &'static str,
    depth: usize,
}

impl Code {
    pub fn new(indent: &'static str) -> Self {
        Self { text: String::new(), indent, depth: 0 }
    }

    /// Adds our own code, which may be several lines.
    pub fn line(&mut self, code: impl Display) {
        for line in code.to_string().split('\n') {
            self.depth -= usize::from(line.starts_with('}'));
            self.verbatim(line);
            self.depth += usize::from(line.ends_with('{'));
        }
    }

    /// Adds a line whose braces do not count.
    pub fn verbatim(&mut self, line: &str) {
        if !line.is_empty() {
            self.text.extend([&self.indent.repeat(self.depth), line]);
        }
        self.text.push('\n');
    }

    /// A C or C++ doc comment: the schema's text, if any, and then ours.
    pub fn comment(&mut self, user: Option<&str>, ours: &str) {
        for line in doc_lines(user, ours) {
            // Either ending would join the next line to the comment.
            let guard = if line.ends_with('\\') || line.ends_with("??/") { " //" } else { "" };
            self.verbatim(format!("/// {line}{guard}").trim_end());
        }
    }

    /// The items of an array of bytes.
    pub fn bytes(&mut self, bytes: &[u8]) {
        for row in bytes.chunks(20) {
            let row: Vec<_> = row.iter().map(|byte| format!("{byte},")).collect();
            self.verbatim(&row.join(" "));
        }
    }

    pub fn finish(self) -> String {
        self.text
    }
}

/// The lines of a doc comment, with nothing in them that could end a line or reorder the source.
pub(crate) fn doc_lines(user: Option<&str>, ours: &str) -> Vec<String> {
    let lines = user.unwrap_or_default().trim().lines().chain(ours.lines());
    lines.map(|line| printable(line.replace('\t', "    ").trim_end())).collect()
}
