//! Letting a recording observe a server.

use std::sync::Arc;

use super::ServerEndpoint;
use crate::replication::{Observers, Recipients, StateVersion};

impl ServerEndpoint {
    /// Adds an encoded message to the recordings that are running, and sends it to nobody.
    pub fn record_message(&mut self, message: &[u8]) {
        self.world.notify_message(message, Recipients::All);
    }

    /// Has `observers` hear of the whole world when this tick ends, and then of its changes.
    pub(crate) fn add_observers(&mut self, observers: Observers) {
        self.world.add_observers(observers);
    }

    /// The version in which observers hear of changes: the current one.
    pub(crate) fn observed_version(&self) -> Arc<StateVersion> {
        Arc::clone(&self.versions[0].state)
    }
}
