//! The UDP carrier.

mod driver;
#[cfg(sendtable_fuzzing)]
pub(crate) mod memory;
#[cfg(all(target_os = "linux", not(sendtable_fuzzing)))]
mod sendmmsg;
#[cfg(not(sendtable_fuzzing))]
mod system;
#[cfg(test)]
mod tests;

use std::net::{Ipv6Addr, SocketAddr, ToSocketAddrs, UdpSocket};
use std::{fmt, io};

use driver::Driver;
#[cfg(sendtable_fuzzing)]
use memory::MemorySocket as SystemSocket;
#[cfg(not(sendtable_fuzzing))]
use system::SystemSocket;

use super::bind;
use crate::carrier::Carrier;
use crate::{Address, CarrierKind, Client, Endpoint, Protocol, StreamState, Time};

/// What a socket asks of the kernel for each direction. Linux caps it at `net.core.rmem_max` and
/// `net.core.wmem_max`.
const KERNEL_BUFFER_BYTES: usize = 4 << 20;

/// A non-blocking UDP socket for a server or a client.
///
/// Where the system allows, it receives in batches, sends runs of packets with segmentation
/// offload, and replies from the address that each peer dialled. macOS, and Wine on IPv4, pick the
/// reply's address themselves, so there a server with several addresses should bind each one.
///
/// An error is returned only if the socket itself is broken. Others, such as an unreachable network
/// or an ICMP message about one datagram, are [counted](Self::stats).
///
/// ```
/// # use sendtable::{Client, Protocol, Server, Ticker, Udp};
/// # fn run<P: Protocol>(mut server: Server<P>, mut client: Client<P>) -> std::io::Result<()> {
/// let mut listener = Udp::bind("127.0.0.1:0")?;
/// let mut dialler = Udp::connect(listener.local_addr(), &mut client)?;
/// dialler.send(&mut client, Ticker::now())?;
/// listener.receive(&mut server, Ticker::now())?;
/// # Ok(())
/// # }
/// ```
///
/// [`Server`](crate::Server) and [`Client`] show whole loops.
pub struct Udp {
    driver: Driver<SystemSocket>,
}

/// What has happened on a [`Udp`] socket.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct UdpStats {
    /// Datagrams that the system took.
    pub sent_datagrams: u64,
    /// Datagrams that the system gave.
    pub received_datagrams: u64,
    /// Datagrams that could not be sent. To the connection they are lost packets.
    pub send_errors: u64,
    /// Passing errors met while receiving.
    pub receive_errors: u64,
    /// The kind of the latest of those errors.
    pub last_error: Option<io::ErrorKind>,
}

impl Udp {
    /// Binds a socket. `[::]:port` serves IPv6 and IPv4, or IPv4 alone on a host without IPv6.
    #[cfg_attr(sendtable_fuzzing, expect(unreachable_code))]
    pub fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        #[cfg(sendtable_fuzzing)]
        return Ok(Self { driver: Driver::new(SystemSocket::at(bind::resolve(address)?[0])) });
        let socket = bind::bind(address, socket2::Type::DGRAM)?;
        // Some systems refuse a size over their limit. The default size works, with more loss.
        let _ = socket.set_recv_buffer_size(KERNEL_BUFFER_BYTES);
        let _ = socket.set_send_buffer_size(KERNEL_BUFFER_BYTES);
        Self::from_socket(socket.into())
    }

    /// Resolves a server's name, which may block, binds a socket on any port, and has `client`
    /// [start connecting](Client::connect_any) to the name's addresses.
    pub fn connect<P: Protocol>(
        server: impl ToSocketAddrs,
        client: &mut Client<P>,
    ) -> io::Result<Self> {
        let (socket, addresses) = Self::toward(server)?;
        client.connect_any(addresses);
        Ok(socket)
    }

    /// A socket on any port, and those of a server's addresses that it can reach.
    #[doc(hidden)]
    pub fn toward(server: impl ToSocketAddrs) -> io::Result<(Self, Vec<SocketAddr>)> {
        let mut addresses = bind::resolve(server)?;
        let socket = Self::bind((Ipv6Addr::UNSPECIFIED, 0))?;
        addresses.retain(|&address| socket.carries(address.into()));
        if addresses.is_empty() {
            let text = "the server has only IPv6 addresses, and this host has no IPv6";
            return Err(io::Error::new(io::ErrorKind::NetworkUnreachable, text));
        }
        Ok((socket, addresses))
    }

    /// Takes over a bound socket that has options of the caller's, and makes it non-blocking.
    pub fn from_socket(socket: UdpSocket) -> io::Result<Self> {
        Ok(Self { driver: Driver::new(SystemSocket::new(socket)?) })
    }

    /// The address that the socket is bound to.
    pub fn local_addr(&self) -> SocketAddr {
        self.driver.socket.local
    }

    /// Gives `endpoint` the datagrams that have arrived, without blocking.
    pub fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        self.driver.receive(endpoint, now)
    }

    /// Sends all that `endpoint` has to send, without blocking.
    pub fn send(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        Carrier::send(self, endpoint, now)
    }

    /// The counts so far.
    pub fn stats(&self) -> UdpStats {
        self.driver.stats
    }

    #[cfg(feature = "webtransport")]
    pub(super) fn flush_queued(&mut self) {
        self.driver.flush();
    }

    /// The system's socket, for `sendtable-online` to set the hop limit. It must stay non-blocking.
    #[doc(hidden)]
    pub fn socket(&self) -> &UdpSocket {
        &self.driver.socket.socket
    }
}

impl Carrier for Udp {
    #[inline]
    fn carries(&self, to: Address) -> bool {
        to.carrier() == CarrierKind::Udp
            && to.socket_addr().is_some_and(|to| self.driver.socket.reaches(to))
    }

    fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        self.driver.receive(endpoint, now)
    }

    fn transmit(&mut self, to: Address, datagram: &[u8], _: Time) -> StreamState {
        self.driver.transmit(to, datagram);
        StreamState::Ready
    }

    fn flush(&mut self, _: &mut dyn Endpoint, _: Time) -> io::Result<()> {
        self.driver.flush();
        Ok(())
    }
}

impl fmt::Debug for Udp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Udp").field(&self.local_addr()).finish()
    }
}
