//! The server's half, for any schema. Its callers speak the current version throughout.
//!
//! The game writes to the [`Store`]. When the tick ends, its changes are published into one
//! [`SnapshotStore`] for each version in use, and each [`WorldPeer`] notes what it sees and is
//! owed. The [`SnapshotWriter`] turns that into frames whenever a peer's connection has room.

mod changes;
mod dependencies;
mod disposal;
mod families;
mod history;
mod interest;
mod kinds;
mod messages;
mod observe;
mod peer;
mod replicator;
mod snapshot;
mod store;
mod table_cache;
mod table_changes;
mod writer;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

use self::disposal::Disposal;
pub(crate) use self::interest::Watcher;
use self::interest::{Interest, ViewScratch};
use self::kinds::KindTraits;
use self::messages::OutgoingMessage;
pub(crate) use self::observe::Recipients;
use self::peer::{PeerStage, WorldPeer};
pub(crate) use self::replicator::PeerReplicator;
use self::snapshot::SnapshotStore;
use self::store::Store;
use self::table_cache::TableCache;
use self::table_changes::TableChanges;
use self::writer::SnapshotWriter;
use super::format::{EntryUpdate, MAX_TICK};
use super::view_time::TICK_PARTS;
use super::{
    Blend, EntityError, EntityKind, EntitySlot, EntryKey, PeerInput, PeerSlot, PeerStateStats,
    ReadBuffers, ServerSettings, StateVersion, Tables, VersionIndex,
};
use crate::connection::PacketFormat;
use crate::workers::Threads;
use crate::{EntityId, Time};

/// A server that has ended no tick for this long, and for two ticks, counts as paused.
const PAUSE: Duration = Duration::from_millis(100);

/// What the game is told.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ServerWorldEvent {
    Ready { peer: PeerSlot },
    Synced { peer: PeerSlot },
    Invalid { entity: EntityId, error: EntityError },
}

/// What one thread needs of its own while it serves peers.
pub(crate) struct Worker {
    writer: SnapshotWriter,
    view_scratch: ViewScratch,
    slots: Vec<EntitySlot>,
    input_buffers: [Vec<u64>; 2],
    /// The first worker's are those that the game polls.
    events: VecDeque<ServerWorldEvent>,
    /// The peers that have become synced in this tick.
    synced: Vec<PeerSlot>,
    needs_last_states: bool,
}

/// What all peers draw on. Serving a peer changes none of it.
pub(crate) struct Common {
    current: Arc<StateVersion>,
    settings: ServerSettings,
    store: Store,
    tables: Tables,
    table_changes: Vec<TableChanges>,
    interest: Interest,
    /// By [`EntityKind`].
    kinds: Vec<KindTraits>,
    disposal: Disposal,
    /// The tick that the game is working on, and the last one that it ended.
    tick: u64,
    ended: u64,
    ended_at: Time,
    /// The time of the packets that are being written.
    now: Time,
    /// Whether any peer has needed the last states of despawned entities.
    keeps_last_states: bool,
    has_changed_level: bool,
    is_level_unpublished: bool,
}

impl Common {
    fn is_paused(&self) -> bool {
        let waited = self.now - self.ended_at;
        waited >= PAUSE && waited * self.settings.tick_rate >= Duration::from_secs(2)
    }

    /// An entry as it stood when the last tick ended.
    fn published_entry(&self, key: EntryKey) -> Option<EntryUpdate> {
        let changes = &self.table_changes[key.table.index()];
        changes.published(key.index, self.tables.get(key)?, self.ended)
    }

    /// The earliest tick that a client can rewind to.
    fn rewind_limit(&self) -> u64 {
        let ServerSettings { history_ticks, max_rewind, tick_rate, .. } = self.settings;
        let allowed = max_rewind.map(|most| (most.as_secs_f64() * f64::from(tick_rate)) as u64);
        self.ended.saturating_sub(allowed.unwrap_or(u64::MAX).min(history_ticks.into()))
    }
}

pub(crate) struct ServerWorld {
    common: Common,
    /// One for each served version.
    snapshot_stores: Vec<SnapshotStore>,
    peers: Vec<Option<Box<WorldPeer>>>,
    outgoing: OutgoingMessage,
    observers: observe::ServerObservers,
    table_caches: TableCache,
    threads: Threads,
    /// One for each thread. The first is the caller's.
    workers: Vec<Worker>,
    words: Vec<u64>,
    buffers: ReadBuffers,
}

impl ServerWorld {
    /// `versions` are those of the served versions, the current one first.
    pub fn new(
        versions: &[Arc<StateVersion>],
        settings: ServerSettings,
        first_generation: u16,
        threads: Threads,
    ) -> Self {
        let worker = |_| Worker {
            writer: SnapshotWriter::new(versions.len()),
            view_scratch: ViewScratch::default(),
            slots: Vec::new(),
            input_buffers: Default::default(),
            events: VecDeque::new(),
            synced: Vec::new(),
            needs_last_states: false,
        };
        let current = Arc::clone(&versions[0]);
        let schema = &current.schema;
        Self {
            snapshot_stores: (0..)
                .map(VersionIndex)
                .zip(versions)
                .map(|(index, version)| SnapshotStore::new(index, Arc::clone(version), &current))
                .collect(),
            peers: Vec::new(),
            outgoing: OutgoingMessage::new(schema),
            observers: observe::ServerObservers::default(),
            table_caches: TableCache::default(),
            workers: (0..threads.count()).map(worker).collect(),
            threads,
            words: Vec::new(),
            buffers: ReadBuffers::default(),
            common: Common {
                settings,
                store: Store::new(
                    schema,
                    versions.iter().map(|each| each.schema.max_entities),
                    first_generation,
                ),
                tables: Tables::new(Arc::clone(schema)),
                table_changes: schema.tables.iter().map(|_| TableChanges::default()).collect(),
                interest: Interest::default(),
                kinds: (0..schema.entities.len())
                    .map(|at| KindTraits::new(EntityKind::at(at), versions))
                    .collect(),
                disposal: Disposal::default(),
                tick: 1,
                ended: 0,
                ended_at: Time::ZERO,
                now: Time::ZERO,
                keeps_last_states: false,
                has_changed_level: false,
                is_level_unpublished: false,
                current,
            },
        }
    }

    /// The tick that the next [`Self::end_tick`] ends.
    pub fn tick(&self) -> u64 {
        self.common.tick
    }

    /// Renumbers the current tick, as a mirror does to follow its source. It never goes back.
    pub fn skip_to_tick(&mut self, tick: u64) {
        self.common.tick = self.common.tick.max(tick.min(MAX_TICK));
    }

    pub fn tick_rate(&self) -> u32 {
        self.common.settings.tick_rate
    }

    /// Peers hear of it with their next level.
    pub fn set_tick_rate(&mut self, tick_rate: u32) {
        self.common.settings.tick_rate = tick_rate.clamp(1, 1000);
    }

    /// Publishes the tick's changes and starts the next tick.
    pub fn end_tick(&mut self, now: Time) {
        let tick = self.tick();
        if tick > MAX_TICK {
            return;
        }
        self.common
            .update_views(&self.threads, self.workers.iter_mut().map(|it| &mut it.view_scratch));
        self.hurry_revealed();
        self.common.store.select_published(tick);
        self.notify_tick();
        (self.common.ended, self.common.ended_at) = (tick, now);
        self.publish(false);
    }

    /// Keeps an update interval from holding back an entity that comes into a peer's sight. That
    /// peer would get a state from when it was hidden.
    fn hurry_revealed(&mut self) {
        let Self { common, peers, workers, .. } = self;
        if common.store.has_intervals {
            let slots = &mut workers[0].slots;
            slots.clear();
            let shown = common.interest.revealed.iter();
            let shown = Vec::from_iter(shown.filter(|&slot| common.store.may_defer(slot)));
            peers.iter().flatten().for_each(|peer| peer.find_revealed(common, &shown, slots));
            slots.drain(..).for_each(|slot| common.store.hurry(slot, common.tick));
        }
    }

    /// Whether a tick would have to end for peers to hear of some change.
    pub fn has_unpublished_changes(&self) -> bool {
        let Common { store, table_changes, ended, .. } = &self.common;
        *ended == 0
            || self.common.is_level_unpublished
            || !(store.changed.is_empty() && store.touched.is_empty())
            || !table_changes.iter().all(TableChanges::is_empty)
    }

    /// Brings joining peers up to the last ended tick without ending another, as a mirror does while
    /// its source stands still. There must be no unpublished changes.
    pub fn repeat_tick(&mut self) {
        let tick = std::mem::replace(&mut self.common.tick, self.common.ended);
        self.publish(true);
        self.common.tick = tick;
    }

    #[inline]
    pub fn set_time(&mut self, now: Time) {
        self.common.now = now;
    }

    fn publish(&mut self, is_repeat: bool) {
        let Self { common, snapshot_stores, peers, workers, .. } = self;
        common.keeps_last_states = workers[0].needs_last_states;
        for snapshots in &mut *snapshot_stores {
            let version = snapshots.index;
            snapshots.publish(common, |slot| {
                peers[slot.index()].as_ref().is_some_and(|peer| peer.version == version)
            });
            for &(owner, slot) in &snapshots.changed_for_owner {
                if let Some(owner) = &mut peers[owner.index()]
                    && owner.acks.visible(slot).is_some()
                {
                    owner.acks.mark_changed(slot);
                }
            }
        }
        self.table_caches.forget_changed(&common.table_changes);
        workers.iter_mut().for_each(|worker| worker.writer.end_tick());
        self.threads.for_each(workers.iter_mut(), peers.iter_mut(), |worker, peer| {
            let Some(peer) =
                peer.as_mut().filter(|peer| !is_repeat || peer.stage != PeerStage::Synced)
            else {
                return;
            };
            let snapshots = &snapshot_stores[peer.version.index()];
            if !is_repeat
                && peer.stage != PeerStage::Unadmitted
                && snapshots.version.input.is_some()
            {
                peer.inputs.end_tick(&common.settings);
            }
            peer.end_tick(common, snapshots, worker);
            peer.take_snapshot(common.ended, is_repeat);
        });
        let events = workers.iter_mut().flat_map(|worker| worker.synced.drain(..));
        let mut synced: Vec<_> = events.collect();
        synced.sort_unstable();
        workers[0].events.extend(synced.into_iter().map(|peer| ServerWorldEvent::Synced { peer }));

        common.is_level_unpublished = false;
        common.disposal.end_tick();
        common.interest.forget_changes();
        common.store.forget_changes();
        common.table_changes.iter_mut().for_each(TableChanges::clear);
        common.tick += 1;
    }

    pub fn poll_event(&mut self) -> Option<ServerWorldEvent> {
        self.events().pop_front()
    }

    #[inline]
    fn events(&mut self) -> &mut VecDeque<ServerWorldEvent> {
        &mut self.workers[0].events
    }

    /// Adds a peer, which gets nothing until it is admitted.
    pub fn add_peer(&mut self, slot: PeerSlot, version: VersionIndex, format: PacketFormat) {
        self.remove_peer(slot);
        if self.peers.len() <= slot.index() {
            self.peers.resize_with(slot.index() + 1, || None);
        }
        let snapshots = &mut self.snapshot_stores[version.index()];
        snapshots.readers += 1;
        let peer = WorldPeer::new(slot, format, &self.common, snapshots);
        self.peers[slot.index()] = Some(Box::new(peer));
        self.add_seat(slot);
        self.touch_owned(slot);
    }

    /// Lets a peer join the level when the tick ends.
    pub fn admit(&mut self, slot: PeerSlot) {
        if let Some(peer) = self.peer_mut(slot) {
            peer.stage = peer.stage.max(PeerStage::Arrived);
        }
    }

    /// Forgets a peer's session. Its seat stays until [`Self::remove_seat`].
    pub fn remove_peer(&mut self, slot: PeerSlot) {
        let Some(peer) = self.peers.get_mut(slot.index()).and_then(Option::take) else { return };
        let snapshots = &mut self.snapshot_stores[peer.version.index()];
        snapshots.readers -= 1;
        if snapshots.readers == 0 {
            snapshots.clear(&mut self.common.disposal);
        }
        peer.acks.dispose(&mut self.common.disposal);
        let others =
            [ServerWorldEvent::Ready { peer: slot }, ServerWorldEvent::Synced { peer: slot }];
        self.events().retain(|event| !others.contains(event));
    }

    pub fn replicator(&mut self, slot: PeerSlot) -> Option<PeerReplicator<'_>> {
        let peer = self.peers.get_mut(slot.index())?.as_deref_mut()?;
        let snapshots = &self.snapshot_stores[peer.version.index()];
        let (common, table_cache, worker) =
            (&self.common, &self.table_caches, &mut self.workers[0]);
        Some(PeerReplicator { peer, common, table_cache, snapshots, worker })
    }

    #[cfg(feature = "parallel")]
    pub fn thread_count(&self) -> usize {
        self.workers.len()
    }

    /// Has the threads call `serve` for each peer, with the item of `sessions` at that peer's slot
    /// and the thread's own item of `outputs`.
    #[cfg(feature = "parallel")]
    pub fn serve_all<S: Send, O: Send>(
        &mut self,
        sessions: impl DoubleEndedIterator<Item = S> + ExactSizeIterator + Send,
        outputs: &mut [O],
        serve: impl Fn(S, PeerReplicator<'_>, &mut O) + Sync,
    ) {
        let Self { common, snapshot_stores, table_caches, .. } = self;
        let (workers, peers) =
            (self.workers.iter_mut().zip(outputs), sessions.zip(&mut self.peers));
        self.threads.for_each(workers, peers, |(worker, output), (session, peer)| {
            let Some(peer) = peer else { return };
            let snapshots = &snapshot_stores[peer.version.index()];
            serve(
                session,
                PeerReplicator { peer, common, table_cache: table_caches, snapshots, worker },
                output,
            );
        });
    }

    pub fn is_synced(&self, slot: PeerSlot) -> bool {
        self.peer(slot).is_some_and(|peer| peer.stage == PeerStage::Synced)
    }

    pub fn set_snapshot_interval(&mut self, slot: PeerSlot, ticks: u32) {
        if let Some(peer) = self.peer_mut(slot) {
            peer.interval = ticks.max(1).into();
        }
    }

    /// A peer's next input that `decode` accepts. Those it refuses count as missed.
    pub fn poll_input<T>(
        &mut self,
        slot: PeerSlot,
        mut decode: impl FnMut(&[u8]) -> Option<T>,
    ) -> Option<PeerInput<T>> {
        let peer = self.peers.get_mut(slot.index())?.as_deref_mut()?;
        let version = &self.snapshot_stores[peer.version.index()].version;
        let ReadBuffers { scratch, bytes: [bytes, _] } = &mut self.buffers;
        loop {
            let (number, state) = peer.inputs.take()?;
            if let Some(input) =
                version.upgrade_input(state, scratch, bytes).and_then(|()| decode(bytes))
            {
                let display_time = peer.display_time(&self.common) as f64 / TICK_PARTS as f64;
                return Some(PeerInput {
                    input,
                    number,
                    missed: peer.inputs.deliver(),
                    display_time,
                });
            }
        }
    }

    /// An entity's kind and encoded fields as a peer displayed them.
    pub fn rewind<'a>(
        &self,
        slot: PeerSlot,
        id: EntityId,
        buffers: &'a mut ReadBuffers,
    ) -> Option<(EntityKind, Blend<&'a [u8]>)> {
        let kind = self.common.store.get(id)?.kind;
        let peer = self.peers.get(slot.index())?.as_deref()?;
        let snapshots = &self.snapshot_stores[peer.version.index()];
        let (wire_kind, blend) = peer.rewind(id, &self.common, snapshots)?;
        Some((kind, snapshots.version.upgrade_blend(wire_kind, blend, buffers)?))
    }

    pub fn stats(&self, slot: PeerSlot) -> Option<PeerStateStats> {
        self.peer(slot).map(|peer| PeerStateStats {
            entity_bits: peer.entity_bits,
            table_bytes: peer.table_bytes,
            waiting_entities: peer.acks.waiting_len(),
            waiting_inputs: peer.inputs.backlog(),
            missed_inputs: peer.inputs.missed,
        })
    }

    fn peer(&self, slot: PeerSlot) -> Option<&WorldPeer> {
        self.peers.get(slot.index())?.as_deref()
    }

    fn peer_mut(&mut self, slot: PeerSlot) -> Option<&mut WorldPeer> {
        self.peers.get_mut(slot.index())?.as_deref_mut()
    }
}
