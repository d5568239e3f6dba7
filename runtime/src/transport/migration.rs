//! Validating a client's new address before anything but a challenge is sent there.

use std::time::Duration;

use super::Address;
use super::control::PATH_PACKET_BYTES;
use super::crypto::Entropy;
use crate::Time;

/// The least time between two challenges to one address.
const RETRY: Duration = Duration::from_millis(50);

/// More than one, so that copies raced from a false address cannot push the true one out.
const MAX_CANDIDATES: usize = 4;

/// The addresses from which a session's packets have come, and which have yet to answer.
#[derive(Default)]
pub(crate) struct Migration {
    /// The one heard from last is at the end.
    candidates: Vec<Candidate>,
}

struct Candidate {
    address: Address,
    token: u64,
    /// Bytes received from the address and not yet spent on challenges.
    credit: usize,
    quiet_until: Time,
    is_due: bool,
}

impl Migration {
    /// Notes a genuine packet from an address that is not the session's.
    pub fn heard(&mut self, now: Time, address: Address, bytes: usize, entropy: &mut Entropy) {
        let mut candidate = match self.candidates.iter().position(|c| c.address == address) {
            Some(index) => self.candidates.remove(index),
            None => Candidate {
                address,
                token: entropy.u64(),
                credit: 0,
                quiet_until: now,
                is_due: false,
            },
        };
        candidate.credit = candidate.credit.saturating_add(bytes);
        if candidate.credit >= PATH_PACKET_BYTES && now >= candidate.quiet_until {
            candidate.credit -= PATH_PACKET_BYTES;
            candidate.quiet_until = now + RETRY;
            candidate.is_due = true;
        }
        if self.candidates.len() == MAX_CANDIDATES {
            self.candidates.remove(0);
        }
        self.candidates.push(candidate);
    }

    /// The next challenge to send: where to, and its token.
    #[inline]
    pub fn poll_challenge(&mut self) -> Option<(Address, u64)> {
        let candidate = self.candidates.iter_mut().find(|candidate| candidate.is_due)?;
        candidate.is_due = false;
        Some((candidate.address, candidate.token))
    }

    /// Whether a response proves `from`. Once one has, the other candidates are forgotten.
    pub fn confirm(&mut self, from: Address, token: u64) -> bool {
        let is_proof = self.candidates.iter().any(|c| c.address == from && c.token == token);
        if is_proof {
            self.candidates = Vec::new();
        }
        is_proof
    }
}
