//! The schema-driven codec's values to flat ones.

use sendtable_schema::Value;

use super::shape::{Form, Member, Shape};
use super::{add_slice, put};

impl Shape {
    /// Replaces `flat` with the relative form of a record's fields.
    pub fn store_fields(&self, fields: &[Value], flat: &mut Vec<u8>) -> Option<()> {
        flat.clear();
        flat.resize(self.size, 0);
        self.write_fields(fields, flat, 0)
    }

    /// `None` if the value is too large, or of another type.
    pub(super) fn write(&self, value: &Value, flat: &mut Vec<u8>, at: usize) -> Option<()> {
        match (&self.form, value) {
            (Form::Bool, &Value::Bool(value)) => flat[at] = value.into(),
            (Form::Int { .. }, &Value::Int(value)) => put(flat, at, self.size, value as u64),
            (Form::Int128, Value::Int128(bits)) => {
                flat[at..at + 16].copy_from_slice(&bits.to_le_bytes());
            }
            (Form::Duration(duration), &Value::Int(steps)) => {
                put(flat, at, 8, (steps as u64).saturating_mul(duration.step_nanos));
            }
            (Form::Handle, &Value::Handle { index, stamp }) => {
                put(flat, at, 8, u64::from(stamp) << 32 | u64::from(index));
            }
            (Form::Float(_) | Form::Angle { .. }, &Value::Float(number)) => {
                self.put_float(flat, at, number);
            }
            (Form::Quat { .. } | Form::Normal { .. }, Value::List(components)) => {
                for (component, at) in components.iter().zip((at..at + self.size).step_by(4)) {
                    let &Value::Float(number) = component else { return None };
                    put(flat, at, 4, (number as f32).to_bits().into());
                }
            }
            (Form::Text, Value::Text(text)) => write_blob(flat, at, text.len(), text.as_bytes())?,
            (Form::Bytes, Value::Bytes(bytes)) => write_blob(flat, at, bytes.len(), bytes)?,
            (Form::Bits, Value::Bits { len, bytes }) => write_blob(flat, at, *len as usize, bytes)?,
            (Form::Flags { .. }, Value::Record(flags)) => {
                let add = |mask, flag: &Value| mask << 1 | u64::from(*flag == Value::Bool(true));
                put(flat, at, self.size, flags.iter().rev().fold(0, add));
            }
            (Form::PlainEnum { choice, .. }, &Value::Variant(index, _)) => {
                put(flat, at, self.size, choice.variants.get(index as usize)?.value as u64);
            }
            (Form::Record(_), Value::Record(fields)) => self.write_fields(fields, flat, at)?,
            (Form::TaggedUnion { offset, variants, .. }, Value::Variant(index, fields)) => {
                put(flat, at, 4, (*index).into());
                variants.get(*index as usize)?.shape.write_fields(fields, flat, at + offset)?;
            }
            (Form::Optional(_), Value::Optional(None)) => {}
            (Form::Optional(item), Value::Optional(Some(value))) => {
                flat[at] = 1;
                item.shape.write(value, flat, at + item.offset)?;
            }
            (Form::Array { item, .. }, Value::List(items)) => item.write_items(items, flat, at)?,
            (Form::List { item, .. }, Value::List(items)) => {
                let start = add_slice(flat, at, items.len(), items.len().checked_mul(item.size)?)?;
                item.write_items(items, flat, start)?;
            }
            (Form::Map { item_size, members }, Value::Map(items)) => {
                let start = add_slice(flat, at, items.len(), items.len().checked_mul(*item_size)?)?;
                for ((key, value), at) in items.iter().zip((start..).step_by(*item_size)) {
                    write_members(members, [key, value], flat, at)?;
                }
            }
            _ => return None,
        }
        Some(())
    }

    fn write_fields(&self, fields: &[Value], flat: &mut Vec<u8>, at: usize) -> Option<()> {
        let Form::Record(members) = &self.form else { return None };
        write_members(members, fields, flat, at)
    }

    fn write_items(&self, items: &[Value], flat: &mut Vec<u8>, start: usize) -> Option<()> {
        let mut places = items.iter().zip((start..).step_by(self.size));
        places.try_for_each(|(item, at)| self.write(item, flat, at))
    }
}

fn write_members<'a>(
    members: &[Member],
    values: impl IntoIterator<Item = &'a Value>,
    flat: &mut Vec<u8>,
    at: usize,
) -> Option<()> {
    let mut pairs = members.iter().zip(values);
    pairs.try_for_each(|(member, value)| member.shape.write(value, flat, at + member.offset))
}

/// A zero follows the bytes, for C's string functions.
fn write_blob(flat: &mut Vec<u8>, at: usize, len: usize, bytes: &[u8]) -> Option<()> {
    let start = add_slice(flat, at, len, bytes.len() + 1)?;
    flat[start..start + bytes.len()].copy_from_slice(bytes);
    Some(())
}
