//! Letting clients in, and sending them away.

use super::peer::{Peer, PeerState};
use super::{PeerId, ServerEndpoint};
use crate::endpoint::version::WireVersion;
use crate::endpoint::{AcceptError, Admission, JoinRequest, RequestId};
use crate::replication::PeerSlot;
use crate::transport::{
    CloseReason, ConnectionId, DisconnectReason, PendingConnection, Redirect, Refusal, Session,
    SessionConfig, Sessions,
};

impl ServerEndpoint {
    /// Gives a waiting client a place.
    pub fn accept(&mut self, request: RequestId) -> Result<PeerId, AcceptError> {
        let id = self.listener.find(request.serial).ok_or(AcceptError::Gone)?;
        self.admit(id, PeerState::Accepted, None)
    }

    /// Turns a waiting client away.
    pub fn refuse(&mut self, request: RequestId, reason: &str) {
        if let Some(id) = self.listener.find(request.serial) {
            self.listener.refuse(id, &Refusal::Denied(reason.to_owned()));
        }
    }

    /// Closes a peer's connection after its reliable messages.
    pub fn disconnect(&mut self, peer: PeerId, reason: &str) {
        self.release_seat(peer);
        self.listener.tickets.revoke(peer.into());
        self.dismiss(peer, &CloseReason::Text(reason), DisconnectReason::Local);
    }

    /// Closes every connection, those that the game has yet to hear of included.
    pub fn disconnect_all(&mut self, reason: &str) {
        for slot in self.slots.all() {
            if let Some(peer) = self.slots.at_mut(slot) {
                peer.close(&CloseReason::Text(reason), DisconnectReason::Local);
                self.slots.notice(slot);
            }
        }
    }

    /// Closes a peer's connection after its reliable messages, and sends it to another server.
    pub fn redirect(&mut self, peer: PeerId, redirect: &Redirect) {
        let reason = DisconnectReason::Redirected(Box::new(redirect.clone()));
        let Some(format) = self.slots.get_mut(peer).map(|peer| peer.session.format) else { return };
        self.dismiss(peer, &CloseReason::Redirect(&redirect.in_format(format)), reason);
    }

    fn dismiss(&mut self, id: PeerId, close_reason: &CloseReason<'_>, reason: DisconnectReason) {
        if let Some(peer) = self.slots.get_mut(id) {
            peer.close(close_reason, reason);
            self.slots.notice(id.slot());
        }
    }

    /// Acts on a join that has arrived whole.
    pub(super) fn consider(&mut self, id: ConnectionId) {
        match self.config.admission {
            Admission::Ask => self.listener.report(id),
            // Its join comes again, and by then those who were promised may have failed to come.
            Admission::Open
                if self.listener.is_held_back(self.now, id, self.slots.free_places()) => {}
            Admission::Open => {
                let credential =
                    self.listener.pending(id).and_then(PendingConnection::take_credential);
                if credential.is_some_and(|credential| !credential.is_empty()) {
                    tracing::info!("a credential went unchecked, because admission is open");
                }
                // A client that finds no place has been told so.
                let _ = self.admit(id, PeerState::Unknown, None);
            }
        }
    }

    #[inline]
    pub(super) fn poll_request(&mut self) -> Option<JoinRequest> {
        let pending = self.listener.poll_pending()?;
        let version = WireVersion::position(&self.versions, pending.handshake.choice.fingerprint);
        Some(JoinRequest {
            id: RequestId { serial: pending.serial },
            address: pending.handshake.address,
            version: self.versions[version.index()].messages.served.version,
            credential: pending.take_credential()?,
            resumes: pending.resumes.map(PeerId::from_bits),
        })
    }

    /// `seat` is a held one that the client is to take.
    pub(super) fn admit(
        &mut self,
        id: ConnectionId,
        state: PeerState,
        seat: Option<PeerSlot>,
    ) -> Result<PeerId, AcceptError> {
        let pending = self.listener.pending(id).ok_or(AcceptError::Gone)?;
        let (address, resumes) =
            (pending.handshake.address, pending.resumes.map(PeerId::from_bits));
        if seat.is_none() && !self.slots.has_place_for(&address, resumes) {
            self.listener.refuse(id, &Refusal::Full);
            return Err(AcceptError::Full);
        }
        let PendingConnection { handshake, nonce, early_messages, .. } =
            *self.listener.take(id).ok_or(AcceptError::Gone)?;
        // Of two clients that wait with one token, only the first to be admitted resumes.
        let resumes = resumes.filter(|&old| self.listener.tickets.revoke(old.into()));
        let resumed = resumes.filter(|&old| self.slots.is_present(old)).map(PeerId::slot);
        for slot in self.slots.with_address(&address).into_iter().chain(resumed) {
            self.sever(slot, DisconnectReason::Replaced);
        }
        let version = WireVersion::position(&self.versions, handshake.choice.fingerprint);
        let (wire, format) = (&self.versions[version.index()], handshake.choice.format);
        let served = &wire.messages.served;
        let config = SessionConfig {
            connection: &self.config.connection,
            layout: wire.layout(format),
            sends_id: !self.config.short_headers,
        };
        let ticket = handshake.ticket;
        let mut session = Session::new(self.now, handshake, config);
        early_messages.iter().for_each(|message| session.connection.receive_early(message));
        let peer = self.slots.insert(seat, |id| {
            let mut peer = Peer::new(id, session, version, nonce, state);
            ticket.into_iter().for_each(|ticket| self.listener.tickets.issue(ticket, id.into()));
            peer.resumes = resumes;
            peer
        });
        self.world.add_peer(peer.slot(), version, format);
        tracing::debug!(%peer, %address, version = served.version, "accepted a client");
        Ok(peer)
    }

    pub(super) fn sever(&mut self, slot: PeerSlot, reason: DisconnectReason) {
        if let Some(peer) = self.slots.at_mut(slot) {
            peer.sever(reason);
            self.slots.notice(slot);
        }
    }
}
