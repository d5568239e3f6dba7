//! Keeps a peer's bundles up with the families that it sees.

use super::{AckState, locate};
use crate::replication::EntitySlot;
use crate::replication::server::peer::ack::LastState;

impl AckState {
    /// `replaces` says that the slot's next record removes what the client has there. The removals
    /// that were to go with that one then go with this, as they do with a root that is left alone.
    pub(super) fn rebundle(
        &mut self,
        slot: EntitySlot,
        family: Option<EntitySlot>,
        replaces: bool,
    ) {
        let takes_removals = replaces || self.bundles.is_root(slot);
        let others = self.bundle(slot).take_while(|_| takes_removals);
        let mut moved: Vec<_> = others.filter(|&other| self.visible(other).is_none()).collect();
        let bundle = family.or((!moved.is_empty()).then_some(slot));
        moved.push(slot);
        moved.into_iter().for_each(|slot| self.set_bundle(slot, bundle));
    }

    /// Keeps the members that have left in the bundle of one that has yet to arrive, so that it is
    /// not displayed from a time when they were still with it.
    pub(super) fn report_lost_relatives(&mut self, slot: EntitySlot) {
        let lost = self.bundle(slot).filter(|&other| self.visible(other).is_none());
        for other in Vec::from_iter(lost) {
            let ack = &mut self[other];
            ack.is_held = true;
            if ack.last_state == LastState::Owed && !ack.has_arrived {
                ack.last_state = LastState::Unneeded;
            }
        }
    }

    /// Notes that the member which left a slot in `left_at` can no longer be sent its last state.
    /// Those that left with it then go without theirs.
    pub fn withhold_last_states(&mut self, slot: EntitySlot, left_at: u64) {
        let left_with_it =
            |&other: &EntitySlot| self.visible(other).is_none() && self[other].since == left_at;
        for other in Vec::from_iter(self.bundle(slot).filter(left_with_it)) {
            self[other].last_state = LastState::Withheld;
        }
    }

    /// Whether a member that has not been acked left together with this one, and gets no last
    /// state. The client may have it all the same, so this one's last state would be ahead of it.
    pub fn would_leave_newcomer_behind(&self, slot: EntitySlot, is_for_newcomers: bool) -> bool {
        self.bundle(slot).filter(|&other| self.visible(other).is_none()).any(|other| {
            let ack = &self[other];
            let goes_without = !is_for_newcomers || ack.last_state == LastState::Unneeded;
            ack.since == self[slot].since && !ack.has_arrived && goes_without
        })
    }

    pub(super) fn set_bundle(&mut self, slot: EntitySlot, bundle: Option<EntitySlot>) {
        let (number, _, bit) = locate(slot);
        let page = self.pages.make(number);
        page.bundled = page.bundled & !bit | if bundle.is_some() { bit } else { 0 };
        self.bundles.set(slot, bundle);
    }
}
