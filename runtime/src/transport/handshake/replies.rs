//! Stateless replies that wait for the next `poll_transmit`.

use std::collections::VecDeque;

use super::packets::CHALLENGE_BYTES;
use crate::transport::{Address, Transmit};

/// At about 90 bytes each, under 400 KB.
const CAPACITY: usize = 4096;

pub(super) struct ReplyQueue {
    replies: VecDeque<Reply>,
    /// How many have been offered since the queue was last empty.
    offered: usize,
    rng: fastrand::Rng,
}

struct Reply {
    to: Address,
    len: u8,
    bytes: [u8; CHALLENGE_BYTES],
}

impl ReplyQueue {
    pub fn new(seed: u64) -> Self {
        Self { replies: VecDeque::new(), offered: 0, rng: fastrand::Rng::with_seed(seed) }
    }

    /// Queues what `write` writes, and returns whether every reply so far has a place.
    ///
    /// A full queue keeps a uniform sample, so that a flood cannot shut out whoever comes after it.
    pub fn push(&mut self, to: Address, write: impl FnOnce(&mut [u8]) -> usize) -> bool {
        let mut bytes = [0; CHALLENGE_BYTES];
        let reply = Reply { to, len: write(&mut bytes) as u8, bytes };
        self.offered = if self.replies.is_empty() { 1 } else { self.offered.saturating_add(1) };
        if self.replies.len() < CAPACITY {
            self.replies.push_back(reply);
            return true;
        }
        if let Some(loser) = self.replies.get_mut(self.rng.usize(..self.offered)) {
            *loser = reply;
        }
        false
    }

    pub fn is_empty(&self) -> bool {
        self.replies.is_empty()
    }

    pub fn pop(&mut self, out: &mut [u8]) -> Option<Transmit> {
        let Reply { to, len, bytes } = self.replies.pop_front()?;
        out[..CHALLENGE_BYTES].copy_from_slice(&bytes);
        Some(Transmit { to, len: len.into() })
    }
}
