//! Looks at an expression's tokens before the parser does.
//!
//! The parser takes all of Rust and recurses on much of it, so a short text could overflow its
//! stack. This lets through only the words and operators of our subset, and bounds their nesting.

use std::iter::Peekable;

use proc_macro2::{Punct, Spacing, TokenStream, TokenTree, token_stream};
use sendtable_schema::limits::EXPRESSION_DEPTH;
use sendtable_schema::rust_names::is_keyword;

use super::Problem;

/// One level of an expression may be a keyword and a bracket.
const MAX_NESTING: usize = 2 * EXPRESSION_DEPTH + 2;

const PAIRS: [&str; 11] = ["::", "=>", "==", "!=", "<=", ">=", "&&", "||", "<<", ">>", ".."];

#[derive(Clone, Copy, PartialEq)]
enum Position {
    BeforeOperand,
    AfterOperand,
    BeforeType,
    AfterType,
}

pub(super) fn check(tokens: TokenStream) -> Result<(), Problem> {
    check_group(tokens, 0)
}

fn check_group(tokens: TokenStream, outer: usize) -> Result<(), Problem> {
    let mut tokens = tokens.into_iter().peekable();
    // Keywords and ranges stay open until a comma, and prefix operators until their operand ends.
    let (mut position, mut open, mut prefixes) = (Position::BeforeOperand, 0, 0);
    while let Some(token) = tokens.next() {
        if outer + open + prefixes > MAX_NESTING {
            return Err(Problem::too_deep());
        }
        position = match token {
            TokenTree::Group(_) if position == Position::BeforeType => return Err(odd_cast()),
            TokenTree::Group(group) => {
                check_group(group.stream(), outer + open + prefixes + 1)?;
                Position::AfterOperand
            }
            TokenTree::Literal(_) => Position::AfterOperand,
            TokenTree::Ident(ident) => match ident.to_string().as_str() {
                "if" | "match" => {
                    (open, prefixes) = (open + prefixes + 1, 0);
                    Position::BeforeOperand
                }
                "else" => Position::BeforeOperand,
                "as" => Position::BeforeType,
                "true" | "false" => Position::AfterOperand,
                word if is_keyword(word) => {
                    let mut problem = Problem::unsupported(&format!("`{word}`"));
                    problem.help += &format!("; a field of that name is `r#{word}`");
                    return Err(problem);
                }
                _ if position == Position::BeforeType => Position::AfterType,
                _ => Position::AfterOperand,
            },
            TokenTree::Punct(punct) => {
                match (operator(&punct, &mut tokens).as_str(), position) {
                    (_, Position::BeforeType) | ("<" | "<<" | "::", Position::AfterType) => {
                        return Err(odd_cast());
                    }
                    (",", _) => (open, prefixes) = (0, 0),
                    (".." | "..=", _) => {
                        (open, prefixes) = (open + prefixes + 1, 0);
                        // An open range may be all of a pattern.
                        position = Position::AfterOperand;
                        continue;
                    }
                    ("-" | "!", Position::BeforeOperand) => prefixes += 1,
                    ("::", _) | ("." | ":", Position::AfterOperand) => {}
                    ("=", _) => {
                        return Err(Problem::new(
                            "an expression cannot have `=`",
                            "compare with `==`",
                        ));
                    }
                    (symbol, Position::AfterOperand | Position::AfterType)
                        if PAIRS.contains(&symbol) || "+-*/%&|^<>".contains(symbol) =>
                    {
                        prefixes = 0;
                    }
                    (symbol, _) => return Err(Problem::unsupported(&format!("`{symbol}` there"))),
                }
                Position::BeforeOperand
            }
        };
    }
    Ok(())
}

fn odd_cast() -> Problem {
    Problem::new("`as` takes the name of a number type", "write it as in `(speed as u8) < limit`")
}

/// The operator that starts with `first`.
fn operator(first: &Punct, rest: &mut Peekable<token_stream::IntoIter>) -> String {
    let (mut symbol, mut spacing) = (first.as_char().to_string(), first.spacing());
    while let (Spacing::Joint, Some(TokenTree::Punct(next))) = (spacing, rest.peek()) {
        let longer = format!("{symbol}{}", next.as_char());
        if !PAIRS.contains(&longer.as_str()) && longer != "..=" {
            break;
        }
        (symbol, spacing) = (longer, next.spacing());
        rest.next();
    }
    symbol
}
