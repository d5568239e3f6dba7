//! What a client keeps of its blended predictions, between calls and between frames.

use std::sync::Arc;

use sendtable::__tools::{self as tools, EntityKind, Predicted, SmoothedPrediction, blend_fields};
use sendtable::EntityId;
use sendtable_schema::{Record, Value, dynamic};

/// Its inputs are in the relative form.
type Replay = tools::Replay<State, Vec<u8>>;

#[derive(Clone)]
pub(crate) struct State {
    pub record: Arc<Record>,
    pub values: Vec<Value>,
}

impl Predicted for State {
    fn blend(&mut self, other: &Self, t: f32) {
        blend_fields(&self.record.fields, &mut self.values, &other.values, t);
    }

    fn is_same(&self, other: &Self) -> bool {
        let encode = |state: &Self| {
            let mut bytes = Vec::new();
            dynamic::encode_fields(&state.record.fields, &state.values, &mut bytes)
                .ok()
                .map(|_| bytes)
        };
        encode(self).is_some_and(|own| Some(own) == encode(other))
    }
}

#[derive(Default)]
pub(crate) struct Blended {
    /// The predictions of this frame and the last. Each says whether it is of this one.
    finished: Vec<(EntityId, bool, SmoothedPrediction<State>)>,
    /// Those that wait for the game's step.
    waiting: Vec<(EntityId, EntityKind, Replay)>,
}

impl Blended {
    pub fn begin_frame(&mut self) {
        self.finished.retain_mut(|(_, is_fresh, _)| std::mem::take(is_fresh));
        self.waiting.clear();
    }

    /// Also drops a replay of this entity that the game has abandoned.
    pub fn take_last(&mut self, id: EntityId) -> Option<SmoothedPrediction<State>> {
        self.waiting.retain(|it| it.0 != id);
        let position = self.finished.iter().position(|it| it.0 == id)?;
        Some(self.finished.swap_remove(position).2)
    }

    pub fn keep(&mut self, id: EntityId, prediction: SmoothedPrediction<State>) {
        self.finished.push((id, true, prediction));
    }

    pub fn suspend(&mut self, id: EntityId, kind: EntityKind, replay: Replay) {
        self.waiting.push((id, kind, replay));
    }

    pub fn resume(&mut self, id: EntityId, kind: EntityKind) -> Option<Replay> {
        let position = self.waiting.iter().position(|it| (it.0, it.1) == (id, kind))?;
        Some(self.waiting.swap_remove(position).2)
    }
}
