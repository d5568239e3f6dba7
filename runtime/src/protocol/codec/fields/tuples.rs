//! The struct and the enum that Rust leaves unnamed: tuples and `Result`.

use super::{FieldCodec, Invalid, Reader, Writer};

/// A tuple, with a codec for each of its fields.
#[derive(Clone, Copy)]
pub struct Tuple<Codecs>(pub Codecs);

macro_rules! tuples {
    ($([$($done:ident $at:tt)*])?) => {};
    ([$($done:ident $at:tt)*] $next:ident $next_at:tt $($rest:tt)*) => {
        tuples!(impl $($done $at)* $next $next_at);
        tuples!([$($done $at)* $next $next_at] $($rest)*);
    };
    (impl $($codec:ident $at:tt)*) => {
        impl<$($codec: FieldCodec),*> FieldCodec for Tuple<($($codec,)*)> {
            type Value = ($($codec::Value,)*);

            #[inline(always)]
            fn min_bits(self) -> u64 {
                0_u64 $(.saturating_add(self.0.$at.min_bits()))*
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn write(self, value: &Self::Value, writer: &mut Writer<'_>) -> Result<(), Invalid> {
                $(self.0.$at.write(&value.$at, writer)?;)*
                Ok(())
            }

            #[cfg_attr(not(debug_assertions), inline(always))]
            fn read(self, reader: &mut Reader<'_>) -> Result<Self::Value, Invalid> {
                Ok(($(self.0.$at.read(reader)?,)*))
            }

            fn blend(self, value: &mut Self::Value, next: &Self::Value, t: f32, all: bool) {
                $(self.0.$at.blend(&mut value.$at, &next.$at, t, all);)*
            }
        }
    };
}

tuples!([] A 0 B 1 C 2 D 3 E 4 F 5 G 6 H 7 I 8 J 9 K 10 L 11);

/// A `Result`: an enum whose variants are `Ok` and `Err`.
#[derive(Clone, Copy)]
pub struct Either<T, E>(pub T, pub E);

impl<T: FieldCodec, E: FieldCodec> FieldCodec for Either<T, E> {
    type Value = Result<T::Value, E::Value>;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        self.0.min_bits().min(self.1.min_bits()).saturating_add(1)
    }

    #[inline]
    fn write(self, value: &Self::Value, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        writer.put(value.is_err().into(), 1);
        match value {
            Ok(value) => self.0.write(value, writer)?,
            Err(error) => self.1.write(error, writer)?,
        }
        writer.settle();
        Ok(())
    }

    #[inline]
    fn read(self, reader: &mut Reader<'_>) -> Result<Self::Value, Invalid> {
        let value = if reader.take(1) == 0 {
            Ok(self.0.read(reader)?)
        } else {
            Err(self.1.read(reader)?)
        };
        reader.settle();
        Ok(value)
    }

    fn blend(self, value: &mut Self::Value, next: &Self::Value, t: f32, all: bool) {
        match (value, next) {
            (Ok(value), Ok(next)) => self.0.blend(value, next, t, all),
            (Err(error), Err(next)) => self.1.blend(error, next, t, all),
            _ => {}
        }
    }
}
