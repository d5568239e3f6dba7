//! What each of a peer's recent packets carried.

use std::collections::VecDeque;
use std::ops::Range;

use crate::replication::format::{FrameHeader, Pace};
use crate::replication::view_time::AckBits;
use crate::replication::{EntitySlot, EntryKey};

/// A record: its slot in the low bits, and above them its state's tick or zero for a removal.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct SentRecord(u64);

impl SentRecord {
    const SLOT_BITS: u32 = 20;

    #[inline]
    pub fn new(slot: EntitySlot, state: Option<u64>) -> Self {
        Self(state.unwrap_or(0) << Self::SLOT_BITS | u64::from(slot.0))
    }

    #[inline]
    pub fn slot(self) -> EntitySlot {
        EntitySlot(self.0 as u32 & ((1 << Self::SLOT_BITS) - 1))
    }

    #[inline]
    pub fn state(self) -> Option<u64> {
        Some(self.0 >> Self::SLOT_BITS).filter(|&tick| tick != 0)
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum SnapshotStatus {
    InFlight,
    Acked,
    Lost,
}

#[derive(Clone, Debug)]
pub(crate) struct SentSnapshot {
    pub number: u64,
    pub tick: u64,
    is_between_snapshots: bool,
    pub status: SnapshotStatus,
    /// Positions among all the records ever logged.
    records: Range<u64>,
    pub entries: Vec<EntryKey>,
}

/// The connection bounds the packets in flight, and the history those that are settled.
#[derive(Debug, Default)]
pub(crate) struct SentLog {
    packets: VecDeque<SentSnapshot>,
    records: VecDeque<SentRecord>,
    /// The position of the first of `records`.
    first_record: u64,
    /// The records of reliable updates, each with the tick in which it was sent.
    reliable: VecDeque<(u64, SentRecord)>,
    /// Whatever was sent in this tick or later is still here, unless it was lost.
    pub complete_from: u64,
}

impl SentLog {
    pub fn push(
        &mut self,
        number: u64,
        header: FrameHeader,
        records: &[SentRecord],
        entries: Vec<EntryKey>,
    ) {
        let start = self.first_record + self.records.len() as u64;
        self.records.extend(records);
        let records = start..start + records.len() as u64;
        self.packets.push_back(SentSnapshot {
            number,
            tick: header.tick,
            is_between_snapshots: header.pace == Pace::Between,
            status: SnapshotStatus::InFlight,
            records,
            entries,
        });
    }

    pub fn push_reliable(&mut self, tick: u64, records: &[SentRecord]) {
        self.reliable.extend(records.iter().map(|&record| (tick, record)));
    }

    /// Whether a reliable update since `complete_from` had this record.
    pub fn went_reliably(&self, record: SentRecord) -> bool {
        self.reliable.iter().any(|sent| sent.1 == record)
    }

    /// Those of earlier levels are gone.
    pub fn get(&self, number: u64) -> Option<&SentSnapshot> {
        Some(&self.packets[self.position(number)?])
    }

    /// Notes what became of a packet.
    pub fn settle(&mut self, number: u64, status: SnapshotStatus) -> Option<&SentSnapshot> {
        let position = self.position(number)?;
        self.packets[position].status = status;
        Some(&self.packets[position])
    }

    fn position(&self, number: u64) -> Option<usize> {
        self.packets.binary_search_by_key(&number, |sent| sent.number).ok()
    }

    /// The tick of the newest snapshot among the packets that a client says it has.
    pub fn newest_snapshot(&self, ack_bits: AckBits) -> Option<u64> {
        let end = self.packets.partition_point(|sent| sent.number < ack_bits.end);
        let mut packets = self
            .packets
            .range(..end)
            .rev()
            .map_while(|sent| Some((sent, ack_bits.holds(sent.number)?)));
        packets
            .find(|(sent, is_held)| *is_held && !sent.is_between_snapshots)
            .map(|(sent, _)| sent.tick)
    }

    pub fn is_newest(&self, number: u64) -> bool {
        self.packets.back().is_some_and(|sent| sent.number == number)
    }

    pub fn records(&self, sent: &SentSnapshot) -> impl Iterator<Item = SentRecord> {
        self.slices(sent).into_iter().flatten().copied()
    }

    /// A packet's records, which may wrap around the end of the ring.
    pub fn slices(&self, sent: &SentSnapshot) -> [&[SentRecord]; 2] {
        let [start, end] =
            [sent.records.start, sent.records.end].map(|it| (it - self.first_record) as usize);
        let (front, back) = self.records.as_slices();
        let len = front.len();
        [
            &front[start.min(len)..end.min(len)],
            &back[start.saturating_sub(len)..end.saturating_sub(len)],
        ]
    }

    /// The packets of `tick` and later.
    pub fn since(&self, tick: u64) -> impl Iterator<Item = &SentSnapshot> {
        self.packets.range(self.packets.partition_point(|sent| sent.tick < tick)..)
    }

    /// Forgets settled packets from before `tick`.
    pub fn forget_before(&mut self, tick: u64) {
        let over =
            |sent: &mut SentSnapshot| sent.status != SnapshotStatus::InFlight && sent.tick < tick;
        while let Some(sent) = self.packets.pop_front_if(over) {
            self.records.drain(..(sent.records.end - self.first_record) as usize);
            self.first_record = sent.records.end;
            if sent.status == SnapshotStatus::Acked {
                self.complete_from = self.complete_from.max(sent.tick + 1);
            }
        }
        while let Some((sent, _)) = self.reliable.pop_front_if(|sent| sent.0 < tick) {
            self.complete_from = self.complete_from.max(sent + 1);
        }
    }
}
