//! Moments and spans as plain nanoseconds, since `Duration` divides on every conversion.

use std::time::Duration;

pub(super) type Nanos = u64;

pub(super) const MILLISECOND: Nanos = 1_000_000;
pub(super) const SECOND: Nanos = 1_000_000_000;

/// A moment that does not come.
pub(super) const NEVER: Nanos = Nanos::MAX;

/// Spans and moments both stay below this, so that adding a few of them cannot overflow.
const MAX_NANOS: Nanos = Nanos::MAX / 16;

pub(super) fn span(duration: Duration) -> Nanos {
    Nanos::try_from(duration.as_nanos()).map_or(MAX_NANOS, |nanos| nanos.min(MAX_NANOS))
}

/// The connection's own age, which never runs backwards whatever the caller's clock does.
pub(super) struct ConnectionClock {
    origin: Nanos,
    pub now: Nanos,
}

impl ConnectionClock {
    pub fn new(origin: crate::Time) -> Self {
        Self { origin: origin.as_nanos(), now: 0 }
    }

    pub fn advance(&mut self, time: crate::Time) -> Nanos {
        let age = time.as_nanos().saturating_sub(self.origin).min(MAX_NANOS);
        self.now = self.now.max(age);
        self.now
    }

    pub fn time(&self, age: Nanos) -> crate::Time {
        crate::Time::from_nanos(self.origin.saturating_add(age))
    }
}
