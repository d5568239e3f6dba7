//! The generated codecs, the schema-driven codec and the oracle agree on every type.

use std::fmt::Debug;

use codec_twin::everything as twin;
use fastrand::Rng;
use sendtable::__private::{decode_data, decode_fields, encode_data, encode_fields};
use sendtable::{Codec, Protocol, Table, Wire};
use sendtable_schema::{Message, Schema, Side, Value, dynamic};
use serde::Serialize;
use serde::de::DeserializeOwned;
use serde_json::json;
use test_codec::{everything, offsets};

use crate::json::FrontEnd;
use crate::oracle::{Oracle, is_close};

trait Messages: Codec + Serialize + DeserializeOwned + Debug {}

impl<T: Codec + Serialize + DeserializeOwned + Debug> Messages for T {}

struct Direction {
    schema: Schema,
    side: Side,
    front_end: FrontEnd,
}

impl Direction {
    fn messages(&self) -> impl Iterator<Item = &Message> {
        self.schema.messages.iter().filter(|message| message.from.includes(self.side))
    }

    fn json(&self, message: &Message, values: &[Value]) -> serde_json::Value {
        json!({ &message.record.name: self.front_end.record(values, &message.record) })
    }

    /// Encodes one value in all three ways, and gives the bytes unless all three refuse it.
    fn encode<M: Messages>(&self, message: &Message, values: &[Value]) -> Option<Vec<u8>> {
        let mut oracle = Oracle::default();
        oracle.put(message.id.into(), self.schema.id_bits);
        let received = oracle.fields(values, &message.record.fields);
        let limit = self.schema.size_limit(message) as usize;
        let expected =
            Some(oracle.into_bytes()).filter(|it| received.is_some() && it.len() <= limit);

        let typed: M = serde_json::from_value(self.json(message, values)).unwrap();
        let (mut generated, mut driven) = (vec![0xa5], Vec::new());
        let outcome = typed.encode(&mut generated);
        assert_eq!(outcome.is_ok(), expected.is_some(), "{outcome:?} for {typed:?}");
        assert_eq!(generated[1..], expected.clone().unwrap_or_default(), "{typed:?}");
        let outcome = dynamic::encode_message(&self.schema, message, values, &mut driven);
        assert_eq!(outcome.ok().map(|()| driven), expected, "{typed:?}");

        let decoded = self.decode::<M>(expected.as_ref()?).expect("a valid message decodes");
        let mut sent_on = Vec::new();
        M::decode(expected.as_ref()?).unwrap().encode(&mut sent_on).unwrap();
        assert_eq!(self.decode::<M>(&sent_on).as_ref(), Some(&decoded), "twice is not once");

        let (decoded, received) = (Value::Record(decoded), Value::Record(received?));
        assert!(is_close(&decoded, &received), "{decoded:?}\nis not\n{received:?}");
        expected
    }

    /// Decodes any bytes in both ways, and gives the value unless both refuse them.
    fn decode<M: Messages>(&self, bytes: &[u8]) -> Option<Vec<Value>> {
        match (M::decode(bytes), dynamic::decode_message(&self.schema, self.side, bytes)) {
            (Ok(typed), Ok((message, values))) => {
                assert_eq!(json!(typed), self.json(message, &values), "{bytes:02x?}");
                typed.encode(&mut Vec::new()).expect("what was received can be sent on");
                Some(values)
            }
            (Err(_), Err(_)) => None,
            (typed, driven) => panic!("{bytes:02x?}\n{typed:?}\n{:?}", driven.map(|it| it.1)),
        }
    }

    fn check<M: Messages>(&self, rounds: u64) {
        let (mut refused, mut survived) = (0, 0);
        for message in self.messages() {
            let mut accepted = 0;
            for seed in 0..rounds {
                let rng = &mut Rng::with_seed(seed << 8 | u64::from(message.id));
                let values = random_values::fields(rng, &message.record.fields);
                let Some(bytes) = self.encode::<M>(message, &values) else {
                    refused += 1;
                    continue;
                };
                accepted += 1;
                assert!(self.decode::<M>(&bytes[..rng.usize(..bytes.len())]).is_none());
                for _ in 0..4 {
                    survived += u64::from(self.decode::<M>(&damaged(rng, &bytes)).is_some());
                }
            }
            assert!(accepted > rounds / 3, "{} is seldom valid", message.record.name);
        }
        assert!(refused > 0 && survived > 0, "the test reaches both outcomes");
    }
}

pub fn damaged(rng: &mut Rng, bytes: &[u8]) -> Vec<u8> {
    let (mut bytes, at) = (bytes.to_vec(), rng.usize(..bytes.len()));
    match rng.u8(..6) {
        0 => bytes.push(rng.u8(..2)),
        1 => bytes[at..].fill_with(|| rng.u8(..)),
        2 => bytes[at..].fill([0, 0xff, 0x80][rng.usize(..3)]),
        3 => bytes = (0..rng.usize(..40)).map(|_| rng.u8(..)).collect(),
        _ => bytes[at] ^= 1 << rng.u8(..8),
    }
    bytes
}

fn direction<P: Protocol>(side: Side, front_end: FrontEnd) -> Direction {
    Direction { schema: P::schema().unwrap(), side, front_end }
}

#[test]
fn a_schema_file_agrees_on_every_type() {
    use everything::{Everything, FromClient, FromServer};
    direction::<Everything>(Side::Client, FrontEnd::File).check::<FromClient>(500);
    direction::<Everything>(Side::Server, FrontEnd::File).check::<FromServer>(500);
}

#[test]
fn derived_types_give_the_schema_file_s_bytes() {
    use everything::Everything;
    direction::<Everything>(Side::Client, FrontEnd::Derive).check::<twin::FromClient>(500);
    direction::<Everything>(Side::Server, FrontEnd::Derive).check::<twin::FromServer>(500);
}

#[test]
fn both_ends_of_awkward_ranges_are_exact_at_every_offset() {
    let direction = direction::<offsets::Offsets>(Side::Client, FrontEnd::File);
    let low = [i64::MIN.into(), 0, i64::MIN.into(), 5, 0, 0];
    let high = [i64::MAX.into(), u64::MAX.into(), i64::MAX.into(), 5, 255, 256];
    for (offset, message) in (1_usize..).zip(direction.messages()) {
        for (lead, ends) in [((1 << offset) - 1, low), (0, high)] {
            let values = [Value::Int(lead), Value::Record(ends.map(Value::Int).into())];
            let bytes = direction.encode::<offsets::FromClient>(message, &values).unwrap();
            assert_eq!(bytes.len(), (8 + offset + 3 * 64 + 8 + 9).div_ceil(8));
            assert_eq!(direction.decode::<offsets::FromClient>(&bytes).unwrap(), values);
        }
    }
    assert_eq!(direction.messages().count(), 64);
    direction.check::<offsets::FromClient>(20);
}

/// Entities, the input and table data reach the runtime as bare fields.
fn check_bare<T: Serialize + DeserializeOwned>(
    record: &sendtable_schema::Record,
    json: impl Fn(&[Value]) -> serde_json::Value,
    encode: fn(&T, &mut Vec<u8>) -> Result<(), sendtable::EncodeError>,
    decode: fn(&[u8]) -> Result<T, sendtable::DecodeError>,
) {
    for seed in 0..100 {
        let values = random_values::fields(&mut Rng::with_seed(seed), &record.fields);
        let (mut oracle, mut bytes) = (Oracle::default(), Vec::new());
        let is_valid = oracle.fields(&values, &record.fields).is_some();
        let outcome = encode(&serde_json::from_value(json(&values)).unwrap(), &mut bytes);
        assert_eq!(outcome.is_ok(), is_valid, "{values:?}");
        if is_valid {
            assert_eq!(bytes, oracle.into_bytes());
            let received = dynamic::decode_fields(&record.fields, &bytes).unwrap();
            assert_eq!(json!(decode(&bytes).unwrap()), json(&received));
        }
    }
}

fn check_state<P: Protocol, T: Wire + Serialize + DeserializeOwned>(front_end: FrontEnd) {
    let schema = everything::Everything::schema().unwrap();
    let mut records = schema.entities.iter().chain(&schema.input);
    let record = records.find(|record| record.name == T::WIRE_NAME).unwrap();
    let json = |values: &[Value]| front_end.record(values, record);
    check_bare(record, json, encode_fields::<P, T>, decode_fields::<P, T>);
}

fn check_table<T: Table<Data: Serialize + DeserializeOwned>>(front_end: FrontEnd) {
    let table = &everything::Everything::schema().unwrap().tables[T::INDEX as usize];
    assert_eq!((T::NAME, T::MAX, T::KEEP), (table.name.as_str(), table.max, table.keep));
    let record =
        sendtable_schema::Record { fields: table.data_fields().into(), ..Default::default() };
    let json = |values: &[Value]| front_end.record(values, &record)["data"].clone();
    check_bare(&record, json, encode_data::<T>, decode_data::<T>);
}

#[test]
fn entities_inputs_and_table_data_agree() {
    macro_rules! check {
        ($module:ident, $front_end:expr) => {
            check_state::<$module::Everything, $module::Player>($front_end);
            check_state::<$module::Everything, $module::Crate>($front_end);
            check_state::<$module::Everything, $module::Command>($front_end);
            check_table::<$module::Assets>($front_end);
            check_table::<$module::Names>($front_end);
            check_table::<$module::Settings>($front_end);
        };
    }
    check!(everything, FrontEnd::File);
    check!(twin, FrontEnd::Derive);
}
