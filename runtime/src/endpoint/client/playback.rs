//! A client that is given recorded changes in place of a session.

use std::collections::VecDeque;
use std::sync::Arc;

use sendtable_schema::Side;

use super::{ClientEndpoint, Notice, Phase};
use crate::replication::{Malformed, MessageStamp, StateVersion, WorldChange};

/// What a queued message takes beside its bytes.
const MESSAGE_BYTES: usize = 64;

/// What stands in for a session.
pub(super) struct PlaybackSource {
    /// That of the recorded changes.
    pub version: Arc<StateVersion>,
    /// Those that the game has yet to poll, in the current version.
    messages: VecDeque<(Vec<u8>, Option<MessageStamp>)>,
    bytes: usize,
    /// Whether the display has gone as far as it will, so that no message can wait for it.
    pub is_finished: bool,
}

impl PlaybackSource {
    #[cold]
    pub fn pop(&mut self) -> Option<(Vec<u8>, Option<MessageStamp>)> {
        self.messages
            .pop_front()
            .inspect(|(message, _)| self.bytes -= MESSAGE_BYTES + message.len())
    }
}

impl ClientEndpoint {
    /// Has a new client count as connected from now on, and take its state from [`Self::apply_change`].
    pub(crate) fn start_playback(&mut self, version: Arc<StateVersion>, tick_rate: u32) {
        self.world.start_playback(Arc::clone(&version), tick_rate);
        self.phase = Phase::Playback(PlaybackSource {
            version,
            messages: VecDeque::new(),
            bytes: 0,
            is_finished: false,
        });
        self.notices.push_back(Notice::Connected);
    }

    /// Sets the newest tick, and the time in ticks at which entities are displayed.
    pub(crate) fn show(&mut self, tick: u64, display_time: f64) {
        self.world.show(tick, display_time);
    }

    /// Says whether the demo has been played to its end, or to an error.
    pub(crate) fn set_finished(&mut self, is_finished: bool) {
        if let Phase::Playback(playback) = &mut self.phase {
            playback.is_finished = is_finished;
        }
    }

    /// Whether the game must poll before it is given more.
    pub(crate) fn is_backed_up(&self) -> bool {
        let limit = self.config.replication.max_state_bytes / 8;
        self.world.is_backed_up()
            || matches!(&self.phase, Phase::Playback(playback) if playback.bytes > limit)
    }

    /// Applies a change of the tick last shown.
    pub(crate) fn apply_change(&mut self, change: WorldChange<'_>) -> Result<(), Malformed> {
        let (WorldChange::Message(recorded), Phase::Playback(playback)) = (change, &mut self.phase)
        else {
            return self.world.apply_change(change);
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
        let stamp = self.world.recorded_stamp(&message);
        playback.messages.push_back((message, stamp));
        Ok(())
    }

    /// Starts a seek: drops the messages that the game has not polled, and ends its recordings.
    pub(crate) fn begin_seek(&mut self) {
        if let Phase::Playback(playback) = &mut self.phase {
            (playback.messages, playback.bytes) = (VecDeque::new(), 0);
        }
        self.world.drop_held_messages();
        self.world.end_observers();
    }

    /// Replaces the world with the one whose changes `describe` gives.
    pub(crate) fn jump(
        &mut self,
        describe: impl FnOnce(&mut dyn FnMut(WorldChange<'_>)),
    ) -> Result<(), Malformed> {
        self.world.jump(describe)
    }

    /// Ends a seek: of the levels that it passed through, the game hears only of the last.
    pub(crate) fn end_seek(&mut self) {
        self.world.forget_passed_levels();
    }
}
