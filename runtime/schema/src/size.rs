//! The least and the greatest size of a type, exact down to the padding before strings.

use crate::bits::{fewest_bits, varint_len};
use crate::{Field, GENERATION_BITS, Kind, Message, Schema, Type};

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
        Self::at(offset_bits, |bound| record(fields, bound))
    }

    /// The size of `ty` when it starts `offset_bits` into a message, without that offset.
    pub fn of_type(ty: &Type, offset_bits: u64) -> Self {
        Self::at(offset_bits, |bound| bits_of(ty, bound))
    }

    /// The size of a message with its id, whatever its `max_size`.
    pub fn of_message(schema: &Schema, message: &Message) -> Self {
        let id = BitsByOffset::fixed(schema.id_bits);
        Self::at(0, |bound| id.then(record(&message.record.fields, bound)))
    }

    /// The least size in whole bytes.
    pub fn min_bytes(self) -> u64 {
        self.min_bits.div_ceil(8)
    }

    /// The greatest size in whole bytes.
    pub fn max_bytes(self) -> u64 {
        self.max_bits.div_ceil(8)
    }

    fn at(offset_bits: u64, bits_of: impl Fn(Bound) -> BitsByOffset) -> Self {
        let start = (offset_bits % 8) as usize;
        Self {
            min_bits: bits_of(Bound::Least).0[start],
            max_bits: bits_of(Bound::Greatest).0[start],
        }
    }
}

#[derive(Clone, Copy, PartialEq)]
enum Bound {
    Least,
    Greatest,
}

/// The bits taken, for each of the eight places in a byte to start from. Padding makes them differ.
/// A later start never ends earlier, so the greatest size of several fields is found by taking the
/// greatest of each in turn, and likewise the least.
#[derive(Clone, Copy)]
struct BitsByOffset([u64; 8]);

impl BitsByOffset {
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

    fn or(self, other: Self, bound: Bound) -> Self {
        let pick = if bound == Bound::Least { u64::min } else { u64::max };
        Self(core::array::from_fn(|start| pick(self.0[start], other.0[start])))
    }
}

fn record(fields: &[Field], bound: Bound) -> BitsByOffset {
    fields.iter().fold(BitsByOffset::EMPTY, |total, field| total.then(bits_of(&field.ty, bound)))
}

fn varint_bits(value: u64) -> u64 {
    8 * varint_len(value) as u64
}

fn bits_of(ty: &Type, bound: Bound) -> BitsByOffset {
    let up_to = |max: u64| if bound == Bound::Least { 0 } else { max };
    let count = |max: u32| BitsByOffset::fixed(fewest_bits(max.into()));
    match &ty.kind {
        Kind::Bool => BitsByOffset::fixed(1_u8),
        Kind::Int(int) => BitsByOffset::fixed(int.bits()),
        Kind::Varint | Kind::Svarint | Kind::Tick => {
            BitsByOffset::fixed(varint_bits(up_to(u64::MAX)))
        }
        Kind::Float(float) => BitsByOffset::fixed(float.bits()),
        Kind::Int128 { .. } => BitsByOffset::fixed(128_u8),
        Kind::Duration(duration) => bits_of(&duration.steps().into(), bound),
        Kind::Angle { bits } => BitsByOffset::fixed(*bits),
        Kind::Vector { len, component } => BitsByOffset::fixed(len * component.bits()),
        Kind::Quat { bits } => BitsByOffset::fixed(2 + 3 * bits),
        Kind::Normal { bits } => BitsByOffset::fixed(2 * bits),
        &Kind::String { max } | &Kind::Bytes { max } => {
            count(max).then(BitsByOffset::PADDING).then(BitsByOffset::fixed(8 * up_to(max.into())))
        }
        &Kind::CString { max } => BitsByOffset::fixed(8 * up_to(max.into()) + 8),
        &Kind::Bits { max, varint_prefix } => {
            let len = up_to(max.into());
            let prefix =
                if varint_prefix { BitsByOffset::fixed(varint_bits(len)) } else { count(max) };
            prefix.then(BitsByOffset::fixed(len))
        }
        Kind::Struct(fields) => record(&fields.fields, bound),
        Kind::Enum(choice) => {
            let variants =
                choice.variants.iter().map(|variant| record(&variant.record.fields, bound));
            let extreme = variants.reduce(|a, b| a.or(b, bound));
            BitsByOffset::fixed(choice.bits).then(extreme.unwrap_or(BitsByOffset::EMPTY))
        }
        Kind::Array { item, len } => bits_of(item, bound).repeated(*len),
        Kind::List { max, .. } if bound == Bound::Least => count(*max),
        Kind::List { item, max } => count(*max).then(bits_of(item, bound).repeated(*max)),
        Kind::Map(map) if bound == Bound::Least => count(map.max),
        Kind::Map(map) => {
            let entry = bits_of(&map.key, bound).then(bits_of(&map.value, bound));
            count(map.max).then(entry.repeated(map.max))
        }
        Kind::Optional(_) if bound == Bound::Least => BitsByOffset::fixed(1_u8),
        Kind::Optional(item) => BitsByOffset::fixed(1_u8).then(bits_of(item, bound)),
        Kind::Ref { slot_bits, .. } => BitsByOffset::fixed(slot_bits + GENERATION_BITS),
        Kind::Entry { index_bits, stamp_bits, .. } => BitsByOffset::fixed(index_bits + stamp_bits),
    }
}
