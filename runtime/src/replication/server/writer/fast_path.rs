//! The usual records in a tight loop: deltas of shared tracks, in the order of their slots.
//!
//! A server spends most of its time here, once for each changed entity and peer. Anything unusual
//! is left to [`Section`](super::section::Section), which gives the same bits.

use crate::replication::format::{BitBuffer, RecordCoder, RecordKind};
use crate::replication::server::peer::acks::Views;
use crate::replication::server::peer::log::SentRecord;
use crate::replication::server::snapshot::SnapshotStore;

pub(in crate::replication) struct Run<'a> {
    pub views: &'a mut Views,
    pub snapshots: &'a mut SnapshotStore,
    pub records: &'a mut RecordCoder,
    pub writer: &'a mut BitBuffer,
    pub carried: &'a mut Vec<SentRecord>,
    pub tick: u64,
    pub limit_bits: usize,
    /// Whether the peer has every table entry, so that no entity waits for one.
    pub has_all_entries: bool,
}

impl Run<'_> {
    /// Writes due slots from `from` on, and returns the first that it could not.
    pub fn write(mut self, mut from: usize) -> Option<usize> {
        // Locals can stay in registers.
        let (mut writer, mut records) = (std::mem::take(self.writer), *self.records);
        let stopped_at = loop {
            let Some(first) = self.views.due.next(from) else { break None };
            let (index, due) =
                (first / 64, self.views.due.word(first / 64) >> (first % 64) << (first % 64));
            let unusual =
                !self.views.visible.word(index) | self.views.in_reliable_update.word(index);
            let mut left = due;
            while left != 0 {
                let bit = left.trailing_zeros() as usize;
                if unusual >> bit & 1 == 1
                    || self.record(64 * index + bit, &mut records, &mut writer).is_none()
                {
                    break;
                }
                left &= left - 1;
            }
            self.views.due.remove_word(index, due & !left);
            if left != 0 {
                break Some(64 * index + left.trailing_zeros() as usize);
            }
            from = 64 * (index + 1);
        };
        (*self.writer, *self.records) = (writer, records);
        stopped_at
    }

    #[inline(always)]
    fn record(
        &mut self,
        slot: usize,
        records: &mut RecordCoder,
        writer: &mut BitBuffer,
    ) -> Option<()> {
        let view = self.views.views.get_mut(slot).filter(|view| !view.owned)?;
        let history = self.snapshots.histories.get_mut(slot, false)?;
        let (back, gap) = view.references(history);
        if back == 0 || !(self.has_all_entries || history.entries.is_empty()) {
            return None;
        }
        let body = self.snapshots.cache.body(history, &self.snapshots.version.classes, back, gap);
        if writer.position() + RecordCoder::MOST_BITS + body.bits as usize > self.limit_bits {
            return None;
        }
        records.write(
            RecordKind::Delta { age: self.tick - history.newest, back, gap },
            slot as u32,
            writer,
        );
        self.snapshots.cache.append(body, writer);
        self.carried.push(SentRecord::new(slot, Some(history.newest)));
        view.waiting_from = self.tick as u32;
        Some(())
    }
}
