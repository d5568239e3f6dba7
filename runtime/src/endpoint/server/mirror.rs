//! Following another server under its ids, entries, levels and ticks, as a relay does.

use super::ServerEndpoint;
use crate::replication::{
    EntityError, EntityKind, EntitySlot, Level, LevelError, TableError, TableId,
};
use crate::{EntityId, Tick};

impl ServerEndpoint {
    /// Renumbers the present tick. It never goes back.
    pub(crate) fn skip_to_tick(&mut self, tick: Tick) {
        self.world.skip_to_tick(tick.0);
    }

    /// Whether a tick would have to end for peers to hear of some change.
    pub(crate) fn has_unpublished_changes(&self) -> bool {
        self.world.has_unpublished_changes()
    }

    /// Lets peers join while no tick ends. There must be no unpublished changes.
    pub(crate) fn repeat_tick(&mut self) {
        self.world.repeat_tick();
        self.slots.wake_all();
    }

    /// Peers hear of the new rate with their next level.
    pub(crate) fn set_tick_rate(&mut self, tick_rate: u32) {
        self.world.set_tick_rate(tick_rate);
    }

    /// Changes to a level with a given number.
    pub(crate) fn start_level(&mut self, level: Level) -> Result<(), LevelError> {
        self.world.start_level(level)
    }

    /// Spawns under a given id, in place of whatever has its slot.
    pub(crate) fn spawn_as(
        &mut self,
        id: EntityId,
        kind: EntityKind,
        fields: &[u8],
    ) -> Result<(), EntityError> {
        self.world.spawn_as(id, kind, fields)
    }

    /// The slot of the root of an entity's family.
    pub(crate) fn family(&self, id: EntityId) -> Option<EntitySlot> {
        self.world.family(id)
    }

    /// Detaches whatever has the slot of `id` from its parent, and its children from it.
    pub(crate) fn isolate(&mut self, id: EntityId) {
        self.world.isolate(EntitySlot::of(id));
    }

    /// Adds an entry at a given index, or replaces the encoded data of the one that is there.
    pub(crate) fn put_entry(
        &mut self,
        table: TableId,
        index: u32,
        text: &str,
        data: &[u8],
    ) -> Result<(), TableError> {
        self.world.put_entry(table.key(index), text, data)
    }
}
