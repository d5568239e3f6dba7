//! Chooses the terms of one prediction.
//!
//! A residual costs about the logarithm of its size, so a fit that is exact for most changes beats one
//! that is fair for all. Least squares is reweighted toward that, and terms are added one at a time.

use sendtable_schema::coder_model::{MAX_TERMS, Term};

use super::columns::Column;

/// What a term must save.
const TERM_BITS: f64 = 60.0;
/// A fit looks at this many changes at most, and its search for a robust slope at that many.
const MAX_ROWS: usize = 1500;
const SLOPE_ROWS: usize = 200;
const REWEIGHTINGS: usize = 5;
/// How many registers each of the two searches proposes.
const PROPOSALS: usize = 3;
const WEIGHT_UNIT: f64 = (1 << 24) as f64;

/// The changes of a cell, and the registers that may explain them.
struct Problem {
    changes: Vec<f32>,
    registers: Vec<(usize, Vec<f32>)>,
    /// What one term must save, in the units of [`Fit::cost`].
    term_cost: f64,
}

#[derive(Clone)]
struct Fit {
    /// Positions in [`Problem::registers`], with their weights.
    terms: Vec<(usize, f64)>,
    residuals: Vec<f32>,
    cost: f64,
}

/// The terms for these changes, each given with its row, starting from those that were `inherited`.
/// The registers of all terms are positions in `columns`.
pub(super) fn fit(changes: &[(usize, i64)], columns: &[Column], inherited: &[Term]) -> Vec<Term> {
    let picked: Vec<_> = changes.iter().step_by(changes.len().div_ceil(MAX_ROWS).max(1)).collect();
    let signed = columns.iter().enumerate().filter(|(_, column)| column.is_signed);
    let problem = Problem {
        changes: picked.iter().map(|&&(_, change)| change as f32).collect(),
        registers: signed
            .map(|(at, column)| {
                (at, picked.iter().map(|&&(row, _)| column.values[row] as f32).collect())
            })
            .collect(),
        // A small part of many changes can be fitted by chance, too.
        term_cost: (TERM_BITS * picked.len() as f64 / changes.len().max(1) as f64)
            .max(TERM_BITS / 4.0),
    };
    let position = |term: &Term| problem.registers.iter().position(|&(at, _)| at == term.register);
    let terms = inherited
        .iter()
        .filter_map(|term| Some((position(term)?, term.weight as f64 / WEIGHT_UNIT)));
    let mut best = problem.evaluate(terms.collect());
    if changes.len() >= 4 * MAX_TERMS {
        best = problem.improve(best);
    }
    let terms = best.terms.iter().map(|&(at, weight)| Term {
        register: problem.registers[at].0,
        weight: libm::round(weight * WEIGHT_UNIT) as i64,
    });
    terms.filter(|term| term.weight != 0).collect()
}

impl Problem {
    fn improve(&self, inherited: Fit) -> Fit {
        let mut best = self.prune(self.reweigh(inherited.terms.clone()));
        // New weights for old terms are parameters too.
        if best.cost + self.term_cost / 2.0 > inherited.cost {
            best = inherited;
        }
        for _ in 0..MAX_TERMS {
            let with = |term| self.reweigh(best.terms.iter().copied().chain([term]).collect());
            let grown = self
                .proposals(&best)
                .into_iter()
                .map(with)
                .min_by(|a, b| a.cost.total_cmp(&b.cost));
            match grown.map(|fit| self.prune(fit)) {
                Some(fit) if fit.cost + self.term_cost / 4.0 < best.cost => best = fit,
                _ => break,
            }
        }
        best
    }

    /// Drops the terms that do not pay, and any beyond the limit.
    fn prune(&self, mut fit: Fit) -> Fit {
        loop {
            let without =
                |at: usize| self.reweigh([&fit.terms[..at], &fit.terms[at + 1..]].concat());
            match (0..fit.terms.len()).map(without).min_by(|a, b| a.cost.total_cmp(&b.cost)) {
                Some(less) if less.cost < fit.cost || fit.terms.len() > MAX_TERMS => fit = less,
                _ => return fit,
            }
        }
    }

    fn evaluate(&self, terms: Vec<(usize, f64)>) -> Fit {
        let mut residuals = self.changes.clone();
        for &(at, weight) in &terms {
            residuals
                .iter_mut()
                .zip(&self.registers[at].1)
                .for_each(|(residual, value)| *residual -= weight as f32 * value);
        }
        let cost = residuals.iter().map(|&residual| f64::from(bits(residual))).sum::<f64>()
            + terms.len() as f64 * self.term_cost;
        Fit { terms, residuals, cost }
    }

    /// The best weights near these.
    fn reweigh(&self, terms: Vec<(usize, f64)>) -> Fit {
        let mut best = self.evaluate(terms);
        for _ in 0..REWEIGHTINGS {
            let (basis, weights) = (self.basis(&best), row_weights(&best.residuals));
            let weighted: Vec<_> = basis.iter().map(|column| product(column, &weights)).collect();
            let mut system: Vec<Vec<_>> = weighted
                .iter()
                .map(|row| {
                    basis.iter().chain([&&best.residuals[..]]).map(|it| dot(row, it)).collect()
                })
                .collect();
            let steps = solve(&mut system);
            let next = self.evaluate(
                best.terms
                    .iter()
                    .zip(steps)
                    .map(|(&(at, weight), step)| (at, weight + step))
                    .collect(),
            );
            if next.cost >= best.cost {
                break;
            }
            best = next;
        }
        best
    }

    fn basis(&self, fit: &Fit) -> Vec<&[f32]> {
        fit.terms.iter().map(|&(at, _)| &self.registers[at].1[..]).collect()
    }

    /// Terms worth a try. Least squares finds those that help only together with the present ones, and
    /// the median slope those whose outliers would hide them from that.
    fn proposals(&self, fit: &Fit) -> Vec<(usize, f64)> {
        let weights = row_weights(&fit.residuals);
        let mut orthonormal: Vec<Vec<f32>> = Vec::new();
        let reject = |column: &[f32], orthonormal: &[Vec<f32>]| {
            let mut rest = column.to_vec();
            for axis in orthonormal {
                let along = dot(&product(&rest, &weights), axis) as f32;
                rest.iter_mut().zip(axis).for_each(|(value, axis)| *value -= along * axis);
            }
            rest
        };
        for column in self.basis(fit) {
            let rest = reject(column, &orthonormal);
            let len = libm::sqrt(dot(&product(&rest, &weights), &rest)) as f32;
            orthonormal
                .extend(len.is_normal().then(|| rest.iter().map(|value| value / len).collect()));
        }

        let stride = self.changes.len().div_ceil(SLOPE_ROWS);
        let (mut by_squares, mut by_slope) = (Vec::new(), Vec::new());
        for (at, (_, column)) in self
            .registers
            .iter()
            .enumerate()
            .filter(|(at, _)| fit.terms.iter().all(|term| term.0 != *at))
        {
            let weighted = product(column, &weights);
            let (whole, along) = (dot(&weighted, column), dot(&weighted, &fit.residuals));
            let new = whole
                - orthonormal
                    .iter()
                    .map(|axis| dot(&weighted, axis))
                    .map(|it| it * it)
                    .sum::<f64>();
            by_squares.extend((new > 1e-5 * whole).then(|| (-along * along / new, (at, 0.0))));

            let pairs = || column.iter().zip(&fit.residuals).step_by(stride);
            let mut slopes: Vec<_> = pairs()
                .filter(|&(&value, _)| value != 0.0)
                .map(|(value, residual)| residual / value)
                .collect();
            if let Some(slope) = median(&mut slopes) {
                by_slope.push((
                    pairs()
                        .map(|(value, residual)| f64::from(bits(residual - slope * value)))
                        .sum(),
                    (at, slope.into()),
                ));
            }
        }
        let best = |mut scored: Vec<(f64, (usize, f64))>| {
            scored.sort_by(|a, b| a.0.total_cmp(&b.0));
            scored.into_iter().take(PROPOSALS).map(|(_, term)| term)
        };
        best(by_squares).chain(best(by_slope)).collect()
    }
}

/// About what a residual costs: the logarithm of its size, read off its float's exponent.
fn bits(residual: f32) -> f32 {
    (0.5 + residual.abs()).max(0.75).to_bits() as f32 / (1 << 23) as f32 - 127.0
}

/// Cauchy's weights, at the scale of the median residual.
fn row_weights(residuals: &[f32]) -> Vec<f32> {
    let mut sizes: Vec<_> =
        residuals.iter().step_by(residuals.len().div_ceil(SLOPE_ROWS)).map(|it| it.abs()).collect();
    let scale = median(&mut sizes).unwrap_or(0.0).max(0.5);
    residuals.iter().map(|residual| 1.0 / (scale * scale + residual * residual)).collect()
}

fn median(values: &mut [f32]) -> Option<f32> {
    let middle = values.len() / 2;
    (!values.is_empty()).then(|| *values.select_nth_unstable_by(middle, f32::total_cmp).1)
}

fn product(a: &[f32], b: &[f32]) -> Vec<f32> {
    a.iter().zip(b).map(|(a, b)| a * b).collect()
}

/// In separate sums, which the compiler may then compute side by side.
fn dot(a: &[f32], b: &[f32]) -> f64 {
    let ((a, a_rest), (b, b_rest), mut sums) =
        (a.as_chunks::<8>(), b.as_chunks::<8>(), [0.0_f64; 8]);
    for (a, b) in a.iter().zip(b) {
        sums = std::array::from_fn(|lane| sums[lane] + f64::from(a[lane]) * f64::from(b[lane]));
    }
    sums.into_iter()
        .chain(a_rest.iter().zip(b_rest).map(|(&a, &b)| f64::from(a) * f64::from(b)))
        .sum()
}

/// Solves symmetric equations, each of which ends with its right side. An unknown that the others
/// all but determine is zero.
fn solve(system: &mut [Vec<f64>]) -> Vec<f64> {
    let scales: Vec<_> = system.iter().enumerate().map(|(at, row)| row[at]).collect();
    for (at, scale) in scales.into_iter().enumerate() {
        let is_sound = system[at][at] > 1e-7 * scale;
        let pivot: Vec<_> = system[at]
            .iter()
            .map(|value| if is_sound { value / system[at][at] } else { 0.0 })
            .collect();
        for row in &mut *system {
            let factor = row[at];
            row.iter_mut().zip(&pivot).for_each(|(value, pivot)| *value -= factor * pivot);
        }
        system[at] = pivot;
    }
    system
        .iter()
        .map(|row| row.last().copied().filter(|it| it.is_finite()).unwrap_or(0.0))
        .collect()
}
