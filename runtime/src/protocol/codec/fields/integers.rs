//! Booleans and whole numbers.

use core::marker::PhantomData;

use sendtable_schema::bits::{fewest_bits, unzigzag, zigzag};

use super::{FieldCodec, Invalid, Reader, Writer};
use crate::protocol::codec::blend;

/// `bool`.
#[derive(Clone, Copy)]
pub struct Bool;

impl FieldCodec for Bool {
    type Value = bool;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        1
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &bool, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        writer.put(u64::from(*value), 1);
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<bool, Invalid> {
        Ok(reader.take(1) == 1)
    }
}

/// A primitive integer type.
pub trait Integer: Copy + Ord {
    /// The value, sign-extended if it is signed.
    fn widen(self) -> u64;
    /// The low bits of `wide`.
    fn narrow(wide: u64) -> Self;
}

macro_rules! integers {
    ($($int:ty),*) => {$(
        impl Integer for $int {
            #[inline(always)]
            fn widen(self) -> u64 {
                self as u64
            }

            #[inline(always)]
            fn narrow(wide: u64) -> Self {
                wide as Self
            }
        }
    )*};
}

integers!(u8, u16, u32, u64, usize, i8, i16, i32, i64, isize);

/// An integer of fixed width.
#[derive(Clone, Copy)]
pub struct Int<T> {
    /// Widened, so that one wrapping subtraction and one comparison check both ends.
    min: u64,
    span: u64,
    is_twos_complement: bool,
    clamp: bool,
    rust: PhantomData<T>,
}

impl<T: Integer> Int<T> {
    /// The distance from `min`, in the fewest bits.
    #[inline(always)]
    pub fn between(min: T, max: T, clamp: bool) -> Self {
        let span = max.widen().wrapping_sub(min.widen());
        Self { min: min.widen(), span, is_twos_complement: false, clamp, rust: PhantomData }
    }

    /// Two's complement in `bits` bits.
    #[inline(always)]
    pub fn signed(bits: u32, clamp: bool) -> Self {
        let (min, span) = (u64::MAX << (bits - 1), u64::MAX >> (64 - bits));
        Self { min, span, is_twos_complement: true, clamp, rust: PhantomData }
    }

    /// Two's complement is the distance from the least value with its top bit flipped.
    #[inline(always)]
    fn flip(self) -> u64 {
        if self.is_twos_complement { self.min.wrapping_neg() } else { 0 }
    }
}

impl<T: Integer> FieldCodec for Int<T> {
    type Value = T;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        fewest_bits(self.span).into()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &T, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        let mut distance = value.widen().wrapping_sub(self.min);
        if distance > self.span {
            if !self.clamp {
                return Err(Invalid::OutOfRange);
            }
            distance = if *value < T::narrow(self.min) { 0 } else { self.span };
        }
        writer.put(distance ^ self.flip(), fewest_bits(self.span).into());
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<T, Invalid> {
        let distance = reader.take(fewest_bits(self.span).into()) ^ self.flip();
        if distance > self.span {
            return Err(Invalid::OutOfRange);
        }
        Ok(T::narrow(distance.wrapping_add(self.min)))
    }

    fn blend(self, value: &mut T, next: &T, t: f32, all: bool) {
        if all {
            blend_integer(value, *next, t);
        }
    }
}

/// `u128` or `i128`.
#[derive(Clone, Copy, Default)]
pub struct Int128<T>(PhantomData<T>);

impl<T> Int128<T> {
    /// It has no options.
    #[inline(always)]
    pub const fn new() -> Self {
        Self(PhantomData)
    }
}

macro_rules! wide_integers {
    ($($int:ty),*) => {$(
        impl FieldCodec for Int128<$int> {
            type Value = $int;

            #[inline(always)]
            fn min_bits(self) -> u64 {
                128
            }

            #[inline]
            fn write(self, value: &$int, writer: &mut Writer<'_>) -> Result<(), Invalid> {
                writer.put(*value as u64, 64);
                writer.put((*value >> 64) as u64, 64);
                Ok(())
            }

            #[inline]
            fn read(self, reader: &mut Reader<'_>) -> Result<$int, Invalid> {
                Ok(<$int>::from(reader.take(64)) | <$int>::from(reader.take(64)) << 64)
            }
        }
    )*};
}

wide_integers!(u128, i128);

/// Rounds to the nearest, and never leaves the two ends.
pub(super) fn blend_integer<T: Integer>(value: &mut T, next: T, t: f32) {
    let (from, to) = (value.widen(), next.widen());
    let part = |gap: u64| blend::integer_step(gap, t);
    *value = T::narrow(if next >= *value {
        from.wrapping_add(part(to.wrapping_sub(from)))
    } else {
        from.wrapping_sub(part(from.wrapping_sub(to)))
    });
}

/// `varint`.
#[derive(Clone, Copy)]
pub struct Varint;

impl FieldCodec for Varint {
    type Value = u64;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        8
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &u64, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        writer.varint(*value);
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<u64, Invalid> {
        reader.varint()
    }

    fn blend(self, value: &mut u64, next: &u64, t: f32, all: bool) {
        if all {
            blend_integer(value, *next, t);
        }
    }
}

/// `svarint`.
#[derive(Clone, Copy)]
pub struct Svarint;

impl FieldCodec for Svarint {
    type Value = i64;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        8
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &i64, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        writer.varint(zigzag(*value));
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<i64, Invalid> {
        Ok(unzigzag(reader.varint()?))
    }

    fn blend(self, value: &mut i64, next: &i64, t: f32, all: bool) {
        if all {
            blend_integer(value, *next, t);
        }
    }
}
