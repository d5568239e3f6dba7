//! Reads all of a snapshot frame's records before any is applied. A frame that is not acked thus
//! leaves no state behind, and the server can know exactly what the client has.

use std::ops::Range;

use super::entities::ClientEntities;
use super::entity::ClientEntity;
use crate::connection::FrameRejection;
use crate::replication::format::v2::trained::CoderScratch;
use crate::replication::format::{
    BaselineRef, BitReader, Departure, EntityNotes, FrameHeader, RecordHead, References,
    SnapshotSyntax,
};
use crate::replication::{EntitySlot, Malformed, WireKind};

/// The most memory that a record takes beside its state.
const RECORD_BYTES: usize = size_of::<(EntitySlot, DecodedRecord, EntityNotes)>();

#[derive(Clone, Debug)]
pub(super) enum DecodedRecord {
    /// With the generation that lives on, if any does.
    Removal {
        hidden: Option<u16>,
    },
    /// With the words of its last state, if it has one.
    Departure(Box<Departure>, Range<usize>),
    /// For the states that follow.
    Notes(Box<EntityNotes>),
    Unchanged {
        tick: Option<u64>,
    },
    /// The server will not refer to states before `needed_from` again.
    State {
        kind: WireKind,
        generation: u16,
        tick: u64,
        needed_from: u64,
        words: Range<usize>,
    },
}

/// One frame's records with their slots, and the states that they point into.
#[derive(Debug, Default)]
pub(super) struct RecordBatch {
    pub records: Vec<(EntitySlot, DecodedRecord)>,
    pub words: Vec<u64>,
    /// Whether an entity's first state comes beside its newest.
    pub has_first_state: bool,
    state: Vec<u64>,
    scratch: CoderScratch,
}

impl RecordBatch {
    pub fn read<S: SnapshotSyntax>(
        &mut self,
        reader: &mut BitReader<'_>,
        header: FrameHeader,
        entities: &ClientEntities,
        most_bytes: usize,
    ) -> Result<(), FrameRejection> {
        self.records.clear();
        self.words.clear();
        self.has_first_state = false;
        let schema = &entities.version().schema;
        let mut context = S::record_context(schema, header.tick);
        while let Some((slot, head)) = S::read_record_head(&mut context, reader)? {
            if slot.0 >= schema.max_entities {
                return Err(Malformed("an entity's slot is out of range").into());
            }
            let record = self.read_body::<S>(slot, head, reader, header, entities)?;
            self.records.push((slot, record));
            if size_of_val(&self.words[..]) + self.records.len() * RECORD_BYTES > most_bytes {
                return Err(Malformed::STATE_LIMIT.into());
            }
        }
        Ok(())
    }

    fn read_body<S: SnapshotSyntax>(
        &mut self,
        slot: EntitySlot,
        head: RecordHead,
        reader: &mut BitReader<'_>,
        header: FrameHeader,
        entities: &ClientEntities,
    ) -> Result<DecodedRecord, FrameRejection> {
        let earlier = |tick: u64, by| tick.checked_sub(by).ok_or(Malformed("a tick is below zero"));
        let (tick, baseline) = match head {
            RecordHead::Hidden { generation } => {
                return Ok(DecodedRecord::Removal { hidden: Some(generation) });
            }
            RecordHead::Despawned => return Ok(DecodedRecord::Removal { hidden: None }),
            RecordHead::Notes(notes) => {
                self.has_first_state |= notes.has_first_state;
                return Ok(DecodedRecord::Notes(Box::new(notes)));
            }
            RecordHead::Unchanged { age } => {
                let tick = age.map(|age| earlier(header.tick, age)).transpose()?;
                return Ok(DecodedRecord::Unchanged { tick });
            }
            RecordHead::Departed(departure) => {
                let mut words = 0..0;
                if let Some((_, kind)) = departure.last_state {
                    check_identity(kind, departure.generation, entities)?;
                    words = self.read_state::<S>(kind, None, reader, entities)?;
                }
                return Ok(DecodedRecord::Departure(Box::new(departure), words));
            }
            RecordHead::Whole { age, kind, generation } => {
                check_identity(kind, generation, entities)?;
                let (tick, words) = (
                    earlier(header.tick, age)?,
                    self.read_state::<S>(kind, None, reader, entities)?,
                );
                return Ok(DecodedRecord::State { kind, generation, tick, needed_from: 0, words });
            }
            RecordHead::Delta { age, baseline } => {
                let tick = earlier(header.tick, age)?;
                earlier(
                    earlier(tick, baseline.back)?,
                    (baseline.gaps[0] + baseline.gaps[1]).into(),
                )?;
                (tick, Some(baseline))
            }
            RecordHead::Implied { priors } => (
                header.tick,
                entities.at(slot).and_then(|held| held.implied_baseline(header, priors)),
            ),
        };
        let (baseline, held) = baseline.zip(entities.at(slot)).ok_or(FrameRejection::Skip)?;
        let ClientEntity { kind, generation, ref history, .. } = held.entity;
        let references = References::find(history, tick, baseline).ok_or(FrameRejection::Skip)?;
        // While a prior is missing, a late ack can still supply one.
        let is_complete =
            baseline.priors() > u8::from(entities.version().has_second_priors(S::FORMAT));
        let reach =
            if is_complete { baseline.gaps[0] + baseline.gaps[1] } else { BaselineRef::MAX_GAP };
        let needed_from = (tick - baseline.back).saturating_sub(reach.into());
        let words = self.read_state::<S>(kind, Some(references), reader, entities)?;
        Ok(DecodedRecord::State { kind, generation, tick, needed_from, words })
    }

    fn read_state<S: SnapshotSyntax>(
        &mut self,
        kind: WireKind,
        references: Option<References<'_>>,
        reader: &mut BitReader<'_>,
        entities: &ClientEntities,
    ) -> Result<Range<usize>, Malformed> {
        self.state.clear();
        let (version, state) = (entities.version(), &mut self.state);
        let layout = &version.class(kind).layout;
        match references.zip(version.coder(kind, S::FORMAT)) {
            Some((references, coder)) => {
                coder.read(layout, references, &mut self.scratch, reader, state)?
            }
            None => S::read_state(layout, references.map(References::baseline), reader, state)?,
        }
        self.words.extend_from_slice(&self.state);
        Ok(self.words.len() - self.state.len()..self.words.len())
    }
}

fn check_identity(
    kind: WireKind,
    generation: u16,
    entities: &ClientEntities,
) -> Result<(), Malformed> {
    if kind.index() >= entities.version().classes.len() || generation == 0 {
        return Err(Malformed("an entity's kind or generation is out of range"));
    }
    Ok(())
}
