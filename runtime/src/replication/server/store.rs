//! The entities as the game last left them, and what it has changed in this tick. Peers see none of
//! it before the tick ends.

use std::any::Any;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use sendtable_schema::{Schema, Timing, Visibility};

use super::disposal::Disposal;
use crate::EntityId;
use crate::replication::bitset::{BitSet, WorkSet};
use crate::replication::sparse::Chunked;
use crate::replication::{EntityKind, EntitySlot, GroupId, PeerSlot};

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
    pub(super) team: Option<GroupId>,
    /// The last tick in which its team, or who is in that, changed.
    pub(super) regrouped_at: u64,
    pub(super) visibility: Visibility,
    /// The groups that the game has shown it to or hidden it from.
    pub(super) group_settings: Vec<(GroupId, bool)>,
    pub(super) parent: Option<EntitySlot>,
    /// The root of its family, if it is in one. A root names itself.
    pub(super) family: Option<EntitySlot>,
    pub(super) priority: f32,
    /// Counts the ticks with a teleport, of which the last is `teleported_at`.
    pub(super) teleports: u8,
    pub(super) teleported_at: u64,
    /// Its changes are published at most once in this many ticks, and were last in `published_at`.
    pub(super) update_interval: u8,
    published_at: u64,
    /// The game's setting.
    pub(super) glide_ticks: u8,
    /// Whether the game has set either of those, so that distance does not.
    pub(super) is_paced_by_game: bool,
    /// The last tick in which a message with a `timing` named it.
    named_at: u64,
    /// The last tick in which it came into a peer's sight while it had an update interval.
    revealed_at: u64,
    /// The last tick in which it gains a state even if it has not changed.
    pub(super) forced_at: u64,
    /// Whether any peer has a visibility or priority of its own for it.
    pub(super) overridden: bool,
    /// Whether the game has been told that its last change was refused.
    pub(super) invalid: bool,
}

impl StoredEntity {
    pub(super) fn new(
        kind: EntityKind,
        state: Vec<u64>,
        visibility: Visibility,
        born: u64,
    ) -> Self {
        Self {
            kind,
            state,
            user_data: None,
            born,
            owner: None,
            team: None,
            regrouped_at: 0,
            visibility,
            group_settings: Vec::new(),
            parent: None,
            family: None,
            priority: 1.0,
            teleports: 0,
            teleported_at: 0,
            update_interval: 1,
            published_at: 0,
            glide_ticks: 0,
            is_paced_by_game: false,
            named_at: 0,
            revealed_at: 0,
            forced_at: 0,
            overridden: false,
            invalid: false,
        }
    }

    /// Whether a change of this tick cannot wait for an update interval.
    fn is_urgent(&self, tick: u64) -> bool {
        [self.teleported_at, self.named_at, self.revealed_at].contains(&tick)
    }
}

#[derive(Default)]
struct StoreSlot {
    generation: u16,
    entity: Option<StoredEntity>,
}

/// The slots between one served version's `max_entities` and the next. A band is used up before
/// the next is begun, so that older peers see all entities whenever their own server would hold them.
struct Band {
    end: u32,
    /// Slots with the ticks at which they were freed. A mirror may have filled them since.
    free: VecDeque<(u32, u64)>,
}

pub(crate) struct Store {
    slots: Chunked<StoreSlot>,
    /// By slot, that of its last entity in any level, or zero. It ends with the last that was used.
    generations: Vec<u16>,
    bands: Vec<Band>,
    /// The slots that are in a band's `free`.
    listed_free: BitSet<u32>,
    /// The slots in use: all, and by kind.
    pub(super) occupied: WorkSet<EntitySlot>,
    by_kind: Vec<WorkSet<EntitySlot>>,
    /// By root, every member with the root first.
    pub(super) families: BTreeMap<EntitySlot, Vec<EntitySlot>>,
    /// The slots whose state or owner has changed in this tick, spawns and despawns included.
    pub(super) changed: WorkSet<EntitySlot>,
    /// The slots that may have entered or left someone's sight or possession in this tick.
    pub(super) touched: WorkSet<EntitySlot>,
    /// The slots whose changes are waiting for their update interval. A root stands for its family.
    deferred: WorkSet<EntitySlot>,
    /// Whether any entity has had an update interval.
    pub(super) has_intervals: bool,
    /// The entities that a message named and the game despawned in this tick.
    pub(super) named_and_despawned: Vec<(EntityId, StoredEntity)>,
    /// That of a slot's first entity. It differs between servers, so that their ids do.
    first_generation: u16,
}

impl Store {
    /// `limits` are the served versions' `max_entities`.
    pub(super) fn new(
        schema: &Schema,
        limits: impl Iterator<Item = u32>,
        first_generation: u16,
    ) -> Self {
        let ends: BTreeSet<_> = limits.map(|limit| limit.min(schema.max_entities)).collect();
        Self {
            slots: Chunked::default(),
            listed_free: BitSet::default(),
            generations: Vec::new(),
            bands: ends.into_iter().map(|end| Band { end, free: VecDeque::new() }).collect(),
            occupied: WorkSet::default(),
            by_kind: vec![WorkSet::default(); schema.entities.len()],
            families: BTreeMap::new(),
            changed: WorkSet::default(),
            touched: WorkSet::default(),
            deferred: WorkSet::default(),
            has_intervals: false,
            named_and_despawned: Vec::new(),
            first_generation: first_generation.max(1),
        }
    }

    /// A slot's generation and entity.
    #[inline]
    pub(super) fn at(&self, slot: EntitySlot) -> Option<(u16, &StoredEntity)> {
        let slot = self.slots.get(slot.index())?;
        Some((slot.generation, slot.entity.as_ref()?))
    }

    #[inline]
    pub(super) fn entity(&self, slot: EntitySlot) -> Option<&StoredEntity> {
        self.slots.get(slot.index())?.entity.as_ref()
    }

    #[inline]
    pub(super) fn entity_mut(&mut self, slot: EntitySlot) -> Option<&mut StoredEntity> {
        self.slots.get_mut(slot.index())?.entity.as_mut()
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

    pub(super) fn id(&self, slot: EntitySlot) -> Option<EntityId> {
        Some(slot.id(self.at(slot)?.0))
    }

    /// In the order of their slots.
    pub fn of_kind(&self, kind: EntityKind) -> impl Iterator<Item = (EntityId, &StoredEntity)> {
        let slots = self.by_kind.get(kind.index()).into_iter().flat_map(WorkSet::iter);
        slots.filter_map(|slot| self.at(slot).map(|(generation, it)| (slot.id(generation), it)))
    }

    /// By how many ticks clients display an entity late. A family has its root's.
    pub(super) fn glide(&self, entity: &StoredEntity) -> u8 {
        let root = entity.family.and_then(|root| self.entity(root)).unwrap_or(entity);
        root.glide_ticks.max(if root.update_interval > 1 { root.update_interval } else { 0 })
    }

    /// An id that is free, and if possible has not been used lately.
    pub(super) fn allocate(&mut self, tick: u64) -> Option<EntityId> {
        let next_id = |index: u32| match self.generations.get(index as usize) {
            None | Some(0) => EntityId::new(index, self.first_generation),
            Some(last) => EntityId::new(index, last.wrapping_add(1).max(1)),
        };
        let end = self.generations.len() as u32;
        for band in &mut self.bands {
            let has_unused = end < band.end;
            let is_rested =
                |free: &mut (u32, u64)| !has_unused || free.1 + QUARANTINE_TICKS <= tick;
            while let Some((index, _)) = band.free.pop_front_if(is_rested) {
                self.listed_free.remove(index);
                if !self.occupied.contains(EntitySlot(index)) {
                    return Some(next_id(index));
                }
            }
            if has_unused {
                return Some(next_id(end));
            }
        }
        None
    }

    pub(super) fn insert(&mut self, id: EntityId, entity: StoredEntity) {
        let slot = EntitySlot::of(id);

        self.generations.resize(self.generations.len().max(slot.index() + 1), 0);
        self.generations[slot.index()] = id.generation();
        self.occupied.insert(slot);
        self.by_kind[entity.kind.index()].insert(slot);
        let stored = self.slots.make(slot.index());
        (stored.generation, stored.entity) = (id.generation(), Some(entity));
        self.touch(slot);
    }

    /// Removes an entity that is in no family.
    pub(super) fn remove(&mut self, slot: EntitySlot, tick: u64) -> Option<()> {
        let stored = self.slots.get_mut(slot.index())?;
        let (id, mut entity) = (slot.id(stored.generation), stored.entity.take()?);
        // Whoever has just left its team must not get the team's last state.
        entity.team.take_if(|_| entity.regrouped_at == tick);
        self.list_free(slot, tick);
        self.occupied.remove(slot);
        self.by_kind[entity.kind.index()].remove(slot);
        if entity.named_at == tick && entity.born < tick {
            self.named_and_despawned.push((id, entity));
        }
        self.touch(slot);
        Some(())
    }

    #[inline]
    fn list_free(&mut self, slot: EntitySlot, tick: u64) {
        if self.listed_free.insert(slot.0) {
            let band = self.bands.partition_point(|band| band.end <= slot.0);
            self.bands[band].free.push_back((slot.0, tick));
        }
    }

    /// Removes every entity, and visits none.
    pub(super) fn clear(&mut self, disposal: &mut Disposal, tick: u64) {
        disposal.add(std::mem::take(&mut self.slots).into_pages(), 2 * 64);
        disposal.add(std::mem::take(&mut self.families).into_iter(), 1);
        std::mem::take(&mut self.occupied).iter().for_each(|slot| self.list_free(slot, tick));
        self.by_kind.iter_mut().chain([&mut self.deferred]).for_each(WorkSet::clear);
        self.forget_changes();
    }

    /// Whether peers have yet to be told of a change in a slot, or in its family.
    pub(super) fn is_unpublished(&self, slot: EntitySlot) -> bool {
        self.relatives(&slot)
            .iter()
            .any(|&it| self.changed.contains(it) || self.deferred.contains(it))
    }

    /// Has an entity's state published in this tick, because a message refers to it.
    pub(super) fn name(&mut self, id: EntityId, timing: Timing, tick: u64) {
        if self.get(id).is_none() {
            return;
        }
        let slot = EntitySlot::of(id);
        for position in 0..self.relatives(&slot).len() {
            let member = self.relatives(&slot)[position];
            let Some(entity) = self.entity_mut(member) else { continue };
            entity.named_at = tick;
            if timing == Timing::Display {
                // With a state of this very tick, a client can tell when that is on screen.
                entity.forced_at = tick;
                self.changed.insert(member);
            }
        }
    }

    /// Whether an update interval may be holding back a change of a slot's family.
    pub(super) fn may_defer(&self, slot: EntitySlot) -> bool {
        self.entity(self.root(slot)).is_some_and(|root| root.update_interval > 1)
            && self.is_unpublished(slot)
    }

    /// Has the changes of a slot's family published in this tick.
    pub(super) fn hurry(&mut self, slot: EntitySlot, tick: u64) {
        self.entity_mut(slot).into_iter().for_each(|entity| entity.revealed_at = tick);
    }

    /// Makes `changed` what this tick publishes: the entities whose update interval has passed or
    /// cannot be kept, each with its whole family.
    pub(super) fn select_published(&mut self, tick: u64) {
        if !self.has_intervals && self.families.is_empty() {
            return;
        }
        let mut changed = std::mem::take(&mut self.changed);
        for slot in changed.iter() {
            self.deferred.insert(self.root(slot));
        }
        changed.clear();
        let mut next = EntitySlot(0);
        while let Some(slot) = self.deferred.next(next) {
            next = slot.next();
            let members = self.relatives(&slot);
            if let Some(root) = self.entity(members[0]) {
                let is_urgent = |&member: &EntitySlot| {
                    self.touched.contains(member)
                        || self.entity(member).is_some_and(|it| it.is_urgent(tick))
                };
                let is_early = tick < root.published_at + u64::from(root.update_interval);
                if is_early && !members.iter().any(is_urgent) {
                    continue;
                }
            }
            self.deferred.remove(slot);
            for position in 0..self.relatives(&slot).len() {
                let member = self.relatives(&slot)[position];
                changed.insert(member);
                if let Some(entity) = self.entity_mut(member) {
                    entity.published_at = tick;
                    // With the same ticks in their histories, the members are displayed alike.
                    if entity.family.is_some() {
                        entity.forced_at = tick;
                    }
                }
            }
        }
        self.changed = changed;
    }

    pub(super) fn forget_changes(&mut self) {
        self.changed.clear();
        self.touched.clear();
        self.named_and_despawned.clear();
    }

    pub(super) fn touch(&mut self, slot: EntitySlot) {
        self.changed.insert(slot);
        self.touched.insert(slot);
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::replication::tests::samples::version;

    #[test]
    fn slots_that_an_older_version_can_name_are_used_first() {
        let schema = Schema { max_entities: 8, ..Schema::clone(&version().schema) };
        let mut store = Store::new(&schema, [8, 3, 20].into_iter(), 1);
        let spawn = |store: &mut Store| {
            let id = store.allocate(1)?;
            store.insert(id, StoredEntity::new(EntityKind(0), Vec::new(), Visibility::All, 1));
            Some(id.slot())
        };
        assert!(std::iter::from_fn(|| spawn(&mut store)).eq(0..8));
        [7, 1, 5, 2].into_iter().for_each(|slot| _ = store.remove(EntitySlot(slot), 1));
        assert!(std::iter::from_fn(|| spawn(&mut store)).eq([1, 2, 7, 5]));
    }
}
