//! Tells a queue from the path's own delay and jitter. Spans are in seconds.

use super::contest::Contest;
use crate::Time;

/// The queue that is allowed beyond the noise.
const QUEUE: f32 = 0.009;

/// How many samples the jitter remembers. A longer step between two is a stall, and not jitter.
const JITTER_SAMPLES: f32 = 32.0;
const MAX_JITTER_STEP: f32 = 0.04;

#[derive(Debug)]
pub(super) struct DelaySignal {
    /// The round trip with no queue of ours.
    pub base: f32,
    pub contest: Contest,
    /// By how much the last drain raised the base.
    pub base_rise: f32,
    pub smoothed: f32,
    last: f32,
    /// The mean step from one sample to the next. A queue grows too smoothly to add much.
    jitter: f32,
    samples: f32,
    /// How far jitter and the size of packets move a round trip.
    noise: f32,
    /// The longest queue that is no cause to slow down.
    pub threshold: f32,
}

impl DelaySignal {
    pub fn new(rtt: f32) -> Self {
        Self {
            base: rtt,
            contest: Contest::new(rtt),
            base_rise: 0.0,
            smoothed: rtt,
            last: rtt,
            jitter: 0.0,
            samples: 0.0,
            noise: 0.0,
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
        self.contest.follow(self.base, QUEUE + self.noise);
        self.noise = (3.0 * self.jitter).max(packet_time);
        self.threshold = QUEUE + self.noise.max(self.contested());
    }

    /// The queue that is allowed because another flow keeps one.
    pub fn contested(&self) -> f32 {
        self.contest.allowed_queue(self.noise)
    }

    /// The queue that may be part of the base, if a joint drain starts now and that is not noise.
    pub fn joint_drain(&mut self, time: Time, is_choked: bool) -> Option<f32> {
        let queue = self.contest.joint_drain(time, self.base, is_choked)?;
        (queue > 2.0 * (QUEUE + self.noise)).then_some(queue)
    }

    /// What the last packet waited beyond the base.
    pub fn queue(&self) -> f32 {
        self.last - self.base
    }

    /// The queue to aim for.
    pub fn target(&self) -> f32 {
        self.threshold / 2.0
    }

    /// Lets the base fall with one packet, for a queue that is empty too briefly to be smoothed.
    pub fn lower_base(&mut self) {
        self.base = self.base.min(self.last + QUEUE);
    }

    /// Takes the present round trip for the path's own.
    pub fn rebase(&mut self) {
        (self.base, self.base_rise) = (self.smoothed, (self.smoothed - self.base).max(0.0));
    }
}
