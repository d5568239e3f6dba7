//! A client's entities, each with the recent states that deltas and the display draw on.

use std::collections::{BTreeMap, BTreeSet, VecDeque};
use std::sync::Arc;

use super::entity::{ClientEntity, Reporter};
use super::events::{EventQueue, QueuedEvent};
use crate::EntityId;
use crate::replication::bitset::WorkSet;
use crate::replication::events::{FieldSet, RawChange};
use crate::replication::format::{BaselineRef, EntityNotes, FrameHeader, MAX_HISTORY_TICKS};
use crate::replication::view_time::TICK_PARTS;
use crate::replication::{
    EntityEvent, EntityKind, EntitySlot, Sparse, StateVersion, Timeline, WireKind,
};

/// How much longer than the server can refer to them states are kept, for reordered packets.
const REORDER_TICKS: u64 = 16;

/// A history of up to this size outlives its entity, so that late deltas still parse.
const REMAINS_BYTES: usize = 8 << 10;

/// Without notes, a first state older than this is that of an entity which has only now been shown.
const FRESH_TICKS: u64 = 16;

#[derive(Debug, Default)]
pub(super) struct ClientSlot {
    /// What is left of its last entity, unless `is_present`.
    pub entity: ClientEntity,
    pub is_present: bool,
    /// The tick of the newest frame that had a record for this slot, and of the newest removal.
    as_of: u64,
    removed_at: u64,
    /// What has changed since the game last heard. `Some` while an event is queued.
    changes: Option<FieldSet>,
}

impl ClientSlot {
    /// What a delta's references are if its frame leaves them implied.
    pub fn implied_baseline(&self, header: FrameHeader, priors: u8) -> Option<BaselineRef> {
        // A removal may have brought a last state from a history that the delta does not know.
        let history = Some(&self.entity.history).filter(|_| self.removed_at < header.tick)?;
        let count = history.count_until(header.implied_until());
        let tick = |back: u8| history.tick(count.checked_sub(1 + usize::from(back))?);
        let mut baseline = BaselineRef { back: header.tick - tick(0)?, gaps: [0; 2] };
        for (back, gap) in (0..priors).zip(&mut baseline.gaps) {
            *gap = u8::try_from(tick(back)? - tick(back + 1)?)
                .ok()
                .filter(|&gap| gap <= BaselineRef::MAX_GAP)?;
        }
        Some(baseline)
    }

    /// Whether a later frame has removed or replaced the entity of an update.
    pub fn is_past(&self, update: &StateUpdate<'_>) -> bool {
        update.frame_tick <= self.removed_at
            || (update.frame_tick < self.as_of && !self.holds(update))
    }

    fn holds(&self, update: &StateUpdate<'_>) -> bool {
        self.is_present
            && (self.entity.generation, self.entity.kind) == (update.generation, update.kind)
    }
}

/// One record's state, and the frame that brought it.
pub(super) struct StateUpdate<'a> {
    pub slot: EntitySlot,
    pub generation: u16,
    pub kind: WireKind,
    pub tick: u64,
    pub state: &'a [u64],
    pub notes: Option<&'a EntityNotes>,
    pub frame_tick: u64,
    pub input: u64,
    /// The server will not refer to earlier states again.
    pub needed_from: u64,
}

/// How an entity left.
#[derive(Clone, Copy, Debug)]
pub(super) struct Removal {
    pub tick: u64,
    /// The generation that lives on out of sight, if any does.
    pub hidden: Option<u16>,
    /// The messages with a serial below this come first.
    pub awaited: u64,
}

/// An entity that has left, while the display or a message has yet to get that far.
#[derive(Debug)]
struct Departing {
    entity: ClientEntity,
    removal: Removal,
    /// The tick of the frame that removed it.
    frame_tick: u64,
    /// Whether the client heard only of a later entity in its slot, and so not when it left.
    is_replaced: bool,
}

impl Departing {
    fn bytes(&self) -> usize {
        2 * size_of::<Self>() + self.entity.bytes()
    }
}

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

    /// `generation` is that of the entity which the removal is about, if it says so.
    pub fn remove(
        &mut self,
        slot: EntitySlot,
        generation: Option<u16>,
        removal: Removal,
        frame_tick: u64,
        events: &mut EventQueue,
    ) {
        let held = self.slots.make(slot.index());
        if frame_tick < held.as_of {
            return;
        }
        (held.as_of, held.removed_at) = (frame_tick, frame_tick);
        let is_replaced = generation.is_some_and(|it| it != held.entity.generation);
        self.remains.extend(held.is_present.then_some((slot, frame_tick)));
        self.forget_remains(frame_tick);
        self.leave(slot, removal, frame_tick, is_replaced, events);
        let entity = &mut self.slots[slot.index()].entity;
        if entity.history.bytes() > REMAINS_BYTES {
            self.entity_bytes -= std::mem::take(&mut entity.history).bytes();
        }
    }

    /// Has the members that a frame replaced leave with the relatives that it removed, since their
    /// own removals were lost. `last_stay` is that from before the frame.
    pub fn align_replaced(&mut self, frame_tick: u64, last_stay: u64) {
        if !std::mem::take(&mut self.has_replaced_member) {
            return;
        }
        let mut members = Vec::from_iter(self.departing.values_mut().filter(|stay| {
            stay.entity.family.is_some()
                && stay.frame_tick == frame_tick
                && stay.entity.stay <= last_stay
        }));
        members.sort_by_key(|stay| (stay.entity.family, stay.removal.tick, stay.is_replaced));
        for family in members.chunk_by_mut(|a, b| a.entity.family == b.entity.family) {
            // A replaced member's tick is the latest at which it can have left.
            let mut tick = family[0].removal.tick;
            for stay in family {
                if !stay.is_replaced {
                    tick = stay.removal.tick;
                }
                (stay.removal.tick, stay.entity.entered) = (tick, stay.entity.entered.min(tick));
            }
        }
    }

    /// Frees the states that the server can no longer refer to, so that roaming costs no memory.
    fn forget_remains(&mut self, tick: u64) {
        let is_old = |it: &mut (_, u64)| it.1 + u64::from(MAX_HISTORY_TICKS) + REORDER_TICKS < tick;
        while let Some((slot, removed_at)) = self.remains.pop_front_if(is_old) {
            let held = &mut self.slots[slot.index()];
            if !held.is_present && held.removed_at <= removed_at {
                self.entity_bytes -= std::mem::take(&mut held.entity.history).bytes();
            }
        }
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

    pub fn has_departing(&self) -> bool {
        !self.departing.is_empty()
    }

    /// Tells the game of the removals that `is_due` accepts, and forgets those entities.
    pub fn report_departed(
        &mut self,
        events: &mut EventQueue,
        is_due: impl Fn(EntityId, Removal) -> bool,
    ) {
        // A family that left together is reported together.
        let family = |stay: &Departing| stay.entity.family.map(|root| (root, stay.removal.tick));
        let members =
            self.departing.iter().filter_map(|(&(id, _), stay)| Some((id, stay, family(stay)?)));
        let waiting = members.filter(|&(id, stay, _)| !is_due(id, stay.removal));
        let waiting: BTreeSet<_> = waiting.map(|(.., family)| family).collect();
        let mut kept_id = None;
        self.departing.retain(|&(id, _), stay| {
            let has_waiting_family = family(stay).is_some_and(|it| waiting.contains(&it));
            if kept_id == Some(id) || has_waiting_family || !is_due(id, stay.removal) {
                kept_id = Some(id);
                return true;
            }
            self.departing_bytes -= stay.bytes();
            let (slot, Removal { tick, hidden, .. }) = (EntitySlot::of(id), stay.removal);
            if self.timeline == Timeline::Display {
                self.reporter.report_until(slot, &mut stay.entity, u64::MAX, events);
            }
            self.reporter.left(slot, &stay.entity, tick, hidden == Some(id.generation()), events);
            false
        });
    }

    fn present(&self, id: EntityId) -> Option<&ClientEntity> {
        let slot = self.at(EntitySlot::of(id))?;
        (slot.is_present && slot.entity.generation == id.generation()).then_some(&slot.entity)
    }

    fn stays(&self, id: EntityId) -> impl DoubleEndedIterator<Item = &Departing> {
        self.departing.range((id, 0)..=(id, u64::MAX)).map(|(_, stay)| stay)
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

    fn leave(
        &mut self,
        slot: EntitySlot,
        removal: Removal,
        frame_tick: u64,
        is_replaced: bool,
        events: &mut EventQueue,
    ) {
        let held = &mut self.slots[slot.index()];
        held.changes = None;
        if !std::mem::take(&mut held.is_present) {
            return;
        }
        self.present.remove(slot);
        let generation = held.entity.generation;
        if self.timeline == Timeline::Arrival && !self.has_timed_messages {
            let is_hidden = removal.hidden == Some(generation);
            return self.reporter.left(slot, &held.entity, removal.tick, is_hidden, events);
        }
        let entered = held.entity.entered.min(removal.tick);
        let entity = ClientEntity { entered, ..held.entity.clone() };
        self.has_replaced_member |= is_replaced && entity.family.is_some();
        let stay = Departing { entity, removal, frame_tick, is_replaced };
        self.departing_bytes += stay.bytes();
        self.departing.insert((slot.id(generation), held.entity.stay), stay);
        self.unreported.remove(slot);
    }
}
