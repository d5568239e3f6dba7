//! The edges of each layout, with pinned bytes.

use std::net::Ipv4Addr;
use std::num::NonZeroU8;

use sendtable::{Codec, Invalid, Wire};
use test_codec::cases::*;

use crate::encoded;

fn refusal(bytes: &[u8]) -> (String, Invalid) {
    let error = FromClient::decode(bytes).unwrap_err();
    (error.field().into(), error.reason())
}

fn send_error(message: impl Into<FromClient>) -> (String, Invalid) {
    let error = message.into().encode(&mut Vec::new()).unwrap_err();
    (error.field().into(), error.reason())
}

#[test]
fn fields_follow_the_id_low_bit_first() {
    let door = FromClient::Door(Door { open: true, key: 5 });
    assert_eq!(encoded(&door), [0, 0b0000_1011]);
    assert_eq!(FromClient::decode(&[0, 0b0000_1011]), Ok(door));
}

#[test]
fn a_one_variant_enum_takes_no_bits() {
    assert_eq!(encoded(&FromClient::Empty(Empty { single: Single::Only })), [8]);
}

#[test]
fn bytes_that_no_encoder_writes_are_refused_by_name() {
    let varint = |groups: &[u8]| [&[2], groups].concat();
    for (bytes, field, reason) in [
        (vec![1, 0, 7], "Level.value", Invalid::OutOfRange),
        (vec![0, 0b0001_0000], "Door", Invalid::Padding),
        (vec![5, 0b1000_0000, 0], "Say.strict", Invalid::Padding),
        (vec![0, 1, 0], "Door", Invalid::TrailingBytes),
        (vec![0], "Door", Invalid::Truncated),
        (vec![], "Door", Invalid::Truncated),
        (vec![200], "FromClient", Invalid::UnknownMessage),
        (vec![9, 3], "Choice.three", Invalid::UnknownVariant),
        (vec![5, 6], "Say.strict", Invalid::TooLong),
        (vec![5, 1, 0xff, 0], "Say.strict", Invalid::Utf8),
        (vec![5, 2, b'a'], "Say.strict", Invalid::Truncated),
        (varint(&[0x81, 0]), "Count.value", Invalid::Varint),
        (varint(&[0x81]), "Count.value", Invalid::Truncated),
        (varint(&[0xff; 11]), "Count.value", Invalid::Varint),
        (varint(&[[0xff; 9].as_slice(), &[2]].concat()), "Count.value", Invalid::Varint),
        (vec![4, 0xff, 0xff, 0xff, 0xff], "Turn.quat", Invalid::NotUnit),
        (vec![10, 0, 0, 0x80, 0x7f, 0, 0, 0, 0], "Raw.finite", Invalid::NotFinite),
        (vec![6; 1001], "Many", Invalid::TooLarge),
    ] {
        assert_eq!(refusal(&bytes), (field.into(), reason), "{bytes:02x?}");
    }
    assert_eq!(FromServer::decode(&[0]).unwrap_err().reason(), Invalid::UnknownMessage);
}

#[test]
fn zero_and_both_ends_of_a_quantised_float_are_exact() {
    for (binary, decimal, double) in [(0.0, 0.0, 0.0), (-512.0, -0.35, -3.3), (512.0, 99.99, 7.7)] {
        let steps = Steps { binary, decimal, double };
        assert_eq!(steps.as_received(), Ok(steps));
    }
}

#[test]
fn a_float_just_outside_its_range_is_refused() {
    let steps = |binary| Steps { binary, decimal: 0.0, double: 0.0 };
    let field = String::from("Steps.binary");
    assert_eq!(send_error(steps(512_f32.next_up())), (field.clone(), Invalid::OutOfRange));
    assert_eq!(send_error(steps((-512_f32).next_down())), (field.clone(), Invalid::OutOfRange));
    assert_eq!(send_error(steps(f32::INFINITY)), (field.clone(), Invalid::OutOfRange));
    assert_eq!(send_error(steps(f32::NAN)), (field, Invalid::NotFinite));
}

#[test]
fn nan_passes_only_where_it_is_allowed() {
    let nan = f32::from_bits(0x7fc0_1234);
    assert_eq!(Raw { finite: 1.0, any: nan }.as_received().unwrap().any.to_bits(), nan.to_bits());
    assert_eq!(
        send_error(Raw { finite: nan, any: 0.0 }),
        ("Raw.finite".into(), Invalid::NotFinite)
    );
    assert_eq!(send_error(Turn { quat: [nan, 0.0, 0.0, 1.0] }).1, Invalid::NotUnit);
    assert_eq!(send_error(Turn { quat: [0.0; 4] }).1, Invalid::NotUnit);
}

#[test]
fn the_identity_rotation_is_exact() {
    let identity = Turn { quat: [0.0, 0.0, 0.0, 1.0] };
    assert_eq!(identity.as_received(), Ok(identity));
}

#[test]
fn a_rotation_and_its_negation_are_one_within_the_documented_error() {
    let mut rng = fastrand::Rng::with_seed(1);
    let random = std::iter::repeat_with(|| [(); 4].map(|()| rng.f32() - 0.5)).take(5000);
    for quat in random.chain([[0.5; 4], [0.5, -0.5, 0.5, -0.5]]) {
        let quat = glam::Quat::from_array(quat).normalize();
        let [turn, negated] = [quat, -quat].map(|it| Turn { quat: it.to_array() });
        let received = glam::Quat::from_array(turn.as_received().unwrap().quat);
        assert_eq!(encoded(&FromClient::Turn(turn)), encoded(&FromClient::Turn(negated)));
        let chord = (received - quat).length().min((received + quat).length());
        assert!(2.0 * chord <= 2.5 / 511.0, "{quat} arrives as {received}");
    }
}

#[test]
fn a_character_that_straddles_the_limit_is_refused_or_cut_whole() {
    let say = |strict: &str, lenient: &str| Say { strict: strict.into(), lenient: lenient.into() };
    assert_eq!(send_error(say("ab𝄞", "")), ("Say.strict".into(), Invalid::TooLong));
    assert_eq!(say("a𝄞", "ab𝄞").as_received(), Ok(say("a𝄞", "ab")));
}

#[test]
fn a_claimed_length_is_checked_before_anything_is_allocated() {
    for bytes in [
        &[6, 0xff, 0xff, 0xff, 0xff, 0][..],
        &[7, 0xff, 0xff, 0xff, 0xff, 0xff],
        &[12, 0xff, 0xff, 0xff, 0xff, 0],
        &[12, 0, 0, 0, 0, 0xff, 0xff, 0xff, 0xff],
    ] {
        let heap = allocation_counter::measure(|| {
            assert_eq!(FromClient::decode(bytes).unwrap_err().reason(), Invalid::Truncated);
        });
        assert_eq!(heap.count_total, 0, "{bytes:02x?}");
    }
}

#[test]
fn lists_of_zero_bit_items_are_no_schema() {
    let schema = r#"
        protocol.name = "Empty"
        type.Inner = { type = "u8", min = 5, max = 5, list = 65535 }
        struct.Outer.fields = [{ name = "items", type = "Inner", list = 65535 }]
    "#;
    let error = sendtable_codegen::__private::parse(schema).unwrap_err().to_string();
    assert!(error.contains("the items take no bits"), "{error}");
}

#[test]
fn a_failed_message_between_two_good_ones_leaves_no_trace() {
    let small = |value| FromClient::Small(Small { first: 0xff, level: Level { value } });
    let mut buffer = Vec::new();
    small(1).encode(&mut buffer).unwrap();
    let error = small(5).encode(&mut buffer).unwrap_err();
    assert!(FromClient::Many(Many { items: vec![1; 125] }).encode(&mut buffer).is_err());
    small(4).encode(&mut buffer).unwrap();
    assert_eq!(buffer, [1, 0xff, 1, 1, 0xff, 4]);
    assert_eq!(error.to_string(), "cannot encode: `Level.value` is outside its range");
}

#[test]
fn a_message_s_own_limit_is_exact() {
    let blob = |len| Blob { bits: sendtable::BitVec::new(), bytes: vec![0; len] };
    let largest = encoded(&FromClient::Blob(blob(991)));
    assert_eq!(largest.len(), 1000);
    assert!(FromClient::decode(&largest).is_ok());
    assert_eq!(send_error(blob(992)), ("Blob".into(), Invalid::TooLarge));
}

#[test]
fn a_user_s_type_may_refuse_what_arrives() {
    let own = Own { count: NonZeroU8::MAX, address: Ipv4Addr::new(192, 0, 2, 1) };
    assert_eq!(encoded(&FromClient::Own(own.clone())), [11, 255, 192, 0, 2, 1]);
    assert_eq!(own.as_received(), Ok(own));
    assert_eq!(refusal(&[11, 0, 192, 0, 2, 1]), ("Own.count".into(), Invalid::Conversion));
    assert_eq!(refusal(&[11, 1, 127, 0, 0, 1]), ("Own.address".into(), Invalid::Conversion));
}

#[test]
fn a_message_without_strings_or_lists_allocates_nothing() {
    let messages = [
        FromClient::Steps(Steps { binary: 1.0, decimal: 2.0, double: 3.0 }),
        FromClient::Turn(Turn { quat: [0.0, 0.0, 0.0, 1.0] }),
        FromClient::Count(Count { value: u64::MAX }),
        FromClient::Choice(Choice { three: Three::C }),
    ];
    let mut buffer = Vec::with_capacity(64);
    let heap = allocation_counter::measure(|| {
        for message in &messages {
            buffer.clear();
            message.encode(&mut buffer).unwrap();
            assert_eq!(FromClient::decode(&buffer).as_ref(), Ok(message));
        }
    });
    assert_eq!(heap.count_total, 0);
}
