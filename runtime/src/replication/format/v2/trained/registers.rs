//! The numbers that a model's questions and predictions read. All arithmetic wraps.

use sendtable_schema::coder_model::{
    CELL_REGISTERS, Clock, PAST_REGISTERS, RECORD_REGISTERS, Term,
};

use crate::replication::format::BaselineRef;
use crate::replication::state::Cell;

const MAX_SPAN: u64 = 0xffff;

/// The times from the baseline to the new state and between the references, in ticks or in a
/// clock's steps.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Spans {
    spans: [u32; 3],
    /// The first over each of the others, in 65,536ths, or zero where there is no prior.
    ratios: [u32; 2],
}

impl Spans {
    /// With a clock, these are the steps that it would usually take.
    #[inline]
    pub fn expected(at: BaselineRef, clock: Option<Clock>) -> Self {
        let ticks = [at.back.min(MAX_SPAN), at.gaps[0].into(), at.gaps[1].into()];
        let steps = |clock: Clock, ticks: u64| {
            ((ticks * u64::from(clock.rate) + 128) >> 8).clamp(ticks.min(1), MAX_SPAN)
        };
        Self::new(ticks.map(|ticks| clock.map_or(ticks, |clock| steps(clock, ticks)) as u32))
    }

    /// The steps that a clock has taken, where they are plausible. `readings` starts with the new one.
    #[inline]
    pub fn measured(self, clock: Clock, readings: [u64; 4]) -> Self {
        let period = i64::from(clock.period);
        Self::new(std::array::from_fn(|at| {
            let expected = i64::from(self.spans[at]);
            let beyond = (readings[at].wrapping_sub(readings[at + 1]) as i64)
                .wrapping_sub(expected - period / 2);
            let steps = expected - period / 2 + beyond.rem_euclid(period);
            (if (1..=(4 * expected).min(MAX_SPAN as i64)).contains(&steps) {
                steps
            } else {
                expected
            }) as u32
        }))
    }

    #[inline]
    fn new(spans: [u32; 3]) -> Self {
        Self {
            spans,
            ratios: [spans[1], spans[2]].map(|gap| (spans[0] << 16).checked_div(gap).unwrap_or(0)),
        }
    }

    #[inline]
    pub fn registers(self) -> [i64; RECORD_REGISTERS] {
        [1, self.spans[0].into(), self.spans[1].into(), self.spans[2].into()]
    }
}

/// A cell, and the bits that count as zero in it.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Scale {
    pub cell: Cell,
    pub zero: u64,
}

impl Scale {
    /// Which of a cell's registers are signed, and so worth a term. The others are magnitudes.
    #[cfg(feature = "__train")]
    pub const IS_SIGNED: [bool; CELL_REGISTERS] =
        [true, false, true, true, true, false, false, true, true, false, true, true, false];

    /// From the cell's bits in the baseline and its priors.
    #[inline(always)]
    pub fn past(self, [baseline, prior, second]: [u64; 3], spans: Spans) -> [i64; PAST_REGISTERS] {
        let step = |to: u64, from: u64, ratio: u32| {
            self.cell.wrap(to.wrapping_sub(from)).wrapping_mul(ratio.into()) >> 12
        };
        let (value, speed) = (
            self.cell.wrap(baseline.wrapping_sub(self.zero)),
            step(baseline, prior, spans.ratios[0]),
        );
        let gain = if spans.spans[2] == 0 {
            0
        } else {
            speed.wrapping_sub(step(prior, second, spans.ratios[1]))
        };
        [
            value,
            value.wrapping_abs(),
            value.wrapping_mul(spans.spans[0].into()),
            speed,
            gain,
            speed.wrapping_abs(),
            gain.wrapping_abs(),
        ]
    }

    #[inline(always)]
    pub fn coded(
        self,
        value: u64,
        prediction: CellPrediction,
        spans: Spans,
    ) -> [i64; CELL_REGISTERS - PAST_REGISTERS] {
        let [own, change, residual] = [self.zero, prediction.baseline, prediction.predicted]
            .map(|from| self.cell.wrap(value.wrapping_sub(from)));
        let surprise = if change == 0 { 0 } else { residual.wrapping_abs().wrapping_add(1) };
        [
            own,
            change << 4,
            change.wrapping_abs(),
            change.wrapping_mul(spans.spans[0].into()),
            residual << 4,
            surprise,
        ]
    }
}

/// What a cell was, and what a leaf expects it to be.
#[derive(Clone, Copy, Debug)]
pub(crate) struct CellPrediction {
    pub baseline: u64,
    pub predicted: u64,
}

impl CellPrediction {
    #[inline(always)]
    pub fn new(baseline: u64, terms: &[Term], register: impl Fn(usize) -> i64) -> Self {
        let sum = terms.iter().fold(1_i64 << 23, |sum, term| {
            sum.wrapping_add(register(term.register).wrapping_mul(term.weight))
        });
        Self { baseline, predicted: baseline.wrapping_add_signed(sum >> 24) }
    }
}

/// The number of the first register of the cell that is coded in this place.
#[inline(always)]
pub(crate) fn first_register(place: usize) -> usize {
    RECORD_REGISTERS + place * CELL_REGISTERS
}
