//! Walks encoded values without building them, to find their end or the handles in them.

use super::{Problem, read_count};
use crate::bits::BitReader;
use crate::{Category, Field, GENERATION_BITS, Kind, Type};

/// A handle met in encoded fields.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Handle<'a> {
    /// A `ref`.
    Ref {
        /// The entity's slot.
        slot: u32,
        /// Its generation; 0 names nothing.
        generation: u16,
    },
    /// An `entry`.
    Entry {
        /// The table's name.
        table: &'a str,
        /// The entry's index.
        index: u32,
        /// Its stamp; 0 names nothing.
        stamp: u8,
    },
}

/// Whether any of `fields` can hold a `ref` or an `entry`.
pub fn has_handles(fields: &[Field]) -> bool {
    fields.iter().any(|field| field.ty.any(|ty| ty.kind.category() == Category::Handle))
}

/// Passes over `fields`, handing each handle to `found`. It checks lengths, but not values.
pub fn scan_handles<'a>(
    reader: &mut BitReader<'_>,
    fields: &'a [Field],
    found: &mut dyn FnMut(Handle<'a>),
) -> Result<(), Problem> {
    fields.iter().try_for_each(|field| scan(reader, &field.ty, found))
}

/// Passes over one value. It checks lengths, but not values.
pub fn skip_value(reader: &mut BitReader<'_>, ty: &Type) -> Result<(), Problem> {
    scan(reader, ty, &mut |_| {})
}

fn scan<'a>(
    reader: &mut BitReader<'_>,
    ty: &'a Type,
    found: &mut dyn FnMut(Handle<'a>),
) -> Result<(), Problem> {
    match &ty.kind {
        Kind::Bool => reader.skip(1)?,
        Kind::Int(int) => reader.skip(int.bits().into())?,
        Kind::Varint | Kind::Svarint | Kind::Tick => _ = reader.read_varint()?,
        Kind::Int128 { .. } => reader.skip(128)?,
        Kind::Duration(duration) => skip_value(reader, &duration.steps().into())?,
        Kind::Float(float) => reader.skip(float.bits().into())?,
        Kind::Angle { bits } => reader.skip((*bits).into())?,
        Kind::Vector { len, component } => reader.skip((len * component.bits()).into())?,
        Kind::Quat { bits } => reader.skip((2 + 3 * bits).into())?,
        Kind::Normal { bits } => reader.skip((2 * bits).into())?,
        Kind::String { max } | Kind::Bytes { max } => {
            let len = read_count(reader, *max)?;
            reader.read_aligned(len)?;
        }
        Kind::CString { .. } => while reader.read(8)? != 0 {},
        Kind::Bits { varint_prefix: true, .. } => {
            let len = reader.read_varint()?;
            reader.skip(len.try_into().unwrap_or(usize::MAX))?;
        }
        Kind::Bits { max, .. } => {
            let len = read_count(reader, *max)?;
            reader.skip(len)?;
        }
        Kind::Struct(record) => scan_handles(reader, &record.fields, found)?,
        Kind::Enum(choice) => {
            let index = reader.read(choice.bits)?;
            let variant =
                choice.variants.get(index as usize).ok_or(Problem::UnknownVariant(index))?;
            scan_handles(reader, &variant.record.fields, found)?;
        }
        Kind::Array { item, len } => (0..*len).try_for_each(|_| scan(reader, item, found))?,
        Kind::List { item, max } => {
            (0..read_count(reader, *max)?).try_for_each(|_| scan(reader, item, found))?
        }
        Kind::Map(map) => {
            for _ in 0..read_count(reader, map.max)? {
                scan(reader, &map.key, found)?;
                scan(reader, &map.value, found)?;
            }
        }
        Kind::Optional(item) if reader.read_bit()? => scan(reader, item, found)?,
        Kind::Optional(_) => {}
        Kind::Ref { slot_bits, .. } => {
            found(Handle::Ref {
                slot: reader.read(*slot_bits)? as u32,
                generation: reader.read(GENERATION_BITS)? as u16,
            });
        }
        Kind::Entry { table, index_bits, stamp_bits } => {
            found(Handle::Entry {
                table,
                index: reader.read(*index_bits)? as u32,
                stamp: reader.read(*stamp_bits)? as u8,
            });
        }
    }
    Ok(())
}
