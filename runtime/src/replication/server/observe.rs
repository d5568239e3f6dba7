//! Tells a server's recordings about each tick.

use super::ServerWorld;
use super::store::StoredEntity;
use crate::EntityId;
use crate::replication::{
    Blending, EntitySlot, Exposure, GroupId, Observers, Recipient, WorldChange,
};

#[derive(Default)]
pub(super) struct ServerObservers {
    /// Those that know the world as of the last ended tick, when it had this level.
    current: Observers,
    level: u64,
    /// Those that have come since.
    new: Observers,
    /// Whether `current` know which groups see what. Nothing is said of that before the first group.
    has_exposures: bool,
}

/// Who a recorded message was sent to.
#[derive(Clone, Copy)]
pub(crate) enum Recipients {
    All,
    ViewersOf(EntityId),
    Group(GroupId),
}

impl ServerWorld {
    /// Has `observers` hear of the whole world when this tick ends, and of its changes from then on.
    pub fn add_observers(&mut self, mut observers: Observers) {
        observers.advance(self.tick(), self.tick_rate());
        self.observers.new.append(&mut observers);
    }

    #[inline]
    pub fn notify_message(&mut self, message: &[u8], recipients: Recipients) {
        if self.observers.current.is_empty() && self.observers.new.is_empty() {
            return;
        }
        let (tick, tick_rate) = (self.tick(), self.tick_rate());
        let mut exposure = Exposure::PUBLIC.clone();
        match recipients {
            Recipients::ViewersOf(id) if self.common.interest.has_had_groups() => {
                self.common.exposure(EntitySlot::of(id), &mut exposure);
                exposure.team = None;
            }
            Recipients::Group(group) => {
                exposure =
                    Exposure { is_public: false, exceptions: vec![group], team: Some(group) };
            }
            _ => {}
        }
        if !self.observers.current.is_empty() {
            self.publish_named();
        }
        for observers in [&mut self.observers.current, &mut self.observers.new] {
            if !observers.is_empty() {
                observers.advance(tick, tick_rate);
                observers.change(WorldChange::Exposure { slot: None, exposure: &exposure });
                observers.change(WorldChange::Message(message));
            }
        }
    }

    /// Comes before the tick's changes are forgotten.
    pub(super) fn notify_tick(&mut self) {
        if self.observers.current.is_empty() && self.observers.new.is_empty() {
            return;
        }
        let ServerObservers { mut current, level, mut new, has_exposures } =
            std::mem::take(&mut self.observers);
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
            if has_exposures {
                let touched =
                    common.store.touched.iter().chain(common.interest.touched_for_groups());
                self.describe_exposures(touched, &mut current);
            } else {
                self.describe_exposures(common.store.occupied.iter(), &mut current);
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
            self.describe_exposures(common.store.occupied.iter(), &mut new);
            common
                .store
                .occupied
                .iter()
                .for_each(|slot| new.change(self.describe_slot(slot, &mut state)));
            new.change(WorldChange::Synced);
            current.append(&mut new);
        }
        let (level, has_exposures) =
            (common.tables.level().number, common.interest.has_had_groups());
        self.observers = ServerObservers { current, level, new, has_exposures };
        self.words = state;
    }

    fn describe_exposures(
        &self,
        slots: impl Iterator<Item = EntitySlot>,
        observers: &mut Observers,
    ) {
        let (common, mut exposure) = (&self.common, Exposure::PUBLIC.clone());
        for slot in slots.take_while(|_| common.interest.has_had_groups()) {
            for &member in common
                .store
                .relatives(&slot)
                .iter()
                .filter(|&&it| common.store.occupied.contains(it))
            {
                common.exposure(member, &mut exposure);
                observers.change(WorldChange::Exposure { slot: Some(member), exposure: &exposure });
            }
        }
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
        class.state_for(Recipient::Recorder, &entity.state, state);
        class.teleports.set(state, entity.teleports.into());
        WorldChange::State {
            id,
            kind,
            tick: self.tick(),
            state,
            blending: Blending {
                glide_ticks: self.common.store.glide(entity),
                is_teleport: false,
                family: entity.family,
            },
        }
    }
}
