//! How a simulated link changes over time.

use std::collections::VecDeque;
use std::time::Duration;

use super::{Conditions, Trace};
use crate::Time;

/// The conditions of one direction of a link over time, counted from when it starts to play.
///
/// ```
/// use std::time::Duration;
/// use sendtable::sim::{Conditions, Network, Schedule};
///
/// let ms = Duration::from_millis;
/// let cable = Conditions::default().delay(ms(20)).bottleneck(10_000_000, ms(200));
/// let evening = Schedule::new(cable)
///     .after(Duration::from_secs(10), cable.bottleneck(500_000, ms(200)))
///     .after(Duration::from_secs(20), cable.delay(ms(70)));
///
/// let mut network = Network::new(1);
/// let home = network.add(cable);
/// network.play_downlink(home, evening);
/// ```
#[derive(Clone, Debug, PartialEq)]
#[must_use]
pub struct Schedule {
    /// Sorted by time.
    changes: VecDeque<(Duration, Conditions)>,
    /// With the size of its queue in bytes.
    trace: Option<(Trace, u64)>,
}

impl Schedule {
    /// Starts with these conditions.
    pub fn new(conditions: Conditions) -> Self {
        Self { changes: [(Duration::ZERO, conditions)].into(), trace: None }
    }

    /// Has other conditions for the datagrams that are sent this long after the start, or later.
    pub fn after(mut self, since_start: Duration, conditions: Conditions) -> Self {
        let place = self.changes.partition_point(|change| change.0 <= since_start);
        self.changes.insert(place, (since_start, conditions));
        self
    }

    /// Has the trace of a real link stand in for any [bottleneck](Conditions::bottleneck), behind a queue
    /// that drops what finds more than `queue_bytes` in it.
    pub fn trace(self, trace: Trace, queue_bytes: u64) -> Self {
        Self { trace: Some((trace, queue_bytes)), ..self }
    }
}

/// A schedule that is playing.
#[derive(Debug)]
pub(super) struct Playing {
    schedule: Schedule,
    start: Time,
    /// How much of the trace's capacity is spent or has gone unused.
    passed_bytes: u64,
}

impl Playing {
    pub fn new(schedule: Schedule, start: Time) -> Self {
        Self { schedule, start, passed_bytes: 0 }
    }

    /// The last of the changes that have come due since the call before.
    pub fn take_change(&mut self, now: Time) -> Option<Conditions> {
        let (changes, elapsed) = (&mut self.schedule.changes, now - self.start);
        let due = changes.partition_point(|change| change.0 <= elapsed);
        changes.drain(..due).next_back().map(|(_, conditions)| conditions)
    }

    pub fn has_trace(&self) -> bool {
        self.schedule.trace.is_some()
    }

    /// When a datagram's last byte leaves the traced link, unless its queue is full.
    pub fn pass_trace(&mut self, now: Time, wire_bytes: u64) -> Option<Time> {
        let (trace, queue_bytes) = self.schedule.trace.as_ref()?;
        let gone = trace.bytes_before(now - self.start);
        if self.passed_bytes.saturating_sub(gone) > *queue_bytes {
            return None;
        }
        self.passed_bytes = self.passed_bytes.max(gone).saturating_add(wire_bytes);
        Some(self.start + trace.time_of(self.passed_bytes))
    }
}
