//! The TCP and WebSocket carrier.

pub(crate) mod buffers;
mod fallback;
pub(crate) mod framing;
#[cfg(feature = "wss")]
mod secure;
#[cfg(feature = "websocket")]
pub(crate) mod site;
mod stream;
mod table;
#[cfg(feature = "websocket")]
pub(crate) mod url;
#[cfg(feature = "websocket")]
mod web;
#[cfg(feature = "websocket")]
pub(crate) mod websocket;

use std::net::{SocketAddr, TcpListener, ToSocketAddrs};
#[cfg(feature = "websocket")]
use std::sync::Arc;
use std::time::Duration;
use std::{fmt, io};

use buffers::StreamFault;
use framing::Framing;
use stream::Stream;
use table::StreamTable;

use super::bind;
use super::waiting::{DEFAULT_HANDSHAKE_TIMEOUT, DEFAULT_MAX_WAITING, SWEEP_INTERVAL};
use crate::carrier::Carrier;
use crate::{Address, CarrierKind, Client, Endpoint, Protocol, StreamState, Time};

/// One `receive` accepts at most this many streams.
const ACCEPT_LIMIT: usize = 128;

/// The same where each may cost a signature.
#[cfg(feature = "wss")]
const TLS_ACCEPT_LIMIT: usize = 16;

/// A [`Carrier`] over TCP, and with the `websocket` feature over WebSocket, for networks that block
/// UDP. The handshake and encryption are the same as on UDP.
///
/// Nothing is resent or repeated on a stream. While one is backed up no packets are made for it, so
/// newer state takes the place of older. Each `receive` costs a system call for each open stream.
///
/// ```
/// use sendtable::{Carriers, Tcp, Udp};
///
/// let udp = Udp::bind("127.0.0.1:0")?;
/// let tcp = Tcp::listen("127.0.0.1:0")?;
/// let carriers = Carriers::new().with(udp).with(tcp);
/// # Ok::<(), std::io::Error>(())
/// ```
pub struct Tcp {
    /// Without one, this is a client's carrier and opens streams as they are needed.
    listener: Option<TcpListener>,
    streams: StreamTable,
    handshake_timeout: Duration,
    max_waiting: usize,
    /// A client's streams to open in the next `flush`, with the datagrams for them.
    undialled: Vec<(Address, Vec<u8>)>,
    /// Present if a listener takes WebSockets.
    #[cfg(feature = "websocket")]
    site: Option<Arc<site::Site>>,
    #[cfg(feature = "wss")]
    tls: Option<Arc<rustls::ClientConfig>>,
    #[cfg(feature = "websocket")]
    url: Option<tungstenite::http::Uri>,
    next_sweep: Time,
    scratch: Vec<u8>,
    stats: TcpStats,
}

/// What has happened to the streams of a [`Tcp`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct TcpStats {
    /// Streams open now.
    pub open: usize,
    /// Streams ever accepted or dialled.
    pub opened: u64,
    /// Closed for an oversized length, a bad frame or a bad upgrade.
    pub malformed: u64,
    /// Closed by a listener for having no session: in time, or when too many were waiting.
    pub unfinished: u64,
    /// Streams that could not be accepted, as when the process has run out of descriptors.
    pub accept_errors: u64,
    /// Closed by a listener for an origin that is not allowed.
    pub forbidden: u64,
    /// Closed for a failure of TLS, such as a certificate that the client does not trust.
    pub tls_errors: u64,
}

impl Tcp {
    /// A server's carrier. `[::]:port` serves IPv6 and IPv4, or IPv4 alone on a host without IPv6.
    pub fn listen(address: impl ToSocketAddrs) -> io::Result<Self> {
        let socket = bind::bind(address, socket2::Type::STREAM)?;
        socket.listen(1024)?;
        Ok(Self { listener: Some(socket.into()), ..Self::dialer() })
    }

    /// A client's carrier. It opens a stream to each [`Address::tcp`] or [`Address::websocket`]
    /// that the client tries, and closes it when the client is done with it.
    pub fn dialer() -> Self {
        Self {
            listener: None,
            streams: StreamTable::default(),
            handshake_timeout: DEFAULT_HANDSHAKE_TIMEOUT,
            max_waiting: DEFAULT_MAX_WAITING,
            undialled: Vec::new(),
            #[cfg(feature = "websocket")]
            site: None,
            #[cfg(feature = "wss")]
            tls: None,
            #[cfg(feature = "websocket")]
            url: None,
            next_sweep: Time::ZERO,
            scratch: vec![0; 16 * 1024],
            stats: TcpStats::default(),
        }
    }

    /// Resolves a server's name, which may block, and has `client`
    /// [start connecting](Client::connect_any) to it over TCP.
    pub fn connect<P: Protocol>(
        server: impl ToSocketAddrs,
        client: &mut Client<P>,
    ) -> io::Result<Self> {
        client.connect_any(bind::resolve(server)?.into_iter().map(Address::tcp));
        Ok(Self::dialer())
    }

    /// How long a listener keeps a stream that has no session. The default is 10 s. The time that
    /// the game takes over a join request does not count.
    #[must_use]
    pub fn handshake_timeout(self, handshake_timeout: Duration) -> Self {
        Self { handshake_timeout, ..self }
    }

    /// How many streams without a session a listener keeps. The default is 256. Beyond that, the
    /// host with the most loses its oldest, whose client tries again. A stream costs at most
    /// about 300 KB.
    #[must_use]
    pub fn max_waiting(self, max_waiting: usize) -> Self {
        Self { max_waiting: max_waiting.max(1), ..self }
    }

    /// The address that a listener is bound to.
    pub fn local_addr(&self) -> Option<SocketAddr> {
        self.listener.as_ref()?.local_addr().ok()
    }

    /// The counts so far.
    pub fn stats(&self) -> TcpStats {
        TcpStats { open: self.streams.len(), ..self.stats }
    }

    fn accept(&mut self, endpoint: &mut dyn Endpoint) {
        for _ in 0..self.accept_limit() {
            let Some(listener) = &self.listener else { return };
            let stream = listener.accept().and_then(|(socket, from)| {
                let address = Address::tcp(from).with_serial(self.stats.opened + 1);
                Stream::new(socket, address, self.accepted_framing())
            });
            match stream {
                Ok(stream) => {
                    self.stats.opened += 1;
                    self.streams.insert(stream);
                    if let Some(evicted) =
                        self.streams.eviction_candidate(self.max_waiting, endpoint)
                    {
                        self.stats.unfinished += 1;
                        self.streams.close(evicted, endpoint);
                    }
                }
                Err(error) if error.kind() == io::ErrorKind::WouldBlock => return,
                Err(error) => {
                    tracing::debug!(%error, "could not accept a stream");
                    return self.stats.accept_errors += 1;
                }
            }
        }
    }

    fn accept_limit(&self) -> usize {
        #[cfg(feature = "wss")]
        if self.site.as_ref().is_some_and(|site| site.tls.is_some()) {
            return TLS_ACCEPT_LIMIT;
        }
        ACCEPT_LIMIT
    }

    fn accepted_framing(&self) -> Framing {
        #[cfg(feature = "websocket")]
        if let Some(site) = &self.site {
            return Framing::Undecided(Arc::clone(site));
        }
        Framing::LengthPrefixed
    }

    fn dial(&mut self, to: Address, endpoint: &dyn Endpoint) -> io::Result<()> {
        let socket = to.socket_addr().ok_or(io::ErrorKind::InvalidInput)?;
        let framing = match to.carrier() {
            #[cfg(feature = "websocket")]
            CarrierKind::WebSocket => self.dialled_websocket(socket, endpoint)?,
            _ => Framing::LengthPrefixed,
        };
        let _ = endpoint;
        self.streams.insert(Stream::dial(socket, to, framing)?);
        self.stats.opened += 1;
        Ok(())
    }

    /// Dialling waits until here, where the endpoint can be asked for a redirect's URL.
    fn dial_all(&mut self, endpoint: &mut dyn Endpoint) {
        for (to, datagram) in std::mem::take(&mut self.undialled) {
            if !self.streams.contains(to)
                && let Err(error) = self.dial(to, endpoint)
            {
                tracing::debug!(%to, %error, "could not open a stream");
            }
            match self.streams.get_mut(to).map(|stream| stream.transmit(&datagram)) {
                Some(StreamState::Ready) => {}
                state => endpoint.handle_stream(to, state.unwrap_or(StreamState::Closed)),
            }
        }
    }

    fn sweep(&mut self, endpoint: &mut dyn Endpoint) {
        let limit = self.handshake_timeout;
        self.streams.close_where(endpoint, |stream, endpoint| {
            let is_overdue = stream.idle.sweep(endpoint.uses(stream.address), limit);
            self.stats.unfinished += u64::from(is_overdue);
            is_overdue
        });
    }
}

impl TcpStats {
    fn count(&mut self, fault: StreamFault) {
        match fault {
            StreamFault::Ended => {}
            StreamFault::Malformed => self.malformed += 1,
            #[cfg(feature = "websocket")]
            StreamFault::Forbidden => self.forbidden += 1,
            #[cfg(feature = "wss")]
            StreamFault::Tls => self.tls_errors += 1,
        }
    }
}

impl Carrier for Tcp {
    fn carries(&self, to: Address) -> bool {
        let is_ours = to.carrier() == CarrierKind::Tcp
            || (cfg!(feature = "websocket") && to.carrier() == CarrierKind::WebSocket);
        is_ours && (self.listener.is_none() || self.streams.contains(to))
    }

    fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        self.accept(endpoint);
        self.streams.close_where(endpoint, |stream, endpoint| {
            stream.receive(endpoint, now, &mut self.scratch);
            let Some(fault) = stream.fault else {
                stream.flush(endpoint);
                return false;
            };
            self.stats.count(fault);
            true
        });
        if self.listener.is_some() && now >= self.next_sweep {
            self.next_sweep = now + SWEEP_INTERVAL;
            self.sweep(endpoint);
        }
        Ok(())
    }

    fn transmit(&mut self, to: Address, datagram: &[u8], _: Time) -> StreamState {
        if self.listener.is_none() && !self.streams.contains(to) {
            self.undialled.push((to, datagram.to_vec()));
            return StreamState::Ready;
        }
        self.streams.get_mut(to).map_or(StreamState::Closed, |stream| stream.transmit(datagram))
    }

    fn flush(&mut self, endpoint: &mut dyn Endpoint, _: Time) -> io::Result<()> {
        self.dial_all(endpoint);
        let is_dialer = self.listener.is_none();
        self.streams.close_where(endpoint, |stream, endpoint| {
            stream.flush(endpoint);
            is_dialer && !endpoint.uses(stream.address)
        });
        Ok(())
    }
}

impl fmt::Debug for Tcp {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Tcp")
            .field("listening", &self.local_addr())
            .field("streams", &self.streams.len())
            .finish_non_exhaustive()
    }
}
