//! The layouts of the schema language, a bit at a time and with none of the product's arithmetic.

use std::f64::consts::{SQRT_2, TAU};

use bitvec::prelude::{BitVec, Lsb0};
use sendtable_schema::quantise::quat_value;
use sendtable_schema::{Field, Float, Kind, Type, Value};

#[derive(Default)]
pub struct Oracle(BitVec<u8, Lsb0>);

fn width(largest: u128) -> u8 {
    (0..).find(|bits| largest >> bits == 0).unwrap()
}

fn floats(items: &[Value]) -> Vec<f64> {
    items.iter().map(|item| if let Value::Float(x) = item { *x } else { panic!() }).collect()
}

fn list(floats: impl IntoIterator<Item = f64>) -> Value {
    Value::List(floats.into_iter().map(Value::Float).collect())
}

fn fitted(len: usize, max: u32, clamp: bool) -> Option<usize> {
    (clamp || len <= max as usize).then_some(len.min(max as usize))
}

fn fitted_text(text: &str, max: u32, clamp: bool) -> Option<String> {
    let (len, mut text) = (fitted(text.len(), max, clamp)?, text.to_owned());
    while text.len() > len {
        text.pop();
    }
    Some(text)
}

impl Oracle {
    pub fn into_bytes(mut self) -> Vec<u8> {
        self.pad();
        self.0.into_vec()
    }

    pub fn put(&mut self, value: i128, bits: u8) {
        (0..bits).for_each(|bit| self.0.push(value >> bit & 1 == 1));
    }

    fn pad(&mut self) {
        self.0.resize(self.0.len().next_multiple_of(8), false);
    }

    fn bytes(&mut self, bytes: &[u8]) {
        bytes.iter().for_each(|&byte| self.put(byte.into(), 8));
    }

    fn count(&mut self, count: usize, max: u32) {
        self.put(count as i128, width(max.into()));
    }

    fn varint(&mut self, value: i128) {
        let groups = width(value as u128).div_ceil(7).max(1);
        for group in 0..groups {
            self.put(value >> (7 * group), 7);
            self.0.push(group + 1 < groups);
        }
    }

    /// Writes the fields, and gives what a receiver should see, or `None` if they are invalid.
    pub fn fields(&mut self, values: &[Value], fields: &[Field]) -> Option<Vec<Value>> {
        values.iter().zip(fields).map(|(value, field)| self.value(value, &field.ty)).collect()
    }

    fn value(&mut self, value: &Value, ty: &Type) -> Option<Value> {
        match (&ty.kind, value) {
            (Kind::Bool, Value::Bool(bit)) => self.0.push(*bit),
            (Kind::Int(int), &Value::Int(number)) => {
                let (min, max) = int.range();
                let sent = Some(number.clamp(min, max)).filter(|&it| ty.clamp || it == number)?;
                match int.bounds {
                    Some(_) => self.put(sent - min, width((max - min) as u128)),
                    None => self.put(sent, int.declared_bits),
                }
                return Some(Value::Int(sent));
            }
            (Kind::Varint | Kind::Tick, &Value::Int(number)) => self.varint(number),
            (Kind::Int128 { .. }, Value::Int128(bits)) => self.bytes(&bits.to_le_bytes()),
            (Kind::Duration(duration), &Value::Int(steps)) => match duration.max_steps {
                Some(max) => {
                    let sent = Some(steps.min(max.into())).filter(|&it| ty.clamp || it == steps)?;
                    self.put(sent, width(max.into()));
                    return Some(Value::Int(sent));
                }
                None => self.varint(steps),
            },
            (Kind::Map(map), Value::Map(entries)) => {
                self.count(fitted(entries.len(), map.max, false)?, map.max);
                let mut sent: Vec<(Value, Value)> = Vec::new();
                for (key, value) in entries {
                    sent.iter().all(|entry| entry.0 != *key).then_some(())?;
                    sent.push((self.value(key, &map.key)?, self.value(value, &map.value)?));
                }
                return Some(Value::Map(sent));
            }
            (Kind::Svarint, &Value::Int(number)) => {
                self.varint(if number < 0 { -2 * number - 1 } else { 2 * number });
            }
            (Kind::Float(float), &Value::Float(x)) => {
                return self.float(x, float, ty.clamp).map(Value::Float);
            }
            (&Kind::Angle { bits }, &Value::Float(x)) => {
                let steps = 1_i128 << bits;
                let code = ((x / TAU * steps as f64).round_ties_even() as i128).rem_euclid(steps);
                self.put(code, bits);
                let signed = if code >= steps / 2 { code - steps } else { code };
                return Some(Value::Float(signed as f64 / steps as f64 * TAU));
            }
            (Kind::Vector { component, .. }, Value::List(items)) => {
                let sent = floats(items).into_iter().map(|x| self.float(x, component, ty.clamp));
                return sent.collect::<Option<Vec<_>>>().map(list);
            }
            (&Kind::Quat { bits }, Value::List(items)) => return self.quat(floats(items), bits),
            (&Kind::Normal { bits }, Value::List(items)) => {
                return self.normal(&floats(items), bits);
            }
            (&Kind::String { max }, Value::Text(text)) => {
                let text = fitted_text(text, max, ty.clamp)?;
                self.count(text.len(), max);
                self.pad();
                self.bytes(text.as_bytes());
                return Some(Value::Text(text));
            }
            (&Kind::CString { max }, Value::Text(text)) => {
                let text = fitted_text(text, max, ty.clamp).filter(|it| !it.contains('\0'))?;
                self.bytes(text.as_bytes());
                self.put(0, 8);
                return Some(Value::Text(text));
            }
            (&Kind::Bytes { max }, Value::Bytes(bytes)) => {
                let bytes = &bytes[..fitted(bytes.len(), max, ty.clamp)?];
                self.count(bytes.len(), max);
                self.pad();
                self.bytes(bytes);
                return Some(Value::Bytes(bytes.to_vec()));
            }
            (&Kind::Bits { max, varint_prefix }, Value::Bits { len, bytes }) => {
                let len = fitted(*len as usize, max, ty.clamp)?;
                if varint_prefix {
                    self.varint(len as i128)
                } else {
                    self.count(len, max)
                }
                let mut bits = BitVec::from_slice(bytes);
                bits.truncate(len);
                self.0.extend_from_bitslice(&bits);
                return Some(Value::Bits { len: len as u32, bytes: Self(bits).into_bytes() });
            }
            (Kind::Struct(record), Value::Record(values)) => {
                return self.fields(values, &record.fields).map(Value::Record);
            }
            (Kind::Enum(choice), Value::Variant(index, values)) => {
                self.put((*index).into(), choice.bits);
                let values =
                    self.fields(values, &choice.variants[*index as usize].record.fields)?;
                return Some(Value::Variant(*index, values));
            }
            (Kind::Array { item, .. }, Value::List(items)) => return self.items(items, item),
            (Kind::List { item, max }, Value::List(items)) => {
                let len = fitted(items.len(), *max, ty.clamp)?;
                self.count(len, *max);
                return self.items(&items[..len], item);
            }
            (Kind::Optional(_), Value::Optional(None)) => self.0.push(false),
            (Kind::Optional(item), Value::Optional(Some(value))) => {
                self.0.push(true);
                return Some(Value::Optional(Some(Box::new(self.value(value, item)?))));
            }
            (Kind::Ref { slot_bits, .. }, &Value::Handle { index, stamp }) => {
                self.handle([(index, *slot_bits), (stamp.into(), 16)])?;
            }
            (Kind::Entry { index_bits, stamp_bits, .. }, &Value::Handle { index, stamp }) => {
                self.handle([(index, *index_bits), (stamp.into(), *stamp_bits)])?;
            }
            (kind, value) => panic!("{value:?} is no {kind:?}"),
        }
        Some(value.clone())
    }

    fn items(&mut self, items: &[Value], ty: &Type) -> Option<Value> {
        items.iter().map(|item| self.value(item, ty)).collect::<Option<_>>().map(Value::List)
    }

    fn handle(&mut self, parts: [(u32, u8); 2]) -> Option<()> {
        parts.into_iter().try_for_each(|(part, bits)| {
            (width(part.into()) <= bits).then(|| self.put(part.into(), bits))
        })
    }

    fn float(&mut self, x: f64, float: &Float, clamp: bool) -> Option<f64> {
        let Some(grid) = float.grid else {
            match float.double {
                true => self.put(x.to_bits().into(), 64),
                false => self.put((x as f32).to_bits().into(), 32),
            }
            return Some(x);
        };
        let x = Some(x.clamp(grid.min, grid.max)).filter(|&it| clamp || it == x)?;
        let n = |x: f64| (x * (1.0 / grid.step)).round_ties_even() as i128;
        self.put(n(x) - n(grid.min), width((n(grid.max) - n(grid.min)) as u128));
        let end = [grid.min, grid.max].into_iter().find(|&end| n(end) == n(x));
        Some(end.unwrap_or(n(x) as f64 * grid.step))
    }

    /// Writes a component from -1 to 1.
    fn unit(&mut self, component: f64, bits: u8) -> f64 {
        let m = f64::from((1 << (bits - 1)) - 1);
        let steps = (component * m).round_ties_even().clamp(-m, m);
        self.put((steps + m) as i128, bits);
        steps / m
    }

    fn quat(&mut self, mut quat: Vec<f64>, bits: u8) -> Option<Value> {
        is_unit(&quat)?;
        let largest = (0..4).find(|&at| quat.iter().all(|it| it.abs() <= quat[at].abs()))?;
        // Only the product can say whether its decoder gives exactly this value.
        let is_exact = |&omitted: &usize| {
            let m = f64::from((1 << (bits - 1)) - 1);
            let mut others = (0..4).filter(|&at| at != omitted).map(|at| quat[at] * SQRT_2);
            let codes = [(); 3].map(|()| ((others.next().unwrap() * m).round() + m) as u64);
            quat_value(omitted as u64, codes, bits).is_some_and(|it| quat == it.map(f64::from))
        };
        let largest = [largest, 0, 1, 2, 3].into_iter().find(is_exact).unwrap_or(largest);
        self.put(largest as i128, 2);
        let sign = quat.remove(largest).signum();
        let mut sent: Vec<_> =
            quat.iter().map(|it| self.unit(it * sign * SQRT_2, bits) / SQRT_2).collect();
        sent.insert(largest, (1.0 - sent.iter().map(|it| it * it).sum::<f64>()).sqrt());
        Some(list(sent))
    }

    fn normal(&mut self, normal: &[f64], bits: u8) -> Option<Value> {
        is_unit(normal)?;
        let sign = |it: f64| if it < 0.0 { -1.0 } else { 1.0 };
        let fold = |x: f64, y: f64, z: f64| match z < 0.0 {
            true => [(1.0 - y.abs()) * sign(x), (1.0 - x.abs()) * sign(y)],
            false => [x, y],
        };
        let sum: f64 = normal.iter().map(|it| it.abs()).sum();
        let [x, y] =
            fold(normal[0] / sum, normal[1] / sum, normal[2]).map(|it| self.unit(it, bits));
        let z = 1.0 - x.abs() - y.abs();
        let [x, y] = fold(x, y, z);
        Some(list([x, y, z].map(|it| it / (x * x + y * y + z * z).sqrt())))
    }
}

fn is_unit(components: &[f64]) -> Option<()> {
    ((components.iter().map(|it| it * it).sum::<f64>() - 1.0).abs() <= 0.01).then_some(())
}

/// Whether two values differ by no more than the rounding of `f32`.
pub fn is_close(a: &Value, b: &Value) -> bool {
    let all = |a: &[Value], b: &[Value]| {
        a.len() == b.len() && a.iter().zip(b).all(|(a, b)| is_close(a, b))
    };
    match (a, b) {
        (Value::Float(a), Value::Float(b)) => (a - b).abs() <= 3e-7 * a.abs().max(1.0),
        (Value::List(a), Value::List(b)) | (Value::Record(a), Value::Record(b)) => all(a, b),
        (Value::Variant(i, a), Value::Variant(j, b)) => i == j && all(a, b),
        (Value::Optional(Some(a)), Value::Optional(Some(b))) => is_close(a, b),
        (Value::Map(a), Value::Map(b)) => {
            let has = |(key, value): &(Value, Value)| {
                b.iter().any(|other| other.0 == *key && is_close(value, &other.1))
            };
            a.len() == b.len() && a.iter().all(has)
        }
        _ => a == b,
    }
}
