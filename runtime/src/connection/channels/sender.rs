//! The sending half of a reliable lane.

use std::collections::VecDeque;
use std::ops::Range;

use sendtable_schema::Delivery;

use super::Packing;
use super::layout::{LaneSpec, Owner};
use crate::connection::clock::{MILLISECOND, NEVER, Nanos};
use crate::connection::frame::{self, LONGEST_HEADER_BYTES, Writer};
use crate::connection::queue::ByteQueue;
use crate::connection::ranges::RangeSet;
use crate::connection::recovery::Piece;
use crate::connection::replicator::{DependencyState, DependencyToken, Replicator};

/// Frames up to this size are cheap enough to repeat before any loss is known.
const SMALL_BYTES: u64 = 256;

/// The most that one lane repeats of small frames in one packet.
const REPEATED_BYTES: usize = 512;

const MOST_WATCHED: usize = 64;

/// Packets that leave together tend to be lost together.
const REPEAT_SPACING: Nanos = 4 * MILLISECOND;

/// How long a copy waits for a ride before it is worth a packet.
const REPEAT_PATIENCE: Nanos = 20 * MILLISECOND;

/// Less than this is not worth splitting off.
const SMALLEST_PART: usize = 16;

/// A frame whose delay matters, since nothing was queued behind it.
struct Watched {
    range: Range<u64>,
    first_at: Nanos,
    last_at: Nanos,
    copies_left: u8,
}

pub(in crate::connection) struct Sender {
    lane: usize,
    is_ordered: bool,
    is_bulk: bool,
    /// The stream from `base` on.
    bytes: ByteQueue,
    /// Everything below is acked.
    base: u64,
    /// Nothing from here on has been sent.
    next: u64,
    /// The peer takes nothing from here on.
    limit: u64,
    acked: RangeSet,
    lost: RangeSet,
    /// Whole messages that the peer no longer needs.
    abandoned: RangeSet,
    /// Where messages start, if the peer may deliver them out of order.
    starts: VecDeque<u64>,
    gates: VecDeque<(Range<u64>, DependencyToken)>,
    watched: VecDeque<Watched>,
}

impl Sender {
    pub(super) fn new(lane: usize, spec: &LaneSpec) -> Self {
        Self {
            lane,
            is_ordered: spec.delivery == Delivery::Ordered,
            is_bulk: spec.owner == Owner::TransferData,
            bytes: ByteQueue::default(),
            base: 0,
            next: 0,
            limit: spec.window(),
            acked: RangeSet::default(),
            lost: RangeSet::default(),
            abandoned: RangeSet::default(),
            starts: VecDeque::new(),
            gates: VecDeque::new(),
            watched: VecDeque::new(),
        }
    }

    pub fn base(&self) -> u64 {
        self.base
    }

    #[inline]
    pub fn end(&self) -> u64 {
        self.base + self.bytes.len() as u64
    }

    #[inline]
    pub fn queued_bytes(&self) -> usize {
        self.bytes.len()
    }

    #[inline]
    pub fn unsent_bytes(&self) -> usize {
        (self.end() - self.next) as usize
    }

    /// Counts only the first of the lost runs, which is enough to tell little from much.
    #[inline]
    pub(super) fn ready_bytes(&self) -> usize {
        let lost = self.lost.first().map_or(0, |run| run.end - run.start);
        (self.end().min(self.limit) - self.next + lost) as usize
    }

    /// Queues one message, which is `head` and then `body`.
    #[inline]
    pub fn push(&mut self, head: &[u8], body: &[u8], gate: Option<DependencyToken>) {
        let start = self.end();
        let tail = self.bytes.tail();
        frame::push_varint(tail, (head.len() + body.len()) as u64);
        if !head.is_empty() {
            tail.extend_from_slice(head);
        }
        tail.extend_from_slice(body);
        if !self.is_ordered {
            self.starts.push_back(start);
        }
        if let Some(gate) = gate {
            self.gates.push_back((start..self.end(), gate));
        }
    }

    /// Replaces any further sending of a message by a note that it will not come.
    pub(super) fn abandon(&mut self, message: Range<u64>) {
        if message.end > self.base {
            self.abandoned.insert(message);
        }
    }

    pub fn raise_limit(&mut self, limit: u64) {
        self.limit = self.limit.max(limit);
    }

    #[inline]
    pub fn on_acked(&mut self, range: Range<u64>, replicator: &mut dyn Replicator) {
        let is_in_turn = range.start == self.base && self.acked.is_empty() && self.lost.is_empty();
        if is_in_turn && self.is_ordered && self.gates.is_empty() {
            self.advance(range.end);
        } else {
            self.on_acked_anywhere(range, replicator);
        }
    }

    #[inline]
    fn advance(&mut self, base: u64) {
        self.bytes.pop((base - self.base) as usize);
        self.base = base;
        while self.watched.pop_front_if(|watched| watched.range.end <= base).is_some() {}
    }

    fn on_acked_anywhere(&mut self, range: Range<u64>, replicator: &mut dyn Replicator) {
        self.lost.remove(range.clone());
        if range.start > self.base {
            return self.acked.insert(range);
        }
        let mut base = range.end.max(self.base);
        while let Some(run) = self.acked.first().filter(|run| run.start <= base) {
            base = base.max(run.end);
            self.acked.remove_below(base);
        }
        self.advance(base);
        // A skip must start where a message does, even if the message's head has been acked.
        self.abandoned.remove_below(self.abandoned.containing(base).map_or(base, |run| run.start));
        while self.starts.pop_front_if(|start| *start < base).is_some() {}
        while let Some((_, gate)) = self.gates.pop_front_if(|(range, _)| range.end <= base) {
            replicator.release(gate);
        }
    }

    pub fn on_lost(&mut self, range: Range<u64>) {
        let mut start = range.start.max(self.base);
        while start < range.end {
            let acked = self.acked.at_or_after(start).unwrap_or(range.end..range.end);
            self.lost.insert(start..acked.start.min(range.end));
            start = acked.end;
        }
    }

    /// Writes what was lost and then what is new, until the packet is full or a gate is shut.
    #[inline]
    pub(super) fn write(&mut self, packing: &mut Packing<'_>) {
        while let Some(run) = self.lost.first() {
            let end = self.write_range(run.clone(), packing);
            self.lost.remove_below(end);
            packing.ledger.count_resent(self.lane, end - run.start);
            let is_covered = |it: &&mut Watched| run.start <= it.range.start && it.range.end <= end;
            self.watched.iter_mut().filter(is_covered).for_each(|it| it.last_at = packing.now);
            if end < run.end {
                return;
            }
        }
        let start = self.next;
        self.next = self.write_range(start..self.end().min(self.limit), packing);
        if let Some(copies) = packing.copies
            && self.next > start
            && self.next == self.end()
            && !self.is_bulk
            && self.watched.len() < MOST_WATCHED
        {
            self.watched.push_back(Watched {
                range: start..self.next,
                first_at: packing.now,
                last_at: packing.now,
                copies_left: if self.next - start <= SMALL_BYTES { copies } else { 0 },
            });
        }
    }

    /// Whether all it has to send is one frame of new bytes, at most so many. A frame that left by
    /// `overdue_at` would need a copy.
    #[inline]
    pub(super) fn is_plain(&self, most_bytes: usize, overdue_at: Nanos) -> bool {
        self.is_ordered
            && !self.is_bulk
            && (1..=most_bytes).contains(&self.unsent_bytes())
            && self.end() <= self.limit
            && self.lost.is_empty()
            && self.gates.is_empty()
            && self.watched.len() < MOST_WATCHED
            && self.watched.front().is_none_or(|oldest| oldest.first_at > overdue_at)
    }

    #[inline]
    pub(super) fn write_plain(&mut self, now: Nanos, out: &mut Writer<'_>) -> Piece {
        let (start, end) = (self.next, self.end());
        out.data(self.lane, start, false, &self.bytes.as_slice()[(start - self.base) as usize..]);
        self.next = end;
        let range = start..end;
        self.watched.push_back(Watched { range, first_at: now, last_at: now, copies_left: 0 });
        Piece::Data { lane: self.lane as u16, start, len: (end - start) as u32 }
    }

    /// Repeats the frames that are owed a copy or whose ack is overdue, and returns when the next
    /// copy is worth a packet.
    #[inline]
    pub(super) fn repeat(&mut self, overdue_after: Nanos, packing: &mut Packing<'_>) -> Nanos {
        let (now, stop) = (packing.now, packing.out.len() + REPEATED_BYTES);
        let mut due = NEVER;
        for index in 0..self.watched.len() {
            let Watched { ref range, first_at, last_at, copies_left } = self.watched[index];
            let is_small = range.end - range.start <= SMALL_BYTES;
            let is_overdue = now >= if is_small { first_at } else { last_at } + overdue_after;
            if (is_overdue || copies_left > 0) && now >= last_at + REPEAT_SPACING {
                let range = range.start.max(self.base)..range.end;
                let is_needed = !self.acked.covers(&range) && !self.abandoned.covers(&range);
                if is_needed && packing.out.len() < stop {
                    let end = self.write_range(range.clone(), packing);
                    self.lost.remove(range.start..end);
                    packing.ledger.count_repeated(self.lane, end - range.start);
                }
                let watched = &mut self.watched[index];
                watched.last_at = now;
                watched.copies_left = if is_needed { copies_left.saturating_sub(1) } else { 0 };
            }
            if self.watched[index].copies_left > 0 {
                due = due.min(self.watched[index].last_at + REPEAT_PATIENCE);
            }
        }
        due
    }

    /// Writes as much of the start of `range` as it may, and returns where it stopped.
    #[inline]
    fn write_range(&self, range: Range<u64>, packing: &mut Packing<'_>) -> u64 {
        let mut start = range.start;
        while start < range.end {
            let end = match self.abandoned.at_or_after(start) {
                Some(run) if run.start <= start => self.write_skip(run, packing),
                Some(run) => self.write_data(start..range.end.min(run.start), packing),
                None => self.write_data(start..range.end, packing),
            };
            let Some(end) = end else { break };
            let (lane, len) = (self.lane as u16, (end - start) as u32);
            packing.history.add_piece(Piece::Data { lane, start, len });
            packing.has_content = true;
            start = end;
        }
        start
    }

    fn write_skip(&self, run: Range<u64>, packing: &mut Packing<'_>) -> Option<u64> {
        (packing.out.room() >= LONGEST_HEADER_BYTES).then(|| {
            packing.out.numbers(frame::SKIP, &[self.lane as u64, run.start, run.end - run.start]);
            run.end
        })
    }

    #[inline]
    fn write_data(&self, range: Range<u64>, packing: &mut Packing<'_>) -> Option<u64> {
        let Range { start, mut end } = range;
        let room = packing.out.data_room(self.lane, start);
        if end - start > room as u64 {
            end = (room >= SMALLEST_PART).then_some(start + room as u64)?;
        }
        let mut is_boundary = false;
        if !self.is_ordered {
            // What follows the tail of a message gets a frame of its own, so as not to wait for it.
            match self.starts.binary_search(&start) {
                Ok(_) => is_boundary = true,
                Err(next) => end = self.starts.get(next).map_or(end, |&next| next.min(end)),
            }
        }
        if !self.gates.is_empty() {
            end = self.open_until(start..end, packing);
        }
        (end > start).then(|| {
            let bytes = (start - self.base) as usize..(end - self.base) as usize;
            packing.out.data(self.lane, start, is_boundary, &self.bytes.as_slice()[bytes]);
            end
        })
    }

    fn open_until(&self, range: Range<u64>, packing: &mut Packing<'_>) -> u64 {
        let first = self.gates.partition_point(|(gated, _)| gated.end <= range.start);
        let mut inside = self.gates.range(first..).take_while(|(gated, _)| gated.start < range.end);
        let shut = inside.find(|(_, gate)| packing.passage(*gate) != DependencyState::Met);
        shut.map_or(range.end, |(gated, _)| gated.start)
    }

    pub(super) fn trim(&mut self) {
        if self.bytes.trim() {
            self.acked.trim();
            self.lost.trim();
            self.abandoned.trim();
            self.starts.shrink_to(8);
            self.gates.shrink_to(4);
            self.watched.shrink_to(4);
        }
    }
}
