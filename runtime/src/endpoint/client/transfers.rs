//! A client's transfers.

use std::sync::Arc;

use super::ClientEndpoint;
use crate::connection::{Connection, TransferError, TransferId, TransferProgress};

impl ClientEndpoint {
    /// Offers the server a stream of bytes.
    pub fn open_transfer(
        &mut self,
        name: &str,
        size: Option<u64>,
    ) -> Result<TransferId, TransferError> {
        self.on_transfers(|connection| connection.open_transfer(name, size))
    }

    /// Offers the server bytes that are already in memory.
    pub fn send_transfer(
        &mut self,
        name: &str,
        bytes: Arc<[u8]>,
    ) -> Result<TransferId, TransferError> {
        self.on_transfers(|connection| connection.send_transfer(name, bytes))
    }

    /// Takes as many of the bytes as the server has room for, and returns how many.
    pub fn write_transfer(&mut self, id: TransferId, bytes: &[u8]) -> Result<usize, TransferError> {
        self.on_transfers(|connection| connection.write_transfer(id, bytes))
    }

    /// Marks the end of a transfer that was opened without a size.
    pub fn finish_transfer(&mut self, id: TransferId) -> Result<(), TransferError> {
        self.on_transfers(|connection| connection.finish_transfer(id))
    }

    /// Lets the server start sending what it offered.
    pub fn accept_transfer(&mut self, id: TransferId) -> Result<(), TransferError> {
        self.on_transfers(|connection| connection.accept_transfer(id))
    }

    /// Moves the next bytes into `buffer` and returns how many.
    pub fn read_transfer(
        &mut self,
        id: TransferId,
        buffer: &mut [u8],
    ) -> Result<usize, TransferError> {
        self.on_transfers(|connection| connection.read_transfer(id, buffer))
    }

    /// Appends all the bytes that are waiting, and returns how many.
    pub fn read_transfer_to_vec(
        &mut self,
        id: TransferId,
        bytes: &mut Vec<u8>,
    ) -> Result<usize, TransferError> {
        self.on_transfers(|connection| connection.read_transfer_to_vec(id, bytes))
    }

    /// Refuses an offer, or stops a transfer in either direction.
    pub fn cancel_transfer(&mut self, id: TransferId, reason: &str) -> Result<(), TransferError> {
        self.on_transfers(|connection| connection.cancel_transfer(id, reason))
    }

    /// How far a transfer has come, while it is open.
    pub fn transfer_progress(&self, id: TransferId) -> Option<TransferProgress> {
        self.connection()?.transfer_progress(id)
    }

    fn on_transfers<R>(
        &mut self,
        call: impl FnOnce(&mut Connection) -> Result<R, TransferError>,
    ) -> Result<R, TransferError> {
        call(self.connection_mut().ok_or(TransferError::NotConnected)?)
    }
}
