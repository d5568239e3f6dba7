//! Integer arithmetic on fields at fixed offsets, in 64 bits and with no recursion from left to
//! right. Most conversions are only that, and this runs them in about half the time.
//!
//! It gives up on an overflow or on malformed bits, and the general form then decides.

use alloc::boxed::Box;
use alloc::vec::Vec;

use super::compute::IntTerm;
use super::op::Integer;
use crate::Int;
use crate::bits::{BitReader, BitWriter, mask};
use crate::expression::Operator;

/// An integer that is coded as its distance from `min`.
#[derive(Clone, Copy, Debug)]
struct Coding {
    min: i64,
    max: i64,
    bits: u8,
    /// Flips the top bit, which makes that distance two's complement.
    sign: u64,
}

impl Coding {
    fn of(int: Int) -> Option<Self> {
        let ((min, max), bits) = (int.range(), int.bits());
        let sign = if int.is_twos_complement() { mask(bits) / 2 + 1 } else { 0 };
        Some(Self { min: min.try_into().ok()?, max: max.try_into().ok()?, bits, sign })
    }
}

#[derive(Clone, Debug)]
enum Operand {
    Constant(i64),
    Field { offset: usize, coding: Coding },
    Nested(Box<Formula>),
}

#[derive(Clone, Debug)]
struct Formula {
    first: Operand,
    rest: Vec<(Operator, Operand)>,
}

impl Operand {
    fn of(term: &IntTerm) -> Option<Self> {
        Some(match term {
            &IntTerm::Constant(value) => Self::Constant(value.try_into().ok()?),
            &IntTerm::Read(ref path, Integer::Fixed(int)) => {
                Self::Field { offset: path.fixed_offset()?, coding: Coding::of(int)? }
            }
            IntTerm::Binary(..) => Self::Nested(Box::new(Formula::of(term)?)),
            _ => return None,
        })
    }

    #[inline(always)]
    fn evaluate(&self, record: &BitReader<'_>) -> Option<i64> {
        match self {
            Self::Constant(value) => Some(*value),
            Self::Field { offset, coding } => {
                let mut reader = *record;
                reader.skip(*offset).ok()?;
                let distance = reader.read(coding.bits).ok()? ^ coding.sign;
                coding.min.checked_add_unsigned(distance).filter(|value| *value <= coding.max)
            }
            Self::Nested(formula) => formula.evaluate(record),
        }
    }
}

impl Formula {
    fn of(term: &IntTerm) -> Option<Self> {
        let IntTerm::Binary(operator, sides) = term else {
            return Some(Self { first: Operand::of(term)?, rest: Vec::new() });
        };
        let mut formula = Self::of(&sides[0])?;
        formula.rest.push((*operator, Operand::of(&sides[1])?));
        Some(formula)
    }

    fn evaluate(&self, record: &BitReader<'_>) -> Option<i64> {
        let mut value = self.first.evaluate(record)?;
        for (operator, operand) in &self.rest {
            value = operator.on_narrow_ints(value, operand.evaluate(record)?)?;
        }
        Some(value)
    }
}

/// A formula, and the integer that it is written as.
#[derive(Clone, Debug)]
pub(super) struct Narrow {
    formula: Formula,
    target: Coding,
}

crate::prepared::prepared! {
    struct Narrow { formula, target }
    struct Formula { first, rest }
    struct Coding { min, max, bits, sign }
    enum Operand { Constant(value), Field { offset, coding }, Nested(formula) }
}

impl Narrow {
    pub(super) fn of(term: &IntTerm, target: Integer) -> Option<Self> {
        let Integer::Fixed(int) = target else { return None };
        Some(Self { formula: Formula::of(term)?, target: Coding::of(int)? })
    }

    /// Writes nothing if it gives up.
    #[inline]
    pub(super) fn write(&self, record: &BitReader<'_>, writer: &mut BitWriter<'_>) -> Option<()> {
        let Coding { min, max, bits, sign } = self.target;
        let value = self.formula.evaluate(record)?.min(max).max(min);
        writer.write(value.abs_diff(min) ^ sign, bits);
        Some(())
    }
}
