//! Floats, angles, rotations and directions.

use core::marker::PhantomData;

use sendtable_schema::quantise::{self, Grid};

use super::{FieldCodec, Invalid, Reader, Writer};
use crate::protocol::codec::blend;

/// `f32` or `f64`.
pub trait Real: Copy + Into<f64> {
    /// Its width.
    const BITS: u32;
    /// The nearest value.
    fn nearest(value: f64) -> Self;
    /// Its IEEE bits.
    fn code(self) -> u64;
    /// The reverse of `code`.
    fn from_code(code: u64) -> Self;
    /// Whether it is neither NaN nor infinite.
    fn finite(self) -> bool;
    /// Its code in a grid that holds it.
    fn step_code(self, grid: Grid) -> u64;
    /// The reverse of `step_code`.
    fn step_value(code: u64, grid: Grid) -> Self;
}

macro_rules! reals {
    ($($real:ty: $bits:ty, $code:ident, $value:ident;)*) => {$(
        impl Real for $real {
            const BITS: u32 = <$bits>::BITS;

            #[inline(always)]
            fn nearest(value: f64) -> Self {
                value as Self
            }

            #[inline(always)]
            fn code(self) -> u64 {
                self.to_bits().into()
            }

            #[inline(always)]
            fn from_code(code: u64) -> Self {
                Self::from_bits(code as $bits)
            }

            #[inline(always)]
            fn finite(self) -> bool {
                self.is_finite()
            }

            #[inline(always)]
            fn step_code(self, grid: Grid) -> u64 {
                grid.$code(self)
            }

            #[inline(always)]
            fn step_value(code: u64, grid: Grid) -> Self {
                grid.$value(code)
            }
        }
    )*};
}

reals! {
    f32: u32, code_f32, value_f32;
    f64: u64, code, value;
}

fn blend_real<T: Real>(value: &mut T, next: T, t: f32) {
    if let Some(blended) = blend::real((*value).into(), next.into(), t) {
        *value = T::nearest(blended);
    }
}

/// A float as its IEEE bits.
#[derive(Clone, Copy)]
pub struct Raw<T> {
    allow_nan: bool,
    rust: PhantomData<T>,
}

impl<T: Real> Raw<T> {
    /// Refuses NaN and the infinities unless `allow_nan`.
    #[inline(always)]
    pub fn new(allow_nan: bool) -> Self {
        Self { allow_nan, rust: PhantomData }
    }

    #[inline(always)]
    fn check(self, value: T) -> Result<T, Invalid> {
        if self.allow_nan || value.finite() { Ok(value) } else { Err(Invalid::NotFinite) }
    }
}

impl<T: Real> FieldCodec for Raw<T> {
    type Value = T;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        T::BITS.into()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &T, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        writer.put(self.check(*value)?.code(), T::BITS);
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<T, Invalid> {
        self.check(T::from_code(reader.take(T::BITS)))
    }

    fn blend(self, value: &mut T, next: &T, t: f32, all: bool) {
        if all {
            blend_real(value, *next, t);
        }
    }
}

/// A float with `min`, `max` and `step`.
#[derive(Clone, Copy)]
pub struct Stepped<T> {
    grid: Grid,
    clamp: bool,
    rust: PhantomData<T>,
}

impl<T: Real> Stepped<T> {
    /// The bounds are values that `T` holds exactly.
    #[inline(always)]
    pub fn new(min: f64, max: f64, step: f64, clamp: bool) -> Self {
        Self { grid: Grid { min, max, step }, clamp, rust: PhantomData }
    }

    #[inline(always)]
    fn bits(self) -> u32 {
        sendtable_schema::fewest_bits(self.grid.max_code()).into()
    }
}

impl<T: Real> FieldCodec for Stepped<T> {
    type Value = T;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        self.bits().into()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &T, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        let (mut value, wide): (T, f64) = (*value, (*value).into());
        if !self.grid.holds(wide) {
            if wide.is_nan() {
                return Err(Invalid::NotFinite);
            } else if !self.clamp {
                return Err(Invalid::OutOfRange);
            }
            value = T::nearest(wide.max(self.grid.min).min(self.grid.max));
        }
        writer.put(value.step_code(self.grid), self.bits());
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<T, Invalid> {
        let code = reader.take(self.bits());
        if code > self.grid.max_code() {
            return Err(Invalid::OutOfRange);
        }
        Ok(T::step_value(code, self.grid))
    }

    fn blend(self, value: &mut T, next: &T, t: f32, all: bool) {
        if all {
            blend_real(value, *next, t);
        }
    }
}

/// `angle`, with its width.
#[derive(Clone, Copy)]
pub struct Angle(pub u8);

impl FieldCodec for Angle {
    type Value = f32;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        self.0.into()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &f32, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        if !value.is_finite() {
            return Err(Invalid::NotFinite);
        }
        writer.put(quantise::angle_code(*value, self.0), self.0.into());
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<f32, Invalid> {
        Ok(quantise::angle_value(reader.take(self.0.into()), self.0))
    }

    fn blend(self, value: &mut f32, next: &f32, t: f32, all: bool) {
        if all {
            *value = blend::angle(*value, *next, t);
        }
    }
}

/// `quat`, with the width of a component.
#[derive(Clone, Copy)]
pub struct Quat(pub u8);

impl FieldCodec for Quat {
    type Value = [f32; 4];

    #[inline(always)]
    fn min_bits(self) -> u64 {
        2 + 3 * u64::from(self.0)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &[f32; 4], writer: &mut Writer<'_>) -> Result<(), Invalid> {
        if !quantise::is_unit(*value) {
            return Err(Invalid::NotUnit);
        }
        let (largest, [a, b, c]) = quantise::quat_codes(*value, self.0);
        let bits = u32::from(self.0);
        writer.put(largest | (a | (b | c << bits) << bits) << 2, 2 + 3 * bits);
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<[f32; 4], Invalid> {
        let bits = self.0.into();
        let largest = reader.take(2);
        let codes = [reader.take(bits), reader.take(bits), reader.take(bits)];
        quantise::quat_value(largest, codes, self.0).ok_or(Invalid::NotUnit)
    }

    fn blend(self, value: &mut [f32; 4], next: &[f32; 4], t: f32, all: bool) {
        if all {
            *value = blend::quat(*value, *next, t);
        }
    }
}

/// `normal`, with the width of a component.
#[derive(Clone, Copy)]
pub struct Normal(pub u8);

impl FieldCodec for Normal {
    type Value = [f32; 3];

    #[inline(always)]
    fn min_bits(self) -> u64 {
        2 * u64::from(self.0)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &[f32; 3], writer: &mut Writer<'_>) -> Result<(), Invalid> {
        if !quantise::is_unit(*value) {
            return Err(Invalid::NotUnit);
        }
        let [x, y] = quantise::normal_codes(*value, self.0);
        writer.put(x | y << self.0, 2 * u32::from(self.0));
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<[f32; 3], Invalid> {
        let codes = [reader.take(self.0.into()), reader.take(self.0.into())];
        quantise::normal_value(codes, self.0).ok_or(Invalid::NotUnit)
    }

    fn blend(self, value: &mut [f32; 3], next: &[f32; 3], t: f32, all: bool) {
        if all {
            *value = blend::normal(*value, *next, t);
        }
    }
}
