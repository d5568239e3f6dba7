//! What the game sees of transfers.

/// Names one transfer of one connection, at this end. Ids are never reused within a connection.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash, PartialOrd, Ord)]
pub struct TransferId(u64);

impl TransferId {
    /// The id as a number, for bindings to other languages.
    #[doc(hidden)]
    pub fn to_bits(self) -> u64 {
        self.0
    }

    /// The reverse of [`Self::to_bits`].
    #[doc(hidden)]
    pub fn from_bits(bits: u64) -> Self {
        Self(bits)
    }

    pub(super) fn outgoing(number: u64) -> Self {
        Self(number << 1)
    }

    pub(super) fn incoming(number: u64) -> Self {
        Self(number << 1 | 1)
    }

    pub(super) fn number(self) -> u64 {
        self.0 >> 1
    }

    /// Whether the peer opened it, so that this side reads.
    pub fn is_incoming(self) -> bool {
        self.0 & 1 == 1
    }
}

/// News of a transfer. Those that are open when their connection ends get no event of their own.
///
/// ```
/// # use sendtable::{Client, Protocol, TransferError, TransferEvent};
/// # fn handle<P: Protocol>(client: &mut Client<P>, event: TransferEvent) -> Result<(), TransferError> {
/// match event {
///     // From here on, call `read_transfer` in every frame.
///     TransferEvent::Offered { id, size: Some(..=1_000_000), .. } => client.accept_transfer(id)?,
///     TransferEvent::Offered { id, .. } => client.cancel_transfer(id, "too large")?,
///     TransferEvent::Completed { .. } => println!("every byte has been read"),
///     _ => {}
/// }
/// # Ok(())
/// # }
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TransferEvent {
    /// The peer wants to send something. Accept it, or cancel it to refuse.
    #[non_exhaustive]
    Offered {
        /// The new transfer.
        id: TransferId,
        /// The peer's name for it. It can be any text, so check it before using it as a path.
        name: String,
        /// Its size in bytes, if the peer declared one. A declared size is enforced.
        size: Option<u64>,
    },
    /// The peer accepted our offer, and writes now take bytes.
    #[non_exhaustive]
    Accepted {
        /// The transfer.
        id: TransferId,
    },
    /// The receiving game has read every byte. Both sides get this, and the id is spent.
    #[non_exhaustive]
    Completed {
        /// The transfer.
        id: TransferId,
    },
    /// The peer refused or cancelled it, and the id is spent.
    #[non_exhaustive]
    Cancelled {
        /// The transfer.
        id: TransferId,
        /// The peer's reason.
        reason: String,
    },
}

impl TransferEvent {
    /// The transfer that this is about.
    pub fn id(&self) -> TransferId {
        match *self {
            Self::Offered { id, .. }
            | Self::Accepted { id }
            | Self::Completed { id }
            | Self::Cancelled { id, .. } => id,
        }
    }
}

/// How far a transfer has come.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct TransferProgress {
    /// The declared size.
    pub size: Option<u64>,
    /// The bytes that the receiving game has read. The sender hears of them in steps of 32 KiB.
    pub done_bytes: u64,
    /// How many bytes a write would take now, or a read would give.
    pub ready_bytes: usize,
}

/// Why a call on a transfer failed. It changed nothing.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
#[non_exhaustive]
pub enum TransferError {
    /// The peer has left or is leaving.
    #[error("the peer has left")]
    StalePeer,
    /// The client is not connected.
    #[error("not connected")]
    NotConnected,
    /// The transfer has completed or been cancelled, perhaps by the peer a moment ago.
    #[error("the transfer has completed or been cancelled")]
    Ended,
    /// As many transfers are open as `max_transfers` allows.
    #[error("{limit} transfers are open already, which is max_transfers")]
    TooMany {
        /// The configured limit.
        limit: usize,
    },
    /// The name is too long.
    #[error("a transfer's name is limited to {limit_bytes} bytes")]
    NameTooLong {
        /// The longest name.
        limit_bytes: usize,
    },
    /// Only the side that opened a transfer writes and finishes; only the other accepts and reads.
    #[error("the transfer runs in the other direction")]
    WrongDirection,
    /// The write comes after the finish.
    #[error("the transfer is finished and takes no more bytes")]
    Finished,
    /// The write goes past the declared size, or the finish comes before it.
    #[error("the transfer was declared as {size} bytes, and {written} have been written")]
    WrongSize {
        /// The declared size.
        size: u64,
        /// The bytes written before this call.
        written: u64,
    },
}
