//! A client's events and messages as Bevy messages.

use bevy_ecs::prelude::*;
use sendtable::{ClientEvent, Protocol, SendError};

use crate::NetClient;
use crate::error::{Errors, NetError};

/// A change of the connection, a message from the server or any other event of the client. They
/// are one stream, so that they keep their order.
#[derive(Message)]
pub struct NetClientEvent<P: Protocol>(pub ClientEvent<P::FromServer>);

/// A message for the server. The plugin takes it out of Bevy's queue before the frame ends, and
/// reports a failure as [`NetError::Send`].
///
/// To have the result at once, send through the [`NetClient`].
#[derive(Message)]
pub struct ToServer<P: Protocol>(P::FromClient);

impl<P: Protocol> ToServer<P> {
    /// Wraps any message that a client may send.
    pub fn new(message: impl Into<P::FromClient>) -> Self {
        Self(message.into())
    }
}

pub(super) fn poll<P: Protocol>(
    mut client: If<ResMut<NetClient<P>>>,
    mut events: MessageWriter<NetClientEvent<P>>,
) {
    events.write_batch(std::iter::from_fn(|| client.poll_event()).map(NetClientEvent));
}

pub(super) fn send<P: Protocol>(
    mut client: Option<ResMut<NetClient<P>>>,
    mut queue: ResMut<Messages<ToServer<P>>>,
    mut errors: Errors,
) {
    for ToServer(message) in queue.drain() {
        let client = client.as_mut().ok_or(SendError::NotConnected);
        errors.check(client.and_then(|client| client.send(&message)), NetError::Send);
    }
}
