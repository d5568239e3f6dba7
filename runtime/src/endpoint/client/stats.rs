//! What a client knows of its traffic, and the cap on it.

use std::time::Duration;

use super::ClientEndpoint;
use crate::connection::{Budget, Connection, ConnectionStats};
use crate::endpoint::EndpointStats;
use crate::replication::ClientStateStats;

impl ClientEndpoint {
    /// The counts of all datagrams.
    pub fn endpoint_stats(&self) -> EndpointStats {
        self.stats
    }

    /// Delay, loss, traffic, drops and recent packets of the connection to the server.
    pub fn stats(&self) -> Option<ConnectionStats> {
        self.connection().map(Connection::stats)
    }

    /// What replication has done on the connection to the server.
    pub fn state_stats(&self) -> ClientStateStats {
        self.world.stats()
    }

    /// How much may be sent to the server.
    pub fn budget(&self) -> Option<Budget> {
        self.connection().map(Connection::budget)
    }

    /// The smoothed round trip to the server.
    pub fn round_trip(&self) -> Option<Duration> {
        self.connection().map(Connection::round_trip)
    }

    /// Replaces the configured rate cap on the connection to the server.
    pub fn set_rate_cap(&mut self, bytes_per_second: Option<u32>) {
        if let Some(connection) = self.connection_mut() {
            connection.set_rate_cap(bytes_per_second);
        }
    }
}
