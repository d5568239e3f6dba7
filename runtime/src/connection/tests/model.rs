//! Random traffic of every delivery and size under random faults.

use fastrand::Rng;

use super::*;

fn message(id: u8, serial: u32, len: usize) -> Vec<u8> {
    let mut bytes = vec![id];
    bytes.extend(serial.to_le_bytes());
    bytes.extend((5..len).map(|index| (index as u32 * 31 + serial) as u8));
    bytes
}

fn serial(message: &[u8]) -> usize {
    u32::from_le_bytes(message[1..5].try_into().unwrap()) as usize
}

fn faults(rng: &mut Rng) -> Conditions {
    let mut conditions = Conditions::default()
        .delay(MS * rng.u32(1..80))
        .jitter(MS * rng.u32(..20))
        .loss(rng.f64() * 0.3)
        .bursts(1.0 + rng.f64() * 3.0)
        .duplication(0.05)
        .reordering(rng.f64() * 0.3, MS * 60);
    if rng.u8(..4) == 0 {
        conditions = conditions.size_limit(rng.usize(508..1400));
    }
    if rng.u8(..4) == 0 {
        conditions = conditions.bottleneck(rng.u64(500_000..5_000_000), MS * rng.u32(5..200));
    }
    conditions
}

fn check(sent: &[Vec<u8>], received: &[Vec<u8>], seed: u64) {
    for message in received {
        assert!(*message == sent[serial(message)], "seed {seed}: a changed message");
    }
    let of = |all: &[Vec<u8>], ids: &[u8]| -> Vec<_> {
        all.iter().filter(|it| ids.contains(&it[0])).map(|it| serial(it)).collect()
    };
    let sorted = |mut serials: Vec<usize>| {
        serials.sort_unstable();
        serials
    };
    let rises = |serials: &[usize]| serials.is_sorted_by(|low, high| low < high);
    let both = |id| [id, id + 5];
    assert!(rises(&sorted(of(received, &both(UNRELIABLE)))), "seed {seed}");
    assert_eq!(of(received, &both(ORDERED)), of(sent, &both(ORDERED)), "seed {seed}");
    assert_eq!(sorted(of(received, &both(UNORDERED))), of(sent, &both(UNORDERED)), "seed {seed}");
    for id in both(SEQUENCED).into_iter().chain(both(LATEST)) {
        assert!(rises(&of(received, &[id])), "seed {seed}, id {id}");
    }
    for id in both(LATEST) {
        assert_eq!(of(received, &[id]).last(), of(sent, &[id]).last(), "seed {seed}");
    }
}

#[test]
fn every_delivery_keeps_its_promise_and_everything_settles() {
    for seed in 0..200 {
        let mut rng = Rng::with_seed(seed);
        let mut pair = Pair::new(faults(&mut rng), seed);
        let mut sent = Vec::new();
        for _ in 0..150 {
            for _ in 0..rng.u8(..6) {
                let largest = [40, 40, 40, 300, 300, 1500, 1500, 6000][rng.usize(..8)];
                let message = message(rng.u8(..10), sent.len() as u32, rng.usize(5..largest));
                pair.a.connection.send(&message, Some(DependencyToken(sent.len() as u64))).unwrap();
                sent.push(message);
            }
            pair.a.replicator.state_frames_due = rng.usize(..2);
            pair.a.replicator.state_bytes = rng.usize(..1500);
            pair.a.replicator.dependency_state =
                rng.choice([DependencyState::Blocked, DependencyState::Pending]);
            pair.a.replicator.dependency_state.take_if(|_| rng.u8(..8) > 0);
            if seed % 2 == 0 { pair.ticks(1) } else { pair.run_on_deadlines(TICK) }
        }
        pair.a.replicator.dependency_state = None;
        pair.run_on_deadlines(MS * 60_000);
        check(&sent, &pair.b.messages, seed);

        let replicator = &mut pair.a.replicator;
        replicator.released.sort_by_key(|dependency| dependency.0);
        assert!(
            replicator.released.iter().map(|dependency| dependency.0).eq(0..sent.len() as u64),
            "seed {seed}"
        );
        let mut settled = [&replicator.acked[..], &replicator.lost[..]].concat();
        settled.sort_unstable();
        assert_eq!(settled, replicator.written, "seed {seed}");
        assert!(replicator.acked.iter().all(|number| pair.b.replicator.read.contains(number)));
        assert_eq!((&pair.a.close_cause, &pair.b.close_cause), (&None, &None), "seed {seed}");
    }
}

#[test]
fn a_stream_gets_no_copies_however_long_it_stalls() {
    let side = |seed| Side::new(delayed(), seed, true);
    let mut pair = Pair { now: Time::ZERO, a: side(0), b: side(1) };
    let mut sent = Vec::new();
    for tick in 0..400 {
        pair.set_conditions(delayed().delay(MS * if tick == 100 { 3000 } else { 30 }));
        sent.push(message(ORDERED, tick, 50));
        pair.a.connection.send(&sent[tick as usize], None).unwrap();
        pair.ticks(1);
    }
    pair.ticks(60);
    assert_eq!(pair.b.messages, sent);
    let stats = pair.a.connection.stats();
    assert_eq!((stats.resent_bytes, stats.redundant_bytes, stats.lost_packets), (0, 0, 0));
}

#[test]
fn a_quiet_connection_wakes_seldom_and_notices_silence() {
    let mut pair = Pair::new(delayed(), 1);
    pair.run_on_deadlines(MS * 60_000);
    assert!((60..=125).contains(&pair.a.link.stats().sent_datagrams));
    pair.set_conditions(delayed().loss(1.0));
    pair.run_on_deadlines(MS * 18_000);
    assert_eq!(pair.a.close_cause, None);
    pair.run_on_deadlines(MS * 2_100);
    assert_eq!((&pair.a.close_cause, pair.a.deadline()), (&Some(CloseCause::TimedOut), None));
}

#[test]
fn both_sides_may_close_at_once_under_loss() {
    for seed in 0..30 {
        let mut pair = Pair::new(delayed().loss(0.3), seed);
        pair.a.connection.close(b"a");
        pair.b.connection.close(b"b");
        assert_eq!(pair.a.connection.send(&[ORDERED], None), Err(QueueError::Closed));
        pair.run_on_deadlines(MS * 3000);
        for side in [pair.a, pair.b] {
            assert_eq!(side.close_cause, Some(CloseCause::Local), "seed {seed}");
            assert!(side.connection.is_finished());
        }
    }
}
