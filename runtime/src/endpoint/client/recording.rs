//! Letting a recording or a relay observe a client.

use std::sync::Arc;

use super::{ClientEndpoint, Phase};
use crate::Time;
use crate::replication::{Observers, StateVersion};

impl ClientEndpoint {
    /// Adds an encoded message to the recordings that are running, as if the server had sent it.
    pub fn record_message(&mut self, message: &[u8]) {
        self.world.notify_message(self.now, message);
    }

    /// Has `observers` hear of this session, or else of the next.
    pub(crate) fn add_observers(&mut self, observers: Observers) {
        match self.phase {
            Phase::Open(_) | Phase::Playback(_) => self.world.add_observers(self.now, observers),
            Phase::Idle | Phase::Dialing(_) => self.world.add_observers_of_next_session(observers),
        }
    }

    /// The version in which observers hear of changes: the current one.
    pub(crate) fn observed_version(&self) -> Arc<StateVersion> {
        Arc::clone(&self.versions[0].state)
    }

    /// Tells observers that time has passed, as `poll_transmit` also does.
    pub(crate) fn notify_time(&mut self, now: Time) {
        self.world.notify_time(self.clock.read(now));
    }
}
