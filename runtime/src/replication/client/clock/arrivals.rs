//! Estimates which tick's snapshot is arriving at any moment. Times are in ticks.
//!
//! Jitter is averaged out. Snapshots that are all late or all early mean a step, as after a stall
//! or a change of route. Ones that drift mean that the server is not keeping its tick rate.

use std::collections::VecDeque;
use std::time::Duration;

use crate::Time;

/// The time over which arrivals are averaged, and over which the server's speed is measured.
pub(super) const SMOOTHING: Duration = Duration::from_secs(1);

/// How many samples are kept at least, however old, and at most.
const LEAST_SAMPLES: usize = 8;
const MOST_SAMPLES: usize = 128;

/// Snapshots that are read this close together waited in the same queue.
const SAME_BATCH: Duration = Duration::from_millis(1);

/// No smaller error is part of a step.
const LEAST_STEP_TICKS: f64 = 1.5;
const LEAST_STEP_SECONDS: f64 = 0.03;

/// Three samples must agree on a step for this long, or two for three times as long.
const STEP_PROOF: Duration = Duration::from_millis(250);

/// A snapshot cannot come before it is sent, so one that is this early proves a step by itself.
const CERTAIN_STEP_SECONDS: f64 = 0.2;

/// A speed must differ from 1 by this much, and by four standard errors, to be believed. Half of
/// that keeps it believed.
const LEAST_DRIFT: f64 = 0.04;

/// Frames are read at whole frames, so even a perfect link is no more exact than this.
const LEAST_RESIDUAL_TICKS: f64 = 0.25;

#[derive(Clone, Copy, Debug)]
struct Sample {
    at: Time,
    tick: f64,
}

/// What a sample has done to the estimate.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Finding {
    OnTime,
    /// It is too far off to be averaged in, and may be the start of a step.
    Outlier,
    Step,
}

#[derive(Clone, Copy, Debug)]
struct Estimate {
    at: Time,
    tick: f64,
    /// The server's ticks for each that its tick rate promises.
    speed: f64,
    /// How many samples it averages, and their mean distance from it.
    samples: u32,
    jitter: f64,
    /// How many of the last samples were outliers, all late or all early.
    outliers: usize,
    are_outliers_late: bool,
}

/// The least-squares line through some samples.
struct Line {
    /// At the time of the last.
    tick: f64,
    speed: f64,
    speed_error: f64,
    residual: f64,
}

#[derive(Debug)]
pub(super) struct Arrivals {
    tick_rate: f64,
    estimate: Estimate,
    /// As it was before the last sample, which a later one of the same batch replaces.
    before_last: Estimate,
    recent: VecDeque<Sample>,
}

/// The weight of a sample: that of a plain mean at first, and then by the time since the last.
pub(super) fn gain(elapsed: Duration, samples: u32) -> f64 {
    elapsed.div_duration_f64(SMOOTHING).min(0.25).max(1.0 / f64::from(samples))
}

impl Arrivals {
    /// The first sample replaces this guess.
    pub fn new(now: Time, tick: f64, tick_rate: u32) -> Self {
        let estimate = Estimate {
            at: now,
            tick,
            speed: 1.0,
            samples: 0,
            jitter: 0.0,
            outliers: 0,
            are_outliers_late: false,
        };
        let recent = VecDeque::with_capacity(MOST_SAMPLES);
        Self { tick_rate: tick_rate.into(), estimate, before_last: estimate, recent }
    }

    /// The tick of a snapshot that would arrive at `now` after the usual delay.
    pub fn tick_at(&self, now: Time) -> f64 {
        let Estimate { at, tick, .. } = self.estimate;
        tick + self.ticks(now - at) - self.ticks(at - now)
    }

    /// How many ticks the server ends in this time.
    pub fn ticks(&self, duration: Duration) -> f64 {
        duration.as_secs_f64() * self.tick_rate * self.estimate.speed
    }

    /// Whether a snapshot that is read at `now` has waited together with the last.
    pub fn is_same_batch(&self, now: Time) -> bool {
        self.recent.back().is_some_and(|last| now - last.at < SAME_BATCH)
    }

    /// Starts again from a snapshot that ends a pause.
    pub fn restart(&mut self, now: Time, tick: f64) {
        self.recent.clear();
        self.estimate =
            Estimate { at: now, tick, speed: 1.0, samples: 0, outliers: 0, ..self.estimate };
    }

    pub fn observe(&mut self, now: Time, tick: f64) -> Finding {
        // Only the newest of a batch tells the time. The others waited for this process or the link.
        if self.is_same_batch(now) {
            self.recent.pop_back();
            self.estimate = self.before_last;
        }
        while self.recent.len() >= MOST_SAMPLES
            || (self.recent.len() >= LEAST_SAMPLES && now - self.recent[0].at > SMOOTHING)
        {
            self.recent.pop_front();
        }
        self.before_last = self.estimate;
        self.recent.push_back(Sample { at: now, tick });

        let expected = self.tick_at(now);
        let (error, estimate) = (tick - expected, &mut self.estimate);
        let least = LEAST_STEP_TICKS.max(LEAST_STEP_SECONDS * self.tick_rate);
        if estimate.samples == 0 || error.abs() <= least.max(3.0 * estimate.jitter) {
            estimate.samples = estimate.samples.saturating_add(1);
            let gain = gain(now - estimate.at, estimate.samples);
            if estimate.samples > 1 {
                // Outliers that came to nothing were jitter too.
                let distance = if estimate.outliers > 0 {
                    least.max(3.0 * estimate.jitter)
                } else {
                    error.abs()
                };
                estimate.jitter += gain.max(0.05) * (distance - estimate.jitter);
            }
            (estimate.at, estimate.tick, estimate.outliers) = (now, expected + gain * error, 0);
            self.follow_drift();
            return Finding::OnTime;
        }

        let is_same_run =
            std::mem::replace(&mut estimate.are_outliers_late, error < 0.0) == (error < 0.0);
        estimate.outliers =
            (usize::from(is_same_run) * estimate.outliers + 1).min(self.recent.len());
        let first = self.recent.len() - estimate.outliers;
        let lasted = now - self.recent[first].at;
        let is_step = error > CERTAIN_STEP_SECONDS * self.tick_rate
            || (estimate.outliers >= 3 && lasted >= STEP_PROOF)
            || lasted >= 3 * STEP_PROOF
            || estimate.outliers == MOST_SAMPLES;
        if !is_step {
            return Finding::Outlier;
        }
        self.step(first, now);
        Finding::Step
    }

    /// Moves to the samples from `first` on.
    fn step(&mut self, first: usize, now: Time) {
        let (run, all) = (self.fit(first), self.fit(0));
        // If the earlier samples lie on the same line, this is drift, and they help to measure it.
        let is_drift = run.zip(all).is_some_and(|(run, all)| all.residual <= 1.5 * run.residual);
        if !is_drift {
            self.recent.drain(..first);
        }
        let carried =
            |sample: &Sample| sample.tick + (now - sample.at).as_secs_f64() * self.tick_rate;
        let run = self.recent.range(if is_drift { first } else { 0 }..);
        let samples = run.len() as u32;
        let tick = run.map(carried).sum::<f64>() / f64::from(samples);
        self.estimate =
            Estimate { at: now, tick, speed: 1.0, samples, outliers: 0, ..self.estimate };
        self.follow_drift();
        self.before_last = self.estimate;
    }

    fn follow_drift(&mut self) {
        let needed = if self.estimate.speed == 1.0 { 1.0 } else { 0.5 };
        let is_drifting = |line: &Line| {
            (line.speed - 1.0).abs() > needed * LEAST_DRIFT.max(4.0 * line.speed_error)
        };
        match self.fit(0).filter(is_drifting) {
            Some(line) => {
                (self.estimate.tick, self.estimate.speed) = (line.tick, line.speed.clamp(0.05, 4.0))
            }
            None => self.estimate.speed = 1.0,
        }
    }

    fn fit(&self, first: usize) -> Option<Line> {
        let (last, count) = (*self.recent.back()?, (self.recent.len() - first) as f64);
        let points = self.recent.range(first..).map(|sample| {
            (-(last.at - sample.at).as_secs_f64() * self.tick_rate, sample.tick - last.tick)
        });
        let [x, y, xx, xy, yy] = points.fold([0.0; 5], |sums, (x, y)| {
            [sums[0] + x, sums[1] + y, sums[2] + x * x, sums[3] + x * y, sums[4] + y * y]
        });
        let (xx, xy, yy) = (xx - x * x / count, xy - x * y / count, yy - y * y / count);
        if count < 3.0 || xx <= 0.0 {
            return None;
        }
        let speed = xy / xx;
        let residual =
            ((yy - speed * xy).max(0.0) / (count - 2.0)).sqrt().max(LEAST_RESIDUAL_TICKS);
        let tick = last.tick + (y - speed * x) / count;
        Some(Line { tick, speed, speed_error: residual / xx.sqrt(), residual })
    }
}
