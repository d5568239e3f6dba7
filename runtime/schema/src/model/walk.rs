//! Walking a type, and sorting types into the few groups that most code cares about.
//!
//! The matches here name every [`Kind`], so a new kind does not compile until it has its place.

use crate::{Field, Kind, Type, Variant};

/// A group of kinds that are treated alike.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Category {
    /// `bool`.
    Bool,
    /// What can be clamped and blended: integers of up to 64 bits, floats, durations, angles,
    /// vectors, `quat` and `normal`.
    Number,
    /// `u128` and `i128`.
    Int128,
    /// `tick`.
    Tick,
    /// `string`, `cstring`, `bytes` and `bits`: a run of bytes or bits with a greatest length.
    Blob,
    /// `ref` and `entry`.
    Handle,
    /// A struct or an enum.
    Declared,
    /// An array, a list, a map or an optional.
    Wrapper,
}

impl Kind {
    /// The group that it belongs to.
    pub fn category(&self) -> Category {
        match self {
            Self::Bool => Category::Bool,
            Self::Int(_)
            | Self::Varint
            | Self::Svarint
            | Self::Float(_)
            | Self::Angle { .. }
            | Self::Vector { .. }
            | Self::Quat { .. }
            | Self::Duration(_)
            | Self::Normal { .. } => Category::Number,
            Self::Int128 { .. } => Category::Int128,
            Self::Tick => Category::Tick,
            Self::String { .. } | Self::Bytes { .. } | Self::CString { .. } | Self::Bits { .. } => {
                Category::Blob
            }
            Self::Ref { .. } | Self::Entry { .. } => Category::Handle,
            Self::Struct(_) | Self::Enum(_) => Category::Declared,
            Self::Array { .. } | Self::Map(_) | Self::List { .. } | Self::Optional(_) => {
                Category::Wrapper
            }
        }
    }
}

/// What a type holds directly.
#[derive(Default)]
struct Contents<'a> {
    key: Option<&'a Type>,
    item: Option<&'a Type>,
    fields: &'a [Field],
    variants: &'a [Variant],
}

impl Type {
    fn contents(&self) -> Contents<'_> {
        let empty = Contents::default();
        match &self.kind {
            Kind::Array { item, .. } | Kind::List { item, .. } | Kind::Optional(item) => {
                Contents { item: Some(item), ..empty }
            }
            Kind::Map(map) => Contents { key: Some(&map.key), item: Some(&map.value), ..empty },
            Kind::Struct(record) => Contents { fields: &record.fields, ..empty },
            Kind::Enum(choice) => Contents { variants: &choice.variants, ..empty },
            Kind::Bool
            | Kind::Int(_)
            | Kind::Varint
            | Kind::Svarint
            | Kind::Float(_)
            | Kind::Angle { .. }
            | Kind::Vector { .. }
            | Kind::Quat { .. }
            | Kind::Normal { .. }
            | Kind::String { .. }
            | Kind::Bytes { .. }
            | Kind::CString { .. }
            | Kind::Bits { .. }
            | Kind::Ref { .. }
            | Kind::Entry { .. }
            | Kind::Int128 { .. }
            | Kind::Duration(_)
            | Kind::Tick => empty,
        }
    }

    /// The types directly inside this one, in wire order: a struct's fields, the fields of every
    /// variant of an enum, a map's key and value, or the item of an array, a list or an optional.
    pub fn children(&self) -> impl Iterator<Item = &Self> {
        let Contents { key, item, fields, variants } = self.contents();
        let variant_fields = variants.iter().flat_map(|variant| &variant.record.fields);
        key.into_iter()
            .chain(item)
            .chain(fields.iter().chain(variant_fields).map(|field| &field.ty))
    }

    /// Whether `test` holds for this type or for one inside it, at any depth.
    pub fn any(&self, test: impl Fn(&Self) -> bool + Copy) -> bool {
        test(self) || self.children().any(|child| child.any(test))
    }

    /// This type, and then what each array, list, map or optional wraps, from the outside in.
    pub fn layers(&self) -> impl Iterator<Item = &Self> {
        core::iter::successors(Some(self), |ty| ty.contents().item)
    }

    /// The type inside all arrays, lists, maps and optionals.
    pub fn innermost(&self) -> &Self {
        self.layers().last().unwrap_or(self)
    }
}
