//! Which of the peer's packets arrived, and when to say so.

use crate::connection::PacketFormat;
use crate::connection::clock::{MILLISECOND, NEVER, Nanos};
use crate::connection::frame::{self, FrameWriter};
use crate::connection::ranges::RangeSet;

/// The unit of an ack's delay.
pub(super) const ACK_DELAY_UNIT: Nanos = MILLISECOND / 4;

/// How long an ack waits for a packet to carry it: a little over a tick at 60 Hz.
pub(in crate::connection) const MAX_ACK_DELAY: Nanos = 20 * MILLISECOND;

/// This much unacknowledged traffic is bulk, whose sender is waiting for the ack.
const IMMEDIATE_ACK_BYTES: usize = 2000;

/// Older runs are forgotten, and their packets count as lost.
const MAX_RUNS: usize = 32;

/// The sender no longer remembers packets this far behind the newest.
const HORIZON: u64 = 1 << 14;

/// How many packets carry an ack that says nothing new, in case the first was lost.
const REPEATS: u8 = 2;

/// Nobody waits to hear of packets that hold only acks, so they are listed this many at a time.
const UNLISTED_PACKETS: u8 = 8;

pub(in crate::connection) struct Acks {
    format: PacketFormat,
    /// The newest run, kept apart because nearly every packet just extends it.
    newest: std::ops::Range<u64>,
    older: RangeSet,
    newest_at: Nanos,
    sends_left: u8,
    /// Packets received since the last ack.
    unlisted: u8,
    unacked_bytes: usize,
    /// When an ack is worth a packet of its own.
    pub due: Nanos,
}

impl Acks {
    pub fn new(format: PacketFormat) -> Self {
        Self {
            format,
            newest: 0..0,
            older: RangeSet::default(),
            newest_at: 0,
            sends_left: 0,
            unlisted: 0,
            unacked_bytes: 0,
            due: NEVER,
        }
    }

    /// One more than the highest number received.
    pub fn end(&self) -> u64 {
        self.newest.end
    }

    #[inline]
    pub fn is_one_run(&self) -> bool {
        self.older.is_empty()
    }

    #[inline]
    pub fn record(&mut self, now: Nanos, number: u64) {
        self.unlisted = self.unlisted.saturating_add(1);
        if self.unlisted >= UNLISTED_PACKETS {
            self.sends_left = self.sends_left.max(1);
        }
        if number >= self.newest.end {
            self.newest_at = now;
        }
        if number == self.newest.end {
            self.newest.end += 1;
        } else {
            self.record_out_of_order(number);
        }
    }

    fn record_out_of_order(&mut self, number: u64) {
        self.older.insert(self.newest.clone());
        self.older.insert(number..number + 1);
        self.newest = self.older.iter().next_back().cloned().unwrap_or_default();
        self.older.remove(self.newest.clone());
        if let Some(oldest) = self.older.first().filter(|_| self.older.run_count() >= MAX_RUNS) {
            self.older.remove_below(oldest.end);
        }
    }

    /// Notes that the peer is waiting to hear of a packet of this size.
    #[inline]
    pub fn owe(&mut self, now: Nanos, bytes: usize) {
        self.sends_left = 1 + REPEATS;
        self.unacked_bytes += bytes;
        self.due = self.due.min(now + if self.is_awaited() { 0 } else { MAX_ACK_DELAY });
    }

    /// Whether so much is unacked that its sender may be unable to go on.
    #[inline]
    pub fn is_awaited(&self) -> bool {
        self.unacked_bytes >= IMMEDIATE_ACK_BYTES
    }

    /// The peer has seen an ack of everything below `end`, so that need not be said again.
    #[inline]
    pub fn confirm(&mut self, end: u64) {
        if end > 0 {
            self.older.remove_below(end);
            self.newest.start = self.newest.start.max(end.min(self.newest.end - 1));
        }
    }

    /// Writes an ack if there is something to say, and returns its `end`, or else zero.
    #[inline(always)]
    pub fn write(&mut self, now: Nanos, out: &mut FrameWriter<'_>) -> u64 {
        if self.sends_left == 0 {
            return 0;
        }
        let floor = self.newest.end.saturating_sub(HORIZON);
        self.older.remove_below(floor);
        self.newest.start = self.newest.start.max(floor);
        let [low, high] = ((self.newest.end - 1) as u16).to_le_bytes();
        let run = self.newest.end - self.newest.start - 1;
        let is_short =
            self.format >= PacketFormat::V2 && self.is_one_run() && run < frame::SHORT_ACK_PACKETS;
        let tag = if is_short {
            frame::SHORT_ACK | run as u8
        } else {
            frame::ACK | self.older.run_count() as u8
        };
        out.bytes(&[tag, low, high]);
        out.varint((now - self.newest_at) / ACK_DELAY_UNIT);
        if !is_short {
            out.varint(run);
        }
        if !self.is_one_run() {
            self.write_older(out);
        }
        self.newest.end
    }

    fn write_older(&self, out: &mut FrameWriter<'_>) {
        let mut above = self.newest.start;
        for run in self.older.iter().rev() {
            out.varint(above - run.end - 1);
            out.varint(run.end - run.start - 1);
            above = run.start;
        }
    }

    /// The packet that was last written has left.
    #[inline]
    pub fn sent(&mut self) {
        self.sends_left = self.sends_left.saturating_sub(1);
        (self.unacked_bytes, self.unlisted) = (0, 0);
        self.due = NEVER;
    }
}
