//! quinn-proto: datagrams for unreliable messages, one stream for ordered ones and one for bulk.

use std::net::{Ipv4Addr, SocketAddr};
use std::sync::Arc;
use std::time::Instant;

use bytes::{Bytes, BytesMut};
use quinn_proto::congestion::{BbrConfig, CubicConfig, NewRenoConfig};
use quinn_proto::rustls::RootCertStore;
use quinn_proto::rustls::pki_types::PrivatePkcs8KeyDer;
use quinn_proto::{
    AckFrequencyConfig, ClientConfig, Connection, ConnectionHandle, DatagramEvent, Dir, Endpoint,
    EndpointConfig, Event, ServerConfig, StreamId, TransportConfig,
};
use sendtable::Time;

use crate::{End, Kind, Subject};

const REMOTE: SocketAddr = SocketAddr::new(std::net::IpAddr::V4(Ipv4Addr::LOCALHOST), 1);

/// quinn's congestion controllers.
#[derive(Clone, Copy, Debug)]
pub enum Controller {
    Cubic,
    NewReno,
    Bbr,
}

#[derive(Clone, Copy, Debug)]
pub struct Quinn {
    pub controller: Controller,
    /// Whether every packet is acked at once, and counts as lost as soon as a later one is acked.
    /// quinn advises against a packet threshold below 3, which reordering would trip.
    pub detects_loss_early: bool,
    /// The most bytes that a stream may be ahead of its reader, or `None` for the default.
    pub stream_window_bytes: Option<u32>,
    /// The stream has no framing, so the reader must know the size of the ordered messages.
    pub ordered_bytes: usize,
}

impl Quinn {
    /// quinn's default settings.
    pub const fn new(ordered_bytes: usize) -> Self {
        Self {
            controller: Controller::Cubic,
            detects_loss_early: false,
            stream_window_bytes: None,
            ordered_bytes,
        }
    }

    fn transport(&self) -> TransportConfig {
        let mut transport = TransportConfig::default();
        transport.congestion_controller_factory(match self.controller {
            Controller::Cubic => Arc::new(CubicConfig::default()),
            Controller::NewReno => Arc::new(NewRenoConfig::default()),
            Controller::Bbr => Arc::new(BbrConfig::default()),
        });
        if self.detects_loss_early {
            let mut acks = AckFrequencyConfig::default();
            acks.ack_eliciting_threshold(0u32.into()).reordering_threshold(1u32.into());
            transport.ack_frequency_config(Some(acks)).packet_threshold(1);
        }
        if let Some(bytes) = self.stream_window_bytes {
            transport.stream_receive_window(bytes.into());
        }
        transport
    }
}

impl Subject for Quinn {
    type Server = QuinnEnd;
    type Client = QuinnEnd;

    fn pair(&self, seed: u64) -> (QuinnEnd, QuinnEnd) {
        let transport = Arc::new(self.transport());
        let identity = rcgen::generate_simple_self_signed(["bench".to_owned()]).unwrap();
        let certificate = identity.cert.der().clone();
        let key = PrivatePkcs8KeyDer::from(identity.signing_key.serialize_der());
        let mut roots = RootCertStore::empty();
        roots.add(certificate.clone()).unwrap();
        let mut server = ServerConfig::with_single_cert(vec![certificate], key.into()).unwrap();
        server.transport_config(Arc::clone(&transport));
        let mut config = ClientConfig::with_root_certificates(Arc::new(roots)).unwrap();
        config.transport_config(transport);

        let origin = Instant::now();
        let end = |server: Option<ServerConfig>| QuinnEnd {
            endpoint: Endpoint::new(
                Arc::new(EndpointConfig::default()),
                server.map(Arc::new),
                true,
                Some([seed as u8; 32]),
            ),
            connection: None,
            origin,
            now: origin,
            is_connected: false,
            outgoing: [None; 2],
            incoming: [None; 2],
            ordered_bytes: self.ordered_bytes,
            partial: Vec::new(),
            buffer: Vec::new(),
        };
        let mut client = end(None);
        client.connection = Some(client.endpoint.connect(origin, config, REMOTE, "bench").unwrap());
        (end(Some(server)), client)
    }
}

pub struct QuinnEnd {
    endpoint: Endpoint,
    connection: Option<(ConnectionHandle, Connection)>,
    origin: Instant,
    now: Instant,
    is_connected: bool,
    /// The ordered stream and the bulk stream, opened in that order.
    outgoing: [Option<StreamId>; 2],
    incoming: [Option<StreamId>; 2],
    ordered_bytes: usize,
    partial: Vec<u8>,
    buffer: Vec<u8>,
}

impl End for QuinnEnd {
    fn advance(&mut self, now: Time) {
        self.now = self.origin + (now - Time::ZERO);
    }

    fn send(&mut self, kind: Kind, bytes: &[u8]) -> usize {
        let (_, connection) = self.connection.as_mut().unwrap();
        if kind == Kind::Unreliable {
            connection.datagrams().send(Bytes::copy_from_slice(bytes), true).unwrap();
            return bytes.len();
        }
        let stream = self.outgoing[usize::from(kind == Kind::Bulk)].unwrap();
        connection.send_stream(stream).write(bytes).unwrap_or(0)
    }

    fn transmit(&mut self, mut out: impl FnMut(&[u8])) {
        let Some((handle, connection)) = &mut self.connection else { return };
        if connection.poll_timeout().is_some_and(|at| at <= self.now) {
            connection.handle_timeout(self.now);
        }
        while let Some(event) = connection.poll_endpoint_events() {
            if let Some(answer) = self.endpoint.handle_event(*handle, event) {
                connection.handle_event(answer);
            }
        }
        self.buffer.clear();
        while let Some(transmit) = connection.poll_transmit(self.now, 1, &mut self.buffer) {
            out(&self.buffer[..transmit.size]);
            self.buffer.clear();
        }
    }

    fn handle(&mut self, datagram: &mut [u8]) {
        let datagram = BytesMut::from(&*datagram);
        match self.endpoint.handle(self.now, REMOTE, None, None, datagram, &mut self.buffer) {
            Some(DatagramEvent::ConnectionEvent(_, event)) => {
                self.connection.as_mut().unwrap().1.handle_event(event);
            }
            Some(DatagramEvent::NewConnection(incoming)) if self.connection.is_none() => {
                let accepted = self.endpoint.accept(incoming, self.now, &mut self.buffer, None);
                self.connection = accepted.ok();
            }
            Some(DatagramEvent::NewConnection(incoming)) => self.endpoint.ignore(incoming),
            Some(DatagramEvent::Response(_)) | None => {}
        }
    }

    fn poll(&mut self, mut take: impl FnMut(Kind, &[u8])) {
        let Some((_, connection)) = &mut self.connection else { return };
        let mut is_readable = false;
        while let Some(event) = connection.poll() {
            match event {
                Event::Connected => {
                    self.is_connected = true;
                    self.outgoing = [(); 2].map(|()| connection.streams().open(Dir::Uni));
                    connection.send_stream(self.outgoing[0].unwrap()).set_priority(1).unwrap();
                }
                Event::ConnectionLost { .. } => self.is_connected = false,
                Event::Stream(_) => is_readable = true,
                _ => {}
            }
        }
        while let Some(message) = connection.datagrams().recv() {
            take(Kind::Unreliable, &message[1..]);
        }
        if !is_readable {
            return;
        }
        while let Some(stream) = connection.streams().accept(Dir::Uni) {
            self.incoming[stream.index() as usize] = Some(stream);
        }
        for stream in self.incoming.into_iter().flatten() {
            let mut receiver = connection.recv_stream(stream);
            let mut chunks = receiver.read(true).unwrap();
            while let Ok(Some(chunk)) = chunks.next(usize::MAX) {
                match stream.index() {
                    0 => self.partial.extend_from_slice(&chunk.bytes),
                    _ => take(Kind::Bulk, &chunk.bytes),
                }
            }
            _ = chunks.finalize();
        }
        let whole = self.partial.len() - self.partial.len() % self.ordered_bytes;
        for message in self.partial[..whole].chunks(self.ordered_bytes) {
            take(Kind::Ordered, &message[1..]);
        }
        self.partial.drain(..whole);
    }

    fn deadline(&mut self) -> Option<Time> {
        let at = self.connection.as_mut()?.1.poll_timeout()?;
        Some(Time::ZERO + at.saturating_duration_since(self.origin))
    }

    fn is_connected(&self) -> bool {
        self.is_connected
    }
}
