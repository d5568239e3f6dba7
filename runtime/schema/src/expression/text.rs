//! An expression as Rust, which parses back to the same expression.

use core::fmt::{Display, Formatter, Result};

use super::{Arm, Expr, Function, Number, Operator, Pattern};
use crate::rust_names;

// These extend `Operator::precedence`.
const PREFIX: u8 = 11;
const POSTFIX: u8 = 12;

struct Name<'a>(&'a str);

impl Display for Name<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        write!(f, "{}{}", if rust_names::is_keyword(self.0) { "r#" } else { "" }, self.0)
    }
}

/// An expression, in parentheses if it binds less tightly than the precedence.
struct Operand<'a>(&'a Expr, u8);

impl Display for Operand<'_> {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        let own = match self.0 {
            Expr::Binary(operator, _) => operator.precedence(),
            Expr::Unary(Function::Negate | Function::Not, _) | Expr::Number(_) => PREFIX,
            Expr::Cast(..) | Expr::If(_) | Expr::Match(..) | Expr::Record(..) => 0,
            _ => POSTFIX,
        };
        if own < self.1 { write!(f, "({})", self.0) } else { self.0.fmt(f) }
    }
}

fn separated<T>(
    f: &mut Formatter<'_>,
    items: &[T],
    separator: &str,
    write: impl Fn(&mut Formatter<'_>, &T) -> Result,
) -> Result {
    items.iter().enumerate().try_for_each(|(index, item)| {
        f.write_str(if index == 0 { "" } else { separator })?;
        write(f, item)
    })
}

fn record(
    f: &mut Formatter<'_>,
    name: &str,
    members: &[(impl AsRef<str>, impl Display)],
) -> Result {
    let is_tuple = (0_u16..).zip(members).all(|(at, member)| member.0.as_ref().parse() == Ok(at));
    let is_tuple = is_tuple && !members.is_empty() && name.starts_with(char::is_uppercase);
    write!(f, "{}{}", Name(name), if is_tuple { "(" } else { " { " })?;
    separated(f, members, ", ", |f, (member, value)| {
        if is_tuple { value.fmt(f) } else { write!(f, "{}: {value}", Name(member.as_ref())) }
    })?;
    f.write_str(if is_tuple { ")" } else { " }" })
}

impl Display for Number {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Int(value) => value.fmt(f),
            Self::Float(value) => write!(f, "{value:?}"),
        }
    }
}

impl Display for Expr {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Bool(value) => value.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Name(name) => Name(name).fmt(f),
            Self::Member(owner, member) => {
                write!(f, "{}.{}", Operand(owner, POSTFIX), Name(member))
            }
            Self::Index(parts) => write!(f, "{}[{}]", Operand(&parts[0], POSTFIX), parts[1]),
            Self::Unary(Function::Negate, value) => write!(f, "-{}", Operand(value, PREFIX)),
            Self::Unary(Function::Not, value) => write!(f, "!{}", Operand(value, PREFIX)),
            Self::Unary(Function::Abs, value) => write!(f, "abs({value})"),
            Self::Unary(Function::Len, value) => write!(f, "len({value})"),
            Self::Binary(operator @ (Operator::Min | Operator::Max), sides) => {
                write!(f, "{}({}, {})", operator.symbol(), sides[0], sides[1])
            }
            Self::Binary(operator, sides) => {
                let (own, symbol) = (operator.precedence(), operator.symbol());
                let left = Operand(&sides[0], own + u8::from(operator.is_comparison()));
                write!(f, "{left} {symbol} {}", Operand(&sides[1], own + 1))
            }
            Self::Cast(value, primitive) => write!(f, "{} as {primitive}", Operand(value, PREFIX)),
            Self::If(parts) => {
                let [test, yes, no] = &**parts;
                write!(f, "if {} {{ {yes} }} else ", Operand(test, 1))?;
                if let Self::If(_) = no { no.fmt(f) } else { write!(f, "{{ {no} }}") }
            }
            Self::Match(subject, arms) => {
                write!(f, "match {} {{ ", Operand(subject, 1))?;
                separated(f, arms, ", ", |f, Arm { pattern, guard, body }| match guard {
                    Some(guard) => write!(f, "{pattern} if {guard} => {body}"),
                    None => write!(f, "{pattern} => {body}"),
                })?;
                f.write_str(" }")
            }
            Self::Array(items) => {
                f.write_str("[")?;
                separated(f, items, ", ", |f, item| item.fmt(f))?;
                f.write_str("]")
            }
            Self::Record(name, members) => record(f, name, members),
        }
    }
}

impl Display for Pattern {
    fn fmt(&self, f: &mut Formatter<'_>) -> Result {
        match self {
            Self::Binding(name) => Name(name).fmt(f),
            Self::Bool(value) => value.fmt(f),
            Self::Number(number) => number.fmt(f),
            Self::Text(text) => write!(f, "{text:?}"),
            Self::Range { start, end, is_inclusive } => {
                start.iter().try_for_each(|start| start.fmt(f))?;
                f.write_str(if *is_inclusive { "..=" } else { ".." })?;
                end.iter().try_for_each(|end| end.fmt(f))
            }
            Self::Or(cases) => separated(f, cases, " | ", |f, case| match case {
                Self::Or(_) => write!(f, "({case})"),
                _ => case.fmt(f),
            }),
            Self::Variant(name, members)
                if members.is_empty() && name.starts_with(char::is_uppercase) =>
            {
                Name(name).fmt(f)
            }
            Self::Variant(name, members) => record(f, name, members),
        }
    }
}
