//! The expressions of `upgrade` and `downgrade`: a small subset of Rust's.
//!
//! A game has no parser at run time, so the front ends turn an expression's text into a tree, which
//! is what the validator reads and the binary form holds. `Display` gives the text back.

mod arithmetic;
mod read;
mod text;

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

pub use arithmetic::Operator;

use crate::tree::Data;

/// A number that keeps whether it is whole.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Number {
    /// Written without a fraction.
    Int(i128),
    /// Finite.
    Float(f64),
}

impl Number {
    /// The number that `data` is, if it is a finite one.
    pub fn of(data: &Data) -> Option<Self> {
        match *data {
            Data::Int(value) => Some(Self::Int(value)),
            Data::Float(value) if value.is_finite() => Some(Self::Float(value)),
            _ => None,
        }
    }

    /// The nearest float.
    pub fn to_float(self) -> f64 {
        match self {
            Self::Int(value) => value as f64,
            Self::Float(value) => value,
        }
    }
}

impl From<Number> for Data {
    fn from(number: Number) -> Self {
        match number {
            Number::Int(value) => Self::Int(value),
            Number::Float(value) => Self::Float(value),
        }
    }
}

/// An expression. A member's name may be a position, such as `0`.
#[derive(Clone, Debug, PartialEq)]
pub enum Expr {
    /// `true` or `false`.
    Bool(bool),
    /// A number.
    Number(Number),
    /// A string.
    Text(String),
    /// A field, something that a pattern binds, or a variant without fields.
    Name(String),
    /// `owner.member`.
    Member(Box<Self>, String),
    /// `items[index]`.
    Index(Box<[Self; 2]>),
    /// A function of one value, or a prefix operator.
    Unary(Function, Box<Self>),
    /// An infix operator, `min` or `max`.
    Binary(Operator, Box<[Self; 2]>),
    /// `value as u8`.
    Cast(Box<Self>, String),
    /// A condition and its two branches.
    If(Box<[Self; 3]>),
    /// `match`.
    Match(Box<Self>, Vec<Arm>),
    /// `[a, b]`.
    Array(Vec<Self>),
    /// A struct or a variant, with its members.
    Record(String, Vec<(String, Self)>),
}

/// A function of one value.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Function {
    /// `-`.
    Negate,
    /// `!`.
    Not,
    /// `abs`.
    Abs,
    /// `len`.
    Len,
}

/// One arm of a `match`.
#[derive(Clone, Debug, PartialEq)]
pub struct Arm {
    /// What it matches.
    pub pattern: Pattern,
    /// Its `if`.
    pub guard: Option<Expr>,
    /// Its value.
    pub body: Expr,
}

/// A pattern.
#[derive(Clone, Debug, PartialEq)]
pub enum Pattern {
    /// `_`, or a name for the value.
    Binding(String),
    /// `true` or `false`.
    Bool(bool),
    /// One number.
    Number(Number),
    /// One string.
    Text(String),
    /// `0..=9`, `..5` and their like.
    Range {
        /// The least number.
        start: Option<Number>,
        /// The other end.
        end: Option<Number>,
        /// Whether `end` is in the range.
        is_inclusive: bool,
    },
    /// Any of these.
    Or(Vec<Self>),
    /// A variant, `Some` or `None`, with patterns for some of its members.
    Variant(String, Vec<(String, Self)>),
}
