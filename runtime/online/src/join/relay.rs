//! An allocation on a TURN server.
//!
//! The client holds it, so it lasts as long as one player needs it. To the host, the relay is just
//! the address that this player's packets come from.

use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use sendtable::{Time, Udp};
use turn_client_proto::api::{Transmit, TurnConfig, TurnEvent, TurnRecvRet};
use turn_client_proto::prelude::*;
use turn_client_proto::stun::Instant;
use turn_client_proto::types::{AddressFamily, TransportType, TurnCredentials};
use turn_client_proto::udp::TurnClientUdp;

use crate::common::net;
use crate::common::wire::Turn;

const UDP: TransportType = TransportType::Udp;

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum RelayState {
    Unanswered,
    /// The client ignores a refusal of its credentials, which the server cannot sign, and stays here.
    Allocating,
    Permitting(SocketAddr),
    /// What the host sends to this address reaches the client.
    Open(SocketAddr),
    Refused,
    Released,
}

pub struct Relay {
    client: TurnClientUdp,
    host: IpAddr,
    pub state: RelayState,
}

impl Relay {
    pub fn allocate(turn: &Turn, local: SocketAddr, host: IpAddr) -> Self {
        let mut config = TurnConfig::new(TurnCredentials::new(&turn.user, &turn.password));
        if host.is_ipv6() {
            config.set_address_family(AddressFamily::IPV6);
        }
        let client = TurnClientUdp::allocate(local, turn.address, config);
        Self { client, host, state: RelayState::Unanswered }
    }

    pub fn server(&self) -> SocketAddr {
        self.client.remote_addr()
    }

    /// Takes a datagram of the server's, and returns what a peer has sent in it.
    pub fn unwrap<'a>(
        &mut self,
        datagram: &'a mut [u8],
        now: Time,
    ) -> Option<(SocketAddr, &'a mut [u8])> {
        if self.state == RelayState::Unanswered {
            self.state = RelayState::Allocating;
        }
        let transmit = Transmit::new(&*datagram, UDP, self.server(), self.client.local_addr());
        let TurnRecvRet::PeerData(data) = self.client.recv(transmit, instant(now)) else {
            return None;
        };
        let start = datagram.element_offset(data.data().first()?)?;
        let (peer, len) = (data.peer, data.data().len());
        Some((peer, datagram.get_mut(start..start + len)?))
    }

    pub fn send(&mut self, udp: &mut Udp, to: SocketAddr, datagram: &[u8], now: Time) {
        if let Ok(Some(wrapped)) = self.client.send_to(UDP, to, datagram, instant(now)) {
            net::transmit(udp, wrapped.to, &wrapped.data.build(), now);
        }
    }

    /// Asks for a channel, which cuts the header of each datagram from 36 bytes to 4.
    pub fn bind_channel(&mut self, peer: SocketAddr, now: Time) {
        let _ = self.client.bind_channel(UDP, peer, instant(now));
    }

    pub fn release(&mut self, now: Time) {
        self.state = RelayState::Released;
        let _ = self.client.delete(instant(now));
    }

    /// Releases the allocation with no later poll to count on.
    pub fn release_at_once(&mut self, udp: &mut Udp, now: Time) {
        self.release(now);
        // The client spaces its requests 50 ms apart, and the channel's may be ahead of this one.
        for step in 1..=3 {
            self.poll(udp, now + Duration::from_millis(50 * step));
        }
    }

    /// Sends, repeats and refreshes the allocation's requests.
    pub fn poll(&mut self, udp: &mut Udp, now: Time) {
        while let Some(event) = self.client.poll_event() {
            self.handle_event(event, now);
        }
        self.client.poll(instant(now));
        while let Some(request) = self.client.poll_transmit(instant(now)) {
            net::transmit(udp, request.to, &request.data, now);
        }
    }

    fn handle_event(&mut self, event: TurnEvent, now: Time) {
        match (event, self.state) {
            (TurnEvent::AllocationCreated(..), RelayState::Released) => self.release(now),
            (_, RelayState::Released) => {}
            (TurnEvent::AllocationCreated(_, relayed), _) => {
                let asked = self.client.create_permission(UDP, self.host, instant(now));
                self.state =
                    asked.map_or(RelayState::Refused, |()| RelayState::Permitting(relayed));
            }
            (TurnEvent::PermissionCreated(..), RelayState::Permitting(relayed)) => {
                self.state = RelayState::Open(relayed);
            }
            (TurnEvent::AllocationCreateFailed(_) | TurnEvent::PermissionCreateFailed(..), _) => {
                self.state = RelayState::Refused;
            }
            _ => {}
        }
    }
}

fn instant(now: Time) -> Instant {
    Instant::from_nanos(now.as_nanos() as i64)
}
