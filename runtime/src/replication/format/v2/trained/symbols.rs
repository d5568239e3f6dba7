//! A cell's value as a symbol and raw bits, and the frequencies of the symbols.

use sendtable_schema::bits::{fewest_bits, unzigzag, zigzag};
use sendtable_schema::coder_model::DIRECT_BITS;

use super::range::{RangeDecoder, TOTAL_BITS};
use super::registers::CellPrediction;
use crate::replication::Malformed;
use crate::replication::state::Cell;

const DIRECT_CLASSES: usize = 1 << DIRECT_BITS;

/// Symbol 0 leaves a cell unchanged. One for each frequent value follows, and then one for each
/// class of the zigzag residual: a small one itself, or else its length and its second bit.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Symbol {
    pub index: usize,
    /// The residual, of which the low `raw_bits` follow the symbol.
    pub raw: u64,
    pub raw_bits: u8,
}

impl Symbol {
    #[inline(always)]
    pub fn of(value: u64, prediction: CellPrediction, cell: Cell, frequent: &[u64]) -> Self {
        let alone = |index| Self { index, raw: 0, raw_bits: 0 };
        let (residual, first_class) =
            (zigzag(cell.wrap(value.wrapping_sub(prediction.predicted))), 1 + frequent.len());
        if value == prediction.baseline {
            alone(0)
        } else if let Some(at) =
            frequent.iter().position(|&it| it == value).filter(|_| residual != 0)
        {
            alone(1 + at)
        } else if residual < DIRECT_CLASSES as u64 {
            alone(first_class + residual as usize)
        } else {
            let raw_bits = fewest_bits(residual) - 2;
            let class = DIRECT_CLASSES
                + 2 * usize::from(raw_bits + 1 - DIRECT_BITS)
                + (residual >> raw_bits & 1) as usize;
            Self { index: first_class + class, raw: residual, raw_bits }
        }
    }
}

/// Reads a cell's value. `ends` is where the parts of each symbol end.
#[inline(always)]
pub(super) fn decode(
    ends: &[u16],
    prediction: CellPrediction,
    cell: Cell,
    frequent: &[u64],
    decoder: &mut RangeDecoder<'_>,
) -> Result<u64, Malformed> {
    let index = decoder.decode(TOTAL_BITS, |at| {
        let index = ends.partition_point(|&end| u64::from(end) <= at);
        let (start, end) = parts(ends, index);
        (index, start, end)
    })?;
    let residual = match index.checked_sub(1 + frequent.len()) {
        None => return Ok(index.checked_sub(1).map_or(prediction.baseline, |at| frequent[at])),
        Some(class @ ..DIRECT_CLASSES) => class as u64,
        Some(class) => {
            let raw_bits = ((class - DIRECT_CLASSES) / 2) as u8 + DIRECT_BITS - 1;
            (2 + class as u64 % 2) << raw_bits | decoder.decode_raw(raw_bits)?
        }
    };
    Ok(prediction.predicted.wrapping_add_signed(unzigzag(residual)) & cell.mask())
}

#[inline(always)]
pub(super) fn parts(ends: &[u16], index: usize) -> (u64, u64) {
    (index.checked_sub(1).map_or(0, |before| ends[before]).into(), ends[index].into())
}

/// Shares the parts out by a leaf's weights, with at least one for each symbol.
pub(super) fn ends(weights: &[u8]) -> impl Iterator<Item = u16> {
    let linear = |&weight: &u8| (16 + u64::from(weight % 16)) << (weight / 16);
    let (total, spare) =
        (weights.iter().map(linear).sum::<u64>(), (1 << TOTAL_BITS) - weights.len() as u64);
    let mut sum = 0;
    (1..).zip(weights).map(move |(count, weight)| {
        sum += linear(weight);
        (count + sum * spare / total) as u16
    })
}
