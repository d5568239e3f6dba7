//! Applies what a server sends, which may be hostile.

use super::entities::{Removal, StateUpdate};
use super::events::{ClientWorldEvent, QueuedEvent};
use super::records::DecodedRecord;
use super::{ClientWorld, LevelStage};
use crate::Time;
use crate::connection::{
    Demand, DependencyState, DependencyToken, FrameRejection, InternalChannel, PacketFormat,
    Replicator,
};
use crate::replication::format::{
    BitReader, ControlMessage, EntityNotes, EntryUpdate, FrameHeader, LevelStart, Pace,
    SnapshotSyntax, V1, V2, widen,
};
use crate::replication::{EntitySlot, Level, Malformed, Timeline, WireTable, WorldChange};

impl Replicator for ClientWorld {
    fn demand(&self) -> Demand {
        if self.inputs.is_due { Demand::Urgent } else { Demand::Nothing }
    }

    fn write(&mut self, _: Time, number: u64, out: &mut [u8]) -> usize {
        let layout = self.entities.version().input.as_ref();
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
        let near_tick = self.near_tick(Some(number)).filter(|_| !self.is_backed_up());
        let result = near_tick
            .map_or(Err(FrameRejection::Skip), |near| self.read_snapshot_frame(now, near, frame));
        let header = result.inspect_err(|_| self.skipped_frames += 1)?;
        self.ack_bits.add(number);
        self.frame_ticks.insert(number, header.tick);
        if header.tick >= self.level_tick {
            self.clock.observe(now, header);
        }
        Ok(())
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
                self.first_input = self.inputs.newest + 1;
                self.owes_first_input =
                    self.format.has_timeline() && self.entities.version().input.is_some();
                if self.settings.auto_ready {
                    self.ready();
                }
            }
            (ControlMessage::ReliableUpdate(frame), LevelStage::Loaded | LevelStage::Synced) => {
                let header =
                    self.read_snapshot_frame(now, self.near_tick(None).unwrap_or(0), frame)?;
                self.clock.observe_tick(header.tick);
            }
            (ControlMessage::StampedIds(ids), _) => {
                let ids = ids.as_chunks().0.iter().map(|&id| u32::from(u16::from_le_bytes(id)));
                ids.for_each(|id| _ = self.messages.stamped_ids.insert(id));
                self.entities.has_timed_messages = true;
            }
            (ControlMessage::SpawnsSettled { input }, _) => {
                self.guesses.settle(input.min(self.inputs.newest), &mut self.events);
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
        self.guesses.settle(self.inputs.newest, &mut self.events);
        self.messages.release_held();
        (self.synced_at, self.owes_first_input) = (None, false);
        self.unobserved.clear();
        self.clock.start_level(now, start.tick, start.tick_rate);
        (self.stage, self.level_tick) = (LevelStage::Announced, start.tick);
        (self.is_ready, self.owes_ready, self.are_entries_queued) = (false, false, false);
        self.notify_tick(now, start.tick);
        self.observers
            .current
            .change(WorldChange::Level { number: start.number, name: start.name });
    }

    pub(super) fn finish_loading(&mut self) {
        self.stage = LevelStage::Loaded;
        self.events.push(QueuedEvent::Event(ClientWorldEvent::Level(self.tables.level().clone())));
        self.report_entries();
        self.observers.current.change(WorldChange::Loaded);
    }

    pub(super) fn finish_syncing(&mut self) {
        self.stage = LevelStage::Synced;
        if self.settings.timeline == Timeline::Display {
            (self.synced_at, self.is_report_due) = (Some(self.clock.newest), true);
        } else {
            self.events.push(QueuedEvent::Event(ClientWorldEvent::Synced));
        }
        self.observers.current.change(WorldChange::Synced);
    }

    /// What the tick of a packet's frame is read against. A reliable update has its tick in full.
    fn near_tick(&self, packet: Option<u64>) -> Option<u64> {
        match self.format {
            PacketFormat::V1 => Some(self.clock.newest),
            PacketFormat::V2 => self.frame_ticks.before(packet?),
        }
    }

    fn read_snapshot_frame(
        &mut self,
        now: Time,
        near_tick: u64,
        frame: &[u8],
    ) -> Result<FrameHeader, FrameRejection> {
        match self.format {
            PacketFormat::V1 => self.read_snapshot_frame_in::<V1>(now, near_tick, frame),
            PacketFormat::V2 => self.read_snapshot_frame_in::<V2>(now, near_tick, frame),
        }
    }

    fn read_snapshot_frame_in<S: SnapshotSyntax>(
        &mut self,
        now: Time,
        near_tick: u64,
        frame: &[u8],
    ) -> Result<FrameHeader, FrameRejection> {
        if self.stage == LevelStage::NoLevel {
            return Err(Malformed("state came before any level").into());
        }
        let version = std::sync::Arc::clone(self.entities.version());
        let schema = &version.schema;
        let reader = &mut BitReader::new(frame);
        let header = S::read_header(schema, near_tick, reader)?;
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
            return Ok(self.check_memory().map(|()| header)?);
        }

        let (start, most_bytes) = (reader.position(), self.settings.max_state_bytes);
        self.batch.read::<S>(reader, header, &self.entities, most_bytes)?;
        if !self.batch.records.is_empty() {
            self.entity_bits += (reader.position() - start) as u64;
        }
        let owned_are_current = S::read_trailer(schema, *reader)?;

        let input = header.input.map_or(0, |low| widen(low.into(), self.inputs.newest));
        if self.would_run_backwards(header.tick) {
            return Err(FrameRejection::Skip);
        }
        self.expect_changes(if header.pace == Pace::Between { 0 } else { header.tick });
        let (mut records, mut notes) = (std::mem::take(&mut self.batch.records), None);
        let last_stay = self.entities.last_stay;
        for (slot, record) in records.drain(..) {
            notes.take_if(|(noted, _)| *noted != slot);
            if let DecodedRecord::Notes(new) = record {
                notes = Some((slot, new));
            } else {
                self.apply(
                    slot,
                    record,
                    notes.as_ref().map(|(_, notes)| &**notes),
                    header.tick,
                    input,
                );
                self.check_memory()?;
            }
        }
        self.batch.records = records;
        self.entities.align_replaced(header.tick, last_stay);
        if owned_are_current {
            self.owned_input = self.owned_input.max(input);
        }
        if !self.format.has_timeline() {
            // This server cannot match entities with guesses.
            self.guesses.settle(input.min(self.inputs.newest), &mut self.events);
        }
        Ok(self.check_memory().map(|()| header)?)
    }

    /// An entity is shown in its first state until the display and its glide get there. If an earlier
    /// one came now, it would go back. Leaving the frame unacked keeps the server's rewind exact.
    fn would_run_backwards(&self, frame_tick: u64) -> bool {
        let shown_until = match self.settings.timeline {
            Timeline::Arrival => self.displayed_newest,
            Timeline::Display => self.displayed_newest.min(self.display_tick()),
        };
        (frame_tick < shown_until || self.batch.has_first_state)
            && self.batch.records.iter().any(|(slot, record)| {
                let DecodedRecord::State { generation, tick, .. } = *record else { return false };
                let Some((_, entity)) = self.entities.get(slot.id(generation)) else {
                    return false;
                };
                entity.history.tick(0).is_some_and(|first| {
                    (tick + 1..=shown_until).contains(&first)
                        && entity.glides.reached(first) > self.display_tick()
                })
            })
    }

    fn apply(
        &mut self,
        slot: EntitySlot,
        record: DecodedRecord,
        notes: Option<&EntityNotes>,
        frame_tick: u64,
        input: u64,
    ) {
        let words = std::mem::take(&mut self.batch.words);
        let update = |kind, generation, tick, range, needed_from| {
            let state = &words[range];
            StateUpdate {
                slot,
                generation,
                kind,
                tick,
                state,
                notes,
                frame_tick,
                input,
                needed_from,
            }
        };
        match record {
            DecodedRecord::State { kind, generation, tick, needed_from, words } => {
                self.update(&update(kind, generation, tick, words, needed_from));
            }
            DecodedRecord::Removal { hidden } => {
                self.remove(
                    slot,
                    None,
                    Removal { tick: frame_tick, hidden, awaited: 0 },
                    frame_tick,
                );
            }
            DecodedRecord::Departure(departure, words) => {
                let generation = departure.generation;
                if let Some((tick, kind)) = departure.last_state
                    && self.entities.is_news(slot, generation, departure.tick, frame_tick)
                {
                    self.update(&update(kind, generation, tick, words, 0));
                }
                let hidden = departure.is_hidden.then_some(generation);
                let removal = Removal { tick: departure.tick, hidden, awaited: departure.awaited };
                self.remove(slot, Some(generation), removal, frame_tick);
            }
            DecodedRecord::Unchanged { tick } => {
                self.entities.confirm(slot, tick, frame_tick, input)
            }
            DecodedRecord::Notes(_) => {}
        }
        self.batch.words = words;
    }

    pub(super) fn update(&mut self, update: &StateUpdate<'_>) {
        if let Some(guess) = update.notes.and_then(|notes| notes.guess)
            && !self.entities.at(update.slot).is_some_and(|slot| slot.is_past(update))
        {
            self.guesses.resolve(guess, update.slot.id(update.generation), &mut self.events);
        }
        let display_tick = self.view_time.map_or(u64::MAX, |view_time| view_time.tick());
        if self.entities.update(update, display_tick, &mut self.events) {
            self.notify_slot(update.slot, None);
        }
    }

    pub(super) fn remove(
        &mut self,
        slot: EntitySlot,
        generation: Option<u16>,
        removal: Removal,
        frame_tick: u64,
    ) {
        let was_present = self.entities.at(slot).is_some_and(|slot| slot.is_present);
        self.entities.remove(slot, generation, removal, frame_tick, &mut self.events);
        if !self.has_timed_messages() {
            self.notify_slot(slot, removal.hidden);
        } else if was_present {
            // A recording too must have the messages first.
            let awaited =
                self.unobserved.back().map_or(0, |last| last.1.awaited).max(removal.awaited);
            self.unobserved.push_back((slot, Removal { awaited, ..removal }));
        }
    }

    /// Takes an entry of one of the connection's tables, unless a later change has overtaken it.
    pub(super) fn put_entry(
        &mut self,
        wire_table: WireTable,
        entry: EntryUpdate,
    ) -> Result<(), Malformed> {
        let version = self.entities.version();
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
            .ok_or(Malformed("an entry cannot be translated"))?;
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

    /// Whether the game must poll before it is given more.
    pub fn is_backed_up(&self) -> bool {
        // Removals wait for the messages before them to be polled. If the game has polled all that
        // it can, they wait for the server instead, which must then not be held back.
        let departing = self.events.front().map_or(0, |_| self.entities.departing_bytes);
        self.events.bytes + departing > self.settings.max_state_bytes / 8
    }

    pub(super) fn check_memory(&self) -> Result<(), Malformed> {
        if self.memory_bytes() > self.settings.max_state_bytes {
            return Err(Malformed::STATE_LIMIT);
        }
        Ok(())
    }
}
