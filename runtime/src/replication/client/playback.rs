//! A client's world that a demo drives in place of a server.

use std::sync::Arc;

use super::entities::{Removal, StateUpdate};
use super::events::{ClientWorldEvent, QueuedEvent};
use super::{ClientWorld, LevelStage};
use crate::Time;
use crate::replication::format::{EntityNotes, EntryUpdate, LevelStart};
use crate::replication::glide::GlideHistory;
use crate::replication::tables::Tables;
use crate::replication::view_time::{TICK_PARTS, ViewTime};
use crate::replication::{EntitySlot, Malformed, StateVersion, WorldChange};

impl ClientWorld {
    /// From here on the changes come from [`Self::apply_change`], and the time from [`Self::show`].
    pub fn start_playback(&mut self, version: Arc<StateVersion>, tick_rate: u32) {
        self.restart(version, self.format);
        self.clock.tick_rate = tick_rate;
        self.entities.has_timed_messages =
            self.current.schema.messages.iter().any(|message| message.timing.is_some());
    }

    /// The display time in ticks that [`Self::show`] last set.
    pub fn shown_time(&self) -> f64 {
        self.view_time.map_or(0.0, |view_time| view_time.time as f64 / TICK_PARTS as f64)
    }

    /// Sets the newest tick, and the time in ticks at which entities are displayed.
    pub fn show(&mut self, tick: u64, display_time: f64) {
        let time = (display_time * TICK_PARTS as f64) as u64;
        (self.clock.newest, self.view_time) =
            (tick, Some(ViewTime { time, ack_bits: self.ack_bits }));
        self.clock.newest_snapshot = tick;
        self.expect_changes(tick);
        self.notify_tick(Time::ZERO, tick);
    }

    /// Applies a change of the tick last shown.
    pub fn apply_change(&mut self, change: WorldChange<'_>) -> Result<(), Malformed> {
        let frame_tick = self.clock.newest;
        match change {
            WorldChange::Level { number, name } => {
                let tick_rate = self.clock.tick_rate;
                self.start_level(
                    Time::ZERO,
                    LevelStart { number, tick: frame_tick, tick_rate, name },
                );
            }
            WorldChange::Loaded => self.finish_loading(),
            WorldChange::Synced => self.finish_syncing(),
            WorldChange::Entry { table, index, tick, text, data } => {
                let entry = EntryUpdate { index, tick, text: Some(text.into()), data: data.into() };
                self.put_entry(table, entry)?;
            }
            WorldChange::State { id, kind, tick, state, blending } => {
                let (slot, generation, needed_from) = (EntitySlot::of(id), id.generation(), tick);
                let held = self.entities.at(slot).filter(|slot| slot.is_present);
                let held = held.map(|slot| &slot.entity).filter(|it| it.generation == generation);
                let glides = held.map_or(GlideHistory::NONE, |entity| &entity.glides);
                let notes = Some(&EntityNotes {
                    // What a seek has restored was there all along.
                    entered: self.is_jumping.then_some(0),
                    teleport: blending.is_teleport.then_some(tick),
                    glide: glides.change_to(blending.glide_ticks, tick),
                    family: Some(blending.family),
                    ..EntityNotes::default()
                });
                self.update(&StateUpdate {
                    slot,
                    generation,
                    kind,
                    tick,
                    state,
                    notes,
                    frame_tick,
                    input: 0,
                    needed_from,
                });
            }
            WorldChange::Removed { slot, is_hidden } => {
                let held = self.entities.at(slot).filter(|_| is_hidden);
                let hidden = held.map(|slot| slot.entity.generation);
                self.remove(
                    slot,
                    None,
                    Removal { tick: frame_tick, hidden, awaited: 0 },
                    frame_tick,
                );
                self.entities.reopen(slot);
            }
            WorldChange::Message(_) | WorldChange::Exposure { .. } => {}
        }
        self.check_memory()
    }

    /// Replaces the world with the one that `describe` tells. The game hears that every entity was
    /// despawned and the new ones spawned, but of the level and the entries only if they differ.
    pub fn jump(
        &mut self,
        describe: impl FnOnce(&mut dyn FnMut(WorldChange<'_>)),
    ) -> Result<(), Malformed> {
        self.entities.clear(self.clock.newest, &mut self.events);
        let was_loaded =
            std::mem::replace(&mut self.stage, LevelStage::NoLevel) >= LevelStage::Loaded;
        let old =
            std::mem::replace(&mut self.tables, Tables::new(Arc::clone(&self.current.schema)));
        let unreported = self.unreported.clone();
        self.unreported.iter_mut().for_each(|unreported| unreported.clear());

        let (mut result, mut is_same_level) = (Ok(()), false);
        (self.is_jumping, self.caught_up_at) = (true, 0);
        describe(&mut |change| match change {
            _ if result.is_err() => {}
            WorldChange::Loaded if was_loaded && old.level() == self.tables.level() => {
                (self.stage, is_same_level) = (LevelStage::Loaded, true);
                self.report_entries();
            }
            change => result = self.apply_change(change),
        });
        self.is_jumping = false;
        for (table, unreported) in old.ids().zip(&unreported).filter(|_| is_same_level) {
            for (index, row) in self.tables.rows(table) {
                let is_known = old.get(table.key(index)).is_some_and(|old| old.data == row.data);
                if is_known && !unreported.contains(index) {
                    self.unreported[table.index()].remove(index);
                }
            }
        }
        result
    }

    /// Drops the messages that are waiting for the display.
    pub fn drop_held_messages(&mut self) {
        self.messages.drop_held();
    }

    /// Spares the game the levels that it would load only to hear of the next.
    pub fn forget_passed_levels(&mut self) {
        let is_level =
            |queued: &QueuedEvent| matches!(queued, QueuedEvent::Event(ClientWorldEvent::Level(_)));
        let mut levels = self.events.iter().filter(|queued| is_level(queued)).count();
        self.events.retain(|queued| {
            levels -= usize::from(is_level(queued));
            !is_level(queued) || levels == 0
        });
    }
}
