//! Reads an expression's tree, which docs/wire/demo.md specifies. It may come from a demo.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Arm, Expr, Function, Number, Operator, Pattern};
use crate::limits;
use crate::tree::{Data, Node};
use crate::validate::is_identifier;

impl Expr {
    /// `None` if the tree is not an expression's, or is too deep.
    pub fn from_tree(node: &Node) -> Option<Self> {
        expression(node, limits::EXPRESSION_DEPTH)
    }
}

/// A list's first item as a word, and the others.
fn form(node: &Node) -> Option<(&str, &[Node])> {
    let Data::List(items) = &node.data else { return None };
    let (head, rest) = items.split_first()?;
    Some((text(head)?, rest))
}

fn text(node: &Node) -> Option<&str> {
    if let Data::Text(text) = &node.data { Some(text) } else { None }
}

fn name(node: &Node) -> Option<String> {
    text(node).filter(|it| is_identifier(it) || it.parse::<u16>().is_ok()).map(String::from)
}

fn members<T>(nodes: &[Node], read: impl Fn(&Node) -> Option<T>) -> Option<Vec<(String, T)>> {
    let (pairs, []) = nodes.as_chunks() else { return None };
    pairs.iter().map(|[member, value]| Some((name(member)?, read(value)?))).collect()
}

/// `Some(None)` for null.
fn optional<T>(node: &Node, read: impl Fn(&Node) -> Option<T>) -> Option<Option<T>> {
    if node.data == Data::Null { Some(None) } else { read(node).map(Some) }
}

fn expression(node: &Node, depth: usize) -> Option<Expr> {
    let depth = depth.checked_sub(1)?;
    let inner = |node: &Node| expression(node, depth);
    let boxed = |node| inner(node).map(Box::new);
    match &node.data {
        Data::Bool(value) => return Some(Expr::Bool(*value)),
        Data::Text(_) => return name(node).map(Expr::Name),
        Data::Int(_) | Data::Float(_) => return Number::of(&node.data).map(Expr::Number),
        _ => {}
    }
    Some(match form(node)? {
        ("text", [value]) => Expr::Text(text(value)?.into()),
        (".", [owner, member]) => Expr::Member(boxed(owner)?, name(member)?),
        ("[]", [items, index]) => Expr::Index(Box::new([inner(items)?, inner(index)?])),
        ("-", [value]) => Expr::Unary(Function::Negate, boxed(value)?),
        ("!", [value]) => Expr::Unary(Function::Not, boxed(value)?),
        ("abs", [value]) => Expr::Unary(Function::Abs, boxed(value)?),
        ("len", [value]) => Expr::Unary(Function::Len, boxed(value)?),
        ("as", [value, primitive]) => Expr::Cast(boxed(value)?, name(primitive)?),
        ("if", [test, yes, no]) => Expr::If(Box::new([inner(test)?, inner(yes)?, inner(no)?])),
        ("match", [subject, arms @ ..]) => {
            let (arms, []) = arms.as_chunks() else { return None };
            let arm = |[matched, guard, body]: &[Node; 3]| {
                let (pattern, guard) = (pattern(matched, depth)?, optional(guard, inner)?);
                Some(Arm { pattern, guard, body: inner(body)? })
            };
            Expr::Match(boxed(subject)?, arms.iter().map(arm).collect::<Option<_>>()?)
        }
        ("array", items) => Expr::Array(items.iter().map(inner).collect::<Option<_>>()?),
        ("record", [head, rest @ ..]) => Expr::Record(name(head)?, members(rest, inner)?),
        (symbol, [left, right]) => {
            Expr::Binary(Operator::named(symbol)?, Box::new([inner(left)?, inner(right)?]))
        }
        _ => return None,
    })
}

fn pattern(node: &Node, depth: usize) -> Option<Pattern> {
    let depth = depth.checked_sub(1)?;
    let inner = |node: &Node| pattern(node, depth);
    let number = |node: &Node| Number::of(&node.data);
    match &node.data {
        Data::Bool(value) => return Some(Pattern::Bool(*value)),
        Data::Text(_) => return name(node).map(Pattern::Binding),
        Data::Int(_) | Data::Float(_) => return number(node).map(Pattern::Number),
        _ => {}
    }
    Some(match form(node)? {
        ("text", [value]) => Pattern::Text(text(value)?.into()),
        (symbol @ (".." | "..="), [start, end]) => Pattern::Range {
            start: optional(start, number)?,
            end: optional(end, number)?,
            is_inclusive: symbol == "..=",
        },
        ("|", cases @ [_, ..]) => Pattern::Or(cases.iter().map(inner).collect::<Option<_>>()?),
        ("record", [head, rest @ ..]) => Pattern::Variant(name(head)?, members(rest, inner)?),
        _ => return None,
    })
}
