//! The simulator's faults in front of a real carrier.

use std::io;

use super::{Conditions, Link};
use crate::{Address, Carrier, CarrierKind, Endpoint, StreamState, Time, Transmit};

/// A [`Carrier`] with simulated conditions in each direction, for playtests.
///
/// A delay of 75 ms adds 150 ms to the round trip. Datagrams move when `receive` or `send` is
/// called, so delays round up to those calls. All of a server's peers share one link each way. A
/// stream cannot lose or reorder, so it gets only the delay and jitter.
///
/// ```
/// use std::time::Duration;
/// use sendtable::Udp;
/// use sendtable::sim::{Conditions, Impaired};
///
/// let far_away = Conditions::default().delay(Duration::from_millis(75)).loss(0.1);
/// let socket = Impaired::new(Udp::bind("127.0.0.1:0")?, far_away, 1);
/// # Ok::<(), std::io::Error>(())
/// ```
#[derive(Debug)]
pub struct Impaired<C> {
    carrier: C,
    incoming: Links,
    outgoing: Links,
}

#[derive(Debug)]
struct Links {
    datagrams: Link<Address>,
    /// An empty datagram stands for the end of its stream, which must not overtake the rest.
    streams: Link<Address>,
}

impl Links {
    fn new(conditions: Conditions, rng: &mut fastrand::Rng) -> Self {
        Self {
            datagrams: Link::labelled(conditions, rng.u64(..)),
            streams: Link::labelled(lossless(conditions), rng.u64(..)),
        }
    }

    fn send(&mut self, now: Time, address: Address, datagram: &[u8]) {
        let is_stream = address.carrier().is_stream();
        let link = if is_stream { &mut self.streams } else { &mut self.datagrams };
        link.send_labelled(now, address, datagram);
    }

    /// A closing travels as an empty datagram, on the link that loses nothing.
    fn close(&mut self, now: Time, address: Address) {
        self.streams.send_labelled(now, address, &[]);
    }

    fn receive(&mut self, now: Time) -> Option<(Address, Vec<u8>)> {
        let arrival = self.datagrams.receive_labelled(now);
        let arrival = arrival.or_else(|| self.streams.receive_labelled(now))?;
        Some((arrival.label, arrival.bytes))
    }
}

fn can_close(address: Address) -> bool {
    address.carrier().is_stream() || address.carrier() == CarrierKind::WebTransport
}

fn lossless(conditions: Conditions) -> Conditions {
    Conditions::default().delay(conditions.delay).jitter(conditions.jitter)
}

impl<C: Carrier> Impaired<C> {
    /// Puts `conditions` in front of `carrier`.
    pub fn new(carrier: C, conditions: Conditions, seed: u64) -> Self {
        let rng = &mut fastrand::Rng::with_seed(seed);
        Self {
            carrier,
            incoming: Links::new(conditions, rng),
            outgoing: Links::new(conditions, rng),
        }
    }

    /// Changes what happens to datagrams from here on.
    pub fn set_conditions(&mut self, conditions: Conditions) {
        for links in [&mut self.incoming, &mut self.outgoing] {
            links.datagrams.set_conditions(conditions);
            links.streams.set_conditions(lossless(conditions));
        }
    }

    /// The carrier behind it.
    pub fn get_ref(&self) -> &C {
        &self.carrier
    }

    fn intercept<'a>(
        &'a mut self,
        endpoint: &'a mut dyn Endpoint,
        now: Time,
    ) -> (&'a mut C, Interceptor<'a>) {
        let is_holding = self.outgoing.streams.next_deadline().is_some();
        (&mut self.carrier, Interceptor { endpoint, incoming: &mut self.incoming, now, is_holding })
    }
}

impl<C: Carrier> Carrier for Impaired<C> {
    fn carries(&self, to: Address) -> bool {
        self.carrier.carries(to)
    }

    fn receive(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        let (carrier, mut interceptor) = self.intercept(endpoint, now);
        carrier.receive(&mut interceptor, now)?;
        while let Some((from, mut datagram)) = self.incoming.receive(now) {
            if datagram.is_empty() && can_close(from) {
                endpoint.handle_stream(from, StreamState::Closed);
            } else {
                endpoint.handle_datagram(now, from, &mut datagram);
            }
        }
        Ok(())
    }

    fn transmit(&mut self, to: Address, datagram: &[u8], now: Time) -> StreamState {
        self.outgoing.send(now, to, datagram);
        StreamState::Ready
    }

    fn flush(&mut self, endpoint: &mut dyn Endpoint, now: Time) -> io::Result<()> {
        while let Some((to, datagram)) = self.outgoing.receive(now) {
            let (carrier, mut interceptor) = self.intercept(endpoint, now);
            let state = carrier.transmit(to, &datagram, now);
            if state != StreamState::Ready {
                interceptor.handle_stream(to, state);
            }
        }
        let (carrier, mut interceptor) = self.intercept(endpoint, now);
        carrier.flush(&mut interceptor, now)
    }
}

/// What the real carrier takes for the endpoint.
struct Interceptor<'a> {
    endpoint: &'a mut dyn Endpoint,
    incoming: &'a mut Links,
    now: Time,
    /// Whether datagrams for streams are still on their way out.
    is_holding: bool,
}

impl Endpoint for Interceptor<'_> {
    fn handle_datagram(&mut self, now: Time, from: Address, datagram: &mut [u8]) {
        self.incoming.send(now, from, datagram);
    }

    fn poll_transmit(&mut self, _: Time, _: &mut [u8]) -> Option<Transmit> {
        None
    }

    fn next_deadline(&self) -> Option<Time> {
        None
    }

    fn handle_stream(&mut self, address: Address, state: StreamState) {
        if state == StreamState::Closed {
            self.incoming.close(self.now, address);
        } else {
            self.endpoint.handle_stream(address, state);
        }
    }

    fn redial(&mut self, from: Address, to: Address) {
        self.endpoint.redial(from, to);
    }

    fn uses(&self, address: Address) -> bool {
        self.is_holding || self.endpoint.uses(address)
    }

    fn redirect_url(&self) -> Option<String> {
        self.endpoint.redirect_url()
    }
}
