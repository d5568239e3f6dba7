//! Lag compensation: what a client was displaying when it made the input last handed over.

use super::WorldPeer;
use super::log::{SentRecord, SnapshotStatus};
use crate::EntityId;
use crate::replication::server::Common;
use crate::replication::server::snapshot::{EntityHistory, SnapshotStore};
use crate::replication::view_time::TICK_PARTS;
use crate::replication::{Blend, EntitySlot, WireKind};

impl WorldPeer {
    /// The display time that the client claims, kept within the history. A client that does not
    /// interpolate displays the newest that it has.
    pub fn display_time(&self, common: &Common) -> u64 {
        let oldest = common.ended.saturating_sub(common.settings.history_ticks.into());
        match self.inputs.view_time.time {
            0 => common.ended * TICK_PARTS,
            time => time.clamp(oldest * TICK_PARTS, common.ended * TICK_PARTS),
        }
    }

    pub fn rewind<'a>(
        &self,
        id: EntityId,
        common: &Common,
        snapshots: &'a SnapshotStore,
    ) -> Option<(WireKind, Blend<&'a [u64]>)> {
        let slot = EntitySlot::of(id);
        let ack = self.acks.get(slot).filter(|_| self.interest.visible().contains(slot))?;
        let history = snapshots.history(slot, ack.is_owned)?;
        if history.generation != id.generation() {
            return None;
        }
        let held = |index| self.had_state(slot, history, index);
        let class = snapshots.version.class(history.kind);
        Some((history.kind, class.display(&history.states, self.display_time(common), held)?))
    }

    /// Whether the client had the state at `index` of an entity's history.
    fn had_state(&self, slot: EntitySlot, history: &EntityHistory, index: usize) -> bool {
        let (ack, Some(tick)) = (&self.acks[slot], history.states.tick(index)) else {
            return false;
        };
        let replaced = history.states.tick(index + 1).unwrap_or(u64::MAX);
        let (first_chance, record) = (tick.max(ack.since), SentRecord::new(slot, Some(tick)));
        let ack_bits = self.inputs.view_time.ack_bits;
        let has_ack_bits = self.inputs.delivered_any();
        let had_reliable_update = self.acks.ever_in_reliable_update.contains(slot);
        let mut packets = self.log.since(first_chance).take_while(|sent| sent.tick < replaced);
        let mut was_logged = false;
        let arrived = packets.any(|sent| {
            let claimed = ack_bits.holds(sent.number).filter(|_| has_ack_bits);
            let is_held = claimed.unwrap_or(sent.status == SnapshotStatus::Acked);
            // A client that denies every packet must not have the whole log searched.
            let carries = (is_held || had_reliable_update)
                && self.log.records(sent).any(|each| each == record);
            was_logged |= carries;
            carries && is_held
        });
        // Of reliable updates, and of packets from before the log begins, only the acks are left.
        let is_unlogged =
            first_chance < self.log.complete_from || (!was_logged && had_reliable_update);
        arrived || (is_unlogged && tick <= ack.acked && ack.since < replaced)
    }
}
