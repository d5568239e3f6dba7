//! A server's events and messages as Bevy messages.

use bevy_ecs::prelude::*;
use sendtable::{PeerId, Protocol, SendError, ServerEvent};

use crate::NetServer;
use crate::error::{Errors, NetError};

/// A join, a leave, a client's message or any other event of the server. They are one stream, so
/// that they keep their order.
#[derive(Message)]
pub struct NetServerEvent<P: Protocol>(pub ServerEvent<P::FromClient>);

/// A message for clients. The plugin takes it out of Bevy's queue before the tick or the frame
/// ends, and reports a failure as [`NetError::Send`].
///
/// To have the result at once, or other recipients, send through the [`NetServer`].
#[derive(Message)]
pub struct ToClients<P: Protocol> {
    recipients: Recipients,
    message: P::FromServer,
}

enum Recipients {
    One(PeerId),
    All,
    AllExcept(PeerId),
}

impl<P: Protocol> ToClients<P> {
    /// For one peer.
    pub fn one(peer: PeerId, message: impl Into<P::FromServer>) -> Self {
        Self { recipients: Recipients::One(peer), message: message.into() }
    }

    /// For every peer.
    pub fn all(message: impl Into<P::FromServer>) -> Self {
        Self { recipients: Recipients::All, message: message.into() }
    }

    /// For every peer but one.
    pub fn all_except(peer: PeerId, message: impl Into<P::FromServer>) -> Self {
        Self { recipients: Recipients::AllExcept(peer), message: message.into() }
    }
}

pub(super) fn poll<P: Protocol>(
    mut server: If<ResMut<NetServer<P>>>,
    mut events: MessageWriter<NetServerEvent<P>>,
) {
    events.write_batch(std::iter::from_fn(|| server.poll_event()).map(NetServerEvent));
}

/// Drains the queue, because it runs in several schedules, and a reader in each would send again.
pub(super) fn send<P: Protocol>(
    mut server: Option<ResMut<NetServer<P>>>,
    mut queue: ResMut<Messages<ToClients<P>>>,
    mut errors: Errors,
) {
    for ToClients { recipients, message } in queue.drain() {
        let result = match (&mut server, recipients) {
            (None, _) => Err(SendError::NotConnected),
            (Some(server), Recipients::One(peer)) => server.send(peer, &message),
            (Some(server), Recipients::All) => server.broadcast(&message).map(drop),
            (Some(server), Recipients::AllExcept(peer)) => {
                server.broadcast_except(peer, &message).map(drop)
            }
        };
        errors.check(result, NetError::Send);
    }
}
