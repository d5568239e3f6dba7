//! The glides that distance has given entities for one peer, as far back as a rewind reaches.
//!
//! An entity's last change is in its [`EntityAck`], and few change twice in that time.

use std::borrow::Cow;
use std::collections::BTreeMap;

use super::ack::EntityAck;
use crate::replication::EntitySlot;
use crate::replication::glide::{Glide, GlideHistory};

/// Old changes are forgotten once in this many ticks.
const SWEEP_TICKS: u64 = 16;

#[derive(Debug, Default)]
pub(crate) struct PaceLog {
    /// The changes before each slot's last, by slot and tick.
    earlier: BTreeMap<(EntitySlot, u64), Glide>,
    /// `None` keeps nothing, as for a peer that has no inputs to rewind to.
    oldest: Option<u64>,
}

impl PaceLog {
    pub fn keep_from(&mut self, tick: u64) {
        self.oldest = Some(tick);
        if tick.is_multiple_of(SWEEP_TICKS) {
            self.earlier.retain(|&(_, from), _| from >= tick);
        }
    }

    /// Takes a slot's last change, before another replaces it.
    pub fn push(&mut self, slot: EntitySlot, ack: &EntityAck) {
        if let Some(last) = ack.last_pace().filter(|it| self.oldest.is_some_and(|at| it.from >= at))
        {
            self.earlier.insert((slot, last.from), last);
        }
    }

    /// The glide of each of an entity's states for this peer. `own` is what the game gave it.
    pub fn glides<'a>(
        &self,
        slot: EntitySlot,
        ack: &EntityAck,
        own: &'a GlideHistory,
    ) -> Cow<'a, GlideHistory> {
        let Some(last) = ack.last_pace() else { return Cow::Borrowed(own) };
        // One that has outlived its time may lack its successor.
        let first = ack.since.max(self.oldest.unwrap_or(0)).min(last.from);
        let earlier = self.earlier.range((slot, first)..(slot, last.from));
        Cow::Owned(own.at_least(earlier.map(|(_, &change)| change).chain([last])))
    }
}
