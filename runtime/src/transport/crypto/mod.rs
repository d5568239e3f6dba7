//! Randomness, hashes, keys and the Noise handshake: the only users of ring and snow.

mod entropy;
mod hash;
mod identity;
mod keys;
pub(super) mod noise;

pub(crate) use entropy::Entropy;
pub use entropy::RandomnessError;
pub(super) use hash::{MacKey, sha256};
pub use identity::{ParseKeyError, PublicKey, SecretKey};
pub(super) use keys::{Keys, Space};
