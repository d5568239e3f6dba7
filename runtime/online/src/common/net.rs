//! Addresses, and a socket that serves more than one endpoint.

use std::io;
use std::net::{IpAddr, SocketAddr};
use std::time::Duration;

use sendtable::{Address, Carrier, Endpoint, SecretKey, Time, Transmit, Udp};

use super::probe::{Kind, Probe};

/// Whether an address means something only inside one site.
pub fn is_private(ip: IpAddr) -> bool {
    match ip {
        // Carrier-grade NATs and mesh VPNs use 100.64.0.0/10.
        IpAddr::V4(ip) => ip.is_private() || ip.to_bits() >> 22 == 0x6440_0000 >> 22,
        IpAddr::V6(ip) => ip.is_unique_local(),
    }
}

/// Whether an address is in 2000::/3.
pub fn is_global_ipv6(ip: IpAddr) -> bool {
    matches!(ip, IpAddr::V6(ip) if ip.to_bits() >> 125 == 1)
}

/// A number from the system's source of secrets.
#[cfg(any(feature = "join", feature = "master"))]
pub fn random_token() -> io::Result<u128> {
    Ok(random_bytes()?[..16].iter().fold(0, |token, &byte| token << 8 | u128::from(byte)))
}

pub fn random_bytes() -> io::Result<[u8; 32]> {
    Ok(SecretKey::generate().map_err(io::Error::other)?.to_bytes())
}

/// Passes each datagram that has arrived to `handle`.
pub fn receive(udp: &mut Udp, now: Time, handle: impl FnMut(Address, &mut [u8])) -> io::Result<()> {
    udp.receive(&mut Sink(handle), now)
}

/// Buffers a datagram until the next flush, if the socket has that address family.
pub fn transmit(udp: &mut Udp, to: impl Into<Address>, datagram: &[u8], now: Time) {
    let to = to.into();
    if udp.carries(to) {
        udp.transmit(to, datagram, now);
    }
}

#[cfg(any(feature = "host", feature = "master"))]
pub fn flush(udp: &mut Udp, now: Time) -> io::Result<()> {
    udp.flush(&mut Sink(|_, _: &mut [u8]| ()), now)
}

struct Sink<F>(F);

impl<F: FnMut(Address, &mut [u8])> Endpoint for Sink<F> {
    fn handle_datagram(&mut self, _: Time, from: Address, datagram: &mut [u8]) {
        self.0(from, datagram);
    }

    fn poll_transmit(&mut self, _: Time, _: &mut [u8]) -> Option<Transmit> {
        None
    }

    fn next_deadline(&self) -> Option<Time> {
        None
    }
}

/// How many probes go to an address that somebody has only claimed.
pub const UNPROVEN_PROBES: u32 = 4;

/// How many go to one that its owner has proved, or that is the relay's. They take about 4 s.
#[cfg(any(feature = "host", feature = "join"))]
pub const PROVEN_PROBES: u32 = 12;

/// Sends one probe a limited number of times, at intervals of 100, 200 and then 400 ms.
pub struct Prober {
    pub to: SocketAddr,
    pub probe: Probe,
    limit: u32,
    sent: u32,
    due: Time,
}

impl Prober {
    pub fn new(to: SocketAddr, kind: Kind, token: u128, limit: u32) -> Self {
        Self { to, probe: Probe { kind, token }, limit, sent: 0, due: Time::ZERO }
    }

    /// Buffers the probe if it is due, and returns whether more are to come.
    pub fn poll(&mut self, udp: &mut Udp, now: Time) -> bool {
        if self.sent < self.limit && now >= self.due {
            transmit(udp, self.to, &self.probe.to_bytes(), now);
            self.due = now + Duration::from_millis(100 << self.sent.min(2));
            self.sent += 1;
        }
        self.sent < self.limit
    }
}
