//! A range coder whose output ends at a bit, and reads the same whatever follows it.
//!
//! The code is a binary fraction, whose digits are the stream's bits in order. `low` and `range` are
//! the next 64 digits of an interval that holds it.

use sendtable_schema::bits::mask;

use crate::replication::Malformed;
use crate::replication::format::{BitBuffer, BitReader};

/// Frequencies add up to two to this power.
pub(super) const TOTAL_BITS: u8 = 15;
/// The most bits with no frequencies that one step codes.
const RAW_BITS: u8 = 16;

#[derive(Clone, Copy)]
struct Interval {
    low: u64,
    range: u64,
}

impl Interval {
    const WHOLE: Self = Self { low: 0, range: u64::MAX };

    /// Moves on by 32 digits if that many are as good as settled, and returns them.
    #[inline(always)]
    fn shift(&mut self) -> Option<u32> {
        (self.range >> 32 == 0).then(|| {
            let digits = (self.low >> 32) as u32;
            (self.low, self.range) = (self.low << 32, self.range << 32);
            digits
        })
    }

    /// The fewest digits whose every continuation lies inside, and how far above `low` they start.
    #[inline]
    fn ending(self) -> (u8, u64) {
        let start = |digits: u8| self.low.wrapping_neg() & mask(64 - digits);
        let digits = self.range.leading_zeros() as u8 + 1;
        let fits = start(digits) <= self.range - (1 << (64 - digits));
        if fits { (digits, start(digits)) } else { (digits + 1, start(digits + 1)) }
    }
}

pub(super) struct RangeEncoder<'a> {
    interval: Interval,
    /// The digits before `low`, which a carry can still change.
    digits: &'a mut Vec<u32>,
}

impl<'a> RangeEncoder<'a> {
    pub fn new(digits: &'a mut Vec<u32>) -> Self {
        digits.clear();
        Self { interval: Interval::WHOLE, digits }
    }

    /// Takes the parts `start..end` of an interval that is cut into 2^`bits`.
    #[inline(always)]
    pub fn encode(&mut self, start: u64, end: u64, bits: u8) {
        let part = self.interval.range >> bits;
        self.raise(part * start);
        self.interval.range = part * (end - start);
        if let Some(digits) = self.interval.shift() {
            self.digits.push(digits);
        }
    }

    /// Codes the low `bits` bits of `value`, the lowest first.
    #[inline(always)]
    pub fn encode_raw(&mut self, mut value: u64, mut bits: u8) {
        while bits > 0 {
            let step = bits.min(RAW_BITS);
            let part = value & ((1 << step) - 1);
            self.encode(part, part + 1, step);
            (value, bits) = (value >> step, bits - step);
        }
    }

    pub fn finish(mut self, writer: &mut BitBuffer) {
        let (count, above) = self.interval.ending();
        self.raise(above);
        self.digits.iter().for_each(|digits| writer.write(digits.reverse_bits().into(), 32));
        writer.write(self.interval.low.reverse_bits(), count);
    }

    #[inline(always)]
    fn raise(&mut self, by: u64) {
        let carries;
        (self.interval.low, carries) = self.interval.low.overflowing_add(by);
        if carries {
            for digits in self.digits.iter_mut().rev() {
                *digits = digits.wrapping_add(1);
                if *digits != 0 {
                    break;
                }
            }
        }
    }
}

pub(super) struct RangeDecoder<'a> {
    interval: Interval,
    /// How far the code lies above `low`.
    offset: u64,
    /// How many digits lie before `low`.
    passed: usize,
    /// It runs ahead of the record, and gives zeros after the frame's end.
    ahead: BitReader<'a>,
}

impl<'a> RangeDecoder<'a> {
    pub fn new(reader: BitReader<'a>) -> Self {
        let mut decoder = Self { interval: Interval::WHOLE, offset: 0, passed: 0, ahead: reader };
        (0..2).for_each(|_| decoder.fetch());
        decoder
    }

    /// `find` gives the parts of the symbol that holds one of the 2^`bits` parts.
    #[inline(always)]
    pub fn decode<T>(
        &mut self,
        bits: u8,
        find: impl FnOnce(u64) -> (T, u64, u64),
    ) -> Result<T, Malformed> {
        let part = self.interval.range >> bits;
        let at = Some(self.offset / part).filter(|at| at >> bits == 0);
        let (symbol, start, end) = find(at.ok_or(Malformed("a code is outside its table"))?);
        self.offset -= part * start;
        self.interval = Interval {
            low: self.interval.low.wrapping_add(part * start),
            range: part * (end - start),
        };
        if self.interval.shift().is_some() {
            self.passed += 32;
            self.fetch();
        }
        Ok(symbol)
    }

    #[inline(always)]
    pub fn decode_raw(&mut self, bits: u8) -> Result<u64, Malformed> {
        let (mut value, mut done) = (0, 0);
        while done < bits {
            let step = (bits - done).min(RAW_BITS);
            value |= self.decode(step, |at| (at, at, at + 1))? << done;
            done += step;
        }
        Ok(value)
    }

    /// How many bits the code has.
    pub fn finish(self) -> usize {
        self.passed + usize::from(self.interval.ending().0)
    }

    #[inline]
    fn fetch(&mut self) {
        let digits = self.ahead.read(self.ahead.remaining().min(32) as u8).unwrap_or(0);
        self.offset = self.offset << 32 | u64::from((digits as u32).reverse_bits());
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_code_is_at_most_two_bits_too_long_and_reads_back_before_anything() {
        let (mut random, mut digits) = (fastrand::Rng::with_seed(1), Vec::new());
        for _ in 0..5000 {
            // Parts at the very top make long runs of carries.
            let mut part = || {
                let start = if random.bool() {
                    random.u64(..1 << 15)
                } else {
                    (1 << 15) - random.u64(1..3)
                };
                (
                    start,
                    random.u64(start + 1..=1 << 15),
                    random.u64(..),
                    random.u8(..=64) / random.u8(1..40),
                )
            };
            let steps: Vec<_> = (0..part().3).map(|_| part()).collect();
            let (mut encoder, mut writer, mut ideal) =
                (RangeEncoder::new(&mut digits), BitBuffer::default(), 0.0);
            for &(start, end, raw, bits) in &steps {
                encoder.encode(start, end, TOTAL_BITS);
                encoder.encode_raw(raw, bits);
                ideal += 15.0 - ((end - start) as f64).log2() + f64::from(bits);
            }
            encoder.finish(&mut writer);
            let len = writer.position();
            assert!(len as f64 <= ideal + 2.01);
            writer.write([0, u64::MAX, random.u64(..)][random.usize(..3)], 64);

            let mut decoder = RangeDecoder::new(BitReader::new(writer.as_bytes()));
            for &(start, end, raw, bits) in &steps {
                assert!(
                    (start..end)
                        .contains(&decoder.decode(TOTAL_BITS, |at| (at, start, end)).unwrap())
                );
                assert_eq!(decoder.decode_raw(bits), Ok(raw & mask(bits)));
            }
            assert_eq!(decoder.finish(), len);
        }
    }
}
