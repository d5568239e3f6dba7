//! A client's recent inputs: repeated until acked, and kept for prediction until confirmed.

use std::collections::VecDeque;

use crate::replication::format::{BitBuffer, INPUT_WINDOW, Input, InputHeader, InputSyntax};
use crate::replication::state::{StateHistory, StateLayout};
use crate::replication::view_time::ViewTime;

/// How many inputs prediction can replay.
const KEPT_INPUTS: usize = 256;

/// The oldest unacked inputs are given up when all of them together take more than this.
const MOST_FRAME_BYTES: usize = 440;

#[derive(Debug, Default)]
pub(super) struct InputLog {
    /// By number from one, as blocks.
    log: StateHistory,
    pub newest: u64,
    /// The last that is acked or given up, and which of the two.
    settled: u64,
    is_acked: bool,
    /// Whether a packet should leave for the unsettled ones.
    pub is_due: bool,
    /// Packets, each with the last input that it carried.
    in_flight: VecDeque<(u64, u64)>,
    block: Vec<u64>,
    writer: BitBuffer,
}

impl InputLog {
    /// Returns the input's number.
    pub fn push(&mut self, view_time: ViewTime, state: &[u64]) -> u64 {
        self.block.clear();
        self.block.extend(Input::block_prefix(view_time).iter().chain(state));
        self.newest += 1;
        self.log.insert(self.newest, &self.block);
        if self.log.len() > KEPT_INPUTS {
            self.log.forget_oldest();
        }
        self.give_up_until(self.newest.saturating_sub(INPUT_WINDOW));
        self.is_due = true;
        self.newest
    }

    /// The states after input `number`.
    pub fn after(&self, number: u64) -> impl Iterator<Item = &[u64]> {
        let blocks = (self.log.count_until(number)..).map_while(|index| self.log.get(index));
        blocks.map(|(_, block)| Input::from_block(block).state)
    }

    pub fn write(
        &mut self,
        syntax: &dyn InputSyntax,
        layout: &StateLayout,
        packet: u64,
        out: &mut [u8],
    ) -> usize {
        if !self.is_due {
            return 0;
        }
        self.encode(syntax, layout);
        while self.writer.as_bytes().len() > MOST_FRAME_BYTES.max(out.len()) {
            if self.settled + 1 == self.newest && !self.is_acked {
                break;
            }
            // Once only the newest is left, this merely drops its baseline.
            self.give_up_until(
                (self.settled + 1 + (self.newest - self.settled) / 4).min(self.newest - 1),
            );
            self.is_acked = false;
            self.encode(syntax, layout);
        }
        let bytes = self.writer.as_bytes();
        let Some(room) = out.get_mut(..bytes.len()) else { return 0 };
        room.copy_from_slice(bytes);
        self.is_due = false;
        self.in_flight.push_back((packet, self.newest));
        bytes.len()
    }

    pub fn acked(&mut self, packet: u64) {
        if let Some(last) = self.settle_packet(packet).filter(|&last| last > self.settled) {
            (self.settled, self.is_acked) = (last, true);
            self.is_due &= self.settled < self.newest;
        }
    }

    pub fn lost(&mut self, packet: u64) {
        let was_last_packet = self.settle_packet(packet).is_some() && self.in_flight.is_empty();
        self.is_due |= was_last_packet && self.settled < self.newest;
    }

    /// Returns the last input that the packet carried.
    fn settle_packet(&mut self, packet: u64) -> Option<u64> {
        let position = self.in_flight.binary_search_by_key(&packet, |sent| sent.0).ok()?;
        self.in_flight.remove(position).map(|(_, last)| last)
    }

    fn give_up_until(&mut self, number: u64) {
        if number > self.settled {
            (self.settled, self.is_acked) = (number, false);
        }
    }

    fn encode(&mut self, syntax: &dyn InputSyntax, layout: &StateLayout) {
        let input = |number| self.log.at(number).map(Input::from_block);
        let mut baseline = input(self.settled).filter(|_| self.is_acked);
        let (before, count) = (self.settled, self.newest - self.settled);
        let header = InputHeader { before, count, has_baseline: baseline.is_some() };
        self.writer.clear();
        syntax.write_header(header, &mut self.writer);
        for input in (before + 1..=self.newest).filter_map(input) {
            syntax.write_input(layout, input, baseline, &mut self.writer);
            baseline = Some(input);
        }
    }
}
