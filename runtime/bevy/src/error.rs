//! What the plugins do with a failure.

use std::io;

use bevy_ecs::entity::EntityHashSet;
use bevy_ecs::prelude::*;
use bevy_ecs::system::SystemParam;
use sendtable::{EntityError, InputError, SendError};

/// Something that a plugin could not do. Each is logged through `tracing`, and written as a Bevy
/// message. The `App` goes on.
#[derive(Debug, Message, thiserror::Error)]
#[non_exhaustive]
pub enum NetError {
    /// The carrier itself has failed, and not just one peer.
    #[error("the carrier has failed: {0}")]
    Carrier(io::Error),
    /// A [`ToClients`](crate::ToClients) or a [`ToServer`](crate::ToServer) was not sent.
    #[error("a message was not sent: {0}")]
    Send(SendError),
    /// The [`CurrentInput`](crate::CurrentInput) was not sent in one step.
    #[error("an input was not sent: {0}")]
    Input(InputError),
    /// The server refused an entity's spawn, state, owner or parent. A run of refusals is reported
    /// once.
    #[error("entity {entity} was not replicated as it is: {error}")]
    Entity {
        /// The Bevy entity.
        entity: Entity,
        /// Why.
        error: EntityError,
    },
    /// An entity has components of two replicated kinds. Only one of them is replicated.
    #[error("entity {0} has two replicated components; move one of them to a child")]
    TwoKinds(Entity),
    /// An entity was given the [`NetId`](crate::NetId) of another, and has lost it again.
    #[error("entity {0} was given the `NetId` of another entity")]
    DuplicateId(Entity),
}

impl NetError {
    pub(crate) fn logged(self) -> Self {
        tracing::error!("{self}");
        self
    }
}

#[derive(SystemParam)]
pub(crate) struct Errors<'w> {
    writer: MessageWriter<'w, NetError>,
}

impl Errors<'_> {
    pub fn report(&mut self, error: NetError) {
        self.writer.write(error.logged());
    }

    pub fn check<T, E>(&mut self, result: Result<T, E>, wrap: impl FnOnce(E) -> NetError) {
        if let Err(error) = result {
            self.report(wrap(error));
        }
    }
}

/// The entities for which something keeps failing, so that it is not reported in every tick.
#[derive(Default)]
pub(crate) struct Failing {
    before: EntityHashSet,
    now: EntityHashSet,
}

impl Failing {
    pub fn begin_tick(&mut self) {
        std::mem::swap(&mut self.before, &mut self.now);
        self.now.clear();
    }

    /// Notes a failure, and says whether it begins a run.
    pub fn insert(&mut self, entity: Entity) -> bool {
        self.now.insert(entity);
        !self.before.contains(&entity)
    }

    pub fn failed_last_tick(&self, entity: Entity) -> bool {
        !self.before.is_empty() && self.before.contains(&entity)
    }
}
