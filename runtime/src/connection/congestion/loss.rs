//! Tells a queue that overflows from a path that loses packets at any rate.

/// How many packets the base and the recent loss remember.
const BASE_PACKETS: f32 = 512.0;
const RECENT_PACKETS: f32 = 64.0;

/// Loss that is within this of the base is noise.
pub(super) const LOSS_MARGIN: f32 = 0.05;

/// How many unexplained losses mean a queue that overflows, on a path that loses nothing itself.
const OVERFLOW_PACKETS: f32 = 5.0;

#[derive(Debug, Default)]
pub(super) struct LossSignal {
    /// Of the packets that cannot have overflowed a queue of ours: all, and the lost ones.
    calm: f32,
    calm_lost: f32,
    recent: f32,
    /// A cumulative sum of the losses that the base does not explain.
    excess: f32,
}

impl LossSignal {
    /// The share of packets that the path loses by itself.
    pub fn base(&self) -> f32 {
        // An outage must not pass for a path on which any rate is justified.
        (self.calm_lost / self.calm.max(1.0)).min(0.7)
    }

    /// `is_calm` says that the packets were sent more slowly than the path had delivered.
    pub fn add(&mut self, packets: f32, lost: f32, is_calm: bool) {
        let base = self.base();
        self.excess = (self.excess + lost - packets * (base + LOSS_MARGIN)).max(0.0);
        if is_calm || self.recent < base {
            let kept = (1.0 - packets / BASE_PACKETS).max(0.0);
            (self.calm, self.calm_lost) =
                (self.calm * kept + packets, self.calm_lost * kept + lost);
        }
        self.recent += (lost - packets * self.recent) / packets.max(RECENT_PACKETS);
    }

    pub fn is_overflowing(&self) -> bool {
        // Chance gives a lossy path longer runs of losses.
        self.excess > OVERFLOW_PACKETS * (1.0 + 6.0 * self.base())
    }

    pub fn forget_excess(&mut self) {
        self.excess = 0.0;
    }
}
