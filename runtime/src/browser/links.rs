//! A carrier over links that are dialled by URL.
//!
//! A page knows no IP address, and learns only by trying whether it gets datagrams or a stream. So
//! the client dials an address that stands for the URL, and dials again once a link has opened.

use std::io;
use std::net::{Ipv6Addr, SocketAddr};

use crate::{Address, Carrier, CarrierKind, Endpoint, MAX_DATAGRAM_BYTES, StreamState, Time};

/// The addresses of links are in 100::/64, which RFC 6666 keeps from every real host.
const PREFIX: u128 = 0x100 << 112;

/// Where a link stands. `link.js` has the same numbers.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum LinkState {
    /// It is being dialled.
    Opening,
    /// It is open, over this carrier.
    Open(CarrierKind),
    /// It is open, and backed up.
    Blocked,
    /// It has closed, or could not be opened.
    Closed,
}

impl From<u32> for LinkState {
    fn from(number: u32) -> Self {
        match number {
            0 => Self::Opening,
            1 => Self::Open(CarrierKind::WebTransport),
            2 => Self::Open(CarrierKind::WebSocket),
            3 => Self::Blocked,
            _ => Self::Closed,
        }
    }
}

/// A `Link` of `link.js`, which closes when it is dropped.
pub trait Link {
    /// What opens links.
    type Dialer;

    /// Starts dialling. An empty URL stands for a redirect that has none.
    fn open(dialer: &Self::Dialer, url: &str) -> Self;
    /// Where it stands. It is `Closed` only once its datagrams have been taken.
    fn state(&self) -> LinkState;
    /// Takes the next datagram, and returns its length.
    fn receive(&mut self, buffer: &mut [u8; MAX_DATAGRAM_BYTES]) -> Option<usize>;
    /// Sends a datagram, if the link is open.
    fn send(&mut self, datagram: &[u8]);
}

/// A client's links: one, and beside it that of a session which is saying goodbye.
pub struct Links<L: Link> {
    /// What opens them.
    pub dialer: L::Dialer,
    links: Vec<(Address, L)>,
    /// Those that the endpoint has been told are backed up.
    blocked: Vec<Address>,
    /// An address that a redirect has had the client dial.
    redirected_to: Option<Address>,
    serial: u64,
}

impl<L: Link> Links<L> {
    /// No links yet.
    pub fn new(dialer: L::Dialer) -> Self {
        Self { dialer, links: Vec::new(), blocked: Vec::new(), redirected_to: None, serial: 0 }
    }

    /// Starts opening a link, and returns the address for the client to dial.
    pub fn open(&mut self, url: &str) -> Address {
        let address = next_address(&mut self.serial, CarrierKind::Udp);
        self.links.push((address, L::open(&self.dialer, url)));
        address
    }
}

fn next_address(serial: &mut u64, carrier: CarrierKind) -> Address {
    *serial += 1;
    Address::ip(carrier, (Ipv6Addr::from_bits(PREFIX | u128::from(*serial)), 0).into())
}

fn is_of_a_link(address: Address) -> bool {
    matches!(address.socket_addr(), Some(SocketAddr::V6(it)) if it.ip().to_bits() >> 64 == PREFIX >> 64)
}

impl<L: Link> Carrier for Links<L> {
    fn carries(&self, _: Address) -> bool {
        true
    }

    fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        self.links.retain_mut(|(address, link)| {
            while let Some(len) = link.receive(&mut buffer) {
                endpoint.handle_datagram(now, *address, &mut buffer[..len]);
            }
            let has_own_address = is_of_a_link(*address) && address.carrier() != CarrierKind::Udp;
            let state = link.state();
            match state {
                LinkState::Open(carrier) if !has_own_address => {
                    let dialled =
                        std::mem::replace(address, next_address(&mut self.serial, carrier));
                    endpoint.redial(dialled, *address);
                }
                LinkState::Open(_) if self.blocked.contains(address) => {
                    self.blocked.retain(|it| it != address);
                    endpoint.handle_stream(*address, StreamState::Ready);
                }
                LinkState::Closed => endpoint.handle_stream(*address, StreamState::Closed),
                _ => {}
            }
            state != LinkState::Closed
        });
        Ok(())
    }

    fn transmit(&mut self, to: Address, datagram: &[u8], _: Time) -> StreamState {
        match self.links.iter_mut().find(|(address, _)| *address == to) {
            Some((_, link)) => {
                link.send(datagram);
                if link.state() == LinkState::Blocked {
                    self.blocked.retain(|it| *it != to);
                    self.blocked.push(to);
                    return StreamState::Blocked;
                }
            }
            None if is_of_a_link(to) => return StreamState::Closed,
            None => self.redirected_to = Some(to),
        }
        StreamState::Ready
    }

    fn flush(&mut self, endpoint: &mut dyn Endpoint, _: Time) -> io::Result<()> {
        self.links.retain(|(address, _)| endpoint.uses(*address));
        self.blocked.retain(|address| endpoint.uses(*address));
        if let Some(address) = self.redirected_to.take() {
            let url = endpoint.redirect_url().unwrap_or_default();
            self.links.push((address, L::open(&self.dialer, &url)));
        }
        Ok(())
    }
}
