//! Tells a server's recordings about each tick.

use super::ServerWorld;
use super::store::StoredEntity;
use crate::EntityId;
use crate::replication::{Blending, EntitySlot, Observers, Viewer, WorldChange};

#[derive(Default)]
pub(super) struct ServerObservers {
    /// Those that know the world as of the last ended tick, when it had this level.
    current: Observers,
    level: u64,
    /// Those that have come since.
    new: Observers,
}

impl ServerWorld {
    /// Has `observers` hear of the whole world when this tick ends, and of its changes from then on.
    pub fn add_observers(&mut self, mut observers: Observers) {
        observers.advance(self.tick(), self.tick_rate());
        self.observers.new.append(&mut observers);
    }

    #[inline]
    pub fn notify_message(&mut self, message: &[u8]) {
        let (tick, tick_rate) = (self.tick(), self.tick_rate());
        if !self.observers.current.is_empty() {
            self.publish_named();
        }
        for observers in [&mut self.observers.current, &mut self.observers.new] {
            if !observers.is_empty() {
                observers.advance(tick, tick_rate);
                observers.change(WorldChange::Message(message));
            }
        }
    }

    /// Comes before the tick's changes are forgotten.
    pub(super) fn notify_tick(&mut self) {
        if self.observers.current.is_empty() && self.observers.new.is_empty() {
            return;
        }
        let ServerObservers { mut current, level, mut new } = std::mem::take(&mut self.observers);
        let (mut state, common) = (std::mem::take(&mut self.words), &self.common);
        if level != common.tables.level().number {
            new.append(&mut current);
        }
        if !current.is_empty() {
            current.advance(self.tick(), self.tick_rate());
            for (table, changes) in common.tables.ids().zip(&common.table_changes) {
                let indices = changes.added.iter().chain(changes.written.iter());
                let entries = indices.filter_map(|index| common.tables.change(table.key(index)));
                entries.for_each(|entry| current.change(entry));
            }
            for (id, entity) in &common.store.named_and_despawned {
                current.change(self.describe_entity(*id, entity, &mut state));
            }
            common
                .store
                .changed
                .iter()
                .for_each(|slot| current.change(self.describe_slot(slot, &mut state)));
        }
        if !new.is_empty() {
            new.advance(self.tick(), self.tick_rate());
            common.tables.describe(&mut |change| new.change(change));
            new.change(WorldChange::Loaded);
            common.store.slots().for_each(|slot| new.change(self.describe_slot(slot, &mut state)));
            new.change(WorldChange::Synced);
            current.append(&mut new);
        }
        self.observers = ServerObservers { current, level: common.tables.level().number, new };
        self.words = state;
    }

    fn describe_slot<'a>(&self, slot: EntitySlot, state: &'a mut Vec<u64>) -> WorldChange<'a> {
        let Some((generation, entity)) = self.common.store.at(slot) else {
            return WorldChange::Removed { slot, is_hidden: false };
        };
        self.describe_entity(slot.id(generation), entity, state)
    }

    fn describe_entity<'a>(
        &self,
        id: EntityId,
        entity: &StoredEntity,
        state: &'a mut Vec<u64>,
    ) -> WorldChange<'a> {
        let kind = entity.kind.untranslated();
        let class = self.common.current.class(kind);
        class.viewer_state(Viewer::Recorder, &entity.state, state);
        class.teleports.set(state, entity.teleports.into());
        WorldChange::State {
            id,
            kind,
            tick: self.tick(),
            state,
            blending: Blending { glide_ticks: entity.glide(), is_teleport: false },
        }
    }
}
