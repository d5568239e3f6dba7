//! A client's world that a demo drives in place of a server.

use std::sync::Arc;

use super::entities::Update;
use super::events::{News, Queued};
use super::{ClientWorld, Stage};
use crate::Time;
use crate::replication::tables::Tables;
use crate::replication::wire::{EntryUpdate, LevelStart, Malformed, Sight, TICK_PARTS};
use crate::replication::{Change, Dialect};

impl ClientWorld {
    /// From here on the changes come from [`Self::feed`], and the time from [`Self::show`].
    pub fn start_feed(&mut self, dialect: Arc<Dialect>, tick_rate: u32) {
        self.restart(dialect);
        (self.is_fed, self.clock.tick_rate) = (true, tick_rate);
    }

    /// Whether the game must poll before more is fed.
    pub fn is_backed_up(&self) -> bool {
        self.news.bytes > self.settings.max_state_bytes / 8
    }

    /// Sets the newest tick, and the time in ticks at which entities are displayed.
    pub fn show(&mut self, tick: u64, display_time: f64) {
        let time = (display_time * TICK_PARTS as f64) as u64;
        (self.clock.newest, self.sight) = (tick, Some(Sight { time, receipts: self.receipts }));
        self.tell_tick(Time::ZERO, tick);
    }

    /// Applies a change of the tick last shown.
    pub fn feed(&mut self, change: Change<'_>) -> Result<(), Malformed> {
        let section_tick = self.clock.newest;
        match change {
            Change::Level { number, name } => {
                let tick_rate = self.clock.tick_rate;
                self.start_level(
                    Time::ZERO,
                    LevelStart { number, tick: section_tick, tick_rate, name },
                );
            }
            Change::Loaded => self.finish_loading(),
            Change::Synced => self.finish_syncing(),
            Change::Entry { table, index, tick, text, data } => {
                let entry = EntryUpdate { index, tick, text: Some(text.into()), data: data.into() };
                self.put_entry(table, entry)?;
            }
            Change::State { id, kind, tick, copy: state } => {
                let (slot, generation, needed_from) = (id.slot() as usize, id.generation(), tick);
                let update = Update {
                    slot,
                    generation,
                    kind,
                    tick,
                    state,
                    section_tick,
                    input: 0,
                    needed_from,
                };
                let display_tick = self.sight.map_or(0, |sight| sight.tick());
                self.entities.update(&update, display_tick, &mut self.news);
                self.tell_slot(slot, None);
            }
            Change::Removed { slot, is_hidden } => {
                let slot = slot as usize;
                let hidden =
                    self.entities.slot(slot).filter(|_| is_hidden).map(|slot| slot.generation);
                self.entities.remove(slot, hidden, section_tick, &mut self.news);
                self.entities.reopen(slot);
                self.tell_slot(slot, hidden);
            }
            Change::Message(_) => {}
        }
        self.check_memory()
    }

    /// Replaces the world with the one that `describe` tells. The game hears that every entity was
    /// despawned and the new ones spawned, but of the level and the entries only if they differ.
    pub fn jump(
        &mut self,
        describe: impl FnOnce(&mut dyn FnMut(Change<'_>)),
    ) -> Result<(), Malformed> {
        self.entities.clear(self.clock.newest, &mut self.news);
        let was_loaded = std::mem::replace(&mut self.stage, Stage::Outside) >= Stage::Loaded;
        let old = std::mem::replace(&mut self.tables, Tables::new(Arc::clone(&self.today.schema)));
        let unreported = self.unreported.clone();
        self.unreported.iter_mut().for_each(|unreported| unreported.clear());

        let (mut result, mut is_same_level) = (Ok(()), false);
        describe(&mut |change| match change {
            _ if result.is_err() => {}
            Change::Loaded if was_loaded && old.level() == self.tables.level() => {
                (self.stage, is_same_level) = (Stage::Loaded, true);
                self.report_entries();
            }
            change => result = self.feed(change),
        });
        for (table, unreported) in unreported.iter().enumerate().filter(|_| is_same_level) {
            for (index, row) in self.tables.rows(table) {
                let is_known = old.get(table, index).is_some_and(|old| old.data == row.data);
                if is_known && !unreported.contains(index as usize) {
                    self.unreported[table].remove(index as usize);
                }
            }
        }
        result
    }

    /// Spares the game the levels that it would load only to hear of the next.
    pub fn forget_passed_levels(&mut self) {
        let is_level = |queued: &Queued| matches!(queued, Queued::News(News::Level(_)));
        let mut levels = self.news.iter().filter(|queued| is_level(queued)).count();
        self.news.retain(|queued| {
            levels -= usize::from(is_level(queued));
            !is_level(queued) || levels == 0
        });
    }

    pub(super) fn finish_loading(&mut self) {
        self.stage = Stage::Loaded;
        self.news.push(Queued::News(News::Level(self.tables.level().clone())));
        self.report_entries();
        self.witnesses.current.change(Change::Loaded);
    }

    pub(super) fn finish_syncing(&mut self) {
        self.stage = Stage::Synced;
        self.news.push(Queued::News(News::Synced));
        self.witnesses.current.change(Change::Synced);
    }
}
