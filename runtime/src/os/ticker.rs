//! The real clock, and a loop that keeps a rate.

use std::sync::LazyLock;
use std::time::{Duration, Instant};

use crate::Time;

/// A loop that has fallen further behind than this skips the ticks that it missed.
const MAX_LAG: Duration = Duration::from_millis(250);

/// Paces a loop at a fixed rate, without drift.
///
/// ```
/// use sendtable::Ticker;
///
/// let mut ticker = Ticker::new(1000);
/// let first = ticker.wait();
/// assert!(ticker.wait() > first);
/// ```
#[derive(Clone, Debug)]
pub struct Ticker {
    period: Duration,
    next: Option<Time>,
}

impl Ticker {
    /// A ticker whose first tick is due at once.
    ///
    /// # Panics
    ///
    /// If `ticks_per_second` is zero.
    #[track_caller]
    pub fn new(ticks_per_second: u32) -> Self {
        assert!(ticks_per_second > 0, "a ticker needs at least one tick a second");
        Self { period: Duration::from_secs(1) / ticks_per_second, next: None }
    }

    /// The process's monotonic clock, which every ticker and service thread shares. An engine that
    /// paces itself can pass this as `now`.
    pub fn now() -> Time {
        static ORIGIN: LazyLock<Instant> = LazyLock::new(Instant::now);
        Time::ZERO + ORIGIN.elapsed()
    }

    /// Sleeps until the next tick is due, and returns the time.
    ///
    /// After a slow tick the following ones come at once until the loop has caught up. After a
    /// stall of more than 250 ms the missed ones are skipped.
    pub fn wait(&mut self) -> Time {
        std::thread::sleep(self.take_tick(Self::now()));
        Self::now()
    }

    /// How long it is until the next tick is due.
    pub fn remaining(&self) -> Duration {
        self.next.map_or(Duration::ZERO, |next| next - Self::now())
    }

    fn take_tick(&mut self, now: Time) -> Duration {
        let due = self.next.filter(|&due| now - due <= MAX_LAG).unwrap_or(now);
        self.next = Some(due + self.period);
        due - now
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn it_catches_up_after_a_slow_tick_and_skips_after_a_stall() {
        let mut ticker = Ticker::new(100);
        let sleeps = [0, 3, 35, 36, 37, 5000, 5001]
            .map(|ms| ticker.take_tick(Time::ZERO + Duration::from_millis(ms)).as_millis());
        assert_eq!(sleeps, [0, 7, 0, 0, 3, 0, 9]);
    }
}
