//! Tells the game of entities when the display, or the messages that come first, have got there.

use super::ClientWorld;
use super::entities::Removal;
use super::events::{ClientWorldEvent, QueuedEvent};
use crate::replication::Timeline;
use crate::replication::format::MAX_HISTORY_TICKS;

/// How often the events of a game that has stopped displaying are moved on.
const CATCH_UP_TICKS: u64 = 16;

/// Nothing waits for a display that is further behind than this, since its states are not kept.
const MOST_LAG_TICKS: u64 = MAX_HISTORY_TICKS as u64 - CATCH_UP_TICKS;

impl ClientWorld {
    /// The tick that the display has reached. A game that has no frames waits for nothing.
    pub(super) fn display_tick(&self) -> u64 {
        let oldest = self.clock.newest_snapshot.saturating_sub(MOST_LAG_TICKS);
        self.view_time.map_or(u64::MAX, |view_time| view_time.tick().max(oldest))
    }

    /// Queues the events that are due at `tick`, but for removals that messages may come before.
    pub(super) fn report_displayed(&mut self, tick: u64) {
        self.is_report_due = false;
        if !self.has_timed_messages() {
            self.entities.report_departed(&mut self.events, |_, removal| removal.tick <= tick);
        }
        self.entities.report_until(tick, &mut self.events);
        if self.synced_at.take_if(|synced_at| *synced_at <= tick).is_some() {
            self.events.push(QueuedEvent::Event(ClientWorldEvent::Synced));
        }
    }

    /// Reports the states that are about to be forgotten. It is called before a snapshot of `tick`
    /// is applied.
    pub(super) fn expect_changes(&mut self, tick: u64) {
        if self.settings.timeline == Timeline::Display {
            if tick >= self.caught_up_at + CATCH_UP_TICKS {
                self.caught_up_at = tick;
                self.report_displayed(tick.saturating_sub(MOST_LAG_TICKS));
            }
            self.is_report_due = true;
        }
    }

    /// Queues the removals that no message comes before, and returns whether there were any. Every
    /// message that has arrived must have been handed over or held.
    pub fn report_departed(&mut self) -> bool {
        let messages = &self.messages;
        let seen =
            self.unobserved.partition_point(|(_, removal)| messages.has_seen(removal.awaited));
        for _ in 0..seen {
            if let Some((slot, removal)) = self.unobserved.pop_front() {
                self.notify_slot(slot, removal.hidden);
            }
        }
        if !self.entities.has_departing() {
            return false;
        }
        let is_arrival = self.settings.timeline == Timeline::Arrival;
        let displayed = if is_arrival { u64::MAX } else { self.display_tick() };
        let messages = &self.messages;
        let is_due = |id, removal: Removal| {
            removal.tick <= displayed
                && messages.has_seen(removal.awaited)
                && !messages.holds_any_about(id, removal.tick)
        };
        self.entities.report_departed(&mut self.events, is_due);
        let has_any = self.events.front().is_some();
        // An entity that has come back may have been waiting for its removal.
        self.is_report_due |= has_any && !is_arrival;
        has_any
    }
}
