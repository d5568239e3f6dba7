//! Mutates random schemas, and holds each verdict to what it promises.

mod expressions;
mod meaning;
mod mutate;
mod spec;
mod values;

use fastrand::Rng;
use sendtable_schema::{
    Audience, Comparison, Schema, Side, TranslateError, Translator, Verdict, Versions, compare,
    dynamic,
};

use meaning::{Meaning, Miss};
use spec::Spec;

const SEEDS: u64 = 2500;

fn pair(seed: u64) -> (Schema, Schema, bool, Rng) {
    let mut rng = Rng::with_seed(seed);
    let mut spec = Spec::random(&mut rng);
    let old = spec.schema();
    let changes_wire = spec.mutate(&mut rng);
    (old, spec.schema(), changes_wire, rng)
}

/// Sends random values of every message and entity of `source` through `translator`.
fn check_way(
    source: &Schema,
    target: &Schema,
    translator: &Translator,
    meaning: Meaning,
    rng: &mut Rng,
) {
    let (mut bytes, mut got, mut expected) = (Vec::new(), Vec::new(), Vec::new());
    for _ in 0..6 {
        for message in &source.messages {
            [&mut bytes, &mut got, &mut expected].into_iter().for_each(Vec::clear);
            dynamic::encode_message(
                source,
                message,
                &values::fields(&message.record.fields, rng),
                &mut bytes,
            )
            .unwrap();
            let (_, sent) = dynamic::decode_message(source, Side::Client, &bytes).unwrap();
            let result = translator.message(Side::Client, &bytes, &mut got);
            let Some(twin) = target
                .messages
                .iter()
                .find(|it| meaning::same(&it.record.name, &message.record.name))
            else {
                assert_eq!(result, Err(TranslateError::Unknown));
                continue;
            };
            match meaning.record(&sent, &message.record, &twin.record) {
                Ok(values) => {
                    dynamic::encode_message(target, twin, &values, &mut expected).unwrap();
                    assert_eq!(result, Ok(()));
                    let decode =
                        |bytes| dynamic::decode_message(target, Side::Client, bytes).unwrap().1;
                    assert!(
                        meaning::close(&decode(&got), &decode(&expected)),
                        "{sent:?}: {:?} for {values:?}",
                        decode(&got)
                    );
                }
                Err(Miss::Refused) => {
                    assert!(matches!(result, Err(TranslateError::Refused { .. })) && got.is_empty())
                }
                Err(Miss::Default) => panic!("a default was asked for outside any field"),
            }
        }

        [&mut bytes, &mut got, &mut expected].into_iter().for_each(Vec::clear);
        let (entity, twin) = (&source.entities[0], &target.entities[0]);
        dynamic::encode_fields(&entity.fields, &values::fields(&entity.fields, rng), &mut bytes)
            .unwrap();
        let sent = dynamic::decode_fields(&entity.fields, &bytes).unwrap();
        translator
            .entity(0, Audience::Owner, &bytes, &mut got)
            .expect("translating an entity never fails");
        dynamic::encode_fields(
            &twin.fields,
            &meaning.record(&sent, entity, twin).unwrap(),
            &mut expected,
        )
        .unwrap();
        let decode = |bytes| dynamic::decode_fields(&twin.fields, bytes).unwrap();
        assert!(
            meaning::close(&decode(&got), &decode(&expected)),
            "{sent:?}: {:?} for {:?}",
            decode(&got),
            decode(&expected)
        );
    }
}

/// Names the seed when a check fails.
struct Seed(u64);

impl Drop for Seed {
    fn drop(&mut self) {
        if std::thread::panicking() {
            let (old, new, ..) = pair(self.0);
            eprintln!("seed {}\n{}\n{}", self.0, old.canonical(), new.canonical());
        }
    }
}

#[test]
fn every_verdict_keeps_its_promise() {
    let mut counts = [0; 3];
    for seed in 0..SEEDS {
        let (old, new, changes_wire, mut rng) = pair(seed);
        let _seed = Seed(seed);
        let Comparison { report, translation } = compare(&old, &[], &new);
        let verdict = report.verdict();
        counts[verdict as usize] += 1;
        assert_eq!(verdict == Verdict::Same, old.fingerprint() == new.fingerprint());
        assert_eq!(verdict == Verdict::Same, !changes_wire, "{report}");
        assert_eq!(verdict == Verdict::Breaking, translation.is_none());
        assert!(
            report.changes.iter().all(|it| it.verdict != Verdict::Breaking || it.remedy.is_some())
        );
        match translation {
            Some(_) if verdict == Verdict::Same => {
                for (before, after) in old.messages.iter().zip(&new.messages) {
                    let values = values::fields(&before.record.fields, &mut rng);
                    let (mut old_bytes, mut new_bytes) = (Vec::new(), Vec::new());
                    dynamic::encode_message(&old, before, &values, &mut old_bytes).unwrap();
                    dynamic::encode_message(&new, after, &values, &mut new_bytes).unwrap();
                    assert_eq!(old_bytes, new_bytes);
                }
            }
            Some(translation) => {
                check_way(&new, &old, &translation.down, Meaning::Down, &mut rng);
                check_way(&old, &new, &translation.up, Meaning::Up, &mut rng);
            }
            None => {}
        }
    }
    println!("same, compatible, breaking: {counts:?}");
    assert!(
        counts.iter().all(|&count| count > SEEDS / 20),
        "every verdict must be exercised: {counts:?}"
    );
}

/// A release of an entity with three integers, which in all but some releases are all new.
fn release(number: u32, names: &mut Vec<String>, fields: &mut String, rng: &mut Rng) -> Schema {
    let mut conversions = String::new();
    if number == 1 || rng.u8(..4) > 0 {
        let old =
            std::mem::replace(names, Vec::from_iter((0..3).map(|at| format!("f{number}{at}"))));
        let field = |name| {
            format!(
                "{{ name = '{name}', type = 'i16', min = {}, max = {} }},",
                rng.i32(-99..1),
                rng.i32(1..300)
            )
        };
        *fields = names.iter().map(field).collect();
        for (key, made, from) in [("upgrade", &*names, &old), ("downgrade", &old, &*names)] {
            for name in made.iter().filter(|_| number > 1) {
                conversions += &format!("{key}.{name} = '{}'\n", expressions::random(from, 2, rng));
            }
        }
    }
    crate::versions::parse(&format!(
        "[protocol]\nname = 'Game'\nversion = {number}\nmax_entities = {number}\n\
         [entity.Player]\n{conversions}fields = [{fields}]"
    ))
}

#[test]
fn a_chain_of_conversions_is_each_of_them_in_turn() {
    for seed in 0..100 {
        let (rng, mut names, mut fields) = (&mut Rng::with_seed(seed), Vec::new(), String::new());
        let all =
            Vec::from_iter((1..=5).map(|number| release(number, &mut names, &mut fields, rng)));
        let versions = Versions::new(all[4].clone(), all[..4].to_vec()).unwrap();
        for old in &versions.served()[1..] {
            let translation = old.translation.as_ref().unwrap();
            let mut path =
                Vec::from_iter(all[old.version as usize - 1..].iter().map(|it| &it.entities[0]));
            for (translator, meaning) in
                [(&translation.up, Meaning::Up), (&translation.down, Meaning::Down)]
            {
                let sent = values::fields(&path[0].fields, rng);
                let (mut bytes, mut got) = (Vec::new(), Vec::new());
                dynamic::encode_fields(&path[0].fields, &sent, &mut bytes).unwrap();
                translator.entity(0, Audience::Others, &bytes, &mut got).unwrap();
                let expected = path
                    .windows(2)
                    .fold(sent, |values, it| meaning.record(&values, it[0], it[1]).unwrap());
                path.reverse();
                assert_eq!(
                    dynamic::decode_fields(&path[0].fields, &got).unwrap(),
                    expected,
                    "seed {seed}"
                );
            }
        }
    }
}

#[test]
fn arbitrary_bytes_never_panic_a_translator() {
    let mut translated = 0;
    for seed in 0..SEEDS / 5 {
        let (old, new, _, mut rng) = pair(seed);
        let Some(translation) = compare(&old, &[], &new).translation else { continue };
        for translator in [&translation.down, &translation.up] {
            for _ in 0..100 {
                let bytes: Vec<u8> =
                    (0..rng.usize(..12)).map(|_| rng.u8(..) & rng.u8(..)).collect();
                let mut out = vec![7];
                match translator.message(Side::Client, &bytes, &mut out) {
                    Ok(()) => translated += 1,
                    Err(_) => assert_eq!(out, [7], "an error appends nothing"),
                }
                _ = translator.entity(0, Audience::Others, &bytes, &mut out);
            }
        }
    }
    assert!(translated > 0);
}
