//! The flat form: values as C structs, in which they cross the C library's boundary.
//!
//! The library and the generators of other languages all take their offsets from here.
//! docs/engines/bindings.md has the form of each type.

use alloc::string::{String, ToString};
use alloc::vec::Vec;

use sha2::{Digest, Sha256};

use crate::{Enum, Kind, Map, Message, MessageRole, Record, Schema, Type, Versions};

/// The number of the C library's interface. Generated code carries the one that it was made for.
///
/// Additions leave it alone. A library that raises it must still load code with the earlier ones.
pub const ABI_VERSION: u32 = 1;

const MAGIC: &[u8; 4] = b"STPR";

/// What a C compiler's layout of structs depends on.
#[derive(Clone, Copy, Debug)]
pub struct Platform {
    pointer_bytes: usize,
    align_of_u64: usize,
}

/// The room that a value takes.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Layout {
    /// Its bytes, a multiple of `align`, and never zero.
    pub size: usize,
    /// Its alignment.
    pub align: usize,
}

/// The layout of a struct.
#[derive(Clone, Debug)]
pub struct Members {
    /// Where each member starts.
    pub offsets: Vec<usize>,
    /// The whole.
    pub layout: Layout,
}

/// One of C's integer types.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Integer {
    /// Whether it is signed.
    pub signed: bool,
    /// 1, 2, 4 or 8.
    pub bytes: usize,
}

impl Integer {
    /// The smallest with this many bits.
    pub fn holding(signed: bool, bits: usize) -> Self {
        Self { signed, bytes: bits.div_ceil(8).next_power_of_two() }
    }

    /// That of a plain enum, which holds its variant's `value`.
    pub fn of_enum(choice: &Enum) -> Self {
        let all = |fits: fn(i128) -> bool| choice.variants.iter().all(|it| fits(it.value));
        let bytes = if all(|value| i32::try_from(value).is_ok()) { 4 } else { 8 };
        Self { signed: all(|value| i64::try_from(value).is_ok()), bytes }
    }

    /// That of flags.
    pub fn of_flags(flags: &Record) -> Self {
        Self::holding(false, flags.fields.len())
    }
}

impl Platform {
    /// Every platform of 64 bits.
    pub const WIDE: Self = Self { pointer_bytes: 8, align_of_u64: 8 };
    /// WebAssembly.
    pub const WASM: Self = Self { pointer_bytes: 4, align_of_u64: 8 };
    /// The one that this is compiled for.
    pub const NATIVE: Self =
        Self { pointer_bytes: size_of::<usize>(), align_of_u64: align_of::<u64>() };

    /// The layout of any type.
    pub fn layout(self, ty: &Type) -> Layout {
        let times = |item: Layout, count: usize| Layout { size: item.size * count, ..item };
        match &ty.kind {
            Kind::Bool => self.scalar(1),
            Kind::Int(int) => self.scalar(Integer::holding(false, int.declared_bits.into()).bytes),
            Kind::Varint
            | Kind::Svarint
            | Kind::Tick
            | Kind::Duration(_)
            | Kind::Ref { .. }
            | Kind::Entry { .. } => self.scalar(8),
            Kind::Int128 { .. } => times(self.scalar(8), 2),
            Kind::Float(float) => self.scalar(if float.double { 8 } else { 4 }),
            Kind::Angle { .. } => self.scalar(4),
            Kind::Vector { len, .. } => times(self.scalar(4), (*len).into()),
            Kind::Normal { .. } => times(self.scalar(4), 3),
            Kind::Quat { .. } => times(self.scalar(4), 4),
            Kind::String { .. }
            | Kind::CString { .. }
            | Kind::Bytes { .. }
            | Kind::Bits { .. }
            | Kind::List { .. }
            | Kind::Map(_) => times(self.scalar(self.pointer_bytes), 2),
            Kind::Struct(flags) if flags.is_flags => self.scalar(Integer::of_flags(flags).bytes),
            Kind::Struct(record) => self.record(record).layout,
            Kind::Enum(choice) if choice.is_plain() => self.scalar(Integer::of_enum(choice).bytes),
            Kind::Enum(choice) => self.tagged_union(choice).layout,
            Kind::Array { item, len } => times(self.layout(item), *len as usize),
            Kind::Optional(item) => self.optional(item).layout,
        }
    }

    /// A member for each field. A record without fields takes one byte.
    pub fn record(self, record: &Record) -> Members {
        members(record.fields.iter().map(|field| self.layout(&field.ty)))
    }

    /// An enum with fields: the variant's position in 32 bits, then a union of the variants.
    pub fn tagged_union(self, choice: &Enum) -> Members {
        let variants = choice.variants.iter().map(|variant| self.record(&variant.record).layout);
        let union = variants.fold(self.scalar(1), |all, one| Layout {
            size: all.size.max(one.size),
            align: all.align.max(one.align),
        });
        let size = union.size.next_multiple_of(union.align);
        members([self.scalar(4), Layout { size, ..union }])
    }

    /// A `bool`, then the value.
    pub fn optional(self, item: &Type) -> Members {
        members([self.scalar(1), self.layout(item)])
    }

    /// One item of a map's slice: its key and, unless the map is a set, its value.
    pub fn map_item(self, map: &Map) -> Members {
        let value = (!map.is_set).then(|| self.layout(&map.value));
        members([self.layout(&map.key)].into_iter().chain(value))
    }

    fn scalar(self, size: usize) -> Layout {
        Layout { size, align: size.min(self.align_of_u64) }
    }
}

fn members(layouts: impl IntoIterator<Item = Layout>) -> Members {
    let (mut end, mut align) = (0_usize, 1);
    let place = |member: Layout| {
        let offset = end.next_multiple_of(member.align);
        (end, align) = (offset + member.size, align.max(member.align));
        offset
    };
    let offsets = layouts.into_iter().map(place).collect();
    Members { offsets, layout: Layout { size: end.max(1).next_multiple_of(align), align } }
}

/// A hash of the offsets that generated code relies on.
fn layout_hash(schema: &Schema) -> [u8; 8] {
    fn add(hash: &mut Sha256, ty: &Type) {
        let Layout { size, align } = Platform::WIDE.layout(ty);
        [size, align].into_iter().for_each(|it| hash.update((it as u64).to_le_bytes()));
        if !matches!(ty.kind, Kind::Struct(_) | Kind::Enum(_)) {
            ty.children().for_each(|child| add(hash, child));
        }
    }
    let records = (schema.messages.iter().filter_map(Message::declared))
        .chain(schema.enums.iter().flat_map(|it| &it.variants).map(|it| &it.record))
        .chain(schema.entities.iter().chain(&schema.input).chain(&schema.structs));
    let fields =
        records.flat_map(|it| &it.fields).chain(schema.tables.iter().flat_map(|it| &it.data));
    let answers = schema.messages.iter().filter_map(|message| match &message.role {
        MessageRole::Request { reply, .. } => Some(reply),
        _ => None,
    });
    let mut hash = Sha256::new();
    fields.map(|field| &field.ty).chain(answers).for_each(|ty| add(&mut hash, ty));
    let digest = hash.finalize();
    core::array::from_fn(|at| digest[at])
}

/// The bytes that generated code hands to the library: four of magic, [`ABI_VERSION`], the layout
/// hash, and then the current schema and each released one, after its length in 32 bits.
pub fn embed(schema: &Schema, released: &[Schema]) -> Vec<u8> {
    let mut bytes = [&MAGIC[..], &ABI_VERSION.to_le_bytes(), &layout_hash(schema)].concat();
    for binary in [schema].into_iter().chain(released).map(Schema::to_binary) {
        bytes.extend((binary.len() as u32).to_le_bytes());
        bytes.extend(binary);
    }
    bytes
}

/// Reads what [`embed`] wrote, or says why this library cannot serve that generated code.
pub fn load(bytes: &[u8]) -> Result<Versions, String> {
    const DAMAGED: &str = "these bytes are not a protocol from `sendtable generate`";
    let rest = bytes.strip_prefix(MAGIC).ok_or(DAMAGED)?;
    let (abi, rest) = rest.split_first_chunk().ok_or(DAMAGED)?;
    let abi = u32::from_le_bytes(*abi);
    if abi != ABI_VERSION {
        return Err(alloc::format!(
            "the code was generated for interface {abi}, and the library has interface \
             {ABI_VERSION}; use the library and the command of one release"
        ));
    }
    let (hash, mut rest) = rest.split_first_chunk().ok_or(DAMAGED)?;
    let mut schemas = Vec::new();
    while !rest.is_empty() {
        let (len, tail) = rest.split_first_chunk().ok_or(DAMAGED)?;
        let binary;
        (binary, rest) = tail.split_at_checked(u32::from_le_bytes(*len) as usize).ok_or(DAMAGED)?;
        schemas.push(Schema::from_binary(binary).map_err(|error| {
            alloc::format!("the library cannot read the generated code's schema: {error}")
        })?);
    }
    let mut schemas = schemas.into_iter();
    let current = schemas.next().ok_or(DAMAGED)?;
    if layout_hash(&current) != *hash {
        return Err("the generated code lays its structs out otherwise than the library; \
                    generate it again with the library's own `sendtable` command"
            .into());
    }
    Versions::new(current, schemas.collect()).map_err(|error| error.to_string())
}
