//! The errors of servers and clients.

use std::sync::Arc;

use crate::transport::RandomnessError;
use crate::{EncodeError, ProtocolError};

/// Why a server or client could not be made.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum ConfigError {
    /// The settings cannot work. The text names the setter.
    #[error("unusable config: {0}")]
    Invalid(&'static str),
    /// The protocol's types do not fit together, or disagree with its lock.
    #[error(transparent)]
    Protocol(#[from] ProtocolError),
    /// There is nothing to make keys from.
    #[error(transparent)]
    Randomness(#[from] RandomnessError),
}

impl ConfigError {
    pub(crate) fn unless(holds: bool, rule: &'static str) -> Result<(), Self> {
        if holds { Ok(()) } else { Err(Self::Invalid(rule)) }
    }
}

/// Why a message was not sent. Nothing was queued, and the connection is as it was.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum SendError {
    /// The channel's queue has no room. Try again once the peer has caught up.
    #[error("the channel's send queue is full ({free_bytes} bytes are free)")]
    Full {
        /// The room that is left.
        free_bytes: usize,
    },
    /// The message is longer than its channel allows.
    #[error("the message is over the limit of {limit_bytes} bytes")]
    TooLarge {
        /// The limit, in the version that the connection speaks.
        limit_bytes: usize,
    },
    /// A field's value is outside what the schema declares.
    #[error(transparent)]
    Invalid(#[from] EncodeError),
    /// The peer has left or is leaving.
    #[error("the peer has left")]
    StalePeer,
    /// The client is neither connected nor connecting.
    #[error("not connected")]
    NotConnected,
    /// The version that the connection speaks has no such message.
    #[error("version {version} of the protocol has no such message")]
    UnknownToVersion {
        /// That version.
        version: u32,
    },
    /// The version that the connection speaks cannot hold a value, and the schema says to refuse.
    #[error("version {version} of the protocol cannot hold this value of `{field}`")]
    OutsideVersion {
        /// That version.
        version: u32,
        /// The field.
        field: Arc<str>,
    },
}

/// Why a join request could not be accepted.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum AcceptError {
    /// The request was already decided, or its client gave up.
    #[error("the request is no longer open")]
    Gone,
    /// Every place was taken in the meantime. The client is told so.
    #[error("the server is full")]
    Full,
    /// That peer is not connected, and no seat is held for it. The request stays open.
    #[error("no seat is held for that peer")]
    NoSeat,
}
