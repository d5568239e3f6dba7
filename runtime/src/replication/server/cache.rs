//! Encodes each record's body once a tick, however many peers share its baseline.

use super::snapshot::Track;
use crate::replication::class::Shape;
use crate::replication::state::{Baseline, Motion};
use crate::replication::wire::Writer;

/// How many bodies are kept for one track. Peers differ by round trip and by what they lost.
const SHELF_BODIES: usize = 16;

/// Where a track's bodies are listed, during one tick.
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Shelf {
    tick: u64,
    start: usize,
}

/// Bits in [`Cache::bits`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct Body {
    /// The baseline's distance and its prior's, or all ones for a whole state. Zero is vacant.
    key: u64,
    start: u32,
    pub bits: u32,
}

#[derive(Debug, Default)]
pub(super) struct Cache {
    tick: u64,
    bodies: Vec<Body>,
    bits: Writer,
}

impl Cache {
    pub fn start_tick(&mut self, tick: u64) {
        self.tick = tick;
        self.bodies.clear();
        self.bits.clear();
    }

    /// The track's newest state against the one `back` ticks earlier and the one `gap` before
    /// that, or whole if `back` is zero.
    #[inline(always)]
    pub fn body(&mut self, track: &mut Track, shapes: &[Shape], back: u64, gap: u8) -> Body {
        if track.shelf.tick != self.tick {
            track.shelf = Shelf { tick: self.tick, start: self.bodies.len() };
            self.bodies.extend_from_slice(&[Body::default(); SHELF_BODIES]);
        }
        let key = if back == 0 { u64::MAX } else { back << 8 | u64::from(gap) };
        let home = back as usize + 5 * usize::from(gap);
        let place = track.shelf.start + home % SHELF_BODIES;
        if self.bodies[place].key == key {
            return self.bodies[place];
        }
        self.probe(track, &shapes[track.kind], home, key)
    }

    #[inline(always)]
    pub fn append(&self, body: Body, writer: &mut Writer) {
        writer.append(&self.bits, body.start as usize, body.bits as usize);
    }

    #[inline(never)]
    fn probe(&mut self, track: &Track, shape: &Shape, home: usize, key: u64) -> Body {
        let places = (home..home + 4).map(|place| track.shelf.start + place % SHELF_BODIES);
        let mut places = places.filter(|&place| [key, 0].contains(&self.bodies[place].key));
        let place = places.next().unwrap_or(track.shelf.start + home % SHELF_BODIES);
        if self.bodies[place].key != key {
            let start = self.bits.align();
            encode(track, shape, key, &mut self.bits);
            let bits = (self.bits.position() - 8 * start) as u32;
            self.bodies[place] = Body { key, start: start as u32, bits };
        }
        self.bodies[place]
    }
}

fn encode(track: &Track, shape: &Shape, key: u64, writer: &mut Writer) {
    let at = |tick| track.history.at(tick).expect("a record refers only to states in the history");
    if key == u64::MAX {
        return shape.layout.write_whole(at(track.newest), writer);
    }
    let (back, gap) = (key >> 8, key as u8);
    let mut baseline = Baseline::still(at(track.newest - back));
    if gap > 0 {
        baseline.prior = at(track.newest - back - u64::from(gap));
        baseline.motion = Motion::new(back, gap);
    }
    shape.layout.write_delta(at(track.newest), baseline, writer);
}
