//! A path that works, as a carrier.

use std::{fmt, io};

use sendtable::{
    Address, Carrier, Client, ClientConfig, ConfigError, Endpoint, Protocol, PublicKey,
    StreamState, Time,
};

use super::line::{Line, Peer};
use super::race::Winner;
use crate::common::probe::Probe;

/// How packets get to the host.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Path {
    /// To the host's private address, on the same network.
    Lan,
    /// Directly, over IPv6.
    Ipv6,
    /// Directly, to an IPv4 address that is open to anyone.
    Public,
    /// Directly, through a hole in the host's NAT or firewall.
    Punched,
    /// Through the TURN server, which cannot read them.
    Relay,
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.pad(match self {
            Self::Lan => "LAN",
            Self::Ipv6 => "IPv6",
            Self::Public => "public address",
            Self::Punched => "punched hole",
            Self::Relay => "relay",
        })
    }
}

/// A path to a host, and the [`Carrier`] of the client that uses it. It no longer needs the master.
///
/// A NAT forgets a path that is idle, so [`connect`](Self::connect) within a few seconds. Dropping
/// the route frees its port on the relay.
pub struct Route {
    line: Line,
    winner: Winner,
}

impl Route {
    pub(super) fn new(mut line: Line, winner: Winner, now: Time) -> Self {
        line.link.close();
        match (&mut line.relay, winner.peer) {
            (Some(relay), Peer::Relayed(peer)) => relay.bind_channel(peer, now),
            (Some(relay), Peer::Direct(_)) => relay.release(now),
            (None, _) => {}
        }
        Self { line, winner }
    }

    /// A client that has pinned the [host's key](Self::server_key), in place of any in `config`,
    /// and has started connecting.
    pub fn connect<P: Protocol>(&self, config: ClientConfig) -> Result<Client<P>, ConfigError> {
        let mut client =
            Client::new(self.server_key().into_iter().fold(config, ClientConfig::server_key))?;
        client.connect(self.address());
        Ok(client)
    }

    /// Which path won.
    pub fn path(&self) -> Path {
        self.winner.path
    }

    /// The host's address on this carrier, for [`Client::connect`] or [`Client::resume`].
    pub fn address(&self) -> Address {
        self.winner.peer.address()
    }

    /// The key that the host gave the master. There is none if it has encryption off.
    pub fn server_key(&self) -> Option<PublicKey> {
        self.winner.key
    }
}

impl Carrier for Route {
    fn carries(&self, to: Address) -> bool {
        self.line.udp.carries(to)
    }

    fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        self.line.receive(now, |from, datagram| {
            if Probe::parse(datagram).is_none() {
                endpoint.handle_datagram(now, from.address(), datagram);
            }
        })?;
        while self.line.link.poll_event(&self.line.udp).is_some() {}
        self.line.transmit(now)
    }

    /// Any other address than the host's, such as a redirect's, is sent to directly.
    fn transmit(&mut self, to: Address, datagram: &[u8], now: Time) -> StreamState {
        let peer = if to == self.address() { self.winner.peer } else { Peer::Direct(to) };
        self.line.send(peer, datagram, now);
        StreamState::Ready
    }

    fn flush(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        self.line.udp.flush(endpoint, now)
    }
}

impl fmt::Debug for Route {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Route").field("path", &self.path()).field("to", &self.address()).finish()
    }
}
