//! Declarations made of fields.

use alloc::string::String;
use alloc::sync::Arc;
use alloc::vec::Vec;

use crate::tree::{Pair, Span};
use crate::{Outside, Type, Value};

/// Named fields: a struct, a message, an entity, the input or an enum's variant.
#[derive(Clone, Debug, Default)]
pub struct Record {
    /// Its name.
    pub name: String,
    /// Its documentation.
    pub doc: Option<String>,
    /// Where its name is declared.
    pub span: Span,
    /// Its names in older versions.
    pub renamed_from: Vec<String>,
    /// Its fields in wire order.
    pub fields: Vec<Field>,
    /// Values for fields that only older versions have. Their types are in the lock.
    pub removed: Vec<Pair>,
    /// Extra derives.
    pub derives: Vec<String>,
}

/// A field.
#[derive(Clone, Debug)]
pub struct Field {
    /// Its name.
    pub name: String,
    /// Its documentation.
    pub doc: Option<String>,
    /// Where its name is declared.
    pub span: Span,
    /// Its names in older versions.
    pub renamed_from: Vec<String>,
    /// Its type.
    pub ty: Type,
    /// Its value for a peer that lacks it or may not see it. It fits `ty`.
    pub default: Option<Value>,
    /// `predict = "linear"`: every number in it tends to keep its speed.
    pub predict_linear: bool,
    /// Whether clients blend it between snapshots.
    pub interpolate: bool,
    /// `to = "owner"`. Only an entity's own fields have it.
    pub owner_only: bool,
}

impl Field {
    /// What a peer sees in place of this field: its default, or else its value nearest zero.
    pub fn stand_in(&self) -> Value {
        self.default.clone().unwrap_or_else(|| Value::nearest_zero(&self.ty))
    }
}

/// An enum.
#[derive(Clone, Debug)]
pub struct Enum {
    /// Its name.
    pub name: String,
    /// Its documentation.
    pub doc: Option<String>,
    /// Where its name is declared.
    pub span: Span,
    /// The width of the variant index, at most 32.
    pub bits: u8,
    /// At least one variant, in wire order.
    pub variants: Vec<Variant>,
    /// Variants that only older versions have, each with the variant that replaces it.
    pub removed: Vec<(String, String)>,
    /// What becomes of a variant that another version lacks and that has no fallback.
    pub outside: Option<Outside>,
    /// Extra derives.
    pub derives: Vec<String>,
}

/// An enum's variant.
#[derive(Clone, Debug)]
pub struct Variant {
    /// Its name and fields.
    pub record: Arc<Record>,
    /// The variant that a version without this one sees. Fallbacks form no cycle.
    pub fallback: Option<String>,
    /// What becomes of this variant in a version that lacks it, if it has no fallback.
    pub outside: Option<Outside>,
}

/// A type with its options, named once.
#[derive(Clone, Debug)]
pub struct Alias {
    /// Its name.
    pub name: String,
    /// Its documentation.
    pub doc: Option<String>,
    /// Where its name is declared.
    pub span: Span,
    /// What it stands for.
    pub ty: Type,
}
