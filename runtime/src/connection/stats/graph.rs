//! The most recent packets of one direction, for a net graph.

use super::{PacketOutcome, PacketSample};
use crate::connection::clock::{Clock, Nanos, SECOND};

const GRAPH_PACKETS: u64 = 64;

/// A moment of the last three days, to 65 µs. The net graph is much of an idle connection's size.
#[derive(Clone, Copy, Default)]
pub(in crate::connection) struct Stamp(u32);

impl Stamp {
    #[inline]
    pub fn new(at: Nanos) -> Self {
        Self((at >> 16) as u32)
    }

    fn widen(self, now: Nanos) -> Nanos {
        (now >> 16).saturating_sub(Self::new(now).0.wrapping_sub(self.0).into()) << 16
    }
}

#[derive(Clone, Copy, Default)]
pub(in crate::connection) struct Bar {
    pub at: Stamp,
    pub bytes: u16,
    pub message_bytes: u16,
    pub state_bytes: u16,
    pub is_choked: bool,
    pub outcome: PacketOutcome,
}

/// The newest packets of one direction, each in the place that its number gives.
pub(in crate::connection) struct Graph {
    bars: Box<[Bar; GRAPH_PACKETS as usize]>,
    end: u64,
}

impl Graph {
    pub(super) fn new() -> Self {
        Self { bars: Box::new([Bar::default(); GRAPH_PACKETS as usize]), end: 0 }
    }

    #[inline(always)]
    pub fn record(&mut self, number: u64, bar: Bar) {
        if number == self.end {
            self.bars[(number % GRAPH_PACKETS) as usize] = bar;
            self.end += 1;
        } else {
            self.record_out_of_turn(number, bar);
        }
    }

    #[cold]
    fn record_out_of_turn(&mut self, number: u64, bar: Bar) {
        for missing in self.end.max(number.saturating_sub(GRAPH_PACKETS))..number {
            self.bars[(missing % GRAPH_PACKETS) as usize] =
                Bar { at: bar.at, outcome: PacketOutcome::Lost, ..Bar::default() };
        }
        self.end = self.end.max(number + 1);
        if let Some(place) = self.get_mut(number) {
            *place = bar;
        }
    }

    #[inline]
    pub fn get_mut(&mut self, number: u64) -> Option<&mut Bar> {
        let is_kept = number < self.end && self.end - number <= GRAPH_PACKETS;
        is_kept.then(|| &mut self.bars[(number % GRAPH_PACKETS) as usize])
    }

    /// Whether no more than a few packets have passed in the last second.
    pub fn is_quiet(&self, now: Nanos) -> bool {
        self.end < 5
            || self.bars[((self.end - 5) % GRAPH_PACKETS) as usize].at.widen(now) + SECOND < now
    }

    pub(super) fn samples(&self, clock: &Clock) -> Vec<PacketSample> {
        let sample = |number| {
            let bar = &self.bars[(number % GRAPH_PACKETS) as usize];
            PacketSample {
                number,
                time: clock.time(bar.at.widen(clock.now)),
                bytes: bar.bytes.into(),
                message_bytes: bar.message_bytes.into(),
                state_bytes: bar.state_bytes.into(),
                is_choked: bar.is_choked,
                outcome: bar.outcome,
            }
        };
        (self.end.saturating_sub(GRAPH_PACKETS)..self.end).map(sample).collect()
    }
}
