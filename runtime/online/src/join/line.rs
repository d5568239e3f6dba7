//! A client's socket, with its session at the master and its allocation at the relay.

use std::io;
use std::net::{Ipv6Addr, SocketAddr};

use sendtable::{Address, Time, Udp};

use super::relay::Relay;
use crate::MasterAddress;
use crate::common::link::{DEFAULT_TIMEOUT, Link};
use crate::common::net;

/// The far end of a path, and whether the relay lies between.
#[derive(Clone, Copy)]
pub enum Peer {
    Direct(Address),
    Relayed(SocketAddr),
}

impl Peer {
    pub fn address(self) -> Address {
        match self {
            Self::Direct(address) => address,
            Self::Relayed(address) => address.into(),
        }
    }
}

pub struct Line {
    pub udp: Udp,
    pub link: Link,
    pub relay: Option<Relay>,
    now: Time,
}

impl Line {
    pub fn dial(master: &MasterAddress) -> io::Result<Self> {
        let mut link = Link::new(master, DEFAULT_TIMEOUT)?;
        link.dial();
        Ok(Self { udp: Udp::bind((Ipv6Addr::UNSPECIFIED, 0))?, link, relay: None, now: Time::ZERO })
    }

    /// Passes on the datagrams that are neither the master's nor the relay's own.
    pub fn receive(
        &mut self,
        now: Time,
        mut handle: impl FnMut(Peer, &mut [u8]),
    ) -> io::Result<()> {
        self.now = now;
        net::receive(&mut self.udp, now, |from, datagram| match &mut self.relay {
            Some(relay) if from.socket_addr() == Some(relay.server()) => {
                if let Some((peer, payload)) = relay.unwrap(datagram, now) {
                    handle(Peer::Relayed(peer), payload);
                }
            }
            _ if self.link.handle_datagram(now, from, datagram) => {}
            _ => handle(Peer::Direct(from), datagram),
        })
    }

    /// Buffers a datagram until the next flush.
    pub fn send(&mut self, to: Peer, datagram: &[u8], now: Time) {
        match (to, &mut self.relay) {
            (Peer::Direct(to), _) => net::transmit(&mut self.udp, to, datagram, now),
            (Peer::Relayed(to), Some(relay)) => relay.send(&mut self.udp, to, datagram, now),
            (Peer::Relayed(_), None) => {}
        }
    }

    /// Runs the timers of the session and the allocation, and flushes.
    pub fn transmit(&mut self, now: Time) -> io::Result<()> {
        if let Some(relay) = &mut self.relay {
            relay.poll(&mut self.udp, now);
        }
        self.link.transmit(&mut self.udp, now)
    }
}

/// Says goodbye once. If that is lost, the master and the relay have their timeouts.
impl Drop for Line {
    fn drop(&mut self) {
        self.link.close();
        if let Some(mut relay) = self.relay.take() {
            relay.release_at_once(&mut self.udp, self.now);
        }
        let _ = self.transmit(self.now);
    }
}
