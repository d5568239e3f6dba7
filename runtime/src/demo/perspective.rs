//! Leaves out of a server's demo what one group did not see.

use std::collections::{BTreeMap, BTreeSet};

use super::RecordedWorld;
use super::world::RecordedEntity;
use crate::replication::{EntitySlot, GroupId, Recipient, WorldChange};

/// The last state that was passed on for a slot.
#[derive(Clone, Copy)]
struct Passed {
    tick: u64,
    recipient: Recipient,
}

type Sink<'a> = dyn FnMut(WorldChange<'_>) + 'a;

#[derive(Default)]
pub(super) struct Perspective {
    /// `None` sees the whole world.
    group: Option<GroupId>,
    passed: BTreeMap<EntitySlot, Passed>,
    /// The slots whose state or exposure has changed in this frame.
    changed: BTreeSet<EntitySlot>,
    state: Vec<u64>,
}

impl Perspective {
    pub fn of(group: Option<GroupId>) -> Self {
        Self { group, ..Self::default() }
    }

    /// Forgets what it has passed on.
    pub fn restart(&mut self) {
        *self = Self::of(self.group);
    }

    /// Whether the message that follows `world` is for it.
    pub fn hears(&self, world: &RecordedWorld) -> bool {
        let exposure = world.exposure(None);
        self.group.map_or(exposure.team.is_none(), |group| exposure.includes(group))
    }

    /// Takes a change of `world` in the frame of `tick`. A group gets states with [`Self::flush`].
    pub fn pass(
        &mut self,
        change: WorldChange<'_>,
        world: &RecordedWorld,
        tick: u64,
        sink: &mut Sink<'_>,
    ) {
        match change {
            WorldChange::Message(_) if !self.hears(world) => return,
            _ if self.group.is_none() => {}
            WorldChange::State { id, .. } => return self.changed.extend([EntitySlot::of(id)]),
            WorldChange::Exposure { slot, .. } => return self.changed.extend(slot),
            WorldChange::Removed { slot, .. } => {
                if self.passed.contains_key(&slot) {
                    self.pass_state(slot, world, tick, sink);
                }
                if self.passed.remove(&slot).is_none() {
                    return;
                }
            }
            WorldChange::Level { .. } => self.restart(),
            WorldChange::Synced => self.flush(world, tick, sink),
            WorldChange::Loaded | WorldChange::Entry { .. } | WorldChange::Message(_) => {}
        }
        sink(change);
    }

    /// Passes on what the frame has changed for the group.
    pub fn flush(&mut self, world: &RecordedWorld, tick: u64, sink: &mut Sink<'_>) {
        while let Some(slot) = self.changed.pop_first() {
            self.pass_state(slot, world, tick, sink);
        }
    }

    fn pass_state(
        &mut self,
        slot: EntitySlot,
        world: &RecordedWorld,
        tick: u64,
        sink: &mut Sink<'_>,
    ) {
        let (Some(entity), Some(group)) = (world.entity(slot), self.group) else { return };
        let exposure = world.exposure(Some(slot));
        if !exposure.includes(group) {
            if self.passed.remove(&slot).is_some() {
                sink(WorldChange::Removed { slot, is_hidden: true });
            }
            return;
        }
        let recipient =
            if exposure.team == Some(group) { Recipient::Team } else { Recipient::Other };
        let is_news = |passed: &Passed| passed.tick < entity.tick || passed.recipient != recipient;
        if self.passed.get(&slot).is_none_or(is_news) {
            self.passed.insert(slot, Passed { tick, recipient });
            world.version.class(entity.kind).state_for(recipient, &entity.state, &mut self.state);
            let blending = RecordedEntity::usual_blending(Some(entity));
            sink(WorldChange::State {
                id: entity.id,
                kind: entity.kind,
                tick,
                state: &self.state,
                blending,
            });
        }
    }
}
