//! The world as a stream of changes has left it. Writer and reader each keep one, as the baseline
//! of what follows.

use std::sync::Arc;

use crate::EntityId;
use crate::replication::{Baseline, Level, Motion, Sparse, StateVersion, Tables, WorldChange};

/// The most memory that a world may take.
const MAX_BYTES: usize = 512 << 20;

/// The furthest that a state lies before the next and still says how the entity moves.
const MAX_GAP_TICKS: u64 = 32;

pub(crate) struct RecordedEntity {
    pub id: EntityId,
    pub kind: usize,
    pub tick: u64,
    pub state: Vec<u64>,
    /// The state from `gap_ticks` before, unless that is zero.
    prior: Vec<u64>,
    gap_ticks: u8,
    /// The world's count when the state came. After another keyframe, the prior is void.
    keyframes: u64,
}

impl RecordedEntity {
    fn bytes(&self) -> usize {
        size_of::<Self>() + 8 * (self.state.capacity() + self.prior.capacity())
    }
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Stage {
    NoLevel,
    Announced,
    Loaded,
    Synced,
}

pub(crate) struct RecordedWorld {
    pub version: Arc<StateVersion>,
    pub tables: Tables,
    pub stage: Stage,
    bodies: Sparse<Option<Box<RecordedEntity>>>,
    body_bytes: usize,
    table_bytes: usize,
    /// How many have gone by.
    keyframes: u64,
}

impl RecordedWorld {
    pub fn new(version: Arc<StateVersion>) -> Self {
        let tables = Tables::new(Arc::clone(&version.schema));
        let (stage, bodies) = (Stage::NoLevel, Sparse::default());
        Self { version, tables, stage, bodies, body_bytes: 0, table_bytes: 0, keyframes: 0 }
    }

    pub fn body(&self, slot: u32) -> Option<&RecordedEntity> {
        self.bodies.get(slot as usize)?.as_deref()
    }

    /// What a body's state of a later tick is coded against.
    pub(super) fn baseline<'a>(&self, body: &'a RecordedEntity, tick: u64) -> Baseline<'a> {
        if body.gap_ticks == 0 || body.keyframes != self.keyframes {
            return Baseline::still(&body.state);
        }
        let motion = Motion::new(tick - body.tick, body.gap_ticks);
        Baseline { state: &body.state, prior: &body.prior, motion }
    }

    pub fn is_too_large(&self) -> bool {
        self.body_bytes + self.table_bytes > MAX_BYTES
    }

    /// A state is either its slot's first or a later one of the same entity.
    pub(super) fn apply(&mut self, change: WorldChange<'_>) {
        match change {
            WorldChange::Level { number, name } => {
                self.tables.start_level(Level { number, name: name.into() });
                self.bodies = Sparse::default();
                (self.stage, self.body_bytes) = (Stage::Announced, 0);
                self.table_bytes = self.tables.bytes();
            }
            WorldChange::Loaded => self.stage = Stage::Loaded,
            WorldChange::Synced => self.stage = Stage::Synced,
            WorldChange::Entry { table, index, tick, text, data } => {
                self.tables.put(table, index, text, data, tick);
                self.table_bytes = self.tables.bytes();
            }
            WorldChange::State { id, kind, tick, state } => self.put(id, kind, tick, state),
            WorldChange::Removed { slot, .. } => {
                let body = self.bodies.get_mut(slot as usize).and_then(Option::take);
                self.body_bytes -= body.map_or(0, |body| body.bytes());
            }
            WorldChange::Message(_) => {}
        }
    }

    /// Forgets what a keyframe does not hold, so that reading on from one gives the same.
    pub(super) fn forget_motion(&mut self) {
        self.keyframes += 1;
    }

    /// Tells the changes that make this world out of an empty one.
    pub fn describe(&self, notify: &mut dyn FnMut(WorldChange<'_>)) {
        if self.stage == Stage::NoLevel {
            return;
        }
        self.tables.describe(notify);
        if self.stage >= Stage::Loaded {
            notify(WorldChange::Loaded);
        }
        for body in self.bodies.iter().filter_map(|(_, body)| body.as_deref()) {
            notify(WorldChange::State {
                id: body.id,
                kind: body.kind,
                tick: body.tick,
                state: &body.state,
            });
        }
        if self.stage == Stage::Synced {
            notify(WorldChange::Synced);
        }
    }

    fn put(&mut self, id: EntityId, kind: usize, tick: u64, state: &[u64]) {
        let place = self.bodies.make(id.slot() as usize);
        self.body_bytes -= place.as_deref().map_or(0, RecordedEntity::bytes);
        let body = place.get_or_insert_with(|| {
            let (state, prior) = Default::default();
            Box::new(RecordedEntity { id, kind, tick, state, prior, gap_ticks: 0, keyframes: 0 })
        });
        std::mem::swap(&mut body.state, &mut body.prior);
        state.clone_into(&mut body.state);
        let gap_ticks = tick - std::mem::replace(&mut body.tick, tick);
        body.gap_ticks = if gap_ticks <= MAX_GAP_TICKS { gap_ticks as u8 } else { 0 };
        body.keyframes = self.keyframes;
        self.body_bytes += body.bytes();
    }
}
