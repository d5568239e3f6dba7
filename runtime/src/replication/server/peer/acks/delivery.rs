//! What the ack or the loss of a record means for its slot.

use super::{AckState, locate};
use crate::replication::server::peer::ack::ReliableUse;
use crate::replication::server::peer::log::SentRecord;
use crate::replication::server::snapshot::SnapshotStore;

impl AckState {
    /// [`Self::acked`] for a packet's records, which mostly come page by page.
    pub fn all_acked(&mut self, mut records: &[SentRecord], frame_tick: u64) {
        while let Some(&first) = records.first() {
            let (number, mut count) = (first.slot().index() / 64, 0);
            if let Some(page) = self.pages.get_mut(number).filter(|_| self.unsynced == 0) {
                let mut acks = page.acks.open();
                for record in records {
                    let (its_number, place, _) = locate(record.slot());
                    let Some(tick) = record.state().filter(|_| its_number == number) else { break };
                    if let Some(ack) = acks.get_mut(place).filter(|ack| frame_tick >= ack.since) {
                        ack.ack(tick);
                    }
                    count += 1;
                }
            }
            if count == 0 {
                self.acked(first, frame_tick);
            }
            records = &records[count.max(1)..];
        }
    }

    fn acked(&mut self, record: SentRecord, frame_tick: u64) {
        let (number, place, _) = locate(record.slot());
        let Some(ack) = self.pages.get_mut(number).and_then(|page| page.acks.get_mut(place)) else {
            return;
        };
        // It has arrived, even if its audience changes faster than acks return.
        if ack.is_unsynced {
            ack.is_unsynced = false;
            self.unsynced -= 1;
        }
        match record.state() {
            _ if frame_tick < ack.since => {}
            Some(tick) => ack.ack(tick),
            None => {
                ack.is_held = false;
                self.settle(record.slot());
            }
        }
    }

    pub fn acked_reliably(&mut self, record: SentRecord, frame_tick: u64) {
        let Some(ack) = self.get_mut(record.slot()) else { return };
        ack.reliable = ReliableUse::Earlier;
        if ack.is_held {
            self.acked(record, frame_tick);
        } else {
            // Its removal was acked first.
            self.mark_due(record.slot());
        }
    }

    pub fn lost(&mut self, record: SentRecord, frame_tick: u64, snapshots: &SnapshotStore) {
        let slot = record.slot();
        let Some(ack) = self.get_mut(slot).filter(|ack| frame_tick >= ack.since) else { return };
        if ack.acked == 0 {
            ack.waiting_from = ack.since as u32;
        }
        // A state that has been replaced is made up for by its successor.
        let newest = snapshots.history(slot, ack.audience).map(|history| history.newest);
        if record.state() == newest || record.state().is_none() {
            self.mark_due(slot);
        }
    }
}
