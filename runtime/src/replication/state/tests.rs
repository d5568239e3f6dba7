use fastrand::Rng;

use super::{StateHistory, StateLayout};
use crate::replication::format::{Baseline, DeltaDecoder, Motion};
use crate::replication::format::{BitBuffer, BitReader, Malformed};
use crate::replication::tests::samples::{Drift, corrupt, version};

fn flatten(layout: &StateLayout, bytes: &[u8]) -> Vec<u64> {
    let mut state = Vec::new();
    layout.flatten(bytes, &mut state).unwrap();
    state
}

fn encode(layout: &StateLayout, state: &[u64], baseline: Option<Baseline<'_>>) -> BitBuffer {
    let mut writer = BitBuffer::default();
    match baseline {
        Some(baseline) => layout.write_delta(state, baseline, &mut writer),
        None => layout.write_whole(state, &mut writer),
    }
    writer
}

fn decode(
    layout: &StateLayout,
    bytes: &[u8],
    baseline: Option<Baseline<'_>>,
) -> Result<Vec<u64>, Malformed> {
    let (mut reader, mut state) = (BitReader::new(bytes), Vec::new());
    let mut decoder = DeltaDecoder { reader: &mut reader, field_bits: &mut [0; 30] };
    match baseline {
        Some(baseline) => decoder.delta(layout, baseline, &mut state)?,
        None => decoder.whole(layout, &mut state)?,
    }
    reader.finish()?;
    Ok(state)
}

#[test]
fn a_delta_has_the_documented_bits() {
    let layout = StateLayout::new(&version().schema.entities[2].fields).unwrap();
    let point = |x: u64, on: u64, y: u64| [x | on << 12 | y << 13];
    let (prior, state, new) = (point(100, 0, 7), point(110, 0, 7), point(131, 1, 4));
    let baseline = Baseline { state: &state, prior: &prior, motion: Motion::new(2, 1) };
    let writer = encode(&layout, &new, Some(baseline));
    let bits: String = (0..writer.position())
        .map(|bit| char::from(b'0' + (writer.as_bytes()[bit / 8] >> (bit % 8) & 1)))
        .collect();
    // That x still moves; x; the position of `on`, which needs no value; that of y; y; the end.
    let expected = "1  1 0100  10 10  11  1 01 10  0";
    assert_eq!(bits, expected.replace(' ', ""));
    assert_eq!(decode(&layout, writer.as_bytes(), Some(baseline)).unwrap(), new);
}

#[test]
fn every_type_survives_flattening_and_any_delta() {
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
                let delta = encode(layout, new, baseline);
                assert_eq!(decode(layout, delta.as_bytes(), baseline).as_ref(), Ok(new));
            }
        }
    }
}

#[test]
fn compare_names_exactly_the_fields_that_differ() {
    let (version, mut random) = (version(), Rng::with_seed(2));
    let (fields, layout) = (&version.schema.entities[1].fields, &version.classes[1].layout);
    let mut drift = Drift::new(fields);
    let split = |bytes: &[u8]| sendtable_schema::dynamic::decode_fields(fields, bytes).unwrap();
    for _ in 0..300 {
        let [a, b] = [(); 2].map(|()| drift.next(&mut random));
        let mut named = vec![false; fields.len()];
        layout.compare(&flatten(layout, &a), &flatten(layout, &b), |field| named[field] = true);
        // Through text, because zeros of either sign are equal as floats.
        let differs = |(a, b)| format!("{a:?}") != format!("{b:?}");
        assert_eq!(named, split(&a).into_iter().zip(split(&b)).map(differs).collect::<Vec<_>>());
    }
}

#[test]
fn hostile_deltas_give_an_error_or_a_state_that_is_safe_to_use() {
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
        let mut bytes = encode(layout, &flatten(layout, &encoded), baseline).as_bytes().to_vec();
        corrupt(&mut bytes, &mut random);
        if let Ok(decoded) = decode(layout, &bytes, baseline) {
            layout.unflatten(&decoded, &mut bytes);
            prior = std::mem::replace(&mut state, decoded);
            accepted += 1;
        }
        corrupt(&mut encoded, &mut random);
        _ = layout.flatten(&encoded, &mut Vec::new());
    }
    assert!((1000..19_000).contains(&accepted), "{accepted}");
}

#[test]
fn a_history_agrees_with_a_tree() {
    let mut random = Rng::with_seed(4);
    let (mut history, mut oracle) = (StateHistory::default(), std::collections::BTreeMap::new());
    for now in 10..3000 {
        let (tick, block) = (now - random.u64(..10), vec![now; random.usize(..4)]);
        history.insert(tick, &block);
        oracle.entry(tick).or_insert(block);
        while oracle.len() > random.usize(..100) {
            history.forget_oldest();
            oracle.pop_first();
        }
        let asked = now + 1 - random.u64(..11);
        assert_eq!(history.at(asked), oracle.get(&asked).map(Vec::as_slice));
        assert_eq!(history.count_until(asked), oracle.range(..=asked).count());
        assert_eq!(history.len(), oracle.len());
    }
}
