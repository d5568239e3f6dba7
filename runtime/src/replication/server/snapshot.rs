//! The entities as of the last ended tick, in the form that the peers of one version receive.

use std::sync::Arc;

use sendtable_schema::bits::BitReader;
use sendtable_schema::dynamic::{self, Handle};

use super::Common;
use super::store::StoredEntity;
use crate::replication::bitset::WorkSet;
use crate::replication::class::{EntityClass, REST_TICKS, Viewer};
use crate::replication::state::StateHistory;
use crate::replication::version::{Scratch, StateVersion};
use crate::replication::{EntityKind, EntitySlot, EntryKey, PeerSlot, VersionIndex, WireKind};

/// One entity's recent states, for its owner or for everyone else.
#[derive(Debug, Default)]
pub(crate) struct EntityHistory {
    /// The tick of the last state, or zero if the slot is empty.
    pub newest: u64,
    pub oldest: u64,
    /// The table entries that the last state names.
    pub entries: Vec<EntryKey>,
    pub states: StateHistory,
    pub kind: WireKind,
    pub generation: u16,
    pub born: u64,
    owner: Option<PeerSlot>,
}

/// Only [`Self::publish`] changes what peers are sent.
pub(crate) struct SnapshotStore {
    pub index: VersionIndex,
    pub version: Arc<StateVersion>,
    /// The peers of this version. Without any, the store is not kept up.
    pub readers: usize,
    is_current: bool,
    /// By slot: the histories for all peers but the owner, and those for the owner.
    shared: Vec<EntityHistory>,
    owned: Vec<Option<Box<EntityHistory>>>,
    /// The slots whose shared history grew in the last ended tick.
    pub changed: WorkSet<EntitySlot>,
    /// The same for the owners' histories.
    pub changed_for_owner: Vec<(PeerSlot, EntitySlot)>,
    scratch: Scratch,
    words: Vec<u64>,
    bytes: Vec<u8>,
}

impl SnapshotStore {
    pub fn new(index: VersionIndex, version: Arc<StateVersion>) -> Self {
        Self {
            index,
            version,
            readers: 0,
            is_current: false,
            shared: Vec::new(),
            owned: Vec::new(),
            changed: WorkSet::default(),
            changed_for_owner: Vec::new(),
            scratch: Scratch::default(),
            words: Vec::new(),
            bytes: Vec::new(),
        }
    }

    #[inline]
    pub fn history(&self, slot: EntitySlot, is_owned: bool) -> Option<&EntityHistory> {
        let history = match is_owned {
            true => self.owned.get(slot.index())?.as_deref()?,
            false => self.shared.get(slot.index())?,
        };
        (history.newest != 0).then_some(history)
    }

    /// No slot from here on has a history.
    pub fn slot_count(&self) -> usize {
        self.shared.len()
    }

    /// Takes in the changes of the tick that is ending. `reads` says whether a peer speaks this
    /// version.
    pub fn publish(&mut self, common: &Common, reads: impl Fn(PeerSlot) -> bool) {
        self.changed.clear();
        self.changed_for_owner.clear();
        if self.readers == 0 {
            (self.shared, self.owned) = (Vec::new(), Vec::new());
        } else if self.is_current {
            common.store.changed.iter().for_each(|slot| self.publish_slot(slot, common, &reads));
        } else {
            common.store.slots().for_each(|slot| self.publish_slot(slot, common, &reads));
        }
        self.is_current = self.readers > 0;
    }

    fn publish_slot(
        &mut self,
        slot: EntitySlot,
        common: &Common,
        reads: impl Fn(PeerSlot) -> bool,
    ) {
        if slot.0 >= self.version.schema.max_entities {
            return;
        }
        if self.shared.len() <= slot.index() {
            self.shared.resize_with(slot.index() + 1, EntityHistory::default);
            self.owned.resize_with(slot.index() + 1, || None);
        }
        let (shared, owned) = (&mut self.shared[slot.index()], &mut self.owned[slot.index()]);
        let found = common.store.at(slot);
        let (Some((generation, entity)), Some(kind)) =
            (found, found.and_then(|(_, entity)| self.version.wire_kind(entity.kind)))
        else {
            (*shared, *owned) = (EntityHistory::default(), None);
            return;
        };
        let fresh =
            || EntityHistory { kind, generation, born: entity.born, ..EntityHistory::default() };
        if shared.born != entity.born {
            (*shared, *owned) = (fresh(), None);
        }
        // A client knows a state by its tick. So that it never holds the owner's and the shared
        // state under one tick, and always takes its new one for the later, both histories gain a
        // state when the owner changes.
        let owner = entity.owner.filter(|&peer| reads(peer));
        let has_new_owner = std::mem::replace(&mut shared.owner, owner) != owner;
        if has_new_owner {
            *owned = owner.map(|_| Box::new(fresh()));
        }

        let current = &common.current;
        for (history, viewer) in
            [(Some(shared), Viewer::Other), (owned.as_deref_mut(), Viewer::Owner)]
        {
            let Some(history) = history else { continue };
            let (version, scratch, state) = (&self.version, &mut self.scratch, &mut self.words);
            if version
                .downgrade_entity(current, entity.kind, &entity.state, viewer, scratch, state)
                .is_none()
            {
                tracing::warn!(slot = slot.0, "an entity does not fit an older version");
                continue;
            }
            if !history.advance(version.class(kind), state, entity, has_new_owner, common) {
                continue;
            }
            if common.kind_has_handles[entity.kind.index()] {
                let layout = &current.class(entity.kind.untranslated()).layout;
                layout.unflatten(&entity.state, &mut self.bytes);
                history.list_entries(entity.kind, &self.bytes, common);
            }
            match owner.filter(|_| viewer == Viewer::Owner) {
                Some(peer) => self.changed_for_owner.push((peer, slot)),
                None => self.changed.insert(slot),
            }
        }
    }
}

impl EntityHistory {
    /// Adds `state` as this tick's, unless it is the last one again and nothing forces it.
    fn advance(
        &mut self,
        class: &EntityClass,
        state: &mut [u64],
        entity: &StoredEntity,
        is_forced: bool,
        common: &Common,
    ) -> bool {
        let (tick, kept_ticks) = (common.tick, u64::from(common.settings.history_ticks));
        class.teleports.set(state, entity.teleports.into());
        if let Some((last_tick, last)) = self.states.newest() {
            class.rested.set(state, class.rested.get(last));
            if state == last && !is_forced {
                return false;
            }
            class.rested.set(state, (tick - last_tick > REST_TICKS).into());
        }
        self.states.insert(tick, state);
        while self.states.tick(1).is_some_and(|next| next + kept_ticks <= tick) {
            self.states.forget_oldest();
        }
        (self.newest, self.oldest) = (tick, self.states.tick(0).unwrap_or(tick));
        true
    }

    fn list_entries(&mut self, kind: EntityKind, bytes: &[u8], common: &Common) {
        self.entries.clear();
        let fields = &common.current.schema.entities[kind.index()].fields;
        // The bytes came from a state, so they have the right lengths.
        _ = dynamic::scan_handles(&mut BitReader::new(bytes), fields, &mut |handle| {
            if let Handle::Entry { table, index, stamp } = handle {
                self.entries.extend(common.tables.resolve_by_name(table, index, stamp));
            }
        });
    }
}
