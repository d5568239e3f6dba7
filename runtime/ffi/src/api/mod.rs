//! The exports. Their comments become those of `sendtable.h`.

mod config;
#[cfg(not(target_arch = "wasm32"))]
mod demos;
#[cfg(not(target_arch = "wasm32"))]
mod entities;
mod events;
/// cbindgen:ignore
#[cfg(sendtable_fuzzing)]
pub mod fuzzing;
#[cfg(not(target_arch = "wasm32"))]
mod interest;
mod library;
mod messages;
mod play;
mod prediction;
mod reading;
mod sessions;
mod sockets;
mod stats;
mod tables;
mod transfers;
#[cfg(not(target_arch = "wasm32"))]
mod udp;

#[cfg(not(target_arch = "wasm32"))]
pub use interest::{Sight, Visibility};
use sendtable::PeerId;
pub use sockets::AddressKind;
pub use stats::Property;
#[cfg(target_arch = "wasm32")]
pub(crate) use {
    play::{Frame, sendtable_client_begin_frame},
    sockets::{dial, read_token},
};

/// Zero names no peer.
fn some_peer(bits: u64) -> Option<PeerId> {
    (bits != 0).then(|| PeerId::from_bits(bits))
}
