//! The send queue of an unreliable or sequenced channel.

use std::collections::VecDeque;

use super::Packing;
use crate::connection::clock::{NEVER, Nanos};
use crate::connection::frame::{self, LONGEST_HEADER_BYTES, Writer};
use crate::connection::queue::ByteQueue;
use crate::connection::replicator::{DependencyState, DependencyToken, Replicator};
use crate::connection::stats::{DropReason, Ledger};

const SMALLEST_FRAGMENT: usize = 64;

struct Entry {
    len: u32,
    /// `NEVER` until the next poll: a send has no clock, and the last one may be long past.
    queued_at: Nanos,
    gate: Option<DependencyToken>,
}

#[derive(Default)]
pub(super) struct Unreliable {
    bytes: ByteQueue,
    entries: VecDeque<Entry>,
    /// How much of the first message has left as fragments, and in which group.
    sent: usize,
    group: u64,
    /// The first message has already let one packet go in the hope of travelling whole.
    has_waited: bool,
    /// The last write stopped for want of room, and not at a gate.
    pub is_deferred: bool,
}

impl Unreliable {
    #[inline]
    pub fn ready_bytes(&self) -> usize {
        self.bytes.len() + self.entries.len()
    }

    /// The memory in use, and what one more message of this size would add.
    pub fn cost(&self, len: usize) -> (usize, usize) {
        (self.bytes.len() + self.entries.len() * size_of::<Entry>(), len + size_of::<Entry>())
    }

    #[inline]
    pub fn push(&mut self, message: &[u8], gate: Option<DependencyToken>) {
        self.bytes.push(message);
        self.entries.push_back(Entry { len: message.len() as u32, queued_at: NEVER, gate });
    }

    /// Drops what has waited too long. A message that has begun to leave is finished.
    pub fn expire(
        &mut self,
        lane: usize,
        (now, stale_after): (Nanos, Nanos),
        ledger: &mut Ledger,
        replicator: &mut dyn Replicator,
    ) {
        let unstamped = self.entries.iter_mut().rev().take_while(|it| it.queued_at == NEVER);
        unstamped.for_each(|entry| entry.queued_at = now);
        while self.sent == 0
            && self.entries.front().is_some_and(|entry| now - entry.queued_at > stale_after)
        {
            ledger.count_drop(Some(lane), DropReason::Stale);
            self.pop(replicator);
        }
    }

    pub fn write(&mut self, lane: usize, next_group: &mut u64, packing: &mut Packing<'_>) {
        self.is_deferred = false;
        while let Some(&Entry { len, gate, .. }) = self.entries.front() {
            let (len, room) = (len as usize, packing.out.room());
            let fits = self.sent == 0 && Writer::message_len(len) <= room;
            if !fits {
                let could_fit = self.sent == 0 && len < room + packing.out.len();
                let should_wait = could_fit && packing.has_content && !self.has_waited;
                if should_wait || room < LONGEST_HEADER_BYTES + SMALLEST_FRAGMENT {
                    (self.has_waited, self.is_deferred) = (true, true);
                    return;
                }
            }
            let passage = gate.map_or(DependencyState::Met, |gate| packing.passage(gate));
            if passage == DependencyState::Pending {
                return;
            }
            if passage == DependencyState::Blocked {
                packing.ledger.count_drop(Some(lane), DropReason::Unresolved);
            } else if fits {
                packing.out.message(&self.bytes.as_slice()[..len]);
                packing.has_content = true;
            } else {
                self.write_fragment(len, next_group, packing);
                if self.sent < len {
                    return;
                }
            }
            self.pop(packing.replicator);
        }
    }

    fn write_fragment(&mut self, len: usize, next_group: &mut u64, packing: &mut Packing<'_>) {
        if self.sent == 0 {
            self.group = *next_group;
            *next_group += 1;
        }
        packing.out.numbers(frame::FRAGMENT, &[self.group, len as u64, self.sent as u64]);
        let end = len.min(self.sent + packing.out.room() - 2);
        packing.out.counted(&self.bytes.as_slice()[self.sent..end]);
        packing.has_content = true;
        self.sent = end;
    }

    #[inline]
    fn pop(&mut self, replicator: &mut dyn Replicator) {
        if let Some(entry) = self.entries.pop_front() {
            self.bytes.pop(entry.len as usize);
            (self.sent, self.has_waited, self.is_deferred) = (0, false, false);
            if let Some(gate) = entry.gate {
                replicator.release(gate);
            }
        }
    }

    pub fn trim(&mut self) {
        if self.bytes.trim() {
            self.entries.shrink_to(4);
        }
    }
}
