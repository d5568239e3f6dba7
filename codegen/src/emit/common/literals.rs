//! Numbers as C and C++ write them.

use sendtable_schema::Constant;
use sendtable_schema::expression::Number;
use sendtable_schema::flat::Integer;

/// The name of an integer type in `stdint.h`.
pub(crate) fn c_integer(Integer { signed, bytes }: Integer) -> String {
    format!("{}int{}_t", if signed { "" } else { "u" }, 8 * bytes)
}

/// A value that fits `i64` or `u64`.
pub(crate) fn c_literal(value: i128) -> String {
    match value {
        _ if value == i64::MIN.into() => "INT64_MIN".into(),
        _ if value > i64::MAX.into() => format!("{value}u"),
        _ => value.to_string(),
    }
}

/// A constant's value, with the nearest type that other languages have.
pub(crate) enum Primitive {
    Integer(Integer, i128),
    Single(f32),
    Double(f64),
}

impl Primitive {
    /// An integer beyond 64 bits becomes a double.
    pub fn of(constant: &Constant) -> Self {
        let (letter, bits) = constant.primitive.split_at(1);
        let bits = bits.parse().unwrap_or(64).min(64);
        match constant.value {
            Number::Int(value) if letter == "i" && i64::try_from(value).is_ok() => {
                Self::Integer(Integer::holding(true, bits), value)
            }
            Number::Int(value) if letter != "f" && u64::try_from(value).is_ok() => {
                Self::Integer(Integer::holding(false, bits), value)
            }
            Number::Int(value) if bits == 32 => Self::Single(value as f32),
            Number::Float(value) if bits == 32 => Self::Single(value as f32),
            Number::Int(value) => Self::Double(value as f64),
            Number::Float(value) => Self::Double(value),
        }
    }

    /// Its type and its value in C.
    pub fn in_c(&self) -> (String, String) {
        match *self {
            Self::Integer(integer, value) => (c_integer(integer), c_literal(value)),
            Self::Single(value) => ("float".into(), format!("{value:?}f")),
            Self::Double(value) => ("double".into(), format!("{value:?}")),
        }
    }
}
