//! What must hold of any translation between two versions.

use fastrand::Rng;
use sendtable_schema::dynamic::{decode_fields, decode_message};
use sendtable_schema::{
    Audience, Field, Schema, Side, Size, TranslateError, Translation, Translator,
};

use crate::values;

/// Larger declarations take too long to fill with values.
const MAX_SAMPLE_BYTES: u64 = 4096;

/// One direction of a translation.
pub struct Way<'a> {
    translator: &'a Translator,
    from: &'a Schema,
    to: &'a Schema,
}

impl<'a> Way<'a> {
    pub fn both(translation: &'a Translation, old: &'a Schema, new: &'a Schema) -> [Self; 2] {
        [
            Self { translator: &translation.up, from: old, to: new },
            Self { translator: &translation.down, from: new, to: old },
        ]
    }

    /// Translates `bytes` as everything that they might be. What was valid must stay so.
    pub fn check(&self, bytes: &[u8]) {
        let Self { translator, from, to } = self;
        for side in [Side::Client, Side::Server] {
            let mut out = Vec::new();
            let outcome = translator.message(side, bytes, &mut out);
            assert!(outcome.is_ok() || out.is_empty());
            if decode_message(from, side, bytes).is_ok() {
                assert_ne!(outcome, Err(TranslateError::Malformed));
                outcome.iter().for_each(|()| _ = decode_message(to, side, &out).unwrap());
            }
        }
        for (kind, entity) in from.entities.iter().enumerate() {
            let Some(target) = translator.entity_kind(kind) else { continue };
            for audience in [Audience::Owner, Audience::Others] {
                let translate = |out: &mut _| translator.entity(kind, audience, bytes, out);
                check_state(bytes, &entity.fields, &to.entities[target].fields, translate);
            }
        }
        for (index, table) in from.tables.iter().enumerate() {
            let Some(target) = translator.table(index) else { continue };
            let translate = |out: &mut _| translator.table_data(index, bytes, out);
            check_state(bytes, table.data_fields(), to.tables[target].data_fields(), translate);
        }
        if let (Some(from), Some(to), true) = (&from.input, &to.input, translator.has_input()) {
            check_state(bytes, &from.fields, &to.fields, |out| translator.input(bytes, out));
        }
    }

    pub fn check_samples(&self) {
        samples(self.from).iter().for_each(|bytes| self.check(bytes));
    }
}

fn check_state(
    bytes: &[u8],
    from: &[Field],
    to: &[Field],
    translate: impl Fn(&mut Vec<u8>) -> Result<(), TranslateError>,
) {
    let mut out = Vec::new();
    let outcome = translate(&mut out);
    if decode_fields(from, bytes).is_ok() {
        outcome.expect("valid state always translates");
        decode_fields(to, &out).unwrap();
    }
}

/// Valid encodings of a schema's small declarations.
pub fn samples(schema: &Schema) -> Vec<Vec<u8>> {
    let is_small = |fields: &[Field]| Size::of_fields(fields, 0).max_bytes() <= MAX_SAMPLE_BYTES;
    let (rng, mut samples) = (&mut Rng::with_seed(1), Vec::new());
    for message in schema.messages.iter().filter(|message| is_small(&message.record.fields)) {
        samples.extend((0..3).filter_map(|_| values::message(rng, schema, message)));
    }
    let records = schema.entities.iter().chain(&schema.input).map(|record| &record.fields[..]);
    for fields in records.chain(schema.tables.iter().map(|table| table.data_fields())) {
        if is_small(fields) {
            samples.extend(values::series(rng, fields, fields.len().min(12) + 1));
        }
    }
    samples
}
