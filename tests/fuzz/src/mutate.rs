//! Mutations that leave TOML well formed, so that they get past its parser to the validator.

use std::collections::{BTreeMap, BTreeSet};
use std::fs;
use std::sync::LazyLock;

use fastrand::Rng;
use toml::{Table, Value};

use crate::{input, repository};

/// Every key in the repository's schemas, with the values that it has had.
static KNOWN: LazyLock<BTreeMap<String, Vec<Value>>> = LazyLock::new(|| {
    let (mut known, mut seen) = (BTreeMap::<_, Vec<_>>::new(), BTreeSet::new());
    for path in repository::files("toml") {
        let Some(mut root) = parse(&fs::read(path).unwrap()) else { continue };
        each_table(&mut root, &mut |table| {
            for (key, value) in table.iter() {
                if seen.insert(format!("{key}{value}")) {
                    known.entry(key.clone()).or_default().push(value.clone());
                }
            }
        });
    }
    known.retain(|key, _| key.starts_with(char::is_lowercase));
    known
});

/// Mutates one part of `buffer[..len]` and returns the new length. `None` leaves the turn to
/// libFuzzer's own mutations.
pub fn mutate_toml(buffer: &mut [u8], len: usize, max_len: usize, seed: u32) -> Option<usize> {
    let rng = &mut Rng::with_seed(seed.into());
    if rng.u8(..3) == 0 {
        return None;
    }
    let mut parts: Vec<_> = input::split(&buffer[..len]).map(<[u8]>::to_vec).collect();
    let part = rng.choice(&mut parts)?;
    let (mut root, mut count, mut local) = (parse(part)?, 0, Vec::new());
    each_table(&mut root, &mut |table| {
        count += 1;
        local.extend(table.iter().map(|(key, value)| (key.clone(), value.clone())));
    });
    let (chosen, mut position) = (rng.usize(..count), 0..);
    each_table(&mut root, &mut |table| {
        if position.next() == Some(chosen) {
            change(rng, table, &local);
        }
    });
    *part = toml::to_string(&root).ok()?.into_bytes();
    let mutated = input::join(&parts);
    buffer[..max_len].get_mut(..mutated.len())?.copy_from_slice(&mutated);
    Some(mutated.len())
}

fn parse(bytes: &[u8]) -> Option<Value> {
    str::from_utf8(bytes).ok()?.parse().ok().map(Value::Table)
}

fn each_table(value: &mut Value, visit: &mut dyn FnMut(&mut Table)) {
    match value {
        Value::Table(table) => {
            visit(table);
            table.iter_mut().for_each(|(_, value)| each_table(value, visit));
        }
        Value::Array(items) => items.iter_mut().for_each(|item| each_table(item, visit)),
        _ => {}
    }
}

/// `local` is the pairs of the same document, whose names resolve.
fn change(rng: &mut Rng, table: &mut Table, local: &[(String, Value)]) -> Option<()> {
    if rng.u8(..4) == 0 {
        let (key, values) = rng.choice(KNOWN.iter())?;
        table.insert(key.clone(), rng.choice(values)?.clone());
        return Some(());
    }
    let key = rng.choice(table.keys())?.clone();
    let (other_key, other_value) = rng.choice(local)?;
    match (rng.u8(..8), &mut table[&key]) {
        (0, _) => _ = table.remove(&key),
        (1, _) => {
            let value = table.remove(&key)?;
            table.insert(other_key.clone(), value);
        }
        (2, _) => _ = table.insert(other_key.clone(), other_value.clone()),
        (3, value) => *value = rng.choice(KNOWN.get(&key)?)?.clone(),
        (_, value @ (Value::Integer(_) | Value::Float(_))) => *value = number(rng),
        (4, Value::String(text)) => text.clone_from(other_key),
        (4, Value::Array(items)) => rng.shuffle(items),
        (5, Value::Array(items)) => _ = items.pop(),
        (_, Value::Array(items)) => {
            items.push(rng.choice(rng.clone().choice(KNOWN.get(&key)?)?.as_array()?)?.clone());
        }
        (_, Value::Boolean(flag)) => *flag = !*flag,
        (_, value) => *value = rng.choice(KNOWN.get(&key)?)?.clone(),
    }
    Some(())
}

/// One at or beside a power of two, which is where the limits lie.
fn number(rng: &mut Rng) -> Value {
    let sign = if rng.u8(..4) == 0 { -1 } else { 1 };
    let bits = rng.choice([4, 10, 26, 64]).unwrap();
    match rng.u8(..8) {
        0 => Value::Float(sign as f64 * 2_f64.powi(rng.i32(-1080..1030))),
        1 => Value::Float(sign as f64 * 10_f64.powi(rng.i32(-9..9))),
        _ => {
            let near_power = (1_i64 << rng.u8(..bits)).wrapping_add(rng.i64(-1..=1));
            Value::Integer(near_power.wrapping_mul(sign))
        }
    }
}
