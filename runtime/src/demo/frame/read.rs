//! Reads frames, which may be hostile.

use std::sync::Arc;

use sendtable_schema::{GENERATION_BITS, limits};

use super::{INDEX_ORDER, LENGTH_ORDER, Operation, POSITION_ORDER, SLOT_ORDER};
use crate::demo::world::{RecordedEntity, RecordedWorld};
use crate::replication::v1::{StateReader, read_table_snapshot};
use crate::replication::{
    BitReader, Blending, EntitySlot, EntryUpdate, Exposure, GroupId, LevelStage, MAX_GLIDE_TICKS,
    MAX_LEVEL_NAME_BYTES, Malformed, StateVersion, WireKind, WireTable, WorldChange, read_below,
    read_bytes, read_number,
};

/// The most groups in one exposure.
const MAX_EXCEPTIONS: usize = 1 << 20;

/// What one change took in its frame. The first entry of a compressed run pays for all of it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cost<'a> {
    pub bits: u64,
    /// The share of each of an entity's fields.
    pub field_bits: &'a [u64],
}

/// Hears of each change, with the world as it was before.
type Visit<'a> = dyn FnMut(WorldChange<'_>, Cost<'_>, &RecordedWorld) + 'a;

pub(crate) struct ChangeReader {
    pub world: RecordedWorld,
    bytes: Vec<u8>,
    words: Vec<u64>,
    field_bits: Vec<u64>,
}

impl ChangeReader {
    pub fn new(version: Arc<StateVersion>) -> Self {
        let world = RecordedWorld::new(version);
        Self { world, bytes: Vec::new(), words: Vec::new(), field_bits: Vec::new() }
    }

    /// Applies the frame of `tick` that `bytes` start with, and returns its length.
    pub fn read(
        &mut self,
        bytes: &[u8],
        tick: u64,
        visit: &mut Visit<'_>,
    ) -> Result<usize, Malformed> {
        let mut frame = FrameCursor {
            reader: BitReader::new(bytes),
            tick,
            next_slot: 0,
            charged: 0,
            blending: None,
            visit,
        };
        loop {
            let code = read_below(&mut frame.reader, 0, Operation::ALL.len())?;
            let stage = self.world.stage;
            match Operation::ALL[code] {
                Operation::End => break,
                Operation::Message => {
                    frame.counted(&mut self.bytes)?;
                    frame.apply(WorldChange::Message(&self.bytes), &[], &mut self.world)?;
                }
                Operation::Level => {
                    let number = read_number(&mut frame.reader, POSITION_ORDER)?;
                    let name = &frame.text(MAX_LEVEL_NAME_BYTES)?;
                    frame.apply(WorldChange::Level { number, name }, &[], &mut self.world)?;
                }
                Operation::Exposure => self.exposure(&mut frame)?,
                _ if stage == LevelStage::NoLevel => {
                    return Err(Malformed("state comes before any level"));
                }
                Operation::Loaded if stage == LevelStage::Announced => {
                    frame.apply(WorldChange::Loaded, &[], &mut self.world)?;
                }
                Operation::Synced if stage == LevelStage::Loaded => {
                    frame.apply(WorldChange::Synced, &[], &mut self.world)?;
                }
                Operation::Loaded | Operation::Synced => {
                    return Err(Malformed("a level's stages are out of order"));
                }
                operation @ (Operation::Spawn | Operation::Delta) => {
                    self.state(operation, &mut frame)?
                }
                operation @ (Operation::Despawn | Operation::Hide) => {
                    let slot = frame.slot(&self.world)?;
                    self.world.entity(slot).ok_or(Malformed("an empty slot is emptied"))?;
                    let is_hidden = matches!(operation, Operation::Hide);
                    frame.apply(WorldChange::Removed { slot, is_hidden }, &[], &mut self.world)?;
                }
                Operation::Blending => {
                    let limit = usize::from(MAX_GLIDE_TICKS) + 1;
                    let glide_ticks = read_below(&mut frame.reader, LENGTH_ORDER, limit)? as u8;
                    let is_teleport = frame.reader.read_bit()?;
                    let root =
                        read_below(&mut frame.reader, INDEX_ORDER, limits::ENTITIES as usize + 1)?;
                    let family = root.checked_sub(1).map(EntitySlot::at);
                    frame.blending = Some(Blending { glide_ticks, is_teleport, family });
                }
                Operation::Entry => self.entry(&mut frame)?,
                Operation::TableSnapshot => {
                    let table = frame.table(&self.world)?;
                    frame.counted(&mut self.bytes)?;
                    for entry in read_table_snapshot(&self.bytes)? {
                        frame.apply_entry(table, &entry, &mut self.world)?;
                    }
                }
            }
        }
        frame.reader.read_aligned(0)?;
        Ok(frame.reader.position() / 8)
    }

    fn state(
        &mut self,
        operation: Operation,
        frame: &mut FrameCursor<'_, '_>,
    ) -> Result<(), Malformed> {
        let (slot, tick) = (frame.slot(&self.world)?, frame.earlier_tick()?);
        let StateVersion { schema, classes, .. } = &*self.world.version;
        let entity = self.world.entity(slot);
        let (id, kind) = match (operation, entity) {
            (Operation::Delta, Some(entity)) if entity.tick < tick => (entity.id, entity.kind),
            (Operation::Spawn, None) => {
                let kind = read_below(&mut frame.reader, POSITION_ORDER, classes.len())?;
                (slot.id(frame.reader.read(GENERATION_BITS)? as u16), WireKind::at(kind))
            }
            _ => return Err(Malformed("a state does not follow from what its slot holds")),
        };
        if id.is_null() {
            return Err(Malformed("an entity has the null id"));
        }
        self.words.clear();
        self.field_bits.clear();
        self.field_bits.resize(schema.entities[kind.index()].fields.len(), 0);
        let baseline = entity.map(|entity| self.world.baseline(entity, tick));
        let mut reader =
            StateReader { reader: &mut frame.reader, field_bits: &mut self.field_bits };
        reader.read(&classes[kind.index()].layout, baseline, &mut self.words)?;
        let blending =
            frame.blending.take().unwrap_or_else(|| RecordedEntity::usual_blending(entity));
        let change = WorldChange::State { id, kind, tick, state: &self.words, blending };
        frame.apply(change, &self.field_bits, &mut self.world)
    }

    fn exposure(&mut self, frame: &mut FrameCursor<'_, '_>) -> Result<(), Malformed> {
        let slot = frame.reader.read_bit()?.then(|| frame.slot(&self.world)).transpose()?;
        let reader = &mut frame.reader;
        let is_public = reader.read_bit()?;
        let team = Some(read_number(reader, POSITION_ORDER)?).filter(|&it| it != 0).map(GroupId);
        let count = read_below(reader, POSITION_ORDER, MAX_EXCEPTIONS + 1)?;
        let exceptions = (0..count).map(|_| read_number(reader, POSITION_ORDER).map(GroupId));
        let exposure =
            &Exposure { is_public, team, exceptions: exceptions.collect::<Result<_, _>>()? };
        frame.apply(WorldChange::Exposure { slot, exposure }, &[], &mut self.world)
    }

    fn entry(&mut self, frame: &mut FrameCursor<'_, '_>) -> Result<(), Malformed> {
        let table = frame.table(&self.world)?;
        let index = read_below(&mut frame.reader, INDEX_ORDER, u32::MAX as usize)? as u32;
        let mut entry =
            EntryUpdate { index, tick: frame.earlier_tick()?, ..EntryUpdate::default() };
        entry.text = Some(match self.world.entry(table, index) {
            Some(row) => row.text.to_string(),
            None => frame.text(usize::MAX)?,
        });
        frame.counted(&mut entry.data)?;
        frame.apply_entry(table, &entry, &mut self.world)
    }
}

/// The place within one frame.
struct FrameCursor<'a, 'b> {
    reader: BitReader<'a>,
    tick: u64,
    next_slot: u32,
    /// How many bits the changes so far have taken.
    charged: usize,
    /// For the next state.
    blending: Option<Blending>,
    visit: &'a mut Visit<'b>,
}

impl FrameCursor<'_, '_> {
    fn apply(
        &mut self,
        change: WorldChange<'_>,
        field_bits: &[u64],
        world: &mut RecordedWorld,
    ) -> Result<(), Malformed> {
        let start = std::mem::replace(&mut self.charged, self.reader.position());
        (self.visit)(change, Cost { bits: (self.charged - start) as u64, field_bits }, world);
        world.apply(change);
        if world.is_too_large() { Err(Malformed::WORLD_LIMIT) } else { Ok(()) }
    }

    fn apply_entry(
        &mut self,
        table: WireTable,
        entry: &EntryUpdate,
        world: &mut RecordedWorld,
    ) -> Result<(), Malformed> {
        let (limits, text) =
            (&world.version.schema.tables[table.index()], entry.text.as_deref().unwrap_or(""));
        let &EntryUpdate { index, tick, ref data, .. } = entry;
        let is_too_long = text.len() > limits.max_len as usize
            || data.len() > sendtable_schema::limits::ENTRY_BYTES as usize;
        if index >= limits.max || is_too_long || tick > self.tick {
            return Err(Malformed("an entry does not fit its table"));
        }
        self.apply(WorldChange::Entry { table, index, tick, text, data }, &[], world)
    }

    fn slot(&mut self, world: &RecordedWorld) -> Result<EntitySlot, Malformed> {
        let schema = &world.version.schema;
        let count = 1 << schema.slot_bits();
        let gap = read_below(&mut self.reader, SLOT_ORDER, count as usize)? as u32;
        let slot = (self.next_slot + gap) % count;
        self.next_slot = slot + 1;
        if slot < schema.max_entities {
            Ok(EntitySlot(slot))
        } else {
            Err(Malformed("a slot is out of range"))
        }
    }

    fn table(&mut self, world: &RecordedWorld) -> Result<WireTable, Malformed> {
        read_below(&mut self.reader, POSITION_ORDER, world.version.schema.tables.len())
            .map(WireTable::at)
    }

    fn earlier_tick(&mut self) -> Result<u64, Malformed> {
        let age = read_number(&mut self.reader, 0)?;
        self.tick.checked_sub(age).ok_or(Malformed("a change is older than the first tick"))
    }

    /// Replaces `out` with bytes that follow their length.
    fn counted(&mut self, out: &mut Vec<u8>) -> Result<(), Malformed> {
        let limit = self.reader.remaining() / 8 + 1;
        let len = read_below(&mut self.reader, LENGTH_ORDER, limit)?;
        out.clear();
        read_bytes(&mut self.reader, len, out)
    }

    fn text(&mut self, max_bytes: usize) -> Result<String, Malformed> {
        let mut bytes = Vec::new();
        self.counted(&mut bytes)?;
        let text = String::from_utf8(bytes).ok().filter(|text| text.len() <= max_bytes);
        text.ok_or(Malformed("a text is too long or not UTF-8"))
    }
}
