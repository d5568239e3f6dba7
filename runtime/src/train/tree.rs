//! Grows one cell's tree. Each node fits its own prediction, and then takes the question that tells
//! most about the symbols, if that saves more than it costs to describe.

use std::collections::BTreeMap;

use sendtable_schema::coder_model::{CellModel, MAX_DEPTH, MAX_FREQUENT, Node, Term, symbol_count};

use super::columns::Columns;
use super::fit::fit;
use super::plan::PlannedCell;
use crate::replication::trained::registers::CellPrediction;
use crate::replication::trained::symbols::Symbol;
use crate::replication::{Cell, CellStyle};

/// The most ranges into which thresholds cut a register.
const BINS: usize = 32;
/// A value needs to be newly taken this often to get a symbol.
const MIN_FREQUENT_COUNT: usize = 8;
/// What that symbol must save.
const FREQUENT_BITS: f64 = 40.0;
/// What a question must save, and how much more for each symbol in use.
const QUESTION_BITS: f64 = 80.0;
const SYMBOL_BITS: f64 = 3.0;
/// A node's frequencies start from its parent's, as if those were this many samples.
const SMOOTHING: f64 = 50.0;

/// The cell's model, and its prediction for each row.
pub(super) fn grow(planned: &PlannedCell, columns: &Columns) -> (CellModel, Vec<u64>) {
    let (cell, count) = (planned.scale.cell, columns.values.len());
    let thresholds: Vec<_> =
        columns.registers.iter().map(|column| thresholds(&column.values)).collect();
    let bins = columns.registers.iter().zip(&thresholds).map(|(column, thresholds)| {
        column
            .values
            .iter()
            .map(|value| thresholds.partition_point(|threshold| threshold < value) as u8)
            .collect()
    });
    let mut grower = Grower {
        cell,
        columns,
        bins: bins.collect(),
        thresholds,
        entropies: (0..=count)
            .map(|count| count as f64 * libm::log2(count.max(1) as f64))
            .collect(),
        frequent: Vec::new(),
        nodes: Vec::new(),
        predictions: columns.baselines.clone(),
    };
    let rows: Vec<_> = (0..count).collect();
    let terms = grower.fit(&rows, &[]);
    grower.frequent = grower.frequent_values(&terms);
    let symbols = symbol_count(cell.bits, grower.frequent.len());
    grower.node(&rows, &terms, &vec![1.0 / symbols as f64; symbols], 0);
    let Grower { frequent, nodes, predictions, .. } = grower;
    (
        CellModel {
            position: planned.position,
            bits: cell.bits,
            zero: planned.scale.zero,
            frequent,
            nodes,
        },
        predictions,
    )
}

/// Half are quantiles of all values, and half of the distinct ones, since one value often fills most.
fn thresholds(values: &[i64]) -> Vec<i64> {
    let mut sorted: Vec<_> =
        values.iter().copied().step_by(values.len().div_ceil(4096).max(1)).collect();
    sorted.sort_unstable();
    let quantiles = |sorted: &[i64]| {
        (1..BINS / 2)
            .filter_map(|at| sorted.get(at * sorted.len() / (BINS / 2)).copied())
            .collect::<Vec<_>>()
    };
    let mut thresholds = quantiles(&sorted);
    sorted.dedup();
    thresholds.extend(quantiles(&sorted));
    thresholds.sort_unstable();
    thresholds.dedup();
    thresholds
}

/// Until they enter a node, the registers of terms are positions among the columns.
struct Grower<'a> {
    cell: Cell,
    columns: &'a Columns,
    /// For each column: its thresholds, and how many of them lie below each row's value.
    thresholds: Vec<Vec<i64>>,
    bins: Vec<Vec<u8>>,
    /// n × log2 n for each count n.
    entropies: Vec<f64>,
    frequent: Vec<u64>,
    nodes: Vec<Node>,
    predictions: Vec<u64>,
}

impl Grower<'_> {
    fn node(&mut self, rows: &[usize], inherited: &[Term], parent_odds: &[f64], depth: usize) {
        let terms = self.fit(rows, inherited);
        let symbols: Vec<_> = rows.iter().map(|&row| self.symbol(row, &terms).index).collect();
        let mut counts = vec![0; parent_odds.len()];
        symbols.iter().for_each(|&symbol| counts[symbol] += 1);

        let odds: Vec<_> = counts
            .iter()
            .zip(parent_odds)
            .map(|(&count, odds)| {
                (count as f64 + SMOOTHING * odds) / (rows.len() as f64 + SMOOTHING)
            })
            .collect();

        let Some((column, bin)) =
            self.question(rows, &symbols, &counts).filter(|_| depth < MAX_DEPTH)
        else {
            rows.iter()
                .for_each(|&row| self.predictions[row] = self.prediction(row, &terms).predicted);
            let terms = terms.iter().map(|&term| Term {
                register: self.columns.registers[term.register].register,
                ..term
            });
            let most = odds.iter().copied().fold(0.0, f64::max);
            return self.nodes.push(Node::Leaf {
                terms: terms.collect(),
                weights: odds.iter().map(|odds| weight(odds / most)).collect(),
            });
        };
        self.nodes.push(Node::Question {
            register: self.columns.registers[column].register,
            threshold: self.thresholds[column][bin],
        });
        let (no, yes): (Vec<_>, Vec<_>) =
            rows.iter().partition(|&&row| usize::from(self.bins[column][row]) <= bin);
        self.node(&no, &terms, &odds, depth + 1);
        self.node(&yes, &terms, &odds, depth + 1);
    }

    fn fit(&self, rows: &[usize], inherited: &[Term]) -> Vec<Term> {
        let Columns { values, baselines, registers, .. } = self.columns;
        // A narrow label may be a counter.
        if self.cell.style == CellStyle::Label && !(2..=3).contains(&self.cell.bits) {
            return Vec::new();
        }
        let changed = rows
            .iter()
            .filter(|&&row| values[row] != baselines[row] && !self.frequent.contains(&values[row]));
        let changes: Vec<_> = changed
            .map(|&row| (row, self.cell.wrap(values[row].wrapping_sub(baselines[row]))))
            .collect();
        fit(&changes, registers, inherited)
    }

    fn prediction(&self, row: usize, terms: &[Term]) -> CellPrediction {
        CellPrediction::new(self.columns.baselines[row], terms, |column| {
            self.columns.registers[column].values[row]
        })
    }

    fn symbol(&self, row: usize, terms: &[Term]) -> Symbol {
        Symbol::of(self.columns.values[row], self.prediction(row, terms), self.cell, &self.frequent)
    }

    /// The values that cost less with a symbol of their own than as residuals.
    fn frequent_values(&self, terms: &[Term]) -> Vec<u64> {
        let Columns { values, baselines, is_prompt, .. } = self.columns;
        let changed =
            (0..values.len()).filter(|&row| is_prompt[row] && values[row] != baselines[row]);
        let symbols: Vec<_> = changed.map(|row| (values[row], self.symbol(row, terms))).collect();
        let mut counts = vec![0_u32; symbol_count(self.cell.bits, 0)];
        symbols.iter().for_each(|(_, symbol)| counts[symbol.index] += 1);
        let mut costs = BTreeMap::<u64, (usize, f64)>::new();
        for (value, symbol) in symbols {
            let (count, bits) = costs.entry(value).or_default();
            (*count, *bits) = (
                *count + 1,
                *bits + f64::from(symbol.raw_bits) - libm::log2(counts[symbol.index].into()),
            );
        }
        let savings = costs.into_iter().filter(|(_, (count, _))| *count >= MIN_FREQUENT_COUNT);
        let savings = savings.map(|(value, (count, bits))| {
            (bits + self.entropies[count] - 2.0 * count as f64, value)
        });
        let mut savings: Vec<_> = savings.filter(|&(saving, _)| saving > FREQUENT_BITS).collect();
        savings.sort_by(|a, b| b.0.total_cmp(&a.0));
        savings.into_iter().take(MAX_FREQUENT).map(|(_, value)| value).collect()
    }

    /// The column and the last bin of the branch for no.
    fn question(
        &self,
        rows: &[usize],
        symbols: &[usize],
        counts: &[usize],
    ) -> Option<(usize, usize)> {
        let used: Vec<_> = (0..counts.len()).filter(|&symbol| counts[symbol] > 0).collect();
        let mut ranks = vec![0; counts.len()];
        used.iter().enumerate().for_each(|(rank, &symbol)| ranks[symbol] = rank);
        let (symbols, totals): (Vec<_>, Vec<_>) = (
            symbols.iter().map(|&it| ranks[it]).collect(),
            used.iter().map(|&it| counts[it]).collect(),
        );
        let bits = |total: usize, counts: &mut dyn Iterator<Item = usize>| {
            self.entropies[total] - counts.map(|count| self.entropies[count]).sum::<f64>()
        };
        let mut least = bits(rows.len(), &mut totals.iter().copied())
            - QUESTION_BITS
            - SYMBOL_BITS * used.len() as f64;
        if least <= 0.0 {
            return None;
        }

        let (mut best, mut histogram, mut below) =
            (None, vec![0_u32; BINS * used.len()], vec![0; used.len()]);
        for (column, bins) in self.bins.iter().enumerate() {
            histogram.fill(0);
            below.fill(0);
            rows.iter().zip(&symbols).for_each(|(&row, symbol)| {
                histogram[usize::from(bins[row]) * used.len() + symbol] += 1
            });
            let mut count = 0;
            for (bin, added) in
                histogram.chunks(used.len()).take(self.thresholds[column].len()).enumerate()
            {
                let before = count;
                for (below, &added) in below.iter_mut().zip(added) {
                    (*below, count) = (*below + added as usize, count + added as usize);
                }
                if count > before {
                    let parts = below.iter().zip(&totals).map(|(&below, total)| {
                        self.entropies[below] + self.entropies[total - below]
                    });
                    let split = self.entropies[count] + self.entropies[rows.len() - count]
                        - parts.sum::<f64>();
                    if split < least {
                        (least, best) = (split, Some((column, bin)));
                    }
                }
            }
        }
        best
    }
}

/// The weight whose frequency is this share of the greatest.
fn weight(share: f64) -> u8 {
    let linear = libm::round(share * f64::from(31 << 15)).max(16.0) as u32;
    let doublings = linear.ilog2() - 4;
    (16 * doublings + ((2 * linear) >> doublings).div_ceil(2) - 16).min(255) as u8
}
