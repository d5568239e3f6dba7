//! Values of any schema type, for code that has no generated types.

mod from_tree;
mod to_tree;

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec;
use alloc::vec::Vec;

pub use from_tree::{ValueError, parse_hex};
pub use to_tree::hex;

use crate::{Field, Float, Kind, Type};

/// A value. It means something only beside its [`Type`].
#[derive(Clone, Debug, PartialEq)]
pub enum Value {
    /// A `bool`.
    Bool(bool),
    /// An integer of up to 64 bits, a `tick`, or a duration's count of steps.
    Int(i128),
    /// The bits of a `u128` or an `i128`.
    Int128(u128),
    /// A float or an angle. An `f32` is widened exactly.
    Float(f64),
    /// A `string` or a `cstring`.
    Text(String),
    /// `bytes`.
    Bytes(Vec<u8>),
    /// `bits`, low bit first, with zeros to the end of the last byte.
    Bits {
        /// How many bits.
        len: u32,
        /// The bits.
        bytes: Vec<u8>,
    },
    /// An array, a list, or the components of a vector, `quat` or `normal`.
    List(Vec<Value>),
    /// A map's keys with their values, or a set's keys with empty records.
    Map(Vec<(Value, Value)>),
    /// An optional.
    Optional(Option<Box<Value>>),
    /// A struct's fields in order.
    Record(Vec<Value>),
    /// An enum's variant index with that variant's fields.
    Variant(u32, Vec<Value>),
    /// A `ref` or an `entry`.
    Handle {
        /// The slot or the entry's index.
        index: u32,
        /// The generation or the stamp; 0 names nothing.
        stamp: u16,
    },
}

impl Value {
    /// The value of `ty` that is nearest zero: empty, absent, the first variant, no rotation.
    pub fn nearest_zero(ty: &Type) -> Self {
        let float = |float: &Float| {
            Self::Float(float.grid.map_or(0.0, |grid| 0.0_f64.max(grid.min).min(grid.max)))
        };
        let fields =
            |fields: &[Field]| fields.iter().map(|field| Self::nearest_zero(&field.ty)).collect();
        match &ty.kind {
            Kind::Bool => Self::Bool(false),
            Kind::Int(int) => Self::Int(0.clamp(int.range().0, int.range().1)),
            Kind::Varint | Kind::Svarint | Kind::Duration(_) | Kind::Tick => Self::Int(0),
            Kind::Int128 { .. } => Self::Int128(0),
            Kind::Map(_) => Self::Map(Vec::new()),
            Kind::Float(kind) => float(kind),
            Kind::Angle { .. } => Self::Float(0.0),
            Kind::Vector { len, component } => {
                Self::List(vec![float(component); usize::from(*len)])
            }
            Kind::Quat { .. } => Self::floats(&[0.0, 0.0, 0.0, 1.0]),
            Kind::Normal { .. } => Self::floats(&[0.0, 0.0, 1.0]),
            Kind::String { .. } | Kind::CString { .. } => Self::Text(String::new()),
            Kind::Bytes { .. } => Self::Bytes(Vec::new()),
            Kind::Bits { .. } => Self::Bits { len: 0, bytes: Vec::new() },
            Kind::Struct(record) => Self::Record(fields(&record.fields)),
            Kind::Enum(choice) => Self::Variant(0, fields(&choice.variants[0].record.fields)),
            Kind::Array { item, len } => Self::List(vec![Self::nearest_zero(item); *len as usize]),
            Kind::List { .. } => Self::List(Vec::new()),
            Kind::Optional(_) => Self::Optional(None),
            Kind::Ref { .. } | Kind::Entry { .. } => Self::Handle { index: 0, stamp: 0 },
        }
    }

    pub(crate) fn floats(components: &[f32]) -> Self {
        Self::List(components.iter().map(|&component| Self::Float(component.into())).collect())
    }
}
