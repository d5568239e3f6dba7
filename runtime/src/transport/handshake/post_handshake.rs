//! What a client's session keeps of its handshake, for when that or the server goes wrong.

use super::dialer::retry_interval;
use super::reset::ResetWatch;
use super::resumption::ResumeToken;
use crate::Time;
use crate::transport::{ControlPacket, Reject, Session};

#[derive(Default)]
pub(crate) struct PostHandshake {
    /// Whether the server would have the same key after a restart.
    pub has_lasting_key: bool,
    pub token: Option<ResumeToken>,
    /// When to send the join again, while a server that promised a place has not been heard from.
    pub(super) join_at: Option<Time>,
    /// From format 2 on.
    pub(super) reset: Option<ResetWatch>,
}

impl PostHandshake {
    /// Notes a genuine packet from the server, which therefore has the session.
    #[inline]
    pub fn confirm(&mut self) {
        self.join_at = None;
    }

    /// Whether the server is known to have the session.
    pub fn is_confirmed(&self) -> bool {
        self.join_at.is_none()
    }

    /// Takes a forgotten or a reset packet.
    pub fn handle_reset(
        &mut self,
        now: Time,
        datagram: &[u8],
        session: &mut Session,
    ) -> Result<(), Reject> {
        self.reset.as_mut().ok_or(Reject::Replayed)?.handle(now, datagram, session)
    }

    #[inline]
    pub fn next_deadline(&self) -> Option<Time> {
        if self.reset.as_ref().is_some_and(|it| it.owes_inquiry) {
            Some(Time::ZERO)
        } else {
            self.join_at
        }
    }

    /// Writes the packet that is due, and returns its length.
    #[inline]
    pub fn poll_transmit(
        &mut self,
        now: Time,
        session: &mut Session,
        out: &mut [u8],
    ) -> Option<usize> {
        if let Some(reset) = self.reset.as_mut().filter(|it| it.owes_inquiry) {
            return Some(reset.write_inquiry(session, out));
        }
        *self.join_at.as_mut().filter(|at| **at <= now)? = now + retry_interval(session.address);
        Some(
            session
                .write_control(ControlPacket::Join { total_bytes: 0, number: 0, piece: &[] }, out),
        )
    }
}
