//! A schema with every type, and values that drift as a game's do, for the tests.

use std::sync::Arc;

use fastrand::Rng;
use sendtable_schema::bits::mask;
use sendtable_schema::{Field, Kind, Type, Value, Versions, dynamic};

use crate::replication::StateVersion;
use crate::replication::state::StateLayout;

const SCHEMA: &str = r#"
[protocol]
name = "Sample"
max_entities = 40

[table.Kept]
max = 100
max_len = 600
keep = true

[table.Names]
max = 100
max_len = 20
data = "u5"

[type.Row]
type = "i7"
list = 5

[struct.Part]
fields = [
  { name = "speed", type = "i20", predict = "linear" },
  { name = "note", type = "string", max = 9, optional = true },
  { name = "nothing", type = "u8", min = 5, max = 5 },
]

[enum.Only]
variants = [{ name = "One", fields = [{ name = "flag", type = "bool" }] }]

[enum.Mode]
variants = [
  "Off",
  { name = "Named", fields = [{ name = "name", type = "cstring", max = 12 }, { name = "rank", type = "u3" }] },
  { name = "Built", fields = [{ name = "parts", type = "Part", list = 4 }] },
]

[entity.Empty]

[entity.Everything]
fields = [
  { name = "flag", type = "bool" },
  { name = "wide", type = "u64", predict = "linear" },
  { name = "signed", type = "i64" },
  { name = "ranged", type = "i16", min = -3, max = 1000, to = "owner", default = 9 },
  { name = "count", type = "varint" },
  { name = "balance", type = "svarint", predict = "linear" },
  { name = "when", type = "tick" },
  { name = "raw", type = "f32" },
  { name = "double", type = "f64", optional = true },
  { name = "at", type = "vec3", min = -100, max = 100, step = 0.125, predict = "linear" },
  { name = "yaw", type = "angle", bits = 11 },
  { name = "turn", type = "quat", bits = 9 },
  { name = "up", type = "normal", bits = 7 },
  { name = "text", type = "string", max = 30, to = "owner" },
  { name = "blob", type = "bytes", max = 600 },
  { name = "mask", type = "bits", max = 70 },
  { name = "long_mask", type = "bits", max = 300, prefix = "varint" },
  { name = "only", type = "Only" },
  { name = "modes", type = "Mode", array = 2 },
  { name = "grid", type = "Row", list = 6 },
  { name = "other", type = "ref" },
  { name = "name", type = "entry<Names>" },
  { name = "account", type = "u128" },
  { name = "timer", type = "duration", step = 0.01, predict = "linear" },
  { name = "parts", type = "Part", key = { type = "string", max = 2 }, map = 5 },
  { name = "seen", type = "i5", set = 9, optional = true },
]

[entity.Point]
fields = [{ name = "x", type = "u12", predict = "linear" }, { name = "on", type = "bool" }, { name = "y", type = "u8" }]

[input.Keys]
fields = [{ name = "yaw", type = "angle", bits = 16 }, { name = "said", type = "bytes", max = 200 }]
"#;

pub(crate) fn version() -> Arc<StateVersion> {
    let schema = sendtable_codegen::__private::parse(SCHEMA).unwrap();
    state_version(schema).unwrap()
}

pub(crate) fn state_version(
    schema: sendtable_schema::Schema,
) -> Result<Arc<StateVersion>, crate::ProtocolError> {
    StateVersion::new(Versions::new(schema, Vec::new()).unwrap().current()).map(Arc::new)
}

/// The values of some fields, which change a little at a time.
pub(crate) struct Drift<'a>(&'a [Field], Vec<Value>);

impl<'a> Drift<'a> {
    pub fn new(fields: &'a [Field]) -> Self {
        Self(fields, fields.iter().map(Field::stand_in).collect())
    }

    /// The encoded fields after one more change.
    pub fn next(&mut self, random: &mut Rng) -> Vec<u8> {
        vary_fields(&mut self.1, self.0, random);
        let mut bytes = Vec::new();
        dynamic::encode_fields(self.0, &self.1, &mut bytes).unwrap();
        bytes
    }
}

fn vary_fields(values: &mut [Value], fields: &[Field], random: &mut Rng) {
    values.iter_mut().zip(fields).for_each(|(value, field)| vary(value, &field.ty, random));
}

fn vary(value: &mut Value, ty: &Type, random: &mut Rng) {
    if random.bool() {
        return;
    }
    match (&ty.kind, value) {
        (Kind::Struct(record), Value::Record(values)) => {
            vary_fields(values, &record.fields, random)
        }
        (Kind::Enum(choice), Value::Variant(index, values)) => {
            if random.u8(..4) == 0 {
                *index = random.u32(..choice.variants.len() as u32);
                *values = Drift::new(&choice.variants[*index as usize].record.fields).1;
            }
            vary_fields(values, &choice.variants[*index as usize].record.fields, random);
        }
        (Kind::Array { item, .. } | Kind::List { item, .. }, Value::List(values)) => {
            if let (Kind::List { max, .. }, 0) = (&ty.kind, random.u8(..3)) {
                values.resize(random.usize(..=*max as usize), Value::nearest_zero(item));
            }
            values.iter_mut().for_each(|value| vary(value, item, random));
        }
        (Kind::Map(map), Value::Map(entries)) => {
            entries.retain(|_| random.u8(..6) > 0);
            let mut key = Value::nearest_zero(&map.key);
            for _ in entries.len()..map.max as usize {
                vary(&mut key, &map.key, random);
                if entries.iter().all(|entry| entry.0 != key) {
                    entries.push((key.clone(), Value::nearest_zero(&map.value)));
                }
            }
            entries.iter_mut().for_each(|entry| vary(&mut entry.1, &map.value, random));
            // A state gives its entries back in this order.
            let order = |key: &Value| match key {
                Value::Text(text) => (text.len() as i128, text.bytes().rev().collect()),
                Value::Int(number) => (number & 31, Vec::new()),
                other => panic!("{other:?}"),
            };
            entries.sort_by_key(|entry| order(&entry.0));
        }
        (Kind::Optional(item), Value::Optional(inner)) => match inner {
            Some(value) if random.bool() => vary(value, item, random),
            Some(_) => *inner = None,
            None => *inner = Some(Box::new(Value::nearest_zero(item))),
        },
        (&(Kind::String { max } | Kind::CString { max }), Value::Text(text)) => {
            text.insert(random.usize(..=text.len()), random.char('a'..='c'));
            text.truncate(random.usize(..=max as usize));
        }
        (&Kind::Bytes { max }, Value::Bytes(bytes)) => {
            let len = if random.bool() { bytes.len() } else { random.usize(..=max as usize) };
            bytes.resize_with(len, || random.u8(..));
            bytes.get_mut(random.usize(..=len)).into_iter().for_each(|byte| *byte ^= 1);
        }
        (&Kind::Bits { max, .. }, Value::Bits { len, bytes }) => {
            *len = random.u32(..=max);
            bytes.resize_with(len.div_ceil(8) as usize, || random.u8(..));
            bytes
                .last_mut()
                .into_iter()
                .for_each(|last| *last &= mask(((*len + 7) % 8 + 1) as u8) as u8);
        }
        (_, Value::Int(number)) if random.bool() => {
            let near = Value::Int(*number + random.i128(-3..40));
            if let (Value::Int(near), Ok(())) = (&near, dynamic::check(&near, ty)) {
                *number = *near;
            }
        }
        (_, value) => {
            let noise: Vec<_> =
                (0..16).map(|_| [0, 0xff, random.u8(..)][random.usize(..3)]).collect();
            let read = dynamic::read_value(&mut sendtable_schema::bits::BitReader::new(&noise), ty);
            if let Some(read) = read.ok().filter(|read| dynamic::check(read, ty).is_ok()) {
                *value = read;
            }
        }
    }
}

/// Damages `bytes` in one of several ways.
pub(crate) fn corrupt(bytes: &mut Vec<u8>, random: &mut Rng) {
    let at = random.usize(..=bytes.len());
    match random.u8(..6) {
        0 => bytes.truncate(at),
        1 => bytes[at..].fill_with(|| random.u8(..)),
        2 => bytes[at..].iter_mut().take(12).for_each(|byte| *byte = 0),
        3 => _ = bytes.splice(at..at, [0xff; 9]),
        // Most of the structure is near the start.
        4 => bytes.iter_mut().skip(at % 12).take(1).for_each(|byte| *byte ^= 1 << random.u8(..8)),
        _ => bytes.iter_mut().skip(at).take(1).for_each(|byte| *byte ^= 1 << random.u8(..8)),
    }
}

pub fn flatten(layout: &StateLayout, bytes: &[u8]) -> Vec<u64> {
    let mut state = Vec::new();
    layout.flatten(bytes, &mut state).unwrap();
    state
}
