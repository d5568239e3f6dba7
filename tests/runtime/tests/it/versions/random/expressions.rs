//! Random expressions of integer fields, and their values by a walk of the tree.

use fastrand::Rng;
use sendtable_schema::expression::{Expr, Function, Number, Pattern};
use sendtable_schema::{Field, Value};

use super::spec::pick;

/// It is small enough never to overflow.
pub fn random(names: &[String], depth: u8, rng: &mut Rng) -> String {
    let form = rng.u8(..if depth == 0 { 3 } else { 10 });
    let [a, b, c] =
        [(); 3].map(|()| if form < 3 { String::new() } else { random(names, depth - 1, rng) });
    match form {
        0 | 1 if !names.is_empty() => names[rng.usize(..names.len())].clone(),
        0..3 => rng.i32(-3..12).to_string(),
        3..6 => format!("({a} {} {b})", pick(&["+", "-", "*", "/", "%", "&", "|", "^"], rng)),
        6 => format!("{}({a}, {b})", pick(&["min", "max"], rng)),
        7 => format!("{}({a})", pick(&["abs", "-"], rng)),
        8 => format!("(if {a} {} {b} {{ {c} }} else {{ {a} }})", pick(&["<", "==", ">="], rng)),
        _ => format!("(match {a} {{ ..=0 => {b}, 1 | 4 => {c}, _ => 2 }})"),
    }
}

fn matches(pattern: &Pattern, value: i128) -> bool {
    match pattern {
        Pattern::Number(number) => *number == Number::Int(value),
        Pattern::Range { end: Some(Number::Int(end)), .. } => value <= *end,
        Pattern::Or(cases) => cases.iter().any(|case| matches(case, value)),
        _ => true,
    }
}

pub fn evaluate(expression: &Expr, fields: &[Field], values: &[Value]) -> i128 {
    let of = |expression| evaluate(expression, fields, values);
    match expression {
        Expr::Number(Number::Int(value)) => *value,
        Expr::Name(name) => match values[fields.iter().position(|it| it.name == *name).unwrap()] {
            Value::Int(value) => value,
            ref other => panic!("{other:?}"),
        },
        Expr::Unary(Function::Abs, value) => of(value).abs(),
        Expr::Unary(Function::Negate, value) => -of(value),
        Expr::If(parts) => of(&parts[if of(&parts[0]) == 1 { 1 } else { 2 }]),
        Expr::Match(subject, arms) => {
            of(&arms.iter().find(|arm| matches(&arm.pattern, of(subject))).unwrap().body)
        }
        Expr::Binary(operator, sides) => match (operator.symbol(), of(&sides[0]), of(&sides[1])) {
            ("/" | "%", _, 0) => 0,
            ("+", a, b) => a + b,
            ("-", a, b) => a - b,
            ("*", a, b) => a * b,
            ("/", a, b) => a / b,
            ("%", a, b) => a % b,
            ("&", a, b) => a & b,
            ("|", a, b) => a | b,
            ("^", a, b) => a ^ b,
            ("min", a, b) => a.min(b),
            ("max", a, b) => a.max(b),
            ("<", a, b) => (a < b).into(),
            ("==", a, b) => (a == b).into(),
            (_, a, b) => (a >= b).into(),
        },
        other => panic!("{other:?}"),
    }
}
