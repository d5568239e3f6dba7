//! What both ends expect of the next state, given the last two that they share.

use sendtable_schema::fewest_bits;

use crate::replication::format::bit_length;
use crate::replication::state::layout::{Cell, CellStyle, StateLayout};

/// The states that a delta refers to.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Baseline<'a> {
    pub state: &'a [u64],
    /// An earlier state, which shows what was moving. Without one, this is `state`.
    pub prior: &'a [u64],
    pub motion: Motion,
}

impl<'a> Baseline<'a> {
    /// A baseline with no earlier state.
    pub fn still(state: &'a [u64]) -> Self {
        Self { state, prior: state, motion: Motion::STEADY }
    }
}

/// The time from the baseline to the new state over that from the prior to the baseline, in
/// 65,536ths.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Motion(i64);

impl Motion {
    /// Equal intervals.
    pub const STEADY: Self = Self(1 << 16);

    /// `gap_ticks` is at least one.
    #[inline]
    pub fn new(ahead_ticks: u64, gap_ticks: u8) -> Self {
        Self((((ahead_ticks.min(0xffff) as u32) << 16) / u32::from(gap_ticks)).into())
    }

    /// The expected value of a moving cell, and the order of the number that corrects it.
    #[inline]
    pub(super) fn expect(self, cell: Cell, baseline: u64, prior: u64) -> (u64, u8) {
        let last_change = cell.wrap(baseline.wrapping_sub(prior));
        let step = last_change.wrapping_mul(self.0).wrapping_add(1 << 15) >> 16;
        // A change of speed is usually smaller than the speed.
        let linear = cell.style == CellStyle::Linear;
        let order = bit_length(step.unsigned_abs() >> u8::from(linear)).min(cell.bits - 1);
        (baseline.wrapping_add(if linear { step as u64 } else { 0 }), order)
    }
}

impl StateLayout {
    /// The order of the gaps in a list of changed cells and sequences.
    #[inline]
    pub(super) fn gap_order(&self) -> u8 {
        gap_order(self.cells.len() + self.sequences.len())
    }
}

/// The order of the gaps between chosen positions out of `count`.
#[inline]
pub(super) fn gap_order(count: usize) -> u8 {
    fewest_bits(count as u64) / 2
}
