//! Which entities one peer sees.

use super::snapshot::{EntityHistory, SnapshotStore};
use super::store::{Store, StoredEntity};
use crate::replication::bitset::{BitSet, WorkSet};
use crate::replication::{EntitySlot, PeerSlot};

/// How a slot stands with a peer after a tick in which that may have changed.
#[derive(Clone, Copy)]
pub(crate) enum Visibility<'a> {
    /// The peer sees the entity, and gets the states of `history`.
    InSight { history: &'a EntityHistory, is_owned: bool, has_entered: bool },
    /// The peer saw an entity here until this tick.
    Left,
}

#[derive(Debug)]
pub(crate) struct Interest {
    peer: PeerSlot,
    /// The game's own settings for this peer, and the slots where they changed in this tick.
    shown: BitSet<EntitySlot>,
    hidden: BitSet<EntitySlot>,
    touched: WorkSet<EntitySlot>,
    /// As of the last ended tick.
    visible: BitSet<EntitySlot>,
}

impl Interest {
    pub fn new(peer: PeerSlot) -> Self {
        let [shown, hidden, visible] = Default::default();
        Self { peer, shown, hidden, touched: WorkSet::default(), visible }
    }

    /// `None` returns to the entity's own setting.
    pub fn set_visible(&mut self, slot: EntitySlot, visible: Option<bool>) {
        if visible != self.setting(slot) {
            self.shown.set(slot, visible == Some(true));
            self.hidden.set(slot, visible == Some(false));
            self.touched.insert(slot);
        }
    }

    /// Whether the peer is to see an entity once the tick ends.
    pub fn wants(&self, slot: EntitySlot, entity: &StoredEntity) -> bool {
        self.setting(slot).unwrap_or(entity.public)
    }

    /// The slots that the peer sees as of the last ended tick.
    #[inline]
    pub fn visible(&self) -> &BitSet<EntitySlot> {
        &self.visible
    }

    /// Decides on every slot, for a peer that is starting to stream.
    pub fn review_all(
        &mut self,
        store: &Store,
        snapshots: &SnapshotStore,
        each: impl FnMut(EntitySlot, Visibility<'_>),
    ) {
        self.review(store.slots(), store, snapshots, each);
    }

    /// Decides on the slots that the tick just published has touched.
    pub fn review_touched(
        &mut self,
        store: &Store,
        snapshots: &SnapshotStore,
        each: impl FnMut(EntitySlot, Visibility<'_>),
    ) {
        let mut touched = std::mem::take(&mut self.touched);
        self.review(store.touched.iter().chain(touched.iter()), store, snapshots, each);
        touched.clear();
        self.touched = touched;
    }

    fn review(
        &mut self,
        slots: impl Iterator<Item = EntitySlot>,
        store: &Store,
        snapshots: &SnapshotStore,
        mut each: impl FnMut(EntitySlot, Visibility<'_>),
    ) {
        for slot in slots {
            let entity = store.at(slot).map(|(_, entity)| entity);
            let entity = entity.filter(|entity| self.wants(slot, entity));
            let is_owned = entity.is_some_and(|entity| entity.owner == Some(self.peer));
            if let Some(history) = entity.and_then(|_| snapshots.history(slot, is_owned)) {
                let has_entered = self.visible.insert(slot);
                each(slot, Visibility::InSight { history, is_owned, has_entered });
            } else if self.visible.remove(slot) {
                each(slot, Visibility::Left);
            }
        }
    }

    fn setting(&self, slot: EntitySlot) -> Option<bool> {
        let shown = self.shown.contains(slot);
        (shown || self.hidden.contains(slot)).then_some(shown)
    }
}
