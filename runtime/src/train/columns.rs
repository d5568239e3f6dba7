//! The registers that one cell's model may read, over all the samples in which that cell is coded.

use sendtable_schema::coder_model::{CELL_REGISTERS, PAST_REGISTERS, RECORD_REGISTERS};

use super::plan::Plan;
use super::samples::Sample;
use crate::replication::trained::registers::{CellPrediction, Scale, Spans, first_register};
use crate::replication::trained::{differ, gate_past};

/// A cell's model reads this many cells: itself, the clock, the gate, its rate and then its neighbours.
const MAX_SIBLINGS: usize = 32;

/// A kind's samples, with what the models so far predict in them.
pub(super) struct SampleMatrix<'a> {
    plan: &'a Plan,
    samples: &'a [&'a Sample],
    /// For each sample, before and after the clock is coded.
    spans: Vec<[Spans; 2]>,
    /// By place and then by sample.
    predictions: Vec<Vec<u64>>,
}

pub(super) struct Columns {
    /// The samples in which the cell is coded. All that follows has one item for each.
    rows: Vec<usize>,
    pub values: Vec<u64>,
    pub baselines: Vec<u64>,
    pub is_prompt: Vec<bool>,
    /// Those that vary, after the constant one.
    pub registers: Vec<Column>,
}

pub(super) struct Column {
    pub register: usize,
    pub is_signed: bool,
    pub values: Vec<i64>,
}

impl<'a> SampleMatrix<'a> {
    pub fn new(plan: &'a Plan, samples: &'a [&'a Sample]) -> Self {
        let mut matrix = Self { plan, samples, spans: Vec::new(), predictions: Vec::new() };
        let spans = |row: usize| {
            let expected = Spans::expected(samples[row].references().at, plan.clock);
            [
                expected,
                plan.clock.map_or(expected, |clock| expected.measured(clock, matrix.bits(0, row))),
            ]
        };
        matrix.spans = (0..samples.len()).map(spans).collect();
        matrix
    }

    /// The cells before `place` must have their predictions.
    pub fn columns(&self, place: usize) -> Columns {
        let (plan, is_clock) = (self.plan, place < self.plan.gate());
        let is_coded =
            |&row: &usize| !plan.quiet.contains(&place) || self.bits(plan.gate(), row)[0] == 1;
        let rows: Vec<_> = (0..self.samples.len()).filter(is_coded).collect();
        let column = |register, is_signed| Column {
            register,
            is_signed,
            values: Vec::with_capacity(rows.len()),
        };

        let mut registers: Vec<_> =
            (0..RECORD_REGISTERS).map(|register| column(register, register < 2)).collect();
        for &row in &rows {
            let values = self.spans[row][usize::from(!is_clock)].registers();
            registers.iter_mut().zip(values).for_each(|(column, value)| column.values.push(value));
        }
        for sibling in if is_clock { vec![0] } else { self.siblings(place) } {
            let count = if sibling < place { CELL_REGISTERS } else { PAST_REGISTERS };
            let mut own: Vec<_> = (0..count)
                .map(|at| column(first_register(sibling) + at, Scale::IS_SIGNED[at]))
                .collect();
            let scale = plan.cells[sibling].scale;
            for &row in &rows {
                let ([value, past @ ..], spans) = (self.bits(sibling, row), self.spans[row]);
                let prediction = CellPrediction {
                    baseline: past[0],
                    predicted: self.predictions.get(sibling).map_or(0, |it| it[row]),
                };
                let values = scale
                    .past(past, spans[usize::from(sibling >= plan.gate())])
                    .into_iter()
                    .chain(scale.coded(value, prediction, spans[1]));
                own.iter_mut().zip(values).for_each(|(column, value)| column.values.push(value));
            }
            registers.append(&mut own);
        }
        registers.retain(|column| {
            column.register == 0 || column.values.iter().any(|&value| value != column.values[0])
        });

        let (values, baselines) =
            rows.iter().map(|&row| self.bits(place, row)).map(|bits| (bits[0], bits[1])).unzip();
        Columns {
            values,
            baselines,
            is_prompt: rows.iter().map(|&row| self.samples[row].is_prompt).collect(),
            registers,
            rows,
        }
    }

    /// Takes the predictions for the rows of the next cell's columns.
    pub fn set_predictions(&mut self, place: usize, columns: &Columns, predictions: &[u64]) {
        let mut all: Vec<_> = (0..self.samples.len()).map(|row| self.bits(place, row)[1]).collect();
        columns.rows.iter().zip(predictions).for_each(|(&row, &predicted)| all[row] = predicted);
        self.predictions.push(all);
    }

    fn siblings(&self, place: usize) -> Vec<usize> {
        let (cells, own) = (&self.plan.cells, &self.plan.cells[place]);
        let mut siblings: Vec<_> = (0..cells.len()).filter(|&other| cells[other].varies).collect();
        siblings.sort_by_key(|&other| {
            let is_named = other == place
                || other <= self.plan.gate()
                || own.rate == Some(cells[other].scale.cell.field);
            (!is_named, cells[other].position.abs_diff(own.position))
        });
        siblings.truncate(MAX_SIBLINGS);
        siblings
    }

    /// A cell's bits in a sample's new state, its baseline and its priors.
    fn bits(&self, place: usize, row: usize) -> [u64; 4] {
        let (state, states) = (self.samples[row].state(), self.samples[row].references().states);
        if place == self.plan.gate() {
            let [baseline, prior, second] = gate_past(&self.plan.quiet_bits, states);
            return [differ(&self.plan.quiet_bits, state, states[0]), baseline, prior, second];
        }
        [state, states[0], states[1], states[2]]
            .map(|state| self.plan.cells[place].scale.cell.get(state))
    }
}
