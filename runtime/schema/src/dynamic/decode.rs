//! Bits to values.

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use super::{Error, Problem};
use crate::bits::{BitReader, BitWriter, ReadError, unzigzag};
use crate::{Field, Float, GENERATION_BITS, Int, Kind, Type, Value, fewest_bits, quantise};

/// Reads one value.
pub fn read_value(reader: &mut BitReader<'_>, ty: &Type) -> Result<Value, Error> {
    Ok(match &ty.kind {
        Kind::Bool => Value::Bool(reader.read_bit()?),
        Kind::Int(int) => Value::Int(read_int(reader, *int)?),
        Kind::Varint | Kind::Tick => Value::Int(reader.read_varint()?.into()),
        Kind::Svarint => Value::Int(unzigzag(reader.read_varint()?).into()),
        Kind::Int128 { .. } => Value::Int128(read_int128(reader)?),
        Kind::Duration(duration) => read_value(reader, &duration.steps().into())?,
        Kind::Float(float) => Value::Float(read_float(reader, *float)?),
        &Kind::Angle { bits } => {
            Value::Float(quantise::angle_value(reader.read(bits)?, bits).into())
        }
        Kind::Vector { len, component } => {
            read_items(reader, (*len).into(), &Kind::Float(*component).into())?
        }
        &Kind::Quat { bits } => {
            let largest = reader.read(2)?;
            let codes = [reader.read(bits)?, reader.read(bits)?, reader.read(bits)?];
            Value::floats(&quantise::quat_value(largest, codes, bits).ok_or(Problem::NotUnit)?)
        }
        &Kind::Normal { bits } => {
            let codes = [reader.read(bits)?, reader.read(bits)?];
            Value::floats(&quantise::normal_value(codes, bits).ok_or(Problem::NotUnit)?)
        }
        &Kind::String { max } => text(read_bytes(reader, max)?)?,
        &Kind::Bytes { max } => Value::Bytes(read_bytes(reader, max)?),
        &Kind::CString { max } => {
            let mut bytes = Vec::new();
            while let byte @ 1.. = reader.read(8)? as u8 {
                bytes.push(byte);
                at_most(bytes.len() as u64, max)?;
            }
            text(bytes)?
        }
        &Kind::Bits { max, varint_prefix } => {
            let len = if varint_prefix {
                at_most(reader.read_varint()?, max)?
            } else {
                read_count(reader, max)?
            };
            let mut bytes = Vec::new();
            let mut writer = BitWriter::new(&mut bytes);
            writer.copy(reader, len)?;
            writer.finish();
            Value::Bits { len: len as u32, bytes }
        }
        Kind::Struct(record) => Value::Record(read_fields(reader, &record.fields)?),
        Kind::Enum(choice) => {
            let index = reader.read(choice.bits)?;
            let record =
                &choice.variants.get(index as usize).ok_or(Problem::UnknownVariant(index))?.record;
            let values = read_fields(reader, &record.fields)
                .map_err(|error| error.within_field(&record.name))?;
            Value::Variant(index as u32, values)
        }
        Kind::Array { item, len } => read_items(reader, *len as usize, item)?,
        Kind::List { item, max } => {
            let len = read_count(reader, *max)?;
            if len > reader.remaining() {
                return Err(ReadError::Truncated.into());
            }
            read_items(reader, len, item)?
        }
        Kind::Map(map) => {
            let len = read_count(reader, map.max)?;
            let mut entry = || Ok((read_value(reader, &map.key)?, read_value(reader, &map.value)?));
            let entries = (0..len).map(|index| entry().map_err(|it: Error| it.within_item(index)));
            let entries = entries.collect::<Result<Vec<_>, _>>()?;
            super::keys::check_distinct(&entries, &map.key)?;
            Value::Map(entries)
        }
        Kind::Optional(item) if reader.read_bit()? => {
            Value::Optional(Some(Box::new(read_value(reader, item)?)))
        }
        Kind::Optional(_) => Value::Optional(None),
        Kind::Ref { slot_bits, .. } => read_handle(reader, *slot_bits, GENERATION_BITS)?,
        Kind::Entry { index_bits, stamp_bits, .. } => {
            read_handle(reader, *index_bits, *stamp_bits)?
        }
    })
}

pub(super) fn read_fields(
    reader: &mut BitReader<'_>,
    fields: &[Field],
) -> Result<Vec<Value>, Error> {
    fields
        .iter()
        .map(|field| read_value(reader, &field.ty).map_err(|error| error.within_field(&field.name)))
        .collect()
}

fn read_items(reader: &mut BitReader<'_>, len: usize, ty: &Type) -> Result<Value, Error> {
    let items =
        (0..len).map(|index| read_value(reader, ty).map_err(|error| error.within_item(index)));
    items.collect::<Result<_, _>>().map(Value::List)
}

#[inline]
pub(crate) fn read_int(reader: &mut BitReader<'_>, int: Int) -> Result<i128, Problem> {
    let code = reader.read(int.bits())?;
    match int.bounds {
        Some((min, max)) if min + i128::from(code) > max => {
            Err(Problem::IntRange { value: min + i128::from(code), min, max })
        }
        Some((min, _)) => Ok(min + i128::from(code)),
        None if int.signed => {
            Ok((((code << (64 - int.bits())) as i64) >> (64 - int.bits())).into())
        }
        None => Ok(code.into()),
    }
}

pub(crate) fn read_int128(reader: &mut BitReader<'_>) -> Result<u128, ReadError> {
    Ok(u128::from(reader.read(64)?) | u128::from(reader.read(64)?) << 64)
}

#[inline]
pub(crate) fn read_float(reader: &mut BitReader<'_>, float: Float) -> Result<f64, Problem> {
    let code = reader.read(float.bits())?;
    let value = match float.grid {
        Some(grid) if code > grid.max_code() => {
            return Err(Problem::Code { code, max: grid.max_code() });
        }
        Some(grid) if float.double => grid.value(code),
        Some(grid) => (grid.value(code) as f32).into(),
        None if float.double => f64::from_bits(code),
        None => f32::from_bits(code as u32).into(),
    };
    if float.allow_nan || value.is_finite() { Ok(value) } else { Err(Problem::NotFinite) }
}

/// Reads a length of up to `max` in the fewest bits.
#[inline]
pub(crate) fn read_count(reader: &mut BitReader<'_>, max: u32) -> Result<usize, Problem> {
    at_most(reader.read(fewest_bits(max.into()))?, max)
}

fn at_most(len: u64, max: u32) -> Result<usize, Problem> {
    if len > max.into() { Err(Problem::TooLong { len, max }) } else { Ok(len as usize) }
}

fn read_bytes(reader: &mut BitReader<'_>, max: u32) -> Result<Vec<u8>, Problem> {
    let len = read_count(reader, max)?;
    Ok(reader.read_aligned(len)?.to_vec())
}

fn text(bytes: Vec<u8>) -> Result<Value, Problem> {
    String::from_utf8(bytes).map(Value::Text).map_err(|_| Problem::Utf8)
}

fn read_handle(
    reader: &mut BitReader<'_>,
    index_bits: u8,
    stamp_bits: u8,
) -> Result<Value, ReadError> {
    Ok(Value::Handle {
        index: reader.read(index_bits)? as u32,
        stamp: reader.read(stamp_bits)? as u16,
    })
}
