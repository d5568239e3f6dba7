//! Tells a queue from the path's own delay and jitter. Spans are in seconds.

/// The queue that is allowed beyond the noise.
const QUEUE: f32 = 0.009;

/// A drain on an unshared link ends within this share of its queue from the old base.
const DRAIN_NOISE: f32 = 0.2;

/// The threshold is multiplied by this and by how far beyond that noise a drain ended.
const CONTEST_GAIN: f32 = 4.0;

/// How many samples the jitter remembers. A longer step between two is a stall, and not jitter.
const JITTER_SAMPLES: f32 = 32.0;
const MAX_JITTER_STEP: f32 = 0.04;

#[derive(Debug)]
pub(super) struct DelaySignal {
    /// The round trip with no queue of ours, and the lowest that it has been.
    pub base: f32,
    lowest_base: f32,
    /// The queue that is allowed so that a flow which yields only to loss does not starve this one.
    contested: f32,
    /// By how much the last drain raised the base.
    pub base_rise: f32,
    pub smoothed: f32,
    last: f32,
    /// The mean step from one sample to the next. A queue grows too smoothly to add much.
    jitter: f32,
    samples: f32,
    /// The longest queue that is no cause to slow down.
    pub threshold: f32,
}

impl DelaySignal {
    pub fn new(rtt: f32) -> Self {
        Self {
            base: rtt,
            lowest_base: rtt,
            contested: 0.0,
            base_rise: 0.0,
            smoothed: rtt,
            last: rtt,
            jitter: 0.0,
            samples: 0.0,
            threshold: QUEUE,
        }
    }

    /// `packet_time` is how long the link takes over one packet.
    pub fn add(&mut self, rtt: f32, packet_time: f32) {
        let step = (rtt - std::mem::replace(&mut self.last, rtt)).abs().min(MAX_JITTER_STEP);
        self.samples = (self.samples + 1.0).min(JITTER_SAMPLES);
        self.jitter += (step - self.jitter) / self.samples;
        self.smoothed += (rtt - self.smoothed) / 4.0;
        self.base = self.base.min(self.smoothed);
        self.lowest_base = self.lowest_base.min(self.base);
        let contested = self.contested.min(self.max_contested());
        self.threshold = QUEUE + (3.0 * self.jitter).max(packet_time).max(contested);
    }

    /// What the last packet waited beyond the base.
    pub fn queue(&self) -> f32 {
        self.last - self.base
    }

    /// The queue to aim for.
    pub fn target(&self) -> f32 {
        self.threshold / 2.0
    }

    /// Takes the present round trip for the path's own.
    pub fn rebase(&mut self) {
        (self.base, self.base_rise) = (self.smoothed, (self.smoothed - self.base).max(0.0));
    }

    /// Takes in where a drain has left the round trip, which was `base` before `queue` came.
    ///
    /// Alone on a link, a drain returns to the old base. Beside another flow it removes only our
    /// share of the queue, and that flow moves the rest. So each drain that ends elsewhere allows
    /// a longer queue, which wins a larger share.
    pub fn judge_contest(&mut self, base: f32, queue: f32) {
        let moved = (self.smoothed - base).abs() / queue.max(self.threshold);
        let allowed = self.threshold * CONTEST_GAIN * (moved - DRAIN_NOISE).clamp(0.0, 1.0);
        self.contested = allowed.max(allowed.midpoint(self.contested)).min(self.max_contested());
    }

    /// Notes that the queue has grown during a drain, as it does when another flow starts.
    pub fn escalate_contest(&mut self) {
        self.contested = 2.0 * self.contested.max(self.threshold);
    }

    /// Half of the queue that other flows may be keeping. It is gone as soon as they are.
    fn max_contested(&self) -> f32 {
        (self.base - self.lowest_base) / 2.0
    }
}
