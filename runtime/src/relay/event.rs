//! What a relay tells its owner.

use crate::{DisconnectReason, JoinRequest, PeerId};

/// Something that happened on a [`Relay`](crate::Relay).
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum RelayEvent {
    /// The server has admitted the relay.
    UpstreamConnected,
    /// Nothing more will come. Spectators get what is still delayed, and are then disconnected
    /// with this reason as text.
    UpstreamLost(UpstreamLoss),
    /// A spectator waits to be accepted or refused. Only with [`Admission::Ask`](crate::Admission).
    JoinRequested(JoinRequest),
    /// A spectator has joined.
    SpectatorConnected {
        /// Its handle.
        peer: PeerId,
    },
    /// A spectator has left.
    SpectatorDisconnected {
        /// Its handle.
        peer: PeerId,
        /// Why.
        reason: DisconnectReason,
    },
}

/// Why a relay has no upstream any more.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum UpstreamLoss {
    /// The session ended, or could not be made.
    #[error(transparent)]
    Disconnected(DisconnectReason),
    /// The server sent the relay to another in the middle of the match.
    #[error("redirected to another server")]
    Redirected,
    /// The delay holds more than [`max_delayed_bytes`](crate::RelayConfig::max_delayed_bytes), or
    /// the world is too large to mirror.
    #[error("more to hold than the relay has room for")]
    Overflow,
    /// The relay's owner called [`close`](crate::Relay::close).
    #[error("the relay was closed")]
    Closed,
}
