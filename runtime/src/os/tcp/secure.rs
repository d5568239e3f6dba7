//! A WebSocket inside TLS, with no IO.

use std::io::{self, BufRead, Write};

use super::buffers::{StreamBuffers, StreamFault};
use super::websocket::WebSocket;
use crate::MAX_DATAGRAM_BYTES;

pub(crate) struct SecureWebSocket {
    tls: rustls::Connection,
    web: WebSocket,
    plaintext: StreamBuffers,
}

impl SecureWebSocket {
    pub fn new(tls: impl Into<rustls::Connection>, web: WebSocket) -> Self {
        let mut tls = tls.into();
        // All that is written moves on at once to the stream's buffer, which has a limit.
        tls.set_buffer_limit(None);
        Self { tls, web, plaintext: StreamBuffers::default() }
    }

    pub fn read(
        &mut self,
        buffers: &mut StreamBuffers,
        out: &mut [u8; MAX_DATAGRAM_BYTES],
    ) -> Result<Option<usize>, StreamFault> {
        let outcome = loop {
            match self.web.read(&mut self.plaintext, out) {
                Ok(None) => {}
                outcome => break outcome,
            }
            match self.decrypt(buffers) {
                Ok(true) => {}
                Ok(false) => break Ok(None),
                Err(fault) => break Err(fault),
            }
        };
        self.encrypt(buffers);
        outcome
    }

    pub fn write(
        &mut self,
        buffers: &mut StreamBuffers,
        datagram: &[u8],
    ) -> Result<(), StreamFault> {
        let outcome = self.web.write(&mut self.plaintext, datagram);
        self.encrypt(buffers);
        outcome
    }

    pub fn close(&mut self, buffers: &mut StreamBuffers) {
        self.web.close(&mut self.plaintext);
        self.encrypt(buffers);
        self.tls.send_close_notify();
        self.encrypt(buffers);
    }

    /// Moves some bytes toward the plaintext, and returns whether there were any.
    fn decrypt(&mut self, buffers: &mut StreamBuffers) -> Result<bool, StreamFault> {
        let mut reader = self.tls.reader();
        match reader.fill_buf() {
            Ok([]) => return Err(StreamFault::Ended),
            Ok(bytes) => {
                self.plaintext.incoming.extend(bytes);
                let len = bytes.len();
                reader.consume(len);
                return Ok(true);
            }
            Err(_) if buffers.incoming.is_empty() => return Ok(false),
            Err(_) => {}
        }
        let outcome = self.tls.read_tls(buffers);
        match outcome.and_then(|_| self.tls.process_new_packets().map_err(io::Error::other)) {
            Ok(_) => Ok(true),
            Err(error) => {
                match self.tls {
                    rustls::Connection::Client(_) => tracing::warn!(%error, "TLS failed"),
                    rustls::Connection::Server(_) => tracing::debug!(%error, "TLS failed"),
                }
                Err(StreamFault::Tls)
            }
        }
    }

    fn encrypt(&mut self, buffers: &mut StreamBuffers) {
        // Both writes are to memory with no limit, and cannot fail.
        let _ = self.tls.writer().write_all(&self.plaintext.outgoing);
        self.plaintext.outgoing.clear();
        while self.tls.wants_write() && self.tls.write_tls(buffers).is_ok() {}
    }
}
