//! Plaintext from a peer that holds the keys and follows no rules.

use fastrand::Rng;

use super::super::frame::{self, FrameWriter};
use super::*;

fn number(rng: &mut Rng) -> u64 {
    match rng.u8(..40) {
        0 => rng.u64(..) >> rng.u8(1..64),
        1 => (1 << 63) - 1,
        2 => rng.u64(..200_000),
        _ => rng.u64(..24),
    }
}

/// Bytes that often parse as messages of this channel.
fn stream_bytes(rng: &mut Rng, channel: usize) -> Vec<u8> {
    let byte = |_| if rng.bool() { channel as u8 % 5 } else { rng.u8(..6) };
    (0..12).map(byte).collect::<Vec<_>>()[..rng.usize(..12)].to_vec()
}

fn plausible_packet(rng: &mut Rng) -> Vec<u8> {
    let mut bytes = vec![0; 400];
    let mut out = FrameWriter::new(&mut bytes);
    for _ in 0..rng.u8(1..4) {
        let channel = rng.choice([2, 2, 3, 4, 4, 5, 7, 8]).unwrap();
        match rng.u8(..12) {
            0 => out.message(&stream_bytes(rng, 0)),
            1 => {
                out.numbers(frame::FRAGMENT, &[number(rng), 16, number(rng) % 9]);
                out.counted(&[1; 8][..rng.usize(1..=8)]);
            }
            2 => out.numbers(frame::SKIP, &[4, number(rng), number(rng)]),
            3 => out.numbers(frame::CREDIT, &[3, number(rng)]),
            4 => {
                out.bytes(&[frame::ACK | 1, rng.u8(..12), 0]);
                [number(rng), number(rng) % 3, 0, 0].into_iter().for_each(|it| out.varint(it));
            }
            _ => out.data(channel, number(rng), rng.bool(), &stream_bytes(rng, channel)),
        }
    }
    let len = out.len();
    bytes.truncate(len);
    if rng.u8(..10) == 0 {
        bytes[rng.usize(..len)] = rng.u8(..);
    }
    bytes
}

#[test]
fn no_plaintext_panics() {
    let (mut delivered, mut violations) = (0, 0);
    for seed in 0..15_000 {
        let mut rng = Rng::with_seed(seed);
        let mut side = Side::new(Conditions::default(), seed, false);
        let (mut now, mut next) = (Time::ZERO, 0);
        _ = side.connection.open_transfer("name", None);
        for _ in 0..40 {
            _ = side.connection.send(&[rng.u8(3..5); 600], None);
            side.transmit(now);
            now += MS * rng.u32(..40);
            next += 1 + number(&mut rng) % (1 << 50);
            side.connection.receive(now, next, &plausible_packet(&mut rng), &mut side.replicator);
            side.receive(now, &mut Link::labelled(Conditions::default(), 0));
            if side.connection.is_finished() {
                break;
            }
        }
        delivered += side.messages.len();
        violations += usize::from(matches!(side.close_cause, Some(CloseCause::Violation(_))));
    }
    assert!(delivered > 3000 && violations > 3000, "{delivered} and {violations}");
}

#[test]
fn no_transfer_message_panics() {
    let mut events = 0;
    for seed in 0..3000 {
        let mut rng = Rng::with_seed(seed);
        let mut connection = connection(false);
        _ = connection.open_transfer("name", rng.bool().then_some(4));
        for _ in 0..40 {
            let message = [rng.u8(..5), rng.u8(..2), rng.u8(..3), 0];
            let message = &message[..rng.usize(2..=4)];
            let outcome = match rng.bool() {
                true => connection.transfers.read_control(message),
                false => connection.transfers.read_data(message),
            };
            while let Some(event) = connection.transfers.poll_event() {
                events += 1;
                _ = connection.accept_transfer(event.id());
                _ = connection.write_transfer(event.id(), &[0; 4]);
                _ = connection.read_transfer(event.id(), &mut [0; 4]);
                _ = connection.transfer_progress(event.id());
            }
            if outcome.is_err() && rng.u8(..8) == 0 {
                break;
            }
        }
    }
    assert!(events > 1000, "{events}");
}

/// Feeds packets to a game that never polls, until the connection ends or stops acking.
fn flood(mut write: impl FnMut(u64, &mut FrameWriter<'_>)) -> (Connection, u64) {
    let (mut connection, mut bytes) = (connection(false), [0; 1200]);
    let mut number = 0;
    while number < 20_000 && connection.is_open() && connection.acks.end() == number {
        let mut out = FrameWriter::new(&mut bytes);
        write(number, &mut out);
        let len = out.len();
        connection.receive(Time::ZERO, number, &bytes[..len], &mut MessagesOnly);
        number += 1;
    }
    (connection, number)
}

fn violation(mut connection: Connection) -> Option<Violation> {
    loop {
        if let ConnectionEvent::Ended(CloseCause::Violation(violation)) = connection.poll_event()? {
            return Some(violation);
        }
    }
}

#[test]
fn data_past_the_window_ends_the_connection() {
    let message = [[99].as_slice(), &[ORDERED; 99]].concat();
    let (connection, count) = flood(|number, out| out.data(3, number * 100, false, &message));
    assert_eq!(count, (MAX_SIZE as u64 + (1 << 17)) / 100 + 1);
    assert_eq!(violation(connection), Some("data beyond the window"));
}

#[test]
fn scattered_bytes_stop_being_acked() {
    let (connection, count) = flood(|number, out| out.data(2, 1 + number * 2, true, &[9]));
    assert_eq!((count, connection.is_open()), (1025, true));
}

#[test]
fn overlapping_messages_cannot_multiply() {
    // Each frame starts a message that covers the frames before it.
    let (connection, count) = flood(|number, out| match number {
        0 => out.data(2, 100_000, false, &[UNORDERED; 1000]),
        _ => out.data(2, 100_000 - number * 3, true, &[0xe8, 0x07, UNORDERED]),
    });
    assert!(count < 200, "{count}");
    assert_eq!(violation(connection), Some("messages that overlap"));
}

#[test]
fn unread_and_unfinished_unreliable_messages_are_dropped() {
    let (connection, _) = flood(|number, out| {
        out.message(&[UNRELIABLE; 1000]);
        out.numbers(frame::FRAGMENT, &[number, 2000, 0]);
        out.counted(&[UNRELIABLE]);
    });
    let stats = connection.stats();
    assert_eq!(stats.drops.get(DropReason::Incomplete), 20_000 - 16);
    assert!(stats.channels[0].received.bytes < 1 << 20);
    assert_eq!(stats.channels[0].received.count + stats.drops.get(DropReason::Unread), 20_000);
}

#[test]
fn endless_offers_pile_up_neither_events_nor_answers() {
    let mut transfers = connection(false).transfers;
    let mut offer = |number| {
        let mut message = vec![0];
        sendtable_schema::bits::put_varint::<u64>(number, |byte| message.push(byte));
        transfers.read_control(&[&message[..], &[0]].concat())?;
        message[0] = 4;
        if number < 10_000 { transfers.read_control(&message) } else { Ok(()) }
    };
    assert_eq!((0..20_000).try_for_each(&mut offer), Err("offers that ignore their answers"));
    assert_eq!(std::iter::from_fn(|| transfers.poll_event()).count(), 8);
}

#[test]
fn a_peer_that_never_acks_our_acks_costs_bounded_history() {
    let (mut connection, mut out) = (connection(false), [0; MAX_DATAGRAM_BYTES]);
    for number in 0..20_000 {
        let now = Time::ZERO + MS * 125 * number;
        connection.receive(now, u64::from(number) * 2, &[frame::PING], &mut MessagesOnly);
        while connection.poll_transmit(now, &mut out, &mut MessagesOnly).is_some() {}
    }
    let open = connection.history.numbers();
    assert!(open.start > 0 && open.end - open.start <= 8192);
}

#[test]
fn the_offender_is_told() {
    let mut pair = Pair::new(delayed(), 1);
    pair.b.connection.receive(Time::ZERO, 0, &[0x0f], &mut MessagesOnly);
    pair.ticks(5);
    assert_eq!(pair.b.close_cause, Some(CloseCause::Violation("an unknown frame")));
    assert_eq!(pair.a.close_cause, Some(CloseCause::ViolationReported));
}

#[test]
fn skips_cannot_outrun_the_credit_that_was_sent() {
    // Each would cost a window's worth of work, for a few bytes.
    let (connection, count) = flood(|number, out| {
        for index in 0..2 {
            out.numbers(frame::SKIP, &[4, (2 * number + index) * 100_000, 100_000]);
        }
    });
    assert_eq!((count, violation(connection)), (1, Some("a skip beyond the window")));
}

#[test]
fn a_short_message_takes_nothing_from_the_longer_one_assembled_before_it() {
    let messages = [[UNRELIABLE, 1, 2, 3].as_slice(), &[UNRELIABLE, 4], &[UNRELIABLE, 5, 6, 7, 8]];
    let (mut connection, mut bytes) = (connection(false), [0; 100]);
    for (number, message) in (0..).zip(messages) {
        let mut out = FrameWriter::new(&mut bytes);
        for (offset, byte) in (0..).zip(message) {
            out.numbers(frame::FRAGMENT, &[number, message.len() as u64, offset]);
            out.counted(&[*byte]);
        }
        let len = out.len();
        connection.receive(Time::ZERO, number, &bytes[..len], &mut MessagesOnly);
        assert!(
            matches!(connection.poll_event(), Some(ConnectionEvent::Message(it)) if it == message)
        );
    }
}
