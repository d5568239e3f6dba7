//! QUIC's settings.

use std::io;
use std::sync::Arc;

use quinn_proto::crypto::rustls::QuicServerConfig;
use quinn_proto::{Endpoint, EndpointConfig, ServerConfig, TransportConfig};

use super::window::OpenWindow;
use crate::os::{ServerCertificate, tls};

/// What may wait in each of a connection's buffers. Streams and incoming datagrams are read as
/// they arrive, so only bytes that are out of order stay.
const BUFFER_BYTES: u32 = 32 * 1024;

pub(super) fn endpoint(certificate: &ServerCertificate) -> io::Result<Endpoint> {
    let mut transport = TransportConfig::default();
    transport
        .congestion_controller_factory(Arc::new(OpenWindow::default()))
        // The endpoint times out sessions, and the carrier closes connections that have none.
        .max_idle_timeout(None)
        // Every datagram of this carrier kind fits QUIC's smallest packet.
        .mtu_discovery_config(None)
        .max_concurrent_bidi_streams(1_u8.into())
        .max_concurrent_uni_streams(8_u8.into())
        .receive_window(BUFFER_BYTES.into())
        .stream_receive_window(BUFFER_BYTES.into())
        .datagram_receive_buffer_size(Some(BUFFER_BYTES as usize))
        .datagram_send_buffer_size(2 * BUFFER_BYTES as usize);
    let crypto = QuicServerConfig::try_from(tls::server_config(certificate, b"h3"));
    let mut server = ServerConfig::with_crypto(Arc::new(crypto.map_err(io::Error::other)?));
    server.transport_config(Arc::new(transport));
    Ok(Endpoint::new(Arc::new(EndpointConfig::default()), Some(Arc::new(server)), false, None))
}
