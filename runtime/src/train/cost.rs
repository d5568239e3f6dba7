//! What samples cost with each coder.

use sendtable_schema::Record;

use super::samples::{Sample, Samples};
use crate::connection::PacketFormat;
use crate::replication::trained::{CoderScratch, TrainedCoder};
use crate::replication::v1::{StateReader, write_state};
use crate::replication::{BitBuffer, BitReader, StateLayout, WireKind};

/// The mean bits in the body of one kind's deltas.
#[derive(Clone, Debug, PartialEq)]
pub struct CoderCost {
    /// How many deltas were coded.
    pub deltas: usize,
    /// With the plain coder.
    pub plain_bits: f64,
    /// With the model.
    pub trained_bits: f64,
    /// Of those two, the share of each field's cells. The rest is flags, sequences and each delta's end.
    pub field_bits: Vec<[f64; 2]>,
}

impl CoderCost {
    pub(super) fn of<'a>(
        entity: &Record,
        layout: &StateLayout,
        coder: &TrainedCoder,
        samples: impl IntoIterator<Item = &'a Sample>,
    ) -> Self {
        let (mut plain_fields, mut trained_fields) =
            (vec![0; entity.fields.len()], vec![0.0; entity.fields.len()]);
        let (mut scratch, mut writer, mut words) =
            (CoderScratch::default(), BitBuffer::default(), Vec::new());
        let (mut deltas, mut plain, mut trained) = (0, 0, 0);
        for sample in samples {
            let (state, references) = (sample.state(), sample.references());
            // Each coder has spent one bit on saying that no emptied sequence has changed.
            let sequence_bits = sample.sequence_bits.saturating_sub(1);
            writer.clear();
            coder.write(layout, state, references, &mut scratch, &mut writer);
            coder.charge(state, references, &mut scratch, &mut trained_fields);
            trained += writer.position() + sequence_bits;

            writer.clear();
            words.clear();
            write_state(layout, state, Some(references.baseline()), &mut writer);
            let mut reader = StateReader {
                reader: &mut BitReader::new(writer.as_bytes()),
                field_bits: &mut plain_fields,
            };
            reader
                .read(layout, Some(references.baseline()), &mut words)
                .expect("the plain coder reads what it wrote");
            (plain, deltas) = (plain + writer.position() + sequence_bits, deltas + 1);
        }
        let mean = |bits: f64| bits / deltas.max(1) as f64;
        let fields = plain_fields
            .into_iter()
            .zip(trained_fields)
            .map(|(plain, trained)| [plain as f64, trained].map(mean));
        Self {
            deltas,
            plain_bits: mean(plain as f64),
            trained_bits: mean(trained as f64),
            field_bits: fields.collect(),
        }
    }
}

impl Samples {
    /// For each entity, in order, what the samples cost with the version's own model, if that has it.
    pub fn costs(&self) -> Vec<Option<CoderCost>> {
        let cost = |(kind, (entity, layout, samples))| {
            let coder = self.version().coder(WireKind::at(kind), PacketFormat::NEWEST)?;
            Some(CoderCost::of(entity, layout, coder, samples)).filter(|cost| cost.deltas > 0)
        };
        self.kinds().enumerate().map(cost).collect()
    }
}
