//! How a client of format 2 learns that its server has forgotten the session.
//!
//! ```text
//! data          ->
//!               <-  forgotten    anyone could send this
//! inquiry       ->               the hello's nonce
//!               <-  reset        the token that the welcome had sealed
//! ```
//!
//! The token follows from the server's key, the connection id and the nonce, so a server can make
//! it again after a restart. It never does so for a session that it still has.

use std::time::Duration;

use subtle::ConstantTimeEq;

use super::packets;
use crate::Time;
use crate::transport::crypto::MacKey;
use crate::transport::packet::{ClientNonce, PacketKind};
use crate::transport::{ConnectionId, Reject, SecretKey, Session};

/// The least time between two inquiries.
const INQUIRY_INTERVAL: Duration = Duration::from_millis(50);

#[derive(Clone, Copy)]
pub(super) struct ResetToken(pub [u8; 16]);

/// The server's half.
pub(super) struct ResetKey(MacKey);

impl ResetKey {
    /// Without encryption there is no secret, and only the nonce stands against forgery.
    pub fn new(key: Option<&SecretKey>) -> Self {
        let secret = key.map_or([0; 32], SecretKey::to_bytes);
        Self(MacKey::new(&MacKey::new(&secret).sign(&[b"reset"])))
    }

    pub fn token(&self, id: ConnectionId, nonce: &ClientNonce) -> ResetToken {
        ResetToken(self.0.sign(&[&id.to_bytes(), &nonce.0]))
    }
}

/// The client's half.
pub(crate) struct ResetWatch {
    nonce: ClientNonce,
    token: ResetToken,
    pub owes_inquiry: bool,
    quiet_until: Time,
}

impl ResetWatch {
    pub(super) fn new(nonce: ClientNonce, token: ResetToken) -> Self {
        Self { nonce, token, owes_inquiry: false, quiet_until: Time::ZERO }
    }

    /// Takes a forgotten or a reset packet.
    pub fn handle(
        &mut self,
        now: Time,
        datagram: &[u8],
        session: &mut Session,
    ) -> Result<(), Reject> {
        if PacketKind::of(datagram) == Some(PacketKind::Reset) {
            packets::read_inquiry_or_reset(datagram)
                .filter(|token| token.ct_eq(&self.token.0).into())
                .ok_or(Reject::Forged)?;
            session.connection.reset();
        } else if now >= self.quiet_until {
            (self.owes_inquiry, self.quiet_until) = (true, now + INQUIRY_INTERVAL);
            session.connection.doubt(now);
        }
        Ok(())
    }

    pub fn write_inquiry(&mut self, session: &mut Session, out: &mut [u8]) -> usize {
        self.owes_inquiry = false;
        let len = packets::write_inquiry_or_reset(
            PacketKind::Inquiry,
            session.protection.id,
            &self.nonce.0,
            out,
        );
        session.connection.count_sent(len);
        len
    }
}
