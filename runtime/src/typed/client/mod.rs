//! The typed client.

mod decoded;
mod entities;
mod prediction;
mod transfers;

use std::fmt;
use std::marker::PhantomData;
use std::sync::Mutex;

use self::decoded::DecodedKinds;
use self::prediction::BlendedPredictions;
use super::cell::EndpointCell;
use super::convert::decode_message;
use crate::endpoint::{
    ClientConfig, ClientEndpoint, ClientEvent, ClientState, ConfigError, Endpoint, EndpointStats,
    SendError,
};
use crate::replication::RawChange;
use crate::sync::lock;
use crate::transport::{Address, ConnectionId, PublicKey, ResumeToken, StreamState, Transmit};
use crate::{ClientMessage, Protocol, Time};

/// A client of protocol `P`. It does no IO: a socket such as [`Udp`](crate::Udp) moves its
/// datagrams.
///
/// ```no_run
/// use sendtable::{Client, ClientConfig, ClientEvent, Protocol, Ticker, Udp};
///
/// # fn run<Arena: Protocol>() -> Result<(), Box<dyn std::error::Error>> {
/// let mut client = Client::<Arena>::new(ClientConfig::default())?;
/// let mut socket = Udp::connect("localhost:27015", &mut client)?;
/// let mut ticker = Ticker::new(60);
/// loop {
///     let now = ticker.wait();
///     socket.receive(&mut client, now)?;
///     // The generated `ClientHandler::dispatch` is this loop with a method for each message.
///     while let Some(event) = client.poll_event() {
///         if let ClientEvent::Disconnected(reason) = event {
///             return Err(reason.into());
///         }
///     }
///     socket.send(&mut client, now)?;
/// }
/// # }
/// ```
pub struct Client<P> {
    pub(super) endpoint: EndpointCell<ClientEndpoint>,
    /// Where values are encoded, outside any lock.
    pub(super) buffer: Vec<u8>,
    blended: Mutex<BlendedPredictions>,
    decoded: Mutex<DecodedKinds>,
    protocol: PhantomData<fn() -> P>,
}

impl<P: Protocol> Client<P> {
    /// A client that is not connected.
    pub fn new(config: ClientConfig) -> Result<Self, ConfigError> {
        let versions = config.versions.clone().map_or_else(P::versions, Ok)?;
        Ok(Self::on(ClientEndpoint::new(versions, config)?))
    }

    /// `endpoint` must have been made from the versions of `P`.
    pub(super) fn on(endpoint: ClientEndpoint) -> Self {
        Self {
            endpoint: EndpointCell::new(endpoint),
            buffer: Vec::new(),
            blended: Mutex::default(),
            decoded: Mutex::default(),
            protocol: PhantomData,
        }
    }

    /// Starts connecting. The outcome is a `Connected` or a `Disconnected` event.
    ///
    /// A session or handshake that is under way is closed first, with its own `Disconnected`.
    pub fn connect(&mut self, address: impl Into<Address>) {
        self.connect_any([address]);
    }

    /// [Connects](Self::connect) to whichever of one server's addresses answers first.
    ///
    /// They are tried in order, each [a while](ClientConfig::fallback_after) after the one before:
    /// IPv6 and then IPv4, say, or UDP and then TCP.
    pub fn connect_any(&mut self, addresses: impl IntoIterator<Item = impl Into<Address>>) {
        let addresses = addresses.into_iter().map(Into::into).collect();
        self.endpoint.with_mut(|endpoint| endpoint.connect_any(addresses));
    }

    /// [Connects](Self::connect_any) as the client that a [token](Self::resume_token) is from. The
    /// server's game learns which peer that was, and if its session still stands, it ends.
    ///
    /// This is an ordinary join if the server does not take the token: it has been used, the server
    /// has restarted or has sent that peer away, or the session ended over five minutes ago (or
    /// longer ago than [`hold_seats`](crate::ServerConfig::hold_seats), if that is more).
    pub fn resume(
        &mut self,
        addresses: impl IntoIterator<Item = impl Into<Address>>,
        token: ResumeToken,
    ) {
        let addresses = addresses.into_iter().map(Into::into).collect();
        self.endpoint.with_mut(|endpoint| endpoint.resume(addresses, token));
    }

    /// The token with which to [resume](Self::resume) the present session, or else the last. There is
    /// none without encryption, or with a server of the first release.
    pub fn resume_token(&self) -> Option<ResumeToken> {
        self.endpoint.with(ClientEndpoint::resume_token)
    }

    /// Closes the connection, or gives up connecting. The server gets the reliable messages
    /// already queued, then up to [`MAX_REASON_BYTES`](crate::MAX_REASON_BYTES) of `reason`.
    ///
    /// Go on driving the socket until the `Disconnected` event, which comes once that is done.
    /// Unread messages are discarded.
    pub fn disconnect(&mut self, reason: &str) {
        self.endpoint.with_mut(|endpoint| endpoint.disconnect(reason));
    }

    /// The next event. Poll until `None` each frame: a server whose messages go unread is made to
    /// wait, and may give up on the client.
    ///
    /// A message that does not decode is dropped, and counted in the connection's statistics.
    #[inline]
    pub fn poll_event(&mut self) -> Option<ClientEvent<P::FromServer>> {
        let event = self.endpoint.with_mut(|endpoint| endpoint.poll_event(decode_message));
        if let Some(ClientEvent::Entity(event)) = &event
            && let RawChange::Hidden(_) | RawChange::Despawned(_) = event.change
        {
            lock(&self.decoded).forget(event.kind, event.id);
        }
        event
    }

    /// Queues a message, on the channel that the schema gives it.
    ///
    /// While connecting, up to 64 KiB wait for the handshake. The server's version is not known by
    /// then, so one of those that it lacks is dropped and counted, where later it is an error.
    #[inline]
    pub fn send(&mut self, message: &impl ClientMessage<P>) -> Result<(), SendError> {
        self.buffer.clear();
        message.encode_message(&mut self.buffer)?;
        self.endpoint.with_mut(|endpoint| endpoint.send(&self.buffer))
    }

    /// Where the client stands.
    pub fn state(&self) -> ClientState {
        self.endpoint.with(ClientEndpoint::state)
    }

    /// Whether the [state](Self::state) is `Connected`.
    pub fn is_connected(&self) -> bool {
        self.endpoint.with(ClientEndpoint::is_connected)
    }

    /// The version of the protocol that the connection speaks.
    pub fn version(&self) -> Option<u32> {
        self.endpoint.with(ClientEndpoint::version)
    }

    /// The address at which the server answered.
    pub fn server_address(&self) -> Option<Address> {
        self.endpoint.with(ClientEndpoint::server_address)
    }

    /// The [URL](crate::Redirect::with_url) of the redirect that it followed last, if that had one.
    /// Connecting anew clears it.
    pub fn redirect_url(&self) -> Option<String> {
        self.endpoint.with(Endpoint::redirect_url)
    }

    /// The key that the server proved to hold, for a game that pins it on first use.
    pub fn server_key(&self) -> Option<PublicKey> {
        self.endpoint.with(ClientEndpoint::server_key)
    }

    /// The id in the session's packets.
    pub fn connection_id(&self) -> Option<ConnectionId> {
        self.endpoint.with(ClientEndpoint::connection_id)
    }

    /// The counts of all datagrams, and of those ignored by reason.
    pub fn endpoint_stats(&self) -> EndpointStats {
        self.endpoint.with(ClientEndpoint::endpoint_stats)
    }
}

impl<P> Endpoint for Client<P> {
    #[inline]
    fn handle_datagram(&mut self, now: Time, from: Address, datagram: &mut [u8]) {
        self.endpoint.with_mut(|endpoint| endpoint.handle_datagram(now, from, datagram));
    }

    #[inline]
    fn poll_transmit(&mut self, now: Time, buffer: &mut [u8]) -> Option<Transmit> {
        self.endpoint.with_mut(|endpoint| endpoint.poll_transmit(now, buffer))
    }

    fn next_deadline(&self) -> Option<Time> {
        self.endpoint.with(ClientEndpoint::next_deadline)
    }

    fn handle_stream(&mut self, address: Address, state: StreamState) {
        self.endpoint.with_mut(|endpoint| endpoint.handle_stream(address, state));
    }

    fn redial(&mut self, from: Address, to: Address) {
        self.endpoint.with_mut(|endpoint| endpoint.redial(from, to));
    }

    fn uses(&self, address: Address) -> bool {
        self.endpoint.with(|endpoint| endpoint.uses(address))
    }

    fn redirect_url(&self) -> Option<String> {
        self.endpoint.with(Endpoint::redirect_url)
    }
}

impl<P> fmt::Debug for Client<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.endpoint.with(|endpoint| endpoint.fmt(f))
    }
}
