//! Replays the upstream's clock after the delay, pauses and all.

use std::collections::VecDeque;
use std::time::Duration;

use crate::Time;

/// The most readings that are kept.
const READINGS: u32 = 1 << 16;

#[derive(Clone, Copy, Debug)]
struct Reading {
    at: Time,
    tick: f64,
}

#[derive(Debug, Default)]
pub(super) struct DelayedClock {
    readings: VecDeque<Reading>,
}

impl DelayedClock {
    /// Notes the upstream's tick at `now`.
    pub fn record(&mut self, now: Time, tick: f64, delay: Duration) {
        let spacing = (delay / READINGS).max(Duration::from_nanos(1));
        // The last reading moves on until it is far enough from the one before.
        if let Some(before) = self.readings.iter().nth_back(1)
            && self.readings.back().is_some_and(|last| last.at - before.at < spacing)
        {
            self.readings.pop_back();
        }
        self.readings.push_back(Reading { at: now, tick });
    }

    /// The tick that the upstream was at `delay` ago. Outside the readings, it keeps its rate.
    pub fn read(&mut self, now: Time, delay: Duration, tick_rate: u32) -> Option<f64> {
        let since = |at: Time| (now - at).as_secs_f64() - delay.as_secs_f64();
        while self.readings.get(1).is_some_and(|next| since(next.at) >= 0.0) {
            self.readings.pop_front();
        }
        let first = *self.readings.front()?;
        let rate = match self.readings.get(1).filter(|_| since(first.at) >= 0.0) {
            Some(next) => (next.tick - first.tick) / (next.at - first.at).as_secs_f64(),
            None => tick_rate.into(),
        };
        Some(first.tick + rate * since(first.at))
    }
}
