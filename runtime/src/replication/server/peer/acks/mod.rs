//! Which entities one peer sees, what it has acked of each, and which it is owed.
//!
//! A slot is here from when its entity comes into sight until its removal is acked, so the memory
//! and the work follow what the peer sees and not the size of the world.

mod delivery;
mod families;

use std::collections::BTreeSet;
use std::ops::{Index, IndexMut};

use sendtable_schema::Audience;

use super::ack::{EntityAck, LastState};
use super::backlog::{Backlog, Rank, RecordClass};
use super::bundles::Bundles;
use super::paces::PaceLog;
use crate::EntityId;
use crate::replication::EntitySlot;
use crate::replication::bitset::{BitSet, WorkSet};
use crate::replication::server::disposal::Disposal;
use crate::replication::server::history::EntityHistory;
use crate::replication::server::interest::{Closeness, Seat};
use crate::replication::server::store::Store;
use crate::replication::sparse::{Page, Pages, ones};

/// How a peer sees an entity as of one tick.
#[derive(Clone, Copy)]
pub(super) struct Sighting<'a> {
    pub history: &'a EntityHistory,
    pub audience: Audience,
    pub closeness: Closeness,
    /// Whether its distance sets how often it is sent.
    pub is_paced: bool,
    pub family: Option<EntitySlot>,
    /// Whether the peer is synced only once it has this entity, if that is new to it.
    pub is_initial: bool,
}

/// 64 slots, with a bit for each in every set.
#[derive(Debug, Default)]
struct AckPage {
    /// As of the last ended tick.
    visible: u64,
    /// Changed since the peer's last snapshot of them.
    changed: u64,
    /// To be sent as soon as there is room.
    due: u64,
    bundled: u64,
    /// Sent in at most every second snapshot, and in every fourth.
    slowed: [u64; 2],
    acks: Page<EntityAck>,
}

/// A slot's page, its place there, and that place as a bit.
#[inline]
fn locate(slot: EntitySlot) -> (usize, usize, u64) {
    (slot.index() / 64, slot.index() % 64, 1 << (slot.0 % 64))
}

fn slots(page: usize, bits: u64) -> impl Iterator<Item = EntitySlot> {
    ones(bits).map(move |place| EntitySlot::at(64 * page + place))
}

/// Indexing takes a slot that the peer sees, or that is due.
#[derive(Debug, Default)]
pub(crate) struct AckState {
    pages: Pages<AckPage>,
    /// The pages that have changed slots. Some may come twice, or have none any more.
    changed_pages: Vec<u16>,
    due_pages: BitSet<usize>,
    due_len: usize,
    /// The due slots in order, while the link is crowded.
    pub backlog: Backlog,
    /// Due, but waiting for the ack of an entry or of a reliable update.
    blocked: BTreeSet<EntitySlot>,
    pub owned: BTreeSet<EntitySlot>,
    bundles: Bundles,
    pub(super) paces: PaceLog,
    /// How many slots are [`EntityAck::is_unsynced`].
    pub unsynced: usize,
}

impl AckState {
    #[inline]
    pub fn get(&self, slot: EntitySlot) -> Option<&EntityAck> {
        self.pages.get(slot.index() / 64)?.acks.get(slot.index() % 64)
    }

    #[inline]
    pub fn get_mut(&mut self, slot: EntitySlot) -> Option<&mut EntityAck> {
        self.pages.get_mut(slot.index() / 64)?.acks.get_mut(slot.index() % 64)
    }

    /// The acks of an entity that the peer sees as of the last ended tick.
    #[inline]
    pub fn visible(&self, slot: EntitySlot) -> Option<&EntityAck> {
        let (number, place, bit) = locate(slot);
        self.pages.get(number).filter(|page| page.visible & bit != 0)?.acks.get(place)
    }

    #[inline]
    pub fn is_due(&self, slot: EntitySlot) -> bool {
        self.pages.get(slot.index() / 64).is_some_and(|page| page.due >> (slot.0 % 64) & 1 == 1)
    }

    #[inline]
    pub fn has_due(&self) -> bool {
        self.due_len > 0
    }

    pub fn waiting_len(&self) -> usize {
        self.due_len + self.blocked.len()
    }

    pub fn has_bundles(&self) -> bool {
        !self.bundles.is_empty()
    }

    /// The slots whose records go together with this one's, itself included. None if it goes alone.
    pub fn bundle(&self, slot: EntitySlot) -> impl Iterator<Item = EntitySlot> {
        self.bundles.with(slot)
    }

    pub fn dispose(self, disposal: &mut Disposal) {
        disposal.add(self.pages.into_pages(), 1);
    }

    /// Adds the members of `set` that the peer sees to `found`.
    pub(super) fn find_visible(&self, set: &WorkSet<EntitySlot>, found: &mut Vec<EntitySlot>) {
        let mut add =
            |number, page: &AckPage, bits| found.extend(slots(number, page.visible & bits));
        if self.pages.len() <= set.len() {
            self.pages.iter().for_each(|(number, page)| add(number, page, set.word(number)));
        } else {
            let pages = set
                .words()
                .filter_map(|(number, bits)| Some((number, self.pages.get(number)?, bits)));
            pages.for_each(|(number, page, bits)| add(number, page, bits));
        }
    }

    /// Notes that the peer sees an entity, and starts its slot afresh if that is news.
    pub(super) fn see(&mut self, slot: EntitySlot, sighting: Sighting<'_>, tick: u64) {
        let Sighting { history, audience, closeness, family, .. } = sighting;
        let (number, place, bit) = locate(slot);
        let page = self.pages.make(number);
        let ack = page.acks.make(place);
        let was_visible = page.visible & bit != 0;
        let is_known = was_visible && ack.since >= history.born;
        let (is_restarted, old) = (!is_known || ack.audience != audience, *ack);
        if is_restarted {
            (ack.audience, ack.generation, ack.has_new_audience) =
                (audience, history.generation, is_known);
            ack.restart(tick);
        }
        ack.has_arrived &= is_known;
        if !is_known && sighting.is_initial && !std::mem::replace(&mut ack.is_unsynced, true) {
            self.unsynced += 1;
        }
        let glide_ticks = if sighting.is_paced { closeness.interval() - 1 } else { 0 };
        if glide_ticks != ack.glide_ticks {
            self.paces.push(slot, ack);
            ack.pace(glide_ticks, tick);
        }
        ack.closeness = closeness;
        page.visible |= bit;
        page.slowed =
            [0, 1].map(|at| page.slowed[at] & !bit | if glide_ticks > at as u8 { bit } else { 0 });

        if glide_ticks > 0 && (is_restarted || glide_ticks > old.glide_ticks) {
            // It does not wait for its turn, or the display would run out of states.
            page.changed &= !bit;
            self.mark_due(slot);
        } else if is_restarted {
            self.mark_changed(slot);
        }
        if is_restarted || closeness > old.closeness {
            self.backlog.add([slot]);
        }
        if audience == Audience::Owner {
            self.owned.insert(slot);
        } else if old.audience == Audience::Owner {
            self.owned.remove(&slot);
        }
        if family.is_some() || self.has_bundles() {
            let replaces = !is_known && old.is_held;
            if replaces
                && old.generation != history.generation
                && (was_visible || old.lacks_last_state())
            {
                self.withhold_last_states(slot, if was_visible { tick } else { old.since });
            }
            self.rebundle(slot, family, replaces);
            if is_known && !old.has_arrived {
                self.report_lost_relatives(slot);
            }
        }
    }

    /// Notes that the peer no longer sees an entity that it saw.
    pub(super) fn lose_sight(&mut self, slot: EntitySlot, owes_last_state: bool, tick: u64) {
        // A family that the client may get with its last states must be whole then too.
        let has_held_relative = self.bundle(slot).any(|other| self[other].is_held);
        let (number, place, bit) = locate(slot);
        let page = self.pages.make(number);
        page.visible &= !bit;
        page.slowed = page.slowed.map(|bits| bits & !bit);
        let ack = page.acks.make(place);
        ack.last_state = if owes_last_state { LastState::Owed } else { LastState::Unneeded };
        ack.is_held |= has_held_relative;
        ack.restart(tick);
        self.unsynced -= usize::from(std::mem::take(&mut ack.is_unsynced));
        self.owned.remove(&slot);
        self.mark_changed(slot);
        self.backlog.add([slot]);
    }

    /// Notes that a message waits for a state of an entity. If that has left sight in this tick, the
    /// peer gets its last state and its family's, even if it was never sent the entity.
    pub(super) fn await_last_state(&mut self, id: EntityId, tick: u64) {
        let slot = EntitySlot::of(id);
        let is_lacking = self.get(slot).is_some_and(|ack| {
            (ack.generation, ack.since) == (id.generation(), tick) && ack.lacks_last_state()
        });
        if is_lacking && self.visible(slot).is_none() {
            let lost = self.bundle(slot).filter(|&other| self.visible(other).is_none());
            Vec::from_iter(lost).into_iter().for_each(|other| self[other].is_held = true);
            (self[slot].is_held, self[slot].last_state) = (true, LastState::Awaited);
        }
    }

    /// Has a slot sent with the next snapshot, if the peer sees it or is owed its removal.
    pub fn mark_changed(&mut self, slot: EntitySlot) {
        let (number, place, bit) = locate(slot);
        if let Some(page) = self.pages.get_mut(number).filter(|page| page.acks.has(place)) {
            self.changed_pages.extend((page.changed == 0).then_some(number as u16));
            page.changed |= bit;
        }
    }

    /// The same for the members of `changed` that the peer sees.
    #[inline]
    pub(super) fn mark_all_changed(&mut self, changed: &WorkSet<EntitySlot>) {
        let mut mark = |number: usize, page: &mut AckPage, bits: u64| {
            if page.changed == 0 && page.visible & bits != 0 {
                self.changed_pages.push(number as u16);
            }
            page.changed |= page.visible & bits;
        };
        if self.pages.len() <= changed.len() {
            self.pages
                .iter_mut()
                .for_each(|(number, page)| mark(number, page, changed.word(number)));
        } else {
            for (number, bits) in changed.words() {
                self.pages.get_mut(number).into_iter().for_each(|page| mark(number, page, bits));
            }
        }
    }

    /// Makes what has changed due. Distant entities wait for a `turn` that their interval divides.
    pub(super) fn take_snapshot(&mut self, turn: u64) {
        let Self { pages, changed_pages, due_pages, due_len, backlog, .. } = self;
        changed_pages.retain(|&number| {
            let Some(page) = pages.get_mut(number.into()) else { return false };
            let waiting = page.slowed.get(turn.trailing_zeros() as usize).copied().unwrap_or(0);
            let new = page.changed & !waiting & !page.due;
            if new != 0 {
                page.due |= new;
                *due_len += new.count_ones() as usize;
                due_pages.insert(number.into());
                backlog.add(slots(number.into(), new));
            }
            page.changed &= waiting;
            page.changed != 0
        });
        self.unblock();
    }

    pub(super) fn review_backlog(&mut self, is_crowded: bool) {
        self.backlog.review(is_crowded, self.due_len);
    }

    pub fn block(&mut self, slot: EntitySlot) {
        self.clear_due(slot);
        self.blocked.insert(slot);
    }

    #[inline]
    pub fn unblock(&mut self) {
        while let Some(slot) = self.blocked.pop_first() {
            self.mark_due(slot);
        }
    }

    /// The due slot to send next, by [`Backlog`].
    pub fn most_urgent(
        &mut self,
        store: &Store,
        seat: Option<&Seat>,
        tick: u64,
    ) -> Option<EntitySlot> {
        if !self.backlog.is_active() {
            let due = self.pages.iter().flat_map(|(number, page)| slots(number, page.due));
            self.backlog.start(due.collect());
        }
        self.backlog.next(tick, |slot| {
            let (number, place, bit) = locate(slot);
            let page = self.pages.get(number).filter(|page| page.due & bit != 0)?;
            let ack = page.acks.get(place)?;
            let class = if page.visible & bit == 0 {
                RecordClass::Removal
            } else if ack.acked == 0 && !ack.has_new_audience {
                RecordClass::Spawn
            } else {
                RecordClass::Update
            };
            let factor = seat.and_then(|seat| seat.priority(slot));
            let factor = factor.unwrap_or(1.0 / f32::from(ack.closeness.interval()));
            let priority = factor * store.entity(slot).map_or(1.0, |entity| entity.priority);
            let waited = (tick as u32).wrapping_sub(ack.waiting_from);
            Some(Rank { class, priority, waiting_from: tick.saturating_sub(waited.into()) })
        })
    }

    /// Offers the due slots from `from` on to `send` in order, until that refuses one or one is not
    /// simply a visible entity. Returns that slot.
    #[inline(always)]
    pub fn send_due(
        &mut self,
        mut from: EntitySlot,
        mut send: impl FnMut(EntitySlot, &mut EntityAck) -> Option<()>,
    ) -> Option<EntitySlot> {
        loop {
            let number = self.due_pages.next(from.index() / 64)?;
            let page = self.pages.get_mut(number)?;
            let mut left = page.due & u64::MAX << from.index().saturating_sub(64 * number);
            let (offered, usual, mut count) = (left, page.visible & !page.bundled, 0);
            let (mut acks, mut stopped_at) = (page.acks.open(), None);
            while left != 0 {
                let place = left.trailing_zeros() as usize;
                let slot = EntitySlot::at(64 * number + place);
                let ack = acks.get_mut(place).filter(|_| usual >> place & 1 == 1);
                if ack.and_then(|ack| send(slot, ack)).is_none() {
                    stopped_at = Some(slot);
                    break;
                }
                (left, count) = (left & (left - 1), count + 1);
            }
            page.due &= !offered | left;
            self.due_len -= count;
            if page.due == 0 {
                self.due_pages.remove(number);
            }
            if stopped_at.is_some() {
                return stopped_at;
            }
            from = EntitySlot::at(64 * (number + 1));
        }
    }

    #[inline]
    pub fn sent(&mut self, slot: EntitySlot, frame_tick: u64) {
        let ack = &mut self[slot];
        (ack.is_held, ack.waiting_from) = (true, frame_tick as u32);
        self.clear_due(slot);
    }

    /// Notes that the peer is owed nothing for a slot, and forgets that if it is out of sight.
    pub fn settle(&mut self, slot: EntitySlot) {
        self.clear_due(slot);
        let (number, place, bit) = locate(slot);
        let Some(page) = self.pages.get_mut(number).filter(|page| page.visible & bit == 0) else {
            return;
        };
        if page.acks.get(place).is_some_and(|ack| !ack.is_held && !ack.is_in_reliable_update()) {
            page.acks.remove(place);
            let was_bundled = page.bundled & bit != 0;
            (page.changed, page.bundled) = (page.changed & !bit, page.bundled & !bit);
            if page.acks.is_empty() {
                self.pages.remove(number);
            }
            if was_bundled && let Some(last) = self.bundles.remove(slot) {
                self.set_bundle(last, None);
            }
        }
    }

    fn mark_due(&mut self, slot: EntitySlot) {
        let (number, place, bit) = locate(slot);
        if let Some(page) =
            self.pages.get_mut(number).filter(|it| it.acks.has(place) && it.due & bit == 0)
        {
            page.due |= bit;
            self.due_len += 1;
            self.due_pages.insert(number);
            self.backlog.add([slot]);
        }
    }

    #[inline]
    fn clear_due(&mut self, slot: EntitySlot) {
        let (number, _, bit) = locate(slot);
        if let Some(page) = self.pages.get_mut(number).filter(|page| page.due & bit != 0) {
            page.due &= !bit;
            self.due_len -= 1;
            if page.due == 0 {
                self.due_pages.remove(number);
            }
        }
    }
}

impl Index<EntitySlot> for AckState {
    type Output = EntityAck;

    #[inline]
    fn index(&self, slot: EntitySlot) -> &EntityAck {
        self.get(slot).expect("the slot is visible or due")
    }
}

impl IndexMut<EntitySlot> for AckState {
    #[inline]
    fn index_mut(&mut self, slot: EntitySlot) -> &mut EntityAck {
        self.get_mut(slot).expect("the slot is visible or due")
    }
}
