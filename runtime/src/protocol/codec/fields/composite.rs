//! Codecs made of other codecs.

use alloc::vec::Vec;
use core::marker::PhantomData;

use super::{FieldCodec, Invalid, Limit, Reader, SliceCodec, Writer};
use crate::Wire;

/// The data of a table that has none.
#[derive(Clone, Copy)]
pub struct Nothing;

impl FieldCodec for Nothing {
    type Value = ();

    fn min_bits(self) -> u64 {
        0
    }

    fn write(self, (): &(), _: &mut Writer<'_>) -> Result<(), Invalid> {
        Ok(())
    }

    fn read(self, _: &mut Reader<'_>) -> Result<(), Invalid> {
        Ok(())
    }
}

marker_codec! {
    /// A struct or an enum, in place.
    Nested, nested
}

impl<T: Wire> FieldCodec for Nested<T> {
    type Value = T;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        T::WIRE_EXTENT.least_bits
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &T, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        value.write_fields(writer)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<T, Invalid> {
        T::read_fields(reader)
    }

    fn blend(self, value: &mut T, next: &T, t: f32, all: bool) {
        value.blend_fields(next, t, all);
    }
}

/// `optional = true`.
#[derive(Clone, Copy)]
pub struct Optional<F>(pub F);

impl<F: FieldCodec> FieldCodec for Optional<F> {
    type Value = Option<F::Value>;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        1
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &Self::Value, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        if let Some(value) = value {
            writer.put(1, 1);
            self.0.write(value, writer)?;
            writer.settle();
        } else {
            writer.put(0, 1);
            writer.settle();
        }
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<Self::Value, Invalid> {
        let value = if reader.take(1) == 1 { Some(self.0.read(reader)?) } else { None };
        reader.settle();
        Ok(value)
    }

    fn blend(self, value: &mut Self::Value, next: &Self::Value, t: f32, all: bool) {
        if let (Some(value), Some(next)) = (value, next) {
            self.0.blend(value, next, t, all);
        }
    }
}

#[cfg_attr(not(debug_assertions), inline(always))]
fn write_items<F: FieldCodec>(
    codec: F,
    items: &[F::Value],
    writer: &mut Writer<'_>,
) -> Result<(), Invalid> {
    writer.settle();
    for item in items {
        codec.write(item, writer)?;
        writer.settle();
    }
    Ok(())
}

#[cfg_attr(not(debug_assertions), inline(always))]
pub(super) fn read_item<F: FieldCodec>(
    codec: F,
    reader: &mut Reader<'_>,
) -> Result<F::Value, Invalid> {
    reader.settle();
    let item = codec.read(reader);
    reader.settle();
    item
}

/// Items are matched by position, which means nothing once the length has changed.
fn blend_items<F: FieldCodec>(
    codec: F,
    items: &mut [F::Value],
    next: &[F::Value],
    t: f32,
    all: bool,
) {
    if items.len() == next.len() {
        items.iter_mut().zip(next).for_each(|(item, next)| codec.blend(item, next, t, all));
    }
}

/// `list = N`.
#[derive(Clone, Copy)]
pub struct List<F> {
    item: F,
    limit: Limit,
}

impl<F> List<F> {
    /// At most `max` items.
    #[inline(always)]
    pub fn new(item: F, max: u32, clamp: bool) -> Self {
        Self { item, limit: Limit { max, clamp } }
    }
}

impl<F: FieldCodec> SliceCodec for List<F> {
    type Slice = [F::Value];

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write_slice(self, items: &[F::Value], writer: &mut Writer<'_>) -> Result<(), Invalid> {
        let len = self.limit.fit(items.len())?;
        writer.put(len as u64, self.limit.bits());
        write_items(self.item, &items[..len], writer)
    }

    fn blend_slice(self, items: &mut [F::Value], next: &[F::Value], t: f32, all: bool) {
        blend_items(self.item, items, next, t, all);
    }
}

impl<F: FieldCodec> FieldCodec for List<F> {
    type Value = Vec<F::Value>;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        self.limit.bits().into()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &Self::Value, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        self.write_slice(value, writer)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<Self::Value, Invalid> {
        let len = self.limit.read(reader)?;
        reader.require(len.saturating_mul(self.item.min_bits().max(1)))?;
        let mut items = Vec::with_capacity(len as usize);
        for _ in 0..len {
            items.push(read_item(self.item, reader)?);
        }
        reader.settle();
        Ok(items)
    }

    fn blend(self, value: &mut Self::Value, next: &Self::Value, t: f32, all: bool) {
        self.blend_slice(value, next, t, all);
    }
}

/// `array = N`.
#[derive(Clone, Copy)]
pub struct Array<F, const N: usize>(pub F);

impl<F: FieldCodec, const N: usize> FieldCodec for Array<F, N> {
    type Value = [F::Value; N];

    #[inline(always)]
    fn min_bits(self) -> u64 {
        self.0.min_bits().saturating_mul(N as u64)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &Self::Value, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        write_items(self.0, value, writer)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<Self::Value, Invalid> {
        let mut items = [const { None }; N];
        for item in &mut items {
            *item = Some(read_item(self.0, reader)?);
        }
        Ok(items.map(|item| item.expect("the loop filled every item")))
    }

    fn blend(self, value: &mut Self::Value, next: &Self::Value, t: f32, all: bool) {
        blend_items(self.0, value, next, t, all);
    }
}

/// An array or vector of numbers. They are read in place, and a few stay in the current word.
#[derive(Clone, Copy)]
pub struct ScalarArray<F, const N: usize>(pub F);

impl<F: FieldCodec<Value: Copy + Default>, const N: usize> FieldCodec for ScalarArray<F, N> {
    type Value = [F::Value; N];

    #[inline(always)]
    fn min_bits(self) -> u64 {
        self.0.min_bits().saturating_mul(N as u64)
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &Self::Value, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        // Written out, because the offsets are constant only if the loop is unrolled.
        match value.as_slice() {
            [x, y] => {
                self.0.write(x, writer)?;
                self.0.write(y, writer)
            }
            [x, y, z] => {
                self.0.write(x, writer)?;
                self.0.write(y, writer)?;
                self.0.write(z, writer)
            }
            items => write_items(self.0, items, writer),
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<Self::Value, Invalid> {
        let mut items = [F::Value::default(); N];
        match items.as_mut_slice() {
            [x, y] => (*x, *y) = (self.0.read(reader)?, self.0.read(reader)?),
            [x, y, z] => {
                (*x, *y, *z) = (self.0.read(reader)?, self.0.read(reader)?, self.0.read(reader)?);
            }
            items => {
                for item in items {
                    *item = read_item(self.0, reader)?;
                }
            }
        }
        Ok(items)
    }

    fn blend(self, value: &mut Self::Value, next: &Self::Value, t: f32, all: bool) {
        blend_items(self.0, value, next, t, all);
    }
}

/// An array of `u8` with no bounds, which is copied a word at a time.
#[derive(Clone, Copy)]
pub struct ByteArray<const N: usize>;

impl<const N: usize> FieldCodec for ByteArray<N> {
    type Value = [u8; N];

    #[inline(always)]
    fn min_bits(self) -> u64 {
        8 * N as u64
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn write(self, value: &[u8; N], writer: &mut Writer<'_>) -> Result<(), Invalid> {
        writer.unaligned_bytes(value);
        Ok(())
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn read(self, reader: &mut Reader<'_>) -> Result<[u8; N], Invalid> {
        let mut bytes = [0; N];
        reader.unaligned_bytes(&mut bytes);
        Ok(bytes)
    }

    fn blend(self, value: &mut [u8; N], next: &[u8; N], t: f32, all: bool) {
        blend_items(super::Int::between(0, u8::MAX, false), value, next, t, all);
    }
}
