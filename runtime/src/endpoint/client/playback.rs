//! The client's part in demos: it tells recordings its session, or is itself played from one.

use std::collections::VecDeque;
use std::sync::Arc;

use sendtable_schema::Side;

use super::{ClientEndpoint, Phase};
use crate::endpoint::ClientEvent;
use crate::replication::{Malformed, Observers, StateVersion, WorldChange};

/// What a queued message takes beside its bytes.
const MESSAGE_BYTES: usize = 32;

/// A demo in place of a session.
pub(super) struct PlaybackSource {
    pub version: Arc<StateVersion>,
    /// Those that the game has yet to poll, in the current version.
    messages: VecDeque<Vec<u8>>,
    bytes: usize,
}

impl ClientEndpoint {
    /// Has `observers` hear of this session, or else of the next.
    pub(crate) fn add_observers(&mut self, observers: Observers) {
        if matches!(self.phase, Phase::Open(_)) || self.playback.is_some() {
            self.world.add_observers(self.now, observers);
        } else {
            self.world.add_observers_of_next_session(observers);
        }
    }

    pub(crate) fn notify_message(&mut self, message: &[u8]) {
        self.world.notify_message(self.now, message);
    }

    /// Has a new client count as connected to a demo for good.
    pub(crate) fn start_playback(&mut self, version: Arc<StateVersion>, tick_rate: u32) {
        self.world.start_feed(Arc::clone(&version), tick_rate);
        self.playback = Some(PlaybackSource { version, messages: VecDeque::new(), bytes: 0 });
        self.notices.push_back(ClientEvent::Connected);
    }

    /// Whether the game must poll before more is fed.
    pub(crate) fn is_backed_up(&self) -> bool {
        let limit = self.config.replication.max_state_bytes / 8;
        self.world.is_backed_up()
            || self.playback.as_ref().is_some_and(|playback| playback.bytes > limit)
    }

    pub(crate) fn feed(&mut self, change: WorldChange<'_>) -> Result<(), Malformed> {
        let (WorldChange::Message(recorded), Some(playback)) = (change, &mut self.playback) else {
            return self.world.feed(change);
        };
        let mut message = Vec::new();
        match &playback.version.translation {
            None => message.extend(recorded),
            // As on a connection, what the current version has no place for is dropped.
            Some(both) if both.up.message(Side::Server, recorded, &mut message).is_err() => {
                return Ok(());
            }
            Some(_) => {}
        }
        if playback.bytes > self.config.replication.max_state_bytes {
            return Err(Malformed::MESSAGE_LIMIT);
        }
        self.world.notify_message(self.now, &message);
        playback.bytes += MESSAGE_BYTES + message.len();
        playback.messages.push_back(message);
        Ok(())
    }

    pub(crate) fn forget_fed_messages(&mut self) {
        if let Some(playback) = &mut self.playback {
            (playback.messages, playback.bytes) = (VecDeque::new(), 0);
        }
    }

    #[cold]
    pub(super) fn poll_playback<M>(
        &mut self,
        mut decode: impl FnMut(&[u8]) -> Option<M>,
    ) -> Option<M> {
        let playback = self.playback.as_mut()?;
        loop {
            let message = playback.messages.pop_front()?;
            playback.bytes -= MESSAGE_BYTES + message.len();
            if let Some(message) = decode(&message) {
                return Some(message);
            }
        }
    }
}
