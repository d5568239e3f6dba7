//! What a client says in its join packets.
//!
//! In format 1 the body is the credential. In format 2 it is a list of byte strings, each behind
//! its length as a `u16`: the credential, and then the first messages that the client's game sent.

use crate::connection::{ByteReader, PacketFormat};
use crate::transport::MAX_CREDENTIAL_BYTES;
use crate::transport::control::PIECE_BYTES;

/// The room for messages, with their lengths.
const MAX_EARLY_BYTES: usize = 2 * PIECE_BYTES;
pub(super) const MAX_JOIN_BYTES: usize = 2 + MAX_CREDENTIAL_BYTES + MAX_EARLY_BYTES;

pub(crate) struct JoinBody {
    pub(super) bytes: Vec<u8>,
    /// Where the messages start. Format 1 has none.
    messages_at: Option<usize>,
}

impl JoinBody {
    pub(super) fn new(format: PacketFormat, credential: &[u8]) -> Self {
        if format == PacketFormat::V1 {
            return Self { bytes: credential.to_vec(), messages_at: None };
        }
        let bytes = [&(credential.len() as u16).to_le_bytes(), credential].concat();
        Self { messages_at: Some(bytes.len()), bytes }
    }

    /// Adds a message, and returns whether there was room.
    pub fn push(&mut self, message: &[u8]) -> bool {
        let fits = self
            .messages_at
            .is_some_and(|at| self.bytes.len() - at + 2 + message.len() <= MAX_EARLY_BYTES);
        if fits {
            self.bytes.extend((message.len() as u16).to_le_bytes().iter().chain(message));
        }
        fits
    }

    /// Splits a whole body into its credential and its messages.
    pub(super) fn read(format: PacketFormat, bytes: &[u8]) -> Option<(Vec<u8>, Vec<Vec<u8>>)> {
        let (mut reader, mut strings) = (ByteReader(bytes), Vec::new());
        while !reader.0.is_empty() {
            let len = if format == PacketFormat::V1 { bytes.len() } else { reader.u16()?.into() };
            strings.push(reader.slice(len)?);
        }
        let (&credential, messages) = strings.split_first().unwrap_or((&&[][..], &[]));
        let fits = credential.len() <= MAX_CREDENTIAL_BYTES
            && bytes.len() - credential.len() <= 2 + MAX_EARLY_BYTES;
        fits.then(|| {
            (credential.to_vec(), messages.iter().map(|message| message.to_vec()).collect())
        })
    }
}
