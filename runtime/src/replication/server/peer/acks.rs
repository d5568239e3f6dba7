//! What one peer has acked of each entity, and which entities it is owed.

use std::ops::{Index, IndexMut};

use super::backlog::{Backlog, RecordClass};
use super::log::SentRecord;
use crate::replication::EntitySlot;
use crate::replication::bitset::{BitSet, WorkSet};
use crate::replication::server::interest::{Interest, Visibility};
use crate::replication::server::snapshot::{EntityHistory, SnapshotStore};
use crate::replication::server::store::Store;

/// Beyond this distance a baseline's motion says nothing about the present.
const MAX_MOTION_TICKS: u64 = 128;

/// Where in an entity's history the states lie that a delta refers to.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct BaselineRef {
    /// The ticks from the newest state back to the baseline. Zero if there is none.
    pub back: u64,
    /// The ticks from the baseline back to its prior. Zero if there is none.
    pub gap: u8,
}

/// One peer's acks of one slot.
#[derive(Clone, Copy, Debug)]
pub(crate) struct EntityAck {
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
    pub is_owned: bool,
    /// Whether the client may have an entity in this slot.
    pub is_held: bool,
}

impl EntityAck {
    const EMPTY: Self = Self {
        acked: 0,
        since: 0,
        earlier: 0,
        waiting_from: 0,
        priority: 1.0,
        generation: 0,
        is_owned: false,
        is_held: false,
    };

    /// The newest acked states that the server still has.
    #[inline]
    pub fn baseline(&self, history: &EntityHistory) -> BaselineRef {
        let Some(room) = self.acked.checked_sub(history.oldest) else {
            return BaselineRef { back: 0, gap: 0 };
        };
        let (back, gap) = (history.newest - self.acked, self.earlier.trailing_zeros() + 1);
        let has_prior = self.earlier != 0 && u64::from(gap) <= room && back <= MAX_MOTION_TICKS;
        BaselineRef { back, gap: if has_prior { gap as u8 } else { 0 } }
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
        self.waiting_from = tick as u32;
    }
}

/// Indexing takes a slot that the peer sees or has seen.
#[derive(Debug, Default)]
pub(crate) struct AckState {
    entities: Vec<EntityAck>,
    pub owned: WorkSet<EntitySlot>,
    /// Changed since the peer's last snapshot.
    pub changed: WorkSet<EntitySlot>,
    /// To be sent as soon as there is room.
    pub due: WorkSet<EntitySlot>,
    /// `due` in order, while the link is crowded.
    pub backlog: Backlog,
    /// Due, but waiting for the ack of an entry or of a reliable update.
    pub blocked: WorkSet<EntitySlot>,
    /// In a reliable update that is not acked yet, and ever in one.
    pub in_reliable_update: BitSet<EntitySlot>,
    pub ever_in_reliable_update: BitSet<EntitySlot>,
    /// Those whose `since` is a change of owner, and those that were owned when they left sight.
    pub reowned: BitSet<EntitySlot>,
    pub left_owned: BitSet<EntitySlot>,
    /// Those that left sight in a state which the peer had not acked.
    pub owed_last_state: BitSet<EntitySlot>,
    /// Visible when the peer became ready, and not yet acked.
    pub unsynced: WorkSet<EntitySlot>,
}

impl AckState {
    pub fn get(&self, slot: EntitySlot) -> Option<&EntityAck> {
        self.entities.get(slot.index())
    }

    #[inline]
    pub fn get_mut(&mut self, slot: EntitySlot) -> Option<&mut EntityAck> {
        self.entities.get_mut(slot.index())
    }

    pub fn get_or_insert(&mut self, slot: EntitySlot) -> &mut EntityAck {
        if self.entities.len() <= slot.index() {
            self.entities.resize(slot.index() + 1, EntityAck::EMPTY);
        }
        &mut self[slot]
    }

    /// Starts a slot afresh if its entity has entered or left the peer's sight or possession.
    pub fn update_visibility(&mut self, slot: EntitySlot, visibility: Visibility<'_>, tick: u64) {
        match visibility {
            Visibility::InSight { history, is_owned, has_entered } => {
                let ack = self.get_or_insert(slot);
                if !has_entered && ack.is_owned == is_owned && ack.since >= history.born {
                    return;
                }
                let is_reowned = !has_entered && ack.since >= history.born;
                (ack.is_owned, ack.generation) = (is_owned, history.generation);
                self.reowned.set(slot, is_reowned);
            }
            Visibility::Left => {
                self[slot].is_owned = false;
                self.unsynced.remove(slot);
            }
        }
        self[slot].restart(tick);
        self.changed.insert(slot);
        if self[slot].is_owned { self.owned.insert(slot) } else { self.owned.remove(slot) }
    }

    /// Notes the visible entities that the tick just published has changed.
    pub fn end_tick(&mut self, interest: &Interest, snapshots: &SnapshotStore) {
        self.changed.add_filtered(&snapshots.changed, |word| interest.visible().word(word));
        self.backlog.clear();
    }

    /// Makes everything that has changed due.
    pub fn take_snapshot(&mut self) {
        self.due.add_filtered(&self.changed, |_| u64::MAX);
        self.changed.clear();
        self.unblock();
    }

    pub fn block(&mut self, slot: EntitySlot) {
        self.due.remove(slot);
        self.blocked.insert(slot);
    }

    pub fn unblock(&mut self) {
        self.due.add_filtered(&self.blocked, |_| u64::MAX);
        self.blocked.clear();
    }

    /// The due slot to send next. Within a class, that has the greatest product of priority and
    /// waiting time.
    pub fn most_urgent(
        &mut self,
        interest: &Interest,
        store: &Store,
        tick: u64,
    ) -> Option<EntitySlot> {
        self.backlog.next(&self.due, |slot| {
            let ack = &self.entities[slot.index()];
            let class = if !interest.visible().contains(slot) {
                RecordClass::Removal
            } else if ack.acked == 0 && !self.reowned.contains(slot) {
                RecordClass::Spawn
            } else {
                RecordClass::Update
            };
            let priority = ack.priority * store.at(slot).map_or(1.0, |(_, entity)| entity.priority);
            let waited = ((tick as u32).wrapping_sub(ack.waiting_from) as f32).max(0.5);
            (class, priority * waited)
        })
    }

    #[inline]
    pub fn sent(&mut self, slot: EntitySlot, frame_tick: u64) {
        let ack = &mut self[slot];
        (ack.is_held, ack.waiting_from) = (true, frame_tick as u32);
        self.due.remove(slot);
    }

    #[inline]
    pub fn acked(&mut self, record: SentRecord, frame_tick: u64) {
        let ack = &mut self.entities[record.slot().index()];
        if frame_tick < ack.since {
            // It has arrived all the same, even if its owner changes faster than acks return.
            self.unsynced.remove(record.slot());
            return;
        }
        let Some(tick) = record.state() else {
            ack.is_held = false;
            return;
        };
        if ack.acked == 0 {
            self.unsynced.remove(record.slot());
        }
        ack.ack(tick);
    }

    pub fn lost(&mut self, record: SentRecord, frame_tick: u64, snapshots: &SnapshotStore) {
        let (slot, ack) = (record.slot(), &mut self[record.slot()]);
        if frame_tick < ack.since {
            return;
        }
        if ack.acked == 0 {
            ack.waiting_from = ack.since as u32;
        }
        // A state that has been replaced is made up for by its successor.
        let newest = snapshots.history(slot, ack.is_owned).map(|history| history.newest);
        if record.state() == newest || record.state().is_none() {
            self.due.insert(slot);
        }
    }
}

impl Index<EntitySlot> for AckState {
    type Output = EntityAck;

    #[inline]
    fn index(&self, slot: EntitySlot) -> &EntityAck {
        &self.entities[slot.index()]
    }
}

impl IndexMut<EntitySlot> for AckState {
    #[inline]
    fn index_mut(&mut self, slot: EntitySlot) -> &mut EntityAck {
        &mut self.entities[slot.index()]
    }
}
