//! Reading a client's entities, in their newest states or as this frame shows them.

use super::ClientWorld;
use super::entity::{ClientEntity, ShownEntity};
use crate::EntityId;
use crate::replication::{Blend, EntityKind, ReadBuffers};

/// A display time at which every entity is in its newest state.
const NEWEST: u64 = u64::MAX;

impl ClientWorld {
    /// Every entity's id and kind.
    pub fn entities(&self) -> impl Iterator<Item = (EntityId, EntityKind)> {
        self.entities.iter()
    }

    pub fn kind(&self, id: EntityId) -> Option<EntityKind> {
        self.entities.get(id).map(|(kind, _)| kind)
    }

    pub fn owns(&self, id: EntityId) -> bool {
        self.entities.get(id).is_some_and(|(_, entity)| self.entities.is_owned(entity))
    }

    /// An entity's kind, and the tick and encoded fields of its newest state.
    pub fn encode_newest<'a>(
        &self,
        id: EntityId,
        buffers: &'a mut ReadBuffers,
    ) -> Option<(EntityKind, u64, &'a [u8])> {
        let ((kind, entity), version) = (self.entities.get(id)?, self.entities.version());
        let (tick, state) = entity.history.newest()?;
        version.upgrade_entity(entity.kind, state, &mut buffers.scratch, &mut buffers.bytes[0])?;
        Some((kind, tick, &buffers.bytes[0]))
    }

    /// An entity's kind and encoded fields as of the last frame, or the newest before any frame.
    pub fn encode_shown<'a>(
        &self,
        id: EntityId,
        buffers: &'a mut ReadBuffers,
    ) -> Option<(EntityKind, Blend<&'a [u8]>)> {
        let (kind, entity, blend) = self.blend(id)?;
        Some((kind, self.entities.version().upgrade_blend(entity.kind, blend, buffers)?))
    }

    /// What [`Self::encode_newest`] would encode.
    #[inline]
    pub fn newest(&self, id: EntityId) -> Option<ShownEntity<'_>> {
        let (kind, entity) = self.entities.get(id)?;
        let (tick, from) = entity.history.newest()?;
        let blend = Blend { from, tick, toward: None, toward_tick: 0 };
        Some(ShownEntity::new(kind, entity, self.entities.version(), blend))
    }

    /// What [`Self::encode_shown`] would encode.
    #[inline]
    pub fn shown(&self, id: EntityId) -> Option<ShownEntity<'_>> {
        let (kind, entity, blend) = self.blend(id)?;
        Some(ShownEntity::new(kind, entity, self.entities.version(), blend))
    }

    #[inline]
    fn blend(&self, id: EntityId) -> Option<(EntityKind, &ClientEntity, Blend<&[u64]>)> {
        let (kind, entity, time) = self.on_screen(id)?;
        let extrapolates = time != NEWEST && !self.settings.max_extrapolation.is_zero();
        let states =
            entity.states(self.entities.version(), extrapolates.then_some(self.displayed_snapshot));
        Some((kind, entity, states.at(time)?))
    }

    /// Whether an entity is on screen in this frame.
    pub fn is_displayed(&self, id: EntityId) -> bool {
        self.on_screen(id).is_some()
    }

    /// The stay of an entity that this frame shows, and the time at which it does. The handler of
    /// a timed message also gets the last state of a target that has just left the screen.
    fn on_screen(&self, id: EntityId) -> Option<(EntityKind, &ClientEntity, u64)> {
        let time = self.view_time.map_or(NEWEST, |view_time| view_time.time);
        let named_at = self.messages.handled_tick(id);
        match named_at.and_then(|tick| self.entities.ended_stay(id, tick, time)) {
            Some((kind, entity)) => Some((kind, entity, NEWEST)),
            None => self.entities.displayed(id, time).map(|(kind, entity)| (kind, entity, time)),
        }
    }
}
