//! Rate limits in constant memory.

use std::time::Duration;

use crate::Time;

/// A token bucket, kept as the time at which it is full again.
#[derive(Clone, Copy, Default)]
pub(super) struct RateLimiter {
    full_at: Time,
}

/// A rate, and how long a burst may run ahead of it.
pub(super) struct Rate {
    pub per_second: u32,
    pub burst: Duration,
}

impl RateLimiter {
    pub fn has_room(&self, now: Time, rate: &Rate) -> bool {
        self.full_at - now < rate.burst
    }

    pub fn spend(&mut self, now: Time, rate: &Rate, amount: usize) {
        let amount = u32::try_from(amount).unwrap_or(u32::MAX);
        self.full_at = self.full_at.max(now) + Duration::from_secs(amount.into()) / rate.per_second;
    }
}
