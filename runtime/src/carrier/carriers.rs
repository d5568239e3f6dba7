//! Several carriers as one.

use std::sync::{Mutex, PoisonError};
use std::{fmt, io};

use super::Carrier;
use crate::sync::lock;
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
