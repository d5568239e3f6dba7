//! What both ends expect of the next state, given the last two that they share.

use sendtable_schema::fewest_bits;

use crate::replication::format::Motion;
use crate::replication::state::{Cell, CellStyle, StateLayout};

/// The expected value of a moving cell, and the order of the number that corrects it.
#[inline]
pub(super) fn expect(cell: Cell, baseline: u64, prior: u64, motion: Motion) -> (u64, u8) {
    let last_change = cell.wrap(baseline.wrapping_sub(prior));
    let step = last_change.wrapping_mul(motion.0).wrapping_add(1 << 15) >> 16;
    // A change of speed is usually smaller than the speed.
    let linear = cell.style == CellStyle::Linear;
    let order = fewest_bits(step.unsigned_abs() >> u8::from(linear)).min(cell.bits - 1);
    (baseline.wrapping_add(if linear { step as u64 } else { 0 }), order)
}

/// The width of a small change's length, which reaches half the cell or a little more.
#[inline]
pub(super) fn length_bits(cell: Cell) -> u8 {
    fewest_bits(u64::from(cell.bits - 1)) - 1
}

/// The order of the gaps in a list of changed cells and sequences.
#[inline]
pub(super) fn layout_gap_order(layout: &StateLayout) -> u8 {
    gap_order(layout.cells.len() + layout.sequences.len())
}

/// The order of the gaps between chosen positions out of `count`.
#[inline]
pub(super) fn gap_order(count: usize) -> u8 {
    fewest_bits(count as u64) / 2
}
