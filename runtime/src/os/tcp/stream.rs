//! One TCP stream and its buffers.

use std::io::{self, ErrorKind, Read, Write};
use std::net::{SocketAddr, TcpStream};

use socket2::{Domain, Socket, Type};

use super::buffers::{StreamBuffers, StreamFault};
use super::framing::Framing;
use crate::os::waiting::IdleSweeps;
use crate::{Address, Endpoint, MAX_DATAGRAM_BYTES, StreamState, Time};

/// This much is gathered before a write, and on Linux at most this much waits unsent in the kernel.
/// What waits there can no longer be replaced by something newer.
const BATCH_BYTES: usize = 16 * 1024;

/// Packets stop at `BATCH_BYTES`. Only replies to a peer that asks and never reads get this far.
const MAX_OUTGOING_BYTES: usize = 128 * 1024;

/// One `receive` reads at most this many batches from a stream with a session, and one from others.
const READ_LIMIT: usize = 64;

/// How much a closing stream reads and throws away.
const MAX_DISCARDED_BYTES: u64 = 64 * 1024;

pub(super) struct Stream {
    pub address: Address,
    pub idle: IdleSweeps,
    pub fault: Option<StreamFault>,
    socket: TcpStream,
    framing: Framing,
    buffers: StreamBuffers,
    /// What the endpoint was last told.
    is_blocked: bool,
    opening: Opening,
}

/// How far a dialled stream has come. A client tries again only where a stream has opened.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Opening {
    Connecting,
    /// The server has taken it, and the endpoint has yet to hear so.
    Connected,
    Done,
}

impl Stream {
    pub fn new(socket: TcpStream, address: Address, framing: Framing) -> io::Result<Self> {
        socket.set_nonblocking(true)?;
        socket.set_nodelay(true)?;
        // Without this option more waits in the kernel, but everything still works.
        #[cfg(any(target_os = "linux", target_os = "android"))]
        let _ = socket2::SockRef::from(&socket).set_tcp_notsent_lowat(BATCH_BYTES as u32);
        let buffers = StreamBuffers::default();
        Ok(Self {
            address,
            idle: IdleSweeps::new(),
            fault: None,
            socket,
            framing,
            buffers,
            is_blocked: false,
            opening: Opening::Done,
        })
    }

    pub fn dial(to: SocketAddr, address: Address, framing: Framing) -> io::Result<Self> {
        let socket = Socket::new(Domain::for_address(to), Type::STREAM, None)?;
        let stream = Self::new(socket.into(), address, framing)?;
        // This reports "in progress", differently on each system. A real failure shows on first use.
        let _ = socket2::SockRef::from(&stream.socket).connect(&to.into());
        Ok(Self { opening: Opening::Connecting, ..stream })
    }

    /// Gives `endpoint` the datagrams that have arrived.
    pub fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time, scratch: &mut [u8]) {
        for _ in 0..READ_LIMIT {
            let read = self.socket.read(scratch);
            self.note_outcome(&read);
            let outcome = match read {
                Ok(0) => Err(StreamFault::Ended),
                Ok(len) => self.deliver(&scratch[..len], endpoint, now).map(|()| len),
                Err(error) => self.tolerate(&error).map(|()| 0),
            };
            match outcome {
                Ok(len) if len == scratch.len() && endpoint.uses(self.address) => {}
                Ok(_) => return,
                Err(fault) => return self.fault = Some(fault),
            }
        }
    }

    fn deliver(
        &mut self,
        bytes: &[u8],
        endpoint: &mut dyn Endpoint,
        now: Time,
    ) -> Result<(), StreamFault> {
        self.buffers.incoming.extend(bytes);
        let mut datagram = [0; MAX_DATAGRAM_BYTES];
        while let Some(len) = self.framing.read(&mut self.buffers, &mut datagram)? {
            self.address = self.address.with_carrier(self.framing.carrier());
            endpoint.handle_datagram(now, self.address, &mut datagram[..len]);
        }
        self.check_backlog()
    }

    pub fn transmit(&mut self, datagram: &[u8]) -> StreamState {
        if self.fault.is_none() {
            let written = self.framing.write(&mut self.buffers, datagram);
            self.fault = written.and_then(|()| self.check_backlog()).err();
        }
        if self.buffers.outgoing.len() >= BATCH_BYTES {
            self.write();
            self.is_blocked |= !self.buffers.outgoing.is_empty();
        }
        // A fault is reported only after the stream's last bytes have been read.
        self.is_blocked |= self.fault.is_some();
        if self.is_blocked { StreamState::Blocked } else { StreamState::Ready }
    }

    /// Writes what the socket takes, and tells `endpoint` if that changes whether it is backed up.
    pub fn flush(&mut self, endpoint: &mut dyn Endpoint) {
        self.write();
        self.report_opening(endpoint);
        let is_blocked = !self.buffers.outgoing.is_empty();
        if std::mem::replace(&mut self.is_blocked, is_blocked) != is_blocked {
            let state = if is_blocked { StreamState::Blocked } else { StreamState::Ready };
            endpoint.handle_stream(self.address, state);
        }
    }

    pub fn close(mut self, endpoint: &mut dyn Endpoint) {
        self.report_opening(endpoint);
        endpoint.handle_stream(self.address, StreamState::Closed);
        self.framing.close(&mut self.buffers);
        self.write();
        // Closing with bytes unread sends a reset, on which Windows discards our last words.
        let _ = io::copy(&mut (&self.socket).take(MAX_DISCARDED_BYTES), &mut io::sink());
    }

    fn write(&mut self) {
        while !self.buffers.outgoing.is_empty() {
            let written = self.socket.write(&self.buffers.outgoing);
            self.note_outcome(&written);
            match written {
                Ok(0) => return,
                Ok(len) => drop(self.buffers.outgoing.drain(..len)),
                Err(error) => return self.fault = self.fault.or(self.tolerate(&error).err()),
            }
        }
    }

    /// A read or a write that works, or is reset, shows that the server took the stream. A refusal can
    /// look the same, though: on Linux once it has been reported, and under Wine beside `SO_ERROR`.
    fn note_outcome(&mut self, outcome: &io::Result<usize>) {
        let is_taken = outcome.as_ref().err().is_none_or(|error| {
            matches!(error.kind(), ErrorKind::ConnectionReset | ErrorKind::BrokenPipe)
        });
        if self.opening == Opening::Connecting
            && self.fault.is_none()
            && is_taken
            && matches!(self.socket.take_error(), Ok(None))
        {
            self.opening = Opening::Connected;
        }
    }

    fn report_opening(&mut self, endpoint: &mut dyn Endpoint) {
        if self.opening == Opening::Connected {
            self.opening = Opening::Done;
            endpoint.handle_stream(self.address, StreamState::Ready);
        }
    }

    fn check_backlog(&self) -> Result<(), StreamFault> {
        if self.buffers.outgoing.len() > MAX_OUTGOING_BYTES {
            Err(StreamFault::Malformed)
        } else {
            Ok(())
        }
    }

    fn tolerate(&self, error: &io::Error) -> Result<(), StreamFault> {
        match error.kind() {
            ErrorKind::WouldBlock | ErrorKind::Interrupted => Ok(()),
            // Some systems say this while the stream is still being opened.
            ErrorKind::NotConnected if matches!(self.socket.take_error(), Ok(None)) => Ok(()),
            _ => {
                tracing::debug!(address = %self.address, %error, "a stream failed");
                Err(StreamFault::Ended)
            }
        }
    }
}
