//! One peer's way through a level: announced, loaded, ready, streaming, synced.

pub(super) mod ack;
pub(super) mod acks;
mod backlog;
mod bundles;
mod entries;
mod guesses;
mod inputs;
pub(super) mod log;
pub(super) mod outbox;
mod paces;
mod readiness;
mod rewind;
mod sight;

use std::time::Duration;

use self::acks::AckState;
use self::entries::EntryAcks;
use self::guesses::SpawnAnswers;
use self::inputs::InputQueue;
use self::log::{SentLog, SnapshotStatus};
use self::outbox::{ControlOutbox, OnAck};
use super::dependencies::Dependencies;
use super::history::EntityHistory;
use super::snapshot::SnapshotStore;
use super::table_cache::CompressionBudget;
use super::{Common, Worker};
use crate::Time;
use crate::connection::{Demand, PacketFormat};
use crate::replication::format::{ControlMessage, DisplayMode, LevelStart, Pace};
use crate::replication::{EntitySlot, PeerSlot, VersionIndex};

/// From this many new entries of a table on, a table snapshot beats sending them in frames.
const TABLE_SNAPSHOT_ENTRIES: usize = 64;

/// How long a peer's entities go by priority after some had to wait.
const CROWDED_TICKS: u64 = 32;

/// For how long after a loss, and in how many further snapshots, records are repeated unasked.
const LOSSY_TICKS: u64 = 256;
const REPEATS: u64 = 2;

/// While the server ends no ticks, a packet that leaves anyway says so this often.
const PAUSE_NOTICE_INTERVAL: Duration = Duration::from_millis(100);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum PeerStage {
    /// The game has not heard of the peer, and so has had no chance to hide anything from it.
    Unadmitted,
    /// The level will be announced when the tick ends.
    Arrived,
    Announced,
    /// The peer has the level and its tables, and gets snapshot frames without entities.
    Loading,
    Streaming,
    Synced,
}

pub(crate) struct WorldPeer {
    pub slot: PeerSlot,
    pub version: VersionIndex,
    pub format: PacketFormat,
    pub stage: PeerStage,
    /// Whether the client has asked for this level's entities.
    pub is_ready: bool,
    pub display: DisplayMode,
    /// Whether its messages that have a `timing` are stamped, and the serial of the next.
    pub gets_stamps: bool,
    pub next_serial: u64,
    /// `next_serial` when the last tick ended.
    pub published_serial: u64,
    pub spawns: SpawnAnswers,
    /// The slot from which it has yet to learn of the public entities, while it joins.
    undiscovered: Option<EntitySlot>,
    pub acks: AckState,
    pub entries: EntryAcks,
    pub dependencies: Dependencies,
    pub log: SentLog,
    /// The acked packets whose records `acks` has yet to take in. Datagrams are read on one thread,
    /// and this leaves most of that work to those that end the tick.
    unapplied_acks: Vec<u64>,
    pub outbox: ControlOutbox,
    pub inputs: InputQueue,
    /// Ticks from one snapshot to the next.
    pub interval: u64,
    last_snapshot: Option<u64>,
    pub pace: Pace,
    /// Whether a frame is to be sent even if it has no records.
    pub owes_frame: bool,
    /// `inputs.applied` at the last snapshot.
    reported_input: u64,
    pub last_frame_tick: u64,
    pub last_frame_at: Time,
    /// The last tick in which a frame listed owned entities as unchanged, and where it stopped.
    pub unchanged_tick: u64,
    pub next_unchanged: EntitySlot,
    /// The newest tick of an acked frame.
    pub known_tick: u64,
    /// Whether something that was due has not found room yet.
    pub is_behind: bool,
    pub crowded_until: u64,
    /// Whether due entries, or due entities, got no room at all in the last frame.
    pub entries_were_left_out: bool,
    pub entities_were_left_out: bool,
    /// Until this tick the link counts as one that loses packets.
    lossy_until: u64,
    pub entity_bits: u64,
    pub table_bytes: u64,
    pub table_budget: CompressionBudget,
}

impl WorldPeer {
    pub fn new(
        slot: PeerSlot,
        format: PacketFormat,
        common: &Common,
        snapshots: &SnapshotStore,
    ) -> Self {
        Self {
            slot,
            version: snapshots.index,
            format,
            stage: PeerStage::Unadmitted,
            is_ready: false,
            display: DisplayMode::default(),
            gets_stamps: format.has_timeline() && !snapshots.stamped_ids.is_empty(),
            next_serial: 0,
            published_serial: 0,
            spawns: SpawnAnswers::default(),
            undiscovered: None,
            acks: AckState::default(),
            entries: EntryAcks::new(&common.tables, &snapshots.version),
            dependencies: Dependencies::default(),
            log: SentLog::default(),
            unapplied_acks: Vec::new(),
            outbox: ControlOutbox::default(),
            inputs: InputQueue::default(),
            interval: 1,
            last_snapshot: None,
            pace: Pace::Idle,
            owes_frame: false,
            reported_input: 0,
            last_frame_tick: 0,
            last_frame_at: Time::ZERO,
            unchanged_tick: 0,
            next_unchanged: EntitySlot(0),
            known_tick: 0,
            is_behind: false,
            crowded_until: 0,
            entries_were_left_out: false,
            entities_were_left_out: false,
            lossy_until: 0,
            entity_bits: 0,
            table_bytes: 0,
            table_budget: CompressionBudget::default(),
        }
    }

    /// Forgets the level. Acks that are still to come will find nothing to confirm.
    pub fn leave_level(&mut self, common: &mut Common) {
        self.unapplied_acks.clear();
        let log = std::mem::take(&mut self.log);
        let unacked = log.since(0).filter(|sent| sent.status == SnapshotStatus::InFlight);
        unacked.flat_map(|sent| &sent.entries).for_each(|&key| self.entries.lost(key));
        for on_ack in std::mem::take(&mut self.outbox).into_unacked() {
            if let OnAck::Entries { table, indices } = on_ack {
                for key in indices.iter().map(|&index| table.key(index)) {
                    self.entries.left_control(key);
                    self.entries.lost(key);
                }
            }
        }
        let tables = &common.tables;
        tables.ids().filter(|&id| !tables.is_kept(id)).for_each(|id| self.entries.reset(id));
        self.dependencies.leave_level(tables);
        if self.stage >= PeerStage::Announced {
            self.inputs.leave_level();
        }
        std::mem::take(&mut self.acks).dispose(&mut common.disposal);
        (self.stage, self.is_ready) = (self.stage.min(PeerStage::Arrived), false);
    }

    /// The last tick whose frames carry the state that an entity entered in beside its newest.
    pub fn first_state_until(&self, entered: u64) -> u64 {
        entered + 2 * self.interval + 2
    }

    /// Whether the client needs the tick and the last state of each entity that leaves its sight.
    pub fn needs_departures(&self) -> bool {
        self.display.follows_ticks || self.gets_stamps
    }

    /// Takes in the tick that has just been published.
    pub fn end_tick(&mut self, common: &Common, snapshots: &SnapshotStore, worker: &mut Worker) {
        if self.stage == PeerStage::Unadmitted
            || !(snapshots.version.is_stateful || common.has_changed_level)
        {
            return;
        }
        self.apply_acks();
        let tick = common.ended;
        self.published_serial = self.next_serial;
        self.entries.end_tick(&common.tables, &common.table_changes);
        for table in common.tables.ids() {
            let has_many = self.entries.unsent_len(table) >= TABLE_SNAPSHOT_ENTRIES;
            if has_many && self.stage > PeerStage::Arrived {
                let indices = self.entries.take_unsent(table);
                self.outbox.push_entries(table, &indices);
            }
        }
        match self.stage {
            PeerStage::Arrived => self.announce_level(common, snapshots),
            PeerStage::Loading if self.is_ready && snapshots.is_complete() => {
                self.update_sight(common, snapshots, &mut worker.slots);
            }
            PeerStage::Streaming | PeerStage::Synced => {
                self.acks.review_backlog(self.is_behind || tick < self.crowded_until);
                self.update_sight(common, snapshots, &mut worker.slots);
                self.repeat_unacked(tick, snapshots);
            }
            _ => {}
        }
        if self.stage == PeerStage::Streaming
            && self.undiscovered.is_none()
            && self.acks.unsynced == 0
        {
            self.stage = PeerStage::Synced;
            self.send_control(ControlMessage::Synced, OnAck::Nothing);
            worker.synced.push(self.slot);
        }
        self.answer_spawn_guesses();
        // Only lag compensation looks at settled packets.
        let kept =
            if snapshots.version.input.is_some() { common.settings.history_ticks } else { 0 };
        self.log.forget_before(tick.saturating_sub(kept.into()));
    }

    /// On a lossy link with room, has the last snapshot's removals and gliding states sent again.
    /// No successor makes up for their loss, and the display would reach them before a resend.
    fn repeat_unacked(&mut self, tick: u64, snapshots: &SnapshotStore) {
        let is_due = tick < self.lossy_until && !self.is_behind;
        let Some(last) = self.last_snapshot.filter(|_| is_due && self.display.follows_ticks) else {
            return;
        };
        let in_flight = self.log.since(last).filter(|sent| sent.status == SnapshotStatus::InFlight);
        for record in in_flight.flat_map(|sent| self.log.records(sent)) {
            let (slot, Some(ack)) = (record.slot(), self.acks.get(record.slot())) else { continue };
            let glides = |history: &EntityHistory| history.glides().last().ticks > 0;
            let changed_at = match record.state() {
                None => Some(ack.since),
                state => {
                    state.filter(|_| snapshots.history(slot, ack.audience).is_some_and(glides))
                }
            };
            if changed_at.is_some_and(|at| last < at + REPEATS * self.interval) {
                self.acks.mark_changed(slot);
            }
        }
    }

    /// Makes the changes since the last snapshot due, if it is time for the next or no further
    /// tick is coming for now.
    pub fn take_snapshot(&mut self, tick: u64, is_last: bool) {
        let is_early =
            !is_last && self.last_snapshot.is_some_and(|last| tick < last + self.interval);
        if self.stage < PeerStage::Loading || is_early {
            return;
        }
        self.last_snapshot = Some(tick);
        if self.is_behind {
            self.mark_crowded(tick);
        }
        // Peers take their turns in different ticks, which evens out the server's load.
        let is_whole = is_last || self.interval > 1;
        self.acks.take_snapshot(if is_whole { 0 } else { tick + u64::from(self.slot.0) });
        self.is_behind = self.acks.has_due();
        let has_news = self.is_behind || self.reported_input != self.inputs.applied;
        self.reported_input = self.inputs.applied;
        // One more frame after the last change tells the client that silence is no fault.
        self.owes_frame |= has_news || self.pace != Pace::Idle;
        self.pace = match (has_news, self.pace) {
            (false, _) => Pace::Idle,
            (true, Pace::Idle) => Pace::Resumed,
            (true, _) => Pace::Flowing,
        };
    }

    /// Whether ticks have ended since the last snapshot.
    pub fn is_between_snapshots(&self, common: &Common) -> bool {
        self.last_snapshot.is_some_and(|last| last < common.ended)
    }

    /// Has entities go by priority for a while, because one has had to wait.
    pub fn mark_crowded(&mut self, tick: u64) {
        self.crowded_until = tick + CROWDED_TICKS;
    }

    pub fn demand(&self, common: &Common, snapshots: &SnapshotStore) -> Demand {
        if self.stage < PeerStage::Loading || !snapshots.version.is_stateful {
            Demand::Nothing
        } else if self.owes_frame || self.acks.has_due() || self.entries.has_due() {
            Demand::Packet
        } else if !self.dependencies.waiting.is_empty() || self.needs_clock(common) {
            Demand::Piggyback
        } else {
            Demand::Nothing
        }
    }

    /// Whether the client's clock could use a sample.
    pub fn needs_clock(&self, common: &Common) -> bool {
        common.ended - self.last_frame_tick > u64::from(common.settings.tick_rate / 4)
            || (common.is_paused() && common.now - self.last_frame_at >= PAUSE_NOTICE_INTERVAL)
    }

    pub fn acked(&mut self, number: u64) {
        let Some(sent) = self.log.settle(number, SnapshotStatus::Acked) else { return };
        self.known_tick = self.known_tick.max(sent.tick);
        self.unapplied_acks.push(number);
        if !sent.entries.is_empty() {
            sent.entries.iter().for_each(|&key| self.entries.acked(key));
            self.acks.unblock();
        }
    }

    /// Comes before anything that changes `acks`.
    #[inline]
    pub fn apply_acks(&mut self) {
        for sent in self.unapplied_acks.drain(..).filter_map(|number| self.log.get(number)) {
            self.log.slices(sent).into_iter().for_each(|it| self.acks.all_acked(it, sent.tick));
        }
    }

    pub fn lost(&mut self, number: u64, snapshots: &SnapshotStore) {
        self.apply_acks();
        self.owes_frame |= self.pace == Pace::Idle && self.log.is_newest(number);
        self.log.settle(number, SnapshotStatus::Lost);
        let Some(sent) = self.log.get(number) else { return };
        self.lossy_until = sent.tick + LOSSY_TICKS;
        self.log.records(sent).for_each(|record| self.acks.lost(record, sent.tick, snapshots));
        sent.entries.iter().for_each(|&key| self.entries.lost(key));
    }

    pub fn control_acked(&mut self, position: u64) {
        self.apply_acks();
        while let Some(on_ack) = self.outbox.pop_acked(position) {
            match on_ack {
                OnAck::Nothing => {}
                OnAck::Loaded => {
                    (self.stage, self.owes_frame) = (PeerStage::Loading, true);
                    if !self.format.has_timeline() {
                        // The client cannot say where its inputs of this level begin.
                        self.inputs.enter_level(self.inputs.newest() + 1);
                    }
                }
                OnAck::Entries { table, indices } => {
                    for key in indices.iter().map(|&index| table.key(index)) {
                        self.entries.left_control(key);
                        self.entries.acked(key);
                    }
                }
                OnAck::ReliableUpdate { records, tick } => {
                    records.into_iter().for_each(|record| self.acks.acked_reliably(record, tick));
                }
            }
            self.acks.unblock();
        }
    }

    pub fn send_control(&mut self, message: ControlMessage<'_>, on_ack: OnAck) {
        self.outbox.push(self.format.control().write(message).into(), on_ack);
    }

    fn answer_spawn_guesses(&mut self) {
        let Self { spawns, acks, .. } = self;
        spawns.retain(|id| {
            let slot = EntitySlot::of(id);
            // One that has left can still reach the client, until its removal is acked.
            acks.get(slot).is_some_and(|ack| {
                (ack.generation, ack.acked) == (id.generation(), 0)
                    && (ack.is_held || acks.visible(slot).is_some())
            })
        });
        if !self.outbox.is_busy()
            && let Some(input) = self.spawns.take_answer(self.inputs.applied)
        {
            self.send_control(ControlMessage::SpawnsSettled { input }, OnAck::Nothing);
        }
    }

    fn announce_level(&mut self, common: &Common, snapshots: &SnapshotStore) {
        if self.gets_stamps {
            self.send_control(ControlMessage::StampedIds(&snapshots.stamped_ids), OnAck::Nothing);
        }
        let level = common.tables.level();
        let (tick, tick_rate) = (common.ended, common.settings.tick_rate);
        let start = LevelStart { number: level.number, tick, tick_rate, name: &level.name };
        self.send_control(ControlMessage::Level(start), OnAck::Nothing);
        for table in common.tables.ids() {
            let indices = self.entries.take_due(table);
            self.outbox.push_entries(table, &indices);
        }
        self.send_control(ControlMessage::Loaded, OnAck::Loaded);
        self.stage = PeerStage::Announced;
    }
}
