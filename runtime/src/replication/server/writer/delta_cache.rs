//! Encodes each record's body once a tick, however many peers share its baseline.

use crate::replication::class::EntityClass;
use crate::replication::format::{Baseline, Motion};
use crate::replication::server::snapshot::EntityHistory;

use crate::replication::format::BitBuffer;

/// How many bodies are kept for one track. Peers differ by round trip and by what they lost.
const SHELF_BODIES: usize = 16;

/// Where a track's bodies are listed, during one tick.
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::replication) struct CacheSlot {
    tick: u64,
    start: usize,
}

/// Bits in [`DeltaCache::bits`].
#[derive(Clone, Copy, Debug, Default)]
pub(in crate::replication) struct EncodedDelta {
    /// The baseline's distance and its prior's, or all ones for a whole state. Zero is vacant.
    key: u64,
    start: u32,
    pub bits: u32,
}

#[derive(Debug, Default)]
pub(in crate::replication) struct DeltaCache {
    tick: u64,
    bodies: Vec<EncodedDelta>,
    bits: BitBuffer,
}

impl DeltaCache {
    pub fn start_tick(&mut self, tick: u64) {
        self.tick = tick;
        self.bodies.clear();
        self.bits.clear();
    }

    /// The track's newest state against the one `back` ticks earlier and the one `gap` before
    /// that, or whole if `back` is zero.
    #[inline(always)]
    pub fn body(
        &mut self,
        history: &mut EntityHistory,
        classes: &[EntityClass],
        back: u64,
        gap: u8,
    ) -> EncodedDelta {
        if history.shelf.tick != self.tick {
            history.shelf = CacheSlot { tick: self.tick, start: self.bodies.len() };
            self.bodies.extend_from_slice(&[EncodedDelta::default(); SHELF_BODIES]);
        }
        let key = if back == 0 { u64::MAX } else { back << 8 | u64::from(gap) };
        let home = back as usize + 5 * usize::from(gap);
        let place = history.shelf.start + home % SHELF_BODIES;
        if self.bodies[place].key == key {
            return self.bodies[place];
        }
        self.probe(history, &classes[history.kind], home, key)
    }

    #[inline(always)]
    pub fn append(&self, body: EncodedDelta, writer: &mut BitBuffer) {
        writer.append(&self.bits, body.start as usize, body.bits as usize);
    }

    #[inline(never)]
    fn probe(
        &mut self,
        history: &EntityHistory,
        class: &EntityClass,
        home: usize,
        key: u64,
    ) -> EncodedDelta {
        let places = (home..home + 4).map(|place| history.shelf.start + place % SHELF_BODIES);
        let mut places = places.filter(|&place| [key, 0].contains(&self.bodies[place].key));
        let place = places.next().unwrap_or(history.shelf.start + home % SHELF_BODIES);
        if self.bodies[place].key != key {
            let start = self.bits.align();
            encode(history, class, key, &mut self.bits);
            let bits = (self.bits.position() - 8 * start) as u32;
            self.bodies[place] = EncodedDelta { key, start: start as u32, bits };
        }
        self.bodies[place]
    }
}

fn encode(history: &EntityHistory, class: &EntityClass, key: u64, writer: &mut BitBuffer) {
    let at = |tick| history.states.at(tick).expect("a record refers only to states in the history");
    if key == u64::MAX {
        return class.layout.write_whole(at(history.newest), writer);
    }
    let (back, gap) = (key >> 8, key as u8);
    let mut baseline = Baseline::still(at(history.newest - back));
    if gap > 0 {
        baseline.prior = at(history.newest - back - u64::from(gap));
        baseline.motion = Motion::new(back, gap);
    }
    class.layout.write_delta(at(history.newest), baseline, writer);
}
