//! Several carriers as one.

use std::sync::{Mutex, PoisonError};
use std::{fmt, io};

use super::Carrier;
use crate::endpoint::lock;
use crate::{Address, Endpoint, StreamState, Time};

/// A set of carriers that serves one endpoint. Each datagram goes to the first that
/// [carries](Carrier::carries) its address.
///
/// ```
/// use sendtable::{Carriers, InProcess, Udp};
///
/// let (server_end, client_end) = InProcess::pair();
/// let carriers = Carriers::new().with(Udp::bind("127.0.0.1:0")?).with(server_end);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Default)]
pub struct Carriers(Vec<Member>);

/// The mutex makes the set `Sync`, as an engine's resource must be, without asking it of a carrier.
type Member = Mutex<Box<dyn Carrier + Send>>;

impl Carriers {
    /// An empty set.
    pub fn new() -> Self {
        Self::default()
    }

    /// Resolves a server's name, which may block, and has `client` try it over UDP and then, if
    /// that gets [no answer in time](crate::ClientConfig::fallback_after), over TCP.
    #[cfg(feature = "tcp")]
    pub fn connect<P: crate::Protocol>(
        server: impl std::net::ToSocketAddrs,
        client: &mut crate::Client<P>,
    ) -> io::Result<Self> {
        let sockets = super::bind::resolve(server)?;
        let udp = super::Udp::bind((std::net::Ipv6Addr::UNSPECIFIED, 0))?;
        client.connect_any(udp_then_tcp(&sockets));
        Ok(Self::new().with(udp).with(super::Tcp::dialer()))
    }

    /// The set with one more carrier.
    #[must_use]
    pub fn with(mut self, carrier: impl Carrier + Send + 'static) -> Self {
        self.add(carrier);
        self
    }

    /// Adds a carrier.
    pub fn add(&mut self, carrier: impl Carrier + Send + 'static) {
        self.0.push(Mutex::new(Box::new(carrier)));
    }

    fn members(&mut self) -> impl Iterator<Item = &mut Box<dyn Carrier + Send>> {
        self.0.iter_mut().map(|member| member.get_mut().unwrap_or_else(PoisonError::into_inner))
    }

    /// Calls every carrier, whatever the others do, and returns the first error.
    fn each(&mut self, mut call: impl FnMut(&mut dyn Carrier) -> io::Result<()>) -> io::Result<()> {
        let mut outcome = Ok(());
        for carrier in self.members() {
            outcome = outcome.and(call(carrier.as_mut()));
        }
        outcome
    }
}

/// Two addresses at a time, one of each family, so that a name with many gets to TCP before the
/// connect timeout.
#[cfg(feature = "tcp")]
fn udp_then_tcp(sockets: &[std::net::SocketAddr]) -> impl Iterator<Item = Address> {
    sockets.chunks(2).flat_map(|pair| {
        let pair = pair.iter().copied();
        pair.clone().map(Address::udp).chain(pair.map(Address::tcp))
    })
}

impl Carrier for Carriers {
    fn carries(&self, to: Address) -> bool {
        self.0.iter().any(|member| lock(member).carries(to))
    }

    fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        self.each(|carrier| carrier.receive(endpoint, now))
    }

    fn transmit(&mut self, to: Address, datagram: &[u8], now: Time) -> StreamState {
        let carrier = self.members().find(|carrier| carrier.carries(to));
        carrier.map_or(StreamState::Closed, |carrier| carrier.transmit(to, datagram, now))
    }

    fn flush(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        self.each(|carrier| carrier.flush(endpoint, now))
    }
}

impl fmt::Debug for Carriers {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Carriers").field("count", &self.0.len()).finish()
    }
}

#[cfg(all(test, feature = "tcp"))]
mod tests {
    use super::*;

    #[test]
    fn tcp_is_the_third_try_however_many_addresses_a_name_has() {
        let sockets: Vec<_> = (1..=12).map(|port| ([127, 0, 0, 1], port).into()).collect();
        let order: Vec<_> = udp_then_tcp(&sockets).collect();
        assert_eq!(order[..3], [sockets[0].into(), sockets[1].into(), Address::tcp(sockets[0])]);
        assert_eq!(order.len(), 24);
    }
}
