//! What a server knows of its traffic, and the cap on it.

use std::time::Duration;

use super::{PeerId, ServerEndpoint};
use crate::connection::{Budget, Connection, ConnectionStats};
use crate::endpoint::EndpointStats;
use crate::replication::PeerStateStats;

impl ServerEndpoint {
    /// The counts of all datagrams.
    pub fn endpoint_stats(&self) -> EndpointStats {
        let (handshakes, refusals) = (self.listener.handshakes, self.listener.refusals);
        EndpointStats { handshakes, refusals, ..self.stats }
    }

    /// Delay, loss, traffic, drops and recent packets of the connection to the peer.
    pub fn stats(&self, peer: PeerId) -> Option<ConnectionStats> {
        self.connection(peer).map(Connection::stats)
    }

    /// What replication has done on the connection to the peer.
    pub fn state_stats(&self, peer: PeerId) -> Option<PeerStateStats> {
        self.world.stats(self.slot(peer).ok()?)
    }

    /// How much may be sent to the peer.
    pub fn budget(&self, peer: PeerId) -> Option<Budget> {
        self.connection(peer).map(Connection::budget)
    }

    /// The smoothed round trip to the peer.
    pub fn round_trip(&self, peer: PeerId) -> Option<Duration> {
        self.connection(peer).map(Connection::round_trip)
    }

    /// Replaces the configured rate cap on the connection to the peer.
    pub fn set_rate_cap(&mut self, peer: PeerId, bytes_per_second: Option<u32>) {
        if let Some(connection) = self.connection_mut(peer) {
            connection.set_rate_cap(bytes_per_second);
        }
    }
}
