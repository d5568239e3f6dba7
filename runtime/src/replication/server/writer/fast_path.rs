//! The usual records in a tight loop: deltas of entities that the peer does not own, in the order
//! of their slots.
//!
//! A server spends most of its time here, once for each changed entity and peer. Anything unusual
//! is left to [`FrameBuilder`](super::frame::FrameBuilder), which gives the same bits.

use super::delta_cache::DeltaCache;
use crate::replication::EntitySlot;
use crate::replication::format::{BitBuffer, RecordHead, SnapshotSyntax};
use crate::replication::server::interest::Interest;
use crate::replication::server::peer::acks::{AckState, BaselineRef};
use crate::replication::server::peer::log::SentRecord;
use crate::replication::server::snapshot::SnapshotStore;

pub(super) struct FastPath<'a, S: SnapshotSyntax> {
    pub interest: &'a Interest,
    pub acks: &'a mut AckState,
    pub snapshots: &'a SnapshotStore,
    pub deltas: &'a mut DeltaCache,
    pub context: &'a mut S::RecordContext,
    pub records: &'a mut BitBuffer,
    pub sent_records: &'a mut Vec<SentRecord>,
    pub tick: u64,
    pub limit_bits: usize,
    /// Whether the peer has every table entry, so that no entity waits for one.
    pub has_all_entries: bool,
}

impl<S: SnapshotSyntax> FastPath<'_, S> {
    /// Writes due slots from `from` on, and returns the first that it could not.
    pub fn write(mut self, mut from: EntitySlot) -> Option<EntitySlot> {
        // Locals can stay in registers.
        let (mut records, mut context) = (std::mem::take(self.records), *self.context);
        let stopped_at = loop {
            let Some(first) = self.acks.due.next(from).map(EntitySlot::index) else { break None };
            let word = first / 64;
            let due = self.acks.due.word(word) >> (first % 64) << (first % 64);
            let unusual =
                !self.interest.visible().word(word) | self.acks.in_reliable_update.word(word);
            let mut left = due;
            while left != 0 {
                let bit = left.trailing_zeros() as usize;
                let slot = EntitySlot::at(64 * word + bit);
                if unusual >> bit & 1 == 1
                    || self.record(slot, &mut context, &mut records).is_none()
                {
                    break;
                }
                left &= left - 1;
            }
            self.acks.due.remove_word(word, due & !left);
            if left != 0 {
                break Some(EntitySlot::at(64 * word + left.trailing_zeros() as usize));
            }
            from = EntitySlot::at(64 * (word + 1));
        };
        (*self.records, *self.context) = (records, context);
        stopped_at
    }

    #[inline(always)]
    fn record(
        &mut self,
        slot: EntitySlot,
        context: &mut S::RecordContext,
        records: &mut BitBuffer,
    ) -> Option<()> {
        let ack = self.acks.get_mut(slot).filter(|ack| !ack.is_owned)?;
        let history = self.snapshots.history(slot, false)?;
        let baseline @ BaselineRef { back, gap } = ack.baseline(history);
        let has_entries = self.has_all_entries || history.entries.is_empty();
        if back == 0 || !has_entries || history.noted_at > ack.acked {
            return None;
        }
        let delta = self.deltas.encoded::<S>(self.snapshots, slot, false, history, baseline);
        if records.position() + S::MAX_DELTA_HEAD_BITS + delta.bits as usize > self.limit_bits {
            return None;
        }
        let head = RecordHead::Delta { age: self.tick - history.newest, back, gap };
        S::write_record_head(context, slot, head, records);
        self.deltas.append(delta, records);
        self.sent_records.push(SentRecord::new(slot, Some(history.newest)));
        ack.waiting_from = self.tick as u32;
        Some(())
    }
}
