//! A client's entities, each with the recent states that deltas and the display draw on.

use std::sync::Arc;

use super::events::{ClientWorldEvent, EventQueue, QueuedEvent};
use crate::replication::class::Viewer;
use crate::replication::events::{FieldSet, RawChange};
use crate::replication::format::MAX_HISTORY_TICKS;
use crate::replication::state::StateHistory;
use crate::replication::version::{Scratch, StateVersion};
use crate::replication::{EntityEvent, Sparse};
use crate::{EntityId, Tick};

/// How much longer than the server can refer to them states are kept, for reordered packets.
pub(super) const REORDER_TICKS: u64 = 16;

/// A history of up to this size outlives its entity, so that late deltas still parse.
const REMAINS_BYTES: usize = 8 << 10;

#[derive(Debug, Default)]
pub(super) struct ClientEntity {
    pub generation: u16,
    /// In the connection's version.
    pub kind: usize,
    pub is_present: bool,
    pub history: StateHistory,
    /// The tick of the newest section that had a record for this slot, and of the newest removal.
    pub as_of: u64,
    pub removed_at: u64,
    /// The last input that the newest state follows.
    pub input: u64,
    /// Tells one stay of an entity in this slot from the next.
    arrival: u64,
    /// What has changed since the game last heard. `Some` while an event is queued.
    changes: Option<FieldSet>,
}

/// One record's state, and the section that brought it.
pub(super) struct StateUpdate<'a> {
    pub slot: usize,
    pub generation: u16,
    pub kind: usize,
    pub tick: u64,
    pub state: &'a [u64],
    pub frame_tick: u64,
    pub input: u64,
    /// The server will not refer to earlier states again.
    pub needed_from: u64,
}

#[derive(Debug)]
pub(super) struct ClientEntities {
    current: Arc<StateVersion>,
    pub version: Arc<StateVersion>,
    slots: Sparse<ClientEntity>,
    history_bytes: usize,
    arrivals: u64,
    pub scratch: Scratch,
    bytes: Vec<u8>,
    words: [Vec<u64>; 2],
}

impl ClientEntities {
    pub fn new(current: Arc<StateVersion>) -> Self {
        Self {
            version: Arc::clone(&current),
            current,
            slots: Sparse::default(),
            history_bytes: 0,
            arrivals: 0,
            scratch: Scratch::default(),
            bytes: Vec::new(),
            words: Default::default(),
        }
    }

    pub fn bytes(&self) -> usize {
        self.history_bytes + self.slots.bytes()
    }

    pub fn slot(&self, index: usize) -> Option<&ClientEntity> {
        self.slots.get(index)
    }

    /// An entity that the game can see, with the current kind.
    pub fn get(&self, id: EntityId) -> Option<(usize, &ClientEntity)> {
        let (found, kind) = self.identity(id.slot() as usize)?;
        (found == id).then(|| (kind, &self.slots[id.slot() as usize]))
    }

    pub fn iter(&self) -> impl Iterator<Item = (EntityId, usize)> {
        self.slots.iter().filter_map(|(index, _)| self.identity(index))
    }

    pub fn is_owned(&self, slot: &ClientEntity) -> bool {
        let viewer = |(_, state)| self.version.classes[slot.kind].viewer(state);
        slot.history.newest().map(viewer) == Some(Viewer::Owner)
    }

    /// Despawns everything.
    pub fn clear(&mut self, tick: u64, events: &mut EventQueue) {
        let present = self.slots.iter().filter(|(_, slot)| slot.is_present);
        for index in present.map(|(index, _)| index).collect::<Vec<_>>() {
            self.leave(index, RawChange::Despawned, tick, events);
        }
        self.slots = Sparse::default();
        self.history_bytes = 0;
    }

    /// Takes a removal. `hidden` is the generation that lives on, if any does.
    pub fn remove(
        &mut self,
        index: usize,
        hidden: Option<u16>,
        frame_tick: u64,
        events: &mut EventQueue,
    ) {
        let slot = self.slots.make(index);
        if frame_tick < slot.as_of {
            return;
        }
        (slot.as_of, slot.removed_at) = (frame_tick, frame_tick);
        let change =
            if hidden == Some(slot.generation) { RawChange::Hidden } else { RawChange::Despawned };
        self.leave(index, change, frame_tick, events);
        if self.slots[index].history.bytes() > REMAINS_BYTES {
            self.history_bytes -= std::mem::take(&mut self.slots[index].history).bytes();
        }
    }

    /// Lets a slot take an entity in the tick of its removal, for a source that never reorders.
    pub fn reopen(&mut self, index: usize) {
        self.slots.make(index).removed_at = 0;
    }

    /// `display_tick` is the earliest tick that may still be displayed.
    pub fn update(&mut self, update: &StateUpdate<'_>, display_tick: u64, events: &mut EventQueue) {
        let slot = self.slots.make(update.slot);
        let is_same =
            slot.is_present && (slot.generation, slot.kind) == (update.generation, update.kind);
        let is_late = update.frame_tick < slot.as_of;
        if update.frame_tick <= slot.removed_at || (is_late && !is_same) {
            return;
        }
        if !is_same {
            self.arrive(update, events);
        } else if slot.history.newest().is_some_and(|(tick, _)| tick < update.tick) {
            self.note_changes(update, events);
        }

        let slot = &mut self.slots[update.slot];
        self.history_bytes -= slot.history.bytes();
        slot.history.insert(update.tick, update.state);
        if !is_late {
            (slot.as_of, slot.input) = (update.frame_tick, update.input);
        }
        let newest = slot.history.newest().map_or(0, |(tick, _)| tick);
        while let (Some(oldest), Some(next)) = (slot.history.tick(0), slot.history.tick(1)) {
            let is_needed =
                is_late || oldest + REORDER_TICKS >= update.needed_from || next > display_tick;
            if is_needed && next + u64::from(MAX_HISTORY_TICKS) + REORDER_TICKS > newest {
                break;
            }
            slot.history.forget_oldest();
        }
        self.history_bytes += slot.history.bytes();
    }

    /// The event for a slot's changes, unless its entity has left since they were queued.
    pub fn take_changes(&mut self, index: usize, arrival: u64) -> Option<EntityEvent> {
        let slot = self.slots.get_mut(index).filter(|slot| slot.arrival == arrival)?;
        let (changes, (tick, _)) = (slot.changes.take()?, slot.history.newest()?);
        self.event(index, tick, RawChange::Changed(changes))
    }

    fn arrive(&mut self, update: &StateUpdate<'_>, events: &mut EventQueue) {
        self.leave(update.slot, RawChange::Despawned, update.frame_tick, events);
        self.arrivals += 1;
        let slot = &mut self.slots[update.slot];
        self.history_bytes -= std::mem::take(&mut slot.history).bytes();
        (slot.generation, slot.kind) = (update.generation, update.kind);
        (slot.is_present, slot.arrival) = (true, self.arrivals);
        let mut state = Vec::new();
        self.version.upgrade_entity(update.kind, update.state, &mut self.scratch, &mut state);
        self.push_event(update.slot, update.tick, RawChange::Spawned(state), events);
        if self.version.classes[update.kind].viewer(update.state) == Viewer::Owner {
            self.push_event(update.slot, update.tick, RawChange::OwnershipGained, events);
        }
    }

    fn leave(
        &mut self,
        index: usize,
        how: fn(Vec<u8>) -> RawChange,
        tick: u64,
        events: &mut EventQueue,
    ) {
        let slot = &self.slots[index];
        if let Some((_, last)) = slot.history.newest().filter(|_| slot.is_present) {
            let mut state = Vec::new();
            self.version.upgrade_entity(slot.kind, last, &mut self.scratch, &mut state);
            self.push_event(index, tick, how(state), events);
        }
        (self.slots[index].is_present, self.slots[index].changes) = (false, None);
    }

    fn note_changes(&mut self, update: &StateUpdate<'_>, events: &mut EventQueue) {
        let Some((_, kind)) = self.identity(update.slot) else { return };
        let (slot, class) = (&mut self.slots[update.slot], &self.version.classes[update.kind]);
        let Some((_, last)) = slot.history.newest() else { return };
        let was_queued = slot.changes.is_some();
        let mut changes = slot.changes.take().unwrap_or_default();
        changes.teleported |= class.teleports.get(last) != class.teleports.get(update.state);
        let viewers = [last, update.state].map(|state| class.viewer(state));
        if self.version.translation.is_none() && viewers[0] == viewers[1] {
            class.layout.compare(last, update.state, |field| changes.insert(field));
        } else {
            // Only what the game sees counts: the current fields, with stand-ins for the withheld.
            let layout = &self.current.classes[kind].layout;
            let upgraded =
                [last, update.state].iter().zip(&mut self.words).all(|(state, words)| {
                    self.version
                        .upgrade_entity(update.kind, state, &mut self.scratch, &mut self.bytes)
                        .is_some()
                        && layout.flatten(&self.bytes, words).is_ok()
                });
            if upgraded {
                layout.compare(&self.words[0], &self.words[1], |field| changes.insert(field));
            }
        }
        slot.changes = (!changes.is_empty()).then_some(changes);
        if slot.changes.is_some() && !was_queued {
            events.push(QueuedEvent::Changes { slot: update.slot, arrival: slot.arrival });
        }
        match viewers.map(|viewer| viewer == Viewer::Owner) {
            [false, true] => {
                self.push_event(update.slot, update.tick, RawChange::OwnershipGained, events)
            }
            [true, false] => {
                self.push_event(update.slot, update.tick, RawChange::OwnershipLost, events)
            }
            _ => {}
        }
    }

    fn push_event(&self, index: usize, tick: u64, change: RawChange, events: &mut EventQueue) {
        if let Some(event) = self.event(index, tick, change) {
            events.push(QueuedEvent::Event(ClientWorldEvent::Entity(event)));
        }
    }

    fn event(&self, index: usize, tick: u64, change: RawChange) -> Option<EntityEvent> {
        self.identity(index).map(|(id, kind)| EntityEvent { id, kind, tick: Tick(tick), change })
    }

    /// The id and the current kind of a slot's entity, if the current version can name it.
    pub fn identity(&self, index: usize) -> Option<(EntityId, usize)> {
        let slot = self.slots.get(index).filter(|slot| slot.is_present)?;
        let kind = self.version.current_kind(slot.kind)?;
        let fits = index < self.current.schema.max_entities as usize;
        fits.then_some((EntityId::new(index as u32, slot.generation), kind))
    }
}
