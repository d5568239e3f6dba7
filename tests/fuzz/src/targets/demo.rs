//! Demos whose checksums are right: opened, played, sought in and inspected.

use std::fs;
use std::io::Cursor;

use fastrand::Rng;
use sendtable::__tools::Samples;
use sendtable::__tools::demo::{DemoEvent, Inspector, Item};
use sendtable::{ClientConfig, Playback, Protocol, ServerConfig, Tick, Time};
use sendtable_schema::{Value, dynamic};

use crate::game::{
    Cast, GENTLE_ACTIONS, Game, Host, MAX_STATE_BYTES, SKIRMISH, V1, V3, Viewer, WIDE,
};
use crate::input::{self, Step, step};
use crate::net::{TICK, checksummed};
use crate::protocols::wide::Wide;
use crate::{Target, repository};

/// A world may take 512 MiB, and a seek holds two.
pub const TARGET: Target = Target { name: "demo", run, seeds, max_bytes: 1280 << 20 };

const MAGIC: &[u8] = b"\x89STDEM\r\n";
const KEYFRAME: u8 = 3;
const INDEX: u8 = 4;
const END: u8 = 5;
/// Not a kind of record: the payload goes into the file as it is.
const RAW: u8 = 0;

/// Flags of the first step.
const FINISHED: u8 = 1;
const BARE: u8 = 2;
const FORMAT_1: u8 = 4;

/// The first step's operation chooses the build that plays, and its payload where to seek.
fn run(input: &[u8]) {
    let mut steps = input::steps(input);
    let Some(first) = steps.next() else { return };
    let demo = assemble(first.argument, steps);
    let seeks = &first.payload[..first.payload.len().min(4)];
    match first.operation % 5 {
        0 => _ = play(&WIDE, &demo, seeks),
        1 => _ = play(&V3, &demo, seeks),
        2 => _ = play(&SKIRMISH, &demo, seeks),
        3 => _ = inspect(&demo, seeks),
        _ => train(&demo),
    }
}

/// Each step is a record: its kind, the ticks since the last one, and its body.
fn assemble<'a>(flags: u8, steps: impl Iterator<Item = Step<'a>>) -> Vec<u8> {
    let append = |demo: &mut Vec<u8>, kind: u8, tick: u64, body: &[u8]| {
        let head = [&[kind], &(body.len() as u32).to_le_bytes()[..], &tick.to_le_bytes()].concat();
        demo.extend([checksummed(&head), checksummed(body)].concat());
    };
    let preamble = [MAGIC, &[if flags & FORMAT_1 == 0 { 2 } else { 1 }, 0, 0, 0]].concat();
    let mut demo = if flags & BARE == 0 { checksummed(&preamble) } else { Vec::new() };
    let (mut tick, mut index) = (0_u64, Vec::new());
    for Step { operation, argument, payload } in steps {
        // The last 64 values reach every size of tick, and wrap round to earlier ones.
        tick = tick.wrapping_add(argument.checked_sub(192).map_or(argument.into(), |it| !0 >> it));
        if operation == KEYFRAME {
            index.extend([tick, demo.len() as u64].map(u64::to_le_bytes).concat());
        }
        match operation {
            RAW => demo.extend(payload),
            kind => append(&mut demo, kind, tick, payload),
        }
    }
    if flags & FINISHED != 0 {
        let offset = demo.len() as u64;
        append(&mut demo, INDEX, tick, &index);
        append(&mut demo, END, tick, &offset.to_le_bytes());
    }
    demo
}

/// The steps that a real demo's records come from, but for its index and its end.
fn disassemble(demo: &[u8]) -> Vec<Vec<u8>> {
    let (mut parts, mut rest, mut last_tick) = (Vec::new(), &demo[16..], 0);
    while rest[0] != INDEX {
        let len = u32::from_le_bytes(rest[1..5].try_into().unwrap()) as usize;
        let tick = u64::from_le_bytes(rest[5..13].try_into().unwrap());
        parts.push(step(rest[0], (tick - last_tick).try_into().unwrap(), &rest[17..17 + len]));
        (rest, last_tick) = (&rest[21 + len..], tick);
    }
    parts
}

fn tick_at(place: u8, first: Tick, last: Tick) -> u64 {
    first.0 + (last.0 - first.0) * u64::from(place) / 255
}

/// Returns `None` after any error.
fn play<P: Protocol>(cast: &'static Cast<P>, demo: &[u8], seeks: &[u8]) -> Option<()> {
    let config = ClientConfig::default().max_state_bytes(MAX_STATE_BYTES);
    let opened = Playback::<P, _>::with_config(Cursor::new(demo), config);
    let mut playback = opened.map_err(|error| error.to_string()).ok()?;
    let (mut viewer, info) = (Viewer::new(cast), playback.info().clone());
    info.duration();
    let mut look = |playback: &mut Playback<P, _>| {
        viewer.poll(playback.client_mut());
        playback.client_mut().begin_frame(Time::ZERO);
        viewer.read(playback.client());
    };
    let mut outcome = Some(());
    for _ in 0..6 {
        outcome = outcome.and(playback.advance(TICK * 5 / 2).ok());
        look(&mut playback);
    }
    // Each round plays a frame at least, and a frame takes two bytes.
    for round in 0.. {
        outcome = outcome.and(playback.play_to(Tick(u64::MAX)).ok());
        look(&mut playback);
        if playback.is_finished() {
            break;
        }
        assert!(round < demo.len(), "it never finishes");
    }
    for &place in seeks {
        let tick = Tick(tick_at(place, info.first_tick, info.last_tick));
        outcome = outcome.and(playback.seek(tick).and(playback.advance(TICK / 2)).ok());
        if place % 2 == 0 {
            look(&mut playback);
        }
    }
    for group in playback.groups().into_iter().take(seeks.len().min(2)) {
        outcome = outcome.and(playback.view_as(group).and(playback.advance(TICK)).ok());
    }
    look(&mut playback);
    outcome
}

fn train(demo: &[u8]) {
    let mut samples = Samples::new(Wide::versions().unwrap()).unwrap();
    _ = samples.add_demo(Cursor::new(demo), &mut |_, _| {});
    samples.train(&mut |_, _| {});
}

fn inspect(demo: &[u8], seeks: &[u8]) -> Option<()> {
    let mut inspector = Inspector::open(Cursor::new(demo)).ok()?;
    let (schema, info) = (inspector.schema(), inspector.info().clone());
    let read = |inspector: &mut Inspector<_>| {
        let mut visit = |item: Item<'_>| {
            assert!(item.field_bits.iter().sum::<u64>() <= item.bits);
            if let DemoEvent::Spawn { kind, fields, .. } | DemoEvent::Change { kind, fields, .. } =
                item.event
            {
                let declared = &schema.entities[kind].fields;
                _ = dynamic::decode_fields(declared, fields)
                    .map(|it| Value::fields_to_tree(&it, declared));
            }
        };
        while inspector.next_frame(u64::MAX, &mut visit).ok()?.is_some() {}
        Some(())
    };
    let outcome = read(&mut inspector);
    let Some(&place) = seeks.first() else { return outcome };
    inspector.skip_to(tick_at(place, info.first_tick, info.last_tick)).ok()?;
    outcome.and(read(&mut inspector))
}

/// At two ticks a second, keyframes come early.
fn record<P: Protocol>(cast: &'static Cast<P>, seed: u64) -> Vec<u8> {
    let mut host = Host::new(cast, ServerConfig::default().tick_rate(2));
    let (recorder, mut rng) = (host.server.record(Vec::new()), Rng::with_seed(seed));
    // Enough new entries at once to be compressed.
    (0..17 * (seed % 2)).for_each(|it| cast.tables[0].intern(&mut host.server, &it.to_string(), 0));
    for tick in 0..14 {
        host.act(rng.u8(4..GENTLE_ACTIONS), rng.u8(..));
        host.act(6, rng.u8(..));
        host.act(if tick % 5 == 0 { 0 } else { 7 }, rng.u8(..));
        host.tick(Time::ZERO);
    }
    recorder.finish().unwrap()
}

fn seeds() -> Vec<Vec<u8>> {
    let fixture = fs::read(repository::path("tests/demo/fixtures/format-1.demo")).unwrap();
    let mut seeds = vec![input::join(&[step(2, BARE, &[]), step(RAW, 0, &fixture)])];
    let mut demos = vec![(2, fixture)];
    for seed in 0..4 {
        demos.extend([(0, record(&WIDE, seed)), (1, record(&V1, seed)), (1, record(&V3, seed))]);
        demos.push((2, record(&SKIRMISH, seed)));
    }
    for (build, demo) in demos {
        let (records, seeks) = (input::join(&disassemble(&demo)), [250, 3, 128]);
        let flags = FINISHED | if demo[MAGIC.len()] == 1 { FORMAT_1 } else { 0 };
        let assembled = assemble(flags, input::steps(&records));
        inspect(&assembled, &seeks).expect("a seed is a valid demo");
        for build in [build, 3].into_iter().chain((build == 0).then_some(4)) {
            seeds.push(input::join(&[step(build, flags, &seeks), records.clone()]));
        }
    }
    seeds
}
