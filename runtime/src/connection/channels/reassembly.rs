//! Unreliable messages that arrive in fragments.

use crate::connection::Violation;
use crate::connection::clock::{Nanos, SECOND};
use crate::connection::frame::FragmentFrame;
use crate::connection::stats::{DropReason, StatsCounters};

const MAX_PARTIAL_MESSAGES: usize = 16;
const REASSEMBLY_TIMEOUT: Nanos = 2 * SECOND;

#[derive(Default)]
struct PartialMessage {
    group: u64,
    total: usize,
    /// At least `total` long. It is not cleared between messages, which a peer could have done
    /// two hundred times with one packet.
    bytes: Vec<u8>,
    /// Zero when the slot is free. Nothing is sent twice, so counting is enough.
    missing: usize,
    /// The packet that held the first fragment, which orders sequenced messages.
    first_packet: u64,
    touched_at: Nanos,
}

#[derive(Default)]
pub(in crate::connection) struct Reassembler(Vec<PartialMessage>);

impl Reassembler {
    /// If the fragment completes its message, returns that and the packet in which it began.
    pub fn add(
        &mut self,
        now: Nanos,
        number: u64,
        fragment: &FragmentFrame<'_>,
        max_size: usize,
        counters: &mut StatsCounters,
    ) -> Result<Option<(u64, &[u8])>, Violation> {
        let &FragmentFrame { group, total, offset, bytes } = fragment;
        if total > max_size as u64 || bytes.is_empty() || offset + bytes.len() as u64 > total {
            return Err("a fragment outside its message");
        }
        let found = self.0.iter().position(|it| it.missing > 0 && it.group == group);
        let index = found.unwrap_or_else(|| self.begin(group, total as usize, counters));
        let partial = &mut self.0[index];
        if partial.total as u64 != total || bytes.len() > partial.missing {
            return Err("fragments that disagree");
        }
        partial.bytes[offset as usize..][..bytes.len()].copy_from_slice(bytes);
        partial.missing -= bytes.len();
        partial.touched_at = now;
        partial.first_packet = partial.first_packet.min(number);
        Ok((partial.missing == 0)
            .then_some((partial.first_packet, &partial.bytes[..partial.total])))
    }

    fn begin(&mut self, group: u64, total: usize, counters: &mut StatsCounters) -> usize {
        if self.0.len() < MAX_PARTIAL_MESSAGES && self.0.iter().all(|it| it.missing > 0) {
            self.0.push(PartialMessage::default());
        }
        let free_or_oldest = |&index: &usize| (self.0[index].missing > 0, self.0[index].touched_at);
        let index = (0..self.0.len()).min_by_key(free_or_oldest).unwrap_or(0);
        let partial = &mut self.0[index];
        if partial.missing > 0 {
            counters.count_drop(None, DropReason::Incomplete);
        }
        partial.bytes.resize(total.max(partial.bytes.len()), 0);
        partial.total = total;
        (partial.group, partial.missing, partial.first_packet) = (group, total, u64::MAX);
        index
    }

    pub fn trim(&mut self, now: Nanos, counters: &mut StatsCounters) {
        for expired in self.0.extract_if(.., |it| now > it.touched_at + REASSEMBLY_TIMEOUT) {
            if expired.missing > 0 {
                counters.count_drop(None, DropReason::Incomplete);
            }
        }
        if self.0.is_empty() {
            self.0.shrink_to_fit();
        }
    }
}
