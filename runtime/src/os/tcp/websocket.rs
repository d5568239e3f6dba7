//! WebSocket framing, through tungstenite.

use std::io;
use std::sync::Arc;

use tungstenite::client::IntoClientRequest;
use tungstenite::error::ProtocolError;
use tungstenite::handshake::client::{Response, generate_request};
use tungstenite::handshake::derive_accept_key;
use tungstenite::handshake::machine::TryParse;
use tungstenite::http::header::SEC_WEBSOCKET_ACCEPT;
use tungstenite::http::{StatusCode, Uri};
use tungstenite::protocol::frame::coding::CloseCode;
use tungstenite::protocol::{CloseFrame, Role, WebSocketConfig, WebSocketContext};
use tungstenite::{Error, HandshakeError, Message};

use super::buffers::{StreamBuffers, StreamFault};
use super::site::{Route, Site};
use crate::MAX_DATAGRAM_BYTES;

/// The longest HTTP request or response.
const MAX_HEAD_BYTES: usize = 8192;

const BAD_REQUEST: &str = "400 Bad Request";
const FORBIDDEN: &str = "403 Forbidden";
const OTHER_VERSION: &str =
    "426 Upgrade Required\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13";
const HEAD_TOO_LARGE: &str = "431 Request Header Fields Too Large";

pub(crate) enum WebSocket {
    /// A server waits for the request.
    Accepting(Arc<Site>),
    /// A client has yet to write its request.
    Dialing(Uri),
    /// A client waits for the response. Until it comes, each hello replaces the one before.
    Asking {
        key: String,
        hello: Vec<u8>,
    },
    Open(WebSocketContext),
}

impl WebSocket {
    pub fn accept(site: Arc<Site>) -> Self {
        Self::Accepting(site)
    }

    pub fn dial(url: Uri) -> Self {
        Self::Dialing(url)
    }

    pub fn read(
        &mut self,
        buffers: &mut StreamBuffers,
        out: &mut [u8; MAX_DATAGRAM_BYTES],
    ) -> Result<Option<usize>, StreamFault> {
        loop {
            let Self::Open(context) = self else {
                let Some(head) = self.take_head(buffers)? else { return Ok(None) };
                self.upgrade(buffers, head)?;
                continue;
            };
            let code = match context.read(buffers) {
                Ok(Message::Binary(bytes)) => {
                    out.get_mut(..bytes.len())
                        .ok_or(StreamFault::Malformed)?
                        .copy_from_slice(&bytes);
                    return Ok(Some(bytes.len()));
                }
                Ok(Message::Ping(_) | Message::Pong(_)) => continue,
                Ok(Message::Close(_)) => return Err(StreamFault::Ended),
                Err(Error::Io(error)) if error.kind() == io::ErrorKind::WouldBlock => {
                    return Ok(None);
                }
                Ok(_) => CloseCode::Unsupported,
                Err(Error::Capacity(_)) => CloseCode::Size,
                Err(Error::Utf8(_)) => CloseCode::Invalid,
                Err(_) => CloseCode::Protocol,
            };
            self.close_with(buffers, code);
            return Err(StreamFault::Malformed);
        }
    }

    pub fn write(
        &mut self,
        buffers: &mut StreamBuffers,
        datagram: &[u8],
    ) -> Result<(), StreamFault> {
        match self {
            Self::Accepting(_) => {}
            Self::Dialing(url) => {
                let request = (&*url).into_client_request().and_then(generate_request);
                let (request, key) = request.map_err(|_| StreamFault::Malformed)?;
                buffers.outgoing.extend(request);
                *self = Self::Asking { key, hello: datagram.to_vec() };
            }
            Self::Asking { hello, .. } => datagram.clone_into(hello),
            Self::Open(context) => {
                let message = Message::binary(datagram.to_vec());
                context.write(buffers, message).map_err(|_| StreamFault::Ended)?;
            }
        }
        Ok(())
    }

    pub fn close(&mut self, buffers: &mut StreamBuffers) {
        self.close_with(buffers, CloseCode::Normal);
    }

    /// Only the first status is sent.
    fn close_with(&mut self, buffers: &mut StreamBuffers, code: CloseCode) {
        if let Self::Open(context) = self {
            // The only error is that it is closed already.
            let _ = context.close(buffers, Some(CloseFrame { code, reason: "".into() }));
        }
    }

    fn upgrade(&mut self, buffers: &mut StreamBuffers, head: Vec<u8>) -> Result<(), StreamFault> {
        if let Self::Asking { key, hello } = self {
            let (_, response) =
                Response::try_parse(&head).ok().flatten().ok_or(StreamFault::Malformed)?;
            let expected = derive_accept_key(key.as_bytes());
            if response.status() != StatusCode::SWITCHING_PROTOCOLS
                || response.headers().get(SEC_WEBSOCKET_ACCEPT).is_none_or(|key| *key != *expected)
            {
                tracing::debug!(status = %response.status(), "the WebSocket upgrade failed");
                return Err(StreamFault::Malformed);
            }
            let hello = std::mem::take(hello);
            *self = Self::open(Role::Client);
            return self.write(buffers, &hello);
        }
        if let Self::Accepting(site) = self {
            match site.route(&head) {
                Route::Upgrade => {}
                Route::Forbidden => {
                    self.refuse(buffers, FORBIDDEN);
                    return Err(StreamFault::Forbidden);
                }
                #[cfg(feature = "webtransport")]
                Route::Document(response) => {
                    buffers.outgoing.extend(response.bytes());
                    return Err(StreamFault::Ended);
                }
            }
        }
        let mut exchange = StreamBuffers { incoming: head.into(), outgoing: Vec::new() };
        if let Err(error) = tungstenite::accept_with_config(&mut exchange, Some(config())) {
            let status = match error {
                HandshakeError::Failure(Error::Capacity(_)) => HEAD_TOO_LARGE,
                HandshakeError::Failure(Error::Protocol(
                    ProtocolError::MissingSecWebSocketVersionHeader,
                )) => OTHER_VERSION,
                _ => BAD_REQUEST,
            };
            return Err(self.refuse(buffers, status));
        }
        buffers.outgoing.append(&mut exchange.outgoing);
        *self = Self::open(Role::Server);
        Ok(())
    }

    /// The HTTP head, once it is whole. Given it in small pieces, tungstenite would suspect an attack.
    fn take_head(&self, buffers: &mut StreamBuffers) -> Result<Option<Vec<u8>>, StreamFault> {
        let bytes = buffers.incoming.make_contiguous();
        match bytes.windows(4).take(MAX_HEAD_BYTES - 3).position(|window| window == b"\r\n\r\n") {
            Some(at) => Ok(Some(buffers.incoming.drain(..at + 4).collect())),
            None if bytes.len() >= MAX_HEAD_BYTES => Err(self.refuse(buffers, HEAD_TOO_LARGE)),
            None => Ok(None),
        }
    }

    /// Fails the upgrade. A server says why, with a status and the headers that go with it.
    fn refuse(&self, buffers: &mut StreamBuffers, status: &str) -> StreamFault {
        if let Self::Accepting(_) = self {
            let reply =
                format!("HTTP/1.1 {status}\r\nConnection: close\r\nContent-Length: 0\r\n\r\n");
            buffers.outgoing.extend(reply.bytes());
        }
        StreamFault::Malformed
    }

    fn open(role: Role) -> Self {
        Self::Open(WebSocketContext::new(role, Some(config())))
    }
}

fn config() -> WebSocketConfig {
    WebSocketConfig::default()
        .read_buffer_size(2048)
        .write_buffer_size(0)
        .max_message_size(Some(MAX_DATAGRAM_BYTES))
        .max_frame_size(Some(MAX_DATAGRAM_BYTES))
}
