//! The receiving half of a reliable channel.

use std::ops::Range;

use sendtable_schema::Delivery;

use super::layout::ChannelParams;
use crate::connection::Violation;
use crate::connection::cursor::ByteReader;
use crate::connection::queue::ByteQueue;
use crate::connection::ranges::RangeSet;
use crate::connection::replicator::FrameRejection;
use sendtable_schema::bits::varint_len;

/// How many separate runs may wait behind gaps. A packet that would add one counts as lost.
const MAX_RUNS: usize = 1024;

/// The window moves in steps of this, which is well within its spare room.
const CREDIT_STEP: u64 = 1 << 15;

/// Takes a message and its offset in the stream, and says whether it now waits for the game.
pub(in crate::connection) trait MessageSink:
    FnMut(u64, &[u8]) -> Result<bool, Violation>
{
}

impl<F: FnMut(u64, &[u8]) -> Result<bool, Violation>> MessageSink for F {}

pub(in crate::connection) struct Receiver {
    is_ordered: bool,
    max_size: u64,
    window: u64,
    /// Every message below has been delivered, and one starts here.
    base: u64,
    /// The stream from `base` on, with zeros in the gaps.
    bytes: ByteQueue,
    present: RangeSet,
    /// Messages above `base` that were delivered or skipped.
    done: RangeSet,
    /// Where undelivered messages are known to start, at most one for each present run. Sorted.
    starts: Vec<u64>,
    /// Bytes delivered that the game has not read.
    unread: u64,
    /// The limit that the next credit gives.
    granted: u64,
    /// The peer may send below this. It rises only as a credit leaves, or one packet of skips
    /// could have a hundred windows cleared.
    limit: u64,
}

impl Receiver {
    pub fn new(spec: &ChannelParams) -> Self {
        Self {
            is_ordered: spec.delivery == Delivery::Ordered,
            max_size: spec.max_size as u64,
            window: spec.window(),
            base: 0,
            bytes: ByteQueue::default(),
            present: RangeSet::default(),
            done: RangeSet::default(),
            starts: Vec::new(),
            unread: 0,
            granted: spec.window(),
            limit: spec.window(),
        }
    }

    pub fn base(&self) -> u64 {
        self.base
    }

    /// The game has read a message of this size.
    #[inline]
    pub fn consume(&mut self, len: usize) {
        self.unread -= stream_len(len);
    }

    /// Grants more room if that is worth telling the peer.
    #[inline]
    pub fn grant(&mut self) -> bool {
        let limit = (self.base + self.window).saturating_sub(self.unread);
        let is_due = limit >= self.granted + CREDIT_STEP;
        if is_due {
            self.granted = limit;
        }
        is_due
    }

    /// The limit to write in a credit, which holds from now on.
    pub fn commit_limit(&mut self) -> u64 {
        self.limit = self.granted;
        self.limit
    }

    #[inline]
    pub fn data(
        &mut self,
        offset: u64,
        is_boundary: bool,
        mut bytes: &[u8],
        sink: &mut impl MessageSink,
    ) -> Result<(), FrameRejection> {
        let end = offset + bytes.len() as u64;
        if end > self.limit {
            return Err(FrameRejection::Violation("data beyond the window"));
        }
        if self.present.is_empty() && (offset..end).contains(&self.base) {
            // The usual case needs no buffer.
            bytes = &bytes[(self.base - offset) as usize..];
            while let Some((message, rest)) = split(bytes, self.max_size)? {
                if sink(self.base, message).map_err(FrameRejection::Violation)? {
                    self.unread += stream_len(message.len());
                }
                self.base += (bytes.len() - rest.len()) as u64;
                bytes = rest;
            }
        }
        let range = offset.max(self.base)..end;
        if range.is_empty() {
            return Ok(());
        }
        let bytes = &bytes[bytes.len() - (end - range.start) as usize..];
        self.reserve(range.clone())?.copy_from_slice(bytes);
        self.deliver(range.start, is_boundary && !self.is_ordered, sink)
    }

    pub fn skip(
        &mut self,
        range: Range<u64>,
        sink: &mut impl MessageSink,
    ) -> Result<(), FrameRejection> {
        if range.end > self.limit {
            return Err(FrameRejection::Violation("a skip beyond the window"));
        }
        let range = range.start.max(self.base)..range.end;
        if range.is_empty() {
            return Ok(());
        }
        self.reserve(range.clone())?;
        self.done.insert(range.clone());
        self.deliver(range.start, true, sink)
    }

    fn reserve(&mut self, range: Range<u64>) -> Result<&mut [u8], FrameRejection> {
        if self.present.run_count() >= MAX_RUNS
            && range.start > self.base
            && !self.present.touches(&range)
        {
            return Err(FrameRejection::Skip);
        }
        self.present.insert(range.clone());
        let (offset, len) = (range.start - self.base, range.end - range.start);
        Ok(self.bytes.span_mut(offset as usize, len as usize))
    }

    /// Delivers what has become whole in the run that holds `offset`.
    fn deliver(
        &mut self,
        offset: u64,
        is_start: bool,
        sink: &mut impl MessageSink,
    ) -> Result<(), FrameRejection> {
        let Some(run) = self.present.containing(offset) else { return Ok(()) };
        let known = self.starts.partition_point(|&start| start < run.start)
            ..self.starts.partition_point(|&start| start <= run.end);
        let candidates = [
            (run.start == self.base).then_some(self.base),
            self.starts[known.clone()].first().copied(),
            is_start.then_some(offset),
        ];
        let Some(first) = candidates.into_iter().flatten().min() else { return Ok(()) };
        let mut start = first;
        loop {
            start = self.done.containing(start).map_or(start, |done| done.end);
            let within = (start - self.base) as usize..(run.end - self.base) as usize;
            let bytes = &self.bytes.as_slice()[within];
            let Some((message, rest)) = split(bytes, self.max_size)? else { break };
            if sink(start, message).map_err(FrameRejection::Violation)? {
                self.unread += stream_len(message.len());
            }
            start = run.end - rest.len() as u64;
        }
        self.starts.drain(known.clone());
        if first == self.base {
            self.bytes.pop((start - self.base) as usize);
            self.base = start;
            self.present.remove_below(start);
            self.done.remove_below(start);
        } else {
            self.starts.insert(known.start, start);
            self.done.insert(first..start);
        }
        // Only messages that overlap each other can exceed these.
        if self.unread > self.window || self.done.run_count() > 2 * MAX_RUNS {
            return Err(FrameRejection::Violation("messages that overlap"));
        }
        Ok(())
    }

    pub(super) fn trim(&mut self) {
        if self.bytes.trim() {
            self.present.trim();
            self.done.trim();
            self.starts.shrink_to(4);
        }
    }
}

#[inline]
fn stream_len(message_len: usize) -> u64 {
    (varint_len(message_len as u64) + message_len) as u64
}

/// A message and the bytes after it.
type Split<'a> = (&'a [u8], &'a [u8]);

/// Splits off the first message, if it is all there.
#[inline]
fn split(bytes: &[u8], max_size: u64) -> Result<Option<Split<'_>>, FrameRejection> {
    let mut reader = ByteReader(bytes);
    match reader.varint() {
        Ok(len) if len <= max_size => Ok(reader.take(len).ok().map(|message| (message, reader.0))),
        Err(_) if bytes.len() < 9 => Ok(None),
        _ => Err(FrameRejection::Violation("a message over its channel's max_size")),
    }
}
