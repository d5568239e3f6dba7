//! The untyped server and client: encoded values on one side, datagrams on the other.
//!
//! Every rule of the API lives here, so that each language's typed layer only encodes, calls and
//! decodes. Methods that read state take a `decode` function, which sees the bytes in place.
//!
//! Ranges are the codec's business. An endpoint passes on encoded values that are out of range, and
//! the receiver's `decode` refuses them.

mod calls;
mod client;
mod clock;
mod config;
mod error;
mod event;
mod server;
mod smoothing;
mod state;
mod stats;
mod tables;
mod version;

pub use client::{ClientEndpoint, ClientState, DecodedStates, Found, Reading, StateDecoder};
pub(crate) use clock::SteadyClock;
pub use config::{Admission, ClientConfig, Encryption, ServerConfig};
pub use error::{AcceptError, ConfigError, SendError};
pub use event::{ClientEvent, JoinRequest, RequestId, ServerEvent};
pub use server::{Broadcast, PeerId, ServerEndpoint, Viewer};
pub use smoothing::{Predicted, Replay, SmoothedPrediction};
pub use state::{DisplayedState, EncodedState};
pub use stats::EndpointStats;
pub use tables::TableReader;

use crate::Time;
use crate::transport::{Address, StreamState, Transmit};

/// The longest datagram that an endpoint writes, and so the least room that
/// [`Endpoint::poll_transmit`] needs.
pub const MAX_DATAGRAM_BYTES: usize = crate::connection::MAX_DATAGRAM_BYTES;

/// A server or a client as its sockets see it. It does no IO and reads no clock.
///
/// [`Udp`](crate::Udp) and the [simulator](crate::sim) drive any endpoint. So can an engine's own
/// socket:
///
/// ```
/// use sendtable::{Endpoint, MAX_DATAGRAM_BYTES, Time};
///
/// fn pump(endpoint: &mut impl Endpoint, socket: &std::net::UdpSocket, now: Time) {
///     let mut buffer = [0; MAX_DATAGRAM_BYTES];
///     while let Ok((len, from)) = socket.recv_from(&mut buffer) {
///         endpoint.handle_datagram(now, from.into(), &mut buffer[..len]);
///     }
///     while let Some(transmit) = endpoint.poll_transmit(now, &mut buffer) {
///         if let Some(to) = transmit.to.socket_addr() {
///             // A failed send is one more lost packet.
///             let _ = socket.send_to(&buffer[..transmit.len], to);
///         }
///     }
/// }
/// ```
///
/// `Browser`, and `Tcp` for a redirect's URL, use more of a client than these methods. Give them
/// the client itself, and not a type of your own that wraps it.
pub trait Endpoint {
    /// Takes any datagram that has arrived, and may overwrite it. One that is of no use is counted
    /// in the endpoint's [`EndpointStats`].
    fn handle_datagram(&mut self, now: Time, from: Address, datagram: &mut [u8]);

    /// Runs the timers and writes the next datagram to send. Call it until it gives `None`.
    ///
    /// # Panics
    ///
    /// If `buffer` is shorter than [`MAX_DATAGRAM_BYTES`].
    fn poll_transmit(&mut self, now: Time, buffer: &mut [u8]) -> Option<Transmit>;

    /// When [`poll_transmit`](Self::poll_transmit) next has work, if nothing else happens first.
    /// A time in the past means at once.
    fn next_deadline(&self) -> Option<Time>;

    /// Takes the new state of the stream behind an address. Datagram carriers need not call it.
    fn handle_stream(&mut self, address: Address, state: StreamState) {
        let _ = (address, state);
    }

    /// Has a client that is dialling `from` start its handshake again at `to`.
    #[doc(hidden)]
    fn redial(&mut self, from: Address, to: Address) {
        let _ = (from, to);
    }

    /// Whether a session, or a client that waits for the game's decision, needs this address.
    /// A carrier closes the streams that are not needed.
    fn uses(&self, address: Address) -> bool {
        let _ = address;
        true
    }

    /// The [URL](crate::Redirect::with_url) of the redirect that a client followed last, for a
    /// carrier that dials URLs and not addresses.
    #[doc(hidden)]
    fn redirect_url(&self) -> Option<String> {
        None
    }
}

#[inline]
#[track_caller]
fn check_buffer(buffer: &[u8]) {
    assert!(buffer.len() >= MAX_DATAGRAM_BYTES, "poll_transmit needs MAX_DATAGRAM_BYTES of room");
}
