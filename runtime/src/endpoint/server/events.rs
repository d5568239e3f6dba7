//! The server's events. They stay in their connections until the game asks, so there is no queue
//! to outgrow its limits, and a game that does not poll slows its senders down.

use super::peer::{Peer, PeerState};
use super::{PeerId, ServerEndpoint};
use crate::connection::ConnectionEvent;
use crate::endpoint::ServerEvent;
use crate::endpoint::event::reason_for;
use crate::endpoint::version::MessageVersion;
use crate::replication::ServerWorldEvent;
use crate::transport::{Address, CloseReason, DisconnectReason};

/// How many events one peer has in a row while others wait.
const TURN: u32 = 64;

impl ServerEndpoint {
    /// The next event. A message for which `decode` gives `None` is dropped and counted.
    #[inline]
    pub fn poll_event<M>(
        &mut self,
        mut decode: impl FnMut(&[u8]) -> Option<M>,
    ) -> Option<ServerEvent<M>> {
        if self.calls.has_requests {
            self.poll_event_with_calls(&mut decode)
        } else {
            self.poll_sessions(&mut decode)
        }
    }

    #[inline]
    pub(super) fn poll_sessions<M>(
        &mut self,
        decode: &mut impl FnMut(&[u8]) -> Option<M>,
    ) -> Option<ServerEvent<M>> {
        if let Some(event) = self.poll_seats().or_else(|| self.poll_world()) {
            return Some(event);
        }
        while let Some(&slot) = self.slots.ready.front() {
            let peer = self.slots.at_mut(slot).expect("a peer in line is not gone");
            let version = &self.versions[peer.version.index()].messages;
            let event = peer.poll_event(version, &mut self.scratch, decode);
            self.turn_left = self.turn_left.checked_sub(1).unwrap_or(TURN - 1);
            // One that was closed keeps its turn, so that it has left before its successor joins.
            if !peer.has_event() || (self.turn_left == 0 && peer.close_reason.is_none()) {
                peer.is_queued = false;
                self.turn_left = 0;
                self.slots.ready.pop_front();
                self.slots.notice(slot);
            }
            if let Some(ServerEvent::Disconnected { peer, reason }) = &event {
                tracing::debug!(%peer, %reason, "a client left");
                self.see_off(*peer, slot, reason);
            } else if let Some(ServerEvent::Connected { .. }) = event {
                self.world.admit(slot);
            }
            if event.is_some() {
                return event;
            }
        }
        self.poll_request().map(ServerEvent::JoinRequested)
    }

    #[inline]
    fn poll_world<M>(&mut self) -> Option<ServerEvent<M>> {
        let id = |slot| self.slots.at(slot).expect("a peer's events leave with it").id;
        Some(match self.world.poll_event()? {
            ServerWorldEvent::Ready { peer } => ServerEvent::Ready { peer: id(peer) },
            ServerWorldEvent::Synced { peer } => ServerEvent::Synced { peer: id(peer) },
            ServerWorldEvent::Invalid { entity, error } => {
                ServerEvent::InvalidEntity { entity, error }
            }
        })
    }

    /// Takes the `Connected` event of the peer at `address` ahead of its turn.
    pub(crate) fn take_connected_event(&mut self, address: &Address) -> Option<PeerId> {
        let peer = self.slots.at_mut(self.slots.with_address(address)?)?;
        (peer.state == PeerState::Unknown).then(|| {
            peer.state = PeerState::Announced;
            self.world.admit(peer.id.slot());
            peer.id
        })
    }
}

impl Peer {
    #[inline]
    fn poll_event<M>(
        &mut self,
        version: &MessageVersion,
        scratch: &mut Vec<u8>,
        decode: &mut impl FnMut(&[u8]) -> Option<M>,
    ) -> Option<ServerEvent<M>> {
        let peer = self.id;
        if self.state != PeerState::Announced {
            self.state = PeerState::Announced;
            return Some(ServerEvent::Connected { peer });
        }
        if std::mem::take(&mut self.has_moved) {
            return Some(ServerEvent::Moved { peer, address: self.session.address });
        }
        // The game hears nothing more from a peer that it has sent away.
        let is_dismissed = matches!(
            self.close_reason,
            Some(DisconnectReason::Local | DisconnectReason::Redirected(_))
        );
        let reason = match self.session.connection.poll_event() {
            Some(ConnectionEvent::Message(_) | ConnectionEvent::Transfer(_)) if is_dismissed => {
                return None;
            }
            Some(ConnectionEvent::Message(bytes)) => {
                let message = version.incoming(bytes, scratch, decode);
                let message = message.map_err(|why| self.session.connection.count_drop(why));
                return Some(ServerEvent::Message { peer, message: message.ok()? });
            }
            Some(ConnectionEvent::Transfer(event)) => {
                return Some(ServerEvent::Transfer { peer, event });
            }
            Some(ConnectionEvent::Ended(ending)) => {
                let reason = reason_for(ending, CloseReason::from_client);
                match self.close_reason.take() {
                    // A client that said goodbye may be quick to close its stream, or to come back.
                    Some(DisconnectReason::CarrierClosed | DisconnectReason::Replaced)
                        if reason != DisconnectReason::Local =>
                    {
                        reason
                    }
                    close_reason => close_reason.unwrap_or(reason),
                }
            }
            None => self.close_reason.take()?,
        };
        self.state = PeerState::Gone;
        Some(ServerEvent::Disconnected { peer, reason })
    }
}
