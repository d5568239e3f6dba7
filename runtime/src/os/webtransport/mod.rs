//! The WebTransport carrier.

mod budget;
mod closure;
mod connection;
pub(crate) mod http3;
mod listener;
mod outbox;
mod qpack;
mod quic;
mod window;

use std::net::{SocketAddr, ToSocketAddrs};
use std::time::Duration;
use std::{fmt, io};

use listener::Listener;

use super::origins::Origins;
use super::{ServerCertificate, Udp};
use crate::{Address, Carrier, CarrierKind, Endpoint, StreamState, Time, Transmit};

/// One `receive` reads at most this many packets of handshakes, which cost the most to refuse.
const HANDSHAKE_PACKET_LIMIT: usize = 512;

/// A server's [`Carrier`] for browsers. Each datagram travels as one WebTransport datagram, inside
/// QUIC on a UDP port of its own. The handshake, encryption and congestion control are the same as
/// on UDP, and there is no async runtime.
///
/// A page needs one URL, that of the [`Tcp`](crate::Tcp) listener. There it learns this carrier's
/// port and certificate hashes, and there it falls back to WebSocket.
///
/// ```
/// use sendtable::{Carriers, Tcp, Udp, WebTransport};
///
/// let webtransport = WebTransport::bind("127.0.0.1:0")?;
/// let tcp = Tcp::listen("127.0.0.1:0")?.advertising(&webtransport);
/// let carriers = Carriers::new().with(Udp::bind("127.0.0.1:0")?).with(tcp).with(webtransport);
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct WebTransport {
    /// Only receives. The listener answers through a second handle while this one is reading.
    udp: Udp,
    listener: Listener,
    certificate: ServerCertificate,
    public_port: u16,
}

/// What has happened to the connections of a [`WebTransport`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct WebTransportStats {
    /// Connections open now.
    pub open: usize,
    /// Connections ever accepted.
    pub opened: u64,
    /// Closed for breaking QUIC or HTTP/3, for something oversized, or for another kind of request.
    pub malformed: u64,
    /// Closed for having no session: in time, or when too many were waiting.
    pub unfinished: u64,
    /// Closed for an origin that is not allowed.
    pub forbidden: u64,
    /// First packets whose sender was asked to prove its address.
    pub retries: u64,
    /// First packets that were dropped because too many handshakes had just begun.
    pub deferred: u64,
    /// Datagrams that were too long for their peer. To the session they are lost packets.
    pub send_errors: u64,
}

impl WebTransport {
    /// Binds a UDP socket, and makes self-signed certificates, which it replaces every four days.
    /// `[::]:port` serves IPv6 and IPv4, or IPv4 alone on a host without IPv6.
    pub fn bind(address: impl ToSocketAddrs) -> io::Result<Self> {
        Self::bind_with_certificate(address, &ServerCertificate::self_signed()?)
    }

    /// The same, with an authority's certificate or with another carrier's.
    pub fn bind_with_certificate(
        address: impl ToSocketAddrs,
        certificate: &ServerCertificate,
    ) -> io::Result<Self> {
        let udp = Udp::bind(address)?;
        Ok(Self {
            listener: Listener::new(Udp::from_socket(udp.socket().try_clone()?)?, certificate)?,
            certificate: certificate.clone(),
            public_port: udp.local_addr().port(),
            udp,
        })
    }

    /// Lets in no web page outside these origins, such as `https://game.example.com`. A client that
    /// sends no `Origin` is not a page, and is let in.
    pub fn allow_origins(
        mut self,
        origins: impl IntoIterator<Item = impl AsRef<str>>,
    ) -> io::Result<Self> {
        self.listener.origins = Origins::only(origins)?;
        Ok(self)
    }

    /// The port to [advertise](crate::Tcp::advertising), where a NAT or a container maps another to
    /// the one that is bound.
    #[must_use]
    pub fn public_port(mut self, port: u16) -> Self {
        self.public_port = port;
        self
    }

    /// How long it keeps a connection that has no session. The default is 10 s. The time that the
    /// game takes over a join request does not count.
    #[must_use]
    pub fn handshake_timeout(mut self, handshake_timeout: Duration) -> Self {
        self.listener.handshake_timeout = handshake_timeout;
        self
    }

    /// How many connections without a session it keeps. The default is 256. From half of that on, a
    /// new client must first prove its address. Beyond it, the host with the most loses its oldest.
    #[must_use]
    pub fn max_waiting(mut self, max_waiting: usize) -> Self {
        self.listener.max_waiting = max_waiting.max(1);
        self
    }

    /// A handle on its certificate, through which any thread can read the hashes.
    pub fn certificate(&self) -> ServerCertificate {
        self.certificate.clone()
    }

    /// The address that it is bound to.
    pub fn local_addr(&self) -> SocketAddr {
        self.udp.local_addr()
    }

    /// The counts so far.
    pub fn stats(&self) -> WebTransportStats {
        self.listener.stats()
    }

    pub(super) fn advertisement(&self) -> (u16, ServerCertificate) {
        (self.public_port, self.certificate())
    }
}

impl Carrier for WebTransport {
    fn carries(&self, to: Address) -> bool {
        to.carrier() == CarrierKind::WebTransport && self.listener.contains(to)
    }

    fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        let mut inbox = Inbox { listener: &mut self.listener, endpoint, handshake_packets: 0 };
        self.udp.receive(&mut inbox, now)?;
        self.listener.handle_timers(endpoint, now);
        Ok(())
    }

    fn transmit(&mut self, to: Address, datagram: &[u8], now: Time) -> StreamState {
        self.listener.transmit(to, datagram, now)
    }

    fn flush(&mut self, _: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        self.listener.flush(now);
        self.listener.outbox.udp.flush_queued();
        Ok(())
    }
}

/// The system closes a TCP stream for a process that ends, but not a QUIC connection.
impl Drop for WebTransport {
    fn drop(&mut self) {
        self.listener.close_all();
        self.listener.outbox.udp.flush_queued();
    }
}

impl fmt::Debug for WebTransport {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("WebTransport")
            .field("listening", &self.local_addr())
            .field("connections", &self.stats().open)
            .finish_non_exhaustive()
    }
}

/// Takes the socket's packets in place of the endpoint.
struct Inbox<'a> {
    listener: &'a mut Listener,
    endpoint: &'a mut dyn Endpoint,
    handshake_packets: usize,
}

impl Endpoint for Inbox<'_> {
    fn handle_datagram(&mut self, now: Time, from: Address, packet: &mut [u8]) {
        let has_long_header = packet.first().is_some_and(|first| first & 0x80 != 0);
        self.handshake_packets += usize::from(has_long_header);
        if !has_long_header || self.handshake_packets <= HANDSHAKE_PACKET_LIMIT {
            self.listener.handle_packet(from, packet, self.endpoint, now);
        }
    }

    fn poll_transmit(&mut self, _: Time, _: &mut [u8]) -> Option<Transmit> {
        None
    }

    fn next_deadline(&self) -> Option<Time> {
        None
    }
}
