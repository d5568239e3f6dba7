//! A server's transfers, and what it knows of each connection.

use std::sync::Arc;
use std::time::Duration;

use super::Server;
use crate::connection::{Budget, ConnectionStats, TransferError, TransferId, TransferProgress};
use crate::{PeerId, Protocol};

impl<P: Protocol> Server<P> {
    /// A snapshot of the peer's connection: delay, loss, traffic, drops and its recent packets.
    pub fn stats(&self, peer: PeerId) -> Option<ConnectionStats> {
        self.endpoint.with(|endpoint| endpoint.stats(peer))
    }

    /// How much may be sent to the peer. Unlike [`stats`](Self::stats), this allocates nothing.
    pub fn budget(&self, peer: PeerId) -> Option<Budget> {
        self.endpoint.with(|endpoint| endpoint.budget(peer))
    }

    /// The smoothed round trip to the peer.
    pub fn round_trip(&self, peer: PeerId) -> Option<Duration> {
        self.endpoint.with(|endpoint| endpoint.round_trip(peer))
    }

    /// Replaces the configured [rate cap](crate::ConnectionConfig::rate_cap) for one peer. A cap
    /// below 1,000 bytes a second counts as that.
    pub fn set_rate_cap(&mut self, peer: PeerId, bytes_per_second: Option<u32>) {
        self.endpoint.with_mut(|endpoint| endpoint.set_rate_cap(peer, bytes_per_second));
    }

    /// Offers the peer a stream of bytes, which yields to the game's messages and is never held
    /// whole in memory. If `size` is given, the transfer finishes with its last byte.
    ///
    /// ```
    /// # use sendtable::{PeerId, Protocol, Server, TransferError, TransferId};
    /// /// Call this every tick, after `open_transfer(peer, "map", Some(map.len() as u64))`.
    /// fn feed<P: Protocol>(
    ///     server: &mut Server<P>,
    ///     (peer, id): (PeerId, TransferId),
    ///     unsent: &mut &[u8],
    /// ) -> Result<(), TransferError> {
    ///     if !unsent.is_empty() {
    ///         *unsent = &unsent[server.write_transfer(peer, id, unsent)?..];
    ///     }
    ///     Ok(())
    /// }
    /// ```
    pub fn open_transfer(
        &mut self,
        peer: PeerId,
        name: &str,
        size: Option<u64>,
    ) -> Result<TransferId, TransferError> {
        self.endpoint.with_mut(|endpoint| endpoint.open_transfer(peer, name, size))
    }

    /// Offers the peer bytes that are already in memory, and sends them with no further calls.
    /// Pass clones of one `Arc` to share them among transfers.
    pub fn send_transfer(
        &mut self,
        peer: PeerId,
        name: &str,
        bytes: impl Into<Arc<[u8]>>,
    ) -> Result<TransferId, TransferError> {
        let bytes = bytes.into();
        self.endpoint.with_mut(|endpoint| endpoint.send_transfer(peer, name, bytes))
    }

    /// Takes as many of the bytes as the peer has room for, and returns how many. That is none
    /// until the peer accepts, and while it is not reading.
    pub fn write_transfer(
        &mut self,
        peer: PeerId,
        id: TransferId,
        bytes: &[u8],
    ) -> Result<usize, TransferError> {
        self.endpoint.with_mut(|endpoint| endpoint.write_transfer(peer, id, bytes))
    }

    /// Marks the end of a transfer that was opened without a size.
    pub fn finish_transfer(&mut self, peer: PeerId, id: TransferId) -> Result<(), TransferError> {
        self.endpoint.with_mut(|endpoint| endpoint.finish_transfer(peer, id))
    }

    /// Lets the peer start sending what it [offered](crate::TransferEvent::Offered).
    pub fn accept_transfer(&mut self, peer: PeerId, id: TransferId) -> Result<(), TransferError> {
        self.endpoint.with_mut(|endpoint| endpoint.accept_transfer(peer, id))
    }

    /// Moves the next bytes into `buffer` and returns how many. Zero means that none are waiting;
    /// the end is the [`Completed`](crate::TransferEvent::Completed) event.
    pub fn read_transfer(
        &mut self,
        peer: PeerId,
        id: TransferId,
        buffer: &mut [u8],
    ) -> Result<usize, TransferError> {
        self.endpoint.with_mut(|endpoint| endpoint.read_transfer(peer, id, buffer))
    }

    /// Appends all the bytes that are waiting, and returns how many. The sender decides how many
    /// there are in the end, so check the offer's size first.
    pub fn read_transfer_to_vec(
        &mut self,
        peer: PeerId,
        id: TransferId,
        bytes: &mut Vec<u8>,
    ) -> Result<usize, TransferError> {
        self.endpoint.with_mut(|endpoint| endpoint.read_transfer_to_vec(peer, id, bytes))
    }

    /// Refuses an offer, or stops a transfer in either direction. The peer gets the first 255
    /// bytes of the reason; this side gets no further event.
    pub fn cancel_transfer(
        &mut self,
        peer: PeerId,
        id: TransferId,
        reason: &str,
    ) -> Result<(), TransferError> {
        self.endpoint.with_mut(|endpoint| endpoint.cancel_transfer(peer, id, reason))
    }

    /// How far a transfer has come, while it is open.
    pub fn transfer_progress(&self, peer: PeerId, id: TransferId) -> Option<TransferProgress> {
        self.endpoint.with(|endpoint| endpoint.transfer_progress(peer, id))
    }
}
