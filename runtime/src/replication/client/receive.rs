//! Applies what a server sends, which may be hostile.

use super::entities::Update;
use super::events::Queued;
use super::records::Record;
use super::{ClientWorld, Stage};
use crate::Time;
use crate::connection::{Demand, Gate, InternalLane, Passage, Refusal, Rider};

use crate::replication::wire::{
    Control, EntryUpdate, LevelStart, Malformed, Reader, SectionHead, read_copy, widen,
};
use crate::replication::{Change, Level};

impl From<Malformed> for Refusal {
    fn from(malformed: Malformed) -> Self {
        Self::Violation(malformed.0)
    }
}

impl Rider for ClientWorld {
    fn demand(&self) -> Demand {
        if self.inputs.is_due { Demand::Packet } else { Demand::Nothing }
    }

    fn write(&mut self, _: Time, number: u64, out: &mut [u8]) -> usize {
        let layout = self.entities.dialect.input.as_ref();
        layout.map_or(0, |layout| self.inputs.write(layout, number, out))
    }

    fn acked(&mut self, number: u64) {
        self.inputs.acked(number);
    }

    fn lost(&mut self, number: u64) {
        self.inputs.lost(number);
    }

    fn read(&mut self, now: Time, number: u64, section: &[u8]) -> Result<(), Refusal> {
        // A game that has stopped polling holds the server back, and loses nothing.
        let result =
            if self.is_backed_up() { Err(Refusal::Skip) } else { self.read_section(now, section) };
        match result {
            Ok(()) => self.receipts.add(number),
            Err(_) => self.skipped_sections += 1,
        }
        result
    }

    fn is_open(&mut self, _: Gate, _: u64) -> Passage {
        Passage::Open
    }

    fn release(&mut self, _: Gate) {}

    fn read_internal(
        &mut self,
        now: Time,
        _: InternalLane,
        message: &[u8],
    ) -> Result<(), &'static str> {
        match self.read_control(now, message) {
            // A parcel lacks its baseline only when its entity has gone since.
            Ok(()) | Err(Refusal::Skip) => Ok(()),
            Err(Refusal::Violation(reason)) => Err(reason),
        }
    }

    fn internal_acked(&mut self, _: InternalLane, _: u64) {}
}

impl ClientWorld {
    fn read_control(&mut self, now: Time, message: &[u8]) -> Result<(), Refusal> {
        match (Control::parse(message)?, self.stage) {
            (Control::Level(start), _) => self.start_level(now, start),
            (
                Control::Entries { table, deflated },
                Stage::Announced | Stage::Loaded | Stage::Synced,
            ) => {
                let table = usize::try_from(table).unwrap_or(usize::MAX);
                read_copy(deflated)?
                    .into_iter()
                    .try_for_each(|entry| self.put_entry(table, entry))?;
                self.costs.table_bits += 8 * message.len() as u64;
            }
            (Control::Loaded, Stage::Announced) => {
                self.finish_loading();
                if self.settings.auto_ready {
                    self.ready();
                }
            }
            (Control::Parcel(section), Stage::Loaded | Stage::Synced) => {
                self.read_section(now, section)?
            }
            (Control::Synced, Stage::Loaded) => self.finish_syncing(),
            _ => return Err(Malformed("a replication message is out of turn").into()),
        }
        Ok(self.check_memory()?)
    }

    pub(super) fn start_level(&mut self, now: Time, start: LevelStart<'_>) {
        self.entities.clear(start.tick, &mut self.news);
        self.tables.start_level(Level { number: start.number, name: start.name.to_owned() });
        for (unreported, table) in self.unreported.iter_mut().zip(&self.today.schema.tables) {
            if !table.keep {
                unreported.clear();
            }
        }
        self.epoch += 1;
        self.clock.start_level(now, start.tick, start.tick_rate);
        (self.stage, self.level_tick) = (Stage::Announced, start.tick);
        (self.is_ready, self.owes_ready, self.are_entries_queued) = (false, false, false);
        self.tell_tick(now, start.tick);
        self.witnesses.current.change(Change::Level { number: start.number, name: start.name });
    }

    fn read_section(&mut self, now: Time, section: &[u8]) -> Result<(), Refusal> {
        if self.stage == Stage::Outside {
            return Err(Malformed("state came before any level").into());
        }
        let dialect = self.entities.dialect.clone();
        let schema = &dialect.schema;
        let reader = &mut Reader::new(section);
        let head = SectionHead::read(reader, self.clock.newest, dialect.input.is_some())?;
        let is_of_this_level = head.tick >= self.level_tick;
        self.tell_tick(now, head.tick);

        let start = reader.position();
        while !schema.tables.is_empty() && reader.read_bit().map_err(Malformed::from)? {
            let (table, entry) = EntryUpdate::read(schema, head.tick, reader)?;
            // The packet's messages may name entries that outlive the level.
            if is_of_this_level || schema.tables[table].keep {
                self.put_entry(table, entry)?;
            }
        }
        self.costs.table_bits += (reader.position() - start) as u64;
        if !is_of_this_level {
            return Ok(self.check_memory()?);
        }

        let most_bytes = self.settings.max_state_bytes;
        self.batch.read(reader, head.tick, &self.entities, &mut self.costs, most_bytes)?;
        let owned_are_current =
            head.input.is_some() && reader.read_bit().map_err(Malformed::from)?;
        reader.finish().map_err(Malformed::from)?;

        let input = head.input.map_or(0, |low| widen(low.into(), self.inputs.newest));
        for position in 0..self.batch.records.len() {
            self.apply(position, head.tick, input);
            self.check_memory()?;
        }
        if owned_are_current {
            self.owned_input = self.owned_input.max(input);
        }
        self.clock.observe(now, head);
        Ok(self.check_memory()?)
    }

    /// Applies one record of the batch.
    fn apply(&mut self, position: usize, section_tick: u64, input: u64) {
        match self.batch.records[position].clone() {
            (slot, Record::Removal { hidden }) => {
                self.entities.remove(slot, hidden, section_tick, &mut self.news);
                self.tell_slot(slot, hidden);
            }
            (slot, Record::State { kind, generation, tick, needed_from, words }) => {
                let state = &self.batch.words[words];
                let update = Update {
                    slot,
                    generation,
                    kind,
                    tick,
                    state,
                    section_tick,
                    input,
                    needed_from,
                };
                let display_tick = self.sight.map_or(u64::MAX, |sight| sight.tick());
                self.entities.update(&update, display_tick, &mut self.news);
                self.tell_slot(slot, None);
            }
        }
    }

    /// Takes an entry of one of the connection's tables, unless a later change has overtaken it.
    pub(super) fn put_entry(
        &mut self,
        own_table: usize,
        entry: EntryUpdate,
    ) -> Result<(), Malformed> {
        let dialect = &self.entities.dialect;
        let limits = dialect.schema.tables.get(own_table).ok_or(Malformed("an unknown table"))?;
        let text_len = entry.text.as_ref().map_or(0, String::len);
        if entry.index >= limits.max || text_len > limits.max_len as usize {
            return Err(Malformed("an entry is outside its table's limits"));
        }
        let table = dialect.todays_table(own_table);
        let Some(table) = table.filter(|&table| entry.index < self.today.schema.tables[table].max)
        else {
            return Ok(());
        };
        let entry =
            dialect.raise_entry(own_table, entry).ok_or(Malformed("an entry's data is invalid"))?;
        match (self.tables.get(table, entry.index), &entry.text) {
            (Some(row), _) if row.tick >= entry.tick => return Ok(()),
            (None, None) => return Err(Malformed("a new entry has no text")),
            _ => {}
        }
        self.tables.put(
            table,
            entry.index,
            entry.text.as_deref().unwrap_or(""),
            &entry.data,
            entry.tick,
        );
        self.unreported[table].insert(entry.index as usize);
        self.tell_entry(table, entry.index);
        self.report_entries();
        self.check_memory()
    }

    /// The entries of a level's first copy are reported after the level itself.
    pub(super) fn report_entries(&mut self) {
        if self.stage >= Stage::Loaded && !std::mem::replace(&mut self.are_entries_queued, true) {
            self.news.push(Queued::Entries { epoch: self.epoch });
        }
    }

    pub(super) fn check_memory(&self) -> Result<(), Malformed> {
        let bytes = self.entities.bytes() + self.tables.bytes() + self.news.bytes;
        if bytes > self.settings.max_state_bytes {
            return Err(Malformed::STATE_LIMIT);
        }
        Ok(())
    }
}
