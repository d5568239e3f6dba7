//! Entities that are attached to each other.

use super::ServerWorld;
use super::store::Store;
use crate::EntityId;
use crate::replication::{EntityError, EntitySlot};

const MAX_MEMBERS: usize = 256;
/// A family's records must fit one control message, whatever its members hold.
const MAX_BYTES: u64 = 256 << 10;

impl Store {
    /// The entity whose settings apply to a slot: the root of its family, or itself.
    #[inline]
    pub(super) fn root(&self, slot: EntitySlot) -> EntitySlot {
        if self.families.is_empty() {
            return slot;
        }
        self.entity(slot).and_then(|entity| entity.family).unwrap_or(slot)
    }

    /// The members of a slot's family with the root first, or else that slot alone.
    #[inline]
    pub(super) fn relatives<'a>(&'a self, slot: &'a EntitySlot) -> &'a [EntitySlot] {
        self.families.get(&self.root(*slot)).map_or(std::slice::from_ref(slot), Vec::as_slice)
    }

    /// An entity and all that hang from it, each after its parent.
    pub(super) fn subtree(&self, top: EntitySlot) -> Vec<EntitySlot> {
        let mut found = vec![top];
        // A family lists each member after its parent.
        for &member in self.relatives(&top) {
            if self.entity(member).and_then(|it| it.parent).is_some_and(|it| found.contains(&it)) {
                found.push(member);
            }
        }
        found
    }

    /// Moves a subtree under `parent`, or makes it a family of its own.
    fn set_parent(&mut self, child: EntitySlot, parent: Option<EntitySlot>) {
        let moved = self.subtree(child);
        let mut left = self.families.remove(&self.root(child)).unwrap_or_default();
        left.retain(|member| !moved.contains(member));
        self.declare_family(left);
        self.entity_mut(child).into_iter().for_each(|child| child.parent = parent);
        let mut joined = parent.map_or_else(Vec::new, |parent| self.relatives(&parent).to_vec());
        joined.extend(moved);
        self.declare_family(joined);
    }

    fn declare_family(&mut self, members: Vec<EntitySlot>) {
        let root = members.first().copied().filter(|_| members.len() > 1);
        for &member in &members {
            self.entity_mut(member).into_iter().for_each(|entity| entity.family = root);
            self.touch(member);
        }
        self.families.extend(root.map(|root| (root, members)));
    }
}

impl ServerWorld {
    pub fn attach(&mut self, child: EntityId, parent: EntityId) -> Result<(), EntityError> {
        let store = &self.common.store;
        let (entity, _) = store.get(child).zip(store.get(parent)).ok_or(EntityError::Gone)?;
        let (child, parent) = (EntitySlot::of(child), EntitySlot::of(parent));
        if entity.parent == Some(parent) {
            return Ok(());
        }
        let mut members = store.subtree(child);
        if members.contains(&parent) {
            return Err(EntityError::OwnAncestor);
        } else if store.root(child) != store.root(parent) {
            members.extend(store.relatives(&parent));
        }
        let entities = members.iter().filter_map(|&member| store.entity(member));
        let bytes = entities.map(|entity| self.common.kinds[entity.kind.index()].max_bytes);
        if members.len() > MAX_MEMBERS || bytes.sum::<u64>() > MAX_BYTES {
            return Err(EntityError::FamilyTooLarge);
        }
        self.common.store.set_parent(child, Some(parent));
        Ok(())
    }

    pub fn detach(&mut self, child: EntityId) -> Result<(), EntityError> {
        self.entity_mut(child)?;
        self.detach_slot(EntitySlot::of(child));
        Ok(())
    }

    pub fn parent(&self, child: EntityId) -> Option<EntityId> {
        self.common.store.id(self.common.store.get(child)?.parent?)
    }

    /// The root of an entity's family, if it is in one.
    pub fn family(&self, id: EntityId) -> Option<EntitySlot> {
        self.common.store.get(id)?.family
    }

    /// Detaches an entity from its parent, and its children from it.
    pub fn isolate(&mut self, slot: EntitySlot) {
        let store = &self.common.store;
        if store.entity(slot).is_some_and(|entity| entity.family.is_some()) {
            let is_child =
                |&it: &EntitySlot| store.entity(it).is_some_and(|it| it.parent == Some(slot));
            let children: Vec<_> =
                store.relatives(&slot).iter().copied().filter(is_child).collect();
            children.into_iter().chain([slot]).for_each(|member| self.detach_slot(member));
        }
    }

    pub(super) fn detach_slot(&mut self, child: EntitySlot) {
        if self.common.store.entity(child).is_some_and(|entity| entity.parent.is_some()) {
            self.common.store.set_parent(child, None);
            // Its own settings apply again, whoever they are for.
            self.common.interest.revealed.insert(child);
        }
    }
}
