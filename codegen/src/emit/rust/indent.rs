//! Quick formatting for the implementations in a build script's output.
//!
//! Cargo compiles build scripts without optimisation, where parsing and formatting that code takes
//! longer than all the rest of generation. This only indents blocks and ends lines at statements.

use std::fmt::Write;

use proc_macro2::{Delimiter, Spacing, TokenStream, TokenTree};

/// Rust source with exactly these tokens.
pub(crate) fn indented(tokens: TokenStream) -> String {
    let mut out = String::new();
    write_tokens(tokens, 0, true, &mut out);
    out.trim_start().to_owned() + "\n"
}

/// What was written last, as far as it decides the space before the next token.
#[derive(Clone, Copy, PartialEq)]
enum Last {
    /// An opening bracket, or part of an operator.
    Joined,
    /// `.` or `::`.
    Separator,
    /// A name, or a closing bracket.
    Operand,
    Block,
    Statement,
    Other,
}

fn write_tokens(tokens: TokenStream, depth: usize, is_block: bool, out: &mut String) {
    let mut last = if is_block { Last::Statement } else { Last::Joined };
    for token in tokens {
        match (last, &token) {
            (Last::Statement, _) => new_line(depth, out),
            (Last::Joined, _) | (Last::Separator, TokenTree::Ident(_)) => {}
            (_, TokenTree::Punct(it)) if matches!(it.as_char(), ',' | ';' | '?') => {}
            (Last::Operand, TokenTree::Punct(it)) if matches!(it.as_char(), '.' | ':') => {}
            (Last::Operand, TokenTree::Group(it)) if it.delimiter() == Delimiter::Parenthesis => {}
            (Last::Block, TokenTree::Ident(it)) if it == "else" => out.push(' '),
            (Last::Block, _) => new_line(depth, out),
            _ => out.push(' '),
        }
        last = match token {
            TokenTree::Ident(ident) => {
                _ = write!(out, "{ident}");
                Last::Operand
            }
            TokenTree::Literal(literal) => {
                _ = write!(out, "{literal}");
                Last::Other
            }
            TokenTree::Punct(punct) => {
                out.push(punct.as_char());
                match punct.as_char() {
                    _ if punct.spacing() == Spacing::Joint => Last::Joined,
                    '#' => Last::Joined,
                    '.' => Last::Separator,
                    ':' if last == Last::Joined => Last::Separator,
                    ';' | ',' if is_block => Last::Statement,
                    _ => Last::Other,
                }
            }
            TokenTree::Group(group) => {
                let (delimiter, inner) = (group.delimiter(), group.stream());
                // While the group shares its tokens, iterating would copy them.
                drop(group);
                write_group(delimiter, inner, depth, out)
            }
        };
    }
}

fn write_group(delimiter: Delimiter, inner: TokenStream, depth: usize, out: &mut String) -> Last {
    let (open, close) = match delimiter {
        Delimiter::Brace => {
            out.push('{');
            write_tokens(inner, depth + 1, true, out);
            new_line(depth, out);
            out.push('}');
            return Last::Block;
        }
        Delimiter::Parenthesis => ("(", ")"),
        Delimiter::Bracket => ("[", "]"),
        Delimiter::None => ("", ""),
    };
    out.push_str(open);
    write_tokens(inner, depth, false, out);
    out.push_str(close);
    Last::Operand
}

fn new_line(depth: usize, out: &mut String) {
    out.push('\n');
    (0..depth).for_each(|_| out.push_str("    "));
}

#[cfg(test)]
mod tests {
    use crate::emit::rust::{Formatting, Options, source};

    #[test]
    fn both_formattings_hold_the_same_code() {
        let schema =
            crate::front::toml::parse(include_str!("../../../tests/everything.toml")).unwrap();
        let [quick, formatted] = [Formatting::Indented, Formatting::Pretty].map(|formatting| {
            let code = source(&schema, &Options { formatting, ..Options::default() });
            (prettyplease::unparse(&syn::parse_file(&code).unwrap()), code)
        });
        assert_ne!(quick.1, formatted.1);
        assert_eq!(quick.0, formatted.0);
    }
}
