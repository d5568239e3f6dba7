//! The order in which a kind's cells are coded, its clock, and what counts as zero in each cell.

use std::ops::Range;

use sendtable_schema::Record;
use sendtable_schema::coder_model::Clock;

use super::samples::Sample;
use crate::replication::trained::GATE;
use crate::replication::trained::registers::Scale;
use crate::replication::{Cell, CellStyle, StateLayout};

/// A cell is quiet if it changes in at most one delta of this many, and rare at one of that many.
const QUIET_ODDS: usize = 50;
const RARE_ODDS: usize = 4;

pub(super) struct Plan {
    pub clock: Option<Clock>,
    /// The places of the quiet cells, which follow the gate's.
    pub quiet: Range<usize>,
    /// For each word, their bits.
    pub quiet_bits: Vec<u64>,
    pub cells: Vec<PlannedCell>,
}

pub(super) struct PlannedCell {
    /// In the layout.
    pub position: usize,
    pub scale: Scale,
    /// Whether it has more than one value.
    pub varies: bool,
    /// The field that its own names as its `rate`.
    pub rate: Option<u32>,
}

impl Plan {
    pub fn new(entity: &Record, layout: &StateLayout, samples: &[&Sample]) -> Self {
        let rate = |field: u32| {
            let name = entity.fields.get(field as usize)?.rate.as_ref()?;
            (0..).zip(&entity.fields).find_map(|(at, other)| (other.name == *name).then_some(at))
        };
        let is_clock = |cell: &Cell| {
            Some(cell.field as usize) == entity.clock && cell.style != CellStyle::Label
        };
        let clock = layout
            .cells
            .iter()
            .position(is_clock)
            .and_then(|at| Some((at, clock(layout.cells[at], samples)?)));

        let planned = |(position, &cell): (usize, &Cell)| {
            let changes = samples
                .iter()
                .filter(|it| cell.get(it.state()) != cell.get(it.references().states[0]))
                .count();
            let group = match changes {
                _ if clock.is_some_and(|(at, _)| at == position) => CellGroup::Clock,
                _ if changes * QUIET_ODDS <= samples.len() => CellGroup::Quiet,
                _ if changes * RARE_ODDS <= samples.len() => CellGroup::Rare,
                _ => CellGroup::Busy,
            };
            let rates = std::iter::successors(rate(cell.field), |&field| rate(field))
                .take(entity.fields.len())
                .count();
            let first = cell.get(samples[0].state());
            let varies = changes > 0 || samples.iter().any(|it| cell.get(it.state()) != first);
            (
                (group, rates),
                PlannedCell {
                    position,
                    scale: Scale { cell, zero: zero(cell, samples) },
                    varies,
                    rate: rate(cell.field),
                },
            )
        };
        let gate = PlannedCell {
            position: 0,
            scale: Scale { cell: GATE, zero: 0 },
            varies: true,
            rate: None,
        };
        let mut cells: Vec<_> = layout
            .cells
            .iter()
            .enumerate()
            .map(planned)
            .chain([((CellGroup::Gate, 0), gate)])
            .collect();
        cells.sort_by_key(|&(key, _)| key);

        let [start, end] = [CellGroup::Quiet, CellGroup::Rare]
            .map(|first| cells.partition_point(|&((group, _), _)| group < first));
        let mut quiet_bits = vec![0; layout.words.len()];
        cells[start..end].iter().for_each(|(_, it)| it.scale.cell.set(&mut quiet_bits, u64::MAX));
        Self {
            clock: clock.map(|(_, clock)| clock),
            quiet: start..end,
            quiet_bits,
            cells: cells.into_iter().map(|(_, cell)| cell).collect(),
        }
    }

    pub fn gate(&self) -> usize {
        self.quiet.start - 1
    }
}

/// What is coded early is known to all that follows. Within a group, a rate precedes what it drives.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
enum CellGroup {
    Clock,
    Gate,
    Quiet,
    Rare,
    Busy,
}

/// A clock is taken to repeat over the range of values that it has been seen with, if it has ever
/// gone back.
fn clock(cell: Cell, samples: &[&Sample]) -> Option<Clock> {
    let readings = || {
        samples.iter().map(|it| {
            (cell.get(it.state()), cell.get(it.references().states[0]), it.references().at.back)
        })
    };
    let values = || readings().map(|(value, ..)| value);
    let has_wrapped =
        1000 * readings().filter(|&(value, last, _)| value < last).count() > samples.len();
    let highest = if has_wrapped { values().max()? - values().min()? } else { cell.mask() };
    let period = highest.saturating_add(1).clamp(2, 1 << 31);
    let mut rates: Vec<_> = readings()
        .map(|(value, last, ticks)| {
            256 * (value.wrapping_sub(last) as i64).rem_euclid(period as i64) as u64 / ticks
        })
        .collect();
    let rate = *rates.select_nth_unstable(samples.len() / 2).1;
    Some(Clock { period: period as u32, rate: u32::try_from(rate).ok().filter(|&rate| rate > 0)? })
}

/// A layout does not say where a number's zero lies. That is a common value near the middle of the
/// others if there is one, as for a velocity, or else the end or the middle of the cell's range.
fn zero(cell: Cell, samples: &[&Sample]) -> u64 {
    let values = || samples.iter().map(|sample| cell.get(sample.state()));
    let spread = |&zero: &u64| {
        values()
            .map(|value| u128::from(cell.wrap(value.wrapping_sub(zero)).unsigned_abs()))
            .sum::<u128>()
    };
    let zero = [0, 1 << (cell.bits - 1)].into_iter().min_by_key(spread).unwrap_or(0);
    let mut sorted: Vec<_> = values().map(|value| cell.wrap(value.wrapping_sub(zero))).collect();
    sorted.sort_unstable();
    let middle = &sorted[sorted.len() / 4..sorted.len() - sorted.len() / 4];
    let common = middle
        .chunk_by(i64::eq)
        .max_by_key(|run| run.len())
        .filter(|run| 20 * run.len() >= sorted.len());
    zero.wrapping_add_signed(common.map_or(0, |run| run[0])) & cell.mask()
}
