//! Encodes each record's body once a tick, however many peers share its baseline.

use sendtable_schema::Audience;

use crate::replication::EntitySlot;
use crate::replication::StateVersion;
use crate::replication::format::v2::trained::CoderScratch;
use crate::replication::format::{
    BaselineRef, BitBuffer, FrameHeader, RecordHead, References, SnapshotSyntax,
};
use crate::replication::server::history::EntityHistory;
use crate::replication::server::snapshot::SnapshotStore;

/// How many bodies are kept for one history. Peers differ by round trip and by what they lost.
const DELTAS_PER_HISTORY: usize = 16;

/// A record's body, as bits in [`DeltaCache::bits`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct EncodedDelta {
    /// The distances of its references, or all ones for a whole state. Zero is vacant.
    key: u32,
    start: u32,
    pub bits: u32,
    /// The age of the state after the baseline, if no other lies between the references.
    next_age: Option<u8>,
}

impl EncodedDelta {
    /// Its head in a frame, given the tick of its state.
    #[inline(always)]
    pub fn head<S: SnapshotSyntax>(
        self,
        tick: u64,
        baseline: BaselineRef,
        header: FrameHeader,
        context: &S::RecordContext,
    ) -> RecordHead {
        // The client may hold any state that was ever sent, so there must be no other for it to pick.
        let lag = header.tick - header.implied_until();
        if tick == header.tick
            && lag <= baseline.back
            && self.next_age.is_some_and(|age| u64::from(age) < lag)
        {
            S::implied_head(context, baseline)
        } else {
            RecordHead::Delta { age: header.tick - tick, baseline }
        }
    }
}

#[derive(Debug, Default)]
pub(super) struct DeltaCache {
    /// By audience and slot, where that history's bodies end in `deltas`, or zero.
    ends: [Vec<u32>; 3],
    /// The places in `ends` that are not zero.
    used: Vec<(Audience, EntitySlot)>,
    deltas: Vec<EncodedDelta>,
    bits: BitBuffer,
    scratch: CoderScratch,
}

impl DeltaCache {
    pub fn clear(&mut self) {
        self.used
            .drain(..)
            .for_each(|(audience, slot)| self.ends[audience as usize][slot.index()] = 0);
        self.deltas.clear();
        self.bits.clear();
    }

    /// Makes room for one history's bodies, and returns where they end.
    #[inline(never)]
    fn add(&mut self, audience: Audience, slot: EntitySlot) -> usize {
        let ends = &mut self.ends[audience as usize];
        ends.resize(ends.len().max(slot.index() + 1), 0);
        self.deltas.extend_from_slice(&[EncodedDelta::default(); DELTAS_PER_HISTORY]);
        ends[slot.index()] = self.deltas.len() as u32;
        self.used.push((audience, slot));
        self.deltas.len()
    }

    /// The newest state of `history`, which is the one in `snapshots` for `slot` and `audience`.
    #[inline(always)]
    pub fn encoded<S: SnapshotSyntax>(
        &mut self,
        snapshots: &SnapshotStore,
        slot: EntitySlot,
        audience: Audience,
        history: &EntityHistory,
        baseline: BaselineRef,
    ) -> EncodedDelta {
        let end = match self.ends[audience as usize].get(slot.index()) {
            Some(&end @ 1..) => end as usize,
            _ => self.add(audience, slot),
        };
        let start = end - DELTAS_PER_HISTORY;
        let found = self.deltas[start + home(baseline) % DELTAS_PER_HISTORY];
        if found.key == key(baseline) {
            return found;
        }
        self.probe::<S>(start, &snapshots.version, history, baseline)
    }

    #[inline(always)]
    pub fn append(&self, delta: EncodedDelta, writer: &mut BitBuffer) {
        writer.append(&self.bits, delta.start as usize, delta.bits as usize);
    }

    #[inline(never)]
    fn probe<S: SnapshotSyntax>(
        &mut self,
        start: usize,
        version: &StateVersion,
        history: &EntityHistory,
        baseline: BaselineRef,
    ) -> EncodedDelta {
        let (home, key) = (home(baseline), key(baseline));
        let places = (home..home + 4).map(|place| start + place % DELTAS_PER_HISTORY);
        let mut places = places.filter(|&place| [key, 0].contains(&self.deltas[place].key));
        let place = places.next().unwrap_or(start + home % DELTAS_PER_HISTORY);
        if self.deltas[place].key != key {
            let start = self.bits.align();
            encode::<S>(version, history, baseline, &mut self.scratch, &mut self.bits);
            let bits = (self.bits.position() - 8 * start) as u32;
            self.deltas[place] = EncodedDelta {
                key,
                start: start as u32,
                bits,
                next_age: next_age(history, baseline),
            };
        }
        self.deltas[place]
    }
}

/// Only a history's oldest state can be further back than 16 bits hold.
#[inline(always)]
fn key(BaselineRef { back, gaps }: BaselineRef) -> u32 {
    if back == 0 {
        u32::MAX
    } else {
        (back.min(0xffff) as u32) << 16 | u32::from(u16::from_le_bytes(gaps))
    }
}

/// Where the search among one history's bodies begins.
#[inline(always)]
fn home(BaselineRef { back, gaps }: BaselineRef) -> usize {
    back as usize + 5 * usize::from(gaps[0]) + 11 * usize::from(gaps[1])
}

fn next_age(history: &EntityHistory, baseline: BaselineRef) -> Option<u8> {
    let (states, tick) = (&history.states, history.newest - baseline.back);
    let next = states.count_until(tick);
    let oldest = states.tick(next.checked_sub(1 + usize::from(baseline.priors()))?)?;
    let age = u8::try_from(history.newest - states.tick(next)?).ok();
    age.filter(|_| tick - oldest == u64::from(baseline.gaps[0] + baseline.gaps[1]))
}

fn encode<S: SnapshotSyntax>(
    version: &StateVersion,
    history: &EntityHistory,
    baseline: BaselineRef,
    scratch: &mut CoderScratch,
    writer: &mut BitBuffer,
) {
    const HELD: &str = "a record refers only to states in the history";
    let (layout, state) =
        (&version.class(history.kind).layout, history.states.at(history.newest).expect(HELD));
    let references = (baseline.back > 0)
        .then(|| References::find(&history.states, history.newest, baseline).expect(HELD));
    match references.zip(version.coder(history.kind, S::FORMAT)) {
        Some((references, coder)) => coder.write(layout, state, references, scratch, writer),
        None => S::write_state(layout, state, references.map(References::baseline), writer),
    }
}
