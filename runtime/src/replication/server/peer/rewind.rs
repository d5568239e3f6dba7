//! Lag compensation: what a client was displaying when it made the input last handed over.

use crate::EntityId;
use crate::replication::class::Blend;
use crate::replication::format::TICK_PARTS;
use crate::replication::server::peer::WorldPeer;
use crate::replication::server::peer::log::{PacketStatus, SentRecord};
use crate::replication::server::snapshot::EntityHistory;
use crate::replication::server::{Common, SnapshotStore};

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

    /// Returns the edition's kind as well.
    pub fn rewind<'a>(
        &self,
        id: EntityId,
        common: &Common,
        snapshots: &'a SnapshotStore,
    ) -> Option<(usize, Blend<&'a [u64]>)> {
        let slot = id.slot() as usize;
        let view = self.views.views.get(slot).filter(|_| self.views.visible.contains(slot))?;
        let history = snapshots.histories.get(slot, view.owned)?;
        if history.generation != id.generation() {
            return None;
        }
        let held = |index| self.held(slot, history, index);
        let class = &snapshots.version.classes[history.kind];
        Some((history.kind, class.display(&history.states, self.display_time(common), held)?))
    }

    /// Whether the client had the state at `index` of a track's history.
    fn held(&self, slot: usize, history: &EntityHistory, index: usize) -> bool {
        let (view, Some(tick)) = (&self.views.views[slot], history.states.tick(index)) else {
            return false;
        };
        let replaced = history.states.tick(index + 1).unwrap_or(u64::MAX);
        let (first_chance, record) = (tick.max(view.since), SentRecord::new(slot, Some(tick)));
        let ack_bits = self.inputs.view_time.ack_bits;
        let has_ack_bits = self.inputs.delivered_any();
        let mut packets = self.log.since(first_chance).take_while(|sent| sent.tick < replaced);
        let (mut was_logged, had_reliable_update) =
            (false, self.views.ever_in_reliable_update.contains(slot));
        let arrived = packets.any(|sent| {
            let on_ack = ack_bits.holds(sent.number).filter(|_| has_ack_bits);
            let is_held = on_ack.unwrap_or(sent.status == PacketStatus::Acked);
            // A client that denies every packet must not have the whole log searched.
            let carries = (is_held || had_reliable_update)
                && self.log.records(sent).any(|each| each == record);
            was_logged |= carries;
            carries && is_held
        });
        // Of what went by the lane, or before the log begins, only the acks are left.
        let is_unlogged =
            first_chance < self.log.complete_from || (!was_logged && had_reliable_update);
        arrived || (is_unlogged && tick <= view.acked && view.since < replaced)
    }
}
