//! Random values of any type. They favour the ends of ranges, and now and then step past them.

use fastrand::Rng;
use sendtable_schema::{Field, Float, Kind, Type, Value};

/// A value for each field.
pub fn fields(rng: &mut Rng, fields: &[Field]) -> Vec<Value> {
    fields.iter().map(|field| value(rng, &field.ty)).collect()
}

fn value(rng: &mut Rng, ty: &Type) -> Value {
    let strays = rng.u8(..if ty.clamp { 3 } else { 60 }) == 0;
    let length = |rng: &mut Rng, max: u32| {
        let max = max.min(400);
        if strays { max + rng.u32(1..4) } else { integer(rng, 0, max.into()) as u32 }
    };
    let items =
        |rng: &mut Rng, item, len| Value::List((0..len).map(|_| value(rng, item)).collect());
    match &ty.kind {
        Kind::Bool => Value::Bool(rng.bool()),
        Kind::Int(int) => {
            let declared_bits = int.declared_bits.next_power_of_two().max(8);
            let rust = sendtable_schema::Int { declared_bits, bounds: None, ..*int }.range();
            let (min, max) = int.range();
            let stray = [min - 1, max + 1, rust.0, rust.1][rng.usize(..4)].clamp(rust.0, rust.1);
            Value::Int(if strays { stray } else { integer(rng, min, max) })
        }
        Kind::Varint | Kind::Tick => Value::Int(integer(rng, 0, u64::MAX.into()) >> rng.u8(..64)),
        Kind::Svarint => Value::Int(integer(rng, i64::MIN.into(), i64::MAX.into()) >> rng.u8(..64)),
        Kind::Int128 { .. } => {
            Value::Int128([0, u128::MAX, 1 << 127, rng.u128(..), rng.u128(..)][rng.usize(..5)])
        }
        Kind::Duration(duration) => match duration.max_steps {
            Some(max) if strays => Value::Int(i128::from(max) + 1),
            Some(max) => Value::Int(integer(rng, 0, max.into())),
            None => Value::Int(integer(rng, 0, u64::MAX.into()) >> rng.u8(..64)),
        },
        Kind::Float(kind) => float(rng, kind, strays),
        Kind::Angle { .. } => Value::Float((rng.f32() * 40.0 - 20.0).into()),
        Kind::Vector { len, component } => {
            Value::List((0..*len).map(|axis| float(rng, component, strays && axis == 1)).collect())
        }
        Kind::Quat { .. } => unit(rng, 4, strays),
        Kind::Normal { .. } => unit(rng, 3, strays),
        Kind::String { max } | Kind::CString { max } => {
            let (len, mut text) = (length(rng, *max) as usize, String::new());
            while text.len() < len {
                let wide = ['é', '€', '𝄞', '\0'][rng.usize(..3 + usize::from(strays))];
                let fits = strays || text.len() + wide.len_utf8() <= len;
                text.push(if fits && rng.bool() { wide } else { rng.alphanumeric() });
            }
            Value::Text(text)
        }
        Kind::Bytes { max } => Value::Bytes((0..length(rng, *max)).map(|_| rng.u8(..)).collect()),
        Kind::Bits { max, .. } => {
            let len = length(rng, *max);
            let byte = |at: u32| rng.u8(..) >> (8 * at + 8).saturating_sub(len);
            Value::Bits { len, bytes: (0..len.div_ceil(8)).map(byte).collect() }
        }
        Kind::Struct(record) => Value::Record(fields(rng, &record.fields)),
        Kind::Enum(choice) => {
            let index = rng.usize(..choice.variants.len());
            Value::Variant(index as u32, fields(rng, &choice.variants[index].record.fields))
        }
        Kind::Array { item, len } => items(rng, item, *len),
        Kind::List { item, max } => {
            let len = if *max > 100 { rng.u32(..5) } else { length(rng, *max) };
            items(rng, item, len)
        }
        Kind::Map(map) => {
            let mut entries: Vec<(Value, Value)> = Vec::new();
            for _ in 0..length(rng, map.max.min(8)) {
                let key = value(rng, &map.key);
                if strays || entries.iter().all(|entry| entry.0 != key) {
                    entries.push((key, value(rng, &map.value)));
                }
            }
            Value::Map(entries)
        }
        Kind::Optional(item) => Value::Optional(rng.bool().then(|| Box::new(value(rng, item)))),
        Kind::Ref { slot_bits, .. } => handle(rng, *slot_bits, 16, strays),
        Kind::Entry { index_bits, stamp_bits, .. } => handle(rng, *index_bits, *stamp_bits, strays),
    }
}

fn integer(rng: &mut Rng, min: i128, max: i128) -> i128 {
    [min, max, rng.i128(min..=max), rng.i128(min..=max)][rng.usize(..4)]
}

fn handle(rng: &mut Rng, index_bits: u8, stamp_bits: u8, strays: bool) -> Value {
    let index = if strays { 1 << index_bits } else { integer(rng, 0, (1 << index_bits) - 1) };
    Value::Handle { index: index as u32, stamp: integer(rng, 0, (1 << stamp_bits) - 1) as u16 }
}

fn float(rng: &mut Rng, float: &Float, strays: bool) -> Value {
    let x = match float.grid {
        None => (rng.f64() - 0.5) * 10_f64.powi(rng.i32(-30..30)),
        Some(grid) if strays => [grid.min - 2.0 * grid.step, grid.max * 2.0][rng.usize(..2)],
        Some(grid) => {
            let within = grid.min + rng.f64() * (grid.max - grid.min);
            let tie = ((within / grid.step).floor() + 0.5) * grid.step;
            [grid.min, grid.max, 0.0, tie, within, within][rng.usize(..6)].clamp(grid.min, grid.max)
        }
    };
    Value::Float(if float.double { x } else { (x as f32).into() })
}

fn unit(rng: &mut Rng, len: usize, strays: bool) -> Value {
    // Whole numbers make axes and ties.
    let is_whole = rng.u8(..4) == 0;
    let component = |_| if is_whole { rng.i8(-1..=1).into() } else { rng.f32() - 0.5 };
    let mut components: Vec<f32> = (0..len).map(component).collect();
    if components.iter().all(|&it| it == 0.0) {
        components[len - 1] = 1.0;
    }
    let length = components.iter().map(|it| it * it).sum::<f32>().sqrt();
    let scale = if strays { 1.1 } else { 1.0 } / length;
    Value::List(components.iter().map(|it| Value::Float((it * scale).into())).collect())
}
