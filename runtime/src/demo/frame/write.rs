//! Writes changes as frames.

use std::sync::Arc;

use sendtable_schema::GENERATION_BITS;
use sendtable_schema::bits::mask;

use super::{INDEX_ORDER, LENGTH_ORDER, Operation, POSITION_ORDER, SLOT_ORDER};
use crate::EntityId;
use crate::demo::world::{RecordedEntity, RecordedWorld};
use crate::replication::v1::{write_state, write_table_snapshot};
use crate::replication::{
    BitBuffer, Blending, EntitySlot, EntryUpdate, Exposure, LevelStage, Recipient, StateVersion,
    TABLE_SNAPSHOT_BYTES, WireKind, WireTable, WorldChange,
};

/// From this many entries in a row, they are compressed together.
const TABLE_SNAPSHOT_ENTRIES: usize = 16;

/// Writes one frame at a time, and leaves out the changes that change nothing.
pub(crate) struct ChangeWriter {
    pub world: RecordedWorld,
    /// The tick of the frame being written. No change is later.
    pub tick: u64,
    bits: BitBuffer,
    next_slot: u32,
    /// A run of one table's new entries that ascend, with its size.
    run: Vec<EntryUpdate>,
    run_table: WireTable,
    run_bytes: usize,
    state: Vec<u64>,
}

impl ChangeWriter {
    pub fn new(version: Arc<StateVersion>) -> Self {
        Self {
            world: RecordedWorld::new(version),
            tick: 0,
            bits: BitBuffer::default(),
            next_slot: 0,
            run: Vec::new(),
            run_table: WireTable(0),
            run_bytes: 0,
            state: Vec::new(),
        }
    }

    /// About how long the frame is so far.
    pub fn bytes(&self) -> usize {
        self.bits.position().div_ceil(8) + self.run_bytes
    }

    pub fn push(&mut self, change: WorldChange<'_>) {
        match change {
            WorldChange::Level { number, name } => {
                self.start(Operation::Level);
                self.bits.write_number(number, POSITION_ORDER);
                self.write_counted(name.as_bytes());
            }
            WorldChange::Message(bytes) => {
                self.start(Operation::Message);
                self.write_counted(bytes);
            }
            WorldChange::Exposure { slot, exposure } if self.world.exposure(slot) == exposure => {
                return;
            }
            WorldChange::Exposure { slot, exposure } => self.write_exposure(slot, exposure),
            _ if self.world.stage == LevelStage::NoLevel => return,
            WorldChange::Loaded if self.world.stage == LevelStage::Announced => {
                self.start(Operation::Loaded)
            }
            WorldChange::Synced if self.world.stage == LevelStage::Loaded => {
                self.start(Operation::Synced)
            }
            WorldChange::Loaded | WorldChange::Synced => return,
            WorldChange::Entry { table, index, tick, text, data } => {
                let held = self.world.entry(table, index);
                if held.is_some_and(|row| row.data == data && row.tick >= tick) {
                    return;
                }
                let (is_new, tick) = (held.is_none(), tick.min(self.tick));
                let entry = EntryUpdate { index, tick, text: Some(text.into()), data: data.into() };
                self.push_entry(table, entry, is_new);
            }
            WorldChange::State { id, kind, tick, state, blending } => {
                return self.push_state(id, kind, tick.min(self.tick), state, blending);
            }
            WorldChange::Removed { slot, .. } if self.world.entity(slot).is_none() => return,
            WorldChange::Removed { slot, is_hidden } => {
                self.start(if is_hidden { Operation::Hide } else { Operation::Despawn });
                self.write_slot(slot);
            }
        }
        self.world.apply(change);
    }

    /// Appends the frame, and starts the next.
    pub fn finish(&mut self, out: &mut Vec<u8>) {
        self.start(Operation::End);
        out.extend_from_slice(self.bits.as_bytes());
        self.bits.clear();
        self.next_slot = 0;
    }

    fn push_state(
        &mut self,
        id: EntityId,
        kind: WireKind,
        tick: u64,
        state: &[u64],
        blending: Blending,
    ) {
        let slot = EntitySlot::of(id);
        if self.world.entity(slot).is_some_and(|entity| (entity.id, entity.kind) != (id, kind)) {
            self.push(WorldChange::Removed { slot, is_hidden: false });
        }
        self.end_run();
        state.clone_into(&mut self.state);
        let (class, entity) = (self.world.version.class(kind), self.world.entity(slot));
        if entity.is_some_and(|entity| entity.tick >= tick) {
            return;
        }
        let is_usual = blending == RecordedEntity::usual_blending(entity);
        // The server keeps no earlier state for a recording, so the comparison is made here.
        if let Some(entity) = entity.filter(|_| class.recipient(state) == Recipient::Recorder)
            && !class.follow(&mut self.state, &entity.state, tick - entity.tick)
            && is_usual
        {
            return;
        }
        let operation = if entity.is_some() { Operation::Delta } else { Operation::Spawn };
        if !is_usual {
            self.start(Operation::Blending);
            self.bits.write_number(blending.glide_ticks.into(), LENGTH_ORDER);
            self.bits.write_bit(blending.is_teleport);
            self.bits
                .write_number(blending.family.map_or(0, |root| u64::from(root.0) + 1), INDEX_ORDER);
        }
        self.start(operation);
        self.write_slot(slot);
        self.bits.write_number(self.tick - tick, 0);
        let layout = &self.world.version.class(kind).layout;
        if let Some(entity) = self.world.entity(slot) {
            write_state(
                layout,
                &self.state,
                Some(self.world.baseline(entity, tick)),
                &mut self.bits,
            );
        } else {
            self.bits.write_number(kind.0.into(), POSITION_ORDER);
            self.bits.write(id.generation().into(), GENERATION_BITS);
            write_state(layout, &self.state, None, &mut self.bits);
        }
        self.world.apply(WorldChange::State { id, kind, tick, state: &self.state, blending });
    }

    fn write_exposure(&mut self, slot: Option<EntitySlot>, exposure: &Exposure) {
        self.start(Operation::Exposure);
        self.bits.write_bit(slot.is_some());
        slot.into_iter().for_each(|slot| self.write_slot(slot));
        self.bits.write_bit(exposure.is_public);
        let head = [exposure.team.map_or(0, u64::from), exposure.exceptions.len() as u64];
        for number in head.into_iter().chain(exposure.exceptions.iter().map(|&group| group.into()))
        {
            self.bits.write_number(number, POSITION_ORDER);
        }
    }

    fn push_entry(&mut self, table: WireTable, mut entry: EntryUpdate, is_new: bool) {
        if !is_new {
            self.end_run();
            entry.text = None;
            return self.write_entry(table, &entry);
        }
        let ascends = self.run.last().is_some_and(|last| last.index < entry.index);
        if table != self.run_table || !ascends || self.run_bytes >= TABLE_SNAPSHOT_BYTES {
            self.end_run();
        }
        self.run_table = table;
        self.run_bytes += entry.snapshot_bytes();
        self.run.push(entry);
    }

    fn end_run(&mut self) {
        if self.run.is_empty() {
            return;
        }
        let (run, table) = (std::mem::take(&mut self.run), self.run_table);
        self.run_bytes = 0;
        if run.len() < TABLE_SNAPSHOT_ENTRIES {
            return run.iter().for_each(|entry| self.write_entry(table, entry));
        }
        self.start(Operation::TableSnapshot);
        self.bits.write_number(table.0.into(), POSITION_ORDER);
        self.write_counted(&write_table_snapshot(&run));
    }

    fn write_entry(&mut self, table: WireTable, entry: &EntryUpdate) {
        self.start(Operation::Entry);
        self.bits.write_number(table.0.into(), POSITION_ORDER);
        self.bits.write_number(entry.index.into(), INDEX_ORDER);
        self.bits.write_number(self.tick - entry.tick, 0);
        entry.text.iter().for_each(|text| self.write_counted(text.as_bytes()));
        self.write_counted(&entry.data);
    }

    fn start(&mut self, operation: Operation) {
        self.end_run();
        self.bits.write_number(operation as u64, 0);
    }

    fn write_slot(&mut self, EntitySlot(slot): EntitySlot) {
        let gap = slot.wrapping_sub(self.next_slot);
        let gap = u64::from(gap) & mask(self.world.version.schema.slot_bits());
        self.bits.write_number(gap, SLOT_ORDER);
        self.next_slot = slot + 1;
    }

    fn write_counted(&mut self, bytes: &[u8]) {
        self.bits.write_number(bytes.len() as u64, LENGTH_ORDER);
        self.bits.write_bytes(bytes);
    }
}
