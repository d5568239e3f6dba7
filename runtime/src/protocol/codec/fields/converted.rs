//! A user's own Rust type in place of the declared one.

use super::{FieldCodec, Invalid, Reader, Writer};

/// A codec whose value passes through a pair of conversions.
pub struct Converted<T, F: FieldCodec, Back> {
    codec: F,
    to_wire: fn(&T) -> F::Value,
    from_wire: fn(F::Value) -> Back,
}

impl<T, F: FieldCodec, Back> Clone for Converted<T, F, Back> {
    fn clone(&self) -> Self {
        *self
    }
}

impl<T, F: FieldCodec, Back> Copy for Converted<T, F, Back> {}

/// Converts through a module's `to_wire` and `from_wire`.
#[inline(always)]
pub fn with<T, F: FieldCodec, Back: Outcome<T>>(
    codec: F,
    to_wire: fn(&T) -> F::Value,
    from_wire: fn(F::Value) -> Back,
) -> Converted<T, F, Back> {
    Converted { codec, to_wire, from_wire }
}

/// Converts with `From` to the wire and `TryFrom` from it.
#[inline(always)]
pub fn converted<T, F>(codec: F) -> Converted<T, F, Option<T>>
where
    T: Clone + TryFrom<F::Value>,
    F: FieldCodec<Value: From<T>>,
{
    with(codec, |value: &T| value.clone().into(), |wire| T::try_from(wire).ok())
}

/// What `from_wire` may return.
#[diagnostic::on_unimplemented(
    message = "`from_wire` returns `{Self}`, but the field holds `{T}`",
    note = "return the field's type, or an `Option` or a `Result` of it"
)]
pub trait Outcome<T> {
    /// The value, unless it was refused.
    fn accepted(self) -> Option<T>;
}

impl<T> Outcome<T> for T {
    #[inline(always)]
    fn accepted(self) -> Option<T> {
        Some(self)
    }
}

#[diagnostic::do_not_recommend]
impl<T> Outcome<T> for Option<T> {
    #[inline(always)]
    fn accepted(self) -> Option<T> {
        self
    }
}

#[diagnostic::do_not_recommend]
impl<T, E> Outcome<T> for Result<T, E> {
    #[inline(always)]
    fn accepted(self) -> Option<T> {
        self.ok()
    }
}

impl<T, F: FieldCodec, Back: Outcome<T>> FieldCodec for Converted<T, F, Back> {
    type Value = T;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        self.codec.min_bits()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &T, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        self.codec.write(&(self.to_wire)(value), writer)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<T, Invalid> {
        let wire = self.codec.read(reader)?;
        // The user's code never sees the zeros that stand for missing input.
        reader.require(0)?;
        (self.from_wire)(wire).accepted().ok_or(Invalid::Conversion)
    }

    fn blend(self, value: &mut T, next: &T, t: f32, all: bool) {
        let mut wire = (self.to_wire)(value);
        self.codec.blend(&mut wire, &(self.to_wire)(next), t, all);
        if let Some(blended) = (self.from_wire)(wire).accepted() {
            *value = blended;
        }
    }
}
