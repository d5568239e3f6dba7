//! The ticks of the last snapshot frames, from which format 2 gives the tick of the next.

use std::collections::VecDeque;

/// A frame that those of more ticks than this have overtaken is not read.
const KEPT_TICKS: usize = 128;

#[derive(Debug)]
pub(super) struct FrameTicks {
    /// Ascending ticks, each with one more than the number of its first packet.
    ticks: VecDeque<(u64, u64)>,
}

impl Default for FrameTicks {
    fn default() -> Self {
        Self { ticks: [(0, 0)].into() }
    }
}

impl FrameTicks {
    /// The tick of the last frame before a packet, unless that is forgotten.
    #[inline]
    pub fn before(&self, packet: u64) -> Option<u64> {
        self.ticks.iter().rfind(|&&(_, after)| after <= packet).map(|&(tick, _)| tick)
    }

    pub fn insert(&mut self, packet: u64, tick: u64) {
        let at = self.ticks.iter().rposition(|&(other, _)| other < tick).map_or(0, |at| at + 1);
        match self.ticks.get_mut(at) {
            Some((other, after)) if *other == tick => *after = (*after).min(packet + 1),
            _ => self.ticks.insert(at, (tick, packet + 1)),
        }
        if self.ticks.len() > KEPT_TICKS {
            self.ticks.pop_front();
        }
    }
}
