//! Tells a queue from the path's own delay and jitter. Spans are in seconds.

/// The queue that is allowed beyond the noise, and the most that is allowed for other flows' sake.
const QUEUE: f32 = 0.009;
const MAX_CONTESTED_QUEUE: f32 = 0.05;

/// How many samples the jitter remembers. A longer step between two is a stall, and not jitter.
const JITTER_SAMPLES: f32 = 32.0;
const MAX_JITTER_STEP: f32 = 0.04;

#[derive(Debug)]
pub(super) struct DelaySignal {
    /// The round trip with no queue of ours, and with none of another flow either.
    pub base: f32,
    empty_base: f32,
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
            empty_base: rtt,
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
        self.empty_base = self.empty_base.min(self.base);
        // A flow that keeps a long queue would starve one that keeps none.
        let contested = ((self.base - self.empty_base) / 4.0).min(MAX_CONTESTED_QUEUE);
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

    /// Notes a sign that no other flow keeps a queue, so that a higher base is a longer route.
    pub fn note_alone(&mut self) {
        self.empty_base = self.empty_base.midpoint(self.base);
    }

    /// Takes the present round trip for the path's own.
    pub fn rebase(&mut self) {
        let rise = (self.smoothed - self.base).max(0.0);
        if self.base_rise < QUEUE {
            // A lone step is as likely a new route. Another flow's queue keeps rising.
            self.empty_base += rise / 2.0;
        }
        (self.base, self.base_rise) = (self.smoothed, rise);
    }
}
