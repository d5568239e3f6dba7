//! One peer's replication, as its connection drives it.

use super::dependencies::Readiness;
use super::peer::{PeerStage, WorldPeer};
use super::{Common, ServerWorldEvent, SnapshotStore};
use crate::Time;
use crate::connection::{
    Demand, DependencyState, DependencyToken, FrameRejection, InternalChannel, Replicator,
};
use crate::replication::format::ControlMessage;
use crate::replication::server::writer::frame::{Draft, Section};

pub(crate) struct PeerReplicator<'a> {
    pub(super) peer: &'a mut WorldPeer,
    pub(super) common: &'a mut Common,
    pub(super) snapshots: &'a mut SnapshotStore,
    pub(super) draft: &'a mut Draft,
}

impl PeerReplicator<'_> {
    /// Offers waiting messages to the reliable lane, and returns whether it took any. `send` gives
    /// the lane's position after a message, or `None` if the lane is full.
    #[inline]
    pub fn flush(&mut self, send: impl FnMut(&[u8]) -> Option<u64>) -> bool {
        self.peer.outbox.flush(send)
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
        Section::new(self.peer, self.common, self.snapshots, self.draft, now).write(number, out)
    }

    fn acked(&mut self, number: u64) {
        self.peer.acked(number);
    }

    fn lost(&mut self, number: u64) {
        self.peer.lost(number, self.snapshots);
    }

    fn read(&mut self, _: Time, _: u64, frame: &[u8]) -> Result<(), FrameRejection> {
        let layout = self.snapshots.version.input.as_ref();
        let layout =
            layout.ok_or(FrameRejection::Violation("an input in a protocol that has none"))?;
        let read = self.peer.inputs.read(layout, frame, &mut self.common.input_buffers);
        read.map_err(|malformed| FrameRejection::Violation(malformed.0))
    }

    fn dependency_state(&mut self, token: DependencyToken, number: u64) -> DependencyState {
        let token = token.0 as usize;
        self.peer.update_dependencies(token, self.common, self.snapshots);
        let (carried_in, carried) = &self.peer.carried;
        let mut state = DependencyState::Met;
        for dependency in self.peer.dependencies.dependencies(token) {
            if *carried_in == number && carried.contains(dependency) {
                continue;
            } else if self.peer.readiness(*dependency, self.common, self.snapshots)
                == Readiness::Held
            {
                return DependencyState::Blocked;
            }
            state = DependencyState::Pending;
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
        let ControlMessage::Ready { level } =
            ControlMessage::parse(message).map_err(|malformed| malformed.0)?
        else {
            return Err("a client sent a server's replication message");
        };
        let is_news = self.peer.stage >= PeerStage::Announced && !self.peer.is_ready;
        if is_news && level == self.common.tables.level().number {
            self.peer.is_ready = true;
            self.common.events.push_back(ServerWorldEvent::Ready { peer: self.peer.slot });
        }
        Ok(())
    }

    fn internal_acked(&mut self, _: InternalChannel, position: u64) {
        self.peer.control_acked(position);
    }
}
