//! The largest datagram that the path carries.

use crate::connection::clock::{NEVER, Nanos, SECOND};

/// Every IPv4 path carries this.
pub(in crate::connection) const MIN_DATAGRAM_BYTES: usize = 508;

const INITIAL_BYTES: usize = 1200;

/// The sizes tried: the floor, old tunnels, the start, VPNs, PPPoE, and Ethernet over IPv6 and 4.
const STEPS: [usize; 7] = [MIN_DATAGRAM_BYTES, 1000, INITIAL_BYTES, 1372, 1432, 1452, 1472];

const PROBE_TRIES: u8 = 3;
const SEARCH_PAUSE: Nanos = 60 * SECOND;

/// How many separate losses of large packets, with none arriving, make a black hole.
const BLACK_HOLE_LOSSES: u8 = 4;

pub(in crate::connection) struct Mtu {
    current: usize,
    ceiling: usize,
    probe_at: Nanos,
    failed_probes: u8,
    /// A packet has been full since the last probe. Light traffic never pays for a search.
    is_wanted: bool,
    /// Losses below this packet number are explained, or were counted with an earlier one.
    ignore_losses_below: u64,
    suspect_losses: u8,
    /// The least size among the strikes.
    suspect_bytes: usize,
    /// The newest packet acked that was larger than each step.
    passed: [u64; STEPS.len()],
}

impl Mtu {
    pub fn new(ceiling: usize, is_stream: bool) -> Self {
        Self {
            current: if is_stream { ceiling } else { INITIAL_BYTES.min(ceiling) },
            ceiling,
            probe_at: 0,
            failed_probes: 0,
            is_wanted: false,
            ignore_losses_below: if is_stream { u64::MAX } else { 0 },
            suspect_losses: 0,
            suspect_bytes: 0,
            passed: [0; STEPS.len()],
        }
    }

    pub fn current(&self) -> usize {
        self.current
    }

    /// The step nearest to `bytes`, or the current size if that is less. With sizes in between,
    /// packets that just pass would vouch for those that just do not.
    #[inline]
    pub fn nearest(&self, bytes: usize) -> usize {
        if bytes >= self.current {
            return self.current;
        }
        STEPS.into_iter().min_by_key(|step| step.abs_diff(bytes)).unwrap_or(0).min(self.current)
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
        if bytes > MIN_DATAGRAM_BYTES {
            for passed in &mut self.passed[..=step_below(bytes)] {
                *passed = number.max(*passed);
            }
            if step_below(bytes) >= step_below(self.suspect_bytes) {
                self.suspect_losses = 0;
            }
        }
    }

    /// `newest_acked` is later than the lost packet, so the path was carrying something.
    pub fn lost(&mut self, now: Nanos, number: u64, bytes: usize, newest_acked: u64) {
        let is_suspect = (MIN_DATAGRAM_BYTES + 1..=self.current).contains(&bytes)
            && number >= self.ignore_losses_below
            && number >= self.passed[step_below(bytes)];
        if !is_suspect {
            return;
        }
        self.ignore_losses_below = newest_acked;
        self.suspect_bytes =
            if self.suspect_losses == 0 { bytes } else { self.suspect_bytes.min(bytes) };
        self.suspect_losses += 1;
        if self.suspect_losses == BLACK_HOLE_LOSSES {
            self.current = STEPS[step_below(self.suspect_bytes)].min(INITIAL_BYTES);
            tracing::info!(bytes = self.current, "large datagrams vanish; stepping down");
            // If plain loss was to blame, the next search undoes this.
            // Until a large packet arrives, the next step down needs less proof.
            (self.suspect_losses, self.failed_probes) = (BLACK_HOLE_LOSSES / 2, 0);
            self.suspect_bytes = self.current;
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
