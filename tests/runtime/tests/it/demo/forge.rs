//! Writes demos of `Vast` that no recorder would, from docs/wire/demo.md.

use sendtable::{Server, ServerConfig};

use crate::support::protocols::vast::Vast;

pub const FRAMES: u8 = 2;
pub const KEYFRAME: u8 = 3;

/// A demo's start, up to the end of its header. Its first tick is 1.
pub fn header() -> Vec<u8> {
    let mut server = Server::<Vast>::new(ServerConfig::default()).unwrap();
    let mut demo = server.record(Vec::new()).finish().unwrap();
    let len = u32::from_le_bytes(demo[17..21].try_into().unwrap());
    demo.truncate(16 + 21 + len as usize);
    demo
}

pub fn record(kind: u8, tick: u64, body: &[u8]) -> Vec<u8> {
    let head = [&[kind], &(body.len() as u32).to_le_bytes()[..], &tick.to_le_bytes()].concat();
    [&head, body].map(|part| [part, &crc32c::crc32c(part).to_le_bytes()].concat()).concat()
}

/// A whole demo, with one frame for each tick.
pub fn demo(frames: &[Frame]) -> Vec<u8> {
    let records = (1..).zip(frames).map(|(tick, frame)| frame.record(tick));
    finished([header()].into_iter().chain(records).flatten().collect(), frames.len() as u64)
}

pub fn finished(mut demo: Vec<u8>, tick: u64) -> Vec<u8> {
    let index = demo.len() as u64;
    demo.extend([record(4, tick, &[]), record(5, tick, &index.to_le_bytes())].concat());
    demo
}

#[derive(Clone, Default)]
pub struct Frame(Vec<bool>);

impl Frame {
    /// A level whose tables are complete.
    pub fn level(self) -> Self {
        self.number(8, 0).number(1, 2).number(0, 4).number(9, 0)
    }

    /// A new entry without text or data.
    pub fn entry(self, index: u64) -> Self {
        self.number(6, 0).number(0, 2).number(index, 6).number(0, 0).number(0, 4).number(0, 4)
    }

    /// A message of no bytes.
    pub fn message(self) -> Self {
        self.number(2, 0).number(0, 4)
    }

    /// A `Dot` that many slots after the frame's last.
    pub fn spawn(self, gap: u64, size: u64) -> Self {
        let head = self.number(3, 0).number(gap, 1).number(0, 0).number(0, 2).bits(1, 16);
        head.bits(0, 2).bits(size, 8).bits(0, 5)
    }

    /// The second state of the `Dot` in slot 0.
    pub fn resize(self, size: u64) -> Self {
        self.number(0, 0).number(0, 1).number(0, 0).bits(0b1111, 5).bits(size, 8).bits(0, 1)
    }

    /// The record that holds it. It follows one of the tick before, or the header.
    pub fn record(&self, tick: u64) -> Vec<u8> {
        let bits = self.clone().number(1, 0).0;
        let byte =
            |bits: &[bool]| bits.iter().rev().fold(0, |byte, &bit| byte << 1 | u8::from(bit));
        let body: Vec<_> =
            [u8::from(tick > 1)].into_iter().chain(bits.chunks(8).map(byte)).collect();
        record(FRAMES, tick, &body)
    }

    fn bits(mut self, value: u64, count: u32) -> Self {
        self.0.extend((0..count).map(|bit| value >> bit & 1 == 1));
        self
    }

    fn number(self, value: u64, order: u32) -> Self {
        match (u64::BITS - value.leading_zeros()).saturating_sub(order) {
            0 => self.bits(1, 1).bits(value, order),
            zeros => self.bits(0, zeros).bits(1, 1).bits(value, order + zeros - 1),
        }
    }
}
