//! The example packets of docs/wire/frames.md. tests/transport checks that the page agrees.

use sendtable_schema::{hex, parse_hex};

use super::*;

fn transmit(connection: &mut Connection, at_ms: u32, replicator: &mut dyn Replicator) -> String {
    let mut out = [0; MAX_DATAGRAM_BYTES];
    let packet = connection.poll_transmit(Time::ZERO + MS * at_ms, &mut out, replicator).unwrap();
    hex(&out[..packet.len])
}

fn receive(connection: &mut Connection, number: u64, frames: &str) -> Vec<Vec<u8>> {
    connection.receive(Time::ZERO, number, &parse_hex(&bare(frames)).unwrap(), &mut MessagesOnly);
    assert!(connection.is_open());
    std::iter::from_fn(|| match connection.poll_event()? {
        ConnectionEvent::Message(message) => Some(message.to_vec()),
        _ => None,
    })
    .collect()
}

fn bare(frames: &str) -> String {
    frames.replace(' ', "")
}

#[test]
fn a_tick_is_one_packet() {
    let mut connection = connection(false);
    for number in [0, 1, 2, 5, 6] {
        receive(&mut connection, number, "01");
    }
    connection.send(&[UNRELIABLE, 0xaa], None).unwrap();
    connection.send(&[ORDERED, 0xbb], None).unwrap();
    connection.send(&[ORDERED, 0xcc, 0xdd], None).unwrap();
    connection.send(&[UNORDERED], None).unwrap();
    let mut replicator =
        MockReplicator { state_frames_due: 1, state_bytes: 2, ..MockReplicator::default() };
    assert_eq!(
        transmit(&mut connection, 5, &mut replicator),
        bare("41060014010102 60020000 8200aa 2300070203bb0303ccdd 3200020102"),
    );
}

#[test]
fn format_2_shortens_an_ack_of_one_run_and_a_last_state_frame() {
    for (format, frames) in
        [(PacketFormat::V1, "4002001402 60020000"), (PacketFormat::V2, "12020014 070000")]
    {
        let mut connection = connection_in(format, false);
        (0..3).for_each(|number| _ = receive(&mut connection, number, "01"));
        let mut replicator =
            MockReplicator { state_frames_due: 1, state_bytes: 2, ..MockReplicator::default() };
        assert_eq!(transmit(&mut connection, 5, &mut replicator), bare(frames));
    }
    for frames in ["10000000", "070000"] {
        let mut connection = connection_in(PacketFormat::V1, false);
        connection.receive(
            Time::ZERO,
            0,
            &parse_hex(frames).unwrap(),
            &mut MockReplicator::default(),
        );
        assert!(!connection.is_open(), "format 1 has no frame {frames}");
    }
}

#[test]
fn fragments_join_in_any_order() {
    let mut connection = connection(false);
    assert!(receive(&mut connection, 1, "0207040202bbcc").is_empty());
    assert_eq!(receive(&mut connection, 0, "020704000200aa"), [[0, 0xaa, 0xbb, 0xcc]]);
}

#[test]
fn a_skip_fills_the_place_of_a_superseded_value() {
    let mut connection = connection(false);
    assert_eq!(receive(&mut connection, 1, "04040003 3403030204ee"), [[LATEST, 0xee]]);
    assert!(receive(&mut connection, 0, "3400030204dd").is_empty());
}

#[test]
fn reading_earns_credit() {
    let mut pair = Pair::new(Conditions::default(), 1);
    for _ in 0..2 {
        pair.a.connection.send(&[ORDERED; 16_382], None).unwrap();
    }
    while pair.b.messages.len() < 2 {
        pair.ticks(1);
    }
    let packet = transmit(&mut pair.b.connection, 1000, &mut MessagesOnly);
    assert!(packet.ends_with(&bare("0303a09c0b")), "{packet}");
}

#[test]
fn an_offer_a_keep_alive_and_a_close() {
    let mut connection = connection(false);
    assert_eq!(transmit(&mut connection, 1000, &mut MessagesOnly), bare("01"));
    connection.open_transfer("map", Some(300)).unwrap();
    assert_eq!(transmit(&mut connection, 1010, &mut MessagesOnly), bare("270008070000ad026d6170"));
    connection.abort(b"bye");
    assert_eq!(transmit(&mut connection, 1020, &mut MessagesOnly), bare("0503627965"));
}

#[test]
fn a_second_ack_in_a_packet_is_a_violation() {
    const ACK_OF_FIRST: [u8; 5] = [0x40, 0, 0, 0, 0];
    for (count, close_cause) in
        [(1, None), (2, Some(CloseCause::Violation("two acks in one packet")))]
    {
        let mut side = Side::new(delayed(), 0, false);
        side.connection.send(&[ORDERED], None).unwrap();
        side.transmit(Time::ZERO);
        side.connection.receive(Time::ZERO, 0, &ACK_OF_FIRST.repeat(count), &mut side.replicator);
        side.receive(Time::ZERO, &mut Link::labelled(delayed(), 0));
        assert_eq!(side.close_cause, close_cause);
    }
}
