//! What a relay has received and not yet passed on, as the frames of a demo.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::Time;
use crate::demo::ChangeWriter;
use crate::replication::{DEFAULT_TICK_RATE, Observer, StateVersion, WorldChange};

/// What a queued frame takes beside its bytes.
const FRAME_BYTES: usize = 64;

pub(super) struct DelayedFrame {
    pub tick: u64,
    /// `None` until the relay has next looked at its clock.
    arrived: Option<Time>,
    pub bytes: Vec<u8>,
}

pub(super) struct DelayQueue {
    writer: ChangeWriter,
    frames: VecDeque<DelayedFrame>,
    bytes: usize,
    limit_bytes: usize,
    pub tick_rate: u32,
    /// Whether the upstream has named a tick.
    pub has_begun: bool,
    /// Whether something did not fit. Nothing is taken after that.
    pub has_overflowed: bool,
}

impl DelayQueue {
    pub fn new(current: Arc<StateVersion>, limit_bytes: usize) -> Self {
        Self {
            writer: ChangeWriter::new(current),
            frames: VecDeque::new(),
            bytes: 0,
            limit_bytes,
            tick_rate: DEFAULT_TICK_RATE,
            has_begun: false,
            has_overflowed: false,
        }
    }

    /// The newest tick that the upstream has named.
    pub fn tick(&self) -> u64 {
        self.writer.tick
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Notes that everything so far has arrived by `now`.
    pub fn stamp(&mut self, now: Time) {
        if self.has_begun {
            self.close_frame();
        }
        let unstamped = self.frames.iter_mut().rev().take_while(|frame| frame.arrived.is_none());
        unstamped.for_each(|frame| frame.arrived = Some(now));
    }

    /// The oldest frame, if `is_due` accepts its tick and its time of arrival.
    pub fn pop(&mut self, is_due: impl FnOnce(u64, Time) -> bool) -> Option<DelayedFrame> {
        let is_due =
            |frame: &mut DelayedFrame| frame.arrived.is_some_and(|at| is_due(frame.tick, at));
        let frame = self.frames.pop_front_if(is_due)?;
        self.bytes -= FRAME_BYTES + frame.bytes.len();
        Some(frame)
    }

    fn close_frame(&mut self) {
        if self.writer.bytes() > 0 {
            let mut bytes = Vec::with_capacity(self.writer.bytes() + 1);
            self.writer.finish(&mut bytes);
            self.bytes += FRAME_BYTES + bytes.len();
            self.frames.push_back(DelayedFrame { tick: self.writer.tick, arrived: None, bytes });
        }
    }
}

impl Observer for DelayQueue {
    fn advance(&mut self, tick: u64, tick_rate: u32) {
        if tick > self.writer.tick {
            if self.has_begun {
                self.close_frame();
            }
            self.writer.tick = tick;
        }
        (self.has_begun, self.tick_rate) = (true, tick_rate);
    }

    /// The relay keeps its own time.
    fn wait(&mut self, _: u64) {}

    fn change(&mut self, change: WorldChange<'_>) {
        self.has_overflowed |= self.bytes + self.writer.bytes() > self.limit_bytes;
        if !self.has_overflowed {
            self.writer.push(change);
        }
    }

    /// The relay hears of it from the client's event, which has the reason.
    fn end(&mut self) {}
}
