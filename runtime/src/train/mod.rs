//! Trains a model for the trained coder on demos. docs/features/compression.md says how to use it.
//!
//! `samples` draws the deltas that a server would have coded. For each kind, `plan` orders the cells,
//! `columns` gives each the registers that it may read, and `tree` and `fit` choose its questions and
//! its predictions. Floats are used only here, and through `libm`, so every machine writes the same model.

mod columns;
mod cost;
mod fit;
mod plan;
mod samples;
mod tree;

use sendtable_schema::Record;
use sendtable_schema::coder_model::{CoderModel, KindModel, ModelError, fields_hash};

use self::columns::SampleMatrix;
pub use self::cost::CoderCost;
use self::plan::Plan;
use self::samples::Sample;
pub use self::samples::Samples;
use crate::replication::StateLayout;
use crate::replication::trained::TrainedCoder;

/// A kind with fewer samples than this keeps the plain coder.
const MIN_SAMPLES: usize = 200;

/// The outcome of training.
#[derive(Debug)]
pub struct Training {
    /// It has no kinds if none is worth it.
    pub model: CoderModel,
    /// For each entity, in order: what the last fifth of each demo costs with a model that was trained
    /// on the rest, if there is enough of both.
    pub held_out: Vec<Option<CoderCost>>,
}

impl Samples {
    /// Trains on all the samples. `progress` is told how many steps are done, and of how many.
    pub fn train(&self, progress: &mut dyn FnMut(usize, usize)) -> Training {
        let trained = self.kinds().filter(|(.., samples)| samples.len() >= MIN_SAMPLES);
        let steps = trained.map(|(_, layout, _)| 2 * (layout.cells.len() + 1)).sum();
        let (mut done, mut models, mut held_out) = (0, Vec::new(), Vec::new());
        let mut step = || {
            done += 1;
            progress(done, steps);
        };
        for (entity, layout, samples) in self.kinds() {
            let (last, first): (Vec<_>, Vec<_>) =
                samples.iter().partition(|sample| sample.is_held_out);
            let trial = train_kind(entity, layout, &first, &mut step).filter(|_| !last.is_empty());
            let coder = trial.and_then(|model| TrainedCoder::new(&model, layout));
            let cost = coder.map(|coder| CoderCost::of(entity, layout, &coder, last));
            if cost.as_ref().is_none_or(|cost| cost.trained_bits < cost.plain_bits) {
                let model =
                    train_kind(entity, layout, &samples.iter().collect::<Vec<_>>(), &mut step);
                models.extend(model.map(|model| (samples.len(), model)));
            }
            held_out.push(cost);
        }
        Training { model: join(models), held_out }
    }
}

/// One model of kinds that come with their counts of samples. The rarest are left out if it is too large.
fn join(mut kinds: Vec<(usize, KindModel)>) -> CoderModel {
    loop {
        match CoderModel::new(kinds.iter().map(|(_, kind)| kind)) {
            Err(ModelError::TooLarge) => {
                _ = kinds.remove((0..kinds.len()).min_by_key(|&at| kinds[at].0).unwrap_or(0))
            }
            result => return result.expect("training keeps a model's rules"),
        }
    }
}

fn train_kind(
    entity: &Record,
    layout: &StateLayout,
    samples: &[&Sample],
    step: &mut dyn FnMut(),
) -> Option<KindModel> {
    if samples.len() < MIN_SAMPLES {
        return None;
    }
    let plan = Plan::new(entity, layout, samples);
    let mut matrix = SampleMatrix::new(&plan, samples);
    let cells = (0..plan.cells.len()).map(|place| {
        let columns = matrix.columns(place);
        let (cell, predictions) = tree::grow(&plan.cells[place], &columns);
        matrix.set_predictions(place, &columns, &predictions);
        step();
        cell
    });
    Some(KindModel {
        name: entity.name.clone(),
        fields_hash: fields_hash(entity),
        clock: plan.clock,
        quiet_cells: plan.quiet.len(),
        cells: cells.collect(),
    })
}
