//! One slot of a client, and the order of the records that come for it.

use crate::replication::client::entity::ClientEntity;
use crate::replication::events::FieldSet;
use crate::replication::format::{BaselineRef, EntityNotes, FrameHeader};
use crate::replication::{EntitySlot, WireKind};

#[derive(Debug, Default)]
pub(in crate::replication::client) struct ClientSlot {
    /// What is left of its last entity, unless `is_present`.
    pub entity: ClientEntity,
    pub is_present: bool,
    /// The tick of the newest frame that had a record for this slot, and of the newest removal.
    pub(super) as_of: u64,
    pub(super) removed_at: u64,
    /// What has changed since the game last heard. `Some` while an event is queued.
    pub(super) changes: Option<FieldSet>,
}

impl ClientSlot {
    /// What a delta's references are if its frame leaves them implied.
    pub fn implied_baseline(&self, header: FrameHeader, priors: u8) -> Option<BaselineRef> {
        // A removal may have brought a last state from a history that the delta does not know.
        let history = Some(&self.entity.history).filter(|_| self.removed_at < header.tick)?;
        let count = history.count_until(header.implied_until());
        let tick = |back: u8| history.tick(count.checked_sub(1 + usize::from(back))?);
        let mut baseline = BaselineRef { back: header.tick - tick(0)?, gaps: [0; 2] };
        for (back, gap) in (0..priors).zip(&mut baseline.gaps) {
            *gap = u8::try_from(tick(back)? - tick(back + 1)?)
                .ok()
                .filter(|&gap| gap <= BaselineRef::MAX_GAP)?;
        }
        Some(baseline)
    }

    /// Whether a later frame has removed or replaced the entity of an update.
    pub fn is_past(&self, update: &StateUpdate<'_>) -> bool {
        update.frame_tick <= self.removed_at
            || (update.frame_tick < self.as_of && !self.holds(update))
    }

    pub(super) fn holds(&self, update: &StateUpdate<'_>) -> bool {
        self.is_present
            && (self.entity.generation, self.entity.kind) == (update.generation, update.kind)
    }
}

/// One record's state, and the frame that brought it.
pub(in crate::replication::client) struct StateUpdate<'a> {
    pub slot: EntitySlot,
    pub generation: u16,
    pub kind: WireKind,
    pub tick: u64,
    pub state: &'a [u64],
    pub notes: Option<&'a EntityNotes>,
    pub frame_tick: u64,
    pub input: u64,
    /// The server will not refer to earlier states again.
    pub needed_from: u64,
}
