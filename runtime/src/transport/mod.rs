//! Everything around an established session: addresses, the handshake and packet protection.

mod address;
mod close_reason;
mod control;
mod crypto;
mod data_header;
mod handshake;
mod migration;
mod packet;
mod reason;
mod replay;
mod session;

pub use address::{Address, CarrierKind};
pub(crate) use close_reason::CloseReason;
pub use close_reason::{MAX_REASON_BYTES, Redirect, RedirectError};
pub(crate) use control::ControlPacket;
pub use control::MAX_CREDENTIAL_BYTES;
pub(crate) use crypto::Entropy;
pub use crypto::RandomnessError;
#[cfg(target_arch = "wasm32")]
pub use crypto::set_random_source;
pub use crypto::{ParseKeyError, PublicKey, SecretKey};
#[cfg(feature = "query")]
pub(crate) use handshake::CookieJar;
pub use handshake::ResumeToken;
pub(crate) use handshake::{
    Dialer, DialerConfig, JoinBody, Listener, ListenerConfig, Offer, PendingConnection,
    PostHandshake, Progress, Sessions,
};
pub(crate) use migration::Migration;
pub use packet::ConnectionId;
pub(crate) use packet::{ClientNonce, PacketKind};
pub use reason::{DisconnectReason, Refusal};
pub use session::StreamState;
pub(crate) use session::{Recency, Session, SessionConfig};

/// A datagram that an endpoint has written to the start of the caller's buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Transmit {
    /// Where to send it.
    pub to: Address,
    /// Its length in bytes.
    pub len: usize,
}

impl Transmit {
    /// For an [`Endpoint`](crate::Endpoint) of the user's, such as a mock that tests a carrier.
    pub fn new(to: Address, len: usize) -> Self {
        Self { to, len }
    }
}

/// Why a datagram was ignored.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Reject {
    Malformed,
    UnknownSession,
    Forged,
    Replayed,
    Overloaded,
}
