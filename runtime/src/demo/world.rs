//! The world as a stream of changes has left it. Writer and reader each keep one, as the baseline
//! of what follows.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use crate::EntityId;
use crate::replication::{
    Baseline, Blending, EntitySlot, Exposure, GroupId, Level, LevelStage, Motion, Row, Sparse,
    StateVersion, TableId, Tables, WireKind, WireTable, WorldChange,
};

/// The most memory that a world may take.
const MAX_BYTES: usize = 512 << 20;

/// The furthest that a state lies before the next and still says how the entity moves.
const MAX_GAP_TICKS: u64 = 32;

pub(crate) struct RecordedEntity {
    pub id: EntityId,
    pub kind: WireKind,
    pub tick: u64,
    pub state: Vec<u64>,
    glide_ticks: u8,
    family: Option<EntitySlot>,
    /// The state from `gap_ticks` before, unless that is zero.
    prior: Vec<u64>,
    gap_ticks: u8,
    /// The world's count when the state came. After another keyframe, the prior is void.
    keyframes: u64,
}

impl RecordedEntity {
    /// How the next state of a slot is reached, unless the demo says otherwise.
    pub fn usual_blending(entity: Option<&Self>) -> Blending {
        let (glide_ticks, family) = entity.map_or((0, None), |it| (it.glide_ticks, it.family));
        Blending { glide_ticks, is_teleport: false, family }
    }

    fn bytes(&self) -> usize {
        size_of::<Self>() + 8 * (self.state.capacity() + self.prior.capacity())
    }
}

pub(crate) struct RecordedWorld {
    pub version: Arc<StateVersion>,
    /// Those of `version`, which need not be the current one.
    tables: Tables,
    pub stage: LevelStage,
    entities: Sparse<Option<Box<RecordedEntity>>>,
    /// By slot, whatever entity it holds, or with none for the next message. None is the usual one.
    exposures: BTreeMap<Option<EntitySlot>, Exposure>,
    entity_bytes: usize,
    table_bytes: usize,
    /// The most ticks by which any entity so far has been displayed late.
    pub longest_glide: u8,
    /// How many have gone by.
    keyframes: u64,
}

impl RecordedWorld {
    pub fn new(version: Arc<StateVersion>) -> Self {
        let tables = Tables::new(Arc::clone(&version.schema));
        let (stage, entities) = (LevelStage::NoLevel, Sparse::default());
        Self {
            version,
            tables,
            stage,
            entities,
            exposures: BTreeMap::new(),
            entity_bytes: 0,
            table_bytes: 0,
            longest_glide: 0,
            keyframes: 0,
        }
    }

    pub fn entity(&self, slot: EntitySlot) -> Option<&RecordedEntity> {
        self.entities.get(slot.index())?.as_deref()
    }

    pub fn exposure(&self, slot: Option<EntitySlot>) -> &Exposure {
        self.exposures.get(&slot).unwrap_or(Exposure::PUBLIC)
    }

    /// The groups that its entities' exposures name, ascending.
    pub fn groups(&self) -> Vec<GroupId> {
        let in_use = self
            .exposures
            .iter()
            .filter(|(slot, _)| slot.is_some_and(|it| self.entity(it).is_some()));
        let named = in_use.flat_map(|(_, it)| it.exceptions.iter().chain(&it.team)).copied();
        named.collect::<BTreeSet<_>>().into_iter().collect()
    }

    pub fn entry(&self, table: WireTable, index: u32) -> Option<&Row> {
        self.tables.get(TableId(table.0).key(index))
    }

    /// What an entity's state of a later tick is coded against.
    pub(super) fn baseline<'a>(&self, entity: &'a RecordedEntity, tick: u64) -> Baseline<'a> {
        if entity.gap_ticks == 0 || entity.keyframes != self.keyframes {
            return Baseline::still(&entity.state);
        }
        let motion = Motion::new(tick - entity.tick, entity.gap_ticks);
        Baseline { state: &entity.state, prior: &entity.prior, motion }
    }

    pub fn is_too_large(&self) -> bool {
        self.entity_bytes + self.table_bytes > MAX_BYTES
    }

    /// A state is either its slot's first or a later one of the same entity.
    pub(super) fn apply(&mut self, change: WorldChange<'_>) {
        match change {
            WorldChange::Level { number, name } => {
                self.tables.start_level(Level { number, name: name.into() });
                (self.entities, self.exposures) = Default::default();
                (self.stage, self.entity_bytes) = (LevelStage::Announced, 0);
                self.table_bytes = self.tables.bytes();
            }
            WorldChange::Loaded => self.stage = LevelStage::Loaded,
            WorldChange::Synced => self.stage = LevelStage::Synced,
            WorldChange::Entry { table, index, tick, text, data } => {
                self.tables.put(TableId(table.0).key(index), text, data, tick);
                self.table_bytes = self.tables.bytes();
            }
            WorldChange::State { id, kind, tick, state, blending } => {
                self.longest_glide = self.longest_glide.max(blending.glide_ticks);
                let entity = self.put(id, kind, tick, state);
                (entity.glide_ticks, entity.family) = (blending.glide_ticks, blending.family);
            }
            WorldChange::Removed { slot, .. } => {
                let entity = self.entities.get_mut(slot.index()).and_then(Option::take);
                self.entity_bytes -= entity.map_or(0, |entity| entity.bytes());
            }
            WorldChange::Message(_) => self.expose(None, Exposure::PUBLIC),
            WorldChange::Exposure { slot, exposure } => self.expose(slot, exposure),
        }
    }

    fn expose(&mut self, slot: Option<EntitySlot>, exposure: &Exposure) {
        let bytes = |it: &Exposure| 2 * size_of::<Exposure>() + size_of_val(&it.exceptions[..]);
        self.entity_bytes -= self.exposures.remove(&slot).as_ref().map_or(0, bytes);
        if exposure != Exposure::PUBLIC {
            self.entity_bytes += bytes(exposure);
            self.exposures.insert(slot, exposure.clone());
        }
    }

    /// Forgets what a keyframe does not hold, so that reading on from one gives the same.
    pub(super) fn forget_motion(&mut self) {
        self.keyframes += 1;
    }

    /// Tells the changes that make this world out of an empty one.
    pub fn describe(&self, notify: &mut dyn FnMut(WorldChange<'_>)) {
        if self.stage == LevelStage::NoLevel {
            return;
        }
        self.tables.describe(notify);
        if self.stage >= LevelStage::Loaded {
            notify(WorldChange::Loaded);
        }
        for (&slot, exposure) in &self.exposures {
            notify(WorldChange::Exposure { slot, exposure });
        }
        for entity in self.entities.iter().filter_map(|(_, entity)| entity.as_deref()) {
            notify(WorldChange::State {
                id: entity.id,
                kind: entity.kind,
                tick: entity.tick,
                state: &entity.state,
                blending: RecordedEntity::usual_blending(Some(entity)),
            });
        }
        if self.stage == LevelStage::Synced {
            notify(WorldChange::Synced);
        }
    }

    fn put(
        &mut self,
        id: EntityId,
        kind: WireKind,
        tick: u64,
        state: &[u64],
    ) -> &mut RecordedEntity {
        let place = self.entities.make(id.slot() as usize);
        self.entity_bytes -= place.as_deref().map_or(0, RecordedEntity::bytes);
        let entity = place.get_or_insert_with(|| {
            let (state, prior) = Default::default();
            Box::new(RecordedEntity {
                id,
                kind,
                tick,
                state,
                glide_ticks: 0,
                family: None,
                prior,
                gap_ticks: 0,
                keyframes: 0,
            })
        });
        std::mem::swap(&mut entity.state, &mut entity.prior);
        state.clone_into(&mut entity.state);
        let gap_ticks = tick - std::mem::replace(&mut entity.tick, tick);
        entity.gap_ticks = if gap_ticks <= MAX_GAP_TICKS { gap_ticks as u8 } else { 0 };
        entity.keyframes = self.keyframes;
        self.entity_bytes += entity.bytes();
        entity
    }
}
