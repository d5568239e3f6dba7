//! One QUIC connection, and the session in it.

use std::time::Instant;

use bytes::Bytes;
use quinn_proto::{
    ConnectionError, ConnectionHandle, Dir, EndpointEvent, Event, ReadError, Side, StreamEvent,
    StreamId,
};

use super::closure::Closure;
use super::http3::{self, Http3};
use super::outbox::Outbox;
use crate::os::origins::Origins;
use crate::os::waiting::IdleSweeps;
use crate::{Address, MAX_DATAGRAM_BYTES};

pub(super) struct Connection {
    /// Where it began. QUIC may move it, and the endpoint never hears of that.
    pub address: Address,
    pub idle: IdleSweeps,
    pub quic: quinn_proto::Connection,
    /// Whether anything has happened since it was last asked for packets.
    pub may_send: bool,
    handle: ConnectionHandle,
    http: Http3,
    is_answered: bool,
}

/// Why a connection is over.
#[derive(Debug)]
pub(super) enum Ending {
    /// We close it.
    Closed(Closure),
    /// The peer has, or QUIC has.
    Lost(ConnectionError),
}

impl From<Closure> for Ending {
    fn from(closure: Closure) -> Self {
        Self::Closed(closure)
    }
}

impl Connection {
    pub fn new(address: Address, handle: ConnectionHandle, quic: quinn_proto::Connection) -> Self {
        let (idle, http) = (IdleSweeps::new(), Http3::default());
        Self { address, idle, quic, may_send: true, handle, http, is_answered: false }
    }

    /// Acts on what the last packet or timer has brought, and gives `deliver` the datagrams.
    pub fn advance(
        &mut self,
        listener: &mut quinn_proto::Endpoint,
        origins: &Origins,
        mut deliver: impl FnMut(Address, &mut [u8]),
    ) -> Result<(), Ending> {
        self.may_send = true;
        while let Some(event) = self.quic.poll_endpoint_events() {
            // `close` reports this, once.
            if !event.is_drained()
                && let Some(reply) = listener.handle_event(self.handle, event)
            {
                self.quic.handle_event(reply);
            }
        }
        // A peer's last datagram may share a packet with the end of its session.
        let outcome = self.handle_events(origins);
        while let Some(datagram) = self.quic.datagrams().recv() {
            if let Some(payload) = self.http.payload(&datagram)? {
                let copy = &mut [0; MAX_DATAGRAM_BYTES][..payload.len()];
                copy.copy_from_slice(payload);
                deliver(self.address, copy);
            }
        }
        outcome
    }

    /// Sends a datagram in a packet of its own, so that copies of a message are lost separately.
    pub fn transmit(&mut self, datagram: &[u8], outbox: &mut Outbox, now: Instant) -> bool {
        let bytes = [&[http3::DATAGRAM_PREFIX], datagram].concat();
        let is_taken = self.is_answered && self.quic.datagrams().send(bytes.into(), true).is_ok();
        self.flush(outbox, now);
        is_taken
    }

    pub fn flush(&mut self, outbox: &mut Outbox, now: Instant) {
        self.may_send = false;
        outbox.drain(&mut self.quic, now);
    }

    /// Says why, once, and keeps nothing. If that is lost, a stateless reset tells the peer later.
    pub fn close(
        mut self,
        ending: &Ending,
        listener: &mut quinn_proto::Endpoint,
        outbox: &mut Outbox,
        now: Instant,
    ) {
        if let Ending::Closed(closure) = *ending {
            let is_forbidden = closure == Closure::FORBIDDEN;
            if is_forbidden {
                let _ = self.write(request_stream(), http3::FORBIDDEN);
            }
            if is_forbidden || self.is_answered {
                let _ = self.quic.send_stream(request_stream()).finish();
                self.flush(outbox, now);
            }
            self.quic.close(
                now,
                closure.code.into(),
                Bytes::from_static(closure.reason.as_bytes()),
            );
        }
        self.flush(outbox, now);
        listener.handle_event(self.handle, EndpointEvent::drained());
    }

    fn handle_events(&mut self, origins: &Origins) -> Result<(), Ending> {
        while let Some(event) = self.quic.poll() {
            match event {
                Event::Connected => self.send_settings()?,
                Event::ConnectionLost { reason } => return Err(Ending::Lost(reason)),
                Event::Stream(StreamEvent::Opened { dir }) => {
                    while let Some(id) = self.quic.streams().accept(dir) {
                        self.read(id, origins)?;
                    }
                }
                Event::Stream(StreamEvent::Readable { id }) => self.read(id, origins)?,
                Event::Stream(StreamEvent::Stopped { .. }) => return Err(Closure::ENDED.into()),
                _ => {}
            }
        }
        if self.http.is_open() && !self.is_answered {
            self.write(request_stream(), http3::ACCEPTED)?;
            self.is_answered = true;
        }
        Ok(())
    }

    fn send_settings(&mut self) -> Result<(), Closure> {
        self.quic.datagrams().max_size().ok_or(Closure::NO_DATAGRAMS)?;
        let id = self.quic.streams().open(Dir::Uni).ok_or(Closure::NO_ROOM)?;
        self.write(id, &http3::control_stream())
    }

    /// We write less than 100 bytes in all, and wait for no peer that has less room.
    fn write(&mut self, id: StreamId, bytes: &[u8]) -> Result<(), Closure> {
        let written = self.quic.send_stream(id).write(bytes);
        if written == Ok(bytes.len()) { Ok(()) } else { Err(Closure::NO_ROOM) }
    }

    fn read(&mut self, id: StreamId, origins: &Origins) -> Result<(), Closure> {
        let mut stream = self.quic.recv_stream(id);
        // It fails for a stream that has been read to its end.
        let Ok(mut chunks) = stream.read(true) else { return Ok(()) };
        loop {
            match chunks.next(usize::MAX) {
                Ok(Some(chunk)) => self.http.read(id.into(), &chunk.bytes, origins)?,
                Err(ReadError::Blocked) => return Ok(()),
                Ok(None) | Err(ReadError::Reset(_)) => return self.http.end(id.into()),
            }
        }
    }
}

fn request_stream() -> StreamId {
    StreamId::new(Side::Client, Dir::Bi, http3::REQUEST_STREAM)
}
