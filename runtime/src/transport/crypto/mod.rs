//! Randomness, hashes, keys and the Noise handshake.
//!
//! Nothing else uses snow. `os::tls` also uses ring, through rustls.

mod entropy;
mod identity;
mod keys;
pub(super) mod noise;
mod provider;

pub(crate) use entropy::Entropy;
pub use entropy::RandomnessError;
pub use identity::{ParseKeyError, PublicKey, SecretKey};
pub(super) use keys::{Keys, Space};
#[cfg(target_arch = "wasm32")]
pub use provider::set_random_source;
pub(super) use provider::{MacKey, sha256};
