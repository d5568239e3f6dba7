//! Why a session ended or never began.

use super::{PublicKey, Redirect};
use crate::connection::{ByteReader, concat};

/// Why a connection ended, or could not be made.
///
/// Text from the peer is displayed quoted and escaped.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum DisconnectReason {
    /// This side called `disconnect`.
    #[error("closed by this side")]
    Local,
    /// The peer called `disconnect` with this text.
    #[error("closed by the peer: {0:?}")]
    Remote(String),
    /// Nothing came from the peer for the length of the timeout.
    #[error("timed out")]
    TimedOut,
    /// The server has proved that it no longer knows the session: it has restarted with the same
    /// [key](crate::ServerConfig::key), or has given the client up.
    #[error("the server no longer knows this session")]
    Forgotten,
    /// The client could not queue a reliable broadcast, and would have played on with a gap.
    #[error("too slow to keep up with the server's reliable messages")]
    TooSlow,
    /// A new session took this one's place: one from the same address and port, or one that
    /// [resumed](crate::Client::resume) it.
    #[error("replaced by a new session of the same client")]
    Replaced,
    /// The game has [given](crate::Server::accept_as) this peer's seat to a new session, which now
    /// has all that this one had.
    #[error("another session has taken the seat")]
    SeatTaken,
    /// The server sent the client elsewhere. A client sees this only if it does not follow.
    #[error("redirected to {}", .0.address())]
    Redirected(Box<Redirect>),
    /// The stream under the connection closed or could not be opened, or the server closed it
    /// during every try at a handshake.
    #[error("the carrier closed")]
    CarrierClosed,
    /// The peer sent something that no correct implementation sends.
    #[error("the peer broke the protocol: {0}")]
    PeerViolation(&'static str),
    /// The peer says that this side broke the protocol.
    #[error("the peer says that this side broke the protocol")]
    AccusedOfViolation,
    /// The server turned the client away.
    #[error("refused: {0}")]
    Refused(Refusal),
    /// The handshake did not finish within the connect timeout.
    #[error("no answer from the server")]
    NoAnswer,
    /// The server showed this key and not the pinned one. The credential was not sent.
    #[error("the server's key is {0}, which is not the pinned one")]
    WrongServerKey(PublicKey),
}

/// Why a server turned a client away.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum Refusal {
    /// Every place is taken.
    #[error("the server is full")]
    Full,
    /// The server speaks a protocol of another name.
    #[error("the server speaks another protocol")]
    OtherProtocol,
    /// None of the client's versions has a fingerprint that the server serves.
    #[error("no version in common: the server serves its versions {oldest} to {newest}")]
    NoCommonVersion {
        /// The oldest version that the server serves.
        oldest: u32,
        /// The server's own version.
        newest: u32,
    },
    /// The two sides use releases of this library with no packet format in common.
    #[error("no packet format in common: the server reads formats {oldest} to {newest}")]
    OtherFormat {
        /// The oldest format that the server reads.
        oldest: u32,
        /// The newest.
        newest: u32,
    },
    /// The client has encryption off, and the server has it on.
    #[error("the server requires encryption")]
    EncryptionRequired,
    /// The client has encryption on, and the server has it off.
    #[error("the server has encryption switched off")]
    EncryptionUnavailable,
    /// The game refused the credential, with this text.
    #[error("{0:?}")]
    Denied(String),
    /// The game neither accepted nor refused the credential in time.
    #[error("the server did not decide in time")]
    Undecided,
    /// A reason from a later release, by its code.
    #[error("reason {0}, which this release does not know")]
    Unknown(u8),
}

impl Refusal {
    /// Code u8, low u32, high u32. The text of `Denied` travels in a close reason.
    pub(super) fn to_bytes(&self) -> [u8; 9] {
        let (code, low, high) = match *self {
            Self::Full => (1, 0, 0),
            Self::OtherProtocol => (2, 0, 0),
            Self::NoCommonVersion { oldest, newest } => (3, oldest, newest),
            Self::OtherFormat { oldest, newest } => (4, oldest, newest),
            Self::EncryptionRequired => (5, 0, 0),
            Self::EncryptionUnavailable => (6, 0, 0),
            Self::Denied(_) => (7, 0, 0),
            Self::Undecided => (8, 0, 0),
            Self::Unknown(code) => (code, 0, 0),
        };
        let mut bytes = [0; 9];
        concat(&mut bytes, &[&[code], &low.to_le_bytes(), &high.to_le_bytes()]);
        bytes
    }

    pub(super) fn from_bytes(bytes: &[u8]) -> Option<Self> {
        let mut fields = ByteReader(bytes);
        let (code, oldest, newest) = (fields.u8()?, fields.u32()?, fields.u32()?);
        Some(match code {
            1 => Self::Full,
            2 => Self::OtherProtocol,
            3 => Self::NoCommonVersion { oldest, newest },
            4 => Self::OtherFormat { oldest, newest },
            5 => Self::EncryptionRequired,
            6 => Self::EncryptionUnavailable,
            7 => Self::Denied(String::new()),
            8 => Self::Undecided,
            code => Self::Unknown(code),
        })
    }
}
