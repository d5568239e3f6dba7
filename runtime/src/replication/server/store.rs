//! The entities as the game last left them, and what it has changed in this tick. Peers see none of
//! it before the tick ends.

use std::any::Any;
use std::collections::{BTreeSet, VecDeque};

use crate::EntityId;
use crate::replication::bitset::WorkSet;
use crate::replication::{EntityKind, EntitySlot, PeerSlot};

/// How long a slot stays free while unused ones are left, so that late packets about its last
/// entity still parse.
const QUARANTINE_TICKS: u64 = 128;

pub(crate) struct StoredEntity {
    pub kind: EntityKind,
    /// In the current layout, with every field.
    pub state: Vec<u64>,
    /// Whatever the endpoint's caller keeps with it.
    pub user_data: Option<Box<dyn Any + Send + Sync>>,
    /// The tick of its spawn.
    pub(super) born: u64,
    pub(super) owner: Option<PeerSlot>,
    /// Whether peers without a setting of their own see it.
    pub(super) public: bool,
    pub(super) priority: f32,
    pub(super) teleports: u8,
    /// Whether any peer has a visibility or priority of its own for it.
    pub(super) overridden: bool,
    /// Whether the game has been told that its last change was refused.
    pub(super) invalid: bool,
}

impl StoredEntity {
    pub(super) fn new(kind: EntityKind, state: Vec<u64>, born: u64) -> Self {
        Self {
            kind,
            state,
            user_data: None,
            born,
            owner: None,
            public: true,
            priority: 1.0,
            teleports: 0,
            overridden: false,
            invalid: false,
        }
    }
}

#[derive(Default)]
struct StoreSlot {
    generation: u16,
    entity: Option<StoredEntity>,
    is_listed_free: bool,
}

/// The slots between one served version's `max_entities` and the next. A band is used up before
/// the next is begun, so that older peers see all entities whenever their own server would hold them.
struct Band {
    end: u32,
    /// Slots with the ticks at which they were freed. A mirror may have filled them since.
    free: VecDeque<(u32, u64)>,
}

pub(crate) struct Store {
    slots: Vec<StoreSlot>,
    bands: Vec<Band>,
    /// The slots whose state or owner has changed in this tick, spawns and despawns included.
    pub(super) changed: WorkSet<EntitySlot>,
    /// The slots that may have entered or left someone's sight or possession in this tick.
    pub(super) touched: WorkSet<EntitySlot>,
}

impl Store {
    /// `limits` are the served versions' `max_entities`, of which the current is `max_entities`.
    pub(super) fn new(max_entities: u32, limits: impl Iterator<Item = u32>) -> Self {
        let ends: BTreeSet<_> = limits.map(|limit| limit.min(max_entities)).collect();
        let bands = ends.into_iter().map(|end| Band { end, free: VecDeque::new() }).collect();
        Self { slots: Vec::new(), bands, changed: WorkSet::default(), touched: WorkSet::default() }
    }

    /// Every slot up to the highest ever used.
    pub(super) fn slots(&self) -> impl Iterator<Item = EntitySlot> + use<> {
        (0..self.slots.len()).map(EntitySlot::at)
    }

    /// A slot's generation and entity.
    #[inline]
    pub(super) fn at(&self, slot: EntitySlot) -> Option<(u16, &StoredEntity)> {
        let slot = self.slots.get(slot.index())?;
        Some((slot.generation, slot.entity.as_ref()?))
    }

    #[inline]
    pub fn get(&self, id: EntityId) -> Option<&StoredEntity> {
        let (generation, entity) = self.at(EntitySlot::of(id))?;
        (generation == id.generation()).then_some(entity)
    }

    #[inline]
    pub fn get_mut(&mut self, id: EntityId) -> Option<&mut StoredEntity> {
        let slot = self.slots.get_mut(id.slot() as usize)?;
        slot.entity.as_mut().filter(|_| slot.generation == id.generation())
    }

    pub fn iter(&self) -> impl Iterator<Item = (EntityId, &StoredEntity)> {
        (0..).zip(&self.slots).filter_map(|(index, slot)| {
            Some((EntityId::new(index, slot.generation), slot.entity.as_ref()?))
        })
    }

    /// An id that is free, and if possible has not been used lately.
    pub(super) fn allocate(&mut self, tick: u64) -> Option<EntityId> {
        for band in &mut self.bands {
            let has_unused = self.slots.len() < band.end as usize;
            let is_rested =
                |free: &mut (u32, u64)| !has_unused || free.1 + QUARANTINE_TICKS <= tick;
            while let Some((index, _)) = band.free.pop_front_if(is_rested) {
                let slot = &mut self.slots[index as usize];
                slot.is_listed_free = false;
                if slot.entity.is_none() {
                    return Some(EntityId::new(index, slot.generation.wrapping_add(1).max(1)));
                }
            }
            if has_unused {
                return Some(EntityId::new(self.slots.len() as u32, 1));
            }
        }
        None
    }

    pub(super) fn insert(&mut self, id: EntityId, entity: StoredEntity) {
        let index = id.slot() as usize;
        if self.slots.len() <= index {
            self.slots.resize_with(index + 1, StoreSlot::default);
        }
        let slot = &mut self.slots[index];
        (slot.generation, slot.entity) = (id.generation(), Some(entity));
        self.touch(EntitySlot::of(id));
    }

    pub(super) fn remove(&mut self, slot: EntitySlot, tick: u64) -> Option<StoredEntity> {
        let stored = self.slots.get_mut(slot.index())?;
        let entity = stored.entity.take()?;
        if !std::mem::replace(&mut stored.is_listed_free, true) {
            let band = self.bands.partition_point(|band| band.end <= slot.0);
            self.bands[band].free.push_back((slot.0, tick));
        }
        self.touch(slot);
        Some(entity)
    }

    /// Frees whatever a peer owns.
    pub(super) fn disown(&mut self, peer: PeerSlot) {
        for slot in self.slots() {
            let entity = self.slots[slot.index()].entity.as_mut();
            if entity.and_then(|entity| entity.owner.take_if(|owner| *owner == peer)).is_some() {
                self.touch(slot);
            }
        }
    }

    pub(super) fn touch(&mut self, slot: EntitySlot) {
        self.changed.insert(slot);
        self.touched.insert(slot);
    }
}

/// The indices of one table that this tick has changed.
#[derive(Debug, Default)]
pub(crate) struct TableChanges {
    /// Only a mirror adds entries anywhere but at the end.
    pub added: WorkSet<u32>,
    pub written: WorkSet<u32>,
}

impl TableChanges {
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.written.is_empty()
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_that_an_older_version_can_name_are_used_first() {
        let mut store = Store::new(8, [8, 3, 20].into_iter());
        let spawn = |store: &mut Store| {
            let id = store.allocate(1)?;
            store.insert(id, StoredEntity::new(EntityKind(0), Vec::new(), 1));
            Some(id.slot())
        };
        assert!(std::iter::from_fn(|| spawn(&mut store)).eq(0..8));
        [7, 1, 5, 2].into_iter().for_each(|slot| _ = store.remove(EntitySlot(slot), 1));
        assert!(std::iter::from_fn(|| spawn(&mut store)).eq([1, 2, 7, 5]));
    }
}
