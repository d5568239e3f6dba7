//! The token bucket behind pacing and the rate cap.

use crate::connection::clock::{MILLISECOND, Nanos, SECOND};

pub(in crate::connection) const MIN_RATE_CAP: u32 = 1000;

/// After a rest, the allowance of a little over a tick at 60 Hz may leave at once.
const BURST: Nanos = 20 * MILLISECOND;

const MIN_BURST: Nanos = 2 * MILLISECOND;

/// A game that ticks as slowly as this still gets its whole rate.
const SLOWEST_TICK: Nanos = 100 * MILLISECOND;

/// Holds time instead of tokens. A packet may leave whenever the earlier ones are paid for, so no
/// rate is too low for a whole packet.
#[derive(Default)]
pub(in crate::connection) struct TokenBucket {
    pub paid_at: Nanos,
    polled_at: Nanos,
    is_idle: bool,
}

impl TokenBucket {
    /// Lets unused allowance expire.
    #[inline]
    pub fn refresh(&mut self, now: Nanos) {
        if now > self.polled_at {
            // Only a sender that was held back is owed the whole time since its last poll.
            let kept = if self.is_idle {
                BURST
            } else {
                (now - self.polled_at).clamp(MIN_BURST, SLOWEST_TICK)
            };
            self.paid_at = self.paid_at.max(now.saturating_sub(kept));
            self.polled_at = now;
        }
        self.is_idle = false;
    }

    /// Notes that nothing is waiting.
    #[inline]
    pub fn set_idle(&mut self) {
        self.is_idle = true;
    }

    #[inline]
    pub fn spend(&mut self, now: Nanos, cost: Nanos) {
        // Acks leave even in debt, and must not run up one that silences everything else.
        self.paid_at = (self.paid_at + cost).min(now + SECOND.max(cost));
    }
}
