//! Random bytes: the system's, or a repeatable stream for simulations.

use super::provider::{fill_random, sha256};

/// The operating system would not supply random bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[cfg_attr(not(target_arch = "wasm32"), error("the operating system supplies no random numbers"))]
#[cfg_attr(target_arch = "wasm32", error("random numbers in wasm need the `browser` feature"))]
#[non_exhaustive]
pub struct RandomnessError;

#[derive(Debug)]
pub(crate) enum Entropy {
    System,
    /// SHA-256 of the seed and a counter, which no update of a dependency can change.
    Seeded {
        seed: u64,
        counter: u64,
    },
}

impl Entropy {
    pub fn new(seed: Option<u64>) -> Result<Self, RandomnessError> {
        if let Some(seed) = seed {
            return Ok(Self::Seeded { seed, counter: 0 });
        }
        fill_random(&mut [0]).then_some(Self::System).ok_or(RandomnessError)
    }

    pub fn fill(&mut self, bytes: &mut [u8]) {
        match self {
            Self::System => assert!(fill_random(bytes), "a source that worked once keeps working"),
            Self::Seeded { seed, counter } => {
                for chunk in bytes.chunks_mut(32) {
                    let input = [seed.to_le_bytes(), counter.to_le_bytes()];
                    chunk.copy_from_slice(&sha256(input.as_flattened())[..chunk.len()]);
                    *counter += 1;
                }
            }
        }
    }

    pub fn bytes<const N: usize>(&mut self) -> [u8; N] {
        let mut bytes = [0; N];
        self.fill(&mut bytes);
        bytes
    }

    pub fn u64(&mut self) -> u64 {
        u64::from_le_bytes(self.bytes())
    }
}
