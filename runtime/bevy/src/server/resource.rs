//! The server as a resource, and the systems that drive it.

use std::fmt;
use std::ops::{Deref, DerefMut};

use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Real, Time};
use sendtable::{Carrier, ConfigError, Protocol, Server, ServerConfig};

use crate::carrier::AnyCarrier;
use crate::clock::{now, timestep};
use crate::error::{Errors, NetError};

/// A [`Server`] with its carrier. Insert it to start serving. Removing or replacing it despawns
/// the entities that it has replicated.
///
/// Leave `poll_event` and `end_tick` to the plugin, and change entities through their components.
#[derive(Resource)]
pub struct NetServer<P: Protocol> {
    server: Server<P>,
    carrier: AnyCarrier,
}

impl<P: Protocol> NetServer<P> {
    /// A server with no peers. For several carriers, pass a [`Carriers`](sendtable::Carriers).
    pub fn new(
        config: ServerConfig,
        carrier: impl Carrier + Send + 'static,
    ) -> Result<Self, ConfigError> {
        Ok(Self { server: Server::new(config)?, carrier: AnyCarrier::new(carrier) })
    }
}

impl<P: Protocol> Deref for NetServer<P> {
    type Target = Server<P>;

    fn deref(&self) -> &Server<P> {
        &self.server
    }
}

impl<P: Protocol> DerefMut for NetServer<P> {
    fn deref_mut(&mut self) -> &mut Server<P> {
        &mut self.server
    }
}

impl<P: Protocol> fmt::Debug for NetServer<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.server.fmt(f)
    }
}

pub(super) fn send<P: Protocol>(
    mut server: If<ResMut<NetServer<P>>>,
    time: Res<Time<Real>>,
    mut errors: Errors,
) {
    let NetServer { server, carrier } = &mut **server;
    errors.check(carrier.get().send(server, now(&time)), NetError::Carrier);
}

pub(super) fn receive<P: Protocol>(
    mut server: If<ResMut<NetServer<P>>>,
    time: Res<Time<Real>>,
    mut errors: Errors,
) {
    let NetServer { server, carrier } = &mut **server;
    errors.check(carrier.get().receive(server, now(&time)), NetError::Carrier);
}

pub(super) fn set_timestep<P: Protocol>(
    server: If<Res<NetServer<P>>>,
    mut fixed: ResMut<Time<Fixed>>,
) {
    fixed.set_timestep(timestep(server.tick_rate()));
}

pub(super) fn end_tick<P: Protocol>(mut server: If<ResMut<NetServer<P>>>, time: Res<Time<Real>>) {
    server.end_tick(now(&time));
}

pub(super) fn close<P: Protocol>(mut server: If<ResMut<NetServer<P>>>) {
    server.disconnect_all("the server has quit");
}
