//! rusty_enet, the ENet library in Rust.

use std::cell::Cell;
use std::convert::Infallible;
use std::rc::Rc;

use rusty_enet::consts::{PEER_PACKET_THROTTLE_ACCELERATION, PEER_PACKET_THROTTLE_INTERVAL};
use rusty_enet::{Event, Host, HostSettings, Packet, PeerID, ReadWrite};
use sendtable::Time;

use crate::{End, Kind, Subject};

const BULK_MESSAGE_BYTES: usize = 1300;

#[derive(Clone, Copy, Debug)]
pub struct Enet {
    /// Whether it drops unreliable messages and narrows its window when the round trip grows.
    pub throttles: bool,
    /// The bandwidth limit of both hosts, from which it also derives its window.
    pub bytes_per_second: Option<u32>,
}

impl Enet {
    pub const DEFAULT: Self = Self { throttles: true, bytes_per_second: None };
}

impl Subject for Enet {
    type Server = EnetEnd;
    type Client = EnetEnd;

    fn pair(&self, seed: u64) -> (EnetEnd, EnetEnd) {
        let end = || {
            let now = Rc::new(Cell::new(Time::ZERO));
            let clock = Rc::clone(&now);
            let settings = HostSettings {
                peer_limit: 1,
                channel_limit: 3,
                time: Box::new(move || clock.get() - Time::ZERO),
                seed: Some(seed as u32),
                incoming_bandwidth_limit: self.bytes_per_second,
                outgoing_bandwidth_limit: self.bytes_per_second,
                ..HostSettings::default()
            };
            let host = Host::new(ReadWrite::new(), settings).unwrap();
            EnetEnd { host, now, peer: None, throttles: self.throttles }
        };
        let mut client = end();
        client.host.connect((), 3, 0).unwrap();
        (end(), client)
    }
}

pub struct EnetEnd {
    host: Host<ReadWrite<(), Infallible>>,
    now: Rc<Cell<Time>>,
    peer: Option<PeerID>,
    throttles: bool,
}

impl End for EnetEnd {
    fn advance(&mut self, now: Time) {
        self.now.set(now);
    }

    fn send(&mut self, kind: Kind, bytes: &[u8]) -> usize {
        let bytes = &bytes[..bytes.len().min(BULK_MESSAGE_BYTES)];
        let is_reliable = kind != Kind::Unreliable;
        let packet = if is_reliable { Packet::reliable(bytes) } else { Packet::unreliable(bytes) };
        self.host.peer_mut(self.peer.unwrap()).send(kind as u8, &packet).unwrap();
        bytes.len()
    }

    fn transmit(&mut self, mut out: impl FnMut(&[u8])) {
        self.host.flush();
        while let Some(((), datagram)) = self.host.socket_mut().read() {
            out(&datagram);
        }
    }

    fn handle(&mut self, datagram: &mut [u8]) {
        self.host.socket_mut().write((), datagram.to_vec());
    }

    fn poll(&mut self, mut take: impl FnMut(Kind, &[u8])) {
        while let Some(event) = self.host.service().unwrap() {
            match event {
                Event::Connect { peer, .. } => {
                    if !self.throttles {
                        // With a deceleration of zero, the throttle stays fully open.
                        peer.set_throttle(
                            PEER_PACKET_THROTTLE_INTERVAL,
                            PEER_PACKET_THROTTLE_ACCELERATION,
                            0,
                        );
                    }
                    self.peer = Some(peer.id());
                }
                Event::Disconnect { .. } => self.peer = None,
                Event::Receive { channel_id, packet, .. } => {
                    let kind = [Kind::Unreliable, Kind::Ordered, Kind::Bulk][channel_id as usize];
                    take(kind, &packet.data()[usize::from(kind != Kind::Bulk)..]);
                }
            }
        }
    }

    fn is_connected(&self) -> bool {
        self.peer.is_some()
    }
}
