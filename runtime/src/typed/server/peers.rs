//! Admitting peers, asking about them and sending them away.

use super::Server;
use crate::Protocol;
use crate::endpoint::{AcceptError, EndpointStats, PeerId, RequestId, ServerEndpoint};
use crate::transport::{Address, ConnectionId, PublicKey, Redirect};

impl<P: Protocol> Server<P> {
    /// Gives the client of a [`JoinRequest`](crate::JoinRequest) a place. It can be sent to at
    /// once, and its `Connected` event follows.
    pub fn accept(&mut self, request: RequestId) -> Result<PeerId, AcceptError> {
        self.endpoint.with_mut(|endpoint| endpoint.accept(request))
    }

    /// [Accepts](Self::accept) a client as the player that `peer` was, even in a full server. Under
    /// its new handle it has that player's entities, groups, views and settings.
    ///
    /// That player's [seat is held](Self::is_seat_held), or it is still connected. In that case its
    /// session ends, as [`SeatTaken`](crate::DisconnectReason::SeatTaken). Only the game can tell, by the
    /// request's credential or by what it [resumes](crate::JoinRequest::resumes), that the client is
    /// that player.
    pub fn accept_as(&mut self, request: RequestId, peer: PeerId) -> Result<PeerId, AcceptError> {
        self.endpoint.with_mut(|endpoint| endpoint.accept_as(request, peer))
    }

    /// Whether a peer has left, and its [seat is held](crate::ServerConfig::hold_seats). Its handle
    /// then still works for ownership, groups, views and visibility.
    pub fn is_seat_held(&self, peer: PeerId) -> bool {
        self.endpoint.with(|endpoint| endpoint.is_seat_held(peer))
    }

    /// Gives up a held seat at once, with no event.
    pub fn release_seat(&mut self, peer: PeerId) {
        self.endpoint.with_mut(|endpoint| endpoint.release_seat(peer));
    }

    /// Turns the client of a [`JoinRequest`](crate::JoinRequest) away, with up to
    /// [`MAX_REASON_BYTES`](crate::MAX_REASON_BYTES) of text. Does nothing if the request is no
    /// longer open.
    pub fn refuse(&mut self, request: RequestId, reason: &str) {
        self.endpoint.with_mut(|endpoint| endpoint.refuse(request, reason));
    }

    /// Closes a peer's connection. The client gets the reliable messages already queued, then up
    /// to [`MAX_REASON_BYTES`](crate::MAX_REASON_BYTES) of `reason`.
    ///
    /// The peer's next event is `Disconnected`; its unread messages are discarded. If the peer has
    /// left, this only [releases its seat](Self::release_seat).
    pub fn disconnect(&mut self, peer: PeerId, reason: &str) {
        self.endpoint.with_mut(|endpoint| endpoint.disconnect(peer, reason));
    }

    /// [Disconnects](Self::disconnect) every peer. To shut down cleanly, go on driving the socket
    /// until [`is_drained`](Self::is_drained).
    pub fn disconnect_all(&mut self, reason: &str) {
        self.endpoint.with_mut(|endpoint| endpoint.disconnect_all(reason));
    }

    /// [Disconnects](Self::disconnect) a peer, and sends it on to another server.
    pub fn redirect(&mut self, peer: PeerId, redirect: &Redirect) {
        self.endpoint.with_mut(|endpoint| endpoint.redirect(peer, redirect));
    }

    /// The peers that can be sent to. One is among them from its `Connected` event on.
    pub fn peers(&self) -> Vec<PeerId> {
        self.endpoint.with(|endpoint| endpoint.peers().collect())
    }

    /// How many [`peers`](Self::peers) there are.
    pub fn peer_count(&self) -> usize {
        self.endpoint.with(ServerEndpoint::peer_count)
    }

    /// How many clients have been welcomed and have no place yet.
    pub fn pending_count(&self) -> usize {
        self.endpoint.with(ServerEndpoint::pending_count)
    }

    /// Whether a peer can be sent to.
    pub fn is_connected(&self, peer: PeerId) -> bool {
        self.endpoint.with(|endpoint| endpoint.is_connected(peer))
    }

    /// Whether every connection has ended and said its last.
    pub fn is_drained(&self) -> bool {
        self.endpoint.with(ServerEndpoint::is_drained)
    }

    /// Where a peer's packets go, until its `Disconnected` event.
    pub fn peer_address(&self, peer: PeerId) -> Option<Address> {
        self.endpoint.with(|endpoint| endpoint.peer_address(peer))
    }

    /// The version of the protocol that a peer's connection speaks, until its `Disconnected` event.
    pub fn peer_version(&self, peer: PeerId) -> Option<u32> {
        self.endpoint.with(|endpoint| endpoint.peer_version(peer))
    }

    /// The earlier peer whose session this one has [resumed](crate::Client::resume), until its
    /// `Disconnected` event.
    pub fn resumed_peer(&self, peer: PeerId) -> Option<PeerId> {
        self.endpoint.with(|endpoint| endpoint.resumed_peer(peer))
    }

    /// The id in a peer's packets, until its `Disconnected` event.
    pub fn connection_id(&self, peer: PeerId) -> Option<ConnectionId> {
        self.endpoint.with(|endpoint| endpoint.connection_id(peer))
    }

    /// The key that clients can pin, unless encryption is off.
    pub fn public_key(&self) -> Option<PublicKey> {
        self.endpoint.with(ServerEndpoint::public_key)
    }

    /// The counts of all datagrams, and of those ignored by reason.
    pub fn endpoint_stats(&self) -> EndpointStats {
        self.endpoint.with(ServerEndpoint::endpoint_stats)
    }

    /// Takes the `Connected` event of the peer at `address` ahead of its turn.
    pub(crate) fn take_connected_event(&mut self, address: &Address) -> Option<PeerId> {
        self.endpoint.with_mut(|endpoint| endpoint.take_connected_event(address))
    }
}
