//! Spawning, changing and reading a server's entities.

use std::any::Any;

use super::{PeerId, ServerEndpoint};
use crate::endpoint::EncodedState;
use crate::replication::{EntityError, EntityKind, ReadBuffers};
use crate::{EncodeError, EntityId};

impl ServerEndpoint {
    /// Adds an entity with these encoded fields.
    pub fn spawn(&mut self, kind: EntityKind, fields: &[u8]) -> Result<EntityId, EntityError> {
        self.world.spawn(kind, fields)
    }

    /// Adds the entity that a peer expects one of its inputs to spawn.
    pub fn spawn_for(
        &mut self,
        peer: PeerId,
        input: u64,
        kind: EntityKind,
        fields: &[u8],
    ) -> Result<EntityId, EntityError> {
        self.world.spawn_for(self.slot(peer)?, input, kind, fields)
    }

    /// Replaces the state of an entity of this kind.
    #[inline]
    pub fn set(
        &mut self,
        id: EntityId,
        kind: EntityKind,
        fields: &[u8],
    ) -> Result<(), EntityError> {
        self.world.set(id, kind, fields)
    }

    /// Stands in for a [`set`](Self::set) whose state could not be encoded: raises the
    /// `InvalidEntity` event if that is due, and returns the call's error.
    #[cold]
    pub fn reject_state(
        &mut self,
        id: EntityId,
        kind: EntityKind,
        error: EncodeError,
    ) -> EntityError {
        if self.kind(id) == Some(kind) {
            self.world.refuse(id, error.into())
        } else {
            EntityError::Gone
        }
    }

    /// An entity's last valid state, quantised, with its private fields.
    pub fn get<T>(
        &self,
        id: EntityId,
        decode: impl FnOnce(EncodedState<'_>) -> Option<T>,
    ) -> Option<T> {
        ReadBuffers::with(|buffers| {
            let (kind, fields) = self.world.entity(id, buffers)?;
            decode(EncodedState { kind, tick: self.tick(), fields })
        })
    }

    /// Keeps a value of the caller's with an entity until that is despawned. `Server` keeps the
    /// game's own value here, which is not quantised.
    #[inline]
    pub fn set_user_data<T: Any + Send + Sync>(
        &mut self,
        id: EntityId,
        data: T,
    ) -> Result<(), EntityError> {
        let kept = &mut self.world.entity_mut(id)?.user_data;
        match kept.as_mut().and_then(|kept| kept.downcast_mut()) {
            Some(kept) => *kept = data,
            None => *kept = Some(Box::new(data)),
        }
        Ok(())
    }

    /// What [`set_user_data`](Self::set_user_data) kept, if it is a `T`.
    #[inline]
    pub fn user_data<T: Any>(&self, id: EntityId) -> Option<&T> {
        self.world.entities().get(id)?.user_data.as_ref()?.downcast_ref()
    }

    /// Makes an entity part of another's family.
    pub fn attach(&mut self, child: EntityId, parent: EntityId) -> Result<(), EntityError> {
        self.world.attach(child, parent)
    }

    /// Takes an entity from its parent.
    pub fn detach(&mut self, child: EntityId) -> Result<(), EntityError> {
        self.world.detach(child)
    }

    /// What an entity is attached to.
    pub fn parent(&self, child: EntityId) -> Option<EntityId> {
        self.world.parent(child)
    }

    /// Removes an entity, with all that are attached to it.
    pub fn despawn(&mut self, id: EntityId) -> Result<(), EntityError> {
        self.world.despawn(id)
    }

    /// An entity's kind, if it exists.
    pub fn kind(&self, id: EntityId) -> Option<EntityKind> {
        self.world.entities().get(id).map(|entity| entity.kind)
    }

    /// Whether an entity exists.
    pub fn contains(&self, id: EntityId) -> bool {
        self.kind(id).is_some()
    }

    /// The id of every entity of one kind.
    pub fn ids(&self, kind: EntityKind) -> impl Iterator<Item = EntityId> {
        self.world.entities().of_kind(kind).map(|(id, _)| id)
    }

    /// Every entity of one kind that `decode` accepts.
    pub fn entities<T>(
        &self,
        kind: EntityKind,
        mut decode: impl FnMut(EncodedState<'_>) -> Option<T>,
    ) -> impl Iterator<Item = (EntityId, T)> {
        self.ids(kind).filter_map(move |id| Some((id, self.get(id, &mut decode)?)))
    }

    /// Marks this tick's change of an entity as a jump.
    pub fn teleport(&mut self, id: EntityId) -> Result<(), EntityError> {
        self.world.teleport(id)
    }

    /// Publishes an entity's changes at most once in this many ticks.
    pub fn set_update_interval(&mut self, id: EntityId, ticks: u32) -> Result<(), EntityError> {
        self.world.set_update_interval(id, ticks)
    }

    /// Has clients spread each of an entity's changes over up to this many ticks.
    pub fn set_glide(&mut self, id: EntityId, ticks: u32) -> Result<(), EntityError> {
        self.world.set_glide(id, ticks)
    }

    /// Gives an entity to a peer, or to nobody.
    pub fn set_owner(&mut self, id: EntityId, owner: Option<PeerId>) -> Result<(), EntityError> {
        let owner = owner.map(|peer| self.slot(peer)).transpose()?;
        self.world.set_owner(id, owner)
    }

    /// An entity's owner.
    pub fn owner(&self, id: EntityId) -> Option<PeerId> {
        self.slots.seat_holder(self.world.owner(id)?)
    }
}
