//! A demo as the `sendtable` command reads it, with no generated code.

use std::io::{Read, Seek};
use std::sync::Arc;

use sendtable_schema::Schema;

use super::reader::DemoReader;
pub use super::reader::Totals;
use super::{DemoError, DemoInfo};
use crate::EntityId;
use crate::replication::{EntitySlot, WorldChange};

/// One recorded change, in the demo's own version.
#[derive(Clone, Copy, Debug)]
pub struct Item<'a> {
    /// The tick of its frame.
    pub tick: u64,
    /// What happened.
    pub event: DemoEvent<'a>,
    /// What it takes in the file. The first entry of a compressed run pays for all of it.
    pub bits: u64,
    /// Of that, the share of each of an entity's fields.
    pub field_bits: &'a [u64],
}

/// What an [`Item`] says. Kinds and tables are positions in the schema, and bytes are encoded.
#[derive(Clone, Copy, Debug)]
#[expect(missing_docs, reason = "the names say it all")]
pub enum DemoEvent<'a> {
    Level { number: u64, name: &'a str },
    Loaded,
    Synced,
    Entry { table: usize, index: u32, text: &'a str, data: &'a [u8] },
    Spawn { id: EntityId, kind: usize, fields: &'a [u8] },
    Change { id: EntityId, kind: usize, fields: &'a [u8], changed: &'a [usize] },
    Despawn { id: EntityId, kind: usize },
    Hide { id: EntityId, kind: usize },
    Message(&'a [u8]),
}

/// An id's slot and generation.
pub fn id_parts(id: EntityId) -> (u32, u16) {
    (id.slot(), id.generation())
}

/// One tick's items together.
#[derive(Clone, Copy, Debug)]
pub struct FrameSize {
    /// That tick.
    pub tick: u64,
    /// What they take, with the tick itself and the padding.
    pub bytes: usize,
}

/// Reads a demo's items in order.
pub struct Inspector<R> {
    reader: DemoReader<R>,
    words: Vec<u64>,
    fields: Vec<u8>,
    changed: Vec<usize>,
}

impl<R: Read + Seek> Inspector<R> {
    /// Reads the header and the index.
    pub fn open(source: R) -> Result<Self, DemoError> {
        let reader = DemoReader::open(source, |_| Ok(None))?;
        Ok(Self { reader, words: Vec::new(), fields: Vec::new(), changed: Vec::new() })
    }

    /// What the demo says about itself.
    pub fn info(&self) -> &DemoInfo {
        &self.reader.info
    }

    /// The schema that it was recorded with.
    pub fn schema(&self) -> Arc<Schema> {
        Arc::clone(&self.reader.world().version.schema)
    }

    /// How many keyframes it has.
    pub fn keyframes(&self) -> usize {
        self.reader.index.keyframes.len()
    }

    /// How much of the file has been read, and its length.
    pub fn progress(&self) -> (u64, u64) {
        self.reader.progress()
    }

    /// The sizes of the records read so far, by their own heads.
    pub fn totals(&self) -> Totals {
        self.reader.totals
    }

    /// Passes over everything before `tick`.
    pub fn skip_to(&mut self, tick: u64) -> Result<(), DemoError> {
        if let Some(before) = tick.checked_sub(1) {
            self.reader.rewind(before)?;
            while self.reader.step(before, &mut |_, _, _| {})?.is_some() {}
        }
        Ok(())
    }

    /// Shows `visit` the items of the next frame, if there is one of `until` or earlier.
    pub fn next_frame(
        &mut self,
        until: u64,
        visit: &mut dyn FnMut(Item<'_>),
    ) -> Result<Option<FrameSize>, DemoError> {
        let Self { reader, words, fields, changed } = self;
        let Some(tick) = reader.peek()? else { return Ok(None) };
        let frame = reader.step(until, &mut |change, cost, world| {
            let event = match change {
                WorldChange::Level { number, name } => DemoEvent::Level { number, name },
                WorldChange::Exposure { .. } => return,
                WorldChange::Loaded => DemoEvent::Loaded,
                WorldChange::Synced => DemoEvent::Synced,
                WorldChange::Entry { table, index, text, data, .. } => {
                    DemoEvent::Entry { table: table.index(), index, text, data }
                }
                WorldChange::Message(bytes) => DemoEvent::Message(bytes),
                WorldChange::State { id, kind, state, .. } => {
                    let (class, kind) = (world.version.class(kind), kind.index());
                    class.unflatten(state, words, fields);
                    if let Some(entity) = world.entity(EntitySlot::of(id)) {
                        changed.clear();
                        class.layout.compare(&entity.state, state, |field| changed.push(field));
                        changed.sort_unstable();
                        changed.dedup();
                        DemoEvent::Change { id, kind, fields, changed }
                    } else {
                        DemoEvent::Spawn { id, kind, fields }
                    }
                }
                WorldChange::Removed { slot, is_hidden } => match world.entity(slot) {
                    Some(entity) if is_hidden => {
                        DemoEvent::Hide { id: entity.id, kind: entity.kind.index() }
                    }
                    Some(entity) => DemoEvent::Despawn { id: entity.id, kind: entity.kind.index() },
                    None => return,
                },
            };
            visit(Item { tick, event, bits: cost.bits, field_bits: cost.field_bits });
        })?;
        Ok(frame.map(|(tick, bytes)| FrameSize { tick, bytes }))
    }
}
