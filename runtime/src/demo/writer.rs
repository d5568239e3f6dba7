//! Turns a session into the bytes of a demo. It does no IO.

use std::sync::Arc;

use sendtable_schema::bits::BitWriter;

use super::frame::ChangeWriter;
use super::header::{DemoOrigin, Header};
use super::index::{Index, Keyframe};
use super::record::{MAX_BODY_BYTES, RecordType, write_preamble, write_record};
use crate::replication::{DEFAULT_TICK_RATE, Observer, StateVersion, WorldChange};

/// Frames are gathered into one record up to this size, or for half a second.
const RECORD_BYTES: usize = 16 << 10;

const KEYFRAME_SECONDS: u64 = 5;

/// The most that waits to be written. It leaves every record room for one more change.
const MAX_WAITING_BYTES: usize = MAX_BODY_BYTES / 2;

pub(super) struct DemoWriter {
    origin: DemoOrigin,
    writer: ChangeWriter,
    /// `None` until the first tick is known and the header written.
    tick_rate: Option<u32>,
    /// The frames of the next record.
    frames: Vec<u8>,
    /// The tick of the last frame, and of the last one in a record.
    framed_tick: u64,
    sealed_tick: u64,
    /// Where the demo ends if its server stays silent.
    silent_until: u64,
    /// The next keyframe waits for this tick and for this length of file.
    next_keyframe: Keyframe,
    index: Index,
    /// The bytes that the recorder has yet to take, and how many it has taken.
    waiting: Vec<u8>,
    taken: u64,
    pub is_ended: bool,
    /// Why the recording ended by itself.
    pub failure: Option<&'static str>,
}

impl DemoWriter {
    pub fn new(origin: DemoOrigin, current: Arc<StateVersion>) -> Self {
        Self {
            origin,
            writer: ChangeWriter::new(current),
            tick_rate: None,
            frames: Vec::new(),
            framed_tick: 0,
            sealed_tick: 0,
            silent_until: 0,
            next_keyframe: Keyframe { tick: 0, offset: 0 },
            index: Index::default(),
            waiting: Vec::new(),
            taken: 0,
            is_ended: false,
            failure: None,
        }
    }

    /// Swaps the bytes that are ready for an empty buffer.
    pub fn take(&mut self, empty: &mut Vec<u8>) {
        std::mem::swap(&mut self.waiting, empty);
        self.taken += empty.len() as u64;
    }

    fn offset(&self) -> u64 {
        self.taken + self.waiting.len() as u64
    }

    fn start(&mut self, tick: u64, tick_rate: u32) {
        let header = Header::write(self.origin, tick_rate, &self.writer.world.version.schema);
        write_preamble(&mut self.waiting);
        write_record(RecordType::HEADER, tick, &header, &mut self.waiting);
        self.tick_rate = Some(tick_rate);
        (self.writer.tick, self.framed_tick, self.sealed_tick) = (tick, tick, tick);
        self.next_keyframe.tick = tick + KEYFRAME_SECONDS * u64::from(tick_rate);
    }

    fn close_frame(&mut self) {
        if self.writer.bytes() > 0 {
            let mut gap = BitWriter::new(&mut self.frames);
            gap.write_varint(self.writer.tick - self.framed_tick);
            gap.finish();
            self.writer.finish(&mut self.frames);
            self.framed_tick = self.writer.tick;
        }
    }

    fn finish_record(&mut self) {
        if !self.frames.is_empty() {
            write_record(RecordType::FRAMES, self.framed_tick, &self.frames, &mut self.waiting);
            self.frames.clear();
            self.sealed_tick = self.framed_tick;
        }
    }

    fn write_keyframe(&mut self, tick_rate: u32) {
        let (tick, offset) = (self.framed_tick, self.offset());
        let (mut writer, mut body) =
            (ChangeWriter::new(Arc::clone(&self.writer.world.version)), Vec::new());
        writer.tick = tick;
        self.writer.world.describe(&mut |change| writer.push(change));
        writer.finish(&mut body);
        if body.len() <= MAX_BODY_BYTES {
            write_record(RecordType::KEYFRAME, tick, &body, &mut self.waiting);
            self.writer.world.forget_motion();
            self.index.push(Keyframe { tick, offset });
        }
        // A large world that changes little gets fewer keyframes, so they never outweigh the frames
        // between them, and a seek still reads no more than twice a keyframe's size.
        self.next_keyframe = Keyframe {
            tick: tick + KEYFRAME_SECONDS * u64::from(tick_rate),
            offset: self.offset() + body.len() as u64,
        };
    }
}

impl Observer for DemoWriter {
    fn advance(&mut self, tick: u64, tick_rate: u32) {
        let tick_rate = match self.tick_rate {
            _ if self.is_ended => return,
            None => return self.start(tick, tick_rate),
            Some(_) if tick <= self.writer.tick => return,
            Some(tick_rate) => tick_rate,
        };
        self.close_frame();
        (self.writer.tick, self.silent_until) = (tick, tick);
        if self.frames.len() >= RECORD_BYTES || tick - self.sealed_tick > u64::from(tick_rate / 2) {
            self.finish_record();
        }
        if self.frames.is_empty()
            && self.framed_tick >= self.next_keyframe.tick
            && self.offset() >= self.next_keyframe.offset
        {
            self.write_keyframe(tick_rate);
        }
    }

    fn wait(&mut self, tick: u64) {
        if !self.is_ended && self.tick_rate.is_some() && tick > self.writer.tick {
            self.silent_until = tick;
            self.close_frame();
            self.finish_record();
        }
    }

    fn change(&mut self, change: WorldChange<'_>) {
        if self.is_ended {
            return;
        }
        self.writer.push(change);
        if self.writer.world.is_too_large() {
            self.failure = Some("the recording has ended: the world takes over 512 MiB");
        } else if self.waiting.len() + self.writer.bytes() > MAX_WAITING_BYTES {
            self.failure = Some("the recording has ended: 128 MiB were waiting to be written");
        } else {
            return;
        }
        self.end();
    }

    fn end(&mut self) {
        if std::mem::replace(&mut self.is_ended, true) {
            return;
        }
        if self.tick_rate.is_none() {
            self.start(0, DEFAULT_TICK_RATE);
        }
        self.close_frame();
        self.finish_record();
        self.index.last_tick = self.writer.tick.max(self.silent_until);
        self.index.write(self.offset(), &mut self.waiting);
        self.writer = ChangeWriter::new(Arc::clone(&self.writer.world.version));
    }
}
