//! What one peer holds of each entity, and which entities it is owed.

use std::collections::BinaryHeap;

use crate::replication::bitset::{BitSet, WorkSet};
use crate::replication::server::peer::log::SentRecord;
use crate::replication::server::snapshot::{EntityHistories, EntityHistory, SnapshotStore};
use crate::replication::server::store::{Store, StoredEntity};

/// The head start, in ticks of waiting, of an entity that is entering or leaving a peer's sight.
const ARRIVAL_TICKS: u32 = 32;

/// Beyond this distance a baseline's motion says nothing about the present.
const MAX_MOTION_TICKS: u64 = 128;

/// One peer's hold on one slot.
#[derive(Clone, Copy, Debug)]
pub(in crate::replication) struct EntityAck {
    /// The tick of the newest acked state, or zero.
    pub acked: u64,
    /// When the entity last entered or left the peer's sight or possession. Whatever was sent
    /// before then says nothing about the present.
    pub since: u64,
    /// Bit `i` is set if the state of tick `acked - 1 - i` is acked too.
    earlier: u32,
    /// The low bits of the tick from which it has been waiting for its turn.
    pub waiting_from: u32,
    pub priority: f32,
    pub generation: u16,
    pub owned: bool,
    /// Whether the client may have an entity in this slot.
    pub held: bool,
}

impl EntityAck {
    const EMPTY: Self = Self {
        acked: 0,
        since: 0,
        earlier: 0,
        waiting_from: 0,
        priority: 1.0,
        generation: 0,
        owned: false,
        held: false,
    };

    /// The distances to the baseline and from it to its prior; zero for each that is missing.
    #[inline]
    pub fn references(&self, history: &EntityHistory) -> (u64, u8) {
        let Some(room) = self.acked.checked_sub(history.oldest) else { return (0, 0) };
        let (back, gap) = (history.newest - self.acked, self.earlier.trailing_zeros() + 1);
        let has_prior = self.earlier != 0 && u64::from(gap) <= room && back <= MAX_MOTION_TICKS;
        (back, if has_prior { gap as u8 } else { 0 })
    }

    #[inline]
    fn ack(&mut self, tick: u64) {
        let shifted = |bits: u64, by: u64| (bits << by.min(33) >> 1) as u32;
        if tick <= self.acked {
            self.earlier |= shifted(1, self.acked - tick);
            return;
        }
        if self.acked != 0 {
            self.earlier = shifted(u64::from(self.earlier) << 1 | 1, tick - self.acked);
        }
        self.acked = tick;
    }

    fn restart(&mut self, tick: u64) {
        (self.acked, self.earlier, self.since) = (0, 0, tick);
        self.wait_from_the_start();
    }

    fn wait_from_the_start(&mut self) {
        self.waiting_from = (self.since as u32).wrapping_sub(ARRIVAL_TICKS);
    }
}

#[derive(Debug, Default)]
pub(in crate::replication) struct Views {
    pub views: Vec<EntityAck>,
    /// The game's own settings for this peer, and the slots where they changed in this tick.
    shown: BitSet,
    hidden: BitSet,
    touched: WorkSet,
    /// As of the last ended tick.
    pub visible: BitSet,
    pub owned: WorkSet,
    /// Changed since the peer's last snapshot.
    pub changed: WorkSet,
    /// To be sent as soon as there is room.
    pub due: WorkSet,
    /// `due` by urgency, while the link is crowded. It may list slots that have since been sent.
    queue: BinaryHeap<(u32, std::cmp::Reverse<u32>)>,
    /// Due, but waiting for the ack of an entry.
    pub blocked: WorkSet,
    /// On the reliable lane now, and ever.
    pub in_reliable_update: BitSet,
    pub ever_in_reliable_update: BitSet,
    /// Visible when the peer became ready, and not yet acked.
    pub unsynced: WorkSet,
}

impl Views {
    pub fn view_mut(&mut self, slot: usize) -> &mut EntityAck {
        if self.views.len() <= slot {
            self.views.resize(slot + 1, EntityAck::EMPTY);
        }
        &mut self.views[slot]
    }

    /// `None` returns to the entity's own setting.
    pub fn set_visible(&mut self, slot: usize, visible: Option<bool>) {
        if visible != self.setting(slot) {
            self.shown.set(slot, visible == Some(true));
            self.hidden.set(slot, visible == Some(false));
            self.touched.insert(slot);
        }
    }

    fn setting(&self, slot: usize) -> Option<bool> {
        let shown = self.shown.contains(slot);
        (shown || self.hidden.contains(slot)).then_some(shown)
    }

    /// Whether the peer is to see an entity once the tick ends.
    pub fn wants(&self, slot: usize, entity: &StoredEntity) -> bool {
        self.setting(slot).unwrap_or(entity.public)
    }

    /// Starts streaming every entity in sight.
    pub fn start(&mut self, peer: usize, store: &Store, snapshots: &SnapshotStore, tick: u64) {
        (0..store.end()).for_each(|slot| self.review(slot, peer, store, snapshots, tick));
        self.unsynced = self.changed.clone();
    }

    /// Takes in the tick that has just been published.
    pub fn end_tick(&mut self, peer: usize, store: &Store, snapshots: &SnapshotStore, tick: u64) {
        let mut touched = std::mem::take(&mut self.touched);
        for slot in store.touched.iter().chain(touched.iter()) {
            self.review(slot, peer, store, snapshots, tick);
        }
        touched.clear();
        self.touched = touched;
        self.changed.add_filtered(&snapshots.changed, |word| self.visible.word(word));
        self.queue.clear();
    }

    /// Makes everything that has changed due.
    pub fn take_snapshot(&mut self) {
        self.due.add_filtered(&self.changed, |_| u64::MAX);
        self.changed.clear();
        self.unblock();
    }

    pub fn unblock(&mut self) {
        self.due.add_filtered(&self.blocked, |_| u64::MAX);
        self.blocked.clear();
    }

    /// The due slot with the greatest product of priority and waiting time.
    pub fn most_urgent(&mut self, store: &Store, tick: u64) -> Option<usize> {
        while self.queue.peek().is_some_and(|(_, slot)| !self.due.contains(slot.0 as usize)) {
            self.queue.pop();
        }
        if self.queue.is_empty() {
            self.queue.extend(self.due.iter().map(|slot| {
                let view = &self.views[slot];
                let priority =
                    view.priority * store.at(slot).map_or(1.0, |(_, entity)| entity.priority);
                let waited = ((tick as u32).wrapping_sub(view.waiting_from) as f32).max(0.5);
                // Positive floats sort as their bits do.
                ((priority * waited).to_bits(), std::cmp::Reverse(slot as u32))
            }));
        }
        self.queue.peek().map(|(_, slot)| slot.0 as usize)
    }

    #[inline]
    pub fn acked(&mut self, record: SentRecord, frame_tick: u64) {
        let view = &mut self.views[record.slot()];
        if frame_tick < view.since {
            // It has arrived all the same, even if its owner changes faster than acks return.
            self.unsynced.remove(record.slot());
            return;
        }
        let Some(tick) = record.state() else {
            view.held = false;
            return;
        };
        if view.acked == 0 {
            self.unsynced.remove(record.slot());
        }
        view.ack(tick);
    }

    pub fn lost(&mut self, record: SentRecord, frame_tick: u64, histories: &EntityHistories) {
        let (slot, view) = (record.slot(), &mut self.views[record.slot()]);
        if frame_tick < view.since {
            return;
        }
        if view.acked == 0 {
            view.wait_from_the_start();
        }
        // A state that has been replaced is made up for by its successor.
        if record.state() == histories.get(slot, view.owned).map(|history| history.newest)
            || record.state().is_none()
        {
            self.due.insert(slot);
        }
    }

    fn review(
        &mut self,
        slot: usize,
        peer: usize,
        store: &Store,
        snapshots: &SnapshotStore,
        tick: u64,
    ) {
        let entity =
            store.at(slot).map(|(_, entity)| entity).filter(|entity| self.wants(slot, entity));
        let owned = entity.is_some_and(|entity| entity.owner == Some(peer));
        if let Some(history) = entity.and_then(|_| snapshots.histories.get(slot, owned)) {
            let entering = self.visible.insert(slot);
            let view = self.view_mut(slot);
            if !entering && view.owned == owned && view.since >= history.born {
                return;
            }
            (view.owned, view.generation) = (owned, history.generation);
        } else if self.visible.remove(slot) {
            self.views[slot].owned = false;
            self.unsynced.remove(slot);
        } else {
            return;
        }
        self.views[slot].restart(tick);
        self.changed.insert(slot);
        if self.views[slot].owned { self.owned.insert(slot) } else { self.owned.remove(slot) }
    }
}
