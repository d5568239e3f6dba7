//! The entities as of the last ended tick, in the form that the peers of one version receive.

use std::sync::Arc;

use sendtable_schema::bits::BitReader;
use sendtable_schema::dynamic::{self, Handle};

use super::cache::{Cache, Shelf};
use super::copies::Copies;
use super::entries::TableChanges;
use super::store::{Live, Store};
use crate::replication::bitset::WorkSet;
use crate::replication::class::{REST_TICKS, Shape, Viewer};
use crate::replication::state::History;
use crate::replication::tables::Tables;
use crate::replication::version::{Dialect, Scratch};

/// One entity's states for one kind of viewer.
#[derive(Debug, Default)]
pub(super) struct Track {
    /// The tick of the last state, or zero if the slot is empty.
    pub newest: u64,
    pub oldest: u64,
    pub shelf: Shelf,
    /// The table entries that the last state names.
    pub entries: Vec<(usize, u32)>,
    pub history: History,
    /// Among the edition's kinds.
    pub kind: usize,
    pub generation: u16,
    pub born: u64,
    owner: Option<usize>,
}

/// What publishing reads.
pub(super) struct Source<'a> {
    pub today: &'a Dialect,
    /// For each of today's kinds, whether it can hold a handle.
    pub has_handles: &'a [bool],
    pub store: &'a Store,
    pub tables: &'a Tables,
    pub table_changes: &'a [TableChanges],
    pub tick: u64,
    pub history_ticks: u64,
}

#[derive(Debug, Default)]
pub(super) struct Tracks {
    shared: Vec<Track>,
    /// The owners' copies.
    owned: Vec<Option<Box<Track>>>,
}

impl Tracks {
    #[inline]
    pub fn get(&self, slot: usize, owned: bool) -> Option<&Track> {
        let track =
            if owned { self.owned.get(slot)?.as_deref()? } else { self.shared.get(slot)? };
        (track.newest != 0).then_some(track)
    }

    #[inline]
    pub fn get_mut(&mut self, slot: usize, owned: bool) -> Option<&mut Track> {
        let track = if owned {
            self.owned.get_mut(slot)?.as_deref_mut()?
        } else {
            self.shared.get_mut(slot)?
        };
        (track.newest != 0).then_some(track)
    }
}

pub(super) struct Edition {
    pub dialect: Arc<Dialect>,

    /// An edition that nobody reads is not kept up.
    pub readers: usize,
    is_current: bool,
    pub tracks: Tracks,
    /// The slots whose shared track grew in the last ended tick.
    pub changed: WorkSet,
    /// The same for the owners' tracks, as peers and slots.
    pub changed_for_owner: Vec<(usize, usize)>,
    pub cache: Cache,
    pub copies: Copies,
    scratch: Scratch,
    words: Vec<u64>,
    bytes: Vec<u8>,
}

impl Edition {
    pub fn new(dialect: Arc<Dialect>) -> Self {
        Self {
            dialect,
            readers: 0,
            is_current: false,
            tracks: Tracks::default(),
            changed: WorkSet::default(),
            changed_for_owner: Vec::new(),
            cache: Cache::default(),
            copies: Copies::default(),
            scratch: Scratch::default(),
            words: Vec::new(),
            bytes: Vec::new(),
        }
    }

    /// Takes in the tick's changes. `reads` says whether a peer gets this edition.
    pub fn publish(&mut self, source: &Source<'_>, reads: impl Fn(usize) -> bool) {
        self.changed.clear();
        self.changed_for_owner.clear();
        self.cache.start_tick(source.tick);
        self.copies.start_tick(source.table_changes);
        if self.readers == 0 {
            self.tracks = Tracks::default();
        } else if self.is_current {
            source.store.changed.iter().for_each(|slot| self.publish_slot(slot, source, &reads));
        } else {
            (0..source.store.end()).for_each(|slot| self.publish_slot(slot, source, &reads));
        }
        self.is_current = self.readers > 0;
    }

    fn publish_slot(&mut self, slot: usize, source: &Source<'_>, reads: impl Fn(usize) -> bool) {
        if slot >= self.dialect.schema.max_entities as usize {
            return;
        }
        let Tracks { shared, owned } = &mut self.tracks;
        if shared.len() <= slot {
            shared.resize_with(slot + 1, Track::default);
            owned.resize_with(slot + 1, || None);
        }
        let (shared, owned) = (&mut shared[slot], &mut owned[slot]);
        let found = source.store.at(slot);
        let (Some((generation, live)), Some(kind)) =
            (found, found.and_then(|(_, live)| self.dialect.own_kind(live.kind)))
        else {
            (*shared, *owned) = (Track::default(), None);
            return;
        };
        let fresh = || Track { kind, generation, born: live.born, ..Track::default() };
        if shared.born != live.born {
            (*shared, *owned) = (fresh(), None);
        }
        // A client knows a state by its tick. So that it never holds both copies under one tick,
        // and always takes its new copy for the later one, both tracks step when the owner does.
        let owner = live.owner.filter(|&peer| reads(peer));
        let reowned = std::mem::replace(&mut shared.owner, owner) != owner;
        if reowned {
            *owned = owner.map(|_| Box::new(fresh()));
        }

        let shape = (live.kind, &source.today.shapes[live.kind]);
        for (track, viewer) in
            [(Some(shared), Viewer::Other), (owned.as_deref_mut(), Viewer::Owner)]
        {
            let Some(track) = track else { continue };
            let (scratch, copy) = (&mut self.scratch, &mut self.words);
            if self.dialect.lower_entity(shape, &live.state, viewer, scratch, copy).is_none() {
                tracing::warn!(slot, "an entity does not fit an older version");
                continue;
            }
            if !track.advance(&self.dialect.shapes[kind], copy, live, reowned, source) {
                continue;
            }
            if source.has_handles[live.kind] {
                shape.1.layout.unflatten(&live.state, &mut self.bytes);
                track.list_entries(live.kind, &self.bytes, source);
            }
            match owner.filter(|_| viewer == Viewer::Owner) {
                Some(peer) => self.changed_for_owner.push((peer, slot)),
                None => self.changed.insert(slot),
            }
        }
    }
}

impl Track {
    /// Adds `copy` as this tick's state, unless it is the last one again and nothing forces it.
    fn advance(
        &mut self,
        shape: &Shape,
        copy: &mut [u64],
        live: &Live,
        forced: bool,
        source: &Source<'_>,
    ) -> bool {
        shape.teleports.set(copy, live.teleports.into());
        if let Some((tick, last)) = self.history.newest() {
            shape.rested.set(copy, shape.rested.get(last));
            if copy == last && !forced {
                return false;
            }
            shape.rested.set(copy, (source.tick - tick > REST_TICKS).into());
        }
        self.history.insert(source.tick, copy);
        while self.history.tick(1).is_some_and(|next| next + source.history_ticks <= source.tick) {
            self.history.forget_oldest();
        }
        (self.newest, self.oldest) = (source.tick, self.history.tick(0).unwrap_or(source.tick));
        true
    }

    fn list_entries(&mut self, kind: usize, bytes: &[u8], source: &Source<'_>) {
        self.entries.clear();
        let schema = &source.today.schema;
        // The bytes came from a state, so they have the right lengths.
        _ = dynamic::scan_handles(
            &mut BitReader::new(bytes),
            &schema.entities[kind].fields,
            &mut |handle| {
                self.entries.extend(named_entry(handle, source.today, source.tables));
            },
        );
    }
}

/// The table and index of a handle, if it is an entry that resolves.
pub(super) fn named_entry(
    handle: Handle<'_>,
    today: &Dialect,
    tables: &Tables,
) -> Option<(usize, u32)> {
    let Handle::Entry { table, index, stamp } = handle else { return None };
    let table = today.schema.tables.binary_search_by(|each| each.name.as_str().cmp(table)).ok()?;
    tables.resolve(table, index, stamp).map(|_| (table, index))
}
