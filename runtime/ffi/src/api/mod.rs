//! The exports. Their comments become those of `sendtable.h`.

mod config;
mod demos;
mod entities;
mod events;
mod interest;
mod library;
mod messages;
mod play;
mod reading;
mod sessions;
mod sockets;
mod stats;
mod tables;
mod transfers;

pub use interest::{Sight, Visibility};
use sendtable::PeerId;
pub use sockets::AddressKind;
pub use stats::Property;

/// Zero names no peer.
fn some_peer(bits: u64) -> Option<PeerId> {
    (bits != 0).then(|| PeerId::from_bits(bits))
}
