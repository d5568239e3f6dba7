//! One client, from its acceptance until its slot is freed.

use super::PeerId;
use super::slots::NEVER;
use crate::Time;
use crate::connection::Replicator;
use crate::replication::VersionIndex;
use crate::transport::{
    Address, ClientNonce, CloseReason, ControlPacket, DisconnectReason, Entropy, Migration,
    Recency, Reject, Session, StreamState, Transmit,
};

pub(super) struct Peer {
    pub id: PeerId,
    pub session: Session,
    pub version: VersionIndex,
    pub(super) nonce: ClientNonce,
    pub(super) state: PeerState,
    /// The earlier peer that it has resumed.
    pub(super) resumes: Option<PeerId>,
    /// Why the server ended the session, if it did.
    pub(super) close_reason: Option<DisconnectReason>,
    pub(super) has_moved: bool,
    /// Whether it is in `Slots::ready`.
    pub(super) is_queued: bool,
    owes_acceptance: bool,
    migration: Migration,
}

/// What the game knows of a peer.
#[derive(Clone, Copy, PartialEq, Eq)]
pub(super) enum PeerState {
    /// Nothing yet, so nothing of the game's may reach it.
    Unknown,
    /// Its handle, from `accept`. Its `Connected` event is still to come.
    Accepted,
    Announced,
    /// That it has left. The connection may still be delivering its last messages.
    Gone,
}

impl Peer {
    pub(super) fn new(
        id: PeerId,
        session: Session,
        version: VersionIndex,
        nonce: ClientNonce,
        state: PeerState,
    ) -> Self {
        Self {
            id,
            session,
            version,
            nonce,
            state,
            resumes: None,
            close_reason: None,
            has_moved: false,
            is_queued: false,
            owes_acceptance: true,
            migration: Migration::default(),
        }
    }

    #[inline]
    pub fn is_known(&self) -> bool {
        matches!(self.state, PeerState::Accepted | PeerState::Announced)
    }

    /// Whether the game can send to it.
    #[inline]
    pub fn is_open(&self) -> bool {
        self.is_known() && self.session.connection.is_open()
    }

    pub(super) fn is_gone(&self) -> bool {
        self.state == PeerState::Gone
    }

    /// Whether its slot can be freed.
    #[inline]
    pub(super) fn is_finished(&self) -> bool {
        self.is_gone() && self.session.is_finished()
    }

    #[inline]
    pub(super) fn has_event(&self) -> bool {
        match self.state {
            PeerState::Unknown | PeerState::Accepted => true,
            PeerState::Announced => {
                self.session.connection.has_event() || self.has_moved || self.close_reason.is_some()
            }
            PeerState::Gone => false,
        }
    }

    /// Ends the session once its reliable messages have arrived.
    pub(super) fn close(&mut self, close_reason: &CloseReason<'_>, reason: DisconnectReason) {
        if self.session.connection.is_open() {
            self.session.connection.close(&close_reason.to_bytes());
            self.close_reason = Some(reason);
        }
    }

    /// Ends the session of a client that cannot queue something it must not miss.
    pub fn close_as_too_slow(&mut self) {
        if self.session.connection.is_open() {
            self.session.connection.abort(&CloseReason::TooSlow.to_bytes());
            self.close_reason = Some(DisconnectReason::TooSlow);
        }
    }

    /// Ends a session whose client can no longer be reached.
    pub(super) fn sever(&mut self, reason: DisconnectReason) {
        self.session.set_stream(StreamState::Closed);
        self.close_reason.get_or_insert(reason);
    }

    #[inline]
    pub(super) fn handle_data(
        &mut self,
        now: Time,
        from: Address,
        datagram: &mut [u8],
        replicator: &mut dyn Replicator,
        entropy: &mut Entropy,
    ) -> Result<(), Reject> {
        let recency = self.session.read_data(now, datagram, replicator)?;
        if from != self.session.address && recency == Recency::Newest {
            self.suspect_move(now, from, datagram.len(), entropy);
        }
        if self.is_gone() {
            // Nobody reads these, and left in place they would hold up the client's own close.
            while self.session.connection.poll_event().is_some() {}
        }
        Ok(())
    }

    /// Returns the address that the client has left, if the packet completed a move.
    pub(super) fn handle_control(
        &mut self,
        now: Time,
        from: Address,
        datagram: &mut [u8],
        entropy: &mut Entropy,
    ) -> Result<Option<Address>, Reject> {
        let len = datagram.len();
        match self.session.read_control(datagram)? {
            ControlPacket::Join { .. } if from == self.session.address => {
                self.owes_acceptance = true
            }
            ControlPacket::Join { .. } => self.suspect_move(now, from, len, entropy),
            ControlPacket::PathResponse(token) if self.migration.confirm(from, token) => {
                let old = std::mem::replace(&mut self.session.address, from);
                if !old.is_same_host(&from) {
                    self.session.connection.path_changed(now);
                }
                self.has_moved = true;
                return Ok(Some(old));
            }
            ControlPacket::PathResponse(_) => return Err(Reject::Replayed),
            _ => return Err(Reject::Malformed),
        }
        Ok(None)
    }

    /// A connection is made for a carrier that loses packets or for one that does not, so it can
    /// only move within a datagram carrier.
    #[cold]
    fn suspect_move(&mut self, now: Time, to: Address, bytes: usize, entropy: &mut Entropy) {
        if to.carrier() == self.session.address.carrier() && !to.carrier().is_stream() {
            self.migration.heard(now, to, bytes, entropy);
        }
    }

    #[inline]
    pub(super) fn poll_transmit(
        &mut self,
        now: Time,
        out: &mut [u8],
        replicator: &mut dyn Replicator,
    ) -> Option<Transmit> {
        let to = self.session.address;
        if !self.session.poll_writable(now, replicator) {
            return None;
        }
        if std::mem::take(&mut self.owes_acceptance) {
            return Some(Transmit {
                to,
                len: self.session.write_control(ControlPacket::Accept, out),
            });
        }
        if let Some((to, token)) = self.migration.poll_challenge() {
            let len = self.session.write_control(ControlPacket::PathChallenge(token), out);
            return Some(Transmit { to, len });
        }
        Some(Transmit { to, len: self.session.write_data(now, out, replicator)? })
    }

    /// When to poll again, after a poll that gave nothing.
    #[inline]
    pub(super) fn next_deadline(&self, now: Time, replicator: &dyn Replicator) -> Time {
        self.session.next_deadline(now, None, replicator).unwrap_or(NEVER)
    }
}
