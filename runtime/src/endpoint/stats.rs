//! Counts of everything that passes through an endpoint.

use super::SendError;
use crate::transport::{Reject, Transmit};

/// Every datagram that a server or client has sent or been given, in a session or not.
/// Bytes do not include IP and UDP headers.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct EndpointStats {
    /// Datagrams sent.
    pub sent_datagrams: u64,
    /// Their bytes.
    pub sent_bytes: u64,
    /// Datagrams received, those ignored included.
    pub received_datagrams: u64,
    /// Their bytes.
    pub received_bytes: u64,
    /// Ignored: not a packet of this library.
    pub malformed: u64,
    /// Ignored: for a session that does not exist, or no longer does.
    pub unknown_session: u64,
    /// Ignored: failed its tag or checksum.
    pub forged: u64,
    /// Ignored: seen before, or too old to tell.
    pub replayed: u64,
    /// Left unanswered because a limit on handshakes or queries was reached.
    pub overloaded: u64,
    /// Handshakes for which a server has kept state and done public-key work.
    pub handshakes: u64,
    /// Refusals that a server has issued. A client that repeats its hello counts again.
    pub refusals: u64,
    /// Messages that found their send queue full, once for each peer.
    pub full_queues: u64,
}

impl EndpointStats {
    #[cold]
    pub(super) fn count_failure(&mut self, error: SendError) -> SendError {
        self.full_queues += u64::from(matches!(error, SendError::Full { .. }));
        error
    }

    #[inline]
    pub(super) fn count_sent(&mut self, transmit: Transmit) -> Transmit {
        self.sent_datagrams += 1;
        self.sent_bytes += transmit.len as u64;
        transmit
    }

    #[inline]
    pub(super) fn count_received(&mut self, bytes: usize, outcome: Result<(), Reject>) {
        self.received_datagrams += 1;
        self.received_bytes += bytes as u64;
        let Err(reject) = outcome else { return };
        *match reject {
            Reject::Malformed => &mut self.malformed,
            Reject::UnknownSession => &mut self.unknown_session,
            Reject::Forged => &mut self.forged,
            Reject::Replayed => &mut self.replayed,
            Reject::Overloaded => &mut self.overloaded,
        } += 1;
    }
}
