//! Interpolation by the schema alone. It gives what a generated type's `blend` gives.

use sendtable_schema::{Field, Float, Kind, Type, Value};

use crate::protocol::codec::blend;

/// Moves the fields marked `interpolate` the fraction `t` of the way to `next`. A value that is
/// not of its field's type stays as it is.
pub fn blend_fields(fields: &[Field], values: &mut [Value], next: &[Value], t: f32) {
    Blender { t, is_marked: false }.fields(fields, values, next);
}

#[derive(Clone, Copy)]
struct Blender {
    t: f32,
    /// Whether this field, or one that holds it, is marked `interpolate`.
    is_marked: bool,
}

impl Blender {
    fn fields(self, fields: &[Field], values: &mut [Value], next: &[Value]) {
        for ((field, value), next) in fields.iter().zip(values).zip(next) {
            let is_marked = self.is_marked || field.interpolate;
            Self { is_marked, ..self }.value(&field.ty, value, next);
        }
    }

    fn value(self, ty: &Type, value: &mut Value, next: &Value) {
        match &ty.kind {
            Kind::Struct(record) => {
                if let (Value::Record(values), Value::Record(next)) = (value, next) {
                    self.fields(&record.fields, values, next);
                }
            }
            Kind::Enum(choice) => {
                if let (Value::Variant(index, values), Value::Variant(next_index, next)) =
                    (value, next)
                    && index == next_index
                    && let Some(variant) = choice.variants.get(*index as usize)
                {
                    self.fields(&variant.record.fields, values, next);
                }
            }
            Kind::Optional(item) => {
                if let (Value::Optional(Some(value)), Value::Optional(Some(next))) = (value, next) {
                    self.value(item, value, next);
                }
            }
            Kind::Array { item, .. } | Kind::List { item, .. } => {
                each_pair(value, next, |value, next| self.value(item, value, next));
            }
            Kind::Map(map) => {
                if let (Value::Map(entries), Value::Map(next)) = (value, next) {
                    // The keys that they share are usually in the same order.
                    let mut start = 0;
                    for (key, value) in entries {
                        let mut places = (start..next.len()).chain(0..start);
                        if let Some(at) = places.find(|&at| next[at].0 == *key) {
                            self.value(&map.value, value, &next[at].1);
                            start = at + 1;
                        }
                    }
                }
            }
            _ if !self.is_marked => {}
            Kind::Duration(_) | Kind::Int(_) | Kind::Varint | Kind::Svarint => {
                if let (Value::Int(value), Value::Int(next)) = (value, next) {
                    let step = blend::integer_step(value.abs_diff(*next) as u64, self.t);
                    *value += if *next >= *value { i128::from(step) } else { -i128::from(step) };
                }
            }
            Kind::Float(float) => self.real(*float, value, next),
            Kind::Vector { component, .. } => {
                each_pair(value, next, |value, next| self.real(*component, value, next));
            }
            Kind::Angle { .. } => {
                if let (Value::Float(value), Value::Float(next)) = (value, next) {
                    *value = blend::angle(*value as f32, *next as f32, self.t).into();
                }
            }
            Kind::Quat { .. } => self.unit_vector(value, next, blend::quat),
            Kind::Normal { .. } => self.unit_vector(value, next, blend::normal),
            Kind::Bool
            | Kind::Tick
            | Kind::Int128 { .. }
            | Kind::Ref { .. }
            | Kind::Entry { .. }
            | Kind::String { .. }
            | Kind::CString { .. }
            | Kind::Bytes { .. }
            | Kind::Bits { .. } => {}
        }
    }

    fn real(self, float: Float, value: &mut Value, next: &Value) {
        if let (Value::Float(value), Value::Float(next)) = (value, next)
            && let Some(blended) = blend::real(*value, *next, self.t)
        {
            *value = if float.double { blended } else { (blended as f32).into() };
        }
    }

    fn unit_vector<const N: usize>(
        self,
        value: &mut Value,
        next: &Value,
        turn: fn([f32; N], [f32; N], f32) -> [f32; N],
    ) {
        if let (Some(from), Some(to)) = (components(value), components(next)) {
            *value =
                Value::List(turn(from, to, self.t).map(|each| Value::Float(each.into())).into());
        }
    }
}

/// Items are matched by position, which means nothing once the length has changed.
fn each_pair(value: &mut Value, next: &Value, mut blend: impl FnMut(&mut Value, &Value)) {
    if let (Value::List(items), Value::List(next)) = (value, next)
        && items.len() == next.len()
    {
        items.iter_mut().zip(next).for_each(|(item, next)| blend(item, next));
    }
}

fn components<const N: usize>(value: &Value) -> Option<[f32; N]> {
    let Value::List(items) = value else { return None };
    let items: &[Value; N] = items.as_slice().try_into().ok()?;
    let mut components = [0.0; N];
    for (component, item) in components.iter_mut().zip(items) {
        let Value::Float(item) = item else { return None };
        *component = *item as f32;
    }
    Some(components)
}
