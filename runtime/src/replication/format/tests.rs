use fastrand::Rng;
use sendtable_schema::Timing;
use sendtable_schema::coder_model::{CellModel, KindModel, Node, Term, symbol_count};

use super::v2::trained::{CoderScratch, TrainedCoder};
use super::{
    Baseline, BaselineRef, BitBuffer, BitReader, ControlMessage, Departure, DisplayMode,
    EntityNotes, EntryUpdate, FrameHeader, Input, InputHeader, LevelStart, MessageStamp, Motion,
    Pace, RecordHead, References, SnapshotSyntax, V1, V2,
};
use crate::connection::PacketFormat;
use crate::replication::glide::Glide;
use crate::replication::state::StateLayout;
use crate::replication::tests::samples::{Drift, corrupt, flatten, version};
use crate::replication::view_time::ViewTime;
use crate::replication::{EntitySlot, Malformed, SpawnGuess, WireKind, WireTable};

fn encode<F: SnapshotSyntax>(
    layout: &StateLayout,
    state: &[u64],
    baseline: Option<Baseline<'_>>,
) -> BitBuffer {
    let mut writer = BitBuffer::default();
    F::write_state(layout, state, baseline, &mut writer);
    writer
}

/// The bits in the order in which they were written.
fn digits(writer: &BitBuffer) -> String {
    (0..writer.position())
        .map(|bit| char::from(b'0' + (writer.as_bytes()[bit / 8] >> (bit % 8) & 1)))
        .collect()
}

fn decode<F: SnapshotSyntax>(
    layout: &StateLayout,
    bytes: &[u8],
    baseline: Option<Baseline<'_>>,
) -> Result<Vec<u64>, Malformed> {
    let (mut reader, mut state) = (BitReader::new(bytes), Vec::new());
    F::read_state(layout, baseline, &mut reader, &mut state)?;
    reader.finish()?;
    Ok(state)
}

#[test]
fn a_delta_has_the_documented_bits() {
    let layout = StateLayout::new(&version().schema.entities[2].fields).unwrap();
    let point = |x: u64, on: u64, y: u64| [x | on << 12 | y << 13];
    let (prior, state, new) = (point(100, 0, 7), point(110, 0, 7), point(131, 1, 4));
    let baseline = Baseline { state: &state, prior: &prior, motion: Motion::new(2, 1) };
    let writer = encode::<V1>(&layout, &new, Some(baseline));

    // That x still moves; x; the position of `on`, which needs no value; that of y; y; the end.
    let expected = "1  1 0100  10 10  11  1 01 10  0";
    assert_eq!(digits(&writer), expected.replace(' ', ""));
    assert_eq!(decode::<V1>(&layout, writer.as_bytes(), Some(baseline)).unwrap(), new);
}

#[test]
fn a_frame_of_format_2_has_the_documented_bits() {
    let schema = &version().schema;
    let header =
        FrameHeader { tick: 1005, horizon: 1000, phase: 1, pace: Pace::Flowing, input: None };
    let (mut writer, mut context) = (BitBuffer::default(), V2::record_context(schema, header.tick));
    V2::write_header(header, &mut writer);
    let explicit = RecordHead::Delta { age: 0, baseline: BaselineRef { back: 7, gaps: [1, 0] } };
    let implied = RecordHead::Implied { priors: 1 };
    for (slot, head) in [(0, implied), (4, implied), (8, implied), (12, implied), (13, explicit)] {
        V2::write_record_head(&mut context, EntitySlot(slot), head, &mut writer);
    }
    assert_eq!(
        digits(&writer),
        "1101 101 1000 01  1  01 0010  01 010  1  001 1 1 0101 110 10".replace(' ', "")
    );
    for near_tick in 1000..=1005 {
        let mut schema = (**schema).clone();
        schema.input = None;
        assert_eq!(
            V2::read_header(&schema, near_tick, &mut BitReader::new(writer.as_bytes())),
            Ok(header)
        );
    }
}

#[test]
fn a_trained_delta_has_the_documented_bits() {
    let layout = StateLayout::new(&version().schema.entities[2].fields).unwrap();
    let cell = |position, bits, terms: &[Term], likely: usize| {
        let weights = (0..symbol_count(bits, 0))
            .map(|symbol| if symbol == likely { 96 } else { 0 })
            .collect();
        CellModel {
            position,
            bits,
            zero: 0,
            frequent: Vec::new(),
            nodes: vec![Node::Leaf { terms: terms.into(), weights }],
        }
    };
    // The gate, then `on` as a quiet cell, x with its own step, and y.
    let step = Term { register: 4 + 2 * 13 + 3, weight: 1 << 20 };
    let cells =
        vec![cell(0, 1, &[], 0), cell(1, 1, &[], 0), cell(0, 12, &[step], 3), cell(2, 8, &[], 0)];
    let model =
        KindModel { name: String::new(), fields_hash: 0, clock: None, quiet_cells: 1, cells };
    let coder = TrainedCoder::new(&model, &layout).unwrap();

    let point = |x: u64, y: u64| [x | y << 13];
    let (prior, baseline, new) = (point(100, 7), point(110, 7), point(131, 4));
    let references = References {
        at: BaselineRef { back: 2, gaps: [1, 0] },
        states: [&baseline, &prior, &prior],
    };
    let (mut writer, mut scratch, mut state) =
        (BitBuffer::default(), CoderScratch::default(), Vec::new());
    coder.write(&layout, &new, references, &mut scratch, &mut writer);
    assert_eq!(digits(&writer), "10001010");
    coder
        .read(&layout, references, &mut scratch, &mut BitReader::new(writer.as_bytes()), &mut state)
        .unwrap();
    assert_eq!(state, new);
}

#[test]
fn every_type_survives_flattening_and_any_delta() {
    fn check<F: SnapshotSyntax>() {
        let (version, mut random) = (version(), Rng::with_seed(1));
        for (entity, class) in version.schema.entities.iter().zip(&version.classes) {
            let (layout, mut drift) = (&class.layout, Drift::new(&entity.fields));
            let (mut states, mut bytes) = (Vec::new(), Vec::new());
            for count in 1..=2000_usize {
                let encoded = drift.next(&mut random);
                states.push(flatten(layout, &encoded));
                let mut recent = || &states[random.usize(count.saturating_sub(4)..count)][..];
                let (new, state, prior) = (&states[count - 1], recent(), recent());
                layout.unflatten(new, &mut bytes);
                assert_eq!(bytes, encoded);
                let motion = Motion::new(random.u64(1..200), random.u8(1..=32));
                for baseline in
                    [None, Some(Baseline::still(state)), Some(Baseline { state, prior, motion })]
                {
                    let delta = encode::<F>(layout, new, baseline);
                    assert_eq!(decode::<F>(layout, delta.as_bytes(), baseline).as_ref(), Ok(new));
                }
            }
        }
    }
    check::<V1>();
    check::<V2>();
}

#[test]
fn hostile_deltas_give_an_error_or_a_state_that_is_safe_to_use() {
    fn check<F: SnapshotSyntax>() {
        let (version, mut random) = (version(), Rng::with_seed(3));
        let (layout, mut drift) =
            (&version.classes[1].layout, Drift::new(&version.schema.entities[1].fields));
        let (mut state, mut prior) = (layout.zero().to_vec(), layout.zero().to_vec());
        let mut accepted = 0;
        for _ in 0..20_000 {
            let mut encoded = drift.next(&mut random);
            let baseline =
                Baseline { state: &state, prior: &prior, motion: Motion::new(random.u64(..), 1) };
            let baseline = Some(baseline).filter(|_| random.u8(..4) > 0);
            let delta = encode::<F>(layout, &flatten(layout, &encoded), baseline);
            let mut bytes = delta.as_bytes().to_vec();
            corrupt(&mut bytes, &mut random);
            if let Ok(decoded) = decode::<F>(layout, &bytes, baseline) {
                layout.unflatten(&decoded, &mut bytes);
                prior = std::mem::replace(&mut state, decoded);
                accepted += 1;
            }
            corrupt(&mut encoded, &mut random);
            _ = layout.flatten(&encoded, &mut Vec::new());
        }
        assert!((1000..19_000).contains(&accepted), "{accepted}");
    }
    check::<V1>();
    check::<V2>();
}

#[test]
fn a_snapshot_frame_reads_back_and_keeps_to_its_bounds() {
    fn check<F: SnapshotSyntax>() {
        let schema = &version().schema;
        let header = FrameHeader {
            tick: 1 << 42,
            horizon: 0,
            phase: 3,
            pace: Pace::Resumed,
            input: Some(9),
        };
        let entry = EntryUpdate { index: 99, tick: 5, text: Some("é".into()), data: vec![7] };
        let heads = [
            (
                39,
                RecordHead::Delta {
                    age: 1 << 41,
                    baseline: BaselineRef { back: 1 << 41, gaps: [BaselineRef::MAX_GAP, 0] },
                },
            ),
            (0, RecordHead::Whole { age: 2, kind: WireKind(2), generation: u16::MAX }),
            (1, RecordHead::Whole { age: 2, kind: WireKind(0), generation: 1 }),
            (7, RecordHead::Hidden { generation: 4 }),
            (3, RecordHead::Despawned),
        ]
        .map(|(slot, head)| (EntitySlot(slot), head));

        let (mut front, mut records) = (BitBuffer::default(), BitBuffer::default());
        F::write_header(header, &mut front);
        F::write_entry(schema, WireTable(1), &entry, header.tick, &mut front);
        let mut context = F::record_context(schema, header.tick);
        for (slot, head) in heads {
            let start = records.position();
            F::write_record_head(&mut context, slot, head, &mut records);
            assert!(records.position() - start <= F::MAX_DELTA_HEAD_BITS);
        }
        let bits = front.position() + records.position();
        F::finish_frame(schema, true, &mut records, &mut front);
        assert!(front.position() <= bits + F::MAX_TRAILER_BITS);

        let mut reader = BitReader::new(front.as_bytes());
        assert_eq!(F::read_header(schema, 0, &mut reader), Ok(header));
        for expected in [Some((WireTable(1), entry)), None] {
            assert_eq!(F::read_entry(schema, header.tick, &mut reader), Ok(expected));
        }
        let mut context = F::record_context(schema, header.tick);
        let read = std::iter::from_fn(|| F::read_record_head(&mut context, &mut reader).unwrap());
        assert!(read.eq(heads));
        assert_eq!(F::read_trailer(schema, reader), Ok(true));
    }
    check::<V1>();
    check::<V2>();
}

#[test]
fn inputs_and_their_view_times_read_back() {
    let (version, mut random) = (version(), Rng::with_seed(1));
    let layout = version.input.as_ref().unwrap();
    for syntax in PacketFormat::ALL.map(PacketFormat::inputs) {
        let mut drift = Drift::new(&version.schema.input.as_ref().unwrap().fields);
        let (mut view_time, mut last, mut packet) = (ViewTime::default(), Vec::new(), 10);
        for before in 70_000..70_500 {
            packet += if random.u8(..50) == 0 { 70 } else { random.u64(..3) };
            view_time.ack_bits.add(packet - random.u64(..6));
            view_time.time += random.u64(..200);
            let state = &flatten(layout, &drift.next(&mut random));
            let baseline = (!last.is_empty() && random.bool()).then(|| Input::from_block(&last));
            let header = InputHeader { before, count: 1, has_baseline: baseline.is_some() };

            let (mut writer, mut block) = (BitBuffer::default(), Vec::new());
            syntax.write_header(header, &mut writer);
            syntax.write_input(layout, Input { view_time, state }, baseline, &mut writer);
            let mut reader = BitReader::new(writer.as_bytes());
            assert_eq!(syntax.read_header(before, &mut reader), Ok(header));
            syntax.read_input(layout, baseline, &mut reader, &mut block).unwrap();
            assert_eq!(Input::from_block(&block), Input { view_time, state });
            last = block;
        }
    }
}

#[test]
fn control_messages_read_back() {
    let messages = [
        ControlMessage::Level(LevelStart { number: 3, tick: 900, tick_rate: 128, name: "dust" }),
        ControlMessage::TableSnapshot { table: WireTable(200), compressed: &[1, 2] },
        ControlMessage::Loaded,
        ControlMessage::ReliableUpdate(&[3]),
        ControlMessage::Synced,
        ControlMessage::Ready { level: u64::MAX, display: DisplayMode::default() },
    ];
    for syntax in PacketFormat::ALL.map(PacketFormat::control) {
        for message in messages {
            assert_eq!(syntax.read(&syntax.write(message)), Ok(message));
        }
    }
}

#[test]
fn what_format_2_adds_reads_back() {
    let notes = EntityNotes {
        entered: Some(90),
        has_first_state: true,
        teleport: Some(100),
        glide: Some(Glide { ticks: 128, from: 1, earlier_ticks: 3 }),
        guess: Some(SpawnGuess { input: 1 << 40, index: 2 }),
        family: Some(Some(EntitySlot(70_000))),
    };
    let last_state = Some((7, WireKind(2)));
    let departure = Departure { tick: 98, generation: 9, is_hidden: true, awaited: 70, last_state };
    let whole = RecordHead::Whole { age: 10, kind: WireKind(1), generation: 3 };
    let heads = [
        (5, RecordHead::Notes(notes)),
        (5, whole),
        (5, whole),
        (6, RecordHead::Departed(departure)),
        (9, RecordHead::Implied { priors: 1 }),
        (12, RecordHead::Implied { priors: 1 }),
        (15, RecordHead::Implied { priors: 1 }),
        (16, RecordHead::Implied { priors: 1 }),
        (17, RecordHead::Implied { priors: 0 }),
        (2, RecordHead::Unchanged { age: None }),
        (3, RecordHead::Unchanged { age: Some(0) }),
    ]
    .map(|(slot, head)| (EntitySlot(slot), head));
    let (schema, mut records) = (&version().schema, BitBuffer::default());
    let [mut writing, mut reading] = [V2::record_context(schema, 100); 2];
    heads
        .iter()
        .for_each(|&(slot, head)| V2::write_record_head(&mut writing, slot, head, &mut records));
    let mut reader = BitReader::new(records.as_bytes());
    for head in heads {
        assert_eq!(V2::read_record_head(&mut reading, &mut reader), Ok(Some(head)));
    }

    let syntax = PacketFormat::V2.control();
    for message in [
        ControlMessage::Ready {
            level: 1,
            display: DisplayMode { follows_ticks: false, extrapolates: true },
        },
        ControlMessage::StampedIds(&[1, 0, 9, 1]),
        ControlMessage::FirstInput { level: 2, number: 300 },
        ControlMessage::SpawnGuessed { input: 4 },
        ControlMessage::SpawnsSettled { input: 5 },
    ] {
        assert_eq!(syntax.read(&syntax.write(message)), Ok(message));
    }

    let stamp =
        MessageStamp { timing: Timing::Display, tick: super::MAX_TICK, serial: Some(1 << 63) };
    let mut message = vec![1, 2];
    stamp.append_to(&mut message);
    assert!(message.len() <= 2 + MessageStamp::MAX_BYTES);
    assert_eq!(MessageStamp::split(&message), Some((&[1, 2][..], stamp)));
    assert_eq!(MessageStamp::split(&message[4..]), None);
}
