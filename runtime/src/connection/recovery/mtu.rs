//! The largest datagram that the path carries.

use crate::connection::clock::{NEVER, Nanos, SECOND};

/// Every IPv4 path carries this.
pub(in crate::connection) const SMALLEST_DATAGRAM_BYTES: usize = 508;

const FIRST_BYTES: usize = 1200;

/// The sizes tried: the floor, old tunnels, the start, VPNs, PPPoE, and Ethernet over IPv6 and 4.
const STEPS: [usize; 7] = [SMALLEST_DATAGRAM_BYTES, 1000, FIRST_BYTES, 1372, 1432, 1452, 1472];

const PROBE_TRIES: u8 = 3;
const SEARCH_PAUSE: Nanos = 60 * SECOND;

/// How many separate losses of large packets, with none arriving, make a black hole.
const BLACK_HOLE_STRIKES: u8 = 4;

pub(in crate::connection) struct Mtu {
    current: usize,
    ceiling: usize,
    probe_at: Nanos,
    failed_probes: u8,
    /// A packet has been full since the last probe. Light traffic never pays for a search.
    is_wanted: bool,
    /// Losses below this packet number are explained, or were counted with an earlier one.
    blameless_below: u64,
    strikes: u8,
    /// The least size among the strikes.
    suspect: usize,
    /// The newest packet acked that was larger than each step.
    passed: [u64; STEPS.len()],
}

impl Mtu {
    pub fn new(ceiling: usize, is_stream: bool) -> Self {
        Self {
            current: if is_stream { ceiling } else { FIRST_BYTES.min(ceiling) },
            ceiling,
            probe_at: 0,
            failed_probes: 0,
            is_wanted: false,
            blameless_below: if is_stream { u64::MAX } else { 0 },
            strikes: 0,
            suspect: 0,
            passed: [0; STEPS.len()],
        }
    }

    pub fn current(&self) -> usize {
        self.current
    }

    pub fn note_full_packet(&mut self) {
        self.is_wanted = true;
    }

    #[inline]
    pub fn is_probe_due(&self, now: Nanos) -> bool {
        self.is_wanted && now >= self.probe_at && self.current < self.ceiling
    }

    /// The size of the probe to send now, if one is due.
    #[inline]
    pub fn take_probe(&mut self, now: Nanos, buffer_bytes: usize) -> Option<usize> {
        let ceiling = self.ceiling.min(buffer_bytes);
        if !self.is_probe_due(now) || self.current >= ceiling {
            return None;
        }
        (self.is_wanted, self.probe_at) = (false, NEVER);
        STEPS.into_iter().find(|&step| step > self.current).map(|step| step.min(ceiling))
    }

    pub fn probe_acked(&mut self, now: Nanos, bytes: usize) {
        tracing::debug!(bytes, "the path carries larger datagrams");
        (self.current, self.probe_at, self.failed_probes) = (bytes, now, 0);
    }

    pub fn probe_lost(&mut self, now: Nanos) {
        self.failed_probes = (self.failed_probes + 1) % PROBE_TRIES;
        self.probe_at = if self.failed_probes == 0 { now + SEARCH_PAUSE } else { now };
    }

    #[inline]
    pub fn acked(&mut self, number: u64, bytes: usize) {
        if bytes > SMALLEST_DATAGRAM_BYTES {
            for passed in &mut self.passed[..=step_below(bytes)] {
                *passed = number.max(*passed);
            }
            if step_below(bytes) >= step_below(self.suspect) {
                self.strikes = 0;
            }
        }
    }

    /// `newest_acked` is later than the lost packet, so the path was carrying something.
    pub fn lost(&mut self, now: Nanos, number: u64, bytes: usize, newest_acked: u64) {
        let is_suspect = (SMALLEST_DATAGRAM_BYTES + 1..=self.current).contains(&bytes)
            && number >= self.blameless_below
            && number >= self.passed[step_below(bytes)];
        if !is_suspect {
            return;
        }
        self.blameless_below = newest_acked;
        self.suspect = if self.strikes == 0 { bytes } else { self.suspect.min(bytes) };
        self.strikes += 1;
        if self.strikes == BLACK_HOLE_STRIKES {
            self.current = STEPS[step_below(self.suspect)].min(FIRST_BYTES);
            tracing::info!(bytes = self.current, "large datagrams vanish; stepping down");
            // If plain loss was to blame, the next search undoes this.
            // Until a large packet arrives, the next step down needs less proof.
            (self.strikes, self.failed_probes) = (BLACK_HOLE_STRIKES / 2, 0);
            self.suspect = self.current;
            if self.probe_at != NEVER {
                self.probe_at = now + SECOND;
            }
        }
    }
}

/// The index of the largest step that is smaller than `bytes`.
fn step_below(bytes: usize) -> usize {
    STEPS.iter().rposition(|&step| step < bytes).unwrap_or(0)
}
