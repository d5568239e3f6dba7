//! Random values of any type, with its ends overrepresented.

use fastrand::Rng;
use sendtable_schema::{Field, Float, Kind, Type, Value};

pub fn fields(fields: &[Field], rng: &mut Rng) -> Vec<Value> {
    fields.iter().map(|field| value(&field.ty, rng)).collect()
}

fn int((min, max): (i128, i128), rng: &mut Rng) -> Value {
    Value::Int(match rng.u8(..4) {
        0 => min,
        1 => max,
        2 => rng.i128(-20..20).clamp(min, max),
        _ => rng.i128(min..=max),
    })
}

fn float(float: Float, rng: &mut Rng) -> Value {
    let (min, max) = float.grid.map_or((-300.0, 300.0), |grid| (grid.min, grid.max));
    Value::Float(f64::from((min + (max - min) * (rng.f64() * 1.2 - 0.1)).clamp(min, max) as f32))
}

fn unit(len: usize, rng: &mut Rng) -> Value {
    let parts: Vec<f32> = (0..len).map(|_| rng.f32() - 0.5).collect();
    let length = parts.iter().map(|part| part * part).sum::<f32>().sqrt();
    Value::List(parts.iter().map(|part| Value::Float((part / length).into())).collect())
}

fn value(ty: &Type, rng: &mut Rng) -> Value {
    match &ty.kind {
        Kind::Bool => Value::Bool(rng.bool()),
        Kind::Int(kind) => int(kind.range(), rng),
        Kind::Varint | Kind::Tick => int((0, u64::MAX.into()), rng),
        Kind::Svarint => int((i64::MIN.into(), i64::MAX.into()), rng),
        Kind::Int128 { .. } => Value::Int128(rng.u128(..) >> [0, 1, 64, 120][rng.usize(..4)]),
        Kind::Duration(kind) => int((0, kind.max_steps.unwrap_or(u64::MAX).into()), rng),
        Kind::Float(kind) => float(*kind, rng),
        Kind::Angle { .. } => Value::Float((rng.f32() * 6.0 - 3.0).into()),
        Kind::Vector { len, component } => {
            Value::List((0..*len).map(|_| float(*component, rng)).collect())
        }
        Kind::Quat { .. } => unit(4, rng),
        Kind::Normal { .. } => unit(3, rng),
        Kind::String { max } | Kind::CString { max } => {
            let text: String = (0..*max).map(|_| ['a', 'é', '€', '😀'][rng.usize(..4)]).collect();
            Value::Text(text[..text.floor_char_boundary(rng.usize(..=*max as usize))].into())
        }
        Kind::Bytes { max } => Value::Bytes((0..rng.u32(..=*max)).map(|_| rng.u8(..)).collect()),
        Kind::Bits { max, .. } => {
            let len = rng.u32(..=*max);
            let bytes = (0..len)
                .step_by(8)
                .map(|at| rng.u8(..) >> 8_u32.saturating_sub(len - at))
                .collect();
            Value::Bits { len, bytes }
        }
        Kind::Struct(record) => Value::Record(fields(&record.fields, rng)),
        Kind::Enum(choice) => {
            let index = rng.usize(..choice.variants.len());
            Value::Variant(index as u32, fields(&choice.variants[index].record.fields, rng))
        }
        Kind::Array { item, len } => Value::List((0..*len).map(|_| value(item, rng)).collect()),
        Kind::List { item, max } => {
            Value::List((0..rng.u32(..=*max)).map(|_| value(item, rng)).collect())
        }
        Kind::Map(map) => {
            let mut entries: Vec<(Value, Value)> = Vec::new();
            for _ in 0..rng.u32(..=map.max) {
                let key = value(&map.key, rng);
                if entries.iter().all(|entry| entry.0 != key) {
                    entries.push((key, value(&map.value, rng)));
                }
            }
            Value::Map(entries)
        }
        Kind::Optional(item) => Value::Optional(rng.bool().then(|| Box::new(value(item, rng)))),
        Kind::Ref { slot_bits: bits, .. } | Kind::Entry { index_bits: bits, .. } => {
            Value::Handle { index: rng.u32(..1 << bits), stamp: 1 }
        }
    }
}
