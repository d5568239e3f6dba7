//! Keeps a share of a link beside a flow that yields only to loss. Spans are in seconds.
//!
//! A flow's share of a link is its share of the queue. So each drain that shows another flow
//! allows a longer queue, up to as much again as that flow keeps.
//!
//! The connections of one server must not take each other for such flows. So those that share a
//! queue all drain the whole of it at the same moments, and only what stays counts as foreign.

use super::seconds;
use crate::Time;
use crate::connection::clock::{Nanos, SECOND};

/// A drain on an unshared link ends within this share of its queue from the old base.
const DRAIN_NOISE: f32 = 0.2;

/// The threshold is multiplied by this and by how far beyond that noise a drain ended.
const GAIN: f32 = 4.0;

/// Joint drains start at multiples of this on the endpoint's clock.
const PERIOD: Nanos = 4 * SECOND;

/// They are further apart than this many times the queue that they drain.
const MIN_SPACING: f32 = 16.0;

/// How many a connection takes part in after a sign of another flow. A few that stayed out would
/// refill the queue.
const JOINT_DRAINS: u8 = 4;

/// A base that so many joint drains leave where it was is most likely a longer route. Each further
/// one doubles their spacing, up to so many times, since a queue that is always full looks the same.
const FUTILE_DRAINS: u8 = 6;
const MAX_BACKOFF: u8 = 4;

#[derive(Debug)]
pub(super) struct Contest {
    lowest_base: f32,
    /// The least that the base has been above that since it was last [suspected](Self::suspect).
    foreign_queue: f32,
    allowed_queue: f32,
    joint_drains_left: u8,
    period: u64,
    /// Where the base has stayed for `futile_drains` joint drains.
    steady_base: f32,
    futile_drains: u8,
}

impl Contest {
    pub fn new(base: f32) -> Self {
        Self {
            lowest_base: base,
            foreign_queue: 0.0,
            allowed_queue: 0.0,
            joint_drains_left: 0,
            period: 0,
            steady_base: base,
            futile_drains: 0,
        }
    }

    /// The queue that this connection may add to the base for the contest's sake. The base can rise
    /// by `noise` with no other flow.
    pub fn allowed_queue(&self, noise: f32) -> f32 {
        self.allowed_queue.min(self.foreign_queue - noise)
    }

    /// The base counts as steady while it moves by no more than `tolerance`.
    pub fn follow(&mut self, base: f32, tolerance: f32) {
        if (base - self.steady_base).abs() > tolerance {
            (self.steady_base, self.futile_drains) = (base, 0);
        }
        self.lowest_base = self.lowest_base.min(base);
        self.foreign_queue = self.foreign_queue.min(base - self.lowest_base);
    }

    /// Takes all that the base has risen for another flow's queue, until it falls.
    pub fn suspect(&mut self, base: f32) {
        self.foreign_queue = base - self.lowest_base;
    }

    /// `moved` is how far from the old base a drain has ended, as a share of its queue. Alone on a
    /// link it returns there. Beside another flow it removes only our share of the queue.
    pub fn judge(&mut self, moved: f32, threshold: f32, has_overflowed: bool) {
        let allowed = threshold * GAIN * (moved - DRAIN_NOISE).clamp(0.0, 1.0);
        self.allowed_queue = allowed.max(self.allowed_queue + (allowed - self.allowed_queue) / 4.0);
        if allowed > 0.0 || has_overflowed {
            self.joint_drains_left = JOINT_DRAINS;
        }
    }

    /// Notes that the queue has grown during a drain, as it does when another flow starts.
    pub fn escalate(&mut self, threshold: f32, round_trip: f32) {
        self.allowed_queue = (2.0 * self.allowed_queue.max(threshold)).min(round_trip);
    }

    /// The queue that may be part of the base, if a joint drain starts now.
    pub fn joint_drain(&mut self, time: Time, base: f32, is_choked: bool) -> Option<f32> {
        let period = time.as_nanos() / PERIOD;
        if std::mem::replace(&mut self.period, period) == period {
            return None;
        }
        let queue = base - self.lowest_base;
        // Powers of two keep connections in step though each has its own idea of the queue.
        let spacing = (MIN_SPACING * queue / seconds(PERIOD)).ceil() as u16;
        let backoff = self.futile_drains.saturating_sub(FUTILE_DRAINS).min(MAX_BACKOFF);
        if is_choked && !period.is_multiple_of(u64::from(spacing).next_power_of_two() << backoff) {
            return None;
        }
        self.suspect(base);
        self.joint_drains_left = self.joint_drains_left.checked_sub(1)?;
        self.futile_drains = self.futile_drains.saturating_add(is_choked.into());
        is_choked.then_some(queue)
    }
}
