//! Reads all of a section's records before any is applied. A section that is not acked thus leaves
//! no state behind, and the server can know exactly what the client has.

use std::ops::Range;

use sendtable_schema::{GENERATION_BITS, fewest_bits};

use super::ReceivedBits;
use super::entities::ClientEntities;
use crate::connection::FrameRejection;
use crate::replication::format::{Baseline, DeltaDecoder, Motion};

use crate::replication::format::{BitReader, Malformed, RecordCoder, RecordKind};

#[derive(Clone, Debug)]
pub(super) enum DecodedRecord {
    /// With the generation that lives on, if any does.
    Removal { hidden: Option<u16> },
    /// The server will not refer to states before `needed_from` again.
    State { kind: usize, generation: u16, tick: u64, needed_from: u64, words: Range<usize> },
}

/// One section's records with their slots, and the states that they point into.
#[derive(Debug, Default)]
pub(super) struct RecordBatch {
    pub records: Vec<(usize, DecodedRecord)>,
    pub words: Vec<u64>,
    state: Vec<u64>,
}

impl RecordBatch {
    pub fn read(
        &mut self,
        reader: &mut BitReader<'_>,
        frame_tick: u64,
        entities: &ClientEntities,
        received: &mut ReceivedBits,
        most_bytes: usize,
    ) -> Result<(), FrameRejection> {
        self.records.clear();
        self.words.clear();
        let schema = &entities.version.schema;
        let (start, mut records) = (reader.position(), RecordCoder::new(schema.slot_bits()));
        while let Some((form, slot)) = records.read(reader)? {
            if slot >= schema.max_entities {
                return Err(Malformed("an entity's slot is out of range").into());
            }
            let record = self.body((form, slot as usize), reader, frame_tick, entities)?;
            self.records.push((slot as usize, record));
            if size_of_val(&self.words[..]) + size_of_val(&self.records[..]) > most_bytes {
                return Err(Malformed::STATE_LIMIT.into());
            }
        }
        received.entity_bits += (reader.position() - start) as u64;
        Ok(())
    }

    fn body(
        &mut self,
        (form, slot): (RecordKind, usize),
        reader: &mut BitReader<'_>,
        frame_tick: u64,
        entities: &ClientEntities,
    ) -> Result<DecodedRecord, FrameRejection> {
        let classes = &entities.version.classes;
        let earlier = |tick: u64, by| tick.checked_sub(by).ok_or(Malformed("a tick is below zero"));
        let mut read = |bits| reader.read(bits).map_err(Malformed::from);
        let (tick, (kind, generation), baseline, needed_from) = match form {
            RecordKind::Hidden => {
                return Ok(DecodedRecord::Removal { hidden: Some(read(GENERATION_BITS)? as u16) });
            }
            RecordKind::Despawned => return Ok(DecodedRecord::Removal { hidden: None }),
            RecordKind::Whole { age } => {
                let kind = read(fewest_bits(classes.len().saturating_sub(1) as u64))? as usize;
                let generation = read(GENERATION_BITS)? as u16;
                if kind >= classes.len() || generation == 0 {
                    return Err(Malformed("an entity's kind or generation is out of range").into());
                }
                (earlier(frame_tick, age)?, (kind, generation), None, 0)
            }
            RecordKind::Delta { age, back, gap } => {
                let tick = earlier(frame_tick, age)?;
                let base_tick = earlier(tick, back)?;
                let prior_tick = earlier(base_tick, gap.into())?;
                let known = entities.slot(slot).ok_or(FrameRejection::Skip)?;
                let at = |tick| known.history.at(tick).ok_or(FrameRejection::Skip);
                let motion = if gap == 0 { Motion::STEADY } else { Motion::new(back, gap) };
                let baseline = Baseline { state: at(base_tick)?, prior: at(prior_tick)?, motion };
                // While there is no prior, a late ack can still supply one.
                let reach = if gap == 0 { RecordKind::MAX_GAP } else { gap };
                let needed_from = base_tick.saturating_sub(reach.into());
                (tick, (known.kind, known.generation), Some(baseline), needed_from)
            }
        };

        let (mut decoder, layout) =
            (DeltaDecoder { reader, field_bits: &mut [] }, &classes[kind].layout);
        self.state.clear();
        match baseline {
            Some(baseline) => decoder.delta(layout, baseline, &mut self.state)?,
            None => decoder.whole(layout, &mut self.state)?,
        }
        let words = self.words.len()..self.words.len() + self.state.len();
        self.words.extend_from_slice(&self.state);
        Ok(DecodedRecord::State { kind, generation, tick, needed_from, words })
    }
}
