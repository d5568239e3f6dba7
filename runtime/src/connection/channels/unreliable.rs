//! The send queue of an unreliable or sequenced channel.

use std::collections::VecDeque;

use super::PacketBuilder;
use crate::connection::clock::{NEVER, Nanos};
use crate::connection::frame::{self, FrameWriter, MAX_HEADER_BYTES};
use crate::connection::queue::ByteQueue;
use crate::connection::replicator::{DependencyState, DependencyToken, Replicator};
use crate::connection::stats::{DropReason, StatsCounters};

const MIN_FRAGMENT_BYTES: usize = 64;

struct QueuedMessage {
    len: u32,
    /// `NEVER` until the next poll: a send has no clock, and the last one may be long past.
    queued_at: Nanos,
    dependency: Option<DependencyToken>,
}

#[derive(Default)]
pub(super) struct UnreliableQueue {
    bytes: ByteQueue,
    entries: VecDeque<QueuedMessage>,
    /// How much of the first message has left as fragments, and in which group.
    sent: usize,
    group: u64,
    /// The first message has already let one packet go in the hope of travelling whole.
    has_waited: bool,
    /// The last write stopped for want of room, and not at an unmet dependency.
    pub is_deferred: bool,
}

impl UnreliableQueue {
    #[inline]
    pub fn ready_bytes(&self) -> usize {
        self.bytes.len() + self.entries.len()
    }

    /// The memory in use, and what one more message of this size would add.
    pub fn cost(&self, len: usize) -> (usize, usize) {
        (
            self.bytes.len() + self.entries.len() * size_of::<QueuedMessage>(),
            len + size_of::<QueuedMessage>(),
        )
    }

    #[inline]
    pub fn push(&mut self, message: &[u8], dependency: Option<DependencyToken>) {
        self.bytes.push(message);
        self.entries.push_back(QueuedMessage {
            len: message.len() as u32,
            queued_at: NEVER,
            dependency,
        });
    }

    /// Drops what has waited too long. A message that has begun to leave is finished.
    pub fn expire(
        &mut self,
        channel: usize,
        now: Nanos,
        stale_after: Nanos,
        counters: &mut StatsCounters,
        replicator: &mut dyn Replicator,
    ) {
        let unstamped = self.entries.iter_mut().rev().take_while(|it| it.queued_at == NEVER);
        unstamped.for_each(|entry| entry.queued_at = now);
        while self.sent == 0
            && self.entries.front().is_some_and(|entry| now - entry.queued_at > stale_after)
        {
            counters.count_drop(Some(channel), DropReason::Stale);
            self.pop(replicator);
        }
    }

    pub fn write(&mut self, channel: usize, next_group: &mut u64, builder: &mut PacketBuilder<'_>) {
        self.is_deferred = false;
        while let Some(&QueuedMessage { len, dependency, .. }) = self.entries.front() {
            let (len, room) = (len as usize, builder.out.room());
            let fits = self.sent == 0 && FrameWriter::message_len(len) <= room;
            if !fits {
                let could_fit = self.sent == 0 && len < room + builder.out.len();
                let should_wait = could_fit && builder.has_content && !self.has_waited;
                if should_wait || room < MAX_HEADER_BYTES + MIN_FRAGMENT_BYTES {
                    (self.has_waited, self.is_deferred) = (true, true);
                    return;
                }
            }
            let state = dependency
                .map_or(DependencyState::Met, |dependency| builder.dependency_state(dependency));
            if state == DependencyState::Pending {
                return;
            }
            if state == DependencyState::Blocked {
                builder.counters.count_drop(Some(channel), DropReason::Unresolved);
            } else if fits {
                builder.out.message(&self.bytes.as_slice()[..len]);
                builder.has_content = true;
            } else {
                self.write_fragment(len, next_group, builder);
                if self.sent < len {
                    return;
                }
            }
            self.pop(builder.replicator);
        }
    }

    fn write_fragment(
        &mut self,
        len: usize,
        next_group: &mut u64,
        builder: &mut PacketBuilder<'_>,
    ) {
        if self.sent == 0 {
            self.group = *next_group;
            *next_group += 1;
        }
        builder.out.numbers(frame::FRAGMENT, &[self.group, len as u64, self.sent as u64]);
        let end = len.min(self.sent + builder.out.room() - 2);
        builder.out.counted(&self.bytes.as_slice()[self.sent..end]);
        builder.has_content = true;
        self.sent = end;
    }

    #[inline]
    fn pop(&mut self, replicator: &mut dyn Replicator) {
        if let Some(entry) = self.entries.pop_front() {
            self.bytes.pop(entry.len as usize);
            (self.sent, self.has_waited, self.is_deferred) = (0, false, false);
            if let Some(dependency) = entry.dependency {
                replicator.release(dependency);
            }
        }
    }

    pub fn trim(&mut self) {
        if self.bytes.trim() {
            self.entries.shrink_to(4);
        }
    }
}
