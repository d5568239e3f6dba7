//! The types of fields.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::sync::Arc;

use crate::quantise::Grid;
use crate::{Alias, Enum, Record, fewest_bits};

/// The width of the generation in a `ref`.
pub const GENERATION_BITS: u8 = 16;

/// A type. `kind` alone decides its bits; aliases are already resolved in it.
///
/// `clamp` and `outside` also hold for the arrays, lists, maps and optionals inside the type and
/// for their items, but do not reach into a key or into the fields of a struct or an enum.
#[derive(Clone, Debug)]
pub struct Type {
    /// What is on the wire.
    pub kind: Kind,
    /// The alias that this was written as. Its `kind`, `clamp` and `outside` are copied here.
    pub alias: Option<Arc<Alias>>,
    /// The user's Rust type, which replaces this whole type. An alias's own stays on the alias.
    pub rust: Option<RustType>,
    /// Whether the sender clamps or shortens a value that does not fit.
    pub clamp: bool,
    /// What translation does with a value that another version cannot hold.
    pub outside: Option<Outside>,
}

impl From<Kind> for Type {
    fn from(kind: Kind) -> Self {
        Self { kind, alias: None, rust: None, clamp: false, outside: None }
    }
}

/// A user's own Rust type.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct RustType {
    /// The type, as Rust source.
    pub path: String,
    /// The module with `to_wire` and `from_wire`; without one, `From` and `TryFrom` convert.
    pub with: Option<String>,
}

/// What translation does with a value that the other version cannot hold.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Outside {
    /// Takes the nearest number, or shortens the string or list.
    Clamp,
    /// Takes the field's default.
    Default,
    /// Refuses the whole message.
    Refuse,
}

impl Outside {
    /// The value of `outside` in a schema.
    pub fn name(self) -> &'static str {
        match self {
            Self::Clamp => "clamp",
            Self::Default => "default",
            Self::Refuse => "refuse",
        }
    }
}

/// What a type puts on the wire.
#[derive(Clone, Debug)]
pub enum Kind {
    /// One bit.
    Bool,
    /// An integer of fixed width.
    Int(Int),
    /// `u128` or `i128`, in two's complement.
    Int128 {
        /// Whether it is `i128`.
        signed: bool,
    },
    /// A span of time, as a count of steps.
    Duration(Duration),
    /// A `u64` in groups of seven bits.
    Varint,
    /// An `i64`, zigzagged into a varint.
    Svarint,
    /// A float.
    Float(Float),
    /// An angle in radians.
    Angle {
        /// From 1 to 24, so that an `f32` holds every step.
        bits: u8,
    },
    /// `vec2` or `vec3`.
    Vector {
        /// 2 or 3.
        len: u8,
        /// Each component, an `f32`.
        component: Float,
    },
    /// A unit quaternion as its three smallest components.
    Quat {
        /// The width of each of the three, from 2 to 20.
        bits: u8,
    },
    /// A unit vector, folded onto an octahedron.
    Normal {
        /// The width of each of the two components, from 2 to 20.
        bits: u8,
    },
    /// UTF-8 after its length, on a byte boundary.
    String {
        /// The most bytes.
        max: u32,
    },
    /// Bytes after their length, on a byte boundary.
    Bytes {
        /// The most bytes.
        max: u32,
    },
    /// UTF-8 before a zero byte, unaligned.
    CString {
        /// The most bytes, without the zero.
        max: u32,
    },
    /// Bits after their length, unaligned.
    Bits {
        /// The most bits.
        max: u32,
        /// Whether the length is a varint.
        varint_prefix: bool,
    },
    /// A struct's fields, in place.
    Struct(Arc<Record>),
    /// A variant index, then that variant's fields.
    Enum(Arc<Enum>),
    /// Exactly `len` items.
    Array {
        /// Each item.
        item: Box<Type>,
        /// How many.
        len: u32,
    },
    /// A count, then up to `max` items, each of at least one bit.
    List {
        /// Each item.
        item: Box<Type>,
        /// The most items.
        max: u32,
    },
    /// A count, then that many entries in any order, each a key and its value. No key repeats.
    Map(Box<Map>),
    /// One bit, then the value if the bit is set.
    Optional(Box<Type>),
    /// An entity's slot, then its generation in [`GENERATION_BITS`]. Generation 0 names nothing.
    Ref {
        /// The kind of entity, or `None` for any.
        entity: Option<String>,
        /// The schema's `slot_bits()`.
        slot_bits: u8,
    },
    /// An entry's index, then its stamp. Stamp 0 names nothing.
    Entry {
        /// The table's name.
        table: String,
        /// The table's `index_bits()`.
        index_bits: u8,
        /// The table's `stamp_bits()`.
        stamp_bits: u8,
    },
    /// A server tick, as a varint.
    Tick,
}

/// A map or a set.
#[derive(Clone, Debug)]
pub struct Map {
    /// Each key. It takes at least one bit, and its values are exact.
    pub key: Type,
    /// Each value. In a set it is a struct with no fields.
    pub value: Type,
    /// The most entries.
    pub max: u32,
    /// Whether it is declared with `set`.
    pub is_set: bool,
}

/// A `duration`.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Duration {
    /// The length of a step, from 1.
    pub step_nanos: u64,
    /// The most steps, if it has a `max`.
    pub max_steps: Option<u64>,
}

impl Duration {
    /// How the count of steps is written.
    pub fn steps(self) -> Kind {
        let bounded =
            |max: u64| Int { signed: false, declared_bits: 64, bounds: Some((0, max.into())) };
        self.max_steps.map_or(Kind::Varint, |max| Kind::Int(bounded(max)))
    }

    /// The length of `steps` steps.
    pub fn seconds(self, steps: i128) -> f64 {
        steps as f64 * self.step_nanos as f64 / 1e9
    }

    /// The count of steps that is nearest to `seconds`.
    pub fn steps_in(self, seconds: f64) -> i128 {
        libm::round(seconds * 1e9 / self.step_nanos as f64) as i128
    }
}

/// An integer type.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Int {
    /// Whether it is declared `iN` rather than `uN`.
    pub signed: bool,
    /// The declared N.
    pub declared_bits: u8,
    /// The inclusive bounds, if `min` or `max` is given. They lie within the declared type.
    pub bounds: Option<(i128, i128)>,
}

impl Int {
    /// The least and the greatest value.
    pub fn range(self) -> (i128, i128) {
        let count = 1_i128 << self.declared_bits;
        self.bounds.unwrap_or(if self.signed {
            (-count / 2, count / 2 - 1)
        } else {
            (0, count - 1)
        })
    }

    /// The width on the wire.
    pub fn bits(self) -> u8 {
        self.bounds.map_or(self.declared_bits, |(min, max)| fewest_bits((max - min) as u64))
    }

    /// Whether the wire holds two's complement rather than the distance from the least value.
    pub fn is_twos_complement(self) -> bool {
        self.signed && self.bounds.is_none()
    }
}

/// A float type.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Float {
    /// Whether it is `f64` rather than `f32`.
    pub double: bool,
    /// Its steps, if it is quantised.
    pub grid: Option<Grid>,
    /// Whether NaN and the infinities are allowed. Never with a grid.
    pub allow_nan: bool,
}

impl Float {
    /// The least and the greatest finite value.
    #[inline]
    pub fn range(self) -> (f64, f64) {
        let max = if self.double { f64::MAX } else { f32::MAX.into() };
        self.grid.map_or((-max, max), |grid| (grid.min, grid.max))
    }

    /// The width on the wire.
    pub fn bits(self) -> u8 {
        self.grid.map_or(if self.double { 64 } else { 32 }, |grid| grid.bits())
    }
}
