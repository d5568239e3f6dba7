//! The sending half of a reliable channel.

use std::collections::VecDeque;
use std::ops::Range;

use sendtable_schema::Delivery;

use sendtable_schema::bits::put_varint;

use super::PacketBuilder;
use super::layout::{ChannelOwner, ChannelParams};
use crate::connection::clock::{MILLISECOND, NEVER, Nanos};
use crate::connection::frame::{self, FrameWriter, MAX_HEADER_BYTES};
use crate::connection::queue::ByteQueue;
use crate::connection::ranges::RangeSet;
use crate::connection::recovery::SentFrame;
use crate::connection::replicator::{DependencyState, DependencyToken, Replicator};

/// Frames up to this size are cheap enough to repeat before any loss is known.
const SMALL_BYTES: u64 = 256;

/// The most that one channel repeats of small frames in one packet.
const MAX_REPEATED_BYTES: usize = 512;

/// What a data frame's header takes in the first gigabytes of a channel.
const COPY_HEADER_BYTES: usize = 10;

const MAX_TAIL_FRAMES: usize = 64;

/// Packets that leave together tend to be lost together.
const REPEAT_SPACING: Nanos = 4 * MILLISECOND;

/// How long a copy waits for another packet before it is worth its own.
const MAX_REPEAT_DELAY: Nanos = 20 * MILLISECOND;

/// Less than this is not worth splitting off.
const MIN_SPLIT_BYTES: usize = 16;

/// A frame whose delay matters, since little or nothing was queued behind it.
struct TailFrame {
    range: Range<u64>,
    first_at: Nanos,
    last_at: Nanos,
    copies_left: u8,
}

impl TailFrame {
    fn is_small(&self) -> bool {
        self.range.end - self.range.start <= SMALL_BYTES
    }

    /// Whether it is owed a copy, or its ack is overdue.
    #[inline]
    fn is_due(&self, now: Nanos, overdue_after: Nanos) -> bool {
        let since = if self.is_small() { self.first_at } else { self.last_at };
        (self.copies_left > 0 || now >= since + overdue_after)
            && now >= self.last_at + REPEAT_SPACING
    }
}

pub(in crate::connection) struct Sender {
    channel: usize,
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
    /// Resent on a lossy path, and to be sent once more if nothing else can be.
    spare: RangeSet,
    /// Whole messages that the peer no longer needs.
    abandoned: RangeSet,
    /// Where messages start, if the peer may deliver them out of order.
    starts: VecDeque<u64>,
    dependencies: VecDeque<(Range<u64>, DependencyToken)>,
    tail_frames: VecDeque<TailFrame>,
}

impl Sender {
    pub(super) fn new(channel: usize, spec: &ChannelParams) -> Self {
        Self {
            channel,
            is_ordered: spec.delivery == Delivery::Ordered,
            is_bulk: spec.owner == ChannelOwner::TransferData,
            bytes: ByteQueue::default(),
            base: 0,
            next: 0,
            limit: spec.window(),
            acked: RangeSet::default(),
            lost: RangeSet::default(),
            spare: RangeSet::default(),
            abandoned: RangeSet::default(),
            starts: VecDeque::new(),
            dependencies: VecDeque::new(),
            tail_frames: VecDeque::new(),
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
        let lost = self.lost.first().or(self.spare.first()).map_or(0, |run| run.end - run.start);
        (self.end().min(self.limit) - self.next + lost) as usize
    }

    /// Queues one message, which is `head` and then `body`.
    #[inline]
    pub fn push(&mut self, head: &[u8], body: &[u8], dependency: Option<DependencyToken>) {
        let start = self.end();
        let tail = self.bytes.tail();
        put_varint((head.len() + body.len()) as u64, |byte| tail.push(byte));
        if !head.is_empty() {
            tail.extend_from_slice(head);
        }
        tail.extend_from_slice(body);
        if !self.is_ordered {
            self.starts.push_back(start);
        }
        if let Some(dependency) = dependency {
            self.dependencies.push_back((start..self.end(), dependency));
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
        let is_in_order = range.start == self.base
            && self.acked.is_empty()
            && self.lost.is_empty()
            && self.spare.is_empty();
        if is_in_order && self.is_ordered && self.dependencies.is_empty() {
            self.advance(range.end);
        } else {
            self.on_acked_anywhere(range, replicator);
        }
    }

    #[inline]
    fn advance(&mut self, base: u64) {
        self.bytes.pop((base - self.base) as usize);
        self.base = base;
        while self.tail_frames.pop_front_if(|tail| tail.range.end <= base).is_some() {}
    }

    fn on_acked_anywhere(&mut self, range: Range<u64>, replicator: &mut dyn Replicator) {
        self.lost.remove(range.clone());
        self.spare.remove(range.clone());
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
        while let Some((_, dependency)) =
            self.dependencies.pop_front_if(|(range, _)| range.end <= base)
        {
            replicator.release(dependency);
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

    /// Writes what was lost and then what is new, until the packet is full or a message must wait for a
    /// dependency.
    #[inline]
    pub(super) fn write(&mut self, builder: &mut PacketBuilder<'_>) {
        let before = builder.out.len();
        while let Some(run) = self.lost.first() {
            let end = self.write_range(run.clone(), builder);
            self.lost.remove_below(end);
            builder.counters.count_resent(self.channel, end - run.start);
            if self.is_bulk && builder.copies > Some(1) {
                self.spare.insert(run.start..end);
            }
            let is_covered =
                |it: &&mut TailFrame| run.start <= it.range.start && it.range.end <= end;
            self.tail_frames.iter_mut().filter(is_covered).for_each(|it| it.last_at = builder.now);
            if end < run.end {
                return;
            }
        }
        let start = self.next;
        self.next = self.write_range(start..self.end().min(self.limit), builder);
        if let Some(copies) = builder.copies
            && self.next > start
            && (self.next == self.end() || self.end() - start <= SMALL_BYTES)
            && !self.is_bulk
            && self.tail_frames.len() < MAX_TAIL_FRAMES
        {
            self.tail_frames.push_back(TailFrame {
                range: start..self.next,
                first_at: builder.now,
                last_at: builder.now,
                copies_left: if self.next - start <= SMALL_BYTES { copies } else { 0 },
            });
        }
        // A transfer that waits for its oldest bytes has nothing better to do with its rate.
        if let Some(run) = self.spare.first().filter(|_| builder.out.len() == before) {
            let end = self.write_range(run.clone(), builder);
            self.spare.remove_below(end);
            builder.counters.count_repeated(self.channel, end - run.start);
        }
    }

    /// Whether all it has to send is one frame of new bytes, at most so many. A frame that left by
    /// `overdue_at` would need a copy.
    #[inline]
    pub(super) fn suits_fast_path(&self, most_bytes: usize, overdue_at: Nanos) -> bool {
        self.is_ordered
            && !self.is_bulk
            && (1..=most_bytes).contains(&self.unsent_bytes())
            && self.end() <= self.limit
            && self.lost.is_empty()
            && self.dependencies.is_empty()
            && self.tail_frames.len() < MAX_TAIL_FRAMES
            && self.tail_frames.front().is_none_or(|oldest| oldest.first_at > overdue_at)
    }

    #[inline]
    pub(super) fn write_unsent(&mut self, now: Nanos, out: &mut FrameWriter<'_>) -> SentFrame {
        let (start, end) = (self.next, self.end());
        out.data(
            self.channel,
            start,
            false,
            &self.bytes.as_slice()[(start - self.base) as usize..],
        );
        self.next = end;
        let range = start..end;
        self.tail_frames.push_back(TailFrame {
            range,
            first_at: now,
            last_at: now,
            copies_left: 0,
        });
        SentFrame::Data { channel: self.channel as u16, start, len: (end - start) as u32 }
    }

    /// The room that [`Self::repeat`] needs for small frames.
    #[inline]
    pub(super) fn repeat_bytes(&self, now: Nanos, overdue_after: Nanos) -> usize {
        let due = self.tail_frames.iter().filter(|tail| tail.is_due(now, overdue_after));
        let needed = due.filter(|tail| tail.is_small() && !self.acked.covers(&tail.range));
        let bytes =
            needed.map(|tail| (tail.range.end - tail.range.start) as usize + COPY_HEADER_BYTES);
        bytes.sum::<usize>().min(MAX_REPEATED_BYTES)
    }

    /// Repeats the frames that are owed a copy or whose ack is overdue, and returns when the next
    /// copy is worth a packet.
    #[inline]
    pub(super) fn repeat(
        &mut self,
        overdue_after: Nanos,
        builder: &mut PacketBuilder<'_>,
    ) -> Nanos {
        let (now, stop) = (builder.now, builder.out.len() + MAX_REPEATED_BYTES);
        let mut due = NEVER;
        for index in 0..self.tail_frames.len() {
            let tail @ &TailFrame { ref range, copies_left, .. } = &self.tail_frames[index];
            if tail.is_due(now, overdue_after) {
                let range = range.start.max(self.base)..range.end;
                let is_needed = !self.acked.covers(&range) && !self.abandoned.covers(&range);
                if is_needed && builder.out.len() < stop {
                    let end = self.write_range(range.clone(), builder);
                    self.lost.remove(range.start..end);
                    builder.counters.count_repeated(self.channel, end - range.start);
                }
                let tail = &mut self.tail_frames[index];
                tail.last_at = now;
                tail.copies_left = if is_needed { copies_left.saturating_sub(1) } else { 0 };
            }
            if self.tail_frames[index].copies_left > 0 {
                due = due.min(self.tail_frames[index].last_at + MAX_REPEAT_DELAY);
            }
        }
        due
    }

    /// Writes as much of the start of `range` as it may, and returns where it stopped.
    #[inline]
    fn write_range(&self, range: Range<u64>, builder: &mut PacketBuilder<'_>) -> u64 {
        let mut start = range.start;
        while start < range.end {
            let end = match self.abandoned.at_or_after(start) {
                Some(run) if run.start <= start => self.write_skip(run, builder),
                Some(run) => self.write_data(start..range.end.min(run.start), builder),
                None => self.write_data(start..range.end, builder),
            };
            let Some(end) = end else { break };
            let (channel, len) = (self.channel as u16, (end - start) as u32);
            builder.history.add_frame(SentFrame::Data { channel, start, len });
            builder.has_content = true;
            start = end;
        }
        start
    }

    fn write_skip(&self, run: Range<u64>, builder: &mut PacketBuilder<'_>) -> Option<u64> {
        (builder.out.room() >= MAX_HEADER_BYTES).then(|| {
            builder
                .out
                .numbers(frame::SKIP, &[self.channel as u64, run.start, run.end - run.start]);
            run.end
        })
    }

    #[inline]
    fn write_data(&self, range: Range<u64>, builder: &mut PacketBuilder<'_>) -> Option<u64> {
        let Range { start, mut end } = range;
        let room = builder.out.data_room(self.channel, start);
        if end - start > room as u64 {
            end = (room >= MIN_SPLIT_BYTES).then_some(start + room as u64)?;
        }
        let mut is_boundary = false;
        if !self.is_ordered {
            // What follows the tail of a message gets a frame of its own, so as not to wait for it.
            match self.starts.binary_search(&start) {
                Ok(_) => is_boundary = true,
                Err(next) => end = self.starts.get(next).map_or(end, |&next| next.min(end)),
            }
        }
        if !self.dependencies.is_empty() {
            end = self.unblocked_end(start..end, builder);
        }
        (end > start).then(|| {
            let bytes = (start - self.base) as usize..(end - self.base) as usize;
            builder.out.data(self.channel, start, is_boundary, &self.bytes.as_slice()[bytes]);
            end
        })
    }

    fn unblocked_end(&self, range: Range<u64>, builder: &mut PacketBuilder<'_>) -> u64 {
        let first = self.dependencies.partition_point(|(message, _)| message.end <= range.start);
        let mut inside =
            self.dependencies.range(first..).take_while(|(message, _)| message.start < range.end);
        let blocked = inside
            .find(|(_, dependency)| builder.dependency_state(*dependency) != DependencyState::Met);
        blocked.map_or(range.end, |(message, _)| message.start)
    }

    pub(super) fn trim(&mut self) {
        if self.bytes.trim() {
            self.acked.trim();
            self.lost.trim();
            self.spare.trim();
            self.abandoned.trim();
            self.starts.shrink_to(8);
            self.dependencies.shrink_to(4);
            self.tail_frames.shrink_to(4);
        }
    }
}
