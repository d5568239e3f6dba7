//! A server's transfers.

use std::sync::Arc;

use super::{PeerId, ServerEndpoint};
use crate::connection::{Connection, TransferError, TransferId, TransferProgress};

impl ServerEndpoint {
    /// Offers the peer a stream of bytes.
    pub fn open_transfer(
        &mut self,
        peer: PeerId,
        name: &str,
        size: Option<u64>,
    ) -> Result<TransferId, TransferError> {
        self.on_transfers(peer, |connection| connection.open_transfer(name, size))
    }

    /// Offers the peer bytes that are already in memory.
    pub fn send_transfer(
        &mut self,
        peer: PeerId,
        name: &str,
        bytes: Arc<[u8]>,
    ) -> Result<TransferId, TransferError> {
        self.on_transfers(peer, |connection| connection.send_transfer(name, bytes))
    }

    /// Takes as many of the bytes as the peer has room for, and returns how many.
    pub fn write_transfer(
        &mut self,
        peer: PeerId,
        id: TransferId,
        bytes: &[u8],
    ) -> Result<usize, TransferError> {
        self.on_transfers(peer, |connection| connection.write_transfer(id, bytes))
    }

    /// Marks the end of a transfer that was opened without a size.
    pub fn finish_transfer(&mut self, peer: PeerId, id: TransferId) -> Result<(), TransferError> {
        self.on_transfers(peer, |connection| connection.finish_transfer(id))
    }

    /// Lets the peer start sending what it offered.
    pub fn accept_transfer(&mut self, peer: PeerId, id: TransferId) -> Result<(), TransferError> {
        self.on_transfers(peer, |connection| connection.accept_transfer(id))
    }

    /// Moves the next bytes into `buffer` and returns how many.
    pub fn read_transfer(
        &mut self,
        peer: PeerId,
        id: TransferId,
        buffer: &mut [u8],
    ) -> Result<usize, TransferError> {
        self.on_transfers(peer, |connection| connection.read_transfer(id, buffer))
    }

    /// Appends all the bytes that are waiting, and returns how many.
    pub fn read_transfer_to_vec(
        &mut self,
        peer: PeerId,
        id: TransferId,
        bytes: &mut Vec<u8>,
    ) -> Result<usize, TransferError> {
        self.on_transfers(peer, |connection| connection.read_transfer_to_vec(id, bytes))
    }

    /// Refuses an offer, or stops a transfer in either direction.
    pub fn cancel_transfer(
        &mut self,
        peer: PeerId,
        id: TransferId,
        reason: &str,
    ) -> Result<(), TransferError> {
        self.on_transfers(peer, |connection| connection.cancel_transfer(id, reason))
    }

    /// How far a transfer has come, while it is open.
    pub fn transfer_progress(&self, peer: PeerId, id: TransferId) -> Option<TransferProgress> {
        self.connection(peer)?.transfer_progress(id)
    }

    fn on_transfers<R>(
        &mut self,
        peer: PeerId,
        call: impl FnOnce(&mut Connection) -> Result<R, TransferError>,
    ) -> Result<R, TransferError> {
        match self.connection_mut(peer).map(call) {
            None | Some(Err(TransferError::NotConnected)) => Err(TransferError::StalePeer),
            Some(outcome) => outcome,
        }
    }
}
