//! Sending messages, before and after the handshake has settled on a version.

use std::collections::VecDeque;

use super::{ClientEndpoint, Phase};
use crate::connection::{Connection, DropReason};
use crate::endpoint::SendError;
use crate::endpoint::version::MessageVersion;
use crate::transport::JoinBody;

/// The room for messages sent while connecting, with [`ENTRY_BYTES`] for each.
const EARLY_BYTES: usize = 64 * 1024;
const ENTRY_BYTES: usize = 32;

/// Messages in the current version that wait for a connection to take them.
#[derive(Default)]
pub(super) struct EarlyMessages {
    messages: VecDeque<Box<[u8]>>,
    bytes: usize,
    /// The first few as the handshake's join carries them, if it carries any.
    carried: Vec<Box<[u8]>>,
}

impl EarlyMessages {
    /// Adds as many as fit to a join, up to the first that its version cannot take.
    pub fn send_with(
        &mut self,
        join: &mut JoinBody,
        version: &MessageVersion,
        scratch: &mut Vec<u8>,
    ) {
        let carry = |message: &[u8]| {
            let message = version.outgoing(message, scratch).ok()?;
            (version.check(message).is_ok() && join.push(message)).then(|| message.into())
        };
        self.carried = self.messages.iter().map(AsRef::as_ref).map_while(carry).collect();
    }

    /// Forgets those that a join has delivered.
    pub fn settle(&mut self, connection: &mut Connection) {
        let carried = std::mem::take(&mut self.carried);
        for (queued, sent) in self.messages.drain(..carried.len()).zip(carried) {
            self.bytes -= ENTRY_BYTES + queued.len();
            connection.count_early(&sent);
        }
    }

    /// Notes that no join has delivered any.
    pub fn recall(&mut self) {
        self.carried.clear();
    }

    pub fn clear(&mut self) {
        *self = Self::default();
    }

    fn push(&mut self, message: &[u8]) -> Result<(), SendError> {
        if self.bytes + ENTRY_BYTES + message.len() > EARLY_BYTES {
            let free_bytes = EARLY_BYTES.saturating_sub(self.bytes + ENTRY_BYTES);
            return Err(SendError::Full { free_bytes });
        }
        self.bytes += ENTRY_BYTES + message.len();
        self.messages.push_back(message.into());
        Ok(())
    }
}

impl ClientEndpoint {
    /// Queues a message for the server.
    #[inline]
    pub fn send(&mut self, message: &[u8]) -> Result<(), SendError> {
        let sent = match &self.phase {
            Phase::Open(_) if self.early.messages.is_empty() => self.queue(message),
            Phase::Open(server) if !server.session.connection.is_open() => {
                Err(SendError::NotConnected)
            }
            Phase::Playback(_) => Ok(()),
            Phase::Idle => Err(SendError::NotConnected),
            Phase::Open(_) | Phase::Dialing(_) => {
                self.versions[0].messages.check(message)?;
                self.early.push(message)
            }
        };
        sent.map_err(|error| self.stats.count_failure(error))
    }

    #[inline]
    fn queue(&mut self, message: &[u8]) -> Result<(), SendError> {
        let Phase::Open(server) = &mut self.phase else { return Err(SendError::NotConnected) };
        let version = &self.versions[server.version.index()].messages;
        let message = version.outgoing(message, &mut self.scratch)?;
        server.session.connection.send(message, None).map_err(|error| version.explain(error))
    }

    /// Moves early messages into the connection, as far as it has room.
    #[inline]
    pub(super) fn flush_early(&mut self) {
        while let Some(message) = self.early.messages.pop_front() {
            match self.queue(&message) {
                Ok(()) => {}
                Err(SendError::Full { .. } | SendError::NotConnected) => {
                    return self.early.messages.push_front(message);
                }
                Err(error) => {
                    tracing::warn!(%error, "dropped a message that was sent while connecting");
                    if let Some(connection) = self.connection_mut() {
                        connection.count_drop(DropReason::Untranslatable);
                    }
                }
            }
            self.early.bytes -= ENTRY_BYTES + message.len();
        }
    }
}
