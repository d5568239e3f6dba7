//! One peer's way through a level: announced, loaded, ready, streaming, synced.

pub(super) mod acks;
pub(super) mod entries;
pub(super) mod inputs;
pub(super) mod log;
pub(super) mod outbox;
mod rewind;

use crate::connection::{Demand, PacketFormat};
use crate::replication::format::{ControlMessage, LevelStart, Pace};
use crate::replication::server::dependencies::{Dependencies, Dependency, Readiness};
use crate::replication::server::peer::acks::Views;
use crate::replication::server::peer::entries::EntryAcks;
use crate::replication::server::peer::inputs::InputQueue;
use crate::replication::server::peer::log::{PacketStatus, SentLog};
use crate::replication::server::peer::outbox::{ControlOutbox, OnAck};
use crate::replication::server::snapshot::SnapshotStore;
use crate::replication::server::{Common, ServerWorldEvent};

/// From this many due entries of a table on, compressing them beats sending them in sections.
const TABLE_SNAPSHOT_ENTRIES: usize = 64;

/// How long a peer's entities go by priority after some had to wait.
const CROWDED_TICKS: u64 = 32;

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(in crate::replication) enum PeerStage {
    /// The game has not heard of the peer, and so has had no chance to hide anything from it.
    Unadmitted,
    /// The level will be announced when the tick ends.
    Arrived,
    Announced,
    /// The peer has the level and its tables, and gets sections without entities.
    Loading,
    Streaming,
    Synced,
}

pub(in crate::replication) struct WorldPeer {
    pub slot: usize,
    pub snapshots: usize,
    #[expect(dead_code)]
    pub format: PacketFormat,
    pub stage: PeerStage,
    /// Whether the client has asked for this level's entities.
    pub is_ready: bool,
    pub views: Views,
    pub entries: EntryAcks,
    pub dependencies: Dependencies,
    pub log: SentLog,
    pub outbox: ControlOutbox,
    pub inputs: InputQueue,
    /// Ticks from one snapshot to the next.
    pub interval: u64,
    last_snapshot: Option<u64>,
    pub pace: Pace,
    /// Whether a section is to be sent even if it has no records.
    pub owes_frame: bool,
    /// `inputs.applied` at the last snapshot.
    reported_input: u64,
    pub last_frame_tick: u64,
    /// The newest tick of an acked section.
    pub known_tick: u64,
    /// Whether something that was due has not found room yet.
    pub is_behind: bool,
    pub crowded_until: u64,
    /// The needs that rode in the packet last written, and its number.
    pub carried: (u64, Vec<Dependency>),
    pub entity_bits: u64,
    pub table_bytes: u64,
}

impl WorldPeer {
    pub fn new(slot: usize, snapshots: usize, format: PacketFormat, entries: EntryAcks) -> Self {
        Self {
            slot,
            snapshots,
            format,
            stage: PeerStage::Unadmitted,
            is_ready: false,
            views: Views::default(),
            entries,
            dependencies: Dependencies::default(),
            log: SentLog::default(),
            outbox: ControlOutbox::default(),
            inputs: InputQueue::default(),
            interval: 1,
            last_snapshot: None,
            pace: Pace::Idle,
            owes_frame: false,
            reported_input: 0,
            last_frame_tick: 0,
            known_tick: 0,
            is_behind: false,
            crowded_until: 0,
            carried: (0, Vec::new()),
            entity_bits: 0,
            table_bytes: 0,
        }
    }

    /// Forgets the level. Acks that are still to come will find nothing to confirm.
    pub fn leave_level(&mut self, common: &Common) {
        let log = std::mem::take(&mut self.log);
        let unacked = log.since(0).filter(|sent| sent.status == PacketStatus::InFlight);
        unacked.flat_map(|sent| &sent.entries).for_each(|&entry| self.entries.lost(entry));
        for on_ack in std::mem::take(&mut self.outbox).into_unacked() {
            if let OnAck::Entries { table, indices } = on_ack {
                indices.iter().for_each(|&index| self.entries.lost((table, index)));
            }
        }
        let tables = &common.current.schema.tables;
        (0..tables.len()).filter(|&at| !tables[at].keep).for_each(|at| self.entries.reset(at));
        self.dependencies.retain_all(
            |dependency| matches!(*dependency, Dependency::Entry((at, _)) if tables[at].keep),
        );
        self.views = Views::default();
        self.carried.1.clear();
        (self.stage, self.is_ready) = (self.stage.min(PeerStage::Arrived), false);
    }

    /// Takes in the tick that has just been published.
    pub fn end_tick(&mut self, common: &mut Common, snapshots: &mut SnapshotStore) {
        if self.stage == PeerStage::Unadmitted
            || !(snapshots.version.is_stateful || common.has_changed_level)
        {
            return;
        }
        let tick = common.ended;
        self.inputs.end_tick(&common.settings);
        self.entries.end_tick(&common.tables, &common.table_changes);
        for table in 0..common.table_changes.len() {
            let many =
                self.entries.due_len(table) >= TABLE_SNAPSHOT_ENTRIES && !self.outbox.is_busy();
            if many && self.stage > PeerStage::Arrived {
                self.send_table_snapshot(table, common, snapshots);
            }
        }
        match self.stage {
            PeerStage::Arrived => self.announce(common, snapshots),
            PeerStage::Loading if self.is_ready => {
                self.views.start(self.slot, &common.store, snapshots, tick);
                self.stage = PeerStage::Streaming;
            }
            PeerStage::Streaming | PeerStage::Synced => {
                self.views.end_tick(self.slot, &common.store, snapshots, tick);
            }
            _ => {}
        }
        if self.stage == PeerStage::Streaming && self.views.unsynced.is_empty() {
            self.stage = PeerStage::Synced;
            self.outbox.push(ControlMessage::Synced, OnAck::Nothing);
            common.events.push_back(ServerWorldEvent::Synced { peer: self.slot });
        }
        // Only lag compensation looks at settled packets.
        let kept =
            if snapshots.version.input.is_some() { common.settings.history_ticks } else { 0 };
        self.log.forget_before(tick.saturating_sub(kept.into()));
    }

    /// Makes the changes since the last snapshot due, if it is time for the next.
    pub fn take_snapshot(&mut self, tick: u64) {
        let is_early = self.last_snapshot.is_some_and(|last| tick < last + self.interval);
        if self.stage < PeerStage::Loading || is_early {
            return;
        }
        self.last_snapshot = Some(tick);
        if self.is_behind {
            self.crowd(tick);
        }
        self.views.take_snapshot();
        self.is_behind = !self.views.due.is_empty();
        let has_news = self.is_behind || self.reported_input != self.inputs.applied;
        self.reported_input = self.inputs.applied;
        // One more section after the last news tells the client that silence is no fault.
        self.owes_frame |= has_news || self.pace != Pace::Idle;
        self.pace = match (has_news, self.pace) {
            (false, _) => Pace::Idle,
            (true, Pace::Idle) => Pace::Resumed,
            (true, _) => Pace::Flowing,
        };
    }

    /// Has entities go by priority for a while, because one has had to wait.
    pub fn crowd(&mut self, tick: u64) {
        self.crowded_until = tick + CROWDED_TICKS;
    }

    pub fn demand(&self, common: &Common, snapshots: &SnapshotStore) -> Demand {
        if self.stage < PeerStage::Loading || !snapshots.version.is_stateful {
            Demand::Nothing
        } else if self.owes_frame || !self.views.due.is_empty() || self.next_entry().is_some() {
            Demand::Packet
        } else if !self.dependencies.waiting.is_empty() || self.needs_clock(common) {
            Demand::Piggyback
        } else {
            Demand::Nothing
        }
    }

    /// The next entry for a section. A busy lane holds back all of them, as any may be too large.
    pub fn next_entry(&self) -> Option<(usize, u32)> {
        self.entries.next_due().filter(|_| !self.outbox.is_busy())
    }

    /// Whether the client's clock could use a sample.
    pub fn needs_clock(&self, common: &Common) -> bool {
        common.ended - self.last_frame_tick > u64::from(common.settings.tick_rate / 4)
    }

    pub fn readiness(
        &self,
        dependency: Dependency,
        common: &Common,
        snapshots: &SnapshotStore,
    ) -> Readiness {
        readiness(dependency, self.stage, &self.views, &self.entries, common, snapshots)
    }

    /// Drops the needs of one gate that are met.
    pub fn update_dependencies(
        &mut self,
        token: usize,
        common: &Common,
        snapshots: &SnapshotStore,
    ) {
        let Self { dependencies, stage, views, entries, .. } = self;
        dependencies.retain(token, |&dependency| {
            readiness(dependency, *stage, views, entries, common, snapshots) != Readiness::Met
        });
    }

    pub fn acked(&mut self, number: u64) {
        let Some((sent, records)) = self.log.settle(number, PacketStatus::Acked) else { return };
        self.known_tick = self.known_tick.max(sent.tick);
        records.for_each(|record| self.views.acked(record, sent.tick));
        if !sent.entries.is_empty() {
            sent.entries.iter().for_each(|&entry| self.entries.acked(entry));
            self.views.unblock();
        }
    }

    pub fn lost(&mut self, number: u64, snapshots: &SnapshotStore) {
        self.owes_frame |= self.pace == Pace::Idle && self.log.is_newest(number);
        let Some((sent, records)) = self.log.settle(number, PacketStatus::Lost) else { return };
        records.for_each(|record| self.views.lost(record, sent.tick, &snapshots.histories));
        sent.entries.iter().for_each(|&entry| self.entries.lost(entry));
    }

    pub fn control_acked(&mut self, position: u64) {
        while let Some(on_ack) = self.outbox.pop_acked(position) {
            match on_ack {
                OnAck::Nothing => {}
                OnAck::Loaded => (self.stage, self.owes_frame) = (PeerStage::Loading, true),
                OnAck::Entries { table, indices } => {
                    indices.iter().for_each(|&index| self.entries.acked((table, index)));
                }
                OnAck::ReliableUpdate { record, tick } => {
                    self.views.in_reliable_update.remove(record.slot());
                    self.views.acked(record, tick);
                }
            }
            self.views.unblock();
        }
    }

    /// Sends entries of one of the current tables on the reliable lane.
    pub fn send_entries(
        &mut self,
        table: usize,
        indices: Vec<u32>,
        common: &Common,
        snapshots: &mut SnapshotStore,
    ) {
        for part in snapshots.table_snapshots.of(&snapshots.version, &common.tables, table, indices)
        {
            self.table_bytes += part.message.len() as u64;
            let on_ack = OnAck::Entries { table, indices: part.indices.clone() };
            self.outbox.push_bytes(part.message.clone(), on_ack);
        }
    }

    fn send_table_snapshot(
        &mut self,
        table: usize,
        common: &Common,
        snapshots: &mut SnapshotStore,
    ) {
        let indices = self.entries.take_due(table);
        self.send_entries(table, indices, common, snapshots);
    }

    fn announce(&mut self, common: &Common, snapshots: &mut SnapshotStore) {
        let level = common.tables.level();
        let (tick, tick_rate) = (common.ended, common.settings.tick_rate);
        let start = LevelStart { number: level.number, tick, tick_rate, name: &level.name };
        self.outbox.push(ControlMessage::Level(start), OnAck::Nothing);
        (0..common.table_changes.len())
            .for_each(|table| self.send_table_snapshot(table, common, snapshots));
        self.outbox.push(ControlMessage::Loaded, OnAck::Loaded);
        self.stage = PeerStage::Announced;
    }
}

fn readiness(
    dependency: Dependency,
    stage: PeerStage,
    views: &Views,
    entries: &EntryAcks,
    common: &Common,
    snapshots: &SnapshotStore,
) -> Readiness {
    let (needed_stage, is_published, in_reliable_update) = match dependency {
        Dependency::Entry(entry) if entries.is_settled(entry) => return Readiness::Met,
        Dependency::Entry((table, index)) => {
            let row = common.tables.get(table, index);
            (PeerStage::Loading, row.is_some_and(|row| row.tick <= common.ended), false)
        }
        Dependency::Entity(id) => {
            let (slot, version) = (id.slot() as usize, &snapshots.version);
            let wanted = common.store.get(id).filter(|entity| {
                views.wants(slot, entity)
                    && id.slot() < version.schema.max_entities
                    && version.wire_kind(entity.kind).is_some()
            });
            let Some(entity) = wanted else { return Readiness::Met };
            let view = views.views.get(slot).filter(|_| views.visible.contains(slot));
            let view = view.filter(|view| view.since >= entity.born);
            if view.is_some_and(|view| view.acked != 0) {
                return Readiness::Met;
            }
            (PeerStage::Streaming, view.is_some(), views.in_reliable_update.contains(slot))
        }
    };
    if stage < needed_stage || in_reliable_update {
        Readiness::Held
    } else if is_published {
        Readiness::Sendable
    } else {
        Readiness::Unpublished
    }
}
