//! A client's entities, each with the recent states that deltas and the display draw on.

use std::sync::Arc;

use super::events::{ClientWorldEvent, EventQueue, QueuedEvent};
use crate::replication::class::Viewer;
use crate::replication::events::{FieldSet, RawChange};
use crate::replication::format::MAX_HISTORY_TICKS;
use crate::replication::state::StateHistory;
use crate::replication::version::{Scratch, StateVersion};
use crate::replication::{EntityEvent, EntityKind, EntitySlot, Sparse, WireKind};
use crate::{EntityId, Tick};

/// How much longer than the server can refer to them states are kept, for reordered packets.
pub(super) const REORDER_TICKS: u64 = 16;

/// A history of up to this size outlives its entity, so that late deltas still parse.
const REMAINS_BYTES: usize = 8 << 10;

#[derive(Debug, Default)]
pub(super) struct ClientEntity {
    pub generation: u16,
    pub kind: WireKind,
    pub is_present: bool,
    pub history: StateHistory,
    /// The tick of the newest frame that had a record for this slot, and of the newest removal.
    pub as_of: u64,
    pub removed_at: u64,
    /// The last input that the newest state follows.
    pub input: u64,
    /// Tells one stay of an entity in this slot from the next.
    arrival: u64,
    /// What has changed since the game last heard. `Some` while an event is queued.
    changes: Option<FieldSet>,
}

/// One record's state, and the frame that brought it.
pub(super) struct StateUpdate<'a> {
    pub slot: EntitySlot,
    pub generation: u16,
    pub kind: WireKind,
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

    pub fn at(&self, slot: EntitySlot) -> Option<&ClientEntity> {
        self.slots.get(slot.index())
    }

    /// An entity that the game can see, with its kind in the current version.
    pub fn get(&self, id: EntityId) -> Option<(EntityKind, &ClientEntity)> {
        let (found, kind) = self.identity(EntitySlot::of(id))?;
        (found == id).then(|| (kind, &self.slots[id.slot() as usize]))
    }

    pub fn iter(&self) -> impl Iterator<Item = (EntityId, EntityKind)> {
        self.slots.iter().filter_map(|(index, _)| self.identity(EntitySlot::at(index)))
    }

    pub fn is_owned(&self, entity: &ClientEntity) -> bool {
        let viewer = |(_, state)| self.version.class(entity.kind).viewer(state);
        entity.history.newest().map(viewer) == Some(Viewer::Owner)
    }

    /// Despawns everything.
    pub fn clear(&mut self, tick: u64, events: &mut EventQueue) {
        let present = self.slots.iter().filter(|(_, entity)| entity.is_present);
        for slot in present.map(|(index, _)| EntitySlot::at(index)).collect::<Vec<_>>() {
            self.leave(slot, RawChange::Despawned, tick, events);
        }
        self.slots = Sparse::default();
        self.history_bytes = 0;
    }

    /// Takes a removal. `hidden` is the generation that lives on, if any does.
    pub fn remove(
        &mut self,
        slot: EntitySlot,
        hidden: Option<u16>,
        frame_tick: u64,
        events: &mut EventQueue,
    ) {
        let entity = self.slots.make(slot.index());
        if frame_tick < entity.as_of {
            return;
        }
        (entity.as_of, entity.removed_at) = (frame_tick, frame_tick);
        let change = if hidden == Some(entity.generation) {
            RawChange::Hidden
        } else {
            RawChange::Despawned
        };
        self.leave(slot, change, frame_tick, events);
        if self.slots[slot.index()].history.bytes() > REMAINS_BYTES {
            self.history_bytes -= std::mem::take(&mut self.slots[slot.index()].history).bytes();
        }
    }

    /// Lets a slot take an entity in the tick of its removal, for a source that never reorders.
    pub fn reopen(&mut self, slot: EntitySlot) {
        self.slots.make(slot.index()).removed_at = 0;
    }

    /// `display_tick` is the earliest tick that may still be displayed.
    pub fn update(&mut self, update: &StateUpdate<'_>, display_tick: u64, events: &mut EventQueue) {
        let entity = self.slots.make(update.slot.index());
        let is_same = entity.is_present
            && (entity.generation, entity.kind) == (update.generation, update.kind);
        let is_late = update.frame_tick < entity.as_of;
        if update.frame_tick <= entity.removed_at || (is_late && !is_same) {
            return;
        }
        if !is_same {
            self.arrive(update, events);
        } else if entity.history.newest().is_some_and(|(tick, _)| tick < update.tick) {
            self.note_changes(update, events);
        }

        let entity = &mut self.slots[update.slot.index()];
        self.history_bytes -= entity.history.bytes();
        entity.history.insert(update.tick, update.state);
        if !is_late {
            (entity.as_of, entity.input) = (update.frame_tick, update.input);
        }
        let newest = entity.history.newest().map_or(0, |(tick, _)| tick);
        while let (Some(oldest), Some(next)) = (entity.history.tick(0), entity.history.tick(1)) {
            let is_needed =
                is_late || oldest + REORDER_TICKS >= update.needed_from || next > display_tick;
            if is_needed && next + u64::from(MAX_HISTORY_TICKS) + REORDER_TICKS > newest {
                break;
            }
            entity.history.forget_oldest();
        }
        self.history_bytes += entity.history.bytes();
    }

    /// The event for a slot's changes, unless its entity has left since they were queued.
    pub fn take_changes(&mut self, slot: EntitySlot, arrival: u64) -> Option<EntityEvent> {
        let entity = self.slots.get_mut(slot.index()).filter(|entity| entity.arrival == arrival)?;
        let (changes, (tick, _)) = (entity.changes.take()?, entity.history.newest()?);
        self.event(slot, tick, RawChange::Changed(changes))
    }

    fn arrive(&mut self, update: &StateUpdate<'_>, events: &mut EventQueue) {
        self.leave(update.slot, RawChange::Despawned, update.frame_tick, events);
        self.arrivals += 1;
        let entity = &mut self.slots[update.slot.index()];
        self.history_bytes -= std::mem::take(&mut entity.history).bytes();
        (entity.generation, entity.kind) = (update.generation, update.kind);
        (entity.is_present, entity.arrival) = (true, self.arrivals);
        let mut state = Vec::new();
        self.version.upgrade_entity(update.kind, update.state, &mut self.scratch, &mut state);
        self.push_event(update.slot, update.tick, RawChange::Spawned(state), events);
        if self.version.class(update.kind).viewer(update.state) == Viewer::Owner {
            self.push_event(update.slot, update.tick, RawChange::OwnershipGained, events);
        }
    }

    fn leave(
        &mut self,
        slot: EntitySlot,
        how: fn(Vec<u8>) -> RawChange,
        tick: u64,
        events: &mut EventQueue,
    ) {
        let entity = &self.slots[slot.index()];
        if let Some((_, last)) = entity.history.newest().filter(|_| entity.is_present) {
            let mut state = Vec::new();
            self.version.upgrade_entity(entity.kind, last, &mut self.scratch, &mut state);
            self.push_event(slot, tick, how(state), events);
        }
        (self.slots[slot.index()].is_present, self.slots[slot.index()].changes) = (false, None);
    }

    fn note_changes(&mut self, update: &StateUpdate<'_>, events: &mut EventQueue) {
        let Some((_, kind)) = self.identity(update.slot) else { return };
        let (entity, class) =
            (&mut self.slots[update.slot.index()], self.version.class(update.kind));
        let Some((_, last)) = entity.history.newest() else { return };
        let was_queued = entity.changes.is_some();
        let mut changes = entity.changes.take().unwrap_or_default();
        changes.teleported |= class.teleports.get(last) != class.teleports.get(update.state);
        let viewers = [last, update.state].map(|state| class.viewer(state));
        if self.version.translation.is_none() && viewers[0] == viewers[1] {
            class.layout.compare(last, update.state, |field| changes.insert(field));
        } else {
            // Only what the game sees counts: the current fields, with defaults for the withheld.
            let layout = &self.current.class(kind.untranslated()).layout;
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
        entity.changes = (!changes.is_empty()).then_some(changes);
        if entity.changes.is_some() && !was_queued {
            events.push(QueuedEvent::Changes { slot: update.slot, arrival: entity.arrival });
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

    fn push_event(&self, slot: EntitySlot, tick: u64, change: RawChange, events: &mut EventQueue) {
        if let Some(event) = self.event(slot, tick, change) {
            events.push(QueuedEvent::Event(ClientWorldEvent::Entity(event)));
        }
    }

    fn event(&self, slot: EntitySlot, tick: u64, change: RawChange) -> Option<EntityEvent> {
        self.identity(slot).map(|(id, kind)| EntityEvent { id, kind, tick: Tick(tick), change })
    }

    /// The id and the kind of a slot's entity, if the current version can name it.
    pub fn identity(&self, slot: EntitySlot) -> Option<(EntityId, EntityKind)> {
        let entity = self.slots.get(slot.index()).filter(|entity| entity.is_present)?;
        let kind = self.version.current_kind(entity.kind)?;
        let fits = slot.0 < self.current.schema.max_entities;
        fits.then_some((slot.id(entity.generation), kind))
    }
}
