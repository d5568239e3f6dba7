//! One client's inputs: received in any number of copies, and handed over once, in order and no
//! faster than the server ticks. A few are left waiting on an uneven link, to keep the pace even.

use crate::connection::PacketFormat;
use crate::replication::format::{BitReader, INPUT_WINDOW, Input, InputHeader, MAX_TICK};
use crate::replication::state::{StateHistory, StateLayout};
use crate::replication::view_time::ViewTime;
use crate::replication::{Malformed, ServerSettings};

/// What a client may have saved up when its first input arrives: enough for a few lost packets.
const FIRST_CREDIT: u32 = 4;

/// A backlog of more than this, which the credit cannot work off, is only added delay.
const SPARE_INPUTS: usize = 2;

/// How many ticks such a backlog stands before it is dropped.
const PATIENCE_TICKS: u32 = 30;

/// Buffered inputs that no late packet has needed for this long are handed over.
const BUFFER_REVIEW_SECONDS: u32 = 5;

/// An honest client's input is at most 256 bytes, which is at most this many list items.
const MAX_INPUT_WORDS: usize = 4096;

#[derive(Debug, Default)]
pub(crate) struct InputQueue {
    /// The last [`INPUT_WINDOW`] and their baseline, by number, as blocks.
    received: StateHistory,
    /// The newest packet that has had a frame.
    newest_packet: u64,
    /// The last that was handed over or dropped.
    passed: u64,
    /// The last that the game has been given.
    delivered: u64,
    /// `passed` when the last tick ended.
    pub applied: u64,
    /// How many more may be handed over now.
    credit: u32,
    backlogged_ticks: u32,
    /// How many are left waiting in this tick, once one has been handed over.
    buffered: usize,
    /// The ticks since the buffer's last review, and the least backlog that one of them left.
    unreviewed_ticks: u32,
    least_backlog: usize,
    /// Whether it is still unknown which inputs were made in the present level.
    is_between_levels: bool,
    /// That of the last input handed over.
    pub view_time: ViewTime,
    pub missed: u64,
}

impl InputQueue {
    /// Takes the input frame of a packet.
    pub fn read(
        &mut self,
        format: PacketFormat,
        layout: &StateLayout,
        packet: u64,
        frame: &[u8],
        buffers: &mut [Vec<u64>; 2],
    ) -> Result<(), Malformed> {
        if packet < self.newest_packet && format >= PacketFormat::V2 {
            return Ok(());
        }
        self.newest_packet = packet;
        let (syntax, newest) = (format.inputs(), self.newest());
        let mut reader = BitReader::new(frame);
        let InputHeader { before, count, has_baseline } =
            syntax.read_header(newest, &mut reader)?;
        if before + count <= newest {
            return Ok(());
        } else if newest == 0 {
            self.credit = self.credit.min(FIRST_CREDIT);
        }

        let [last, next] = buffers;
        last.clear();
        if has_baseline {
            last.extend(self.received.at(before).ok_or(Malformed("an input has no baseline"))?);
        }
        for number in before + 1..=before + count {
            let baseline = (!last.is_empty()).then(|| Input::from_block(last));
            next.clear();
            syntax.read_input(layout, baseline, &mut reader, next)?;
            if next.len() > MAX_INPUT_WORDS + layout.zero().len() {
                return Err(Malformed("an input is too large"));
            }
            if number > newest {
                self.received.insert(number, next);
                while self.received.tick(0).is_some_and(|oldest| oldest + INPUT_WINDOW < number) {
                    self.received.forget_oldest();
                }
            }
            std::mem::swap(last, next);
        }
        Ok(reader.finish()?)
    }

    /// The number and the state of the next input, if one is waiting and its time has come.
    pub fn take(&mut self) -> Option<(u64, &[u64])> {
        let is_buffering = self.delivered > self.applied && self.backlog() <= self.buffered;
        if is_buffering || self.is_between_levels {
            return None;
        }
        let (number, block) = self.received.get(self.received.count_until(self.passed))?;
        self.credit = self.credit.checked_sub(1)?;
        let Input { view_time, state } = Input::from_block(block);
        (self.passed, self.view_time) = (number, view_time);
        Some((number, state))
    }

    /// Hands nothing over until [`Self::enter_level`].
    pub fn leave_level(&mut self) {
        self.is_between_levels = true;
    }

    /// Drops the inputs before `first`, if a level has been left.
    pub fn enter_level(&mut self, first: u64) {
        if std::mem::take(&mut self.is_between_levels) {
            self.passed = self.passed.max(first.clamp(1, MAX_TICK) - 1);
        }
    }

    /// Notes that the game got the last input taken, and returns how many it missed before that.
    pub fn deliver(&mut self) -> u64 {
        let missed = self.passed - std::mem::replace(&mut self.delivered, self.passed) - 1;
        self.missed += missed;
        missed
    }

    pub fn delivered_any(&self) -> bool {
        self.delivered > 0
    }

    pub fn backlog(&self) -> usize {
        self.received.len() - self.received.count_until(self.passed)
    }

    pub fn end_tick(&mut self, settings: &ServerSettings) {
        let excess = self.backlog().saturating_sub(self.credit as usize);
        self.backlogged_ticks = if excess > SPARE_INPUTS { self.backlogged_ticks + 1 } else { 0 };
        if self.backlogged_ticks >= PATIENCE_TICKS {
            let last_dropped = self.received.count_until(self.passed) + excess - 1;
            self.passed = self.received.tick(last_dropped).unwrap_or(self.passed);
        }
        self.credit = (self.credit + 1).min(settings.input_burst);
        self.applied = self.passed;
        self.review_buffer(settings);
    }

    fn review_buffer(&mut self, settings: &ServerSettings) {
        let backlog = self.backlog();
        self.buffered = settings.input_buffer as usize;
        self.least_backlog = self.least_backlog.min(backlog);
        self.unreviewed_ticks += 1;
        if self.unreviewed_ticks >= BUFFER_REVIEW_SECONDS * settings.tick_rate {
            if self.least_backlog > 0 {
                self.buffered = self.buffered.min(backlog - self.least_backlog);
            }
            (self.unreviewed_ticks, self.least_backlog) = (0, usize::MAX);
        }
    }

    pub fn newest(&self) -> u64 {
        self.received.newest().map_or(0, |(number, _)| number)
    }
}
