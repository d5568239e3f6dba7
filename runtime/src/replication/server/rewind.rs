//! Lag compensation: what a client was displaying when it made the input last handed over.

use super::edition::Track;
use super::log::{Carried, Fate};
use super::peer::Peer;
use super::{Common, Edition};
use crate::EntityId;
use crate::replication::shape::Blend;
use crate::replication::wire::TICK_PARTS;

impl Peer {
    /// The display time that the client claims, kept within the history. A client that does not
    /// interpolate displays the newest that it has.
    pub fn display_time(&self, common: &Common) -> u64 {
        let oldest = common.ended.saturating_sub(common.settings.history_ticks.into());
        match self.inputs.sight.time {
            0 => common.ended * TICK_PARTS,
            time => time.clamp(oldest * TICK_PARTS, common.ended * TICK_PARTS),
        }
    }

    /// Returns the edition's kind as well.
    pub fn rewind<'a>(
        &self,
        id: EntityId,
        common: &Common,
        edition: &'a Edition,
    ) -> Option<(usize, Blend<&'a [u64]>)> {
        let slot = id.slot() as usize;
        let view = self.views.views.get(slot).filter(|_| self.views.visible.contains(slot))?;
        let track = edition.tracks.get(slot, view.owned)?;
        if track.generation != id.generation() {
            return None;
        }
        let held = |index| self.held(slot, track, index);
        let shape = &edition.dialect.shapes[track.kind];
        Some((track.kind, shape.display(&track.history, self.display_time(common), held)?))
    }

    /// Whether the client had the state at `index` of a track's history.
    fn held(&self, slot: usize, track: &Track, index: usize) -> bool {
        let (view, Some(tick)) = (&self.views.views[slot], track.history.tick(index)) else {
            return false;
        };
        let replaced = track.history.tick(index + 1).unwrap_or(u64::MAX);
        let (first_chance, record) = (tick.max(view.since), Carried::new(slot, Some(tick)));
        let receipts = self.inputs.sight.receipts;
        let has_receipts = self.inputs.delivered_any();
        let mut packets = self.log.since(first_chance).take_while(|sent| sent.tick < replaced);
        let mut was_logged = false;
        let arrived = packets.any(|sent| {
            let carries = self.log.records(sent).any(|each| each == record);
            let receipt = receipts.holds(sent.number).filter(|_| has_receipts);
            was_logged |= carries;
            carries && receipt.unwrap_or(sent.fate == Fate::Acked)
        });
        // Of what went by the lane, or before the log begins, only the acks are left.
        let is_unlogged = first_chance < self.log.complete_from
            || (!was_logged && self.views.ever_in_parcel.contains(slot));
        arrived || (is_unlogged && tick <= view.acked && view.since < replaced)
    }
}
