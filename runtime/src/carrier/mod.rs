//! What moves an endpoint's datagrams.

mod carriers;
mod in_process;

use std::io;

pub use carriers::Carriers;
pub use in_process::InProcess;

use crate::{Address, Endpoint, MAX_DATAGRAM_BYTES, StreamState, Time};

/// Something that moves datagrams between an [`Endpoint`] and its peers. Implement it to play over
/// a platform's relay, say; the handshake, encryption and channels all come with the endpoint.
///
/// No method may block. A carrier names its peers with [`Address::custom_datagram`], or with
/// [`Address::custom_stream`] if it loses nothing and keeps order.
///
/// ```
/// use std::sync::mpsc::{Receiver, SyncSender};
/// use sendtable::{Address, Carrier, CarrierKind, Endpoint, StreamState, Time};
///
/// /// Datagrams by account number.
/// struct Platform {
///     incoming: Receiver<(u128, Vec<u8>)>,
///     outgoing: SyncSender<(u128, Vec<u8>)>,
/// }
///
/// impl Carrier for Platform {
///     fn carries(&self, to: Address) -> bool {
///         to.carrier() == CarrierKind::CustomDatagram(0)
///     }
///
///     fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> std::io::Result<()> {
///         for (account, mut datagram) in self.incoming.try_iter() {
///             endpoint.handle_datagram(now, Address::custom_datagram(0, account), &mut datagram);
///         }
///         Ok(())
///     }
///
///     fn transmit(&mut self, to: Address, datagram: &[u8], _: Time) -> StreamState {
///         // With no room it is one more lost packet.
///         let _ = self.outgoing.try_send((to.peer_number().unwrap(), datagram.to_vec()));
///         StreamState::Ready
///     }
/// }
///
/// fn beside_udp(platform: Platform, udp: sendtable::Udp) -> sendtable::Carriers {
///     sendtable::Carriers::new().with(udp).with(platform)
/// }
/// ```
pub trait Carrier {
    /// Whether datagrams for `to` are this carrier's to send.
    fn carries(&self, to: Address) -> bool;

    /// Gives `endpoint` the datagrams that have arrived, and any
    /// [news of streams](Endpoint::handle_stream).
    ///
    /// An error means that the carrier itself has failed, never that one peer has.
    fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()>;

    /// Sends or buffers one datagram for an address that it [`carries`](Self::carries), and
    /// returns the state of the stream afterwards. A datagram carrier always returns `Ready`.
    ///
    /// A carrier that returns `Blocked` must keep the datagram, and later tell the endpoint `Ready`.
    fn transmit(&mut self, to: Address, datagram: &[u8], now: Time) -> StreamState;

    /// Sends what [`transmit`](Self::transmit) has buffered.
    fn flush(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        let _ = (endpoint, now);
        Ok(())
    }

    /// Transmits all that `endpoint` has to send, and flushes.
    ///
    /// An address that this carrier does not carry counts as closed, so an endpoint with several
    /// carriers needs them in one [`Carriers`](crate::Carriers).
    fn send(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        while let Some(crate::Transmit { to, len }) = endpoint.poll_transmit(now, &mut buffer) {
            let state = if self.carries(to) {
                self.transmit(to, &buffer[..len], now)
            } else {
                tracing::warn!(%to, "no carrier for this address");
                StreamState::Closed
            };
            if state != StreamState::Ready {
                endpoint.handle_stream(to, state);
            }
        }
        self.flush(endpoint, now)
    }
}
