//! The least and the greatest size of a type, exact down to the padding before strings.

use crate::{Field, GENERATION_BITS, Kind, Message, Schema, Type};

/// The fewest bits that hold `largest`.
pub const fn fewest_bits(largest: u64) -> u8 {
    (u64::BITS - largest.leading_zeros()) as u8
}

/// The sizes that something can have. They saturate at `u64::MAX`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Size {
    /// The least size.
    pub min_bits: u64,
    /// The greatest size.
    pub max_bits: u64,
}

impl Size {
    /// The size of `fields` when they start `offset_bits` into a message, without that offset.
    pub fn of_fields(fields: &[Field], offset_bits: u64) -> Self {
        Self::at(offset_bits, |end| record(fields, end))
    }

    /// The size of `ty` when it starts `offset_bits` into a message, without that offset.
    pub fn of_type(ty: &Type, offset_bits: u64) -> Self {
        Self::at(offset_bits, |end| extent(ty, end))
    }

    /// The size of a message with its id, whatever its `max_size`.
    pub fn of_message(schema: &Schema, message: &Message) -> Self {
        let id = Extent::fixed(schema.id_bits);
        Self::at(0, |end| id.then(record(&message.record.fields, end)))
    }

    /// The least size in whole bytes.
    pub fn min_bytes(self) -> u64 {
        self.min_bits.div_ceil(8)
    }

    /// The greatest size in whole bytes.
    pub fn max_bytes(self) -> u64 {
        self.max_bits.div_ceil(8)
    }

    fn at(offset_bits: u64, extent: impl Fn(End) -> Extent) -> Self {
        let start = (offset_bits % 8) as usize;
        Self { min_bits: extent(End::Least).0[start], max_bits: extent(End::Greatest).0[start] }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum End {
    Least,
    Greatest,
}

/// The bits taken, for each of the eight places in a byte to start from. A later start never ends
/// earlier, so the extreme of a sequence is the sequence of the extremes.
#[derive(Clone, Copy)]
struct Extent([u64; 8]);

impl Extent {
    const EMPTY: Self = Self([0; 8]);
    const PADDING: Self = Self([0, 7, 6, 5, 4, 3, 2, 1]);

    fn fixed(bits: impl Into<u64>) -> Self {
        Self([bits.into(); 8])
    }

    fn then(self, next: Self) -> Self {
        Self(core::array::from_fn(|start| {
            let bits = self.0[start];
            bits.saturating_add(next.0[(start + (bits % 8) as usize) % 8])
        }))
    }

    fn repeated(mut self, mut times: u32) -> Self {
        let mut total = Self::EMPTY;
        while times > 0 {
            if times % 2 == 1 {
                total = total.then(self);
            }
            self = self.then(self);
            times /= 2;
        }
        total
    }

    fn or(self, other: Self, end: End) -> Self {
        let pick = if end == End::Least { u64::min } else { u64::max };
        Self(core::array::from_fn(|start| pick(self.0[start], other.0[start])))
    }
}

fn record(fields: &[Field], end: End) -> Extent {
    fields.iter().fold(Extent::EMPTY, |total, field| total.then(extent(&field.ty, end)))
}

fn varint_bits(value: u64) -> u64 {
    8 * u64::from(fewest_bits(value).div_ceil(7).max(1))
}

fn extent(ty: &Type, end: End) -> Extent {
    let up_to = |max: u64| if end == End::Least { 0 } else { max };
    let count = |max: u32| Extent::fixed(fewest_bits(max.into()));
    match &ty.kind {
        Kind::Bool => Extent::fixed(1_u8),
        Kind::Int(int) => Extent::fixed(int.bits()),
        Kind::Varint | Kind::Svarint | Kind::Tick => Extent::fixed(varint_bits(up_to(u64::MAX))),
        Kind::Float(float) => Extent::fixed(float.bits()),
        Kind::Angle { bits } => Extent::fixed(*bits),
        Kind::Vector { len, component } => Extent::fixed(len * component.bits()),
        Kind::Quat { bits } => Extent::fixed(2 + 3 * bits),
        Kind::Normal { bits } => Extent::fixed(2 * bits),
        &Kind::String { max } | &Kind::Bytes { max } => {
            count(max).then(Extent::PADDING).then(Extent::fixed(8 * up_to(max.into())))
        }
        &Kind::CString { max } => Extent::fixed(8 * up_to(max.into()) + 8),
        &Kind::Bits { max, varint_prefix } => {
            let len = up_to(max.into());
            let prefix = if varint_prefix { Extent::fixed(varint_bits(len)) } else { count(max) };
            prefix.then(Extent::fixed(len))
        }
        Kind::Struct(fields) => record(&fields.fields, end),
        Kind::Enum(choice) => {
            let variants =
                choice.variants.iter().map(|variant| record(&variant.record.fields, end));
            let extreme = variants.reduce(|a, b| a.or(b, end));
            Extent::fixed(choice.bits).then(extreme.unwrap_or(Extent::EMPTY))
        }
        Kind::Array { item, len } => extent(item, end).repeated(*len),
        Kind::List { max, .. } if end == End::Least => count(*max),
        Kind::List { item, max } => count(*max).then(extent(item, end).repeated(*max)),
        Kind::Optional(_) if end == End::Least => Extent::fixed(1_u8),
        Kind::Optional(item) => Extent::fixed(1_u8).then(extent(item, end)),
        Kind::Ref { slot_bits, .. } => Extent::fixed(slot_bits + GENERATION_BITS),
        Kind::Entry { index_bits, stamp_bits, .. } => Extent::fixed(index_bits + stamp_bits),
    }
}
