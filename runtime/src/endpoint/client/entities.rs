//! Reading a client's entities.

use super::ClientEndpoint;
use crate::endpoint::{DisplayedState, EncodedState};
use crate::replication::{EntityKind, ReadBuffers};
use crate::{EntityId, Tick};

impl ClientEndpoint {
    /// An entity's kind, if the client has it.
    pub fn kind(&self, id: EntityId) -> Option<EntityKind> {
        self.world.kind(id)
    }

    /// Whether the client has an entity.
    pub fn contains(&self, id: EntityId) -> bool {
        self.kind(id).is_some()
    }

    /// The id of every entity of one kind.
    pub fn ids(&self, kind: EntityKind) -> impl Iterator<Item = EntityId> {
        self.world.entities().filter(move |&(_, each)| each == kind).map(|(id, _)| id)
    }

    /// Whether this client is an entity's owner.
    pub fn owns(&self, id: EntityId) -> bool {
        self.world.owns(id)
    }

    /// The id of every entity of one kind that this client owns.
    pub fn owned(&self, kind: EntityKind) -> impl Iterator<Item = EntityId> {
        self.ids(kind).filter(|&id| self.owns(id))
    }

    /// An entity's newest state, with its tick. Its values are whatever the server sent.
    pub fn get<T>(
        &self,
        id: EntityId,
        decode: impl FnOnce(EncodedState<'_>) -> Option<T>,
    ) -> Option<T> {
        ReadBuffers::with(|buffers| {
            let (kind, tick, fields) = self.world.encode_newest(id, buffers)?;
            decode(EncodedState { kind, tick: Tick(tick), fields })
        })
    }

    /// The newest state of every entity of one kind that `decode` accepts.
    pub fn entities<T>(
        &self,
        kind: EntityKind,
        mut decode: impl FnMut(EncodedState<'_>) -> Option<T>,
    ) -> impl Iterator<Item = (EntityId, T)> {
        self.ids(kind).filter_map(move |id| Some((id, self.get(id, &mut decode)?)))
    }

    /// An entity at the display time of this frame. If `decode` refuses that, it is shown the
    /// newest state instead.
    pub fn interpolated<T>(
        &self,
        id: EntityId,
        mut decode: impl FnMut(DisplayedState<'_>) -> Option<T>,
    ) -> Option<T> {
        let displayed = ReadBuffers::with(|buffers| {
            let (kind, blend) = self.world.encode_shown(id, buffers)?;
            decode(DisplayedState::new(kind, blend))
        });
        displayed.or_else(|| {
            self.world.is_displayed(id).then_some(())?;
            self.get(id, |EncodedState { kind, tick, fields }| {
                decode(DisplayedState { kind, tick, from: fields, to: None, fraction: 0.0 })
            })
        })
    }

    /// Every entity of one kind, [interpolated](Self::interpolated).
    pub fn interpolated_all<T>(
        &self,
        kind: EntityKind,
        mut decode: impl FnMut(DisplayedState<'_>) -> Option<T>,
    ) -> impl Iterator<Item = (EntityId, T)> {
        self.ids(kind).filter_map(move |id| Some((id, self.interpolated(id, &mut decode)?)))
    }
}
