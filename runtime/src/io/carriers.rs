//! Several carriers as one.

use std::{fmt, io};

use super::Carrier;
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
pub struct Carriers(Vec<Box<dyn Carrier + Send + Sync>>);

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
        let over = |carrier: fn(_) -> Address| sockets.iter().copied().map(carrier);
        client.connect_any(over(Address::udp).chain(over(Address::tcp)));
        Ok(Self::new().with(udp).with(super::Tcp::dialer()))
    }

    /// The set with one more carrier.
    #[must_use]
    pub fn with(mut self, carrier: impl Carrier + Send + Sync + 'static) -> Self {
        self.add(carrier);
        self
    }

    /// Adds a carrier.
    pub fn add(&mut self, carrier: impl Carrier + Send + Sync + 'static) {
        self.0.push(Box::new(carrier));
    }

    /// Calls every carrier, whatever the others do, and returns the first error.
    fn each(&mut self, mut call: impl FnMut(&mut dyn Carrier) -> io::Result<()>) -> io::Result<()> {
        let mut outcome = Ok(());
        for carrier in &mut self.0 {
            outcome = outcome.and(call(carrier.as_mut()));
        }
        outcome
    }
}

impl Carrier for Carriers {
    fn carries(&self, to: Address) -> bool {
        self.0.iter().any(|carrier| carrier.carries(to))
    }

    fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        self.each(|carrier| carrier.receive(endpoint, now))
    }

    fn transmit(&mut self, to: Address, datagram: &[u8], now: Time) -> StreamState {
        let carrier = self.0.iter_mut().find(|carrier| carrier.carries(to));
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
