//! The field types of the schema language, with one small codec value for each.
//!
//! Generated code builds a codec from literals where it uses it, so its options are constants.

/// Declares a codec that only names a type, and so asks nothing of it to be `Copy`.
macro_rules! marker_codec {
    ($(#[$doc:meta])* $codec:ident, $make:ident) => {
        $(#[$doc])*
        pub struct $codec<T>(PhantomData<fn() -> T>);

        $(#[$doc])*
        #[inline(always)]
        pub fn $make<T>() -> $codec<T> {
            $codec(PhantomData)
        }

        impl<T> Clone for $codec<T> {
            fn clone(&self) -> Self {
                *self
            }
        }

        impl<T> Copy for $codec<T> {}
    };
}

mod boxed;
mod composite;
mod converted;
mod duration;
mod floats;
mod handles;
mod integers;
mod maps;
mod text;
mod tuples;

pub use boxed::{Boxed, BoxedSlice};
pub use composite::{Array, ByteArray, List, Nothing, Optional, ScalarArray, nested};
pub use converted::{converted, with};
pub use duration::Span;
pub use floats::{Angle, Normal, Quat, Raw, Stepped};
pub use handles::{AnyRef, Ticks, entry_of, ref_to};
pub use integers::{Bool, Int, Int128, Svarint, Varint};
pub use maps::Map;
pub use text::{Bits, Bytes, CText, Text};
pub use tuples::{Either, Tuple};

use sendtable_schema::fewest_bits;

use super::{Invalid, Reader, Writer};

/// How values of one Rust type lie on the wire.
pub trait FieldCodec: Copy {
    /// The Rust type.
    type Value;

    /// No value takes fewer bits.
    fn min_bits(self) -> u64;

    /// Writes a value, or says why the schema does not allow it.
    fn write(self, value: &Self::Value, writer: &mut Writer<'_>) -> Result<(), Invalid>;

    /// Reads a value, or says why the bits are not one.
    fn read(self, reader: &mut Reader<'_>) -> Result<Self::Value, Invalid>;

    /// Interpolates, as [`Wire::blend_fields`](crate::Wire::blend_fields) does.
    fn blend(self, _value: &mut Self::Value, _next: &Self::Value, _t: f32, _all: bool) {}
}

/// A codec whose value owns a run of items or of text, and which can write that run alone.
pub trait SliceCodec: FieldCodec {
    /// The run.
    type Slice: ?Sized;

    /// As [`FieldCodec::write`].
    fn write_slice(self, value: &Self::Slice, writer: &mut Writer<'_>) -> Result<(), Invalid>;

    /// As [`FieldCodec::blend`].
    fn blend_slice(self, _value: &mut Self::Slice, _next: &Self::Slice, _t: f32, _all: bool) {}
}

/// The most items in a value, and what becomes of a longer one.
#[derive(Clone, Copy)]
struct Limit {
    max: u32,
    clamp: bool,
}

impl Limit {
    #[inline(always)]
    fn bits(self) -> u32 {
        fewest_bits(self.max.into()).into()
    }

    /// How many of `len` items to send.
    #[inline(always)]
    fn fit(self, len: usize) -> Result<usize, Invalid> {
        match self.max as usize {
            max if len <= max => Ok(len),
            max if self.clamp => Ok(max),
            _ => Err(Invalid::TooLong),
        }
    }

    #[inline(always)]
    fn check(self, len: u64) -> Result<u64, Invalid> {
        if len <= u64::from(self.max) { Ok(len) } else { Err(Invalid::TooLong) }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<u64, Invalid> {
        self.check(reader.take(self.bits()))
    }
}
