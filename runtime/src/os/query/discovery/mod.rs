//! Finding servers on the local network: an info request to everyone, then the usual challenge
//! with each server that answers.

use std::collections::{HashMap, HashSet};
use std::net::{IpAddr, Ipv4Addr, Ipv6Addr, SocketAddr, SocketAddrV6, UdpSocket};
use std::{fmt, io};

use if_addrs::IfAddr;
use socket2::{Domain, SockRef, Socket, Type};

use super::Info;
use super::ask::RECEIVE_BYTES;
use crate::Udp;
use crate::a2s::exchange::{Exchange, ExchangeStep};
use crate::a2s::wire::{self, Topic};

/// In the range that RFC 2365 keeps for one site.
const IPV4_GROUP: Ipv4Addr = Ipv4Addr::new(239, 255, 83, 84);
/// Every IPv6 host on a link is in this group.
const IPV6_GROUP: Ipv6Addr = Ipv6Addr::new(0xFF02, 0, 0, 0, 0, 0, 0, 1);

/// One search hears at most this many addresses, and one poll reads at most this many datagrams.
const MAX_SERVERS: usize = 256;

/// A search for servers on the local networks, by IPv4 broadcast and by IPv4 and IPv6 multicast on
/// every interface. It never blocks, so a menu can poll it each frame.
///
/// It finds servers that [answer queries](crate::Server::answer_queries) and are bound to `[::]` or
/// `0.0.0.0`. Other games that speak A2S answer too: tell yours by [`Info::folder`].
///
/// ```no_run
/// use sendtable::query::Discovery;
///
/// let mut search = Discovery::start(&[27015, 27016])?;
/// std::thread::sleep(std::time::Duration::from_millis(20));
/// while let Some(found) = search.poll() {
///     println!("{} {:?}", found.address, found.info.name);
/// }
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Discovery(Search<Sockets>);

/// A server that a [`Discovery`] has found.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Found {
    /// Where it answered from.
    pub address: SocketAddr,
    /// What it says about itself.
    pub info: Info,
}

impl Discovery {
    /// Asks for servers on these ports.
    pub fn start(ports: &[u16]) -> io::Result<Self> {
        let mut search = Search::new(Sockets::open()?, ports);
        search.ask()?;
        Ok(Self(search))
    }

    /// Asks again, since a broadcast can be lost. Servers already found are not reported again.
    pub fn ask_again(&mut self) -> io::Result<()> {
        self.0.ask()
    }

    /// The next server that has answered. Each takes two round trips, and so at least two polls.
    pub fn poll(&mut self) -> Option<Found> {
        self.0.poll()
    }
}

impl fmt::Debug for Discovery {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Discovery").field("ports", &self.0.ports).finish_non_exhaustive()
    }
}

impl Udp {
    /// Lets [`Discovery`] reach this socket by IPv4 multicast, for networks that drop broadcasts.
    /// Broadcasts and IPv6 multicast reach it anyway. Fails if no interface can join the group.
    pub fn join_discovery_group(&self) -> io::Result<()> {
        let mut outcome = Err(io::Error::new(io::ErrorKind::NotFound, "no interface has IPv4"));
        for interface in interfaces()? {
            if let Interface::V4 { ip, .. } = interface {
                let joined = SockRef::from(self.socket()).join_multicast_v4(&IPV4_GROUP, &ip);
                outcome = outcome.or(joined);
            }
        }
        outcome
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum Interface {
    V4 { ip: Ipv4Addr, broadcast: Option<Ipv4Addr> },
    V6 { index: u32 },
}

fn interfaces() -> io::Result<Vec<Interface>> {
    let mut all = Vec::new();
    for found in if_addrs::get_if_addrs()?.into_iter().filter(|found| !found.is_loopback()) {
        let interface = match (found.addr, found.index) {
            (IfAddr::V4(v4), _) => Interface::V4 { ip: v4.ip, broadcast: v4.broadcast },
            (IfAddr::V6(_), Some(index)) => Interface::V6 { index },
            (IfAddr::V6(_), None) => continue,
        };
        if !all.contains(&interface) {
            all.push(interface);
        }
    }
    Ok(all)
}

/// The host's network, which tests replace.
trait Lan {
    fn interfaces(&self) -> io::Result<Vec<Interface>>;
    /// `through` is the interface that an IPv4 multicast leaves by.
    fn send(&mut self, to: SocketAddr, through: Option<Ipv4Addr>, bytes: &[u8]) -> io::Result<()>;
    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)>;
}

struct Search<L> {
    lan: L,
    ports: Vec<u16>,
    /// `None` once the address has given its answer, or nonsense.
    exchanges: HashMap<SocketAddr, Option<Exchange>>,
    /// The ids and ports of the servers found.
    found: HashSet<(u64, u16)>,
    buffer: Vec<u8>,
}

impl<L: Lan> Search<L> {
    fn new(lan: L, ports: &[u16]) -> Self {
        Self {
            lan,
            ports: ports.to_vec(),
            exchanges: HashMap::new(),
            found: HashSet::new(),
            buffer: vec![0; RECEIVE_BYTES],
        }
    }

    /// Interfaces that are down refuse, so only a failure on all of them is an error.
    fn ask(&mut self) -> io::Result<()> {
        self.exchanges.retain(|_, exchange| exchange.is_none());
        let (interfaces, request) = (self.lan.interfaces()?, Topic::Info.request(None));
        let mut outcome = Err(io::Error::new(io::ErrorKind::InvalidInput, "no ports to ask on"));
        for &port in &self.ports {
            let mut targets = Vec::new();
            for &interface in &interfaces {
                match interface {
                    Interface::V4 { ip, broadcast } => {
                        targets.extend(broadcast.map(|all| (SocketAddr::from((all, port)), None)));
                        targets.push(((IPV4_GROUP, port).into(), Some(ip)));
                    }
                    Interface::V6 { index } => {
                        targets.push((SocketAddrV6::new(IPV6_GROUP, port, 0, index).into(), None));
                    }
                }
            }
            targets.push(((Ipv4Addr::LOCALHOST, port).into(), None));
            for (to, through) in targets {
                outcome = outcome.or(self.lan.send(to, through, &request));
            }
        }
        outcome
    }

    fn poll(&mut self) -> Option<Found> {
        for _ in 0..MAX_SERVERS {
            let (len, from) = match self.lan.receive(&mut self.buffer) {
                Ok(received) => received,
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return None,
                // It is one datagram's, such as Windows' report of a closed port.
                Err(_) => continue,
            };
            if let Some(found) = self.handle_datagram(from, len) {
                return Some(found);
            }
        }
        None
    }

    /// Takes the datagram in the first `len` bytes of the buffer.
    fn handle_datagram(&mut self, address: SocketAddr, len: usize) -> Option<Found> {
        if self.exchanges.len() >= MAX_SERVERS && !self.exchanges.contains_key(&address) {
            return None;
        }
        let entry =
            self.exchanges.entry(address).or_insert_with(|| Some(Exchange::new(Topic::Info)));
        let mut exchange = entry.take()?;
        match exchange.handle_datagram(&self.buffer[..len]).ok()? {
            ExchangeStep::Done(body) => {
                let info = wire::read_info(&body)?;
                let is_new =
                    info.server_id.is_none_or(|id| self.found.insert((id, address.port())));
                return is_new.then_some(Found { address, info });
            }
            // If this is lost, the next `ask` starts over.
            ExchangeStep::Ask => drop(self.lan.send(address, None, &exchange.request())),
            ExchangeStep::Wait => {}
        }
        *entry = Some(exchange);
        None
    }
}

struct Sockets {
    v4: UdpSocket,
    /// Absent on a host without IPv6.
    v6: Option<UdpSocket>,
}

impl Sockets {
    fn open() -> io::Result<Self> {
        let open = |any: IpAddr| -> io::Result<UdpSocket> {
            let address = SocketAddr::new(any, 0);
            let socket = Socket::new(Domain::for_address(address), Type::DGRAM, None)?;
            if any.is_ipv4() {
                socket.set_broadcast(true)?
            } else {
                socket.set_only_v6(true)?
            }
            socket.bind(&address.into())?;
            socket.set_nonblocking(true)?;
            Ok(socket.into())
        };
        let v6 = open(Ipv6Addr::UNSPECIFIED.into()).ok();
        Ok(Self { v4: open(Ipv4Addr::UNSPECIFIED.into())?, v6 })
    }
}

impl Lan for Sockets {
    fn interfaces(&self) -> io::Result<Vec<Interface>> {
        interfaces()
    }

    fn send(&mut self, to: SocketAddr, through: Option<Ipv4Addr>, bytes: &[u8]) -> io::Result<()> {
        if let Some(interface) = through {
            SockRef::from(&self.v4).set_multicast_if_v4(&interface)?;
        }
        let socket = if to.is_ipv4() { Some(&self.v4) } else { self.v6.as_ref() };
        socket.ok_or(io::ErrorKind::Unsupported)?.send_to(bytes, to).map(drop)
    }

    fn receive(&mut self, buffer: &mut [u8]) -> io::Result<(usize, SocketAddr)> {
        match (self.v4.recv_from(buffer), &self.v6) {
            (Err(error), Some(v6)) if error.kind() == io::ErrorKind::WouldBlock => {
                v6.recv_from(buffer)
            }
            (outcome, _) => outcome,
        }
    }
}

#[cfg(test)]
mod tests;
