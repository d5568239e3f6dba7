//! The measured loss, and the redundancy that it calls for.

use crate::connection::clock::{MILLISECOND, Nanos};

/// About how many packets the estimate remembers.
const MEMORY: f32 = 128.0;

/// The share of small reliable messages that may be left to wait for a resend, up to this round
/// trip. On a longer one, more messages queue up behind each, and wait longer.
const RESIDUAL_LOSS: f32 = 0.003;
const USUAL_ROUND_TRIP: Nanos = 130 * MILLISECOND;

const MAX_COPIES: u8 = 4;

pub(in crate::connection) struct LossRate {
    rate: f32,
    /// The next sample's weight, which starts high so that a young connection adapts quickly.
    gain: f32,
}

impl LossRate {
    pub fn new() -> Self {
        Self { rate: 0.0, gain: 1.0 / 16.0 }
    }

    pub fn fraction(&self) -> f32 {
        self.rate
    }

    #[inline]
    pub fn add_arrived(&mut self) {
        // Stopping at zero keeps subnormal floats, which are slow, out of every later ack.
        let rate = self.rate - self.rate * self.gain;
        self.rate = if rate < 1e-6 { 0.0 } else { rate };
        self.age();
    }

    pub fn add_lost(&mut self) {
        self.rate += (1.0 - self.rate) * self.gain;
        self.age();
    }

    #[inline]
    fn age(&mut self) {
        if self.gain > 1.0 / MEMORY {
            self.gain /= 1.0 + self.gain;
        }
    }

    /// How many packets after the first should repeat a small reliable message.
    #[inline]
    pub fn copies(&self, round_trip: Nanos) -> u8 {
        if self.rate == 0.0 {
            return 0;
        }
        let length = (round_trip as f32 / USUAL_ROUND_TRIP as f32).max(1.0);
        let (mut copies, mut all_lost) = (0, self.rate * length * length);
        while all_lost > RESIDUAL_LOSS && copies < MAX_COPIES {
            copies += 1;
            all_lost *= self.rate;
        }
        copies
    }
}
