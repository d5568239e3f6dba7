//! Whole games on links that are slow, uneven, lossy or changing.

mod changing;
mod contested;
mod recorded;
mod steady;

use std::ops::Range;
use std::time::Duration;

use sendtable::sim::{Conditions, Match, Schedule};
use sendtable::{ClientEvent, Entry, TransferEvent};

use crate::support::matches::*;
use crate::support::protocols::crowded::*;
use crate::support::{client_events, link, ms};

/// What the server sends beside a reliable message in every third tick.
#[derive(Clone, Copy, Debug)]
enum Load {
    /// So many entities, which each change a few bytes in every tick.
    Units(usize),
    /// One such entity and an endless transfer.
    Download,
}

const NEAR_IDLE: Load = Load::Units(1);

impl Load {
    /// More entities than this rate carries.
    fn beyond(kbit: u64) -> Self {
        Self::Units((kbit as usize / 6).max(20))
    }
}

#[derive(Debug)]
struct Outcome {
    /// The median, p95 and p99 of the messages' delay, and the p99 of an entity's age.
    median_ms: u64,
    p95_ms: u64,
    p99_ms: u64,
    age_ms: u64,
    /// What entered the downlink's queue, and the share of datagrams that found it full.
    kbit: u64,
    overflow: f64,
    download_kbit: u64,
    missed_inputs: u64,
}

fn narrow(kbit: u64, round_trip_ms: u64, queue_ms: u64) -> Conditions {
    link(round_trip_ms / 2).bottleneck(kbit * 1000, ms(queue_ms))
}

fn both_ways(schedule: Schedule) -> [Schedule; 2] {
    [schedule.clone(), schedule]
}

/// Plays until the end of `measured_s`.
fn play(seed: u64, [down, up]: [Schedule; 2], load: Load, measured_s: Range<u32>) -> Outcome {
    let mut game = empty_match::<Crowded>(seed);
    let node = game.add_client(client_config(), Conditions::default());
    let node = game.client_node(node);
    game.network.play_downlink(node, down);
    game.network.play_uplink(node, up);
    run_until(&mut game, 1200, |game| {
        while game.server.poll_event().is_some() {}
        game.clients[0].is_synced()
    });
    let peer = game.server.peers()[0];
    let (units, download) = match load {
        Load::Units(count) => (count, None),
        Load::Download => (1, Some(game.server.open_transfer(peer, "map", None).unwrap())),
    };
    let mut unit = Unit { tick: 0, noise: vec![0; 16] };
    let ids = Vec::from_iter((0..units).map(|_| game.server.spawn(unit.clone()).unwrap()));

    let (mut random, mut buffer) = (fastrand::Rng::with_seed(seed), vec![0; 1 << 16]);
    let (mut delays, mut ages, mut downloaded, mut reading) = (Vec::new(), Vec::new(), 0, None);
    let counts = |game: &Match<Crowded>| {
        let stats = game.server.state_stats(peer).expect("the client was disconnected");
        (game.network.downlink_stats(node), stats.missed_inputs)
    };
    let mut before = counts(&game);
    for tick in game.server.tick().0 as u32..60 * measured_s.end {
        if tick == 60 * measured_s.start {
            (delays, ages, downloaded, before) = (Vec::new(), Vec::new(), 0, counts(&game));
        }
        while game.server.poll_input::<Command>(peer).is_some() {}
        unit.tick = tick;
        for &id in &ids {
            random.fill(&mut unit.noise);
            game.server.set(id, unit.clone()).unwrap();
        }
        if tick % 3 == 0 {
            game.server.send(peer, &Ping { tick, score: Entry::NULL }).unwrap();
        }
        while download.is_some_and(|id| game.server.write_transfer(peer, id, &buffer) != Ok(0)) {
            assert!(game.server.is_connected(peer));
        }
        game.tick();

        let (now, client) = (game.network.now(), &mut game.clients[0]);
        for event in client_events(client) {
            match event {
                ClientEvent::Message(FromServer::Ping(ping)) => delays.push(tick - ping.tick),
                ClientEvent::Transfer(TransferEvent::Offered { id, .. }) => {
                    client.accept_transfer(id).unwrap();
                    reading = Some(id);
                }
                _ => {}
            }
        }
        while let Some(bytes @ 1..) =
            reading.map(|id| client.read_transfer(id, &mut buffer).unwrap())
        {
            downloaded += bytes as u64;
        }
        for _ in 0..client.begin_frame(now).ticks_due {
            client.send_input(&Command { serial: tick }).unwrap();
        }
        ages.push(tick - client.get(ids[tick as usize % units]).map_or(0, |unit| unit.tick));
    }

    let (after, span_ms) = (counts(&game), 1000 * measured_s.len() as u64);
    let sent = after.0.sent_datagrams - before.0.sent_datagrams;
    let overflow = (after.0.overflowed - before.0.overflowed) as f64 / sent as f64;
    let sent_bits = 8 * (after.0.sent_wire_bytes() - before.0.sent_wire_bytes());
    Outcome {
        median_ms: percentile_ms(&mut delays, 50),
        p95_ms: percentile_ms(&mut delays, 95),
        p99_ms: percentile_ms(&mut delays, 99),
        age_ms: percentile_ms(&mut ages, 99),
        kbit: (sent_bits as f64 * (1.0 - overflow)) as u64 / span_ms,
        overflow,
        download_kbit: 8 * downloaded / span_ms,
        missed_inputs: after.1 - before.1,
    }
}

fn percentile_ms(ticks: &mut [u32], percent: usize) -> u64 {
    ticks.sort_unstable();
    u64::from(ticks[(ticks.len() - 1) * percent / 100]) * 1000 / 60
}

/// Asserts that a load takes 70% of the link, and adds at most 100 ms and two packets' time to the
/// messages' p99.
#[track_caller]
fn assert_fills_without_delay(
    schedule: Schedule,
    kbit: u64,
    load: Load,
    measured_s: Range<u32>,
) -> Outcome {
    let [alone, loaded] = [NEAR_IDLE, load]
        .map(|load| play(1, both_ways(schedule.clone()), load, measured_s.clone()));
    let most_ms = alone.p99_ms + 100 + 2 * 1200 * 8 / kbit;
    assert!(
        loaded.p99_ms <= most_ms && loaded.kbit * 10 >= kbit * 7,
        "{load:?} on {schedule:?}:\n{loaded:?}\nagainst {alone:?}"
    );
    loaded
}

fn seconds(count: u64) -> Duration {
    Duration::from_secs(count)
}
