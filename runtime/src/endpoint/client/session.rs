//! A client's session with its server.

use crate::Time;
use crate::connection::Replicator;
use crate::replication::VersionIndex;
use crate::transport::{
    ControlPacket, PacketKind, PostHandshake, PublicKey, Reject, Session, Transmit,
};

pub(super) struct ServerSession {
    pub session: Session,
    /// The place of its version in `Versions::served`.
    pub version: VersionIndex,
    pub(super) server_key: Option<PublicKey>,
    pub(super) opened_at: Time,
    /// Whether the game has called `disconnect`.
    pub(super) is_leaving: bool,
    /// The token of a path challenge that has yet to be answered.
    owed_response: Option<u64>,
    post_handshake: PostHandshake,
}

impl ServerSession {
    pub(super) fn new(
        now: Time,
        session: Session,
        version: VersionIndex,
        server_key: Option<PublicKey>,
        post_handshake: PostHandshake,
    ) -> Self {
        Self {
            session,
            version,
            server_key,
            opened_at: now,
            is_leaving: false,
            owed_response: None,
            post_handshake,
        }
    }

    pub(super) fn is_confirmed(&self) -> bool {
        self.post_handshake.is_confirmed()
    }

    /// The sender's address is not looked at: the keys say whose packet it is.
    #[inline]
    pub(super) fn handle_datagram(
        &mut self,
        now: Time,
        datagram: &mut [u8],
        replicator: &mut dyn Replicator,
    ) -> Result<(), Reject> {
        match PacketKind::of(datagram) {
            Some(PacketKind::Data) => self
                .session
                .read_data(now, datagram, replicator)
                .map(|_| self.post_handshake.confirm()),
            Some(PacketKind::Control) => {
                match self.session.read_control(datagram)? {
                    ControlPacket::PathChallenge(token) => self.owed_response = Some(token),
                    // The place that it was promised has gone to another while its packets were lost.
                    ControlPacket::Refuse(reason) => self.session.connection.end_by_peer(reason),
                    _ => {}
                }
                self.post_handshake.confirm();
                Ok(())
            }
            Some(PacketKind::Forgotten | PacketKind::Reset) => {
                self.session.connection.count_received(datagram.len());
                self.post_handshake.handle_reset(now, datagram, &mut self.session)
            }
            _ => {
                self.session.connection.count_received(datagram.len());
                Err(Reject::Replayed)
            }
        }
    }

    #[inline]
    pub(super) fn poll_transmit(
        &mut self,
        now: Time,
        out: &mut [u8],
        replicator: &mut dyn Replicator,
    ) -> Option<Transmit> {
        if !self.session.poll_writable(now, replicator) {
            return None;
        }
        let len = match self.owed_response.take() {
            Some(token) => self.session.write_control(ControlPacket::PathResponse(token), out),
            None if self.session.is_finished() => return None,
            None => self
                .post_handshake
                .poll_transmit(now, &mut self.session, out)
                .or_else(|| self.session.write_data(now, out, replicator))?,
        };
        Some(Transmit { to: self.session.address, len })
    }

    pub(super) fn next_deadline(&self, now: Time, replicator: &dyn Replicator) -> Option<Time> {
        let post_handshake_at =
            self.post_handshake.next_deadline().filter(|_| !self.session.is_finished());
        self.session.next_deadline(
            now,
            self.owed_response.map(|_| Time::ZERO).or(post_handshake_at),
            replicator,
        )
    }
}
