//! The ends of a connection: by either side's choice, by silence, or by a broken rule.

use super::clock::{MILLISECOND, NEVER, Nanos, SECOND};
use super::frame::{self, FrameWriter};
use super::recovery::{MAX_ACK_DELAY, SentFrame};
use super::{Connection, Violation};
use crate::Time;

/// The most that a close can carry for the peer.
pub(crate) const MAX_CLOSE_BYTES: usize = 1000;

const CLOSE_TRIES: u8 = 8;
const MAX_CLOSE_INTERVAL: Nanos = 250 * MILLISECOND;
/// How much longer than a round trip a peer has to show that it has not forgotten the connection.
const ANSWER_MARGIN: Nanos = 100 * MILLISECOND;

#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum CloseCause {
    /// Our own close has run its course.
    Local,
    /// The peer closed, with this payload.
    Remote(Vec<u8>),
    TimedOut,
    /// The peer no longer knows the connection.
    Forgotten,
    /// The peer broke the protocol.
    Violation(&'static str),
    /// The peer says that we did.
    ViolationReported,
}

pub(super) enum ConnectionState {
    Open,
    /// Waiting for reliable messages to be acked. The deadline is set at the next poll.
    Draining {
        payload: Vec<u8>,
        until: Option<Nanos>,
    },
    /// Repeating the close until it is acked.
    Closing {
        payload: Vec<u8>,
        tries_left: u8,
        next_at: Nanos,
    },
    Ended {
        cause: Option<CloseCause>,
        final_frame: Option<FinalFrame>,
    },
}

#[derive(Clone, Copy)]
pub(super) enum FinalFrame {
    Ack,
    Violation,
}

impl ConnectionState {
    /// Whether packets carry messages, in either direction.
    #[inline]
    pub fn carries_messages(&self) -> bool {
        matches!(self, Self::Open | Self::Draining { .. })
    }

    #[inline]
    pub fn has_close_cause(&self) -> bool {
        matches!(self, Self::Ended { cause: Some(_), .. })
    }

    #[inline]
    pub fn take_close_cause(&mut self) -> Option<CloseCause> {
        if let Self::Ended { cause, .. } = self { cause.take() } else { None }
    }
}

impl Connection {
    /// Whether sends are accepted.
    #[inline]
    pub fn is_open(&self) -> bool {
        matches!(self.state, ConnectionState::Open)
    }

    /// Whether there will never be anything more to transmit.
    #[inline]
    pub fn is_finished(&self) -> bool {
        matches!(self.state, ConnectionState::Ended { final_frame: None, .. })
    }

    /// Delivers the queued messages and then `payload`. Unfinished transfers are abandoned.
    pub fn close(&mut self, payload: &[u8]) {
        if self.is_open() {
            self.transfers.flush_control(&self.layout, &mut self.channels);
            self.state = ConnectionState::Draining { payload: truncated(payload), until: None };
        }
    }

    /// Delivers `payload` alone.
    pub fn abort(&mut self, payload: &[u8]) {
        if self.state.carries_messages() {
            self.start_closing(truncated(payload));
        }
    }

    /// Ends the connection with a close that came outside it.
    pub fn end_by_peer(&mut self, payload: &[u8]) {
        self.end(CloseCause::Remote(truncated(payload)), None);
    }

    /// Takes word that the peer has forgotten the connection, and asks it for a sign of life.
    pub fn doubt(&mut self, time: Time) {
        let now = self.clock.advance(time);
        if self.timers.doubted_at.is_none() {
            (self.timers.doubted_at, self.timers.is_reset) = (Some(now), false);
            self.timers.keep_alive_at = self.timers.keep_alive_at.min(now);
        }
    }

    /// Takes proof of that word. The connection ends unless the sign of life comes all the same,
    /// as it does if the proof is from another server with the same key.
    pub fn reset(&mut self) {
        self.timers.is_reset = true;
        self.timers.upkeep_at = self.timers.upkeep_at.min(self.forgotten_at());
    }

    fn forgotten_at(&self) -> Nanos {
        let doubted_at = self.timers.doubted_at.filter(|_| self.timers.is_reset);
        doubted_at.map_or(NEVER, |at| at + self.rtt.smoothed() + ANSWER_MARGIN)
    }

    fn start_closing(&mut self, payload: Vec<u8>) {
        self.state = ConnectionState::Closing { payload, tries_left: CLOSE_TRIES, next_at: 0 };
    }

    pub(super) fn end(&mut self, cause: CloseCause, final_frame: Option<FinalFrame>) {
        if !matches!(self.state, ConnectionState::Ended { .. }) {
            tracing::debug!(ending = ?cause, "connection ended");
            let cause = if self.is_open() { cause } else { CloseCause::Local };
            self.state = ConnectionState::Ended { cause: Some(cause), final_frame };
        }
    }

    #[cold]
    pub(super) fn on_violation(&mut self, violation: Violation) {
        tracing::warn!(violation, "the peer broke the protocol");
        self.end(CloseCause::Violation(violation), Some(FinalFrame::Violation));
    }

    /// Checks for the peer's silence and returns unused memory, about once a second.
    #[cold]
    pub(super) fn upkeep(&mut self, now: Nanos) {
        // After a stall of our own, the peer's packets may still be waiting in the socket.
        if now > self.timers.upkeep_at + SECOND {
            let grace = self.limits.timeout.min(SECOND);
            let received_at = (now + grace).saturating_sub(self.limits.timeout);
            let was_alive = self.timers.received_at + self.limits.timeout > self.timers.upkeep_at;
            if was_alive {
                self.timers.received_at = self.timers.received_at.max(received_at);
            }
        }
        let silent_at = self.timers.received_at + self.limits.timeout;
        if now >= self.forgotten_at() {
            return self.end(CloseCause::Forgotten, None);
        } else if now >= silent_at {
            return self.end(CloseCause::TimedOut, None);
        }
        self.timers.upkeep_at = silent_at.min(self.forgotten_at()).min(now + SECOND);
        self.channels.trim();
        self.inbox.trim();
        self.reassembler.trim(now, &mut self.counters);
        self.history.trim(self.counters.sent_graph.is_quiet(now));
    }

    /// Moves a close on to its next stage.
    pub(super) fn advance_close(&mut self, now: Nanos) {
        match &mut self.state {
            ConnectionState::Draining { payload, until } => {
                let until = *until.get_or_insert(now + self.limits.close_linger);
                if now >= until || self.channels.is_drained() {
                    let payload = std::mem::take(payload);
                    self.start_closing(payload);
                }
            }
            ConnectionState::Closing { tries_left: 0, next_at, .. } if now >= *next_at => {
                self.end(CloseCause::Local, None);
            }
            _ => {}
        }
    }

    pub(super) fn close_deadline(&self) -> Nanos {
        match self.state {
            ConnectionState::Open | ConnectionState::Ended { final_frame: None, .. } => NEVER,
            ConnectionState::Draining { until: Some(until), .. } if !self.channels.is_drained() => {
                until
            }
            ConnectionState::Closing { next_at, .. } => next_at,
            ConnectionState::Draining { .. } | ConnectionState::Ended { .. } => 0,
        }
    }

    /// Writes what a connection that no longer carries messages has left to say, if it is time.
    #[cold]
    pub(super) fn write_closing_frames(&mut self, now: Nanos, out: &mut FrameWriter<'_>) {
        match &mut self.state {
            ConnectionState::Closing { payload, tries_left, next_at } if now >= *next_at => {
                let interval = self.rtt.smoothed() + 2 * MAX_ACK_DELAY;
                *next_at = now + interval.min(MAX_CLOSE_INTERVAL);
                *tries_left -= 1;
                self.acks.write(now, out);
                out.byte(frame::CLOSE);
                out.counted(&payload[..payload.len().min(out.room() - 2)]);
                self.history.add_frame(SentFrame::Close);
            }
            ConnectionState::Ended { final_frame, .. } => match final_frame.take() {
                Some(FinalFrame::Ack) => _ = self.acks.write(now, out),
                Some(FinalFrame::Violation) => out.byte(frame::VIOLATION),
                None => {}
            },
            _ => {}
        }
    }
}

fn truncated(payload: &[u8]) -> Vec<u8> {
    payload[..payload.len().min(MAX_CLOSE_BYTES)].to_vec()
}
