//! How long a client waits before it opens a stream again.

use std::time::Duration;

use crate::transport::crypto::Entropy;

/// The longest wait before each retry.
const CEILINGS_MS: [u64; 6] = [250, 500, 1000, 2000, 2000, 2000];

/// Exponential backoff with jitter, so that clients that were shed together come back apart.
#[derive(Default)]
pub(super) struct Backoff {
    retries: usize,
}

impl Backoff {
    /// From half of this retry's ceiling to all of it, or `None` when no retry is left.
    pub fn next_delay(&mut self, entropy: &mut Entropy) -> Option<Duration> {
        let half = CEILINGS_MS.get(self.retries)? / 2;
        self.retries += 1;
        Some(Duration::from_millis(half + entropy.u64() % (half + 1)))
    }
}
