//! A prediction between two inputs, with its corrections eased out. It runs the game's own `step`,
//! so it works on the game's values and outside any lock.

use crate::replication::{Prediction, PredictionFrame};

/// What must be known of a game's states in order to smooth them.
pub trait Predicted: Clone {
    /// Moves the interpolated fields the fraction `t` of the way to `other`.
    fn blend(&mut self, other: &Self, t: f32);
    /// Whether the two are the same on the wire.
    fn is_same(&self, other: &Self) -> bool;
}

/// The states before and after one input.
#[derive(Clone, Debug)]
struct Step<E> {
    before: E,
    after: E,
}

impl<E: Predicted> Step<E> {
    fn advance<I>(&mut self, inputs: &[I], step: &mut impl FnMut(&mut E, &I)) {
        for input in inputs {
            self.before.clone_from(&self.after);
            step(&mut self.after, input);
        }
    }

    fn blend(&mut self, other: &Self, t: f32) {
        self.before.blend(&other.before, t);
        self.after.blend(&other.after, t);
    }
}

/// One entity's prediction as the last frame had it.
#[derive(Clone, Debug)]
pub struct SmoothedPrediction<E> {
    input: u64,
    continuity: u64,
    predicted: Step<E>,
    /// What was on screen at the last correction, stepped on since, and the time of that in inputs.
    uncorrected: Option<(Step<E>, f64)>,
}

impl<E: Predicted> SmoothedPrediction<E> {
    /// Returns the state to draw, and what the next frame needs.
    pub fn next<I>(
        last: Option<Self>,
        prediction: Prediction<E, I>,
        frame: PredictionFrame,
        mut step: impl FnMut(&mut E, &I),
    ) -> (E, Self) {
        let Prediction { state, confirmed, inputs } = prediction;
        let input = confirmed + inputs.len() as u64;
        let time = input as f64 + f64::from(frame.tick_fraction);
        let mut predicted = Step { before: state.clone(), after: state };
        predicted.advance(&inputs, &mut step);

        let mut uncorrected = None;
        let last = last.filter(|last| last.continuity == frame.continuity);
        if let Some(mut last) = last.filter(|last| (confirmed..=input).contains(&last.input)) {
            let new = &inputs[(last.input - confirmed) as usize..];
            if inputs.is_empty() {
                // The server has confirmed the input that is still being displayed.
                predicted.before.clone_from(&last.predicted.before);
            }
            if frame.easing_ticks > 0.0 {
                last.predicted.advance(new, &mut step);
                uncorrected =
                    last.uncorrected.filter(|&(_, since)| time < since + frame.easing_ticks);
                uncorrected.iter_mut().for_each(|(old, _)| old.advance(new, &mut step));
                if !last.predicted.after.is_same(&predicted.after) {
                    ease(&mut last.predicted, uncorrected.as_ref(), time, frame);
                    uncorrected = Some((last.predicted, time));
                }
            }
        }

        let mut shown = predicted.clone();
        ease(&mut shown, uncorrected.as_ref(), time, frame);
        // The fields that are not blended are the newest.
        shown.after.blend(&shown.before, 1.0 - frame.tick_fraction);
        (shown.after, Self { input, continuity: frame.continuity, predicted, uncorrected })
    }
}

fn ease<E: Predicted>(
    step: &mut Step<E>,
    uncorrected: Option<&(Step<E>, f64)>,
    time: f64,
    frame: PredictionFrame,
) {
    if let Some((old, since)) = uncorrected {
        step.blend(old, (1.0 - (time - since) / frame.easing_ticks).clamp(0.0, 1.0) as f32);
    }
}
