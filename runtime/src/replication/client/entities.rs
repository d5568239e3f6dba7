//! A client's entities, each with the recent states that deltas and the display draw on.

use std::sync::Arc;

use super::events::{News, NewsQueue, Queued};
use crate::replication::class::Viewer;
use crate::replication::events::{Changes, Happening};
use crate::replication::state::History;
use crate::replication::version::{Dialect, Scratch};
use crate::replication::wire::MAX_HISTORY_TICKS;
use crate::replication::{EntityEvent, Sparse};
use crate::{EntityId, Tick};

/// How much longer than the server can refer to them states are kept, for reordered packets.
pub(super) const REORDER_TICKS: u64 = 16;

/// A history of up to this size outlives its entity, so that late deltas still parse.
const REMAINS_BYTES: usize = 8 << 10;

#[derive(Debug, Default)]
pub(super) struct Slot {
    pub generation: u16,
    /// In the connection's version.
    pub kind: usize,
    pub is_present: bool,
    pub history: History,
    /// The tick of the newest section that had a record for this slot, and of the newest removal.
    pub as_of: u64,
    pub removed_at: u64,
    /// The last input that the newest state follows.
    pub input: u64,
    /// Tells one stay of an entity in this slot from the next.
    arrival: u64,
    /// What has changed since the game last heard. `Some` while an event is queued.
    changes: Option<Changes>,
}

/// One record's state, and the section that brought it.
pub(super) struct Update<'a> {
    pub slot: usize,
    pub generation: u16,
    pub kind: usize,
    pub tick: u64,
    pub state: &'a [u64],
    pub section_tick: u64,
    pub input: u64,
    /// The server will not refer to earlier states again.
    pub needed_from: u64,
}

#[derive(Debug)]
pub(super) struct Entities {
    today: Arc<Dialect>,
    pub dialect: Arc<Dialect>,
    slots: Sparse<Slot>,
    history_bytes: usize,
    arrivals: u64,
    pub scratch: Scratch,
    bytes: Vec<u8>,
    words: [Vec<u64>; 2],
}

impl Entities {
    pub fn new(today: Arc<Dialect>) -> Self {
        Self {
            dialect: Arc::clone(&today),
            today,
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

    pub fn slot(&self, index: usize) -> Option<&Slot> {
        self.slots.get(index)
    }

    /// An entity that the game can see, with today's kind.
    pub fn get(&self, id: EntityId) -> Option<(usize, &Slot)> {
        let (found, kind) = self.identity(id.slot() as usize)?;
        (found == id).then(|| (kind, &self.slots[id.slot() as usize]))
    }

    pub fn iter(&self) -> impl Iterator<Item = (EntityId, usize)> {
        self.slots.iter().filter_map(|(index, _)| self.identity(index))
    }

    pub fn is_owned(&self, slot: &Slot) -> bool {
        let viewer = |(_, state)| self.dialect.shapes[slot.kind].viewer(state);
        slot.history.newest().map(viewer) == Some(Viewer::Owner)
    }

    /// Despawns everything.
    pub fn clear(&mut self, tick: u64, news: &mut NewsQueue) {
        let present = self.slots.iter().filter(|(_, slot)| slot.is_present);
        for index in present.map(|(index, _)| index).collect::<Vec<_>>() {
            self.leave(index, Happening::Despawned, tick, news);
        }
        self.slots = Sparse::default();
        self.history_bytes = 0;
    }

    /// Takes a removal. `hidden` is the generation that lives on, if any does.
    pub fn remove(
        &mut self,
        index: usize,
        hidden: Option<u16>,
        section_tick: u64,
        news: &mut NewsQueue,
    ) {
        let slot = self.slots.make(index);
        if section_tick < slot.as_of {
            return;
        }
        (slot.as_of, slot.removed_at) = (section_tick, section_tick);
        let happening =
            if hidden == Some(slot.generation) { Happening::Hidden } else { Happening::Despawned };
        self.leave(index, happening, section_tick, news);
        if self.slots[index].history.bytes() > REMAINS_BYTES {
            self.history_bytes -= std::mem::take(&mut self.slots[index].history).bytes();
        }
    }

    /// Lets a slot take an entity in the tick of its removal, for a source that never reorders.
    pub fn reopen(&mut self, index: usize) {
        self.slots.make(index).removed_at = 0;
    }

    /// `display_tick` is the earliest tick that may still be displayed.
    pub fn update(&mut self, update: &Update<'_>, display_tick: u64, news: &mut NewsQueue) {
        let slot = self.slots.make(update.slot);
        let is_same =
            slot.is_present && (slot.generation, slot.kind) == (update.generation, update.kind);
        let is_late = update.section_tick < slot.as_of;
        if update.section_tick <= slot.removed_at || (is_late && !is_same) {
            return;
        }
        if !is_same {
            self.arrive(update, news);
        } else if slot.history.newest().is_some_and(|(tick, _)| tick < update.tick) {
            self.note_changes(update, news);
        }

        let slot = &mut self.slots[update.slot];
        self.history_bytes -= slot.history.bytes();
        slot.history.insert(update.tick, update.state);
        if !is_late {
            (slot.as_of, slot.input) = (update.section_tick, update.input);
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
        self.event(index, tick, Happening::Changed(changes))
    }

    fn arrive(&mut self, update: &Update<'_>, news: &mut NewsQueue) {
        self.leave(update.slot, Happening::Despawned, update.section_tick, news);
        self.arrivals += 1;
        let slot = &mut self.slots[update.slot];
        self.history_bytes -= std::mem::take(&mut slot.history).bytes();
        (slot.generation, slot.kind) = (update.generation, update.kind);
        (slot.is_present, slot.arrival) = (true, self.arrivals);
        let mut state = Vec::new();
        self.dialect.raise_entity(update.kind, update.state, &mut self.scratch, &mut state);
        self.announce(update.slot, update.tick, Happening::Spawned(state), news);
        if self.dialect.shapes[update.kind].viewer(update.state) == Viewer::Owner {
            self.announce(update.slot, update.tick, Happening::Gained, news);
        }
    }

    fn leave(
        &mut self,
        index: usize,
        how: fn(Vec<u8>) -> Happening,
        tick: u64,
        news: &mut NewsQueue,
    ) {
        let slot = &self.slots[index];
        if let Some((_, last)) = slot.history.newest().filter(|_| slot.is_present) {
            let mut state = Vec::new();
            self.dialect.raise_entity(slot.kind, last, &mut self.scratch, &mut state);
            self.announce(index, tick, how(state), news);
        }
        (self.slots[index].is_present, self.slots[index].changes) = (false, None);
    }

    fn note_changes(&mut self, update: &Update<'_>, news: &mut NewsQueue) {
        let Some((_, kind)) = self.identity(update.slot) else { return };
        let (slot, shape) = (&mut self.slots[update.slot], &self.dialect.shapes[update.kind]);
        let Some((_, last)) = slot.history.newest() else { return };
        let was_queued = slot.changes.is_some();
        let mut changes = slot.changes.take().unwrap_or_default();
        changes.teleported |= shape.teleports.get(last) != shape.teleports.get(update.state);
        let viewers = [last, update.state].map(|state| shape.viewer(state));
        if self.dialect.translation.is_none() && viewers[0] == viewers[1] {
            shape.layout.compare(last, update.state, |field| changes.insert(field));
        } else {
            // Only what the game sees counts: today's fields, with stand-ins for the withheld.
            let layout = &self.today.shapes[kind].layout;
            let raised = [last, update.state].iter().zip(&mut self.words).all(|(state, words)| {
                self.dialect
                    .raise_entity(update.kind, state, &mut self.scratch, &mut self.bytes)
                    .is_some()
                    && layout.flatten(&self.bytes, words).is_ok()
            });
            if raised {
                layout.compare(&self.words[0], &self.words[1], |field| changes.insert(field));
            }
        }
        slot.changes = (!changes.is_empty()).then_some(changes);
        if slot.changes.is_some() && !was_queued {
            news.push(Queued::Changes { slot: update.slot, arrival: slot.arrival });
        }
        match viewers.map(|viewer| viewer == Viewer::Owner) {
            [false, true] => self.announce(update.slot, update.tick, Happening::Gained, news),
            [true, false] => self.announce(update.slot, update.tick, Happening::Lost, news),
            _ => {}
        }
    }

    fn announce(&self, index: usize, tick: u64, happening: Happening, news: &mut NewsQueue) {
        if let Some(event) = self.event(index, tick, happening) {
            news.push(Queued::News(News::Entity(event)));
        }
    }

    fn event(&self, index: usize, tick: u64, happening: Happening) -> Option<EntityEvent> {
        self.identity(index).map(|(id, kind)| EntityEvent { id, kind, tick: Tick(tick), happening })
    }

    /// The id and today's kind of a slot's entity, if today's version can name it.
    pub fn identity(&self, index: usize) -> Option<(EntityId, usize)> {
        let slot = self.slots.get(index).filter(|slot| slot.is_present)?;
        let kind = self.dialect.todays_kind(slot.kind)?;
        let fits = index < self.today.schema.max_entities as usize;
        fits.then_some((EntityId::new(index as u32, slot.generation), kind))
    }
}
