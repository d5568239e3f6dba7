//! The declarations of `lobby.toml`, most of which JSON cannot carry into a generated type.

use std::collections::{BTreeMap, BTreeSet};
use std::fmt::Debug;
use std::time::Duration;

use codec_twin::lobby as twin;
use fastrand::Rng;
use sendtable::{Codec, Invalid, Protocol, Wire};
use sendtable_schema::tree::{Data, Pair};
use sendtable_schema::{Detail, Side, Value, dynamic, export, to_toml};
use test_codec::lobby::*;

use crate::agreement::damaged;
use crate::encoded;
use crate::oracle::{Oracle, is_close};

fn numbers() -> Numbers {
    Numbers {
        seat: LAST_SEAT,
        credit: -16,
        reach: -REACH,
        buttons: Buttons::JUMP | Buttons::ON_GROUND,
        team: Team::Blue,
        account: u128::MAX - 1,
        balance: i128::MIN,
        uptime: Duration::new(3, 7),
        round: Duration::from_millis(1249),
        ping: Duration::from_secs(9),
    }
}

/// The fields of a client's message, in the JSON form.
fn shown(message: impl Into<FromClient>) -> String {
    let schema = Lobby::schema().unwrap();
    let bytes = encoded(&message.into());
    let (message, values) = dynamic::decode_message(&schema, Side::Client, &bytes).unwrap();
    let tree = Value::fields_to_tree(&values, &message.record.fields);
    assert_eq!(Value::fields_from_tree(&tree, &message.record.fields), Ok(values));
    let text = to_toml(&Data::Map(vec![Pair::new("protocol", tree)]).into());
    format!("{{ {} }}", Vec::from_iter(text.lines().skip(1)).join(", "))
}

#[test]
fn both_front_ends_and_the_export_give_one_pinned_canonical_form() {
    let [file, derived] = [Lobby::schema(), twin::Lobby::schema()].map(Result::unwrap);
    assert_eq!(file.canonical(), include_str!("../../schemas/lobby.txt").replace('\r', ""));
    assert_eq!(derived.canonical(), file.canonical());
    for schema in [file, derived] {
        let text = to_toml(&export(&schema, Detail::Full));
        let again = sendtable_codegen::__private::parse(&text).unwrap();
        assert_eq!(again.canonical(), schema.canonical());
        let team = again.enums.iter().find(|it| it.name == "Team").unwrap();
        assert_eq!(Vec::from_iter(team.variants.iter().map(|it| it.value)), [-1, 0, 8]);
        let seat = &again.message_named("Numbers").unwrap().record.fields[0];
        assert_eq!(seat.default, Some(Value::Int(4)));
    }
}

/// Whether the bytes decode, which they must do alike in `M` and by the schema.
fn decodes_alike<M: Codec + Debug>(
    schema: &sendtable_schema::Schema,
    side: Side,
    bytes: &[u8],
) -> bool {
    let driven =
        |bytes: &[u8]| dynamic::decode_message(schema, side, bytes).map(|it| Value::Record(it.1));
    match (M::decode(bytes), driven(bytes)) {
        (Ok(typed), Ok(values)) => {
            assert!(is_close(&driven(&encoded(&typed)).unwrap(), &values), "{typed:?}");
            true
        }
        (Err(_), Err(_)) => false,
        (typed, values) => panic!("{bytes:02x?}\n{typed:?}\n{values:?}"),
    }
}

fn check<File: Codec + Debug, Derived: Codec + Debug>(side: Side) {
    let (schema, rng) = (Lobby::schema().unwrap(), &mut Rng::with_seed(1));
    let decodes = |bytes: &[u8]| {
        decodes_alike::<File>(&schema, side, bytes) & decodes_alike::<Derived>(&schema, side, bytes)
    };
    for message in schema.messages.iter().filter(|it| it.from.includes(side)) {
        let mut accepted = 0;
        for _ in 0..600 {
            let values = random_values::fields(rng, &message.record.fields);
            let (mut oracle, mut bytes) = (Oracle::default(), Vec::new());
            oracle.put(message.id.into(), schema.id_bits);
            let is_valid = oracle.fields(&values, &message.record.fields).is_some();
            let outcome = dynamic::encode_message(&schema, message, &values, &mut bytes);
            assert_eq!(outcome.is_ok(), is_valid, "{outcome:?} for {values:?}");
            if is_valid {
                accepted += 1;
                assert_eq!(bytes, oracle.into_bytes());
                assert!(decodes(&bytes) && !decodes(&bytes[..rng.usize(..bytes.len())]));
                (0..4).for_each(|_| _ = decodes(&damaged(rng, &bytes)));
            }
        }
        assert!(accepted > 200, "{} is seldom valid", message.record.name);
    }
}

#[test]
fn the_three_codecs_agree() {
    check::<FromClient, twin::FromClient>(Side::Client);
    check::<FromServer, twin::FromServer>(Side::Server);
}

#[test]
fn values_have_their_json_form() {
    assert_eq!(
        shown(numbers()),
        "{ seat = 7, credit = -16, reach = -12.5, buttons = [\"Jump\", \"OnGround\"], team = \"Blue\", \
         account = \"340282366920938463463374607431768211454\", \
         balance = \"-170141183460469231731687303715884105728\", \
         uptime = 3.000000007, round = 1.2, ping = 1.0 }"
    );
    let collections = Collections {
        lead: 1,
        items: BTreeMap::from([(9, 90), (2, 20)]),
        labels: BTreeMap::from([("a".into(), "b".into())]),
        cells: BTreeSet::from([Cell { row: 3, team: Team::Red }]),
        bags: Some(BTreeMap::from([(Team::Spectator, Bag::from([(true, 5)]))])),
    };
    assert_eq!(
        shown(collections),
        "{ lead = 1, items = [[2, 20], [9, 90]], labels = [[\"a\", \"b\"]], \
         cells = [{ row = 3, team = \"Red\" }], bags = [[\"Spectator\", [[true, 5]]]] }"
    );
}

#[test]
fn constants_and_variants_have_their_rust_types() {
    let constants: (u32, u8, f32, i32) = (SEATS, LAST_SEAT, REACH, DEBT);
    assert_eq!(constants, (8, 7, 12.5, -16));
    assert_eq!([Team::Spectator as i8, Team::Red as i8, Team::Blue as i8], [-1, 0, 8]);
    assert_eq!([8, 1].map(Team::try_from), [Ok(Team::Blue), Err(1)]);
}

#[test]
fn flags_hold_only_their_named_bits() {
    assert_eq!((twin::Buttons::JUMP | twin::Buttons::ON_GROUND).bits(), 0b101);
    let mut buttons = !Buttons::FIRE;
    assert_eq!((buttons.bits(), Buttons::all().bits()), (0b101, 0b111));
    assert!(buttons.contains(Buttons::JUMP) && !buttons.contains(Buttons::all()));
    buttons.set(Buttons::JUMP, false);
    buttons ^= Buttons::ON_GROUND;
    assert!(buttons.is_empty() && !buttons.intersects(Buttons::all()));
    assert_eq!([2, 8].map(Buttons::from_bits), [Some(Buttons::FIRE), None]);
    assert_eq!(twin::Buttons(8).as_received().unwrap_err().reason(), Invalid::OutOfRange);
}

#[test]
fn what_does_not_fit_is_refused_by_name() {
    let long = Numbers { round: Duration::from_secs(601), ..numbers() };
    assert_eq!(long.as_received().unwrap_err().field(), "Numbers.round");
    let endless = Numbers { uptime: Duration::MAX, ..numbers() };
    assert_eq!(endless.as_received().unwrap_err().field(), "Numbers.uptime");
    assert_eq!(twin::Sit { seat: 8 }.as_received().unwrap_err().field(), "Sit.seat");

    let schema = Lobby::schema().unwrap();
    let mut twice = Oracle::default();
    twice.put(schema.message_named("Collections").unwrap().id.into(), schema.id_bits);
    for (value, bits) in [(0, 3), (2, 4), (7, 16), (1, 32), (7, 16), (2, 32), (0, 6)] {
        twice.put(value, bits);
    }
    let error = FromClient::decode(&twice.into_bytes()).unwrap_err();
    assert_eq!((error.field(), error.reason()), ("Collections.items", Invalid::DuplicateKey));
}

#[test]
fn two_schemas_share_the_types_of_an_include() {
    use sendtable::Entity;
    use test_codec::{dungeon, market};

    let item = |gold| market::Item { slot: market::Slot::Hand, gold };
    let hero = |item| dungeon::Hero { item, worn: [market::Slot::Head].into() };
    let mut blended = hero(market::Offer { item: item(0) }.item);
    blended.blend(&hero(item(dungeon::MAX_GOLD as u16)), 0.5);
    assert_eq!(blended.as_received(), Ok(hero(item(500))));
}
