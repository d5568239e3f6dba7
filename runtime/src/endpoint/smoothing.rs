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
    /// What was on screen at the last correction, stepped on since, and the time of that in ticks.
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
        let mut replay = Replay::new(last, prediction, frame);
        while replay.advance(&mut step) {}
        replay.finish()
    }
}

/// One frame's work on a [`SmoothedPrediction`], for a caller that runs the steps one at a time.
#[derive(Debug)]
pub struct Replay<E, I> {
    frame: PredictionFrame,
    /// The number of the newest input.
    input: u64,
    inputs: Vec<I>,
    /// How many of them the last frame had.
    known: usize,
    /// How many steps have been run.
    steps: usize,
    /// It takes every input. Then each of the next two takes the new ones.
    predicted: Step<E>,
    /// The last frame's prediction, if corrections are eased.
    last: Option<Step<E>>,
    uncorrected: Option<(Step<E>, f64)>,
}

impl<E: Predicted, I> Replay<E, I> {
    /// Starts from the confirmed state.
    pub fn new(
        last: Option<SmoothedPrediction<E>>,
        prediction: Prediction<E, I>,
        frame: PredictionFrame,
    ) -> Self {
        let Prediction { state, confirmed, inputs } = prediction;
        let input = confirmed + inputs.len() as u64;
        let predicted = Step { before: state.clone(), after: state };
        let mut replay = Self {
            frame,
            input,
            inputs,
            known: 0,
            steps: 0,
            predicted,
            last: None,
            uncorrected: None,
        };
        let last = last.filter(|last| last.continuity == frame.continuity);
        if let Some(last) = last.filter(|last| (confirmed..=input).contains(&last.input)) {
            replay.known = (last.input - confirmed) as usize;
            if replay.inputs.is_empty() {
                // The server has confirmed the input that is still being displayed.
                replay.predicted.before.clone_from(&last.predicted.before);
            }
            if frame.easing_ticks > 0.0 {
                replay.uncorrected =
                    last.uncorrected.filter(|&(_, since)| frame.time < since + frame.easing_ticks);
                replay.last = Some(last.predicted);
            }
        }
        replay
    }

    /// The state and the input of the next step, unless all have been run.
    pub fn due(&mut self) -> Option<(&E, &I)> {
        self.next_step().map(|(step, input)| (&step.after, input))
    }

    /// Runs the next step, and says whether there was one.
    pub fn advance(&mut self, step: impl FnOnce(&mut E, &I)) -> bool {
        let Some((Step { before, after }, input)) = self.next_step() else { return false };
        before.clone_from(after);
        step(after, input);
        self.steps += 1;
        true
    }

    /// Returns the state to draw, and what the next frame needs.
    pub fn finish(self) -> (E, SmoothedPrediction<E>) {
        let Self { frame, input, predicted, last, mut uncorrected, .. } = self;
        if let Some(mut last) = last.filter(|last| !last.after.is_same(&predicted.after)) {
            ease(&mut last, uncorrected.as_ref(), frame);
            uncorrected = Some((last, frame.time));
        }
        let mut shown = predicted.clone();
        ease(&mut shown, uncorrected.as_ref(), frame);
        // The fields that are not blended are the newest.
        shown.after.blend(&shown.before, 1.0 - frame.tick_fraction);
        let continuity = frame.continuity;
        (shown.after, SmoothedPrediction { input, continuity, predicted, uncorrected })
    }

    fn next_step(&mut self) -> Option<(&mut Step<E>, &I)> {
        let Some(later) = self.steps.checked_sub(self.inputs.len()) else {
            return Some((&mut self.predicted, &self.inputs[self.steps]));
        };
        let new = &self.inputs[self.known..];
        match later.checked_sub(new.len()) {
            None => self.last.as_mut().zip(new.get(later)),
            Some(index) => self.uncorrected.as_mut().map(|(old, _)| old).zip(new.get(index)),
        }
    }
}

fn ease<E: Predicted>(
    step: &mut Step<E>,
    uncorrected: Option<&(Step<E>, f64)>,
    frame: PredictionFrame,
) {
    if let Some((old, since)) = uncorrected {
        step.blend(old, (1.0 - (frame.time - since) / frame.easing_ticks).clamp(0.0, 1.0) as f32);
    }
}
