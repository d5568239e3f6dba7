//! One peer's replication, as its connection drives it.

use super::dependencies::Readiness;
use super::peer::{PeerStage, WorldPeer};
use super::snapshot::SnapshotStore;
use super::table_cache::{TableCache, TableReaders};
use super::writer::FrameRequest;
use super::{Common, ServerWorldEvent, Worker};
use crate::Time;
use crate::connection::{
    Demand, DependencyState, DependencyToken, FrameRejection, InternalChannel, Replicator,
};
use crate::replication::format::ControlMessage;

pub(crate) struct PeerReplicator<'a> {
    pub(super) peer: &'a mut WorldPeer,
    pub(super) common: &'a Common,
    pub(super) table_cache: &'a TableCache,
    pub(super) snapshots: &'a SnapshotStore,
    pub(super) worker: &'a mut Worker,
}

impl PeerReplicator<'_> {
    /// Offers waiting control messages to the internal channel, and returns whether it took any.
    /// `send` gives the channel's position after a message, or `None` if the channel is full.
    #[inline]
    pub fn flush(&mut self, send: impl FnMut(&[u8]) -> Option<u64>) -> bool {
        let Self { peer, common, snapshots, table_cache, .. } = self;
        let WorldPeer { outbox, table_budget, table_bytes, format, .. } = &mut **peer;
        let readers =
            TableReaders { index: snapshots.index, version: &snapshots.version, format: *format };
        let compress = |table, indices: &[u32]| {
            let budget = table_budget.bytes_left(common.now);
            let part = table_cache.part(common, readers, table, indices, budget)?;
            *table_bytes += part.message.len() as u64;
            Some(part)
        };
        outbox.flush(compress, send)
    }
}

impl Replicator for PeerReplicator<'_> {
    fn demand(&self) -> Demand {
        self.peer.demand(self.common, self.snapshots)
    }

    fn write(&mut self, now: Time, number: u64, out: &mut [u8]) -> usize {
        if self.demand() == Demand::Nothing {
            return 0;
        }
        if self.peer.is_between_snapshots(self.common) && self.common.is_paused() {
            self.peer.take_snapshot(self.common.ended, true);
        }
        let request = FrameRequest { now, number, is_urgent: false };
        self.worker.writer.write(self.peer, self.common, self.snapshots, request, out)
    }

    fn write_urgent(&mut self, now: Time, number: u64, out: &mut [u8]) -> usize {
        if self.peer.dependencies.waiting.is_empty() || self.demand() == Demand::Nothing {
            return 0;
        }
        let request = FrameRequest { now, number, is_urgent: true };
        self.worker.writer.write(self.peer, self.common, self.snapshots, request, out)
    }

    fn acked(&mut self, number: u64) {
        self.peer.acked(number);
    }

    fn lost(&mut self, number: u64) {
        self.peer.lost(number, self.snapshots);
    }

    fn read(&mut self, _: Time, number: u64, frame: &[u8]) -> Result<(), FrameRejection> {
        let layout = self.snapshots.version.input.as_ref();
        let layout =
            layout.ok_or(FrameRejection::Violation("an input in a protocol that has none"))?;
        Ok(self.peer.inputs.read(
            self.peer.format,
            layout,
            number,
            frame,
            &mut self.worker.input_buffers,
        )?)
    }

    fn dependency_state(&mut self, token: DependencyToken, number: u64) -> DependencyState {
        let Self { peer, common, snapshots, .. } = self;
        peer.update_dependencies(token, common, snapshots);
        let dependencies = &peer.dependencies;
        let mut state = DependencyState::Met;
        for dependency in dependencies.unmet(token) {
            let is_carried = dependencies.last_packet == number
                && dependencies.in_last_packet.contains(&dependency.carrier());
            match peer.readiness(*dependency, common, snapshots) {
                Readiness::Sendable if is_carried => {}
                Readiness::Held => return DependencyState::Blocked,
                _ => state = DependencyState::Pending,
            }
        }
        state
    }

    fn release(&mut self, token: DependencyToken) {
        self.peer.dependencies.release(token);
    }

    fn read_internal(
        &mut self,
        _: Time,
        _: InternalChannel,
        message: &[u8],
    ) -> Result<(), &'static str> {
        let message = self.peer.format.control().read(message).map_err(|malformed| malformed.0)?;
        let Self { peer, common, worker, .. } = self;
        let is_present =
            |level| peer.stage >= PeerStage::Announced && level == common.tables.level().number;
        match message {
            ControlMessage::Ready { level, display } if is_present(level) && !peer.is_ready => {
                (peer.is_ready, peer.display) = (true, display);
                worker.needs_last_states |= peer.needs_departures();
                worker.events.push_back(ServerWorldEvent::Ready { peer: peer.slot });
            }
            ControlMessage::FirstInput { level, number } if is_present(level) => {
                peer.inputs.enter_level(number);
            }
            ControlMessage::Ready { .. } | ControlMessage::FirstInput { .. } => {}
            ControlMessage::SpawnGuessed { input } => {
                peer.spawns.asked = peer.spawns.asked.max(input)
            }
            _ => return Err("a client sent a server's replication message"),
        }
        Ok(())
    }

    fn internal_acked(&mut self, _: InternalChannel, position: u64) {
        self.peer.control_acked(position);
    }
}
