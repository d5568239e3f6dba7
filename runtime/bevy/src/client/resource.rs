//! The client as a resource, and the systems that drive it.

use std::fmt;
use std::ops::{Deref, DerefMut};

use bevy_ecs::prelude::*;
use bevy_time::{Real, Time};
use sendtable::{Carrier, Client, ClientConfig, ConfigError, Frame, Protocol, Timeline};

use crate::carrier::AnyCarrier;
use crate::clock::now;
use crate::error::{Errors, NetError};

/// A [`Client`] with its carrier. Insert it and call [`connect`](Client::connect), in either
/// order. Removing it despawns the replicated entities.
///
/// Leave `poll_event` and `begin_frame` to the plugin.
#[derive(Resource)]
pub struct NetClient<P: Protocol> {
    client: Client<P>,
    carrier: AnyCarrier,
    frame: Option<Frame>,
}

impl<P: Protocol> NetClient<P> {
    /// A client that is not connected. It is on [`Timeline::Display`], whatever `config` says.
    pub fn new(
        config: ClientConfig,
        carrier: impl Carrier + Send + 'static,
    ) -> Result<Self, ConfigError> {
        let client = Client::new(config.timeline(Timeline::Display))?;
        Ok(Self { client, carrier: AnyCarrier::new(carrier), frame: None })
    }

    /// Replaces the carrier, for instance with what [`Udp::connect`](sendtable::Udp::connect) gave.
    pub fn set_carrier(&mut self, carrier: impl Carrier + Send + 'static) {
        self.carrier = AnyCarrier::new(carrier);
    }

    /// This frame, while the client is connected and follows the server's clock.
    pub fn frame(&self) -> Option<Frame> {
        self.frame
    }
}

impl<P: Protocol> Deref for NetClient<P> {
    type Target = Client<P>;

    fn deref(&self) -> &Client<P> {
        &self.client
    }
}

impl<P: Protocol> DerefMut for NetClient<P> {
    fn deref_mut(&mut self) -> &mut Client<P> {
        &mut self.client
    }
}

impl<P: Protocol> fmt::Debug for NetClient<P> {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.client.fmt(f)
    }
}

pub(super) fn send<P: Protocol>(
    mut client: If<ResMut<NetClient<P>>>,
    time: Res<Time<Real>>,
    mut errors: Errors,
) {
    let NetClient { client, carrier, .. } = &mut **client;
    errors.check(carrier.get().send(client, now(&time)), NetError::Carrier);
}

pub(super) fn receive<P: Protocol>(
    mut client: If<ResMut<NetClient<P>>>,
    time: Res<Time<Real>>,
    mut errors: Errors,
) {
    let (NetClient { client, carrier, frame }, now) = (&mut **client, now(&time));
    errors.check(carrier.get().receive(client, now), NetError::Carrier);
    let next = client.begin_frame(now);
    *frame = (client.is_connected() && client.server_time(now).is_some()).then_some(next);
}

pub(super) fn close<P: Protocol>(mut client: If<ResMut<NetClient<P>>>) {
    client.disconnect("the client has quit");
}
