//! Interpolation by the schema alone gives exactly what generated code gives.

use fastrand::Rng;
use sendtable::__private::decode_fields;
use sendtable::__tools::{DisplayedState, EntityKind};
use sendtable::{Entity, Protocol};
use sendtable_schema::{Record, dynamic};
use serde::Serialize;
use serde_json::json;
use test_codec::blending::{Blending, Holders, Integers, Reals, Turns};

use crate::json::FrontEnd;

fn random_state(rng: &mut Rng, record: &Record) -> Vec<u8> {
    let mut attempts = (0..1000).filter_map(|_| {
        let (values, mut bytes) = (random_values::fields(rng, &record.fields), Vec::new());
        dynamic::encode_fields(&record.fields, &values, &mut bytes).ok().map(|()| bytes)
    });
    attempts.next().unwrap()
}

fn check<E: Entity<Protocol = Blending> + Serialize>() {
    let schema = Blending::schema().unwrap();
    let record = &schema.entities[E::KIND as usize];
    let mut moved = 0;
    for seed in 0..300 {
        let rng = &mut Rng::with_seed(seed);
        let (from, to) = (random_state(rng, record), random_state(rng, record));
        let fraction = [0.0, 0.5, 1.0, rng.f32(), rng.f32()][rng.usize(..5)];

        let mut typed = decode_fields::<Blending, E>(&from).unwrap();
        let before = json!(typed);
        typed.blend_fields(&decode_fields::<Blending, E>(&to).unwrap(), fraction, false);
        let kind = EntityKind(E::KIND);
        let displayed =
            DisplayedState { kind, tick: sendtable::Tick(1), from: &from, to: Some(&to), fraction };
        let values = displayed.to_values(&schema).unwrap();

        assert_eq!(FrontEnd::File.record(&values, record), json!(typed), "seed {seed}");
        moved += u32::from(json!(typed) != before);
    }
    assert!(moved > 150, "{} was seldom blended", record.name);
}

#[test]
fn every_type_blends_alike() {
    check::<Integers>();
    check::<Reals>();
    check::<Turns>();
    check::<Holders>();
}
