//! The match as its client recorded it.

use std::collections::BTreeSet;
use std::io::Cursor;

use sendtable::__tools::demo::{DemoEvent, Inspector};
use sendtable::{DemoOrigin, Playback, Tick};

use crate::formats::link::Traffic;
use crate::formats::showcase::packets::play;
use crate::formats::showcase::script::{START, TICK_RATE, is_dead};
use crate::formats::showcase::witness::Witness;
use crate::support::protocols::showcase::{Hero, Showcase};

/// Never replace this file; a new format adds another.
const FORMAT_1: &[u8] = include_bytes!("../../../../../formats/fixtures/format-1.demo");

const RESERVED: u8 = 200;
const END_BYTES: usize = 29;

fn record(kind: u8, tick: &[u8], body: &[u8]) -> Vec<u8> {
    let head = [&[kind][..], &(body.len() as u32).to_le_bytes(), tick].concat();
    [&head[..], body].map(|part| [part, &crc32c::crc32c(part).to_le_bytes()].concat()).concat()
}

/// Puts a record of a reserved kind, which no recorder writes yet, before the index.
fn with_reserved_record(demo: &[u8]) -> Vec<u8> {
    let (rest, end) = demo.split_at(demo.len() - END_BYTES);
    let (tick, index_at) = (&end[5..13], u64::from_le_bytes(end[17..25].try_into().unwrap()));
    let (frames, index) = rest.split_at(index_at as usize);
    let reserved = record(RESERVED, tick, b"from a later release");
    let end = record(end[0], tick, &(index_at + reserved.len() as u64).to_le_bytes());
    [frames, &reserved, index, &end].concat()
}

fn watch(demo: &[u8]) -> Witness {
    let mut playback = Playback::<Showcase, _>::open(Cursor::new(demo)).unwrap();
    let mut witness = Witness::default();
    for tick in START..=playback.info().last_tick.0 {
        playback.play_to(Tick(tick)).unwrap();
        while let Some(event) = playback.client_mut().poll_event() {
            witness.hear(playback.client(), event);
        }
        witness.look(playback.client());
    }
    witness
}

#[test]
fn the_committed_demo_plays_what_its_client_saw() {
    let anyone = r#"Say(Say { text: "anyone?" })"#;
    watch(FORMAT_1)
        .assert_complete(&[r#"Say(Say { text: "before any level" })"#, anyone, anyone], &[]);
}

#[test]
fn the_committed_demo_seeks_to_either_side_of_its_keyframe() {
    let mut playback = Playback::<Showcase, _>::open(Cursor::new(FORMAT_1)).unwrap();
    let info = playback.info();
    assert_eq!((info.format, info.origin, info.tick_rate), (1, DemoOrigin::Client, TICK_RATE));
    assert!(info.is_complete);
    for (t, level) in [(84, "roof"), (30, "cellar"), (70, "cellar")] {
        playback.seek(Tick(START + t)).unwrap();
        let client = playback.client();
        Witness::default().look(client);
        assert_eq!(client.get_with_tick(client.ids::<Hero>()[0]).unwrap().1, Tick(START + t));
        assert_eq!(client.level().unwrap().name, level);
    }
}

#[test]
fn the_committed_demo_has_every_record_and_operation() {
    let (mut kinds, mut rest) = (BTreeSet::new(), &FORMAT_1[16..]);
    while let [kind, a, b, c, d, ..] = *rest {
        kinds.insert(kind);
        rest = &rest[21 + u32::from_le_bytes([a, b, c, d]) as usize..];
    }
    assert_eq!(kinds, [1, 2, 3, 4, 5, RESERVED].into());

    let mut inspector = Inspector::open(Cursor::new(FORMAT_1)).unwrap();
    let (mut operations, mut ticks) = (BTreeSet::new(), Vec::new());
    let mut note = |event: DemoEvent<'_>, bits| {
        operations.insert(match event {
            DemoEvent::Change { .. } => 0,
            DemoEvent::Message(_) => 2,
            DemoEvent::Spawn { .. } => 3,
            DemoEvent::Despawn { .. } => 4,
            DemoEvent::Hide { .. } => 5,
            DemoEvent::Entry { .. } if bits > 0 => 6,
            // The first entry of a copy pays for the others.
            DemoEvent::Entry { .. } => 7,
            DemoEvent::Level { .. } => 8,
            DemoEvent::Loaded => 9,
            DemoEvent::Synced => 10,
        });
    };
    while let Some(frame) =
        inspector.next_frame(u64::MAX, &mut |it| note(it.event, it.bits)).unwrap()
    {
        ticks.push(frame.tick);
    }
    assert_eq!(operations, [0, 2, 3, 4, 5, 6, 7, 8, 9, 10].into());
    assert!(ticks.windows(2).any(|pair| pair[0] == pair[1]), "no tick has two frames");
}

#[test]
fn todays_demo_shows_what_its_client_saw() {
    let session = play(Traffic::Live(is_dead));
    let demo = with_reserved_record(&session.demo);
    assert_eq!(watch(&demo).seen, session.guest.witness.seen);
}
