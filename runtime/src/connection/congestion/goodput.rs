//! The rate at which bytes are acked.

/// The estimate remembers this many seconds or this many packets, whichever is longer.
const SPAN: f32 = 0.07;
const PACKETS: f32 = 12.0;

#[derive(Debug)]
pub(super) struct Goodput {
    bytes: f32,
    seconds: f32,
}

impl Goodput {
    pub fn new() -> Self {
        Self { bytes: 0.0, seconds: super::TICK }
    }

    pub fn bytes_per_second(&self) -> f32 {
        self.bytes / self.seconds
    }

    pub fn is_unknown(&self) -> bool {
        self.bytes == 0.0
    }

    /// Takes in one ack, which came `gap` seconds after the one before.
    pub fn add(&mut self, bytes: f32, packets: f32, gap: f32) {
        // A radio that stalls says little about its rate afterwards.
        let gap = gap.min(self.seconds + SPAN);
        self.keep(1.0 - (packets / PACKETS).min(gap / (gap + SPAN)));
        (self.bytes, self.seconds) = (self.bytes + bytes, self.seconds + gap);
    }

    /// Gives the past this much of its weight.
    pub fn keep(&mut self, share: f32) {
        (self.bytes, self.seconds) = (self.bytes * share, self.seconds * share);
    }
}
