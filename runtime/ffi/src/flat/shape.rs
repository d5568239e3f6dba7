//! A type with its offsets worked out.

use std::sync::Arc;

use sendtable_schema::flat::{Integer, Platform};
use sendtable_schema::quantise::Grid;
use sendtable_schema::{Duration, Enum, Float, Kind, Record, Type};

pub(crate) struct Shape {
    pub size: usize,
    pub(super) ty: Type,
    pub(super) form: Form,
    pub(super) has_slices: bool,
    /// Whether any part of it is interpolated.
    pub(super) is_blended: bool,
    /// Whether that includes a part of a list or a map.
    pub has_blended_slices: bool,
}

pub(super) enum Form {
    Bool,
    Int {
        signed: bool,
        code: Option<IntCode>,
    },
    Int128,
    Duration(Duration),
    Handle,
    Float(FloatCode),
    Angle {
        bits: u8,
    },
    Quat {
        bits: u8,
    },
    Normal {
        bits: u8,
    },
    Text,
    Bytes,
    Bits,
    Flags {
        count: u8,
    },
    PlainEnum {
        choice: Arc<Enum>,
        signed: bool,
    },
    Record(Vec<Member>),
    /// Each variant is a record at `offset`.
    TaggedUnion {
        bits: u8,
        offset: usize,
        variants: Vec<Member>,
    },
    Optional(Box<Member>),
    /// Also a vector.
    Array {
        item: Box<Shape>,
        len: usize,
    },
    List {
        item: Box<Shape>,
        max: u32,
    },
    /// Each item has a key, and a value unless the map is a set.
    Map {
        item_size: usize,
        members: Vec<Member>,
    },
}

pub(super) struct Member {
    pub name: String,
    pub offset: usize,
    pub shape: Shape,
}

/// An integer of fixed width on the wire.
#[derive(Clone, Copy)]
pub(super) struct IntCode {
    pub bits: u8,
    pub max_code: u64,
    /// The value is `(code ^ sign) + base`, wrapping.
    pub sign: u64,
    pub base: u64,
}

#[derive(Clone, Copy)]
pub(super) struct FloatCode {
    pub float: Float,
    pub bits: u8,
    pub max_code: u64,
    /// The steps from zero to the least value, if every value is a whole number of steps.
    pub least_steps: Option<i64>,
}

impl Shape {
    pub fn of_record(record: &Arc<Record>) -> Self {
        Self::of(&Kind::Struct(Arc::clone(record)).into())
    }

    pub fn of(ty: &Type) -> Self {
        Self::new(ty, false)
    }

    /// `is_marked` says whether a field that holds it has `interpolate`.
    fn new(ty: &Type, is_marked: bool) -> Self {
        let form = Form::new(ty, is_marked);
        let parts: Vec<&Self> = match &form {
            Form::Record(members)
            | Form::TaggedUnion { variants: members, .. }
            | Form::Map { members, .. } => members.iter().map(|member| &member.shape).collect(),
            Form::Optional(item) => vec![&item.shape],
            Form::Array { item, .. } | Form::List { item, .. } => vec![item],
            _ => Vec::new(),
        };
        let is_slice = matches!(
            form,
            Form::Text | Form::Bytes | Form::Bits | Form::List { .. } | Form::Map { .. }
        );
        let is_number =
            parts.is_empty() && ty.kind.category() == sendtable_schema::Category::Number;
        let is_blended = (is_number && is_marked) || parts.iter().any(|part| part.is_blended);
        Self {
            size: Platform::NATIVE.layout(ty).size,
            ty: ty.clone(),
            has_slices: is_slice || parts.iter().any(|part| part.has_slices),
            is_blended,
            has_blended_slices: (is_slice && is_blended)
                || parts.iter().any(|part| part.has_blended_slices),
            form,
        }
    }
}

impl Form {
    fn new(ty: &Type, is_marked: bool) -> Self {
        let shape = |ty: &Type| Shape::new(ty, is_marked);
        let member = |name: &str, offset, shape| Member { name: name.to_owned(), offset, shape };
        match &ty.kind {
            Kind::Bool => Self::Bool,
            Kind::Int(int) => {
                let ((min, max), bits) = (int.range(), int.bits());
                let sign = if int.is_twos_complement() { 1 << (bits - 1) } else { 0 };
                let code = IntCode { bits, max_code: (max - min) as u64, sign, base: min as u64 };
                Self::Int { signed: int.signed, code: Some(code) }
            }
            Kind::Varint | Kind::Tick => Self::Int { signed: false, code: None },
            Kind::Svarint => Self::Int { signed: true, code: None },
            Kind::Int128 { .. } => Self::Int128,
            &Kind::Duration(duration) => Self::Duration(duration),
            Kind::Ref { .. } | Kind::Entry { .. } => Self::Handle,
            &Kind::Float(float) => Self::Float(FloatCode {
                float,
                bits: float.bits(),
                max_code: float.grid.map_or(u64::MAX, Grid::max_code),
                least_steps: float.grid.filter(|it| it.ends_on_steps()).map(|it| it.steps(it.min)),
            }),
            &Kind::Angle { bits } => Self::Angle { bits },
            &Kind::Quat { bits } => Self::Quat { bits },
            &Kind::Normal { bits } => Self::Normal { bits },
            &Kind::Vector { len, component } => {
                Self::Array { item: shape(&Kind::Float(component).into()).into(), len: len.into() }
            }
            Kind::String { .. } | Kind::CString { .. } => Self::Text,
            Kind::Bytes { .. } => Self::Bytes,
            Kind::Bits { .. } => Self::Bits,
            Kind::Struct(flags) if flags.is_flags => {
                Self::Flags { count: flags.fields.len() as u8 }
            }
            Kind::Struct(record) => {
                let fields = record.fields.iter().zip(Platform::NATIVE.record(record).offsets);
                let members = fields.map(|(field, offset)| {
                    let shape = Shape::new(&field.ty, is_marked || field.interpolate);
                    member(&field.name, offset, shape)
                });
                Self::Record(members.collect())
            }
            Kind::Enum(choice) if choice.is_plain() => Self::PlainEnum {
                choice: Arc::clone(choice),
                signed: Integer::of_enum(choice).signed,
            },
            Kind::Enum(choice) => {
                let offset = Platform::NATIVE.tagged_union(choice).offsets[1];
                let variants = choice.variants.iter().map(|variant| {
                    let record = Kind::Struct(Arc::clone(&variant.record)).into();
                    member(&variant.record.name, offset, shape(&record))
                });
                Self::TaggedUnion { bits: choice.bits, offset, variants: variants.collect() }
            }
            Kind::Optional(item) => {
                let offset = Platform::NATIVE.optional(item).offsets[1];
                Self::Optional(member("", offset, shape(item)).into())
            }
            Kind::Array { item, len } => {
                Self::Array { item: shape(item).into(), len: *len as usize }
            }
            Kind::List { item, max } => Self::List { item: shape(item).into(), max: *max },
            Kind::Map(map) => {
                let item = Platform::NATIVE.map_item(map);
                let parts = [("key", Shape::of(&map.key)), ("value", shape(&map.value))];
                let members = parts.into_iter().zip(item.offsets);
                let members = members.map(|((name, shape), offset)| member(name, offset, shape));
                Self::Map { item_size: item.layout.size, members: members.collect() }
            }
        }
    }
}
