//! Brings what one peer sees up to the tick that has just ended.

use sendtable_schema::Audience;

use super::acks::Sighting;
use super::{PeerStage, WorldPeer};
use crate::replication::EntitySlot;
use crate::replication::server::Common;
use crate::replication::server::interest::Seat;
use crate::replication::server::snapshot::SnapshotStore;

/// A joiner learns of this many public entities in a tick, and of no more while this many are not
/// acked. A large world then costs neither a long tick nor memory ahead of the link.
const DISCOVERED_A_TICK: usize = 1024;
const MAX_UNSYNCED: usize = 16 << 10;

/// What one peer's tick draws on.
#[derive(Clone, Copy)]
struct Scene<'a> {
    common: &'a Common,
    snapshots: &'a SnapshotStore,
    seat: &'a Seat,
}

impl WorldPeer {
    /// `slots` is scratch.
    pub(super) fn update_sight(
        &mut self,
        common: &Common,
        snapshots: &SnapshotStore,
        slots: &mut Vec<EntitySlot>,
    ) {
        let Some(seat) = common.interest.seat(self.slot) else { return };
        let (scene, interest) = (Scene { common, snapshots, seat }, &common.interest);
        if self.stage == PeerStage::Loading {
            (self.stage, self.undiscovered) = (PeerStage::Streaming, Some(EntitySlot(0)));
            interest.candidates_for(seat).for_each(|slot| self.decide(slot, scene, true));
            return self.discover(scene, slots);
        }
        if snapshots.version.input.is_some() {
            let reach = u64::from(common.settings.history_ticks);
            self.acks.paces.keep_from(common.ended.saturating_sub(reach));
        }
        self.acks.mark_all_changed(&snapshots.changed);
        slots.clear();
        self.acks.find_visible(&snapshots.changed_for_team, slots);
        for slot in slots.drain(..) {
            if self.acks[slot].audience == Audience::Team {
                self.acks.mark_changed(slot);
            }
        }
        if self.acks.backlog.is_active() {
            self.acks.find_visible(&interest.reprioritised, slots);
            self.acks.backlog.add(slots.drain(..).chain(seat.reprioritised.iter().copied()));
        }

        self.acks.find_visible(&common.store.touched, slots);
        if self.acks.has_bundles() {
            // Whatever takes a member's slot must find the rest of its family gone.
            let gone = slots.iter().filter(|&&slot| common.store.entity(slot).is_none());
            gone.for_each(|&slot| self.lose_sight(slot, scene));
        }
        let touched =
            slots.drain(..).chain(interest.revealed.iter()).chain(interest.touched_for(seat));
        touched.for_each(|slot| self.decide(slot, scene, false));
        if self.gets_stamps {
            self.dependencies.states().for_each(|id| self.acks.await_last_state(id, common.ended));
        }
        self.discover(scene, slots);
    }

    /// Adds the slots that come into sight in the tick that is ending, and whose changes an update
    /// interval may be holding back. `shown` has those that may have come into anyone's.
    pub fn find_revealed(
        &self,
        common: &Common,
        shown: &[EntitySlot],
        found: &mut Vec<EntitySlot>,
    ) {
        let Some(seat) = common.interest.seat(self.slot) else { return };
        let interest = &common.interest;
        let is_revealed = |&slot: &EntitySlot| {
            common.store.may_defer(slot)
                && self.acks.visible(slot).is_none()
                && common.is_visible(slot, self.slot)
        };
        if self.stage >= PeerStage::Streaming {
            let touched = shown.iter().copied().chain(interest.touched_for(seat));
            found.extend(touched.filter(is_revealed));
        } else if self.stage == PeerStage::Loading && self.is_ready {
            found.extend(interest.candidates_for(seat).filter(is_revealed));
        }
    }

    fn discover(&mut self, scene: Scene<'_>, slots: &mut Vec<EntitySlot>) {
        if self.undiscovered.is_none() {
            return;
        }
        // What a message names does not wait for its turn.
        slots.clear();
        slots.extend(self.dependencies.entities().map(EntitySlot::of));
        slots.drain(..).for_each(|slot| self.decide(slot, scene, true));
        for _ in 0..DISCOVERED_A_TICK.min(MAX_UNSYNCED.saturating_sub(self.acks.unsynced)) {
            let next = self.undiscovered.and_then(|from| scene.common.interest.public.next(from));
            self.undiscovered = next.map(EntitySlot::next);
            let Some(slot) = next else { return };
            self.decide(slot, scene, true);
        }
    }

    /// Decides on a slot and on the rest of its family.
    fn decide(&mut self, slot: EntitySlot, scene: Scene<'_>, is_initial: bool) {
        let Scene { common, snapshots, seat } = scene;
        let members = common.store.relatives(&slot);
        let closeness = common.closeness(self.slot, seat, members);
        let is_paced = self.is_paced(common)
            && common.store.entity(members[0]).is_some_and(|root| !root.is_paced_by_game);
        for &member in members {
            let sighting = closeness.and_then(|closeness| {
                let entity = common.store.entity(member)?;
                let audience =
                    snapshots.nearest_audience(member, common.audience(self.slot, seat, entity));
                let (history, family) = (snapshots.history(member, audience)?, entity.family);
                Some(Sighting { history, audience, closeness, is_paced, family, is_initial })
            });
            match sighting {
                Some(sighting) => self.acks.see(member, sighting, common.ended),
                None => self.lose_sight(member, scene),
            }
        }
    }

    /// Whether distant entities go to it less often. It must be told to let them glide.
    pub(super) fn is_paced(&self, common: &Common) -> bool {
        common.settings.slows_distant_entities && self.format.has_timeline() && self.interval == 1
    }

    fn lose_sight(&mut self, slot: EntitySlot, Scene { common, snapshots, .. }: Scene<'_>) {
        let Some(ack) = self.acks.visible(slot) else { return };
        let last = self
            .needs_departures()
            .then(|| snapshots.until_leaving(slot, ack, self.slot, common.ended));
        let owes_last_state = last.flatten().is_some_and(|(history, until)| {
            history.states.count_until(until) > history.states.count_until(ack.acked)
        });
        self.acks.lose_sight(slot, owes_last_state, common.ended);
    }
}
