//! Encodes each record's body once a tick, however many peers share its baseline.

use sendtable_schema::Audience;

use crate::replication::EntitySlot;
use crate::replication::format::{Baseline, BitBuffer, Motion, SnapshotSyntax};
use crate::replication::server::peer::ack::BaselineRef;
use crate::replication::server::snapshot::{EntityHistory, SnapshotStore};
use crate::replication::state::StateLayout;

/// How many bodies are kept for one history. Peers differ by round trip and by what they lost.
const DELTAS_PER_HISTORY: usize = 16;

/// A record's body, as bits in [`DeltaCache::bits`].
#[derive(Clone, Copy, Debug, Default)]
pub(super) struct EncodedDelta {
    /// The baseline's distance and its prior's, or all ones for a whole state. Zero is vacant.
    key: u64,
    start: u32,
    pub bits: u32,
}

#[derive(Debug, Default)]
pub(super) struct DeltaCache {
    /// By audience and slot, where that history's bodies end in `deltas`, or zero.
    ends: [Vec<u32>; 3],
    /// The places in `ends` that are not zero.
    used: Vec<(Audience, EntitySlot)>,
    deltas: Vec<EncodedDelta>,
    bits: BitBuffer,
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
        self.probe::<S>(start, &snapshots.version.class(history.kind).layout, history, baseline)
    }

    #[inline(always)]
    pub fn append(&self, delta: EncodedDelta, writer: &mut BitBuffer) {
        writer.append(&self.bits, delta.start as usize, delta.bits as usize);
    }

    #[inline(never)]
    fn probe<S: SnapshotSyntax>(
        &mut self,
        start: usize,
        layout: &StateLayout,
        history: &EntityHistory,
        baseline: BaselineRef,
    ) -> EncodedDelta {
        let (home, key) = (home(baseline), key(baseline));
        let places = (home..home + 4).map(|place| start + place % DELTAS_PER_HISTORY);
        let mut places = places.filter(|&place| [key, 0].contains(&self.deltas[place].key));
        let place = places.next().unwrap_or(start + home % DELTAS_PER_HISTORY);
        if self.deltas[place].key != key {
            let start = self.bits.align();
            encode::<S>(layout, history, baseline, &mut self.bits);
            let bits = (self.bits.position() - 8 * start) as u32;
            self.deltas[place] = EncodedDelta { key, start: start as u32, bits };
        }
        self.deltas[place]
    }
}

#[inline(always)]
fn key(BaselineRef { back, gap }: BaselineRef) -> u64 {
    if back == 0 { u64::MAX } else { back << 8 | u64::from(gap) }
}

/// Where the search among one history's bodies begins.
#[inline(always)]
fn home(BaselineRef { back, gap }: BaselineRef) -> usize {
    back as usize + 5 * usize::from(gap)
}

fn encode<S: SnapshotSyntax>(
    layout: &StateLayout,
    history: &EntityHistory,
    BaselineRef { back, gap }: BaselineRef,
    writer: &mut BitBuffer,
) {
    let ago = |ticks| {
        let state = history.states.at(history.newest - ticks);
        state.expect("a record refers only to states in the history")
    };
    let baseline = (back > 0).then(|| match gap {
        0 => Baseline::still(ago(back)),
        _ => {
            let prior = ago(back + u64::from(gap));
            Baseline { state: ago(back), prior, motion: Motion::new(back, gap) }
        }
    });
    S::write_state(layout, ago(0), baseline, writer);
}
