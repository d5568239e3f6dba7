//! Counts that bound the work of walking a type. They are summed while the type is built.

use crate::tree::Span;

#[derive(Clone, Copy, Default)]
pub(super) struct Complexity {
    /// Types inside types.
    pub depth: u32,
    /// Fields and variants, with every named type written out in place.
    pub parts: u64,
    /// The most values, counting each item of an array and one item of a list.
    pub values: u64,
    /// The most values of zero bits, outside arrays and lists.
    pub zero_bit_values: u64,
    /// The most fields or variants side by side.
    pub widest: u64,
    pub takes_bits: bool,
    /// An `outside = "refuse"` anywhere inside.
    pub refusal: Option<Span>,
}

impl Complexity {
    pub fn leaf(takes_bits: bool) -> Self {
        let zero_bit_values = u64::from(!takes_bits);
        Self {
            depth: 1,
            parts: 1,
            values: 1,
            zero_bit_values,
            widest: 1,
            takes_bits,
            refusal: None,
        }
    }

    /// The fields of a record.
    pub fn all_of(fields: &[Self]) -> Self {
        Self::join(fields, u64::saturating_add)
    }

    /// The variants of an enum, after an index of `bits`.
    pub fn one_of(variants: &[Self], bits: u8) -> Self {
        let joined = Self::join(variants, u64::max);
        Self { takes_bits: joined.takes_bits || bits > 0, ..joined }
    }

    /// An array of `len` items; a list counts as an array of one.
    pub fn repeated(self, len: u32) -> Self {
        Self { values: self.values.saturating_mul(len.into()), zero_bit_values: 0, ..self }
            .wrapped()
    }

    /// One level further in, behind at least one bit.
    pub fn wrapped(self) -> Self {
        Self {
            depth: self.depth + 1,
            parts: self.parts.saturating_add(1),
            takes_bits: true,
            ..self
        }
    }

    fn join(inner: &[Self], combine: fn(u64, u64) -> u64) -> Self {
        let combined = |part: fn(&Self) -> u64| inner.iter().map(part).fold(0, combine);
        Self {
            depth: inner.iter().map(|it| it.depth).max().unwrap_or(0) + 1,
            parts: inner.iter().map(|it| it.parts).fold(1, u64::saturating_add),
            values: combined(|it| it.values).max(1),
            zero_bit_values: combined(|it| it.zero_bit_values).max(inner.is_empty().into()),
            widest: inner.iter().map(|it| it.widest).fold(inner.len() as u64, u64::max),
            takes_bits: inner.iter().any(|it| it.takes_bits),
            refusal: inner.iter().find_map(|it| it.refusal),
        }
    }
}
