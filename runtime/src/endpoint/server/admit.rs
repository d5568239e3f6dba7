//! Letting clients in, and sending them away.

use super::peer::{Peer, Standing};
use super::{PeerId, ServerEndpoint};
use crate::endpoint::version::Dialect;
use crate::endpoint::{AcceptError, Admission, JoinRequest, RequestId};
use crate::transport::{
    Applicant, ConnectionId, DisconnectReason, Farewell, Redirect, Refusal, Session, Sessions,
};

impl ServerEndpoint {
    /// Gives a waiting client a place.
    pub fn accept(&mut self, request: RequestId) -> Result<PeerId, AcceptError> {
        let id = self.open_request(request).ok_or(AcceptError::Gone)?;
        self.admit(id, Standing::Accepted)
    }

    /// Turns a waiting client away.
    pub fn refuse(&mut self, request: RequestId, reason: &str) {
        if let Some(id) = self.open_request(request) {
            self.listener.refuse(id, &Refusal::Denied(reason.to_owned()));
        }
    }

    /// Closes a peer's connection after its reliable messages.
    pub fn disconnect(&mut self, peer: PeerId, reason: &str) {
        self.dismiss(peer, &Farewell::Text(reason), DisconnectReason::Local);
    }

    /// Closes every connection, those that the game has yet to hear of included.
    pub fn disconnect_all(&mut self, reason: &str) {
        for slot in 0..self.slots.len() {
            if let Some(peer) = self.slots.at_mut(slot) {
                peer.close(&Farewell::Text(reason), DisconnectReason::Local);
                self.slots.notice(slot);
            }
        }
    }

    /// Closes a peer's connection after its reliable messages, and sends it to another server.
    pub fn redirect(&mut self, peer: PeerId, redirect: &Redirect) {
        let reason = DisconnectReason::Redirected(Box::new(redirect.clone()));
        self.dismiss(peer, &Farewell::Redirect(redirect), reason);
    }

    fn dismiss(&mut self, id: PeerId, farewell: &Farewell<'_>, reason: DisconnectReason) {
        if let Some(peer) = self.slots.get_mut(id) {
            peer.close(farewell, reason);
            self.slots.notice(id.slot());
        }
    }

    /// Acts on a credential that has just arrived whole.
    pub(super) fn consider(&mut self, id: ConnectionId) {
        match self.config.admission {
            Admission::Ask => self.listener.announce(id),
            Admission::Open => {
                let credential = self.listener.applicant(id).and_then(Applicant::take_credential);
                if credential.is_some_and(|credential| !credential.is_empty()) {
                    tracing::info!("a credential went unchecked, because admission is open");
                }
                // A client that finds no place has been told so.
                let _ = self.admit(id, Standing::Unknown);
            }
        }
    }

    #[inline]
    pub(super) fn poll_request(&mut self) -> Option<JoinRequest> {
        let applicant = self.listener.poll_applicant()?;
        let dialect = Dialect::position(&self.dialects, applicant.agreement.fingerprint);
        Some(JoinRequest {
            id: RequestId { serial: applicant.serial, connection: applicant.agreement.seal.id },
            address: applicant.agreement.address,
            version: self.dialects[dialect].served.version,
            credential: applicant.take_credential()?,
        })
    }

    fn open_request(&mut self, request: RequestId) -> Option<ConnectionId> {
        let applicant = self.listener.applicant(request.connection)?;
        (applicant.serial == request.serial).then_some(request.connection)
    }

    fn admit(&mut self, id: ConnectionId, standing: Standing) -> Result<PeerId, AcceptError> {
        let address = self.listener.applicant(id).ok_or(AcceptError::Gone)?.agreement.address;
        if !self.slots.has_room_for(&address) {
            self.listener.refuse(id, &Refusal::Full);
            return Err(AcceptError::Full);
        }
        let Applicant { agreement, nonce, .. } =
            *self.listener.take(id).ok_or(AcceptError::Gone)?;
        if let Some(slot) = self.slots.with_address(&address) {
            self.sever(slot, DisconnectReason::Replaced);
        }
        let dialect = Dialect::position(&self.dialects, agreement.fingerprint);
        let Dialect { layout, served, .. } = &self.dialects[dialect];
        let session = Session::new(self.now, agreement, &self.config.connection, layout.clone());
        let peer = self.slots.insert(|peer| Peer::new(peer, session, dialect, nonce, standing));
        self.world.add_peer(peer.slot(), dialect);
        tracing::debug!(%peer, %address, version = served.version, "accepted a client");
        Ok(peer)
    }

    pub(super) fn sever(&mut self, slot: usize, reason: DisconnectReason) {
        if let Some(peer) = self.slots.at_mut(slot) {
            peer.sever(reason);
            self.slots.notice(slot);
        }
    }
}
