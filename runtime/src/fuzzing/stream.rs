//! One end of a TCP or WebSocket stream, with no socket.

use tungstenite::http::Uri;

use crate::MAX_DATAGRAM_BYTES;
use crate::os::tcp::buffers::StreamBuffers;
use crate::os::tcp::framing::Framing;
use crate::os::tcp::websocket::WebSocket;

/// An HTTP head is the longest thing that may wait for its end.
const MAX_WAITING_BYTES: usize = 8192;

pub struct FramedStream {
    framing: Framing,
    buffers: StreamBuffers,
}

impl FramedStream {
    /// A listener's end, which takes either framing.
    pub fn accepted() -> Self {
        Self { framing: Framing::Undecided(Default::default()), buffers: StreamBuffers::default() }
    }

    /// The same with TLS, a join document and one allowed origin.
    pub fn advertising(origin: &str) -> Self {
        use crate::os::origins::Origins;
        use crate::os::tcp::site::Site;
        use crate::os::tls::{self, ServerCertificate};

        thread_local!(static CERTIFICATE: ServerCertificate = ServerCertificate::self_signed().unwrap());
        let certificate = CERTIFICATE.with(Clone::clone);
        let site = Site {
            origins: Origins::only([origin]).unwrap(),
            tls: Some(tls::server_config(&certificate, b"http/1.1")),
            webtransport: Some((27016, certificate)),
        };
        Self { framing: Framing::Undecided(site.into()), buffers: StreamBuffers::default() }
    }

    pub fn dialled(is_web: bool) -> Self {
        let web = || Box::new(WebSocket::dial(Uri::from_static("ws://localhost/")));
        let framing = if is_web { Framing::WebSocket(web()) } else { Framing::LengthPrefixed };
        Self { framing, buffers: StreamBuffers::default() }
    }

    /// The datagrams that these bytes complete, or `None` if they close the stream.
    pub fn receive(&mut self, bytes: &[u8]) -> Option<Vec<Vec<u8>>> {
        self.buffers.incoming.extend(bytes);
        let (mut datagrams, mut buffer) = (Vec::new(), [0; MAX_DATAGRAM_BYTES]);
        while let Some(len) = self.framing.read(&mut self.buffers, &mut buffer).ok()? {
            datagrams.push(buffer[..len].to_vec());
        }
        assert!(self.buffers.incoming.len() < MAX_WAITING_BYTES);
        Some(datagrams)
    }

    pub fn send(&mut self, datagram: &[u8]) {
        _ = self.framing.write(&mut self.buffers, datagram);
    }

    pub fn close(&mut self) {
        self.framing.close(&mut self.buffers);
    }

    /// The bytes for the other end.
    pub fn take(&mut self) -> Vec<u8> {
        std::mem::take(&mut self.buffers.outgoing)
    }
}
