//! The entities as the game last left them, and what it has changed in this tick. Peers see none of
//! it before the tick ends.

use std::any::Any;
use std::collections::{BTreeSet, VecDeque};

use sendtable_schema::Timing;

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
    /// Counts the ticks with a teleport, of which the last is `teleported_at`.
    pub(super) teleports: u8,
    pub(super) teleported_at: u64,
    /// Its changes are published at most once in this many ticks, and were last in `published_at`.
    pub(super) update_interval: u8,
    published_at: u64,
    /// The game's setting.
    pub(super) glide_ticks: u8,
    /// The last ticks in which a message with a `timing` named it, and one timed to the display.
    named_at: u64,
    pub(super) displayed_at: u64,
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
            teleported_at: 0,
            update_interval: 1,
            published_at: 0,
            glide_ticks: 0,
            named_at: 0,
            displayed_at: 0,
            overridden: false,
            invalid: false,
        }
    }

    /// By how many ticks clients display it late.
    pub(super) fn glide(&self) -> u8 {
        self.glide_ticks.max(if self.update_interval > 1 { self.update_interval } else { 0 })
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
    /// The slots whose changes are waiting for their update interval.
    deferred: WorkSet<EntitySlot>,
    /// Whether any entity has had an update interval.
    pub(super) has_intervals: bool,
    /// The entities that a message named and the game despawned in this tick.
    pub(super) named_and_despawned: Vec<(EntityId, StoredEntity)>,
    /// That of a slot's first entity. It differs between servers, so that their ids do.
    first_generation: u16,
}

impl Store {
    /// `limits` are the served versions' `max_entities`, of which the current is `max_entities`.
    pub(super) fn new(
        max_entities: u32,
        limits: impl Iterator<Item = u32>,
        first_generation: u16,
    ) -> Self {
        let ends: BTreeSet<_> = limits.map(|limit| limit.min(max_entities)).collect();
        let bands = ends.into_iter().map(|end| Band { end, free: VecDeque::new() }).collect();
        Self {
            slots: Vec::new(),
            bands,
            changed: WorkSet::default(),
            touched: WorkSet::default(),
            deferred: WorkSet::default(),
            has_intervals: false,
            named_and_despawned: Vec::new(),
            first_generation: first_generation.max(1),
        }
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
                return Some(EntityId::new(self.slots.len() as u32, self.first_generation));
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

    pub(super) fn remove(&mut self, slot: EntitySlot, tick: u64) -> Option<()> {
        let stored = self.slots.get_mut(slot.index())?;
        let entity = stored.entity.take()?;
        if !std::mem::replace(&mut stored.is_listed_free, true) {
            let band = self.bands.partition_point(|band| band.end <= slot.0);
            self.bands[band].free.push_back((slot.0, tick));
        }
        if entity.named_at == tick && entity.born < tick {
            self.named_and_despawned.push((slot.id(stored.generation), entity));
        }
        self.touch(slot);
        Some(())
    }

    /// Whether peers have yet to be told of a change in a slot.
    pub(super) fn is_unpublished(&self, slot: EntitySlot) -> bool {
        self.changed.contains(slot) || self.deferred.contains(slot)
    }

    /// Has an entity's state published in this tick, because a message refers to it.
    pub(super) fn name(&mut self, id: EntityId, timing: Timing, tick: u64) {
        let Some(entity) = self.get_mut(id) else { return };
        entity.named_at = tick;
        if timing == Timing::Display {
            // With a state of this very tick, a client can tell when that is on screen.
            entity.displayed_at = tick;
            self.changed.insert(EntitySlot::of(id));
        }
    }

    /// Leaves in `changed` only the entities whose update interval has passed, or cannot be kept.
    pub(super) fn apply_update_intervals(&mut self, tick: u64) {
        if !self.has_intervals {
            return;
        }
        self.deferred.add_filtered(&self.changed, |_| u64::MAX);
        self.changed.clear();
        let mut next = EntitySlot(0);
        while let Some(slot) = self.deferred.next(next) {
            next = slot.next();
            if let Some(entity) = &mut self.slots[slot.index()].entity {
                let is_urgent = self.touched.contains(slot)
                    || [entity.teleported_at, entity.named_at].contains(&tick);
                if !is_urgent && tick < entity.published_at + u64::from(entity.update_interval) {
                    continue;
                }
                entity.published_at = tick;
            }
            self.deferred.remove(slot);
            self.changed.insert(slot);
        }
    }

    pub(super) fn forget_changes(&mut self) {
        self.changed.clear();
        self.touched.clear();
        self.named_and_despawned.clear();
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn slots_that_an_older_version_can_name_are_used_first() {
        let mut store = Store::new(8, [8, 3, 20].into_iter(), 1);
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
