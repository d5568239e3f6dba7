//! Rust constants in a derive's options. The macro cannot see their values, so the code that it
//! writes passes them on.

use sendtable_schema::tree::Data;

/// A constant's value, of whichever primitive type.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Constant {
    /// An integer.
    Int(i128),
    /// The bits of an `f64`.
    Float(u64),
}

impl Constant {
    /// Takes one value cast both ways, since a `const fn` cannot convert it.
    pub const fn new(is_float: bool, int: i128, float: f64) -> Self {
        if is_float { Self::Float(float.to_bits()) } else { Self::Int(int) }
    }

    pub(super) fn data(self) -> Data {
        match self {
            Self::Int(value) => Data::Int(value),
            Self::Float(bits) => Data::Float(f64::from_bits(bits)),
        }
    }
}

/// A primitive number type.
#[diagnostic::on_unimplemented(message = "this option takes a number, and not `{Self}`")]
pub trait Primitive: Copy {
    /// Whether it is `f32` or `f64`.
    const IS_FLOAT: bool;
}

macro_rules! primitives {
    ($is_float:literal: $($ty:ty),*) => {
        $(impl Primitive for $ty { const IS_FLOAT: bool = $is_float; })*
    };
}

primitives!(false: u8, u16, u32, u64, u128, usize, i8, i16, i32, i64, i128, isize);
primitives!(true: f32, f64);

/// Whether a value is a float.
pub const fn is_float<T: Primitive>(_: T) -> bool {
    T::IS_FLOAT
}

/// Gives `value` back, or fails the build.
pub const fn within(value: i128, min: i128, max: i128) -> i128 {
    assert!(min <= value && value <= max, "this constant is outside what its option allows");
    value
}
