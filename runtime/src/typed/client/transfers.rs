//! A client's transfers, and what it knows of its connection.

use std::sync::Arc;
use std::time::Duration;

use super::Client;
use crate::Protocol;
use crate::connection::{Budget, ConnectionStats, TransferError, TransferId, TransferProgress};

impl<P: Protocol> Client<P> {
    /// A snapshot of the connection: delay, loss, traffic, drops and its recent packets.
    pub fn stats(&self) -> Option<ConnectionStats> {
        self.endpoint.with(|endpoint| endpoint.stats())
    }

    /// How much may be sent to the server. Unlike [`stats`](Self::stats), this allocates nothing.
    pub fn budget(&self) -> Option<Budget> {
        self.endpoint.with(|endpoint| endpoint.budget())
    }

    /// The smoothed round trip to the server.
    pub fn round_trip(&self) -> Option<Duration> {
        self.endpoint.with(|endpoint| endpoint.round_trip())
    }

    /// Replaces the configured [rate cap](crate::ConnectionConfig::rate_cap) on the present
    /// connection. A cap below 1,000 bytes a second counts as that.
    pub fn set_rate_cap(&mut self, bytes_per_second: Option<u32>) {
        self.endpoint.with_mut(|endpoint| endpoint.set_rate_cap(bytes_per_second));
    }

    /// Offers the server a stream of bytes, which yields to the game's messages and is never held
    /// whole in memory. If `size` is given, the transfer finishes with its last byte.
    pub fn open_transfer(
        &mut self,
        name: &str,
        size: Option<u64>,
    ) -> Result<TransferId, TransferError> {
        self.endpoint.with_mut(|endpoint| endpoint.open_transfer(name, size))
    }

    /// Offers the server bytes that are already in memory, and sends them with no further calls.
    /// Pass clones of one `Arc` to share them among transfers.
    pub fn send_transfer(
        &mut self,
        name: &str,
        bytes: impl Into<Arc<[u8]>>,
    ) -> Result<TransferId, TransferError> {
        let bytes = bytes.into();
        self.endpoint.with_mut(|endpoint| endpoint.send_transfer(name, bytes))
    }

    /// Takes as many of the bytes as the server has room for, and returns how many. That is none
    /// until the server accepts, and while it is not reading.
    pub fn write_transfer(&mut self, id: TransferId, bytes: &[u8]) -> Result<usize, TransferError> {
        self.endpoint.with_mut(|endpoint| endpoint.write_transfer(id, bytes))
    }

    /// Marks the end of a transfer that was opened without a size.
    pub fn finish_transfer(&mut self, id: TransferId) -> Result<(), TransferError> {
        self.endpoint.with_mut(|endpoint| endpoint.finish_transfer(id))
    }

    /// Lets the server start sending what it [offered](crate::TransferEvent::Offered).
    pub fn accept_transfer(&mut self, id: TransferId) -> Result<(), TransferError> {
        self.endpoint.with_mut(|endpoint| endpoint.accept_transfer(id))
    }

    /// Moves the next bytes into `buffer` and returns how many. Zero means that none are waiting;
    /// the end is the [`Completed`](crate::TransferEvent::Completed) event.
    pub fn read_transfer(
        &mut self,
        id: TransferId,
        buffer: &mut [u8],
    ) -> Result<usize, TransferError> {
        self.endpoint.with_mut(|endpoint| endpoint.read_transfer(id, buffer))
    }

    /// Appends all the bytes that are waiting, and returns how many. The sender decides how many
    /// there are in the end, so check the offer's size first.
    pub fn read_transfer_to_vec(
        &mut self,
        id: TransferId,
        bytes: &mut Vec<u8>,
    ) -> Result<usize, TransferError> {
        self.endpoint.with_mut(|endpoint| endpoint.read_transfer_to_vec(id, bytes))
    }

    /// Refuses an offer, or stops a transfer in either direction. The server gets the first 255
    /// bytes of the reason; this side gets no further event.
    pub fn cancel_transfer(&mut self, id: TransferId, reason: &str) -> Result<(), TransferError> {
        self.endpoint.with_mut(|endpoint| endpoint.cancel_transfer(id, reason))
    }

    /// How far a transfer has come, while it is open.
    pub fn transfer_progress(&self, id: TransferId) -> Option<TransferProgress> {
        self.endpoint.with(|endpoint| endpoint.transfer_progress(id))
    }
}
