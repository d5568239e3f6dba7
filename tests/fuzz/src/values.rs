//! Valid values of any schema.

use fastrand::Rng;
use sendtable_schema::{Field, Message, Schema, Value, dynamic};

const TRIES: usize = 20;

/// Encoded values of which each differs from the one before in one field at most.
pub fn series(rng: &mut Rng, fields: &[Field], len: usize) -> Vec<Vec<u8>> {
    let mut values: Vec<_> = fields.iter().map(|field| Value::nearest_zero(&field.ty)).collect();
    let mut next = |at: usize| {
        if let Some(at) = at.checked_rem(fields.len()) {
            values[at] = valid(rng, &fields[at]);
        }
        let mut bytes = Vec::new();
        dynamic::encode_fields(fields, &values, &mut bytes).unwrap();
        bytes
    };
    (0..len).map(&mut next).collect()
}

/// An encoded message, unless its size limit leaves little room.
pub fn message(rng: &mut Rng, schema: &Schema, message: &Message) -> Option<Vec<u8>> {
    (0..TRIES).find_map(|_| {
        let values: Vec<_> = message.record.fields.iter().map(|field| valid(rng, field)).collect();
        let mut bytes = Vec::new();
        dynamic::encode_message(schema, message, &values, &mut bytes).ok().map(|()| bytes)
    })
}

fn valid(rng: &mut Rng, field: &Field) -> Value {
    let candidates =
        (0..TRIES).map(|_| random_values::fields(rng, std::slice::from_ref(field)).remove(0));
    let found = candidates.into_iter().find(|value| dynamic::check(value, &field.ty).is_ok());
    match found.unwrap_or_else(|| Value::nearest_zero(&field.ty)) {
        // The first entity or entry exists, so that the handle resolves.
        Value::Handle { .. } if rng.bool() => Value::Handle { index: 0, stamp: 1 },
        value => value,
    }
}
