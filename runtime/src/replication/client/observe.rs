//! Tells a client's recordings what it receives, in the current version.

use std::time::Duration;

use super::{ClientWorld, LevelStage};
use crate::Time;
use crate::replication::{
    Blending, DEFAULT_TICK_RATE, EntitySlot, EntryKey, MAX_TICK, Observers, ReadBuffers,
    WorldChange,
};

/// A server names its tick in any packet that comes this much later than the last one that did.
/// A message without a tick is therefore no further on, however long the server has stalled.
const UNTIMED: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct ClientObservers {
    pub current: Observers,
    /// Those that wait for the next session.
    pub next: Observers,
    /// The newest tick that the server has named, and when it came.
    heard: Option<(u64, Time)>,
}

impl std::fmt::Debug for ClientObservers {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("ClientObservers").finish_non_exhaustive()
    }
}

impl ClientWorld {
    /// Whether the session's version has the server send its ticks.
    pub fn has_clock(&self) -> bool {
        self.entities.version().is_stateful
    }

    /// Has `observers` hear of the world as it is, and of the rest of this session.
    pub fn add_observers(&mut self, now: Time, mut observers: Observers) {
        std::mem::swap(&mut self.observers.current, &mut observers);
        if let Some(tick) = self.newest_tick() {
            self.notify_tick(now, tick);
            self.notify_time(now);
            self.tables.describe(&mut |change| self.observers.current.change(change));
        }
        if self.stage >= LevelStage::Loaded {
            self.observers.current.change(WorldChange::Loaded);
            let ids: Vec<_> = self.entities().collect();
            ids.into_iter().for_each(|(id, _)| self.notify_slot(EntitySlot::of(id), None));
        }
        if self.stage == LevelStage::Synced {
            self.observers.current.change(WorldChange::Synced);
        }
        self.observers.current.append(&mut observers);
    }

    /// Has `observers` hear of the next session.
    pub fn add_observers_of_next_session(&mut self, mut observers: Observers) {
        self.observers.next.append(&mut observers);
    }

    pub fn end_observers(&mut self) {
        self.observers.current.end();
    }

    #[inline]
    pub fn notify_message(&mut self, now: Time, message: &[u8]) {
        if !self.observers.current.is_empty() {
            self.notify_estimated_tick(now);
            self.observers.current.change(WorldChange::Message(message));
        }
    }

    /// Keeps the recordings' time running while the server is silent.
    #[inline]
    pub fn notify_time(&mut self, now: Time) {
        if self.observers.current.is_empty() {
            return;
        }
        if !self.has_clock() {
            self.notify_estimated_tick(now);
        } else if let Some((heard, at)) = self.observers.heard {
            let tick = tick_after(heard, (now - at).saturating_sub(UNTIMED), self.clock.tick_rate);
            self.observers.current.wait(tick);
        }
    }

    /// What follows comes from the server's `tick`.
    #[inline]
    pub(super) fn notify_tick(&mut self, now: Time, tick: u64) {
        if !self.entities.version().is_stateful {
            return self.notify_time(now);
        }
        if self.observers.heard.is_none_or(|(heard, _)| heard < tick) {
            self.observers.heard = Some((tick, now));
        }
        if !self.observers.current.is_empty() {
            self.observers.current.advance(tick, self.clock.tick_rate);
        }
    }

    pub(super) fn notify_entry(&mut self, key: EntryKey) {
        if let Some(change) = self.tables.change(key) {
            self.observers.current.change(change);
        }
    }

    /// Tells what a slot holds now. `hidden` is the generation that has gone out of sight, if any.
    #[inline]
    pub(super) fn notify_slot(&mut self, slot: EntitySlot, hidden: Option<u16>) {
        let observers = &mut self.observers.current;
        let Some(held) = self.entities.at(slot).filter(|_| !observers.is_empty()) else {
            return;
        };
        let entity = &held.entity;
        let (Some((id, kind)), Some((tick, mut state))) = (
            self.entities.reporter.identity(slot, entity).filter(|_| held.is_present),
            entity.history.newest(),
        ) else {
            let is_hidden = hidden == Some(entity.generation);
            return observers.change(WorldChange::Removed { slot, is_hidden });
        };
        let kind = kind.untranslated();
        let (version, mut upgraded) = (self.entities.version(), Vec::new());
        if version.translation.is_some() {
            let (own, current) = (version.class(entity.kind), self.current.class(kind));
            let flattened = ReadBuffers::with(|ReadBuffers { scratch, bytes: [bytes, _] }| {
                version.upgrade_entity(entity.kind, state, scratch, bytes)?;
                current.layout.flatten(bytes, &mut upgraded).ok()
            });
            if flattened.is_none() {
                return;
            }
            current.copy_flags(own, state, &mut upgraded);
            state = &upgraded;
        }
        let before =
            entity.history.len().checked_sub(2).and_then(|index| entity.history.tick(index));
        let blending = Blending {
            glide_ticks: entity.glides.last().ticks,
            family: entity.family,
            is_teleport: entity.teleports.iter().any(|&teleport| Some(teleport) > before),
        };
        observers.change(WorldChange::State { id, kind, tick, state, blending });
    }

    /// Names the tick of something that came without one. A protocol without state has no clock,
    /// and gets ticks of the client's own.
    fn notify_estimated_tick(&mut self, now: Time) {
        let (heard, most, tick_rate) = if self.has_clock() {
            (self.observers.heard, UNTIMED, self.clock.tick_rate)
        } else {
            (Some(*self.observers.heard.get_or_insert((1, now))), Duration::MAX, DEFAULT_TICK_RATE)
        };
        if let Some((tick, at)) = heard {
            let tick = tick_after(tick, (now - at).min(most), tick_rate);
            self.observers.current.advance(tick, tick_rate);
        }
    }
}

fn tick_after(tick: u64, elapsed: Duration, tick_rate: u32) -> u64 {
    tick.saturating_add((elapsed.as_secs_f64() * f64::from(tick_rate)) as u64).min(MAX_TICK)
}
