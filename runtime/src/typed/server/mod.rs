//! The typed server.

mod entities;
mod interest;
mod peers;
mod play;
#[cfg(feature = "query")]
mod queries;
mod transfers;

use std::fmt;
use std::marker::PhantomData;

use super::cell::EndpointCell;
use super::convert::decode_message;
use crate::endpoint::{
    Broadcast, ConfigError, Endpoint, PeerId, SendError, ServerConfig, ServerEndpoint, ServerEvent,
};
use crate::transport::{Address, StreamState, Transmit};
use crate::{Protocol, ServerMessage, Time};

/// The server of protocol `P`. It does no IO: a socket such as [`Udp`](crate::Udp) moves its
/// datagrams.
///
/// ```no_run
/// use sendtable::{Protocol, Server, ServerConfig, ServerEvent, Ticker, Udp};
///
/// # fn run<Arena: Protocol>() -> Result<(), Box<dyn std::error::Error>> {
/// let mut server = Server::<Arena>::new(ServerConfig::default().max_peers(32))?;
/// let mut socket = Udp::bind("[::]:27015")?;
/// let mut ticker = Ticker::new(60);
/// loop {
///     let now = ticker.wait();
///     socket.receive(&mut server, now)?;
///     // The generated `ServerHandler::dispatch` is this loop with a method for each message.
///     while let Some(event) = server.poll_event() {
///         if let ServerEvent::Connected { peer } = event {
///             println!("{peer} joined");
///         }
///     }
///     server.end_tick(now);
///     socket.send(&mut server, now)?;
/// }
/// # }
/// ```
pub struct Server<P> {
    pub(super) endpoint: EndpointCell<ServerEndpoint>,
    /// Where values are encoded, outside any lock.
    pub(super) buffer: Vec<u8>,
    protocol: PhantomData<fn() -> P>,
}

impl<P: Protocol> Server<P> {
    /// A server with no peers.
    pub fn new(config: ServerConfig) -> Result<Self, ConfigError> {
        let versions = config.versions.clone().map_or_else(P::versions, Ok)?;
        let endpoint = EndpointCell::new(ServerEndpoint::new(versions, config)?);
        Ok(Self { endpoint, buffer: Vec::new(), protocol: PhantomData })
    }

    /// The next event. Poll until `None` each tick: clients whose messages go unread are made to
    /// wait.
    ///
    /// A message that does not decode is dropped, and counted in its connection's statistics.
    #[inline]
    pub fn poll_event(&mut self) -> Option<ServerEvent<P::FromClient>> {
        self.endpoint.with_mut(|endpoint| endpoint.poll_event(decode_message))
    }

    /// Queues a message for one peer, on the channel that the schema gives it.
    #[inline]
    pub fn send(&mut self, peer: PeerId, message: &impl ServerMessage<P>) -> Result<(), SendError> {
        self.with_encoded(message, |endpoint, bytes| endpoint.send(peer, bytes))
    }

    /// Queues a message for every peer, encoding it once for each version among them.
    ///
    /// A peer with no room for a reliable message is closed as
    /// [too slow](crate::DisconnectReason::TooSlow), so that nobody plays on with a gap. An error
    /// means that the message itself is at fault, and nobody gets it.
    pub fn broadcast(&mut self, message: &impl ServerMessage<P>) -> Result<Broadcast, SendError> {
        self.with_encoded(message, ServerEndpoint::broadcast)
    }

    /// [Broadcasts](Self::broadcast) to every peer but one.
    pub fn broadcast_except(
        &mut self,
        except: PeerId,
        message: &impl ServerMessage<P>,
    ) -> Result<Broadcast, SendError> {
        self.with_encoded(message, |endpoint, bytes| endpoint.broadcast_except(Some(except), bytes))
    }

    /// [Broadcasts](Self::broadcast) to those of `peers` that are still there.
    pub fn multicast(
        &mut self,
        peers: &[PeerId],
        message: &impl ServerMessage<P>,
    ) -> Result<Broadcast, SendError> {
        self.with_encoded(message, |endpoint, bytes| endpoint.multicast(peers, bytes))
    }

    /// Ends the game's tick, and lets peers have its entities and table entries. Call it after the
    /// game's step and before the socket's `send`.
    pub fn end_tick(&mut self, now: Time) {
        self.endpoint.with_mut(|endpoint| endpoint.end_tick(now));
    }

    #[inline]
    fn with_encoded<R>(
        &mut self,
        message: &impl ServerMessage<P>,
        send: impl FnOnce(&mut ServerEndpoint, &[u8]) -> Result<R, SendError>,
    ) -> Result<R, SendError> {
        self.buffer.clear();
        message.encode_message(&mut self.buffer)?;
        self.endpoint.with_mut(|endpoint| send(endpoint, &self.buffer))
    }
}

impl<P> Endpoint for Server<P> {
    #[inline]
    fn handle_datagram(&mut self, now: Time, from: Address, datagram: &mut [u8]) {
        self.endpoint.with_mut(|endpoint| endpoint.handle_datagram(now, from, datagram));
    }

    #[inline]
    fn poll_transmit(&mut self, now: Time, buffer: &mut [u8]) -> Option<Transmit> {
        self.endpoint.with_mut(|endpoint| endpoint.poll_transmit(now, buffer))
    }

    fn next_deadline(&self) -> Option<Time> {
        self.endpoint.with(ServerEndpoint::next_deadline)
    }

    fn handle_stream(&mut self, address: Address, state: StreamState) {
        self.endpoint.with_mut(|endpoint| endpoint.handle_stream(address, state));
    }

    fn uses(&self, address: Address) -> bool {
        self.endpoint.with(|endpoint| endpoint.uses(address))
    }
}

impl<P> fmt::Debug for Server<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.endpoint.with(|endpoint| endpoint.fmt(f))
    }
}
