//! The world as a stream of changes has left it. Writer and reader each keep one, as the baseline
//! of what follows.

use std::sync::Arc;

use crate::EntityId;
use crate::replication::{Baseline, Change, Dialect, Level, Motion, Tables};

/// The most memory that a world may take.
const MAX_BYTES: usize = 512 << 20;

/// The furthest that a state lies before the next and still says how the entity moves.
const MAX_GAP_TICKS: u64 = 32;

pub(crate) struct Body {
    pub id: EntityId,
    pub kind: usize,
    pub tick: u64,
    pub state: Vec<u64>,
    /// The state from `gap_ticks` before, unless that is zero.
    prior: Vec<u64>,
    gap_ticks: u8,
}

impl Body {
    /// What the state of a later tick is coded against.
    pub(super) fn baseline(&self, tick: u64) -> Baseline<'_> {
        if self.gap_ticks == 0 {
            return Baseline::still(&self.state);
        }
        let motion = Motion::new(tick - self.tick, self.gap_ticks);
        Baseline { state: &self.state, prior: &self.prior, motion }
    }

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

pub(crate) struct World {
    pub dialect: Arc<Dialect>,
    pub tables: Tables,
    pub stage: Stage,
    bodies: Vec<Option<Box<Body>>>,
    body_bytes: usize,
    table_bytes: usize,
}

impl World {
    pub fn new(dialect: Arc<Dialect>) -> Self {
        let tables = Tables::new(Arc::clone(&dialect.schema));
        let (stage, bodies) = (Stage::NoLevel, Vec::new());
        Self { dialect, tables, stage, bodies, body_bytes: 0, table_bytes: 0 }
    }

    pub fn body(&self, slot: u32) -> Option<&Body> {
        self.bodies.get(slot as usize)?.as_deref()
    }

    pub fn is_too_large(&self) -> bool {
        self.body_bytes + self.table_bytes > MAX_BYTES
    }

    /// A state is either its slot's first or a later one of the same entity.
    pub(super) fn apply(&mut self, change: Change<'_>) {
        match change {
            Change::Level { number, name } => {
                self.tables.start_level(Level { number, name: name.into() });
                self.bodies.clear();
                (self.stage, self.body_bytes) = (Stage::Announced, 0);
                self.table_bytes = self.tables.bytes();
            }
            Change::Loaded => self.stage = Stage::Loaded,
            Change::Synced => self.stage = Stage::Synced,
            Change::Entry { table, index, tick, text, data } => {
                self.tables.put(table, index, text, data, tick);
                self.table_bytes = self.tables.bytes();
            }
            Change::State { id, kind, tick, copy } => self.put(id, kind, tick, copy),
            Change::Removed { slot, .. } => {
                let body = self.bodies.get_mut(slot as usize).and_then(Option::take);
                self.body_bytes -= body.map_or(0, |body| body.bytes());
            }
            Change::Message(_) => {}
        }
    }

    /// Forgets what a keyframe does not hold, so that reading on from one gives the same.
    pub(super) fn forget_motion(&mut self) {
        self.bodies.iter_mut().flatten().for_each(|body| body.gap_ticks = 0);
    }

    /// Tells the changes that make this world out of an empty one.
    pub fn describe(&self, tell: &mut dyn FnMut(Change<'_>)) {
        if self.stage == Stage::NoLevel {
            return;
        }
        self.tables.describe(tell);
        if self.stage >= Stage::Loaded {
            tell(Change::Loaded);
        }
        for body in self.bodies.iter().flatten() {
            tell(Change::State {
                id: body.id,
                kind: body.kind,
                tick: body.tick,
                copy: &body.state,
            });
        }
        if self.stage == Stage::Synced {
            tell(Change::Synced);
        }
    }

    fn put(&mut self, id: EntityId, kind: usize, tick: u64, copy: &[u64]) {
        let slot = id.slot() as usize;
        if self.bodies.len() <= slot {
            self.bodies.resize_with(slot + 1, || None);
        }
        let place = &mut self.bodies[slot];
        self.body_bytes -= place.as_deref().map_or(0, Body::bytes);
        let body = place.get_or_insert_with(|| {
            Box::new(Body { id, kind, tick, state: Vec::new(), prior: Vec::new(), gap_ticks: 0 })
        });
        std::mem::swap(&mut body.state, &mut body.prior);
        copy.clone_into(&mut body.state);
        let gap_ticks = tick - std::mem::replace(&mut body.tick, tick);
        body.gap_ticks = if gap_ticks <= MAX_GAP_TICKS { gap_ticks as u8 } else { 0 };
        self.body_bytes += body.bytes();
    }
}
