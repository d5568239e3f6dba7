//! Everything around an established session: addresses, the handshake and packet protection.

mod address;
mod applicant;
mod control;
mod cookie;
mod dialer;
mod entropy;
mod farewell;
mod handshake;
mod identity;
mod keys;
mod listener;
mod migration;
mod noise;
mod outbox;
mod packet;
mod reason;
mod replay;
mod session;

pub use address::{Address, CarrierKind};
pub(crate) use applicant::Applicant;
pub(crate) use control::Control;
pub use control::MAX_CREDENTIAL_BYTES;
#[cfg(feature = "query")]
pub(crate) use cookie::CookieJar;
pub(crate) use dialer::{Dialer, DialerConfig, Progress};
pub(crate) use entropy::Entropy;
pub use entropy::RandomnessError;
pub(crate) use farewell::Farewell;
pub use farewell::{MAX_REASON_BYTES, Redirect, RedirectError};
pub(crate) use handshake::Offer;
pub use identity::{ParseKeyError, PublicKey, SecretKey};
pub(crate) use listener::{Listener, ListenerConfig, Sessions};
pub(crate) use migration::Migration;
pub use packet::ConnectionId;
pub(crate) use packet::{ClientNonce, Kind};
#[cfg(feature = "query")]
pub(crate) use packet::{Fields, concat};
pub use reason::{DisconnectReason, Refusal};
pub(crate) use session::{Recency, Session};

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
