//! `Wire` for the types that need no options, so that a derive sees through a Rust `type` alias.

use core::time::Duration;

use super::codec::fields::{Bool, FieldCodec, Int, Int128, Raw, Span};
use super::codec::{Extent, Invalid, Reader, Writer};
use super::derived::{Fragment, Role};
use crate::Wire;

macro_rules! primitives {
    ($($ty:ty, $name:literal, $least_bits:literal, $worst_bits:literal, $codec:expr;)*) => {$(
        #[diagnostic::do_not_recommend]
        impl Wire for $ty {
            const WIRE_NAME: &'static str = $name;
            const WIRE_EXTENT: Extent = Extent::new($least_bits, $worst_bits);
            const WIRE_FRAGMENT: &'static Fragment = &Fragment { name: $name, ..Fragment::bare(Role::BuiltIn) };

            #[inline]
            fn write_fields(&self, writer: &mut Writer<'_>) -> Result<(), Invalid> {
                $codec.write(self, writer)
            }

            #[inline]
            fn read_fields(reader: &mut Reader<'_>) -> Result<Self, Invalid> {
                $codec.read(reader)
            }

            fn blend_fields(&mut self, next: &Self, t: f32, all: bool) {
                $codec.blend(self, next, t, all);
            }
        }
    )*};
}

primitives! {
    bool, "bool", 1, 1, Bool;
    u8, "u8", 8, 8, Int::between(0, u8::MAX, false);
    u16, "u16", 16, 16, Int::between(0, u16::MAX, false);
    u32, "u32", 32, 32, Int::between(0, u32::MAX, false);
    u64, "u64", 64, 64, Int::between(0, u64::MAX, false);
    u128, "u128", 128, 128, Int128::<u128>::new();
    i8, "i8", 8, 8, Int::<i8>::signed(8, false);
    i16, "i16", 16, 16, Int::<i16>::signed(16, false);
    i32, "i32", 32, 32, Int::<i32>::signed(32, false);
    i64, "i64", 64, 64, Int::<i64>::signed(64, false);
    i128, "i128", 128, 128, Int128::<i128>::new();
    f32, "f32", 32, 32, Raw::<f32>::new(false);
    f64, "f64", 64, 64, Raw::<f64>::new(false);
    Duration, "duration", 8, 80, Span::new(1, None, false);
}
