//! The server's side toward its sockets.

use super::ServerEndpoint;
use super::peer::Peer;
use super::slots::NEVER;
use crate::Time;
use crate::connection::{InternalChannel, Replicator};
use crate::endpoint::{Admission, Endpoint, check_buffer};
use crate::replication::{NoReplication, PeerReplicator, PeerSlot};
use crate::transport::{
    Address, ConnectionId, DisconnectReason, PacketKind, Reject, StreamState, Transmit,
};

impl Endpoint for ServerEndpoint {
    fn handle_datagram(&mut self, now: Time, from: Address, datagram: &mut [u8]) {
        let now = self.clock.advance(now);
        self.now = self.now.max(now);
        let outcome = match PacketKind::of(datagram) {
            Some(PacketKind::Data) => self.handle_data(now, from, datagram),
            Some(PacketKind::Control) => self.handle_control(now, from, datagram),
            Some(PacketKind::Inquiry) => self.listener.handle_inquiry(from, datagram, &self.slots),
            Some(PacketKind::Hello) => self.listener.handle_hello(now, from, datagram, &self.slots),
            #[cfg(feature = "query")]
            None if let Some(responder) = &mut self.responder => {
                responder.handle_datagram(now, from, datagram)
            }
            _ => Err(Reject::Malformed),
        };
        self.stats.count_received(datagram.len(), outcome);
    }

    fn poll_transmit(&mut self, now: Time, buffer: &mut [u8]) -> Option<Transmit> {
        check_buffer(buffer);
        let now = self.clock.advance(now);
        self.now = self.now.max(now);
        self.calls.start_timeouts(now);
        self.world.set_time(now);
        #[cfg(feature = "parallel")]
        if let Some(transmit) = self.poll_batch(now, buffer) {
            return Some(self.stats.count_sent(transmit));
        }
        // Players come first, so that a flood of hellos cannot use up the socket's buffer.
        let transmit = self.poll_peers(now, buffer);
        let transmit = transmit.or_else(|| self.listener.poll_transmit(now, buffer));
        #[cfg(feature = "query")]
        let transmit = transmit.or_else(|| self.responder.as_mut()?.poll_transmit(buffer));
        Some(self.stats.count_sent(transmit?))
    }

    fn next_deadline(&self) -> Option<Time> {
        #[cfg(feature = "query")]
        if self.responder.as_ref().is_some_and(crate::a2s::Responder::has_replies) {
            return Some(Time::ZERO);
        }
        #[cfg(feature = "parallel")]
        if self.batch.has_packets() {
            return Some(Time::ZERO);
        }
        let deadlines = self.slots.wake.iter().copied().chain(self.listener.next_deadline());
        deadlines
            .chain(self.calls.next_deadline(self.now))
            .min()
            .filter(|&deadline| deadline != NEVER)
            .map(|deadline| self.clock.to_callers(deadline))
    }

    fn handle_stream(&mut self, address: Address, state: StreamState) {
        if state == StreamState::Closed {
            self.listener.retain(|pending| pending.handshake.address != address);
        }
        let Some(slot) = self.slots.with_address(&address) else { return };
        if state == StreamState::Closed {
            self.sever(slot, DisconnectReason::CarrierClosed);
        } else if let Some(peer) = self.slots.at_mut(slot) {
            peer.session.set_stream(state);
        }
    }

    fn uses(&self, address: Address) -> bool {
        self.slots.with_address(&address).is_some() || self.listener.is_asked_by(&address)
    }
}

impl ServerEndpoint {
    #[inline]
    fn handle_data(&mut self, now: Time, from: Address, datagram: &mut [u8]) -> Result<(), Reject> {
        let id = ConnectionId::of_datagram(datagram).ok_or(Reject::Malformed)?;
        let slot = self.slots.with_id(id).or_else(|| self.join_by_data(now, from, id, datagram));
        let slot = slot.ok_or(Reject::UnknownSession)?;
        let peer = self.slots.at_mut(slot).ok_or(Reject::UnknownSession)?;
        let mut present = self.world.replicator(slot);
        let replicator: &mut dyn Replicator =
            if let Some(replicator) = &mut present { replicator } else { &mut NoReplication };
        peer.handle_data(now, from, datagram, replicator, &mut self.listener.entropy)?;
        self.slots.notice(slot);
        Ok(())
    }

    /// The slot of a client whose data has overtaken its join.
    #[cold]
    fn join_by_data(
        &mut self,
        now: Time,
        from: Address,
        id: ConnectionId,
        datagram: &[u8],
    ) -> Option<PeerSlot> {
        if self.listener.handle_data(now, from, id, datagram) {
            self.consider(id);
        }
        self.slots.with_id(id)
    }

    fn handle_control(
        &mut self,
        now: Time,
        from: Address,
        datagram: &mut [u8],
    ) -> Result<(), Reject> {
        let id = ConnectionId::of_datagram(datagram).ok_or(Reject::Malformed)?;
        let Some(slot) = self.slots.with_id(id) else {
            let is_complete = self.listener.handle_join(now, from, id, datagram)?;
            if is_complete || self.config.admission == Admission::Open {
                self.consider(id);
            }
            return Ok(());
        };
        let peer = self.slots.at_mut(slot).ok_or(Reject::UnknownSession)?;
        if let Some(old) = peer.handle_control(now, from, datagram, &mut self.listener.entropy)? {
            tracing::debug!(peer = %peer.id, from = %old, to = %from, "a client moved");
            self.slots.record_move(slot, &old, from);
            self.slots.notice(slot);
        }
        Ok(())
    }

    /// Goes at most once round the slots, starting with the one that gave the last packet.
    #[inline]
    fn poll_peers(&mut self, now: Time, buffer: &mut [u8]) -> Option<Transmit> {
        for _ in 0..self.slots.len() {
            if self.slots.wake[self.cursor.index()] <= now
                && let Some(transmit) = self.poll_peer(self.cursor, now, buffer)
            {
                return Some(transmit);
            }
            let next = self.cursor.index() + 1;
            self.cursor = PeerSlot::at(if next < self.slots.len() { next } else { 0 });
        }
        None
    }

    #[inline]
    fn poll_peer(&mut self, slot: PeerSlot, now: Time, buffer: &mut [u8]) -> Option<Transmit> {
        let Some(peer) = self.slots.at_mut(slot) else {
            self.slots.wake[slot.index()] = NEVER;
            return None;
        };
        let mut present = self.world.replicator(slot);
        let replicator: &mut dyn Replicator = match &mut present {
            Some(replicator) => match poll_session(peer, replicator, now, buffer) {
                None => replicator,
                transmit => return transmit,
            },
            None => match peer.poll_transmit(now, buffer, &mut NoReplication) {
                None => &mut NoReplication,
                transmit => return transmit,
            },
        };
        if peer.is_finished() {
            self.slots.remove(slot);
        } else {
            self.slots.wake[slot.index()] = peer.next_deadline(now, replicator);
            self.slots.notice(slot);
        }
        None
    }
}

/// The next packet of a peer that the world still knows.
#[inline]
pub(super) fn poll_session(
    peer: &mut Peer,
    replicator: &mut PeerReplicator<'_>,
    now: Time,
    buffer: &mut [u8],
) -> Option<Transmit> {
    let flush = |peer: &mut Peer, replicator: &mut PeerReplicator<'_>| {
        let connection = &mut peer.session.connection;
        replicator.flush(|bytes| connection.send_internal(InternalChannel::ToClient, bytes).ok())
    };
    flush(peer, replicator);
    loop {
        let transmit = peer.poll_transmit(now, buffer, replicator);
        // Writing a packet can queue a reliable update, which then needs a packet too.
        if transmit.is_some() || !flush(peer, replicator) {
            return transmit;
        }
    }
}
