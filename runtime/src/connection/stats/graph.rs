//! The most recent packets of one direction, for a net graph.

use super::{PacketOutcome, PacketSample};
use crate::connection::clock::{ConnectionClock, Nanos, SECOND};

const GRAPH_PACKETS: u64 = 64;

/// A moment of the last three days, to 65 µs. The net graph is much of an idle connection's size.
#[derive(Clone, Copy, Default)]
pub(in crate::connection) struct ShortTime(u32);

impl ShortTime {
    #[inline]
    pub fn new(at: Nanos) -> Self {
        Self((at >> 16) as u32)
    }

    fn widen(self, now: Nanos) -> Nanos {
        (now >> 16).saturating_sub(Self::new(now).0.wrapping_sub(self.0).into()) << 16
    }
}

#[derive(Clone, Copy, Default)]
pub(in crate::connection) struct PacketSampleSlot {
    pub at: ShortTime,
    pub bytes: u16,
    pub message_bytes: u16,
    pub state_bytes: u16,
    pub is_choked: bool,
    pub outcome: PacketOutcome,
}

/// The newest packets of one direction, each in the slot that its number gives.
pub(in crate::connection) struct PacketGraph {
    slots: Box<[PacketSampleSlot; GRAPH_PACKETS as usize]>,
    end: u64,
}

impl PacketGraph {
    pub(super) fn new() -> Self {
        Self { slots: Box::new([PacketSampleSlot::default(); GRAPH_PACKETS as usize]), end: 0 }
    }

    #[inline(always)]
    pub fn record(&mut self, number: u64, slot: PacketSampleSlot) {
        if number == self.end {
            self.slots[(number % GRAPH_PACKETS) as usize] = slot;
            self.end += 1;
        } else {
            self.record_out_of_order(number, slot);
        }
    }

    #[cold]
    fn record_out_of_order(&mut self, number: u64, slot: PacketSampleSlot) {
        for missing in self.end.max(number.saturating_sub(GRAPH_PACKETS))..number {
            self.slots[(missing % GRAPH_PACKETS) as usize] = PacketSampleSlot {
                at: slot.at,
                outcome: PacketOutcome::Lost,
                ..PacketSampleSlot::default()
            };
        }
        self.end = self.end.max(number + 1);
        if let Some(place) = self.get_mut(number) {
            *place = slot;
        }
    }

    #[inline]
    pub fn get_mut(&mut self, number: u64) -> Option<&mut PacketSampleSlot> {
        let is_kept = number < self.end && self.end - number <= GRAPH_PACKETS;
        is_kept.then(|| &mut self.slots[(number % GRAPH_PACKETS) as usize])
    }

    /// Whether no more than a few packets have passed in the last second.
    pub fn is_quiet(&self, now: Nanos) -> bool {
        self.end < 5
            || self.slots[((self.end - 5) % GRAPH_PACKETS) as usize].at.widen(now) + SECOND < now
    }

    pub(super) fn samples(&self, clock: &ConnectionClock) -> Vec<PacketSample> {
        let sample = |number| {
            let slot = &self.slots[(number % GRAPH_PACKETS) as usize];
            PacketSample {
                number,
                time: clock.time(slot.at.widen(clock.now)),
                bytes: slot.bytes.into(),
                message_bytes: slot.message_bytes.into(),
                state_bytes: slot.state_bytes.into(),
                is_choked: slot.is_choked,
                outcome: slot.outcome,
            }
        };
        (self.end.saturating_sub(GRAPH_PACKETS)..self.end).map(sample).collect()
    }
}
