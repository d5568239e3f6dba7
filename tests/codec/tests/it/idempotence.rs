//! What has been received once is received unchanged, for every type and width.

use fastrand::Rng;
use sendtable::Protocol;
use sendtable_schema::quantise::Grid;
use sendtable_schema::{Field, Float, Int, Kind, Value, dynamic};
use test_codec::everything::Everything;

fn received(fields: &[Field], values: &[Value]) -> Option<Vec<Value>> {
    let mut bytes = Vec::new();
    dynamic::encode_fields(fields, values, &mut bytes).ok()?;
    Some(dynamic::decode_fields(fields, &bytes).unwrap())
}

/// Returns whether the values could be sent at all.
fn settles(fields: &[Field], values: &[Value]) -> bool {
    let Some(once) = received(fields, values) else { return false };
    let kinds = Vec::from_iter(fields.iter().map(|field| &field.ty.kind));
    assert_eq!(received(fields, &once).as_ref(), Some(&once), "{values:?} as {kinds:?}");
    true
}

fn field(kind: Kind) -> [Field; 1] {
    let schema = Everything::schema().unwrap();
    [Field { ty: kind.into(), ..schema.entities[0].fields[0].clone() }]
}

fn check(rng: &mut Rng, fields: &[Field], rounds: usize) {
    let sent = (0..rounds).filter(|_| settles(fields, &random_values::fields(rng, fields))).count();
    assert!(sent > rounds / 4, "{fields:?}");
}

#[test]
fn every_type_settles_at_once() {
    let (schema, rng) = (Everything::schema().unwrap(), &mut Rng::with_seed(1));
    let messages = schema.messages.iter().map(|message| &message.record);
    for record in messages.chain(&schema.entities).chain(&schema.input) {
        check(rng, &record.fields, 200);
    }
}

#[test]
fn integers_and_angles_settle_at_every_width() {
    let rng = &mut Rng::with_seed(2);
    for (declared_bits, signed) in (1..=64).flat_map(|bits| [(bits, false), (bits, true)]) {
        check(rng, &field(Kind::Int(Int { signed, declared_bits, bounds: None })), 50);
    }
    for bits in 1..=24 {
        let fields = field(Kind::Angle { bits });
        check(rng, &fields, 2000);
        for turns in [0.5, -0.5, 1.0, 0.499_999_9, 1e9] {
            let radians = (turns * std::f64::consts::TAU) as f32;
            assert!(settles(&fields, &[Value::Float(radians.into())]));
        }
    }
}

#[test]
fn grids_settle_at_every_width() {
    let (rng, mut fields) = (&mut Rng::with_seed(3), field(Kind::Bool));
    for round in 0..6000 {
        let (double, is_power_of_two) = (round % 2 == 0, rng.bool());
        let step =
            2_f64.powi(rng.i32(-20..10)) * if is_power_of_two { 1.0 } else { 1.0 + rng.f64() };
        let reach = 1_i64 << rng.u32(1..=if double { 50 } else { 23 + u32::from(is_power_of_two) });
        let mut end = || {
            let end =
                (rng.i64(-reach..reach) as f64 + [0.0, 0.5, rng.f64()][rng.usize(..3)]) * step;
            if double { end } else { (end as f32).into() }
        };
        let (a, b) = (end(), end());
        let grid = Grid { min: a.min(b), max: a.max(b), step };
        if grid.max_code() > 0 {
            fields[0].ty = Kind::Float(Float { double, grid: Some(grid), allow_nan: false }).into();
            check(rng, &fields, 40);
        }
    }
}

/// Near ties and axes, where rounding changes which component is the largest or its sign, and not
/// quite of unit length.
fn awkward_unit(rng: &mut Rng, len: usize, bits: u8) -> Value {
    let noise = [0.0, 0.3, 3.0][rng.usize(..3)] / (1 << bits) as f32;
    let component = |_| f32::from(rng.i8(-1..=1)) + (rng.f32() - 0.5) * noise;
    let components = Vec::from_iter((0..len).map(component));
    let length = components.iter().map(|it| it * it).sum::<f32>().sqrt();
    let scale = [1.0, 0.996, 1.004][rng.usize(..3)] / length;
    Value::List(components.iter().map(|it| Value::Float((it * scale).into())).collect())
}

#[test]
fn rotations_and_normals_settle_at_every_width() {
    let rng = &mut Rng::with_seed(4);
    for bits in 2..=20 {
        for (kind, len) in [(Kind::Quat { bits }, 4), (Kind::Normal { bits }, 3)] {
            let fields = field(kind);
            check(rng, &fields, 3000);
            let sent = (0..3000).filter(|_| settles(&fields, &[awkward_unit(rng, len, bits)]));
            assert!(sent.count() > 2000);
        }
    }
}
