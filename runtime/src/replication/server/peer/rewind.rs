//! Lag compensation: what a client was displaying when it made the input last handed over.

use super::WorldPeer;
use super::ack::ReliableUse;
use super::log::{SentRecord, SnapshotStatus};
use crate::EntityId;
use crate::replication::display::HeldStates;
use crate::replication::glide::GlideHistory;
use crate::replication::server::Common;
use crate::replication::server::history::EntityHistory;
use crate::replication::server::snapshot::SnapshotStore;
use crate::replication::view_time::TICK_PARTS;
use crate::replication::{Blend, EntitySlot, WireKind};

impl WorldPeer {
    /// The display time that the client claims, kept within what the server allows. A client that
    /// does not interpolate displays the newest that it has.
    pub fn display_time(&self, common: &Common) -> u64 {
        match self.inputs.view_time.time {
            0 => common.ended * TICK_PARTS,
            time => time.clamp(common.rewind_limit() * TICK_PARTS, common.ended * TICK_PARTS),
        }
    }

    pub fn rewind<'a>(
        &self,
        id: EntityId,
        common: &Common,
        snapshots: &'a SnapshotStore,
    ) -> Option<(WireKind, Blend<&'a [u64]>)> {
        let slot = EntitySlot::of(id);
        let ack = self.acks.visible(slot)?;
        let history = snapshots.history(slot, ack.audience)?;
        // Packet format 1 tells a client of no glide.
        let own = if self.format.has_timeline() { history.glides() } else { GlideHistory::NONE };
        let glides = &*self.acks.paces.glides(slot, ack, own);
        if history.generation != id.generation() {
            return None;
        }
        let (claim, time) = (self.inputs.view_time, self.display_time(common));
        let extrapolates = self.display.extrapolates && claim.time > 0;
        let extrapolates_from =
            extrapolates.then(|| self.log.newest_snapshot(claim.ack_bits)).flatten();
        let states = |is_held| HeldStates::<&dyn Fn(usize) -> bool> {
            class: snapshots.version.class(history.kind),
            history: &history.states,
            is_held,
            glides,
            teleports: if self.format.has_timeline() { history.teleport_ticks() } else { &[] },
            extrapolates_from,
        };
        let had = |index| self.had_state(slot, history, index);
        let displayed = states(&had).at(time);
        let has_arrived =
            displayed.is_some() || (ack.acked != 0 && ack.since < self.log.complete_from);
        let is_too_early = self.display.follows_ticks
            && claim.time > 0
            && !ack.has_new_audience
            && ack.since >= self.log.complete_from
            && (claim.time < ack.since * TICK_PARTS || !states(&had).has_begun(time));
        if !has_arrived || is_too_early {
            return None;
        }
        // A client can also reach back by denying that it has the later states.
        let is_allowed = |blend: &Blend<_>| {
            let next = history.states.tick(history.states.count_until(blend.tick));
            common.settings.max_rewind.is_none()
                || next.is_none_or(|next| glides.reached(next) > common.rewind_limit())
        };
        let is_in_reach = claim.time == 0 || claim.time >= time;
        let displayed = displayed.filter(|blend| is_in_reach && is_allowed(blend));
        let nearest = || {
            // The newest state of one that names no time is as old as its newest snapshot.
            let limit = common.rewind_limit() * TICK_PARTS;
            states(&|_| true).at(if claim.time == 0 { limit } else { time })
        };
        Some((history.kind, displayed.or_else(nearest)?))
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
        // The state that an entity entered in goes on being sent for a while after it is replaced.
        let is_first = self.display.follows_ticks && tick <= ack.since && ack.since < replaced;
        let end =
            if is_first { replaced.max(self.first_state_until(ack.since) + 1) } else { replaced };
        let mut packets = self.log.since(first_chance).take_while(|sent| sent.tick < end);
        let arrived = packets.any(|sent| {
            let claimed = ack_bits.holds(sent.number).filter(|_| has_ack_bits);
            // A client that denies every packet must not have the whole log searched.
            claimed.unwrap_or(sent.status == SnapshotStatus::Acked)
                && self.log.records(sent).any(|each| each == record)
        });
        // Of reliable updates, and of packets from before the log begins, only the acks are left.
        let is_unlogged = first_chance < self.log.complete_from
            || (!arrived && ack.reliable != ReliableUse::Never && self.log.went_reliably(record));
        arrived || (is_unlogged && tick <= ack.acked && ack.since < replaced)
    }
}
