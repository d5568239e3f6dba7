use fastrand::Rng;

use super::StateHistory;
use crate::replication::tests::samples::{Drift, flatten, version};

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
