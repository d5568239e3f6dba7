//! The types in which a claim can be read.

use serde_json::Value;

/// A type that [`Ticket::claim`](super::Ticket::claim) reads: `String`, `bool`, an integer, `f64`,
/// or an `Option` or a `Vec` of one. It cannot be implemented outside this crate.
pub trait Claim: FromJson {}

impl<T: FromJson> Claim for T {}

pub trait FromJson: Sized {
    #[doc(hidden)]
    fn from_json(value: &Value) -> Option<Self>;
}

macro_rules! scalars {
    ($($scalar:ty),*) => {$(
        impl FromJson for $scalar {
            fn from_json(value: &Value) -> Option<Self> {
                serde::Deserialize::deserialize(value).ok()
            }
        }
    )*};
}

scalars!(String, bool, u8, u16, u32, u64, usize, i8, i16, i32, i64, f64);

impl<T: FromJson> FromJson for Option<T> {
    fn from_json(value: &Value) -> Option<Self> {
        if value.is_null() { Some(None) } else { T::from_json(value).map(Some) }
    }
}

impl<T: FromJson> FromJson for Vec<T> {
    fn from_json(value: &Value) -> Option<Self> {
        value.as_array()?.iter().map(T::from_json).collect()
    }
}
