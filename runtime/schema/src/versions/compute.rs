//! A conversion once its names and types are resolved, and how it runs.
//!
//! It reads each value straight from the source's bits, and builds none. It fails only if those
//! bits are malformed.

use alloc::boxed::Box;
use alloc::sync::Arc;
use alloc::vec::Vec;
use core::f64::consts::TAU;

use super::op::{Integer, Ops, OutsidePolicy, fixed_bits};
use super::run::{Result, rounded, to_float, write_float};
use crate::bits::{BitReader, BitWriter};
use crate::expression::Operator;
use crate::{Float, Type, Value, dynamic, quantise};

/// The way from the start of a record to a value in it.
#[derive(Clone, Debug, Default)]
pub(super) struct Path(Vec<Step>);

#[derive(Clone, Debug)]
enum Step {
    Skip(usize),
    SkipValue(Arc<Type>),
    Item(Box<Item>),
}

/// One item of an array or a list.
#[derive(Clone, Debug)]
pub(super) struct Item {
    /// It reads the length, which takes no bits for an array.
    pub(super) len: Integer,
    pub(super) index: IntTerm,
    pub(super) ty: Arc<Type>,
    /// The encoded value that stands in for an item that is not there.
    pub(super) missing: Arc<[u8]>,
}

impl Path {
    pub(super) fn skip_bits(mut self, more: usize) -> Self {
        match self.0.last_mut() {
            Some(Step::Skip(bits)) => *bits = bits.saturating_add(more),
            _ => self.0.push(Step::Skip(more)),
        }
        self
    }

    pub(super) fn skip(mut self, ty: &Type) -> Self {
        let Some(bits) = fixed_bits(ty) else {
            self.0.push(Step::SkipValue(Arc::new(ty.clone())));
            return self;
        };
        self.skip_bits(bits)
    }

    pub(super) fn item(mut self, item: Item) -> Self {
        self.0.push(Step::Item(Box::new(item)));
        self
    }

    /// Its length in bits, unless that depends on the values.
    pub(super) fn fixed_offset(&self) -> Option<usize> {
        match self.0[..] {
            [] => Some(0),
            [Step::Skip(bits)] => Some(bits),
            _ => None,
        }
    }

    #[inline]
    fn follow<'a>(&'a self, record: BitReader<'a>) -> Result<BitReader<'a>> {
        let mut reader = record;
        for step in &self.0 {
            match step {
                Step::Skip(bits) => reader.skip(*bits)?,
                Step::SkipValue(ty) => dynamic::skip_value(&mut reader, ty)?,
                Step::Item(item) => reader = item.find(record, reader)?,
            }
        }
        Ok(reader)
    }
}

impl Item {
    fn find<'a>(
        &'a self,
        record: BitReader<'a>,
        mut items: BitReader<'a>,
    ) -> Result<BitReader<'a>> {
        let index = self.index.evaluate(record)?;
        if !(0..self.len.read(&mut items)?).contains(&index) {
            return Ok(BitReader::new(&self.missing));
        }
        (0..index).try_for_each(|_| dynamic::skip_value(&mut items, &self.ty))?;
        Ok(items)
    }
}

/// An integer, or a truth value as 1 or 0.
#[derive(Clone, Debug)]
pub(super) enum IntTerm {
    Constant(i128),
    Read(Path, Integer),
    /// Whether the value there is this one.
    Equals(Path, Arc<(Type, Value)>),
    /// The number at this position.
    Lookup(Box<Self>, Arc<[i128]>),
    /// The position of the nearest number, the first on a tie.
    Nearest(Box<Self>, Arc<[i128]>),
    Binary(Operator, Box<[Self; 2]>),
    /// A bitwise operator on the bits of two `u128`s, whose result is such bits too.
    Bitwise(Operator, Box<[Self; 2]>),
    Abs(Box<Self>),
    Compare(Operator, Box<[FloatTerm; 2]>),
    Round(Box<FloatTerm>),
    Truncate(Box<FloatTerm>),
    Choice(Box<Choice<Self>>),
}

#[derive(Clone, Debug)]
pub(super) enum FloatTerm {
    Constant(f64),
    Read(Path, Float),
    Angle(Path, u8),
    Int(IntTerm),
    Binary(Operator, Box<[Self; 2]>),
    Abs(Box<Self>),
    Choice(Box<Choice<Self>>),
}

/// An `if` or a `match`.
#[derive(Clone, Debug)]
pub(super) struct Choice<T> {
    pub(super) cases: Vec<(IntTerm, T)>,
    pub(super) otherwise: T,
}

impl<T> Choice<T> {
    pub(super) fn map<U>(self, mut change: impl FnMut(T) -> Option<U>) -> Option<Choice<U>> {
        let cases = self.cases.into_iter().map(|(test, value)| Some((test, change(value)?)));
        Some(Choice { cases: cases.collect::<Option<_>>()?, otherwise: change(self.otherwise)? })
    }

    fn choose(&self, record: BitReader<'_>) -> Result<&T> {
        for (test, value) in &self.cases {
            if test.evaluate(record)? != 0 {
                return Ok(value);
            }
        }
        Ok(&self.otherwise)
    }
}

impl IntTerm {
    pub(super) fn binary(self, operator: Operator, right: Self) -> Self {
        Self::Binary(operator, Box::new([self, right]))
    }

    pub(super) fn with(self, operator: Operator, constant: i128) -> Self {
        self.binary(operator, Self::Constant(constant))
    }

    /// Most operands are leaves, which this reaches without a call.
    #[inline(always)]
    fn operand(&self, record: BitReader<'_>) -> Result<i128> {
        match self {
            Self::Constant(value) => Ok(*value),
            Self::Read(path, coding) => coding.read(&mut path.follow(record)?),
            _ => self.evaluate(record),
        }
    }

    fn evaluate(&self, record: BitReader<'_>) -> Result<i128> {
        Ok(match self {
            Self::Constant(_) | Self::Read(..) => self.operand(record)?,
            Self::Equals(path, wanted) => {
                let found = dynamic::read_value(&mut path.follow(record)?, &wanted.0);
                (found.map_err(|error| error.problem)? == wanted.1).into()
            }
            Self::Lookup(index, numbers) => {
                let index = usize::try_from(index.evaluate(record)?).ok();
                *index.and_then(|index| numbers.get(index)).ok_or(super::run::Stop::Malformed)?
            }
            Self::Nearest(value, numbers) => {
                let value = value.evaluate(record)?;
                let nearest = (0..).zip(&**numbers).min_by_key(|(_, it)| it.abs_diff(value));
                nearest.map_or(0, |(position, _)| position)
            }
            Self::Binary(operator, sides) => match (operator, sides[0].operand(record)?) {
                // The right side may read the fields of a variant that the left side tests for.
                (Operator::And, 0) => 0,
                (_, left) => operator.on_ints(left, sides[1].operand(record)?),
            },
            Self::Bitwise(operator, sides) => {
                let (left, right) = (sides[0].evaluate(record)?, sides[1].evaluate(record)?);
                let shift = right.clamp(0, 128) as u32;
                match operator {
                    Operator::ShiftLeft => left.unbounded_shl(shift),
                    Operator::ShiftRight => left.cast_unsigned().unbounded_shr(shift).cast_signed(),
                    _ => operator.on_ints(left, right),
                }
            }
            Self::Abs(value) => value.evaluate(record)?.saturating_abs(),
            Self::Compare(operator, sides) => {
                operator.compare(sides[0].evaluate(record)?, sides[1].evaluate(record)?).into()
            }
            Self::Round(value) => rounded(value.operand(record)?),
            Self::Truncate(value) => value.evaluate(record)? as i128,
            Self::Choice(choice) => choice.choose(record)?.evaluate(record)?,
        })
    }
}

impl FloatTerm {
    pub(super) fn with(self, operator: Operator, constant: f64) -> Self {
        Self::Binary(operator, Box::new([self, Self::Constant(constant)]))
    }

    #[inline(always)]
    fn operand(&self, record: BitReader<'_>) -> Result<f64> {
        match self {
            Self::Constant(value) => Ok(*value),
            Self::Read(path, float) => Ok(dynamic::read_float(&mut path.follow(record)?, *float)?),
            _ => self.evaluate(record),
        }
    }

    fn evaluate(&self, record: BitReader<'_>) -> Result<f64> {
        Ok(match self {
            Self::Constant(_) | Self::Read(..) => self.operand(record)?,
            &Self::Angle(ref path, bits) => {
                quantise::angle_value(path.follow(record)?.read(bits)?, bits).into()
            }
            Self::Int(value) => to_float(value.operand(record)?),
            Self::Binary(operator, sides) => {
                operator.on_floats(sides[0].operand(record)?, sides[1].operand(record)?)
            }
            Self::Abs(value) => value.evaluate(record)?.abs(),
            Self::Choice(choice) => choice.choose(record)?.evaluate(record)?,
        })
    }
}

/// Writes one value of the target. Numbers are clamped to their type.
#[derive(Clone, Debug)]
pub(super) enum Output {
    Int(IntTerm, Integer),
    Float(FloatTerm, Float),
    Angle(FloatTerm, u8),
    /// Runs ops on the value there. Those that write a constant need no path.
    Ops(Path, Ops),
    Choice(Box<Choice<Self>>),
    Sequence(Vec<Self>),
}

crate::prepared::prepared! {
    struct Path(_);
    struct Item { len, index, ty, missing }
    struct Choice<T> { cases, otherwise }
    enum Step { Skip(bits), SkipValue(ty), Item(item) }
    enum IntTerm {
        Constant(value), Read(path, integer), Equals(path, value), Lookup(term, values),
        Nearest(term, values), Binary(operator, terms), Bitwise(operator, terms), Abs(term),
        Compare(operator, terms), Round(term), Truncate(term), Choice(choice),
    }
    enum FloatTerm {
        Constant(value), Read(path, float), Angle(path, bits), Int(term), Binary(operator, terms),
        Abs(term), Choice(choice),
    }
    enum Output {
        Int(term, integer), Float(term, float), Angle(term, bits), Ops(path, ops), Choice(choice),
        Sequence(outputs),
    }
}

impl Output {
    /// `record` stands at the start of the source's fields.
    pub(super) fn write(&self, record: BitReader<'_>, writer: &mut BitWriter<'_>) -> Result {
        let clamp = &OutsidePolicy::Clamp;
        match self {
            Self::Int(term, coding) => coding.write(writer, term.operand(record)?, clamp),
            Self::Float(term, float) => write_float(writer, term.operand(record)?, *float, clamp),
            &Self::Angle(ref term, bits) => {
                let radians = libm::fmod(term.evaluate(record)?, TAU) as f32;
                let radians = if radians.is_nan() { 0.0 } else { radians };
                writer.write(quantise::angle_code(radians, bits), bits);
                Ok(())
            }
            Self::Ops(path, ops) => ops.run(&mut path.follow(record)?, writer),
            Self::Choice(choice) => choice.choose(record)?.write(record, writer),
            Self::Sequence(parts) => parts.iter().try_for_each(|part| part.write(record, writer)),
        }
    }
}
