//! The usual records in a tight loop: deltas with no notes, of entities that are in no family, in
//! the order of their slots.
//!
//! A server spends most of its time here, once for each changed entity and peer. Anything unusual
//! is left to [`FrameBuilder`](super::frame::FrameBuilder), which gives the same bits.

use super::delta_cache::DeltaCache;
use crate::replication::EntitySlot;
use crate::replication::format::{BitBuffer, FrameHeader, SnapshotSyntax};
use crate::replication::server::peer::acks::AckState;
use crate::replication::server::peer::log::SentRecord;
use crate::replication::server::snapshot::SnapshotStore;

pub(super) struct FastPath<'a, S: SnapshotSyntax> {
    pub acks: &'a mut AckState,
    pub snapshots: &'a SnapshotStore,
    pub deltas: &'a mut DeltaCache,
    pub context: &'a mut S::RecordContext,
    pub records: &'a mut BitBuffer,
    pub sent_records: &'a mut Vec<SentRecord>,
    pub header: FrameHeader,
    pub limit_bits: usize,
    /// Whether the peer has every table entry, so that no entity waits for one.
    pub has_all_entries: bool,
}

impl<S: SnapshotSyntax> FastPath<'_, S> {
    /// Writes due slots from `from` on, and returns the first that it could not.
    pub fn write(self, from: EntitySlot) -> Option<EntitySlot> {
        let Self { snapshots, deltas, sent_records, header, limit_bits, has_all_entries, .. } =
            self;
        let has_second_priors = snapshots.version.has_second_priors(S::FORMAT);
        // Locals can stay in registers.
        let (mut records, mut context) = (std::mem::take(self.records), *self.context);
        let stopped_at = self.acks.send_due(from, |slot, ack| {
            let history = snapshots.history(slot, ack.audience)?;
            let baseline = ack.baseline(history, has_second_priors);
            let has_entries = has_all_entries || history.entries.is_empty();
            let has_notes = history.noted_at.max(ack.paced_at()) > ack.acked;
            if baseline.back == 0 || !has_entries || has_notes || ack.is_in_reliable_update() {
                return None;
            }
            let delta = deltas.encoded::<S>(snapshots, slot, ack.audience, history, baseline);
            if records.position() + S::MAX_DELTA_HEAD_BITS + delta.bits as usize > limit_bits {
                return None;
            }
            let head = delta.head::<S>(history.newest, baseline, header, &context);
            S::write_record_head(&mut context, slot, head, &mut records);
            deltas.append(delta, &mut records);
            sent_records.push(SentRecord::new(slot, Some(history.newest)));
            ack.waiting_from = header.tick as u32;
            Some(())
        });
        (*self.records, *self.context) = (records, context);
        stopped_at
    }
}
