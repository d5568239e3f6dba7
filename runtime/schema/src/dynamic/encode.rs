//! Values to bits.

use core::ops::RangeInclusive;

use super::{Error, Problem};
use crate::bits::{BitReader, BitWriter, mask, zigzag};
use crate::{Field, Float, GENERATION_BITS, Int, Kind, Type, Value, fewest_bits, quantise};

/// Writes one value.
pub fn write_value(writer: &mut BitWriter<'_>, value: &Value, ty: &Type) -> Result<(), Error> {
    write(writer, value, ty, false)
}

pub(super) fn write_fields(
    writer: &mut BitWriter<'_>,
    values: &[Value],
    fields: &[Field],
) -> Result<(), Error> {
    if values.len() != fields.len() {
        return Err(Problem::WrongType.into());
    }
    fields.iter().zip(values).try_for_each(|(field, value)| {
        write_value(writer, value, &field.ty).map_err(|error| error.within_field(&field.name))
    })
}

fn write(
    writer: &mut BitWriter<'_>,
    value: &Value,
    ty: &Type,
    outer_clamp: bool,
) -> Result<(), Error> {
    let clamp = outer_clamp || ty.clamp;
    match (&ty.kind, value) {
        (Kind::Bool, Value::Bool(value)) => writer.write((*value).into(), 1),
        (Kind::Int(int), Value::Int(value)) => {
            let (min, max) = int.range();
            write_int(writer, within(*value, min..=max, clamp)?, *int)
        }
        (Kind::Varint | Kind::Tick, Value::Int(value)) => {
            writer.write_varint(within(*value, 0..=u64::MAX.into(), clamp)? as u64);
        }
        (Kind::Svarint, Value::Int(value)) => {
            writer.write_varint(zigzag(
                within(*value, i64::MIN.into()..=i64::MAX.into(), clamp)? as i64
            ));
        }
        (Kind::Int128 { .. }, Value::Int128(bits)) => write_int128(writer, *bits),
        (Kind::Duration(duration), _) => write(writer, value, &duration.steps().into(), clamp)?,
        (Kind::Float(float), Value::Float(value)) => write_float(writer, *value, *float, clamp)?,
        (Kind::Angle { bits }, Value::Float(value)) => {
            if !(*value as f32).is_finite() {
                return Err(Problem::NotFinite.into());
            }
            writer.write(quantise::angle_code(*value as f32, *bits), *bits);
        }
        (Kind::Vector { len, component }, Value::List(items)) => {
            exactly(usize::from(*len), items)?;
            write_items(writer, items, &Kind::Float(*component).into(), clamp)?;
        }
        (Kind::Quat { bits }, Value::List(items)) => {
            let (largest, codes) = quantise::quat_codes(unit(items)?, *bits);
            writer.write(largest, 2);
            codes.into_iter().for_each(|code| writer.write(code, *bits));
        }
        (Kind::Normal { bits }, Value::List(items)) => {
            quantise::normal_codes(unit(items)?, *bits)
                .into_iter()
                .for_each(|code| writer.write(code, *bits));
        }
        (Kind::String { max }, Value::Text(text)) => {
            write_bytes(writer, shortened(text.as_bytes(), length(text.len(), *max, clamp)?), *max);
        }
        (Kind::Bytes { max }, Value::Bytes(bytes)) => {
            write_bytes(writer, &bytes[..length(bytes.len(), *max, clamp)?], *max)
        }
        (Kind::CString { max }, Value::Text(text)) => {
            let bytes = shortened(text.as_bytes(), length(text.len(), *max, clamp)?);
            if bytes.contains(&0) {
                return Err(Problem::ZeroByte.into());
            }
            bytes.iter().chain(&[0]).for_each(|&byte| writer.write(byte.into(), 8));
        }
        (Kind::Bits { max, varint_prefix }, Value::Bits { len, bytes }) => {
            let len = length(*len as usize, *max, clamp)?;
            if *varint_prefix {
                writer.write_varint(len as u64);
            } else {
                writer.write(len as u64, fewest_bits((*max).into()));
            }
            writer.copy(&mut BitReader::new(bytes), len)?;
        }
        (Kind::Struct(record), Value::Record(values)) => {
            write_fields(writer, values, &record.fields)?
        }
        (Kind::Enum(choice), Value::Variant(index, values)) => {
            let variant = choice
                .variants
                .get(*index as usize)
                .ok_or(Problem::UnknownVariant((*index).into()))?;
            writer.write((*index).into(), choice.bits);
            write_fields(writer, values, &variant.record.fields)
                .map_err(|error| error.within_field(&variant.record.name))?;
        }
        (Kind::Array { item, len }, Value::List(items)) => {
            exactly(*len as usize, items)?;
            write_items(writer, items, item, clamp)?;
        }
        (Kind::List { item, max }, Value::List(items)) => {
            let len = length(items.len(), *max, clamp)?;
            writer.write(len as u64, fewest_bits((*max).into()));
            write_items(writer, &items[..len], item, clamp)?;
        }
        (Kind::Map(map), Value::Map(entries)) => {
            let len = length(entries.len(), map.max, false)?;
            super::keys::check_distinct(entries, &map.key)?;
            writer.write(len as u64, fewest_bits(map.max.into()));
            for (index, (key, value)) in entries.iter().enumerate() {
                write(writer, key, &map.key, false)
                    .and_then(|()| write(writer, value, &map.value, clamp))
                    .map_err(|error| error.within_item(index))?;
            }
        }
        (Kind::Optional(item), Value::Optional(value)) => {
            writer.write(value.is_some().into(), 1);
            if let Some(value) = value {
                write(writer, value, item, clamp)?;
            }
        }
        (Kind::Ref { slot_bits, .. }, &Value::Handle { index, stamp }) => {
            write_code(writer, index.into(), *slot_bits)?;
            write_code(writer, stamp.into(), GENERATION_BITS)?;
        }
        (Kind::Entry { index_bits, stamp_bits, .. }, &Value::Handle { index, stamp }) => {
            write_code(writer, index.into(), *index_bits)?;
            write_code(writer, stamp.into(), *stamp_bits)?;
        }
        // Every kind is named, so that a new one cannot be left without an arm above.
        (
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
            | Kind::Struct(_)
            | Kind::Enum(_)
            | Kind::Array { .. }
            | Kind::List { .. }
            | Kind::Optional(_)
            | Kind::Ref { .. }
            | Kind::Entry { .. }
            | Kind::Int128 { .. }
            | Kind::Map(_)
            | Kind::Tick,
            _,
        ) => return Err(Problem::WrongType.into()),
    }
    Ok(())
}

fn write_items(
    writer: &mut BitWriter<'_>,
    items: &[Value],
    ty: &Type,
    clamp: bool,
) -> Result<(), Error> {
    let write_item =
        |(index, item)| write(writer, item, ty, clamp).map_err(|error| error.within_item(index));
    items.iter().enumerate().try_for_each(write_item)
}

/// Writes an integer that is within its range.
#[inline]
pub(crate) fn write_int(writer: &mut BitWriter<'_>, value: i128, int: Int) {
    let code = value - int.bounds.map_or(0, |(min, _)| min);
    writer.write(code as u64 & mask(int.bits()), int.bits());
}

pub(crate) fn write_int128(writer: &mut BitWriter<'_>, bits: u128) {
    writer.write(bits as u64, 64);
    writer.write((bits >> 64) as u64, 64);
}

#[inline]
pub(crate) fn write_float(
    writer: &mut BitWriter<'_>,
    value: f64,
    float: Float,
    clamp: bool,
) -> Result<(), Problem> {
    let value = if float.double { value } else { (value as f32).into() };
    match float.grid {
        Some(_) if value.is_nan() => return Err(Problem::NotFinite),
        Some(grid) if !clamp && !grid.holds(value) => {
            return Err(Problem::FloatRange { value, min: grid.min, max: grid.max });
        }
        Some(grid) => writer.write(grid.code(value.max(grid.min).min(grid.max)), grid.bits()),
        None if !float.allow_nan && !value.is_finite() => return Err(Problem::NotFinite),
        None if float.double => writer.write(value.to_bits(), 64),
        None => writer.write((value as f32).to_bits().into(), 32),
    }
    Ok(())
}

fn write_bytes(writer: &mut BitWriter<'_>, bytes: &[u8], max: u32) {
    writer.write(bytes.len() as u64, fewest_bits(max.into()));
    writer.write_aligned(bytes);
}

fn write_code(writer: &mut BitWriter<'_>, code: u64, bits: u8) -> Result<(), Problem> {
    writer.write(within(code.into(), 0..=mask(bits).into(), false)? as u64, bits);
    Ok(())
}

fn within(value: i128, range: RangeInclusive<i128>, clamp: bool) -> Result<i128, Problem> {
    let (min, max) = range.into_inner();
    if clamp || (min..=max).contains(&value) {
        Ok(value.clamp(min, max))
    } else {
        Err(Problem::IntRange { value, min, max })
    }
}

fn length(len: usize, max: u32, clamp: bool) -> Result<usize, Problem> {
    if clamp || len <= max as usize {
        Ok(len.min(max as usize))
    } else {
        Err(Problem::TooLong { len: len as u64, max })
    }
}

fn exactly(expected: usize, items: &[Value]) -> Result<(), Problem> {
    if items.len() == expected {
        Ok(())
    } else {
        Err(Problem::ArrayLength { expected, found: items.len() })
    }
}

/// The longest start of UTF-8 `text` that has at most `max` bytes and ends between characters.
pub(crate) fn shortened(text: &[u8], max: usize) -> &[u8] {
    let is_boundary = |&len: &usize| text.get(len).is_none_or(|byte| byte & 0xc0 != 0x80);
    &text[..(0..=max.min(text.len())).rev().find(is_boundary).unwrap_or(0)]
}

fn unit<const N: usize>(items: &[Value]) -> Result<[f32; N], Problem> {
    exactly(N, items)?;
    let mut components = [0.0; N];
    for (component, item) in components.iter_mut().zip(items) {
        let Value::Float(value) = item else { return Err(Problem::WrongType) };
        *component = *value as f32;
    }
    if quantise::is_unit(components) { Ok(components) } else { Err(Problem::NotUnit) }
}
