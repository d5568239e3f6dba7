//! The entities as of the last ended tick, in the form that the peers of one version receive.

use std::sync::Arc;

use sendtable_schema::bits::BitReader;
use sendtable_schema::dynamic::{self, Handle};

use super::store::{Store, StoredEntity};
use crate::replication::bitset::WorkSet;
use crate::replication::class::{EntityClass, REST_TICKS, Viewer};
use crate::replication::server::peer::entries::TableChanges;
use crate::replication::server::writer::delta_cache::{CacheSlot, DeltaCache};
use crate::replication::server::writer::table_cache::TableSnapshots;
use crate::replication::state::StateHistory;
use crate::replication::tables::Tables;
use crate::replication::version::{Scratch, StateVersion};

/// One entity's states for one kind of viewer.
#[derive(Debug, Default)]
pub(super) struct EntityHistory {
    /// The tick of the last state, or zero if the slot is empty.
    pub newest: u64,
    pub oldest: u64,
    pub shelf: CacheSlot,
    /// The table entries that the last state names.
    pub entries: Vec<(usize, u32)>,
    pub states: StateHistory,
    /// Among the edition's kinds.
    pub kind: usize,
    pub generation: u16,
    pub born: u64,
    owner: Option<usize>,
}

/// What publishing reads.
pub(super) struct PublishInput<'a> {
    pub current: &'a StateVersion,
    /// For each of the current kinds, whether it can hold a handle.
    pub has_handles: &'a [bool],
    pub store: &'a Store,
    pub tables: &'a Tables,
    pub table_changes: &'a [TableChanges],
    pub tick: u64,
    pub history_ticks: u64,
}

#[derive(Debug, Default)]
pub(super) struct EntityHistories {
    shared: Vec<EntityHistory>,
    /// The owners' copies.
    owned: Vec<Option<Box<EntityHistory>>>,
}

impl EntityHistories {
    #[inline]
    pub fn get(&self, slot: usize, owned: bool) -> Option<&EntityHistory> {
        let history =
            if owned { self.owned.get(slot)?.as_deref()? } else { self.shared.get(slot)? };
        (history.newest != 0).then_some(history)
    }

    #[inline]
    pub fn get_mut(&mut self, slot: usize, owned: bool) -> Option<&mut EntityHistory> {
        let history = if owned {
            self.owned.get_mut(slot)?.as_deref_mut()?
        } else {
            self.shared.get_mut(slot)?
        };
        (history.newest != 0).then_some(history)
    }
}

pub(super) struct SnapshotStore {
    pub version: Arc<StateVersion>,

    /// An edition that nobody reads is not kept up.
    pub readers: usize,
    is_current: bool,
    pub histories: EntityHistories,
    /// The slots whose shared track grew in the last ended tick.
    pub changed: WorkSet,
    /// The same for the owners' tracks, as peers and slots.
    pub changed_for_owner: Vec<(usize, usize)>,
    pub cache: DeltaCache,
    pub table_snapshots: TableSnapshots,
    scratch: Scratch,
    words: Vec<u64>,
    bytes: Vec<u8>,
}

impl SnapshotStore {
    pub fn new(version: Arc<StateVersion>) -> Self {
        Self {
            version,
            readers: 0,
            is_current: false,
            histories: EntityHistories::default(),
            changed: WorkSet::default(),
            changed_for_owner: Vec::new(),
            cache: DeltaCache::default(),
            table_snapshots: TableSnapshots::default(),
            scratch: Scratch::default(),
            words: Vec::new(),
            bytes: Vec::new(),
        }
    }

    /// Takes in the tick's changes. `reads` says whether a peer gets this edition.
    pub fn publish(&mut self, source: &PublishInput<'_>, reads: impl Fn(usize) -> bool) {
        self.changed.clear();
        self.changed_for_owner.clear();
        self.cache.start_tick(source.tick);
        self.table_snapshots.start_tick(source.table_changes);
        if self.readers == 0 {
            self.histories = EntityHistories::default();
        } else if self.is_current {
            source.store.changed.iter().for_each(|slot| self.publish_slot(slot, source, &reads));
        } else {
            (0..source.store.end()).for_each(|slot| self.publish_slot(slot, source, &reads));
        }
        self.is_current = self.readers > 0;
    }

    fn publish_slot(
        &mut self,
        slot: usize,
        source: &PublishInput<'_>,
        reads: impl Fn(usize) -> bool,
    ) {
        if slot >= self.version.schema.max_entities as usize {
            return;
        }
        let EntityHistories { shared, owned } = &mut self.histories;
        if shared.len() <= slot {
            shared.resize_with(slot + 1, EntityHistory::default);
            owned.resize_with(slot + 1, || None);
        }
        let (shared, owned) = (&mut shared[slot], &mut owned[slot]);
        let found = source.store.at(slot);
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
        // A client knows a state by its tick. So that it never holds both copies under one tick,
        // and always takes its new copy for the later one, both tracks step when the owner does.
        let owner = entity.owner.filter(|&peer| reads(peer));
        let reowned = std::mem::replace(&mut shared.owner, owner) != owner;
        if reowned {
            *owned = owner.map(|_| Box::new(fresh()));
        }

        let class = (entity.kind, &source.current.classes[entity.kind]);
        for (history, viewer) in
            [(Some(shared), Viewer::Other), (owned.as_deref_mut(), Viewer::Owner)]
        {
            let Some(history) = history else { continue };
            let (scratch, state) = (&mut self.scratch, &mut self.words);
            if self.version.downgrade_entity(class, &entity.state, viewer, scratch, state).is_none()
            {
                tracing::warn!(slot, "an entity does not fit an older version");
                continue;
            }
            if !history.advance(&self.version.classes[kind], state, entity, reowned, source) {
                continue;
            }
            if source.has_handles[entity.kind] {
                class.1.layout.unflatten(&entity.state, &mut self.bytes);
                history.list_entries(entity.kind, &self.bytes, source);
            }
            match owner.filter(|_| viewer == Viewer::Owner) {
                Some(peer) => self.changed_for_owner.push((peer, slot)),
                None => self.changed.insert(slot),
            }
        }
    }
}

impl EntityHistory {
    /// Adds `copy` as this tick's state, unless it is the last one again and nothing forces it.
    fn advance(
        &mut self,
        class: &EntityClass,
        state: &mut [u64],
        entity: &StoredEntity,
        forced: bool,
        source: &PublishInput<'_>,
    ) -> bool {
        class.teleports.set(state, entity.teleports.into());
        if let Some((tick, last)) = self.states.newest() {
            class.rested.set(state, class.rested.get(last));
            if state == last && !forced {
                return false;
            }
            class.rested.set(state, (source.tick - tick > REST_TICKS).into());
        }
        self.states.insert(source.tick, state);
        while self.states.tick(1).is_some_and(|next| next + source.history_ticks <= source.tick) {
            self.states.forget_oldest();
        }
        (self.newest, self.oldest) = (source.tick, self.states.tick(0).unwrap_or(source.tick));
        true
    }

    fn list_entries(&mut self, kind: usize, bytes: &[u8], source: &PublishInput<'_>) {
        self.entries.clear();
        let schema = &source.current.schema;
        // The bytes came from a state, so they have the right lengths.
        _ = dynamic::scan_handles(
            &mut BitReader::new(bytes),
            &schema.entities[kind].fields,
            &mut |handle| {
                self.entries.extend(named_entry(handle, source.current, source.tables));
            },
        );
    }
}

/// The table and index of a handle, if it is an entry that resolves.
pub(super) fn named_entry(
    handle: Handle<'_>,
    current: &StateVersion,
    tables: &Tables,
) -> Option<(usize, u32)> {
    let Handle::Entry { table, index, stamp } = handle else { return None };
    let table =
        current.schema.tables.binary_search_by(|each| each.name.as_str().cmp(table)).ok()?;
    tables.resolve(table, index, stamp).map(|_| (table, index))
}
