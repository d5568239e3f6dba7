//! The slots whose records must reach one peer in the same frame.
//!
//! A bundle is a family as that peer has it: a member that has left stays until its removal is acked.

use std::collections::{BTreeMap, BTreeSet};

use crate::replication::EntitySlot;

/// Each is named by the slot of its family's root.
#[derive(Debug, Default)]
pub(super) struct Bundles {
    by_member: BTreeMap<EntitySlot, EntitySlot>,
    by_name: BTreeSet<(EntitySlot, EntitySlot)>,
}

impl Bundles {
    pub fn is_empty(&self) -> bool {
        self.by_member.is_empty()
    }

    /// All that share a bundle with a slot, that slot included. None if it is in no bundle.
    pub fn with(&self, slot: EntitySlot) -> impl Iterator<Item = EntitySlot> {
        let name = self.by_member.get(&slot).into_iter();
        let members = name.flat_map(|&name| {
            self.by_name.range((name, EntitySlot(0))..(name.next(), EntitySlot(0)))
        });
        members.map(|&(_, member)| member)
    }

    pub fn is_root(&self, slot: EntitySlot) -> bool {
        self.by_member.get(&slot) == Some(&slot)
    }

    /// Takes a slot out of its bundle, and returns the member that this leaves alone.
    pub fn remove(&mut self, slot: EntitySlot) -> Option<EntitySlot> {
        let mut others = self.with(slot).filter(|&other| other != slot);
        let last = others.next().filter(|_| others.next().is_none());
        drop(others);
        self.set(slot, None);
        last
    }

    pub fn set(&mut self, slot: EntitySlot, bundle: Option<EntitySlot>) {
        let old = match bundle {
            Some(name) => self.by_member.insert(slot, name),
            None => self.by_member.remove(&slot),
        };
        if old != bundle {
            old.into_iter().for_each(|name| _ = self.by_name.remove(&(name, slot)));
            self.by_name.extend(bundle.map(|name| (name, slot)));
        }
    }
}
