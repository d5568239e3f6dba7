//! Values behind a `Box`, which makes no difference on the wire.

use alloc::boxed::Box;

use super::{FieldCodec, Invalid, Reader, SliceCodec, Writer};

/// A `Box` of a codec's value.
#[derive(Clone, Copy)]
pub struct Boxed<F>(pub F);

impl<F: FieldCodec> FieldCodec for Boxed<F> {
    type Value = Box<F::Value>;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        self.0.min_bits()
    }

    #[inline]
    fn write(self, value: &Self::Value, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        self.0.write(value, writer)
    }

    #[inline]
    fn read(self, reader: &mut Reader<'_>) -> Result<Self::Value, Invalid> {
        self.0.read(reader).map(Box::new)
    }

    fn blend(self, value: &mut Self::Value, next: &Self::Value, t: f32, all: bool) {
        self.0.blend(value, next, t, all);
    }
}

/// A `Box<str>` or a `Box<[T]>`.
#[derive(Clone, Copy)]
pub struct BoxedSlice<F>(pub F);

impl<F: SliceCodec<Value: Into<Box<F::Slice>>>> FieldCodec for BoxedSlice<F> {
    type Value = Box<F::Slice>;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        self.0.min_bits()
    }

    #[inline]
    fn write(self, value: &Self::Value, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        self.0.write_slice(value, writer)
    }

    #[inline]
    fn read(self, reader: &mut Reader<'_>) -> Result<Self::Value, Invalid> {
        self.0.read(reader).map(Into::into)
    }

    fn blend(self, value: &mut Self::Value, next: &Self::Value, t: f32, all: bool) {
        self.0.blend_slice(value, next, t, all);
    }
}
