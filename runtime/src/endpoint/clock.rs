//! The caller's time, made to run forwards.

use std::time::Duration;

use crate::Time;

/// Two threads can pass their times a little out of order. A longer way back is a step of the clock.
const STEP: Duration = Duration::from_millis(100);

/// After a step back, time goes on from where it was, and does not wait for the clock to return.
#[derive(Clone, Copy, Debug, Default)]
pub(crate) struct SteadyClock {
    now: Time,
    /// What the steps so far add up to.
    offset: Duration,
}

impl SteadyClock {
    /// Takes the time from whatever drives the sockets.
    #[inline]
    pub fn advance(&mut self, time: Time) -> Time {
        let now = self.read(time);
        if now >= self.now {
            self.now = now;
        } else if self.now - now > STEP {
            self.offset = self.offset.saturating_add(self.now - now);
        }
        self.now
    }

    /// Converts a time of the game's, which is an old one if a service thread has gone on since.
    #[inline]
    pub fn read(&self, time: Time) -> Time {
        if self.offset.is_zero() { time } else { time + self.offset }
    }

    #[inline]
    pub fn to_callers(self, time: Time) -> Time {
        if self.offset.is_zero() { time } else { time - self.offset }
    }
}
