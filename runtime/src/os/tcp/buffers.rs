//! What a socket and its framing share: the bytes between them, and the reasons to close.

use std::collections::VecDeque;
use std::io::{self, Read, Write};

/// Why a stream is closed.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum StreamFault {
    /// The peer closed it, or the network did.
    Ended,
    /// The peer sent a length or a frame that is not allowed.
    Malformed,
    /// The request came from a page whose origin is not allowed.
    #[cfg(feature = "websocket")]
    Forbidden,
    /// One side refused the other's certificate, or broke TLS.
    #[cfg(feature = "wss")]
    Tls,
}

/// The bytes between a socket and its framing.
#[derive(Default)]
pub(crate) struct StreamBuffers {
    pub incoming: VecDeque<u8>,
    pub outgoing: Vec<u8>,
}

impl Read for StreamBuffers {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        if self.incoming.is_empty() {
            return Err(io::ErrorKind::WouldBlock.into());
        }
        self.incoming.read(out)
    }
}

impl Write for StreamBuffers {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        self.outgoing.write(bytes)
    }

    fn flush(&mut self) -> io::Result<()> {
        Ok(())
    }
}
