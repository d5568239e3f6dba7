//! Doc comments. A schema's text stays text: it makes no links, no HTML and no doctests.

use proc_macro2::TokenStream;
use quote::quote;

/// The user's documentation, if any, and then a paragraph of ours.
pub(super) fn attributes(user: Option<&str>, ours: &str) -> TokenStream {
    let mut lines = user.map(markdown).unwrap_or_default();
    if !lines.is_empty() && !ours.is_empty() {
        lines.push(String::new());
    }
    if !ours.is_empty() {
        lines.push(ours.into());
    }
    let lines = lines.iter().map(|line| format!(" {line}").trim_end().to_owned());
    quote!(#(#[doc = #lines])*)
}

/// The user's documentation, or ours where there is none.
pub(super) fn attributes_or(user: Option<&str>, ours: &str) -> TokenStream {
    let is_documented = user.is_some_and(|text| !text.trim().is_empty());
    attributes(user, if is_documented { "" } else { ours })
}

/// Fenced and indented blocks become `text` blocks, and the rest is escaped.
fn markdown(text: &str) -> Vec<String> {
    let lines: Vec<_> = text.trim_end().lines().map(printable).collect();
    let is_indented = |line: &String| line.starts_with("    ");
    let mut lines = lines.into_iter().skip_while(|line| line.trim().is_empty()).peekable();
    let mut out = Vec::new();
    while let Some(line) = lines.next() {
        let fence = ["```", "~~~"].into_iter().find(|fence| {
            let rest = line.trim_start().strip_prefix(fence);
            rest.is_some_and(|rest| !rest.trim_start_matches('`').contains('`'))
        });
        if let Some(fence) = fence {
            let block = lines.by_ref().take_while(|line| !line.trim_start().starts_with(fence));
            push_block(&mut out, block.collect());
        } else if is_indented(&line) && out.last().is_some_and(String::is_empty) {
            let rest = std::iter::from_fn(|| lines.next_if(is_indented));
            push_block(&mut out, [line].into_iter().chain(rest).map(|it| it[4..].into()).collect());
        } else {
            out.push(prose(&line));
        }
    }
    out
}

fn push_block(out: &mut Vec<String>, block: Vec<String>) {
    let runs = block.iter().flat_map(|line| line.split(|c| c != '`'));
    let fence = "`".repeat(runs.map(str::len).max().unwrap_or(0).max(2) + 1);
    out.push(format!("{fence}text"));
    out.extend(block);
    out.push(fence);
}

/// Spells out control characters, and those that would reorder the source around them.
fn printable(line: &str) -> String {
    let mut out = String::new();
    for c in line.chars() {
        match c {
            '\t' => out.push_str("    "),
            '\u{202a}'..='\u{202e}' | '\u{2066}'..='\u{2069}' => out.extend(c.escape_unicode()),
            _ if c.is_control() => out.extend(c.escape_unicode()),
            _ => out.push(c),
        }
    }
    out
}

/// Escapes a line but for its `code spans`, and drops the spaces that could start a code block.
fn prose(line: &str) -> String {
    let line = line.split_whitespace().collect::<Vec<_>>().join(" ");
    let has_spans = line.matches('`').count() % 2 == 0 && !line.contains("``");
    let mut out = String::new();
    for (index, part) in line.split('`').enumerate() {
        if index > 0 {
            out.push_str(if has_spans { "`" } else { "\\`" });
        }
        if has_spans && index % 2 == 1 {
            out.push_str(part);
        } else {
            out.extend(part.split_inclusive(' ').map(word));
        }
    }
    out
}

fn word(text: &str) -> String {
    let address = text.trim_end_matches([' ', '.', ',', ';', ':', ')']);
    let is_link = ["http://", "https://"].iter().any(|scheme| address.starts_with(scheme));
    if is_link && !address.contains(['<', '>']) {
        return format!("<{address}>{}", &text[address.len()..]);
    }
    let mut out = String::new();
    for c in text.chars() {
        if matches!(c, '[' | ']' | '<' | '>' | '\\' | '~' | '&' | '|') {
            out.push('\\');
        }
        out.push(c);
    }
    // An address inside other text would still draw rustdoc's warning about bare ones.
    out.replace("://", ":\\/\\/")
}

#[cfg(test)]
mod tests {
    use super::markdown;

    #[test]
    fn prose_is_escaped_outside_code_spans() {
        assert_eq!(markdown("Slot [0] of <id>, `a[0]`"), [r"Slot \[0\] of \<id\>, `a[0]`"]);
        assert_eq!(markdown("odd ` [x]"), [r"odd \` \[x\]"]);
        assert_eq!(markdown("See https://a.example/b."), ["See <https://a.example/b>."]);
        assert_eq!(markdown("a\u{1b}b"), [r"a\\u{1b}b"]);
    }

    #[test]
    fn blocks_are_never_doctests() {
        assert_eq!(markdown("a\n\n    b\nc"), ["a", "", "```text", "b", "```", "c"]);
        assert_eq!(markdown("```\nnever closed"), ["```text", "never closed", "```"]);
        assert_eq!(markdown("~~~rust\n```\n~~~"), ["````text", "```", "````"]);
        assert_eq!(markdown("-     x\n- ```"), ["- x", r"- \`\`\`"]);
    }
}
