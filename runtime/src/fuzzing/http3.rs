//! The server's end of a WebTransport connection, above QUIC.

use crate::os::origins::Origins;
use crate::os::webtransport::http3::{Http3, MAX_FRAME_BYTES};

/// A frame's type and length.
const MAX_FRAME_HEADER_BYTES: usize = 16;

/// Each error is the reason for which the connection closes.
pub struct Http3Server {
    http: Http3,
    origins: Origins,
}

impl Http3Server {
    pub fn allowing(origin: &str) -> Self {
        Self { http: Http3::default(), origins: Origins::only([origin]).unwrap() }
    }

    pub fn is_open(&self) -> bool {
        self.http.is_open()
    }

    pub fn read(&mut self, stream: u64, bytes: &[u8]) -> Result<(), &'static str> {
        self.http.read(stream, bytes, &self.origins).map_err(|closure| closure.reason)?;
        assert!(self.http.most_unread_bytes() < MAX_FRAME_HEADER_BYTES + MAX_FRAME_BYTES);
        Ok(())
    }

    pub fn end(&mut self, stream: u64) -> Result<(), &'static str> {
        self.http.end(stream).map_err(|closure| closure.reason)
    }

    pub fn payload<'a>(&self, datagram: &'a [u8]) -> Result<Option<&'a [u8]>, &'static str> {
        self.http.payload(datagram).map_err(|closure| closure.reason)
    }
}
