//! The ends of a connection: by either side's choice, by silence, or by a broken rule.

use super::clock::{MILLISECOND, NEVER, Nanos, SECOND};
use super::frame::{self, Writer};
use super::recovery::{LONGEST_DELAY, Piece};
use super::{Connection, Violation};

/// The most that a close can carry for the peer.
pub(crate) const MAX_CLOSE_BYTES: usize = 1000;

const CLOSE_TRIES: u8 = 8;
const LONGEST_CLOSE_INTERVAL: Nanos = 250 * MILLISECOND;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum CloseCause {
    /// Our own close has run its course.
    Local,
    /// The peer closed, with this payload.
    Remote(Vec<u8>),
    TimedOut,
    /// The peer broke the protocol.
    Violation(&'static str),
    /// The peer says that we did.
    ViolationReported,
}

pub(super) enum State {
    Open,
    /// Waiting for reliable messages to be acked. The deadline is set at the next poll.
    Draining {
        payload: Vec<u8>,
        until: Option<Nanos>,
    },
    /// Repeating the close until it is acked.
    Telling {
        payload: Vec<u8>,
        tries_left: u8,
        next_at: Nanos,
    },
    Ended {
        ending: Option<CloseCause>,
        last_word: Option<LastWord>,
    },
}

#[derive(Clone, Copy)]
pub(super) enum LastWord {
    Ack,
    Accusation,
}

impl State {
    /// Whether packets carry messages, in either direction.
    #[inline]
    pub fn is_flowing(&self) -> bool {
        matches!(self, Self::Open | Self::Draining { .. })
    }

    #[inline]
    pub fn has_ending(&self) -> bool {
        matches!(self, Self::Ended { ending: Some(_), .. })
    }

    #[inline]
    pub fn take_ending(&mut self) -> Option<CloseCause> {
        if let Self::Ended { ending, .. } = self { ending.take() } else { None }
    }
}

impl Connection {
    /// Whether sends are accepted.
    #[inline]
    pub fn is_open(&self) -> bool {
        matches!(self.state, State::Open)
    }

    /// Whether there will never be anything more to transmit.
    #[inline]
    pub fn is_finished(&self) -> bool {
        matches!(self.state, State::Ended { last_word: None, .. })
    }

    /// Delivers the queued messages and then `payload`. Unfinished transfers are abandoned.
    pub fn close(&mut self, payload: &[u8]) {
        if self.is_open() {
            self.transfers.flush_control(&self.layout, &mut self.lanes);
            self.state = State::Draining { payload: cut(payload), until: None };
        }
    }

    /// Delivers `payload` alone.
    pub fn abort(&mut self, payload: &[u8]) {
        if self.state.is_flowing() {
            self.tell(cut(payload));
        }
    }

    fn tell(&mut self, payload: Vec<u8>) {
        self.state = State::Telling { payload, tries_left: CLOSE_TRIES, next_at: 0 };
    }

    pub(super) fn end(&mut self, ending: CloseCause, last_word: Option<LastWord>) {
        if !matches!(self.state, State::Ended { .. }) {
            tracing::debug!(?ending, "connection ended");
            let ending = if self.is_open() { ending } else { CloseCause::Local };
            self.state = State::Ended { ending: Some(ending), last_word };
        }
    }

    #[cold]
    pub(super) fn accuse(&mut self, violation: Violation) {
        tracing::warn!(violation, "the peer broke the protocol");
        self.end(CloseCause::Violation(violation), Some(LastWord::Accusation));
    }

    /// Checks for the peer's silence and returns unused memory, about once a second.
    #[cold]
    pub(super) fn upkeep(&mut self, now: Nanos) {
        // After a stall of our own, the peer's packets may still be waiting in the socket.
        if now > self.timers.upkeep_at + SECOND {
            let grace = self.limits.timeout.min(SECOND);
            let heard_at = (now + grace).saturating_sub(self.limits.timeout);
            let was_alive = self.timers.heard_at + self.limits.timeout > self.timers.upkeep_at;
            if was_alive {
                self.timers.heard_at = self.timers.heard_at.max(heard_at);
            }
        }
        let silent_at = self.timers.heard_at + self.limits.timeout;
        if now >= silent_at {
            return self.end(CloseCause::TimedOut, None);
        }
        self.timers.upkeep_at = silent_at.min(now + SECOND);
        self.lanes.trim();
        self.inbox.trim();
        self.assemblies.trim(now, &mut self.ledger);
        self.history.trim(self.ledger.sent_graph.is_quiet(now));
    }

    /// Moves a close on to its next stage.
    pub(super) fn advance_close(&mut self, now: Nanos) {
        match &mut self.state {
            State::Draining { payload, until } => {
                let until = *until.get_or_insert(now + self.limits.close_linger);
                if now >= until || self.lanes.is_drained() {
                    let payload = std::mem::take(payload);
                    self.tell(payload);
                }
            }
            State::Telling { tries_left: 0, next_at, .. } if now >= *next_at => {
                self.end(CloseCause::Local, None);
            }
            _ => {}
        }
    }

    pub(super) fn close_deadline(&self) -> Nanos {
        match self.state {
            State::Open | State::Ended { last_word: None, .. } => NEVER,
            State::Draining { until: Some(until), .. } if !self.lanes.is_drained() => until,
            State::Telling { next_at, .. } => next_at,
            State::Draining { .. } | State::Ended { .. } => 0,
        }
    }

    /// Writes what a connection that no longer carries messages has left to say, if it is time.
    #[cold]
    pub(super) fn write_farewell(&mut self, now: Nanos, out: &mut Writer<'_>) {
        match &mut self.state {
            State::Telling { payload, tries_left, next_at } if now >= *next_at => {
                let interval = self.rtt.smoothed() + 2 * LONGEST_DELAY;
                *next_at = now + interval.min(LONGEST_CLOSE_INTERVAL);
                *tries_left -= 1;
                self.acks.write(now, out);
                out.byte(frame::CLOSE);
                out.counted(&payload[..payload.len().min(out.room() - 2)]);
                self.history.add_piece(Piece::Close);
            }
            State::Ended { last_word, .. } => match last_word.take() {
                Some(LastWord::Ack) => _ = self.acks.write(now, out),
                Some(LastWord::Accusation) => out.byte(frame::ACCUSE),
                None => {}
            },
            _ => {}
        }
    }
}

fn cut(payload: &[u8]) -> Vec<u8> {
    payload[..payload.len().min(MAX_CLOSE_BYTES)].to_vec()
}
