//! What replication says on the wire, in whichever format.

use sendtable_schema::Timing;

use crate::replication::glide::Glide;
use crate::replication::state::StateHistory;
use crate::replication::view_time::{AckBits, ViewTime};
use crate::replication::{EntitySlot, SpawnGuess, WireKind, WireTable};

/// Whether snapshots come at their regular rate, so that a late one means trouble on the link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Pace {
    /// Nothing has changed since the snapshot before, and no more are promised.
    #[default]
    Idle,
    /// The first snapshot after a pause.
    Resumed,
    Flowing,
    /// From format 2 on: the frame comes between two snapshots, and lacks its tick's other changes.
    Between,
}

/// What a snapshot frame says before its entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FrameHeader {
    /// The last tick that the server had ended.
    pub tick: u64,
    /// The tick of the newest frame that the client has acked, or zero. Format 1 does not send it.
    pub horizon: u64,
    /// How long ago `tick` ended, in eighths of a tick. [`Self::LATE`] says nothing.
    pub phase: u8,
    pub pace: Pace,
    /// The low 16 bits of the last input that the game had taken by then. Present exactly if the
    /// protocol has an input.
    pub input: Option<u16>,
}

impl FrameHeader {
    pub const LATE: u8 = 15;

    /// The last tick from which a [`RecordHead::Implied`] takes its baseline.
    #[inline]
    pub fn implied_until(self) -> u64 {
        self.horizon.min(self.tick.saturating_sub(1))
    }
}

/// One table entry as of one tick.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct EntryUpdate {
    pub index: u32,
    /// When it was interned or its data last changed.
    pub tick: u64,
    /// Left out once the client has acked it.
    pub text: Option<String>,
    pub data: Vec<u8>,
}

impl EntryUpdate {
    /// An upper bound on its share of a table snapshot before compression.
    pub fn snapshot_bytes(&self) -> usize {
        self.text.as_ref().map_or(0, String::len) + self.data.len() + 24
    }
}

/// What an entity's record says before its state, if it has one.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecordHead {
    /// The state from `age` ticks before the frame, against earlier ones.
    Delta {
        age: u64,
        baseline: BaselineRef,
    },
    /// From format 2 on: the state of the frame's tick, against the client's newest up to
    /// [`FrameHeader::implied_until`] and this many of those that it holds before that.
    Implied {
        priors: u8,
    },
    /// The state from `age` ticks before the frame, with no baseline.
    Whole {
        age: u64,
        kind: WireKind,
        generation: u16,
    },
    /// The entity lives on out of sight.
    Hidden {
        generation: u16,
    },
    Despawned,
    /// From format 2 on: more about the entity whose state comes next.
    Notes(EntityNotes),
    /// From format 2 on: `Hidden` or `Despawned` with its tick, and perhaps a whole last state.
    Departed(Departure),
    /// From format 2 on: the state from `age` ticks before the frame is still the newest. Without
    /// an age, that is so of the newest that the client has acked.
    Unchanged {
        age: Option<u64>,
    },
}

/// What a client must know of an entity beside its states. No tick is later than the frame's.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct EntityNotes {
    /// The tick in which it came into sight.
    pub entered: Option<u64>,
    /// Whether two states follow: the one that it had then, and its newest.
    pub has_first_state: bool,
    /// The tick of its last teleport, if there have been too many for its states to count.
    pub teleport: Option<u64>,
    pub glide: Option<Glide>,
    /// What the client expected it as.
    pub guess: Option<SpawnGuess>,
    /// A change of its family: the slot of the new root, or none.
    pub family: Option<Option<EntitySlot>>,
}

/// How an entity left a client's sight. No tick is later than the frame's.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Departure {
    pub tick: u64,
    pub generation: u16,
    pub is_hidden: bool,
    /// The messages with a [`MessageStamp::serial`] below this come first.
    pub awaited: u64,
    /// The tick and the kind of the state that follows.
    pub last_state: Option<(u64, WireKind)>,
}

/// What follows a message that has a `timing`, from format 2 on.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct MessageStamp {
    pub timing: Timing,
    /// The tick as of which the client has the entities that the message names.
    pub tick: u64,
    /// Counts the stamped messages that are sure to arrive, over all channels.
    pub serial: Option<u64>,
}

/// How a client displays entities. Format 1 cannot say.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct DisplayMode {
    /// Whether it shows an entity only from the tick of its spawn to that of its removal.
    pub follows_ticks: bool,
    pub extrapolates: bool,
}

/// Where in an entity's history the states lie that a delta refers to.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct BaselineRef {
    /// The ticks from the new state back to the baseline. Zero if there is none.
    pub back: u64,
    /// The ticks from the baseline back to its prior, and from that to a second prior, which only a
    /// version with a model has. Zero where there is none.
    pub gaps: [u8; 2],
}

impl BaselineRef {
    /// The furthest that a prior lies before the state after it.
    pub const MAX_GAP: u8 = 32;
    /// Beyond this distance a baseline's motion says nothing about the present.
    pub const MAX_MOTION_TICKS: u64 = 128;

    #[inline]
    pub fn priors(self) -> u8 {
        u8::from(self.gaps[0] > 0) + u8::from(self.gaps[1] > 0)
    }
}

/// The states that a [`BaselineRef`] names.
#[derive(Clone, Copy, Debug)]
pub(crate) struct References<'a> {
    pub at: BaselineRef,
    /// The baseline and its priors. A missing one equals the one before.
    pub states: [&'a [u64]; 3],
}

impl<'a> References<'a> {
    /// Those of the state of `tick`, if `history` has them all.
    #[inline]
    pub fn find(history: &'a StateHistory, mut tick: u64, at: BaselineRef) -> Option<Self> {
        tick = tick.checked_sub(at.back)?;
        let mut states = [history.at(tick)?; 3];
        for (place, gap) in (1..).zip(at.gaps).filter(|&(_, gap)| gap > 0) {
            tick = tick.checked_sub(gap.into())?;
            states[place..].fill(history.at(tick)?);
        }
        Some(Self { at, states })
    }

    /// As much of them as the plain coder uses.
    #[inline]
    pub fn baseline(self) -> Baseline<'a> {
        match self.at.gaps[0] {
            0 => Baseline::still(self.states[0]),
            gap => Baseline {
                state: self.states[0],
                prior: self.states[1],
                motion: Motion::new(self.at.back, gap),
            },
        }
    }
}

/// The states that a delta refers to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Baseline<'a> {
    pub state: &'a [u64],
    /// An earlier state, which shows what was moving. Without one, this is `state`.
    pub prior: &'a [u64],
    pub motion: Motion,
}

impl<'a> Baseline<'a> {
    /// A baseline with no earlier state.
    pub fn still(state: &'a [u64]) -> Self {
        Self { state, prior: state, motion: Motion::STEADY }
    }
}

/// The time from the baseline to the new state over that from the prior to the baseline, in
/// 65,536ths.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Motion(pub(super) i64);

impl Motion {
    /// Equal intervals.
    pub const STEADY: Self = Self(1 << 16);

    /// `gap_ticks` is at least one.
    #[inline]
    pub fn new(ahead_ticks: u64, gap_ticks: u8) -> Self {
        Self((((ahead_ticks.min(0xffff) as u32) << 16) / u32::from(gap_ticks)).into())
    }
}

/// Which inputs a frame holds.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct InputHeader {
    /// The number before the first.
    pub before: u64,
    /// From 1 to [`INPUT_WINDOW`](super::INPUT_WINDOW).
    pub count: u64,
    /// Whether the first is coded against input `before`, which the server has acked.
    pub has_baseline: bool,
}

/// One input, and what the client was displaying when it made it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Input<'a> {
    pub view_time: ViewTime,
    pub state: &'a [u64],
}

impl<'a> Input<'a> {
    /// Both sides store an input as one block: the words of its view time, then its state.
    pub fn from_block(block: &'a [u64]) -> Self {
        let ack_bits = AckBits { end: block[1], holes: block[2] };
        Self { view_time: ViewTime { time: block[0], ack_bits }, state: &block[3..] }
    }

    /// The words that start a block.
    pub fn block_prefix(view_time: ViewTime) -> [u64; 3] {
        [view_time.time, view_time.ack_bits.end, view_time.ack_bits.holes]
    }
}

/// Begins an epoch of entities and tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LevelStart<'a> {
    pub number: u64,
    /// The tick at which this client was told. Frames from before it belong to older levels.
    pub tick: u64,
    pub tick_rate: u32,
    pub name: &'a str,
}

/// A message on one of replication's internal channels.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ControlMessage<'a> {
    Level(LevelStart<'a>),
    /// Many entries of one table.
    TableSnapshot {
        table: WireTable,
        compressed: &'a [u8],
    },
    /// The level's first snapshot of every table is complete.
    Loaded,
    /// A snapshot frame with one record that no packet could hold.
    ReliableUpdate(&'a [u8]),
    /// The client has acked every entity that it could see when it became ready.
    Synced,
    /// From the client: it wants the entities of this level.
    Ready {
        level: u64,
        display: DisplayMode,
    },
    /// From format 2 on: the ids of the messages that have a stamp, as pairs of bytes.
    StampedIds(&'a [u8]),
    /// From the client, from format 2 on: the first input that it made in this level.
    FirstInput {
        level: u64,
        number: u64,
    },
    /// From the client, from format 2 on: it expects this input to spawn something.
    SpawnGuessed {
        input: u64,
    },
    /// From format 2 on: the client has all that was spawned for inputs up to this one.
    SpawnsSettled {
        input: u64,
    },
}
