//! Draws from demos the deltas that a server would have coded, for clients near and far.

use std::collections::BTreeMap;
use std::io::{Read, Seek};
use std::sync::Arc;

use sendtable_schema::coder_model::MAX_CELLS;
use sendtable_schema::{Record, Versions};

use crate::demo::{DemoError, DemoReader, translation};
use crate::replication::v1::write_sequences;
use crate::replication::{
    BaselineRef, BitBuffer, EntitySlot, Recipient, References, Scratch, StateHistory, StateLayout,
    StateVersion, WireKind, WorldChange,
};

/// Each state is drawn as if its acks came at once, and with two of these delays, in 60ths of a second.
/// A model that has seen one delay alone does badly at the others.
const DELAYS: [u64; 14] = [1, 2, 3, 4, 5, 6, 6, 7, 8, 9, 11, 15, 21, 30];
/// One in this many deltas has lost its prior.
const LOSS_ODDS: u32 = 40;
const KEPT_STATES: usize = 72;
const MAX_SAMPLES: usize = 40_000;
/// The most cells in the samples of one kind, which bounds the time that it takes.
const MAX_SAMPLED_CELLS: usize = 32 * MAX_SAMPLES;
/// The most memory for the samples, and again for the recent states of entities.
const MAX_BYTES: usize = 256 << 20;

/// A uniform sample of the deltas in any number of demos, in a protocol's current version.
pub struct Samples {
    versions: Arc<Versions>,
    version: StateVersion,
    kinds: Vec<Reservoir>,
    random: fastrand::Rng,
}

struct Reservoir {
    samples: Vec<Sample>,
    capacity: usize,
    seen: usize,
}

/// One delta.
pub(super) struct Sample {
    at: BaselineRef,
    /// The new state, the baseline and the priors, each with its sequences emptied.
    words: Box<[u64]>,
    /// What those cost, with either coder.
    pub sequence_bits: usize,
    /// Whether its baseline is the state just before. Each state has one such sample.
    pub is_prompt: bool,
    pub is_held_out: bool,
}

impl Sample {
    pub fn state(&self) -> &[u64] {
        &self.words[..self.words.len() / 4]
    }

    pub fn references(&self) -> References<'_> {
        let len = self.words.len() / 4;
        References { at: self.at, states: [1, 2, 3].map(|place| &self.words[place * len..][..len]) }
    }
}

/// The recent states of the entities in one demo.
#[derive(Default)]
struct RecentStates {
    histories: BTreeMap<EntitySlot, StateHistory>,
    bytes: usize,
}

impl RecentStates {
    fn end(&mut self, slot: EntitySlot) {
        self.bytes -= self.histories.remove(&slot).map_or(0, |history| history.bytes());
    }
}

impl Samples {
    /// No samples yet.
    pub fn new(versions: Arc<Versions>) -> Result<Self, crate::ProtocolError> {
        let version = StateVersion::new(versions.current())?;
        let reservoir = |layout: &StateLayout| {
            let bytes =
                version.classes.len() * (size_of::<Sample>() + 4 * size_of_val(layout.zero()));
            let capacity =
                MAX_SAMPLES.min(MAX_SAMPLED_CELLS / layout.cells.len()).min(MAX_BYTES / bytes);
            Reservoir {
                samples: Vec::new(),
                capacity: if layout.cells.len() < MAX_CELLS { capacity } else { 0 },
                seen: 0,
            }
        };
        let kinds = version.classes.iter().map(|class| reservoir(&class.layout)).collect();
        Ok(Self { versions, version, kinds, random: fastrand::Rng::with_seed(0) })
    }

    /// Draws from a demo of this version or an earlier one, up to any error in it. `progress` is told
    /// how much of the file has been read, and its length.
    pub fn add_demo(
        &mut self,
        source: impl Read + Seek,
        progress: &mut dyn FnMut(u64, u64),
    ) -> Result<(), DemoError> {
        let mut reader = DemoReader::open(source, |schema| translation(&self.versions, schema))?;
        let (first, last, tick_rate) =
            (reader.info.first_tick.0, reader.info.last_tick.0, reader.info.tick_rate);
        let (mut recent, mut scratch, mut bytes, mut words) =
            (RecentStates::default(), Scratch::default(), Vec::new(), Vec::new());
        while reader
            .step(u64::MAX, &mut |change, _, world| match change {
                WorldChange::State { id, kind: recorded, tick, state, .. } => {
                    let Some(kind) =
                        world.version.current_kind(recorded).map(|kind| kind.untranslated())
                    else {
                        return;
                    };
                    let class = self.version.class(kind);
                    if world
                        .version
                        .upgrade_entity(recorded, state, &mut scratch, &mut bytes)
                        .is_some()
                        && class.layout.flatten(&bytes, &mut words).is_ok()
                    {
                        class.copy_flags(world.version.class(recorded), state, &mut words);
                        let time = StateTime {
                            tick,
                            tick_rate,
                            is_held_out: tick > last - last.saturating_sub(first) / 5,
                        };
                        self.add_state(&mut recent, EntitySlot::of(id), kind, &mut words, time);
                    }
                }
                WorldChange::Removed { slot, .. } => recent.end(slot),
                WorldChange::Level { .. } => recent = RecentStates::default(),
                _ => {}
            })?
            .is_some()
        {
            let (read, len) = reader.progress();
            progress(read, len);
        }
        Ok(())
    }

    /// For each entity, in order, how many samples there are, or `None` if it has too many cells.
    pub fn counts(&self) -> impl Iterator<Item = Option<usize>> {
        self.kinds.iter().map(|kind| (kind.capacity > 0).then_some(kind.samples.len()))
    }

    pub(super) fn version(&self) -> &StateVersion {
        &self.version
    }

    pub(super) fn kinds(&self) -> impl Iterator<Item = (&Record, &StateLayout, &[Sample])> {
        let kinds = self.version.schema.entities.iter().zip(&self.version.classes).zip(&self.kinds);
        kinds.map(|((entity, class), kind)| (&**entity, &class.layout, &kind.samples[..]))
    }

    fn add_state(
        &mut self,
        recent: &mut RecentStates,
        slot: EntitySlot,
        kind: WireKind,
        state: &mut [u64],
        time: StateTime,
    ) {
        if recent.bytes > MAX_BYTES {
            *recent = RecentStates::default();
        }
        let (class, history) =
            (self.version.class(kind), recent.histories.entry(slot).or_default());
        // A server's demo has neither the flag nor the check that its peers' states have.
        if let Some((tick, last)) = history.newest()
            && (tick >= time.tick || !class.follow(state, last, time.tick - tick))
        {
            return;
        }
        recent.bytes -= history.bytes();
        history.insert(time.tick, state);
        if history.len() > KEPT_STATES {
            history.forget_oldest();
        }
        recent.bytes += history.bytes();

        let [first, second] =
            [(); 2].map(|()| DELAYS[self.random.u32(..DELAYS.len() as u32) as usize]);
        let mut last_count = 0;
        for delay in [0, first.min(second), first.max(second)] {
            let horizon = time.tick.saturating_sub(1 + delay * u64::from(time.tick_rate) / 60);
            let count = history.count_until(horizon);
            if std::mem::replace(&mut last_count, count) != count {
                self.draw(history, kind, count, time);
            }
        }
    }

    /// Perhaps keeps the delta of a history's newest state for a client that has acked `count`.
    fn draw(
        &mut self,
        history: &StateHistory,
        kind: WireKind,
        count: usize,
        time: StateTime,
    ) -> Option<()> {
        let (class, reservoir) = (self.version.class(kind), &mut self.kinds[kind.index()]);
        let baseline = history.tick(count.checked_sub(1)?)?;
        reservoir.seen += 1;
        let place = if reservoir.samples.len() < reservoir.capacity {
            reservoir.samples.len()
        } else {
            self.random.u64(..reservoir.seen as u64) as usize
        };
        if place >= reservoir.capacity {
            return None;
        }

        let (back, skipped) =
            (time.tick - baseline, usize::from(self.random.u32(..LOSS_ODDS) == 0));
        let distance = |prior: usize| {
            let ticks = baseline - history.tick(count.checked_sub(1 + skipped + prior)?)?;
            u8::try_from(ticks).ok().filter(|&ticks| {
                ticks <= BaselineRef::MAX_GAP && back <= BaselineRef::MAX_MOTION_TICKS
            })
        };
        let first = distance(1).unwrap_or(0);
        let at = BaselineRef { back, gaps: [first, distance(2).map_or(0, |ticks| ticks - first)] };
        let [baseline, prior, second] = References::find(history, time.tick, at)?.states;

        // Far more is sent to others than to an entity's owner and its team.
        let recipient =
            [Recipient::Owner, Recipient::Team].get(self.random.u32(..8) as usize).copied();
        let mut states = [history.newest()?.1, baseline, prior, second].map(|state| {
            let mut words = Vec::new();
            class.state_for(recipient.unwrap_or(Recipient::Other), state, &mut words);
            words
        });
        if states[0] == states[1] {
            return None;
        }
        let (layout, mut sequences) = (&class.layout, BitBuffer::default());
        if !layout.sequences.is_empty() {
            let references = References { at, states: [&states[1], &states[2], &states[3]] };
            write_sequences(layout, &states[0], references.baseline(), &mut sequences);
        }
        for state in &mut states {
            state.truncate(layout.words.len());
            state.resize(layout.zero().len(), 0);
        }
        let (is_prompt, sequence_bits) = (count + 1 == history.len(), sequences.position());
        let sample = Sample {
            at,
            words: states.concat().into(),
            sequence_bits,
            is_prompt,
            is_held_out: time.is_held_out,
        };
        match reservoir.samples.get_mut(place) {
            Some(old) => *old = sample,
            None => reservoir.samples.push(sample),
        }
        Some(())
    }
}

/// When a state was taken.
#[derive(Clone, Copy)]
struct StateTime {
    tick: u64,
    tick_rate: u32,
    is_held_out: bool,
}
