//! A value as serde sees the generated type, which lets one test reach every typed field.

use sendtable_schema::{Kind, Record, Type, Value};
use serde_json::{Value as Json, json};

/// Which front end declared the types. Only derived ones have tuple fields.
#[derive(Clone, Copy, PartialEq)]
pub enum FrontEnd {
    File,
    Derive,
}

impl FrontEnd {
    pub fn record(self, values: &[Value], record: &Record) -> Json {
        let fields = values.iter().zip(&record.fields);
        let fields =
            fields.map(|(value, field)| (field.name.clone(), self.value(value, &field.ty)));
        match record.fields.as_slice() {
            [] => Json::Null,
            [first, rest @ ..] if self == Self::Derive && first.name == "_0" => {
                let mut items: Vec<_> = fields.map(|(_, json)| json).collect();
                if rest.is_empty() { items.remove(0) } else { Json::Array(items) }
            }
            _ => Json::Object(fields.collect()),
        }
    }

    fn value(self, value: &Value, ty: &Type) -> Json {
        match (value, &ty.kind) {
            (Value::Bool(flag), _) => json!(flag),
            (&Value::Int(steps), Kind::Duration(duration)) => {
                json!(std::time::Duration::from_nanos(steps as u64 * duration.step_nanos))
            }
            (Value::Map(entries), Kind::Map(map)) => {
                let key = |key| self.value(key, &map.key).to_string();
                entries.iter().map(|it| (key(&it.0), self.value(&it.1, &map.value))).collect()
            }
            (Value::Int(number), _) => json!(number),
            (Value::Float(number), _) => json!(number),
            (Value::Text(text), _) => json!(text),
            (Value::Bytes(bytes), _) => json!(bytes),
            (Value::Bits { len, bytes }, _) => {
                let mut bits = sendtable::BitVec::from_slice(bytes);
                bits.truncate(*len as usize);
                json!(bits)
            }
            (Value::List(items), Kind::Array { item, .. } | Kind::List { item, .. }) => {
                items.iter().map(|value| self.value(value, item)).collect()
            }
            (Value::List(components), _) => {
                components.iter().map(|it| self.value(it, ty)).collect()
            }
            (Value::Optional(value), Kind::Optional(item)) => {
                value.as_ref().map_or(Json::Null, |value| self.value(value, item))
            }
            (Value::Record(values), Kind::Struct(record)) => self.record(values, record),
            (Value::Variant(index, values), Kind::Enum(choice)) => {
                let record = &choice.variants[*index as usize].record;
                match values.is_empty() {
                    true => json!(record.name),
                    false => json!({ &record.name: self.record(values, record) }),
                }
            }
            (Value::Handle { index, stamp }, _) => {
                json!(u64::from(*stamp) << 32 | u64::from(*index))
            }
            (value, kind) => panic!("{value:?} is no {kind:?}"),
        }
    }
}
