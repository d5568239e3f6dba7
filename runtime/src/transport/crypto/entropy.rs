//! Random bytes: the system's, or a repeatable stream for simulations.

use ring::digest::{SHA256, SHA256_OUTPUT_LEN, digest};
use ring::rand::{SecureRandom, SystemRandom};

/// The operating system would not supply random bytes.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[error("the operating system supplies no random numbers")]
#[non_exhaustive]
pub struct RandomnessError;

#[derive(Debug)]
pub(crate) enum Entropy {
    System(SystemRandom),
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
        let system = SystemRandom::new();
        system.fill(&mut [0]).map_err(|_| RandomnessError)?;
        Ok(Self::System(system))
    }

    pub fn fill(&mut self, bytes: &mut [u8]) {
        match self {
            Self::System(system) => {
                system.fill(bytes).expect("a system source that worked once keeps working");
            }
            Self::Seeded { seed, counter } => {
                for chunk in bytes.chunks_mut(SHA256_OUTPUT_LEN) {
                    let input = [seed.to_le_bytes(), counter.to_le_bytes()];
                    let block = digest(&SHA256, input.as_flattened());
                    chunk.copy_from_slice(&block.as_ref()[..chunk.len()]);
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
