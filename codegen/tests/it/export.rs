//! The export and the binary form lose nothing, whatever the schema.

use std::collections::BTreeSet;

use fastrand::Rng;
use sendtable_codegen::__private::parse;
use sendtable_schema::tree::{Data, Node, Pair};
use sendtable_schema::{Field, Schema, binary, dynamic, keys, to_toml, validate};

use crate::{EVERYTHING, tree};

/// The whole export as a front end hands it to the validator, with its expressions parsed.
fn parsed_tree(schema: &Schema) -> Node {
    fn take_expressions(full: &mut Node, binary: &Node) {
        match (&mut full.data, &binary.data) {
            (Data::List(items), Data::List(others)) => {
                items
                    .iter_mut()
                    .zip(others)
                    .for_each(|(item, other)| take_expressions(item, other));
            }
            (Data::Map(pairs), _) => {
                for pair in pairs {
                    match (&*pair.key, binary.get(&pair.key)) {
                        ("upgrade" | "downgrade", Some(other)) => pair.value = other.clone(),
                        (_, Some(other)) => take_expressions(&mut pair.value, other),
                        _ => {}
                    }
                }
            }
            _ => {}
        }
    }
    let mut full = tree(schema);
    take_expressions(&mut full, &binary::read(&schema.to_binary()).unwrap());
    full
}

fn assert_round_trips(schema: &Schema) {
    let text = to_toml(&tree(schema));
    let again =
        validate(&parsed_tree(schema)).unwrap_or_else(|mistakes| panic!("{}\n{text}", mistakes[0]));
    assert_eq!(to_toml(&tree(&again)), text);
    let embedded = Schema::from_binary(&schema.to_binary()).unwrap();
    assert_eq!(embedded.canonical(), schema.canonical());
    assert_eq!(embedded.to_binary(), schema.to_binary());
}

fn keys_in(node: &Node, found: &mut BTreeSet<String>) {
    match &node.data {
        Data::List(items) => items.iter().for_each(|item| keys_in(item, found)),
        Data::Map(pairs) => pairs.iter().for_each(|pair| {
            found.insert(pair.key.clone());
            keys_in(&pair.value, found);
        }),
        _ => {}
    }
}

fn all_keys() -> Vec<&'static str> {
    keys::SECTIONS.iter().flat_map(|section| section.keys()).map(|key| key.name).collect()
}

/// The model with its spans blanked, which shows what an export that forgot something would hide.
fn described(schema: &Schema) -> String {
    let debug = format!("{schema:?}");
    let mut parts = debug.split("Span {");
    let head = parts.next().unwrap();
    parts.fold(head.into(), |all: String, part| all + part.split_once('}').unwrap().1)
}

#[test]
fn every_key_survives_the_export() {
    let schema = parse(EVERYTHING).unwrap();
    // A whole schema's model stays a file of its own.
    let mut found = BTreeSet::from(["include", "model"].map(String::from));
    keys_in(&tree(&schema), &mut found);
    let missing: Vec<_> = all_keys().into_iter().filter(|key| !found.contains(*key)).collect();
    assert_eq!(missing, [""; 0]);
    assert_eq!(described(&parse(&to_toml(&tree(&schema))).unwrap()), described(&schema));
    assert_round_trips(&schema);
}

#[test]
fn format_1_is_these_bytes() {
    let list =
        [Data::Null, Data::Bool(true), Data::Int(-65), Data::Float(2.0), Data::Text("id".into())];
    let tree =
        Node::from(Data::Map(vec![Pair::new("id", Data::List(list.map(Node::from).into()))]));
    let bytes = b"\x01\x07\x01\x04id\x06\x05\x00\x02\x03\x81\x01\x04\0\0\0\0\0\0\0\x40\x05\x01";
    assert_eq!(binary::write(&tree), bytes);
    assert_eq!(binary::read(bytes), Ok(tree));
    assert_eq!(binary::read(b"\x02\x00"), Err(binary::Error::Format(2)));
}

#[test]
fn damaged_bytes_are_an_error_or_another_valid_schema() {
    let bytes = parse(EVERYTHING).unwrap().to_binary();
    for len in 0..bytes.len() {
        assert!(Schema::from_binary(&bytes[..len]).is_err(), "cut at {len}");
    }
    let mut rng = Rng::with_seed(1);
    for _ in 0..3000 {
        let mut damaged = bytes.clone();
        damaged[rng.usize(..bytes.len())] = rng.u8(..);
        Schema::from_binary(&damaged).iter().for_each(assert_round_trips);
    }
}

fn random_value(rng: &mut Rng) -> Data {
    let ints =
        [0, 1, 2, -1, 7, 24, 64, 255, 65_536, 1 << 32, u64::MAX.into(), i128::MIN, i128::MAX];
    let floats = [0.0, -0.0, 0.3, -7.5, 1e-40, 1e30, 1e300, f64::NAN, f64::INFINITY];
    let texts = [
        "", "é", "Hit", "Maybe", "Weapon", "Player", "Texts", "Pistol", "u1", "i64", "ref<",
        "default",
    ];
    match rng.u8(..8) {
        0 => rng.choice([Data::Null, Data::List(Vec::new()), Data::Map(Vec::new())]).unwrap(),
        1 => Data::Bool(rng.bool()),
        2 | 3 => Data::Int(rng.choice(ints).unwrap()),
        4 => Data::Float(rng.choice(floats).unwrap()),
        5 => Data::Text((*rng.choice(keys::TYPE_WORDS).unwrap()).into()),
        _ => Data::Text(rng.choice(texts).unwrap().into()),
    }
}

fn mutate(node: &mut Node, rng: &mut Rng) {
    match &mut node.data {
        Data::Map(pairs) if !pairs.is_empty() => {
            let at = rng.usize(..pairs.len());
            match rng.u8(..12) {
                0 => _ = pairs.remove(at),
                1 => pairs.push(Pair::new(rng.choice(all_keys()).unwrap(), random_value(rng))),
                _ => mutate(&mut pairs[at].value, rng),
            }
        }
        Data::List(items) if !items.is_empty() && rng.u8(..12) > 0 => {
            mutate(rng.choice(items.iter_mut()).unwrap(), rng);
        }
        data => *data = random_value(rng),
    }
}

#[test]
fn a_mutated_tree_has_mistakes_with_remedies_or_keeps_the_models_promises() {
    let original = parsed_tree(&parse(EVERYTHING).unwrap());
    let mut valid = 0;
    for seed in 0..6000 {
        let (mut tree, mut rng) = (original.clone(), Rng::with_seed(seed));
        (0..rng.u8(1..3)).for_each(|_| mutate(&mut tree, &mut rng));
        match validate(&tree) {
            Err(mistakes) => {
                assert!(
                    !mistakes.is_empty() && mistakes.iter().all(|it| !it.help.is_empty()),
                    "seed {seed}"
                );
            }
            Ok(schema) => {
                valid += 1;
                assert_round_trips(&schema);
                for record in schema.messages.iter().map(|it| &it.record).chain(&schema.entities) {
                    let values: Vec<_> = record.fields.iter().map(Field::stand_in).collect();
                    let mut bytes = Vec::new();
                    dynamic::encode_fields(&record.fields, &values, &mut bytes).unwrap();
                    dynamic::decode_fields(&record.fields, &bytes).unwrap();
                }
            }
        }
    }
    assert!(valid > 300, "only {valid} were valid");
}
