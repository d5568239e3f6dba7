//! The client's part in demos: it tells recordings its session, or is itself played from one.

use std::collections::VecDeque;
use std::sync::Arc;

use sendtable_schema::Side;

use super::{ClientEndpoint, Phase};
use crate::endpoint::ClientEvent;
use crate::replication::{Change, Dialect, Malformed, Taps};

/// What a queued message takes beside its bytes.
const MESSAGE_BYTES: usize = 32;

/// A demo in place of a session.
pub(super) struct Reel {
    pub dialect: Arc<Dialect>,
    /// Those that the game has yet to poll, in today's version.
    messages: VecDeque<Vec<u8>>,
    bytes: usize,
}

impl ClientEndpoint {
    /// Has `taps` hear of this session, or else of the next.
    pub(crate) fn tap(&mut self, taps: Taps) {
        if matches!(self.phase, Phase::Open(_)) || self.reel.is_some() {
            self.world.tap(self.now, taps);
        } else {
            self.world.tap_next(taps);
        }
    }

    pub(crate) fn tell_message(&mut self, message: &[u8]) {
        self.world.tell_message(self.now, message);
    }

    /// Has a new client count as connected to a demo for good.
    pub(crate) fn start_reel(&mut self, dialect: Arc<Dialect>, tick_rate: u32) {
        self.world.start_feed(Arc::clone(&dialect), tick_rate);
        self.reel = Some(Reel { dialect, messages: VecDeque::new(), bytes: 0 });
        self.notices.push_back(ClientEvent::Connected);
    }

    /// Whether the game must poll before more is fed.
    pub(crate) fn is_backed_up(&self) -> bool {
        let limit = self.config.replication.max_state_bytes / 8;
        self.world.is_backed_up() || self.reel.as_ref().is_some_and(|reel| reel.bytes > limit)
    }

    pub(crate) fn feed(&mut self, change: Change<'_>) -> Result<(), Malformed> {
        let (Change::Message(recorded), Some(reel)) = (change, &mut self.reel) else {
            return self.world.feed(change);
        };
        let mut message = Vec::new();
        match &reel.dialect.translation {
            None => message.extend(recorded),
            // As on a connection, what today's version has no place for is dropped.
            Some(both) if both.up.message(Side::Server, recorded, &mut message).is_err() => {
                return Ok(());
            }
            Some(_) => {}
        }
        if reel.bytes > self.config.replication.max_state_bytes {
            return Err(Malformed::MESSAGE_LIMIT);
        }
        self.world.tell_message(self.now, &message);
        reel.bytes += MESSAGE_BYTES + message.len();
        reel.messages.push_back(message);
        Ok(())
    }

    pub(crate) fn forget_fed_messages(&mut self) {
        if let Some(reel) = &mut self.reel {
            (reel.messages, reel.bytes) = (VecDeque::new(), 0);
        }
    }

    #[cold]
    pub(super) fn poll_reel<M>(&mut self, mut decode: impl FnMut(&[u8]) -> Option<M>) -> Option<M> {
        let reel = self.reel.as_mut()?;
        loop {
            let message = reel.messages.pop_front()?;
            reel.bytes -= MESSAGE_BYTES + message.len();
            if let Some(message) = decode(&message) {
                return Some(message);
            }
        }
    }
}
