//! The caller's flat values to those of the schema-driven codec, which checks and encodes them.

use std::ptr;

use sendtable_schema::Value;

use super::shape::{Form, Member, Shape};
use super::{MAX_VALUE_BYTES, POINTER_BYTES, widen};
use crate::error::{Error, Result, Status};
use crate::foreign::{Bytes, FlatValue, check_range, utf8};

/// A place in a value that the caller has passed.
///
/// One is made only by following that value's shape, so it is where the caller has promised a part
/// of that type. Padding and the unused variants of a union are never read.
#[derive(Clone, Copy)]
struct Place(*const u8);

impl Place {
    fn at(self, offset: usize) -> Self {
        Self(self.0.wrapping_add(offset))
    }

    fn bits(self, size: usize) -> u64 {
        let mut bytes = [0; 8];
        // SAFETY: the shape has a scalar of `size` bytes here, and no scalar has more than eight.
        unsafe { ptr::copy_nonoverlapping(self.0, bytes[..size].as_mut_ptr(), size) };
        u64::from_le_bytes(bytes)
    }

    fn float(self) -> Value {
        Value::Float(f32::from_bits(self.bits(4) as u32).into())
    }

    /// The start and the length of a slice, whose size in bytes is `bytes_of` its length.
    fn slice(self, bytes_of: impl Fn(usize) -> usize) -> Result<(Self, usize)> {
        let start = ptr::with_exposed_provenance(self.bits(POINTER_BYTES) as usize);
        let len = self.at(POINTER_BYTES).bits(POINTER_BYTES) as usize;
        if bytes_of(len) > MAX_VALUE_BYTES {
            return Err(invalid(format!("the length {len} is above any limit")));
        }
        check_range(start, bytes_of(len)).map(|()| (Self(start), len))
    }

    fn bytes(self) -> Result<Vec<u8>> {
        let (start, len) = self.slice(|len| len)?;
        Ok(Bytes::new(start.0, len).get()?.to_vec())
    }
}

impl Shape {
    /// Copies the caller's value. `name` starts the path in an error.
    pub fn import(&self, value: FlatValue, name: &str) -> Result<Value> {
        let named = |error: Error| Error { message: format!("`{name}{}", error.message), ..error };
        self.load(Place(value.start(self.size)?)).map_err(named)
    }

    /// The same, for the fields of a record.
    pub fn import_fields(&self, value: FlatValue, name: &str) -> Result<Vec<Value>> {
        self.import(value, name).map(into_fields)
    }

    /// An error's message is the rest of a path, a backtick and then the problem.
    fn load(&self, place: Place) -> Result<Value> {
        let here = |error: Error| Error { message: format!("`: {}", error.message), ..error };
        let no_variant = |value| here(invalid(format!("no variant has the value {value}")));
        Ok(match &self.form {
            Form::Bool => Value::Bool(place.bits(1) != 0),
            &Form::Int { signed, .. } => {
                Value::Int(widen(place.bits(self.size), self.size, signed))
            }
            Form::Int128 => {
                Value::Int128(u128::from(place.at(8).bits(8)) << 64 | u128::from(place.bits(8)))
            }
            Form::Duration(duration) => {
                let step = i128::from(duration.step_nanos);
                Value::Int((i128::from(place.bits(8)) + step / 2) / step)
            }
            Form::Handle => {
                let bits = place.bits(8);
                let stamp = u16::try_from(bits >> 32);
                let stamp = stamp.map_err(|_| here(invalid(format!("{bits} is no id"))))?;
                Value::Handle { index: bits as u32, stamp }
            }
            Form::Float(_) if self.size == 8 => Value::Float(f64::from_bits(place.bits(8))),
            Form::Float(_) | Form::Angle { .. } => place.float(),
            Form::Quat { .. } | Form::Normal { .. } => {
                Value::List((0..self.size).step_by(4).map(|at| place.at(at).float()).collect())
            }
            Form::Text => Value::Text(utf8(&place.bytes().map_err(here)?).map_err(here)?.into()),
            Form::Bytes => Value::Bytes(place.bytes().map_err(here)?),
            Form::Bits => {
                let (start, len) = place.slice(|len| len.div_ceil(8)).map_err(here)?;
                let bytes = Bytes::new(start.0, len.div_ceil(8)).get()?.to_vec();
                Value::Bits { len: len as u32, bytes }
            }
            &Form::Flags { count } => {
                let mask = place.bits(self.size);
                if mask.unbounded_shr(count.into()) != 0 {
                    return Err(here(invalid(format!("{mask:#x} has a bit that is no flag"))));
                }
                Value::Record((0..count).map(|bit| Value::Bool(mask >> bit & 1 == 1)).collect())
            }
            Form::PlainEnum { choice, signed } => {
                let value = widen(place.bits(self.size), self.size, *signed);
                let index = choice.variants.iter().position(|variant| variant.value == value);
                Value::Variant(index.ok_or_else(|| no_variant(value))? as u32, Vec::new())
            }
            Form::Record(members) => Value::Record(load_members(members, place)?),
            Form::TaggedUnion { variants, .. } => {
                let tag = place.bits(4);
                let variant = variants.get(tag as usize).ok_or_else(|| no_variant(tag.into()))?;
                Value::Variant(tag as u32, into_fields(variant.load(place)?))
            }
            Form::Optional(_) if place.bits(1) == 0 => Value::Optional(None),
            Form::Optional(item) => {
                Value::Optional(Some(item.shape.load(place.at(item.offset))?.into()))
            }
            Form::Array { item, len } => {
                Value::List(load_items(place, *len, item.size, |place| item.load(place))?)
            }
            Form::List { item, .. } => {
                let (start, len) =
                    place.slice(|len| len.saturating_mul(item.size)).map_err(here)?;
                Value::List(load_items(start, len, item.size, |place| item.load(place))?)
            }
            &Form::Map { item_size, ref members } => {
                let (start, len) =
                    place.slice(|len| len.saturating_mul(item_size)).map_err(here)?;
                Value::Map(load_items(start, len, item_size, |place| {
                    let key = members[0].load(place)?;
                    let value = members.get(1).map(|value| value.load(place));
                    Ok((key, value.transpose()?.unwrap_or(Value::Record(Vec::new()))))
                })?)
            }
        })
    }
}

impl Member {
    fn load(&self, holder: Place) -> Result<Value> {
        let loaded = self.shape.load(holder.at(self.offset));
        loaded
            .map_err(|error| Error { message: format!(".{}{}", self.name, error.message), ..error })
    }
}

fn load_members(members: &[Member], holder: Place) -> Result<Vec<Value>> {
    let mut values = Vec::with_capacity(members.len());
    for member in members {
        values.push(member.load(holder)?);
    }
    Ok(values)
}

fn load_items<T>(
    start: Place,
    len: usize,
    size: usize,
    load: impl Fn(Place) -> Result<T>,
) -> Result<Vec<T>> {
    let load = |index| {
        let loaded = load(start.at(index * size));
        loaded.map_err(|error| Error { message: format!("[{index}]{}", error.message), ..error })
    };
    (0..len).map(load).collect()
}

fn into_fields(record: Value) -> Vec<Value> {
    if let Value::Record(fields) = record { fields } else { vec![record] }
}

fn invalid(problem: String) -> Error {
    Status::InvalidValue.because(problem)
}
