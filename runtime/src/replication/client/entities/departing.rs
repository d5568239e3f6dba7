//! Entities that leave a client, from their removal until the game has been told.

use std::collections::BTreeSet;

use super::{ClientEntities, REORDER_TICKS};
use crate::EntityId;
use crate::replication::client::entity::ClientEntity;
use crate::replication::client::events::EventQueue;
use crate::replication::format::MAX_HISTORY_TICKS;
use crate::replication::{EntitySlot, Timeline};

/// A history of up to this size outlives its entity, so that late deltas still parse.
const REMAINS_BYTES: usize = 8 << 10;

/// How an entity left.
#[derive(Clone, Copy, Debug)]
pub(in crate::replication::client) struct Removal {
    pub tick: u64,
    /// The generation that lives on out of sight, if any does.
    pub hidden: Option<u16>,
    /// The messages with a serial below this come first.
    pub awaited: u64,
}

/// An entity that has left, while the display or a message has yet to get that far.
#[derive(Debug)]
pub(super) struct Departing {
    pub entity: ClientEntity,
    pub removal: Removal,
    /// The tick of the frame that removed it.
    frame_tick: u64,
    /// Whether the client heard only of a later entity in its slot, and so not when it left.
    is_replaced: bool,
}

impl Departing {
    pub fn bytes(&self) -> usize {
        2 * size_of::<Self>() + self.entity.bytes()
    }
}

impl ClientEntities {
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

    pub(super) fn stays(&self, id: EntityId) -> impl DoubleEndedIterator<Item = &Departing> {
        self.departing.range((id, 0)..=(id, u64::MAX)).map(|(_, stay)| stay)
    }

    pub(super) fn leave(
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
