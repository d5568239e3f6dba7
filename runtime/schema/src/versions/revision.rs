//! Whether a release left something as it was, hints included.
//!
//! Most releases leave most things alone. A lineage keeps only the revisions that differ, so the
//! work of comparing two versions does not grow with the number of releases between them.

use alloc::string::ToString;
use alloc::sync::Arc;

use crate::canonical::Canonical;
use crate::{Channel, Enum, Field, Kind, Message, Record, Table, Type, Variant};

pub(super) trait Revision {
    /// Whether planning would learn nothing from `other` that it does not learn from this.
    fn is_unchanged_in(&self, other: &Self) -> bool;
}

impl<T: Revision> Revision for [T] {
    fn is_unchanged_in(&self, other: &Self) -> bool {
        self.len() == other.len() && self.iter().zip(other).all(|(a, b)| a.is_unchanged_in(b))
    }
}

impl Revision for Channel {
    fn is_unchanged_in(&self, other: &Self) -> bool {
        self.name == other.name && self.renamed_from == other.renamed_from
    }
}

impl Revision for Table {
    fn is_unchanged_in(&self, other: &Self) -> bool {
        let numbers = |it: &Self| (it.max, it.max_len, it.outside);
        (&self.name, &self.renamed_from) == (&other.name, &other.renamed_from)
            && (&self.removed_data, &self.conversions) == (&other.removed_data, &other.conversions)
            && numbers(self) == numbers(other)
            && self.data_fields().is_unchanged_in(other.data_fields())
    }
}

impl Revision for Message {
    fn is_unchanged_in(&self, other: &Self) -> bool {
        self.from == other.from && self.record.is_unchanged_in(&other.record)
    }
}

impl Revision for Arc<Record> {
    fn is_unchanged_in(&self, other: &Self) -> bool {
        (&self.name, &self.renamed_from) == (&other.name, &other.renamed_from)
            && (&self.removed, &self.conversions) == (&other.removed, &other.conversions)
            && self.is_flags == other.is_flags
            && self.fields.is_unchanged_in(&other.fields)
    }
}

impl Revision for Field {
    fn is_unchanged_in(&self, other: &Self) -> bool {
        let options = |it: &Self| (it.predict_linear, it.to);
        (&self.name, &self.renamed_from) == (&other.name, &other.renamed_from)
            && self.default == other.default
            && options(self) == options(other)
            && self.ty.is_unchanged_in(&other.ty)
    }
}

impl Revision for Variant {
    fn is_unchanged_in(&self, other: &Self) -> bool {
        (self.value, &self.fallback, self.outside) == (other.value, &other.fallback, other.outside)
            && self.record.is_unchanged_in(&other.record)
    }
}

impl Revision for Enum {
    fn is_unchanged_in(&self, other: &Self) -> bool {
        (self.bits, &self.removed, self.outside) == (other.bits, &other.removed, other.outside)
            && self.variants.is_unchanged_in(&other.variants)
    }
}

impl Revision for Type {
    fn is_unchanged_in(&self, other: &Self) -> bool {
        use Kind::{Array, Entry, List, Optional, Ref};
        let is_same = match (&self.kind, &other.kind) {
            (Kind::Int(a), Kind::Int(b)) => a == b,
            (Kind::Struct(a), Kind::Struct(b)) => a.is_unchanged_in(b),
            (Kind::Enum(a), Kind::Enum(b)) => a.is_unchanged_in(b),
            (Optional(a), Optional(b)) => a.is_unchanged_in(b),
            (Array { item: a, len: m }, Array { item: b, len: n })
            | (List { item: a, max: m }, List { item: b, max: n }) => {
                m == n && a.is_unchanged_in(b)
            }
            (Kind::Map(a), Kind::Map(b)) => {
                a.max == b.max && a.key.is_unchanged_in(&b.key) && a.value.is_unchanged_in(&b.value)
            }
            // The canonical form leaves out the widths of handles.
            (Ref { slot_bits: a, .. }, Ref { slot_bits: b, .. }) if a != b => false,
            (
                Entry { index_bits: a, stamp_bits: m, .. },
                Entry { index_bits: b, stamp_bits: n, .. },
            ) if (a, m) != (b, n) => false,
            _ => Canonical(self).to_string() == Canonical(other).to_string(),
        };
        is_same && self.outside == other.outside
    }
}
