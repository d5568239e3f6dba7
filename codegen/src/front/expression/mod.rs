//! Parses the expressions of conversions and of constants into trees, for both front ends.

mod lower;
mod tokens;

use proc_macro2::TokenStream;
use sendtable_schema::expression::Expr;
use sendtable_schema::limits::EXPRESSION_BYTES;
use sendtable_schema::tree::{Data, Node};

pub(crate) use self::lower::Constants;

/// Why text is not an expression.
#[derive(Clone, Debug)]
pub(crate) struct Problem {
    pub message: String,
    pub help: String,
}

impl Problem {
    pub(crate) fn new(message: impl Into<String>, help: impl Into<String>) -> Self {
        Self { message: message.into(), help: help.into() }
    }

    fn unsupported(what: &str) -> Self {
        let help = "use fields, indexing, arithmetic, comparisons, `min`, `max`, `abs`, `len`, `as`, \
                    `if`, `match`, and array, struct and variant literals";
        Self::new(format!("an expression cannot have {what}"), help)
    }

    fn too_deep() -> Self {
        let depth = sendtable_schema::limits::EXPRESSION_DEPTH;
        Self::new(format!("the expression is nested more than {depth} deep"), "make it simpler")
    }
}

/// The tree of an expression in a string.
pub(crate) fn parse(text: &str, constants: Constants<'_>) -> Result<Data, Problem> {
    if text.len() > EXPRESSION_BYTES {
        let message = format!("the expression is longer than {EXPRESSION_BYTES} bytes");
        return Err(Problem::new(message, "make it shorter"));
    }
    let tokens = text.parse().map_err(|_| {
        Problem::new("the expression is not Rust", "check its brackets and its quotes")
    })?;
    parse_tokens(tokens, constants)
}

pub(crate) fn parse_tokens(tokens: TokenStream, constants: Constants<'_>) -> Result<Data, Problem> {
    tokens::check(tokens.clone())?;
    let parsed = syn::parse2(tokens).map_err(|error| {
        Problem::new(
            format!("the expression is not Rust: {error}"),
            "write it as in `min(health, 600)`",
        )
    })?;
    lower::tree(&parsed, constants)
}

/// Checks that a conversion can be read back from the text that a lock will hold for it.
pub(crate) fn check_lockable(tree: &Node) -> Result<(), Problem> {
    match Expr::from_tree(tree) {
        Some(expression) => parse(&expression.to_string(), &mut |_| Ok(None)).map(|_| ()),
        // The validator reports this.
        None => Ok(()),
    }
}
