//! Which of a listener's connections to close for having no session.

use std::cmp::Reverse;
use std::collections::HashMap;
use std::time::Duration;

use crate::Address;

/// How often a listener asks which of its connections have a session.
pub(super) const SWEEP_INTERVAL: Duration = Duration::from_millis(250);

pub(super) const DEFAULT_HANDSHAKE_TIMEOUT: Duration = Duration::from_secs(10);
pub(super) const DEFAULT_MAX_WAITING: usize = 256;

/// For how many sweeps in a row the endpoint has had no use for a connection. Counting sweeps and
/// not time means that a stall of our own costs no peer its connection.
pub(super) struct IdleSweeps(u32);

impl IdleSweeps {
    /// For a connection that has just opened.
    pub fn new() -> Self {
        Self(1)
    }

    pub fn is_waiting(&self) -> bool {
        self.0 > 0
    }

    /// Whether it is still waiting. The endpoint may have found a use for it since the last sweep.
    pub fn recheck(&mut self, is_used: impl FnOnce() -> bool) -> bool {
        if self.is_waiting() && is_used() {
            self.0 = 0;
        }
        self.is_waiting()
    }

    /// Counts a sweep, and returns whether it has waited for longer than `timeout`.
    pub fn sweep(&mut self, is_used: bool, timeout: Duration) -> bool {
        self.0 = if is_used { 0 } else { self.0.saturating_add(1) };
        SWEEP_INTERVAL * self.0.saturating_sub(1) > timeout
    }
}

/// If more than `limit` connections are waiting, the one to give up: the oldest of the host with
/// the most.
pub(super) fn eviction_candidate(waiting: &[Address], limit: usize) -> Option<Address> {
    if waiting.len() <= limit {
        return None;
    }
    let mut shares = HashMap::new();
    for address in waiting {
        *shares.entry(address.origin()).or_insert(0_usize) += 1;
    }
    let rank = |address: &Address| (shares[&address.origin()], Reverse(address.serial()));
    waiting.iter().copied().max_by_key(rank)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_host_with_the_most_loses_its_oldest() {
        let waiting = [(1, 1), (2, 3), (2, 2), (3, 4)].map(|(host, serial)| {
            Address::webtransport(([192, 0, 2, host], 9).into()).with_serial(serial)
        });
        assert_eq!(eviction_candidate(&waiting, 3), Some(waiting[2]));
        assert_eq!(eviction_candidate(&waiting, 4), None);
    }
}
