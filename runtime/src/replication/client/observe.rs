//! Tells a client's recordings what it receives, in today's version.

use std::sync::Arc;
use std::time::Duration;

use super::{ClientWorld, Stage};
use crate::Time;
use crate::replication::{Change, DEFAULT_TICK_RATE, Dialect, MAX_TICK, ReadBuffers, Taps};

/// A server names its tick in any packet that comes this much later than the last one that did.
/// A message without a tick is therefore no further on, however long the server has stalled.
const UNTIMED: Duration = Duration::from_millis(250);

#[derive(Default)]
pub(super) struct Witnesses {
    pub current: Taps,
    /// Those that wait for the next session.
    pub next: Taps,
    /// The newest tick that the server has named, and when it came.
    heard: Option<(u64, Time)>,
}

impl std::fmt::Debug for Witnesses {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Witnesses").finish_non_exhaustive()
    }
}

impl ClientWorld {
    pub fn today(&self) -> Arc<Dialect> {
        Arc::clone(&self.today)
    }

    /// Whether the session's version has the server send its ticks.
    pub fn has_clock(&self) -> bool {
        self.entities.dialect.is_stateful
    }

    /// Has `taps` hear of the world as it is, and of the rest of this session.
    pub fn tap(&mut self, now: Time, mut taps: Taps) {
        std::mem::swap(&mut self.witnesses.current, &mut taps);
        if let Some(tick) = self.newest_tick() {
            self.tell_tick(now, tick);
            self.tell_time(now);
            self.tables.describe(&mut |change| self.witnesses.current.change(change));
        }
        if self.stage >= Stage::Loaded {
            self.witnesses.current.change(Change::Loaded);
            let ids: Vec<_> = self.entities().collect();
            ids.into_iter().for_each(|(id, _)| self.tell_slot(id.slot() as usize, None));
        }
        if self.stage == Stage::Synced {
            self.witnesses.current.change(Change::Synced);
        }
        self.witnesses.current.append(&mut taps);
    }

    /// Has `taps` hear of the next session.
    pub fn tap_next(&mut self, mut taps: Taps) {
        self.witnesses.next.append(&mut taps);
    }

    pub fn end_taps(&mut self) {
        self.witnesses.current.end();
    }

    #[inline]
    pub fn tell_message(&mut self, now: Time, message: &[u8]) {
        if !self.witnesses.current.is_empty() {
            self.tell_likely_tick(now);
            self.witnesses.current.change(Change::Message(message));
        }
    }

    /// Keeps the recordings' time running while the server is silent.
    #[inline]
    pub fn tell_time(&mut self, now: Time) {
        if self.witnesses.current.is_empty() {
            return;
        }
        if !self.has_clock() {
            self.tell_likely_tick(now);
        } else if let Some((heard, at)) = self.witnesses.heard {
            let tick = tick_after(heard, (now - at).saturating_sub(UNTIMED), self.clock.tick_rate);
            self.witnesses.current.wait(tick);
        }
    }

    /// What follows comes from the server's `tick`.
    #[inline]
    pub(super) fn tell_tick(&mut self, now: Time, tick: u64) {
        if !self.entities.dialect.is_stateful {
            return self.tell_time(now);
        }
        if self.witnesses.heard.is_none_or(|(heard, _)| heard < tick) {
            self.witnesses.heard = Some((tick, now));
        }
        if !self.witnesses.current.is_empty() {
            self.witnesses.current.advance(tick, self.clock.tick_rate);
        }
    }

    pub(super) fn tell_entry(&mut self, table: usize, index: u32) {
        if let Some(change) = self.tables.change(table, index) {
            self.witnesses.current.change(change);
        }
    }

    /// Tells what a slot holds now. `hidden` is the generation that has gone out of sight, if any.
    #[inline]
    pub(super) fn tell_slot(&mut self, index: usize, hidden: Option<u16>) {
        let taps = &mut self.witnesses.current;
        let Some(slot) = self.entities.slot(index).filter(|_| !taps.is_empty()) else { return };
        let (Some((id, kind)), Some((tick, mut copy))) =
            (self.entities.identity(index), slot.history.newest())
        else {
            let is_hidden = hidden == Some(slot.generation);
            return taps.change(Change::Removed { slot: index as u32, is_hidden });
        };
        let (dialect, mut raised) = (&self.entities.dialect, Vec::new());
        if dialect.translation.is_some() {
            let (own, today) = (&dialect.shapes[slot.kind], &self.today.shapes[kind]);
            let flattened = ReadBuffers::with(|ReadBuffers { scratch, bytes: [bytes, _] }| {
                dialect.raise_entity(slot.kind, copy, scratch, bytes)?;
                today.layout.flatten(bytes, &mut raised).ok()
            });
            if flattened.is_none() {
                return;
            }
            today.take_marks(own, copy, &mut raised);
            copy = &raised;
        }
        taps.change(Change::State { id, kind, tick, copy });
    }

    /// Names the tick of something that came without one. A protocol without state has no clock,
    /// and gets ticks of the client's own.
    fn tell_likely_tick(&mut self, now: Time) {
        let (heard, most, tick_rate) = if self.has_clock() {
            (self.witnesses.heard, UNTIMED, self.clock.tick_rate)
        } else {
            (Some(*self.witnesses.heard.get_or_insert((1, now))), Duration::MAX, DEFAULT_TICK_RATE)
        };
        if let Some((tick, at)) = heard {
            let tick = tick_after(tick, (now - at).min(most), tick_rate);
            self.witnesses.current.advance(tick, tick_rate);
        }
    }
}

fn tick_after(tick: u64, elapsed: Duration, tick_rate: u32) -> u64 {
    tick.saturating_add((elapsed.as_secs_f64() * f64::from(tick_rate)) as u64).min(MAX_TICK)
}
