//! A service thread's hold on the endpoint of a typed server or client.

use std::sync::atomic::Ordering;
use std::sync::{Arc, Mutex};
use std::time::Duration;

use super::cell::Shared;
use super::{Client, Server};
use crate::Time;
use crate::endpoint::{ClientEndpoint, Endpoint, ServerEndpoint};
use crate::sync::lock;
use crate::transport::{Address, StreamState, Transmit};

/// What a [`Service`](crate::Service) can drive: a [`Server`] or a [`Client`].
pub trait Serviceable: sealed::Share {}

impl<P> Serviceable for Server<P> {}
impl<P> Serviceable for Client<P> {}

pub(crate) mod sealed {
    /// A thread's hold on an endpoint.
    pub struct Handle(pub(crate) Box<dyn super::Driven + Send>);

    pub trait Share {
        /// `None` if a service drives it already.
        fn share(&mut self) -> Option<Handle>;
    }
}

impl<P> sealed::Share for Server<P> {
    fn share(&mut self) -> Option<sealed::Handle> {
        Some(sealed::Handle(Box::new(Locked(self.endpoint.share()?))))
    }
}

impl<P> sealed::Share for Client<P> {
    fn share(&mut self) -> Option<sealed::Handle> {
        Some(sealed::Handle(Box::new(Locked(self.endpoint.share()?))))
    }
}

/// What the thread needs of an endpoint beyond its datagrams.
pub(crate) trait Driven: Endpoint {
    /// Returns how long the connections may linger.
    fn close_all(&mut self, reason: &str) -> Duration;
    fn is_drained(&self) -> bool;
    /// Whether the game has changed anything since the last call.
    fn take_activity(&mut self) -> bool;
}

/// Locks for each call, so that the game never waits for a system call.
struct Locked<E>(Arc<Shared<E>>);

impl<E> Locked<E> {
    fn endpoint(&self) -> &Mutex<E> {
        &self.0.endpoint
    }
}

impl<E: Endpoint> Endpoint for Locked<E> {
    fn handle_datagram(&mut self, now: Time, from: Address, datagram: &mut [u8]) {
        lock(self.endpoint()).handle_datagram(now, from, datagram);
    }

    fn poll_transmit(&mut self, now: Time, buffer: &mut [u8]) -> Option<Transmit> {
        lock(self.endpoint()).poll_transmit(now, buffer)
    }

    fn next_deadline(&self) -> Option<Time> {
        lock(self.endpoint()).next_deadline()
    }

    fn handle_stream(&mut self, address: Address, state: StreamState) {
        lock(self.endpoint()).handle_stream(address, state);
    }

    fn uses(&self, address: Address) -> bool {
        lock(self.endpoint()).uses(address)
    }

    fn redirect_url(&self) -> Option<String> {
        lock(self.endpoint()).redirect_url()
    }
}

impl Driven for Locked<ServerEndpoint> {
    fn close_all(&mut self, reason: &str) -> Duration {
        let mut server = lock(self.endpoint());
        server.disconnect_all(reason);
        server.close_linger()
    }

    fn is_drained(&self) -> bool {
        lock(self.endpoint()).is_drained()
    }

    fn take_activity(&mut self) -> bool {
        self.0.is_active.swap(false, Ordering::Relaxed)
    }
}

impl Driven for Locked<ClientEndpoint> {
    fn close_all(&mut self, reason: &str) -> Duration {
        let mut client = lock(self.endpoint());
        client.disconnect(reason);
        client.close_linger()
    }

    fn is_drained(&self) -> bool {
        lock(self.endpoint()).is_drained()
    }

    fn take_activity(&mut self) -> bool {
        self.0.is_active.swap(false, Ordering::Relaxed)
    }
}
