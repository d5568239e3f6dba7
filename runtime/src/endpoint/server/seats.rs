//! Holding the place of a player who has dropped, and giving it back.

use std::time::Duration;

use super::peer::{Peer, PeerState};
use super::slots::NEVER;
use super::{PeerId, ServerEndpoint};
use crate::endpoint::{AcceptError, RequestId, ServerEvent};
use crate::replication::PeerSlot;
use crate::transport::{CloseReason, DisconnectReason};

/// For at least this long after its end, a session can be resumed.
const RESUMABLE_FOR: Duration = Duration::from_secs(300);

impl ServerEndpoint {
    /// Gives a waiting client the seat of `peer`, whose own session ends if it has not yet.
    pub fn accept_as(&mut self, request: RequestId, peer: PeerId) -> Result<PeerId, AcceptError> {
        let id = self.listener.find(request.serial).ok_or(AcceptError::Gone)?;
        let is_seated = |old: &&mut Peer| {
            old.state == PeerState::Announced
                && !old.close_reason.as_ref().is_some_and(is_dismissal)
        };
        if let Some(old) = self.slots.get_mut(peer).filter(is_seated) {
            old.close(
                &CloseReason::Text("another session has taken this seat"),
                DisconnectReason::SeatTaken,
            );
            old.state = PeerState::Gone;

            self.replaced.push_back(peer);
            self.slots.count_departure();
            self.world.remove_peer(peer.slot());
            self.slots.hold_seat(peer, NEVER);
        } else if !self.slots.is_seat_held(peer) {
            return Err(AcceptError::NoSeat);
        }
        self.admit(id, PeerState::Accepted, Some(peer.slot()))
            .inspect(|_| _ = self.listener.tickets.revoke(peer.into()))
    }

    /// Whether a peer has left and its seat is held.
    pub fn is_seat_held(&self, peer: PeerId) -> bool {
        self.slots.is_seat_held(peer)
    }

    /// Gives up a held seat.
    pub fn release_seat(&mut self, peer: PeerId) {
        if self.slots.is_seat_held(peer) {
            self.slots.release_seat(peer.slot());
            self.world.remove_seat(peer.slot());
        }
    }

    /// Ends the session of a peer whose `Disconnected` the game is about to get.
    pub(super) fn see_off(&mut self, peer: PeerId, slot: PeerSlot, reason: &DisconnectReason) {
        self.slots.count_departure();
        self.world.remove_peer(slot);
        if is_dismissal(reason) {
            self.listener.tickets.revoke(peer.into());
        } else {
            let lifetime = RESUMABLE_FOR.max(self.config.hold_seats.unwrap_or_default());
            self.listener.tickets.expire(peer.into(), self.now + lifetime);
        }

        match self
            .config
            .hold_seats
            .filter(|_| !is_dismissal(reason) && self.slots.has_free_place())
        {
            Some(duration) => self.slots.hold_seat(peer, self.now + duration),
            None => self.world.remove_seat(slot),
        }
    }

    #[inline]
    pub(super) fn poll_seats<M>(&mut self) -> Option<ServerEvent<M>> {
        if let Some(peer) = self.replaced.pop_front() {
            return Some(ServerEvent::Disconnected { peer, reason: DisconnectReason::SeatTaken });
        }
        let peer = self.slots.expired_seat(self.now)?;
        self.release_seat(peer);
        Some(ServerEvent::SeatExpired { peer })
    }
}

/// Whether the server has sent a peer away, which leaves it no seat and nothing to resume.
fn is_dismissal(reason: &DisconnectReason) -> bool {
    use DisconnectReason::{Local, PeerViolation, Redirected};
    matches!(reason, Local | Redirected(_) | PeerViolation(_))
}
