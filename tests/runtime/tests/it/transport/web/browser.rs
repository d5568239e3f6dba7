//! A WebTransport client on quinn-proto, which can also say what no browser would.

use std::net::{IpAddr, Ipv4Addr, SocketAddr, UdpSocket};
use std::sync::Arc;
use std::time::{Duration, Instant};

use quinn_proto::crypto::rustls::QuicClientConfig;
use quinn_proto::{
    ClientConfig, Connection, ConnectionHandle, DatagramEvent, Dir, Event, Side, StreamId,
    TransportConfig,
};
use ring::digest::{SHA256, digest};
use rustls::client::danger::{HandshakeSignatureValid, ServerCertVerified, ServerCertVerifier};
use rustls::crypto::{CryptoProvider, verify_tls13_signature};
use rustls::pki_types::pem::PemObject;
use rustls::pki_types::{CertificateDer, ServerName, UnixTime};
use rustls::{CertificateError, DigitallySignedStruct, Error, RootCertStore, SignatureScheme};
use sendtable::{Address, Carrier, Endpoint, StreamState, Time};

/// A control stream whose settings switch datagrams on.
pub const CONTROL: &[u8] = b"\0\x04\x02\x33\x01";

/// A HEADERS frame that asks for a session.
pub fn connect_from(origin: &str) -> Vec<u8> {
    let fixed = b"\0\0\xcf\xd7\x50\x01a\x51\x08/match/7\x27\x02:protocol\x0cwebtransport\x5f\x4b";
    let fields = [&fixed[..], &[origin.len() as u8], origin.as_bytes()].concat();
    [&[1, 0x40, fields.len() as u8], &fields[..]].concat()
}

pub enum Trust<'a> {
    Hashes(Vec<[u8; 32]>),
    Authority(&'a str),
}

pub struct Browser {
    pub server: SocketAddr,
    /// The streams that it writes once QUIC has connected.
    pub streams: Vec<(Dir, Vec<u8>)>,
    /// What has come on the request stream.
    pub response: Vec<u8>,
    /// Why the connection ended.
    pub closed: Option<String>,
    /// It reads nothing, like a host whose address was forged.
    pub is_deaf: bool,
    /// Of the packets that arrive, it loses one in this many.
    pub loses_every: u64,
    pub arrivals: u64,
    pub socket: UdpSocket,
    pub quic: Connection,
    endpoint: quinn_proto::Endpoint,
    handle: ConnectionHandle,
    epoch: Instant,
}

impl Browser {
    pub fn new(server: SocketAddr, trust: Trust<'_>) -> Self {
        let config = rustls::ClientConfig::builder_with_provider(provider().into())
            .with_safe_default_protocol_versions()
            .unwrap();
        let config = match trust {
            Trust::Hashes(hashes) => {
                config.dangerous().with_custom_certificate_verifier(Arc::new(ByHash(hashes)))
            }
            Trust::Authority(pem) => {
                let mut roots = RootCertStore::empty();
                roots.add(CertificateDer::from_pem_slice(pem.as_bytes()).unwrap()).unwrap();
                config.with_root_certificates(roots)
            }
        };
        let mut tls = config.with_no_client_auth();
        tls.alpn_protocols = vec![b"h3".to_vec()];
        let mut config = ClientConfig::new(Arc::new(QuicClientConfig::try_from(tls).unwrap()));
        let mut transport = TransportConfig::default();
        transport.mtu_discovery_config(None).max_idle_timeout(None);
        transport.initial_rtt(Duration::from_millis(100));
        config.transport_config(transport.into());
        let mut endpoint = quinn_proto::Endpoint::new(Arc::default(), None, false, None);
        let epoch = Instant::now();
        let (handle, quic) = endpoint.connect(epoch, config, server, "127.0.0.1").unwrap();
        Self {
            server,
            streams: vec![(Dir::Uni, CONTROL.to_vec()), (Dir::Bi, connect_from("http://a"))],
            response: Vec::new(),
            closed: None,
            is_deaf: false,
            loses_every: u64::MAX,
            socket: socket(Ipv4Addr::LOCALHOST.into()),
            quic,
            endpoint,
            handle,
            arrivals: 0,
            epoch,
        }
    }

    pub fn saying(mut self, streams: &[(Dir, &[u8])]) -> Self {
        self.streams = streams.iter().map(|&(dir, bytes)| (dir, bytes.to_vec())).collect();
        self
    }

    /// Whether the response has come, and starts with `:status` 200.
    pub fn is_open(&self) -> bool {
        self.response.get(2..5) == Some(b"\0\0\xd9") && self.closed.is_none()
    }

    pub fn end_session(&mut self) {
        self.quic.send_stream(request_stream()).finish().unwrap();
    }

    pub fn pump(&mut self, now: Time) {
        let (now, mut packet, mut out) = (self.epoch + (now - Time::ZERO), [0; 2048], Vec::new());
        while let Ok(len) = self.socket.recv(&mut packet) {
            self.arrivals += 1;
            if self.is_deaf || self.arrivals.is_multiple_of(self.loses_every) {
                continue;
            }
            let event =
                self.endpoint.handle(now, self.server, None, None, packet[..len].into(), &mut out);
            if let Some(DatagramEvent::ConnectionEvent(_, event)) = event {
                self.quic.handle_event(event);
                self.handle_events();
            }
        }
        self.quic.handle_timeout(now);
        self.handle_events();
        out.clear();
        while let Some(transmit) = self.quic.poll_transmit(now, 1, &mut out) {
            self.socket.send_to(&out[..transmit.size], self.server).unwrap();
            out.clear();
        }
    }

    fn handle_events(&mut self) {
        while let Some(event) = self.quic.poll_endpoint_events() {
            if let Some(reply) = self.endpoint.handle_event(self.handle, event) {
                self.quic.handle_event(reply);
            }
        }
        while let Some(event) = self.quic.poll() {
            match event {
                Event::Connected => {
                    for (dir, bytes) in &self.streams {
                        let id = self.quic.streams().open(*dir).unwrap();
                        assert_eq!(self.quic.send_stream(id).write(bytes), Ok(bytes.len()));
                    }
                }
                Event::ConnectionLost { reason } => self.closed = Some(reason.to_string()),
                _ => {}
            }
        }
        if let Ok(mut chunks) = self.quic.recv_stream(request_stream()).read(true) {
            while let Ok(Some(chunk)) = chunks.next(usize::MAX) {
                self.response.extend(chunk.bytes);
            }
        }
    }
}

impl Carrier for Browser {
    fn carries(&self, to: Address) -> bool {
        to == Address::webtransport(self.server)
    }

    fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> std::io::Result<()> {
        let from = Address::webtransport(self.server);
        self.pump(now);
        while let Some(datagram) = self.quic.datagrams().recv() {
            assert!(datagram[0] == 0 && datagram.len() <= 1 + 1148);
            endpoint.handle_datagram(now, from, &mut datagram[1..].to_vec());
        }
        if self.closed.is_some() {
            endpoint.handle_stream(from, StreamState::Closed);
        }
        Ok(())
    }

    fn transmit(&mut self, _: Address, datagram: &[u8], _: Time) -> StreamState {
        assert!(datagram.len() <= 1148);
        if self.is_open() {
            self.quic.datagrams().send([&[0], datagram].concat().into(), true).unwrap();
        }
        StreamState::Ready
    }

    fn flush(&mut self, _: &mut dyn Endpoint, now: Time) -> std::io::Result<()> {
        self.pump(now);
        Ok(())
    }
}

pub fn socket(ip: IpAddr) -> UdpSocket {
    let socket = UdpSocket::bind((ip, 0)).unwrap();
    socket.set_nonblocking(true).unwrap();
    socket
}

fn request_stream() -> StreamId {
    StreamId::new(Side::Client, Dir::Bi, 0)
}

#[allow(deprecated, reason = "ring is the provider that the runtime has")]
fn provider() -> CryptoProvider {
    rustls::crypto::ring::default_provider()
}

/// A browser's `serverCertificateHashes`.
#[derive(Debug)]
struct ByHash(Vec<[u8; 32]>);

impl ServerCertVerifier for ByHash {
    fn verify_server_cert(
        &self,
        certificate: &CertificateDer<'_>,
        _: &[CertificateDer<'_>],
        _: &ServerName<'_>,
        _: &[u8],
        _: UnixTime,
    ) -> Result<ServerCertVerified, Error> {
        let is_known = self.0.iter().any(|hash| hash == digest(&SHA256, certificate).as_ref());
        is_known.then(ServerCertVerified::assertion).ok_or(CertificateError::UnknownIssuer.into())
    }

    fn verify_tls12_signature(
        &self,
        _: &[u8],
        _: &CertificateDer<'_>,
        _: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        unreachable!("QUIC has only TLS 1.3")
    }

    fn verify_tls13_signature(
        &self,
        message: &[u8],
        certificate: &CertificateDer<'_>,
        signature: &DigitallySignedStruct,
    ) -> Result<HandshakeSignatureValid, Error> {
        let algorithms = provider().signature_verification_algorithms;
        verify_tls13_signature(message, certificate, signature, &algorithms)
    }

    fn supported_verify_schemes(&self) -> Vec<SignatureScheme> {
        vec![SignatureScheme::ECDSA_NISTP256_SHA256]
    }
}
