//! A value's JSON form.

use alloc::string::{String, ToString};
use alloc::vec;
use alloc::vec::Vec;

use crate::tree::{Data, Node, Pair};
use crate::{Field, Float, Kind, Type, Value};

/// Lower-case hexadecimal, two digits a byte.
pub fn hex(bytes: &[u8]) -> String {
    let digit = |nibble: u8| char::from(b"0123456789abcdef"[usize::from(nibble)]);
    bytes.iter().flat_map(|byte| [digit(byte >> 4), digit(byte & 15)]).collect()
}

impl Value {
    /// The JSON form of a value of type `ty`. A part that is not of its type becomes `null`.
    ///
    /// JSON has no NaN or infinities, so they are the strings `"NaN"`, `"inf"` and `"-inf"`. An
    /// optional that directly holds another wraps it in an array, to tell the two `null`s apart.
    pub fn to_tree(&self, ty: &Type) -> Node {
        let number = |key, value: i128| Pair::new(key, Data::Int(value));
        Node::from(match (self, &ty.kind) {
            (Self::Bool(value), _) => Data::Bool(*value),
            (Self::Int(steps), Kind::Duration(duration)) => Data::Float(duration.seconds(*steps)),
            (Self::Int(value), _) => Data::Int(*value),
            // Few readers of JSON or TOML keep a number this large.
            (Self::Int128(bits), Kind::Int128 { signed: true }) => {
                Data::Text(bits.cast_signed().to_string())
            }
            (Self::Int128(bits), _) => Data::Text(bits.to_string()),
            (Self::Map(entries), Kind::Map(map)) => {
                let entry = |(key, value): &(Self, Self)| match key.to_tree(&map.key) {
                    key if map.is_set => key,
                    key => Data::List(vec![key, value.to_tree(&map.value)]).into(),
                };
                Data::List(entries.iter().map(entry).collect())
            }
            (Self::Record(values), Kind::Struct(record)) if record.is_flags => {
                let set = record.fields.iter().zip(values).filter(|it| *it.1 == Self::Bool(true));
                Data::List(set.map(|(flag, _)| Data::Text(flag.name.clone()).into()).collect())
            }
            (Self::Float(value), _) if !value.is_finite() => Data::Text(value.to_string()),
            (Self::Float(value), Kind::Float(Float { double: true, .. })) => Data::Float(*value),
            (Self::Float(value), _) => Data::Float(shortest(*value as f32)),
            (Self::Text(text), _) => Data::Text(text.clone()),
            (Self::Bytes(bytes), _) => Data::Text(hex(bytes)),
            (Self::Bits { len, bytes }, _) => Data::Map(vec![
                number("bits", (*len).into()),
                Pair::new("hex", Data::Text(hex(bytes))),
            ]),
            (Self::List(items), Kind::Array { item, .. } | Kind::List { item, .. }) => {
                Data::List(items.iter().map(|value| value.to_tree(item)).collect())
            }
            (Self::List(components), _) => {
                Data::List(components.iter().map(|value| value.to_tree(ty)).collect())
            }
            (Self::Optional(Some(value)), Kind::Optional(item)) => match item.kind {
                Kind::Optional(_) => Data::List(vec![value.to_tree(item)]),
                _ => return value.to_tree(item),
            },
            (Self::Record(values), Kind::Struct(record)) => {
                return Self::fields_to_tree(values, &record.fields);
            }
            (Self::Variant(index, values), Kind::Enum(choice)) => {
                match choice.variants.get(*index as usize).map(|variant| &variant.record) {
                    Some(record) if record.fields.is_empty() => Data::Text(record.name.clone()),
                    Some(record) => Data::Map(vec![Pair::new(
                        &record.name,
                        Self::fields_to_tree(values, &record.fields),
                    )]),
                    None => Data::Null,
                }
            }
            (&Self::Handle { index, stamp }, Kind::Ref { .. }) => {
                Data::Map(vec![number("slot", index.into()), number("generation", stamp.into())])
            }
            (&Self::Handle { index, stamp }, _) => {
                Data::Map(vec![number("index", index.into()), number("stamp", stamp.into())])
            }
            (Self::Map(_) | Self::Optional(_) | Self::Record(_) | Self::Variant(..), _) => {
                Data::Null
            }
        })
    }

    /// The JSON object for a record's values.
    pub fn fields_to_tree(values: &[Self], fields: &[Field]) -> Node {
        let pairs = fields
            .iter()
            .zip(values)
            .map(|(field, value)| Pair::new(&field.name, value.to_tree(&field.ty)));
        Data::Map(pairs.collect::<Vec<_>>()).into()
    }
}

/// The `f64` that prints as `value` does, so that 0.1 does not come out as 0.10000000149011612.
fn shortest(value: f32) -> f64 {
    value
        .to_string()
        .parse()
        .ok()
        .filter(|&short: &f64| short as f32 == value)
        .unwrap_or(value.into())
}
