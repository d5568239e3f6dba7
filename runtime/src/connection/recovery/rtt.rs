//! Round-trip estimates, and the timers that follow from them.

use super::acks::MAX_ACK_DELAY;
use crate::connection::clock::{MILLISECOND, Nanos};

const INITIAL_RTT: Nanos = 100 * MILLISECOND;

/// A moving average and its mean deviation, as in RFC 6298.
struct Average {
    mean: Nanos,
    deviation: Nanos,
}

impl Average {
    #[inline]
    fn add(&mut self, sample: Nanos) {
        self.deviation = (7 * self.deviation + self.mean.abs_diff(sample)) / 8;
        self.mean = (7 * self.mean + sample) / 8;
    }
}

pub(in crate::connection) struct Rtt {
    /// The path alone, without the time for which the peer held its ack.
    path: Average,
    /// How long the oldest packet of each ack waited for it. This includes both sides' ticks, so
    /// a peer that polls ten times a second causes no resends.
    wait: Average,
    latest: Nanos,
    is_measured: bool,
    has_waited: bool,
    /// How much later than its successors a packet may arrive, as learned from false losses.
    reordering: Nanos,
}

impl Rtt {
    pub fn new(hint: Option<Nanos>) -> Self {
        let mean = hint.unwrap_or(INITIAL_RTT);
        Self {
            path: Average { mean, deviation: 0 },
            wait: Average { mean: mean + INITIAL_RTT, deviation: INITIAL_RTT / 3 },
            latest: mean,
            is_measured: false,
            has_waited: false,
            reordering: 0,
        }
    }

    pub fn smoothed(&self) -> Nanos {
        self.path.mean
    }

    pub fn jitter(&self) -> Nanos {
        self.path.deviation
    }

    #[inline]
    pub fn add_path(&mut self, sample: Nanos) {
        if !self.is_measured {
            (self.is_measured, self.path.mean) = (true, sample);
        }
        self.latest = sample;
        // A peer that stalled for seconds says little about the path.
        self.path.add(sample.min(4 * self.path.mean + INITIAL_RTT));
    }

    #[inline]
    pub fn add_wait(&mut self, sample: Nanos) {
        if !std::mem::replace(&mut self.has_waited, true) {
            self.wait.mean = self.wait.mean.min(sample);
        }
        // After an outage the oldest packet has waited for all of it.
        self.wait.add(sample.min(self.overdue_after() + MAX_ACK_DELAY));
        self.reordering -= self.reordering / 1024;
    }

    /// How much longer than its round trip a packet usually waits for its ack.
    #[inline]
    pub fn ack_wait(&self) -> Nanos {
        self.wait.mean.saturating_sub(self.path.mean)
    }

    /// The age at which a packet's ack should have come.
    #[inline]
    pub fn overdue_after(&self) -> Nanos {
        self.wait.mean + (3 * self.wait.deviation).max(2 * MAX_ACK_DELAY)
    }

    /// The age at which a packet is lost, once a later one has been acked.
    pub fn lost_after(&self) -> Nanos {
        let rtt = self.latest.min(2 * self.path.mean).max(self.path.mean);
        rtt + (rtt / 8).max(self.reordering).max(MILLISECOND)
    }

    /// A packet that was given up for lost has been acked.
    pub fn note_reordering(&mut self) {
        let most = self.path.mean + MAX_ACK_DELAY;
        self.reordering = (self.reordering + most / 4).min(most);
    }
}
