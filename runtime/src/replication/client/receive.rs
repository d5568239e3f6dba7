//! Applies what a server sends, which may be hostile.

use super::entities::StateUpdate;
use super::events::QueuedEvent;
use super::records::DecodedRecord;
use super::{ClientWorld, LevelStage};
use crate::Time;
use crate::connection::{
    Demand, DependencyState, DependencyToken, FrameRejection, InternalChannel, PacketFormat,
    Replicator,
};
use crate::replication::format::{
    BitReader, ControlMessage, EntryUpdate, LevelStart, SnapshotSyntax, V1, V2, widen,
};
use crate::replication::{Level, Malformed, WireTable, WorldChange};

impl Replicator for ClientWorld {
    fn demand(&self) -> Demand {
        if self.inputs.is_due { Demand::Packet } else { Demand::Nothing }
    }

    fn write(&mut self, _: Time, number: u64, out: &mut [u8]) -> usize {
        let layout = self.entities.version.input.as_ref();
        layout.map_or(0, |layout| self.inputs.write(self.format.inputs(), layout, number, out))
    }

    fn acked(&mut self, number: u64) {
        self.inputs.acked(number);
    }

    fn lost(&mut self, number: u64) {
        self.inputs.lost(number);
    }

    fn read(&mut self, now: Time, number: u64, frame: &[u8]) -> Result<(), FrameRejection> {
        // A game that has stopped polling holds the server back, and loses nothing.
        let result = if self.is_backed_up() {
            Err(FrameRejection::Skip)
        } else {
            self.read_snapshot_frame(now, frame)
        };
        match result {
            Ok(()) => self.ack_bits.add(number),
            Err(_) => self.skipped_frames += 1,
        }
        result
    }

    fn dependency_state(&mut self, _: DependencyToken, _: u64) -> DependencyState {
        DependencyState::Met
    }

    fn release(&mut self, _: DependencyToken) {}

    fn read_internal(
        &mut self,
        now: Time,
        _: InternalChannel,
        message: &[u8],
    ) -> Result<(), &'static str> {
        match self.read_control(now, message) {
            // A reliable update lacks its baseline only when its entity has gone since.
            Ok(()) | Err(FrameRejection::Skip) => Ok(()),
            Err(FrameRejection::Violation(reason)) => Err(reason),
        }
    }

    fn internal_acked(&mut self, _: InternalChannel, _: u64) {}
}

impl ClientWorld {
    fn read_control(&mut self, now: Time, message: &[u8]) -> Result<(), FrameRejection> {
        let syntax = self.format.control();
        match (syntax.read(message)?, self.stage) {
            (ControlMessage::Level(start), _) => self.start_level(now, start),
            (
                ControlMessage::TableSnapshot { table, compressed },
                LevelStage::Announced | LevelStage::Loaded | LevelStage::Synced,
            ) => {
                syntax
                    .read_table_snapshot(compressed)?
                    .into_iter()
                    .try_for_each(|entry| self.put_entry(table, entry))?;
                self.table_bits += 8 * message.len() as u64;
            }
            (ControlMessage::Loaded, LevelStage::Announced) => {
                self.finish_loading();
                if self.settings.auto_ready {
                    self.ready();
                }
            }
            (ControlMessage::ReliableUpdate(frame), LevelStage::Loaded | LevelStage::Synced) => {
                self.read_snapshot_frame(now, frame)?
            }
            (ControlMessage::Synced, LevelStage::Loaded) => self.finish_syncing(),
            _ => return Err(Malformed("a replication message is out of turn").into()),
        }
        Ok(self.check_memory()?)
    }

    pub(super) fn start_level(&mut self, now: Time, start: LevelStart<'_>) {
        self.entities.clear(start.tick, &mut self.events);
        self.tables.start_level(Level { number: start.number, name: start.name.to_owned() });
        for (unreported, table) in self.unreported.iter_mut().zip(&self.current.schema.tables) {
            if !table.keep {
                unreported.clear();
            }
        }
        self.epoch += 1;
        self.clock.start_level(now, start.tick, start.tick_rate);
        (self.stage, self.level_tick) = (LevelStage::Announced, start.tick);
        (self.is_ready, self.owes_ready, self.are_entries_queued) = (false, false, false);
        self.notify_tick(now, start.tick);
        self.observers
            .current
            .change(WorldChange::Level { number: start.number, name: start.name });
    }

    fn read_snapshot_frame(&mut self, now: Time, frame: &[u8]) -> Result<(), FrameRejection> {
        match self.format {
            PacketFormat::V1 => self.read_snapshot_frame_in::<V1>(now, frame),
            PacketFormat::V2 => self.read_snapshot_frame_in::<V2>(now, frame),
        }
    }

    fn read_snapshot_frame_in<S: SnapshotSyntax>(
        &mut self,
        now: Time,
        frame: &[u8],
    ) -> Result<(), FrameRejection> {
        if self.stage == LevelStage::NoLevel {
            return Err(Malformed("state came before any level").into());
        }
        let version = self.entities.version.clone();
        let schema = &version.schema;
        let reader = &mut BitReader::new(frame);
        let header = S::read_header(schema, self.clock.newest, reader)?;
        let is_of_this_level = header.tick >= self.level_tick;
        self.notify_tick(now, header.tick);

        let start = reader.position();
        while let Some((table, entry)) = S::read_entry(schema, header.tick, reader)? {
            // The packet's messages may name entries that outlive the level.
            if is_of_this_level || schema.tables[table.index()].keep {
                self.put_entry(table, entry)?;
            }
        }
        self.table_bits += (reader.position() - start) as u64;
        if !is_of_this_level {
            return Ok(self.check_memory()?);
        }

        let (start, most_bytes) = (reader.position(), self.settings.max_state_bytes);
        self.batch.read::<S>(reader, header.tick, &self.entities, most_bytes)?;
        self.entity_bits += (reader.position() - start) as u64;
        let owned_are_current = S::read_trailer(schema, *reader)?;

        let input = header.input.map_or(0, |low| widen(low.into(), self.inputs.newest));
        for position in 0..self.batch.records.len() {
            self.apply(position, header.tick, input);
            self.check_memory()?;
        }
        if owned_are_current {
            self.owned_input = self.owned_input.max(input);
        }
        self.clock.observe(now, header);
        Ok(self.check_memory()?)
    }

    /// Applies one record of the batch.
    fn apply(&mut self, position: usize, frame_tick: u64, input: u64) {
        match self.batch.records[position].clone() {
            (slot, DecodedRecord::Removal { hidden }) => {
                self.entities.remove(slot, hidden, frame_tick, &mut self.events);
                self.notify_slot(slot, hidden);
            }
            (slot, DecodedRecord::State { kind, generation, tick, needed_from, words }) => {
                let state = &self.batch.words[words];
                let update = StateUpdate {
                    slot,
                    generation,
                    kind,
                    tick,
                    state,
                    frame_tick,
                    input,
                    needed_from,
                };
                let display_tick = self.view_time.map_or(u64::MAX, |view_time| view_time.tick());
                self.entities.update(&update, display_tick, &mut self.events);
                self.notify_slot(slot, None);
            }
        }
    }

    /// Takes an entry of one of the connection's tables, unless a later change has overtaken it.
    pub(super) fn put_entry(
        &mut self,
        wire_table: WireTable,
        entry: EntryUpdate,
    ) -> Result<(), Malformed> {
        let version = &self.entities.version;
        let limits =
            version.schema.tables.get(wire_table.index()).ok_or(Malformed("an unknown table"))?;
        let text_len = entry.text.as_ref().map_or(0, String::len);
        if entry.index >= limits.max || text_len > limits.max_len as usize {
            return Err(Malformed("an entry is outside its table's limits"));
        }
        let table = version.current_table(wire_table);
        let Some(table) =
            table.filter(|&table| entry.index < self.current.schema.tables[table.index()].max)
        else {
            return Ok(());
        };
        let entry = version
            .upgrade_entry(wire_table, entry)
            .ok_or(Malformed("an entry's data is invalid"))?;
        let key = table.key(entry.index);
        match (self.tables.get(key), &entry.text) {
            (Some(row), _) if row.tick >= entry.tick => return Ok(()),
            (None, None) => return Err(Malformed("a new entry has no text")),
            _ => {}
        }
        self.tables.put(key, entry.text.as_deref().unwrap_or(""), &entry.data, entry.tick);
        self.unreported[table.index()].insert(entry.index);
        self.notify_entry(key);
        self.report_entries();
        self.check_memory()
    }

    /// The entries of a level's first table snapshots are reported after the level itself.
    pub(super) fn report_entries(&mut self) {
        if self.stage >= LevelStage::Loaded
            && !std::mem::replace(&mut self.are_entries_queued, true)
        {
            self.events.push(QueuedEvent::Entries { epoch: self.epoch });
        }
    }

    pub(super) fn check_memory(&self) -> Result<(), Malformed> {
        let bytes = self.entities.bytes() + self.tables.bytes() + self.events.bytes;
        if bytes > self.settings.max_state_bytes {
            return Err(Malformed::STATE_LIMIT);
        }
        Ok(())
    }
}
