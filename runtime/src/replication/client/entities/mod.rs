//! A client's entities, each with the recent states that deltas and the display draw on.

mod departing;
mod slot;

use std::collections::{BTreeMap, VecDeque};
use std::sync::Arc;

use self::departing::Departing;
pub(super) use self::departing::Removal;
pub(super) use self::slot::{ClientSlot, StateUpdate};
use super::entity::{ClientEntity, Reporter};
use super::events::{EventQueue, QueuedEvent};
use crate::EntityId;
use crate::replication::bitset::WorkSet;
use crate::replication::events::RawChange;
use crate::replication::format::MAX_HISTORY_TICKS;
use crate::replication::view_time::TICK_PARTS;
use crate::replication::{EntityEvent, EntityKind, EntitySlot, Sparse, StateVersion, Timeline};

/// How much longer than the server can refer to them states are kept, for reordered packets.
const REORDER_TICKS: u64 = 16;

/// Without notes, a first state older than this is that of an entity which has only now been shown.
const FRESH_TICKS: u64 = 16;

#[derive(Debug)]
pub(super) struct ClientEntities {
    pub reporter: Reporter,
    timeline: Timeline,
    /// Whether messages can have a `timing`, and so hold back a removal.
    pub has_timed_messages: bool,
    slots: Sparse<ClientSlot>,
    present: WorkSet<EntitySlot>,
    /// The slots that keep the states of an entity that has gone, with the ticks of their removals.
    remains: VecDeque<(EntitySlot, u64)>,
    /// By id and stay.
    departing: BTreeMap<(EntityId, u64), Departing>,
    /// Whether a member of a family has been replaced since [`Self::align_replaced`].
    has_replaced_member: bool,
    /// On the display's timeline, the slots with states that the game has not been told of.
    unreported: WorkSet<EntitySlot>,
    /// The memory of the entities in slots, and of those that are departing.
    entity_bytes: usize,
    pub departing_bytes: usize,
    /// The number of the last stay that began.
    pub last_stay: u64,
}

impl ClientEntities {
    pub fn new(current: Arc<StateVersion>, timeline: Timeline) -> Self {
        Self {
            reporter: Reporter::new(current),
            timeline,
            has_timed_messages: false,
            slots: Sparse::default(),
            present: WorkSet::default(),
            remains: VecDeque::new(),
            departing: BTreeMap::new(),
            has_replaced_member: false,
            unreported: WorkSet::default(),
            entity_bytes: 0,
            departing_bytes: 0,
            last_stay: 0,
        }
    }

    /// The version of the connection or the demo.
    #[inline]
    pub fn version(&self) -> &Arc<StateVersion> {
        &self.reporter.version
    }

    pub fn bytes(&self) -> usize {
        let remains = self.remains.len() * size_of::<(EntitySlot, u64)>();
        self.entity_bytes + self.departing_bytes + self.slots.bytes() + remains
    }

    pub fn at(&self, slot: EntitySlot) -> Option<&ClientSlot> {
        self.slots.get(slot.index())
    }

    /// The last stay of an entity that the game can see, with its kind in the current version.
    #[inline]
    pub fn get(&self, id: EntityId) -> Option<(EntityKind, &ClientEntity)> {
        let entity = self.present(id).or_else(|| Some(&self.stays(id).next_back()?.entity))?;
        Some((self.reporter.identity(EntitySlot::of(id), entity)?.1, entity))
    }

    /// The stay of an entity that is on screen at `time`.
    pub fn displayed(&self, id: EntityId, time: u64) -> Option<(EntityKind, &ClientEntity)> {
        if self.timeline == Timeline::Arrival {
            return self.get(id);
        }
        let is_left = |stay: &&Departing| time / TICK_PARTS < stay.removal.tick;
        let entity =
            self.stays(id).find(is_left).map(|stay| &stay.entity).or_else(|| self.present(id))?;
        let has_begun = entity.reported.is_some()
            || (entity.entered <= time / TICK_PARTS
                && entity.states(self.version(), None).has_begun(time));
        Some((self.reporter.identity(EntitySlot::of(id), entity)?.1, entity)).filter(|_| has_begun)
    }

    /// The stay that an entity had in `tick`, if that has ended by `time` and the game has yet to
    /// be told.
    pub fn ended_stay(
        &self,
        id: EntityId,
        tick: u64,
        time: u64,
    ) -> Option<(EntityKind, &ClientEntity)> {
        let stay = self.stays(id).find(|stay| stay.removal.tick >= tick)?;
        let (_, kind) = self.reporter.identity(EntitySlot::of(id), &stay.entity)?;
        (stay.removal.tick <= time / TICK_PARTS).then_some((kind, &stay.entity))
    }

    /// The tick at which the display shows an entity as it was in `tick`.
    pub fn on_screen_at(&self, id: EntityId, tick: u64) -> Option<u64> {
        let departing = self.stays(id).find(|stay| stay.removal.tick >= tick);
        let entity = departing.map(|stay| &stay.entity).or_else(|| self.present(id))?;
        let history = &entity.history;
        let state = history
            .tick(history.count_until(tick.saturating_sub(1)).min(history.len().checked_sub(1)?))?;
        let shown = entity.glides.reached(state).max(entity.entered);
        Some(departing.map_or(shown, |stay| shown.min(stay.removal.tick)))
    }

    pub fn iter(&self) -> impl Iterator<Item = (EntityId, EntityKind)> {
        let present = self.present.iter().map(|slot| (slot, &self.slots[slot.index()].entity));
        let departing = self.departing.iter().filter(|&(&(id, _), stay)| {
            self.get(id).is_some_and(|(_, last)| std::ptr::eq(last, &stay.entity))
        });
        let departing = departing.map(|(&(id, _), stay)| (EntitySlot::of(id), &stay.entity));
        present.chain(departing).filter_map(|(slot, entity)| self.reporter.identity(slot, entity))
    }

    pub fn is_owned(&self, entity: &ClientEntity) -> bool {
        entity.history.newest().is_some_and(|(_, state)| self.reporter.is_owned(entity.kind, state))
    }

    /// Despawns everything at once.
    pub fn clear(&mut self, tick: u64, events: &mut EventQueue) {
        self.report_departed(events, |_, _| true);
        for (index, slot) in self.slots.iter() {
            if slot.is_present && slot.entity.reported.is_some() {
                self.reporter.left(EntitySlot::at(index), &slot.entity, tick, false, events);
            }
        }
        (self.slots, self.entity_bytes) = (Sparse::default(), 0);
        self.present.clear();
        self.remains.clear();
        self.unreported.clear();
    }

    /// Whether the last state of an entity that left in `tick` is of a stay that has not ended here.
    /// If a later frame has overtaken it, the entity may be in its next stay.
    pub fn is_news(&self, slot: EntitySlot, generation: u16, tick: u64, frame_tick: u64) -> bool {
        self.at(slot).is_none_or(|slot| {
            frame_tick >= slot.as_of
                && (slot.is_present
                    || slot.entity.generation != generation
                    || slot.removed_at < tick)
        })
    }

    /// Lets a slot take an entity in the tick of its removal, for a source that never reorders.
    pub fn reopen(&mut self, slot: EntitySlot) {
        self.slots.make(slot.index()).removed_at = 0;
    }

    /// Takes word that an entity's newest state follows `input`, if that is the one of `tick`.
    pub fn confirm(&mut self, slot: EntitySlot, tick: Option<u64>, frame_tick: u64, input: u64) {
        let Some(slot) = self.slots.get_mut(slot.index()).filter(|slot| slot.as_of <= frame_tick)
        else {
            return;
        };
        if tick
            .is_none_or(|tick| slot.entity.history.newest().is_some_and(|newest| newest.0 == tick))
        {
            slot.entity.input = slot.entity.input.max(input);
        }
    }

    /// `display_tick` is the earliest tick that may still be displayed. Returns whether the state
    /// was taken.
    pub fn update(
        &mut self,
        update: &StateUpdate<'_>,
        display_tick: u64,
        events: &mut EventQueue,
    ) -> bool {
        let slot = self.slots.make(update.slot.index());
        let (is_same, is_late) = (slot.holds(update), update.frame_tick < slot.as_of);
        if slot.is_past(update) {
            return false;
        } else if !is_same {
            self.arrive(update, events);
        }

        let slot = &mut self.slots[update.slot.index()];
        let entity = &mut slot.entity;
        self.entity_bytes -= entity.bytes();
        if let Some(notes) = update.notes {
            entity.family = notes.family.filter(|_| !is_late).unwrap_or(entity.family);
            if let Some(glide) = notes.glide {
                entity.glides.insert(glide, entity.history.tick(0));
            }
            let oldest = entity.history.tick(0).unwrap_or(0);
            entity.teleports.retain(|&tick| tick > oldest && Some(tick) != notes.teleport);
            entity.teleports.extend(notes.teleport);
            entity
                .teleports
                .drain(..entity.teleports.len().saturating_sub(MAX_HISTORY_TICKS as usize));
        }
        if self.timeline == Timeline::Display {
            self.unreported.insert(update.slot);
        } else if let Some(last) = entity.history.newest().filter(|last| last.0 < update.tick) {
            let was_queued = slot.changes.is_some();
            let mut changes = slot.changes.take().unwrap_or_default();
            let ownership =
                self.reporter.compare(entity, [last, (update.tick, update.state)], &mut changes);
            slot.changes = (!changes.is_empty()).then_some(changes);
            if slot.changes.is_some() && !was_queued {
                events.push(QueuedEvent::Changes { slot: update.slot, stay: entity.stay });
            }
            if let Some(ownership) = ownership {
                self.reporter.push(update.slot, entity, update.tick, ownership, events);
            }
        }
        entity.history.insert(update.tick, update.state);
        if self.timeline == Timeline::Arrival && !is_same {
            self.reporter.spawned(update.slot, entity, events);
        }
        if !is_late {
            (slot.as_of, entity.input) = (update.frame_tick, update.input);
        }

        let newest = entity.history.newest().map_or(0, |(tick, _)| tick);
        let reported = entity.reported.filter(|_| self.timeline == Timeline::Display);
        while let (Some(oldest), Some(next)) = (entity.history.tick(0), entity.history.tick(1)) {
            let is_needed = is_late
                || oldest + REORDER_TICKS >= update.needed_from
                || entity.glides.reached(next) > display_tick
                || (self.timeline == Timeline::Display && reported.is_none_or(|tick| tick < next));
            if is_needed && next + u64::from(MAX_HISTORY_TICKS) + REORDER_TICKS > newest {
                break;
            }
            if self.timeline == Timeline::Display && entity.reported.is_some_and(|it| it < next) {
                // The next event would lack what changed after the last state that was reported.
                let reached = entity.glides.reached(next);
                self.reporter.report_until(update.slot, entity, reached, events);
            }
            entity.history.forget_oldest();
        }
        self.entity_bytes += entity.bytes();
        true
    }

    /// The event for a slot's changes, unless its entity has left since they were queued.
    pub fn take_changes(&mut self, slot: EntitySlot, stay: u64) -> Option<EntityEvent> {
        let held = self.slots.get_mut(slot.index()).filter(|held| held.entity.stay == stay)?;
        let (changes, (tick, _)) = (held.changes.take()?, held.entity.history.newest()?);
        self.reporter.event(slot, &held.entity, tick, RawChange::Changed(changes))
    }

    /// Tells the game of the spawns and changes that a display at `tick` has reached.
    pub fn report_until(&mut self, tick: u64, events: &mut EventQueue) {
        if self.timeline == Timeline::Arrival {
            return;
        }
        let mut last_id = None;
        for (&(id, _), stay) in &mut self.departing {
            // An entity's next stay waits for the end of the one before.
            if last_id.replace(id) != Some(id) {
                self.reporter.report_until(EntitySlot::of(id), &mut stay.entity, tick, events);
            }
        }
        let mut next = EntitySlot(0);
        while let Some(slot) = self.unreported.next(next) {
            next = slot.next();
            if self.stays(slot.id(self.slots[slot.index()].entity.generation)).next().is_none()
                && self.reporter.report_until(
                    slot,
                    &mut self.slots[slot.index()].entity,
                    tick,
                    events,
                )
            {
                self.unreported.remove(slot);
            }
        }
    }

    fn present(&self, id: EntityId) -> Option<&ClientEntity> {
        let slot = self.at(EntitySlot::of(id))?;
        (slot.is_present && slot.entity.generation == id.generation()).then_some(&slot.entity)
    }

    fn arrive(&mut self, update: &StateUpdate<'_>, events: &mut EventQueue) {
        let is_fresh = update.frame_tick.saturating_sub(update.tick) <= FRESH_TICKS;
        let estimate = if is_fresh { update.tick } else { update.frame_tick };
        let entered = update.notes.and_then(|notes| notes.entered).unwrap_or(estimate);
        let tick = if self.timeline == Timeline::Display { entered } else { update.frame_tick };
        let removal = Removal { tick, hidden: None, awaited: 0 };
        self.leave(update.slot, removal, update.frame_tick, true, events);
        if self.timeline == Timeline::Arrival {
            // Its `Spawned` cannot wait, and must not come before its `Hidden`.
            let id = update.slot.id(update.generation);
            while let Some((_, stay)) =
                self.departing.extract_if((id, 0)..=(id, u64::MAX), |_, _| true).next()
            {
                self.departing_bytes -= stay.bytes();
                self.reporter.left(update.slot, &stay.entity, stay.removal.tick, true, events);
            }
        }
        self.last_stay += 1;
        let slot = &mut self.slots[update.slot.index()];
        let entity = ClientEntity {
            stay: self.last_stay,
            generation: update.generation,
            kind: update.kind,
            entered,
            ..Default::default()
        };
        self.entity_bytes -= std::mem::replace(&mut slot.entity, entity).bytes();
        slot.is_present = true;
        self.present.insert(update.slot);
    }
}
