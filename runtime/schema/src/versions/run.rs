//! Runs a plan's ops. Bits that are only copied are checked by whoever decodes the result.

use alloc::collections::BTreeSet;
use alloc::sync::Arc;
use alloc::vec::Vec;

use super::op::{Blob, Integer, Op, Ops, OutsidePolicy, Recoding, Rekeying};
use crate::bits::{BitReader, BitWriter, ReadError, unzigzag, zigzag};
use crate::dynamic::{self, Problem, read_count};
use crate::{Duration, Float, fewest_bits, quantise};

/// Why ops ended early.
pub(super) enum Stop {
    Malformed,
    UseDefault,
    Refused(Arc<str>),
}

impl From<ReadError> for Stop {
    fn from(_: ReadError) -> Self {
        Self::Malformed
    }
}

impl From<Problem> for Stop {
    fn from(_: Problem) -> Self {
        Self::Malformed
    }
}

pub(super) type Result<T = ()> = core::result::Result<T, Stop>;

impl OutsidePolicy {
    /// Succeeds if the value fits or is to be clamped.
    #[inline]
    fn check(&self, fits: bool) -> Result {
        match self {
            _ if fits => Ok(()),
            Self::Clamp => Ok(()),
            Self::Default => Err(Stop::UseDefault),
            Self::Refuse(field) => Err(Stop::Refused(field.clone())),
        }
    }
}

impl Ops {
    pub(super) fn run(&self, reader: &mut BitReader<'_>, writer: &mut BitWriter<'_>) -> Result {
        let start = *reader;
        for op in &self.0 {
            match op {
                Op::Copy(bits) => writer.copy(reader, *bits)?,
                Op::Skip(bits) => reader.skip(*bits)?,
                Op::SkipValue(ty) => dynamic::skip_value(reader, ty)?,
                Op::Put { code, bits } => writer.write(*code, *bits),
                Op::PutValue(constant) => {
                    dynamic::write_value(writer, &constant.value, &constant.ty)
                        .map_err(|error| error.problem)?;
                }
                Op::Peek(ops) => ops.run(&mut { *reader }, writer)?,
                Op::Integer(it) => it.to.write(writer, it.from.read(reader)?, &it.policy)?,
                Op::Float(it) => {
                    write_float(writer, dynamic::read_float(reader, it.from)?, it.to, &it.policy)?;
                }
                Op::IntegerToFloat(it) => {
                    write_float(writer, to_float(it.from.read(reader)?), it.to, &it.policy)?;
                }
                Op::FloatToInteger(it) => {
                    let value = dynamic::read_float(reader, it.from)?;
                    it.policy.check(!value.is_nan())?;
                    it.to.write(writer, rounded(value), &it.policy)?;
                }
                Op::Duration(recoding) => convert_duration(reader, writer, recoding)?,
                &Op::Angle { from, to } => {
                    writer.write(
                        quantise::angle_code(quantise::angle_value(reader.read(from)?, from), to),
                        to,
                    );
                }
                &Op::Quat { from, to } => convert_quat(reader, writer, from, to)?,
                &Op::Normal { from, to } => {
                    let normal =
                        quantise::normal_value([reader.read(from)?, reader.read(from)?], from);
                    let codes = quantise::normal_codes(normal.ok_or(Stop::Malformed)?, to);
                    codes.into_iter().for_each(|code| writer.write(code, to));
                }
                Op::Blob { blob, from, to, policy } => {
                    convert_blob(reader, writer, *blob, *from, *to, policy)?
                }
                &Op::Handle { from, to, stamp_bits, capacity } => {
                    let handle = (reader.read(from)?, reader.read(stamp_bits)?);
                    let (index, stamp) = if handle.0 < capacity.into() { handle } else { (0, 0) };
                    writer.write(index | stamp << to, to + stamp_bits);
                }
                Op::Branch { bits, arms } => {
                    arms.get(reader.read(*bits)? as usize)
                        .ok_or(Stop::Malformed)?
                        .run(reader, writer)?;
                }
                Op::Repeat(times, item) => {
                    (0..*times).try_for_each(|_| item.run(reader, writer))?
                }
                Op::List { from, to, policy, item, skip_item } => {
                    let len = read_count(reader, *from)?;
                    let kept = len.min(*to as usize);
                    policy.check(kept == len)?;
                    writer.write(kept as u64, fewest_bits((*to).into()));
                    (0..kept).try_for_each(|_| item.run(reader, writer))?;
                    (kept..len).try_for_each(|_| skip_item.run(reader, writer))?;
                }
                Op::First { from, policy, item, skip_item, empty } => {
                    let len = read_count(reader, *from)?;
                    policy.check(len <= 1)?;
                    if len == 0 { empty } else { item }.run(reader, writer)?;
                    (1..len).try_for_each(|_| skip_item.run(reader, writer))?;
                }
                Op::Map(rekeying) => convert_map(reader, writer, rekeying)?,
                Op::Record(ops) => ops.run(reader, writer)?,
                Op::Compute(output) => output.write(start, writer)?,
                Op::ComputeNarrow(forms) => {
                    if forms.0.write(&start, writer).is_none() {
                        forms.1.write(start, writer)?;
                    }
                }
                Op::Chain(stages) => run_chain(reader, writer, stages)?,
                Op::OrElse(first, second) => {
                    let (start, written) = (*reader, writer.position());
                    match first.run(reader, writer) {
                        Err(Stop::UseDefault) => {
                            *reader = start;
                            writer.rewind(written);
                            second.run(reader, writer)?;
                        }
                        result => result?,
                    }
                }
                Op::Fail(policy) => policy.check(false)?,
            }
        }
        Ok(())
    }
}

impl Integer {
    #[inline]
    pub(super) fn read(self, reader: &mut BitReader<'_>) -> Result<i128> {
        Ok(match self {
            Self::Fixed(int) => dynamic::read_int(reader, int)?,
            Self::Wide { signed: true } => dynamic::read_int128(reader)?.cast_signed(),
            Self::Wide { .. } => dynamic::read_int128(reader)?.try_into().unwrap_or(i128::MAX),
            Self::Varint => reader.read_varint()?.into(),
            Self::Svarint => unzigzag(reader.read_varint()?).into(),
        })
    }

    #[inline]
    pub(super) fn write(
        self,
        writer: &mut BitWriter<'_>,
        value: i128,
        policy: &OutsidePolicy,
    ) -> Result {
        let (min, max) = self.range();
        let nearest = value.max(min).min(max);
        policy.check(nearest == value)?;
        match self {
            Self::Fixed(int) => dynamic::write_int(writer, nearest, int),
            Self::Wide { .. } => dynamic::write_int128(writer, nearest.cast_unsigned()),
            Self::Varint => writer.write_varint(nearest as u64),
            Self::Svarint => writer.write_varint(zigzag(nearest as i64)),
        }
        Ok(())
    }
}

// These two avoid the 128-bit conversions, which are calls into a library.

#[inline]
pub(super) fn to_float(value: i128) -> f64 {
    #[cold]
    #[inline(never)]
    fn wide(value: i128) -> f64 {
        value as f64
    }
    i64::try_from(value).map_or_else(|_| wide(value), |small| small as f64)
}

/// The nearest integer, with halves away from zero. NaN gives zero.
#[inline]
pub(super) fn rounded(value: f64) -> i128 {
    if value.abs() < 1e15 {
        let whole = value as i64;
        (whole + (2.0 * (value - whole as f64)) as i64).into()
    } else {
        libm::round(value) as i128
    }
}

fn convert_duration(
    reader: &mut BitReader<'_>,
    writer: &mut BitWriter<'_>,
    Recoding { from, to, policy }: &Recoding<Duration>,
) -> Result {
    let nanos = Integer::steps(*from).read(reader)? * i128::from(from.step_nanos);
    let step = i128::from(to.step_nanos);
    Integer::steps(*to).write(writer, (nanos + step / 2) / step, policy)
}

fn run_chain(reader: &mut BitReader<'_>, writer: &mut BitWriter<'_>, stages: &[Ops]) -> Result {
    let [first, middle @ .., last] = stages else { return Err(Stop::Malformed) };
    let mut bytes = Vec::with_capacity(64);
    dynamic::append(&mut bytes, |writer| first.run(reader, writer))?;
    for stage in middle {
        let source = core::mem::replace(&mut bytes, Vec::with_capacity(64));
        dynamic::append(&mut bytes, |writer| stage.run(&mut BitReader::new(&source), writer))?;
    }
    last.run(&mut BitReader::new(&bytes), writer)
}

/// Leaves out each entry whose key does not fit, or has become an earlier one's.
fn convert_map(reader: &mut BitReader<'_>, writer: &mut BitWriter<'_>, map: &Rekeying) -> Result {
    let Rekeying { max, key, value, skip_key, skip_value } = map;
    let (mut keys, mut kept) = (BTreeSet::new(), Vec::new());
    for _ in 0..read_count(reader, max.from)? {
        let (entry, mut bytes) = (*reader, Vec::new());
        let fits = match dynamic::append(&mut bytes, |writer| key.run(&mut { entry }, writer)) {
            Err(Stop::UseDefault) => false,
            result => result.map(|()| kept.len() < max.to as usize && keys.insert(bytes))?,
        };
        max.policy.check(fits)?;
        kept.extend(fits.then_some(entry));
        skip_key.run(reader, writer)?;
        skip_value.run(reader, writer)?;
    }
    writer.write(kept.len() as u64, fewest_bits(max.to.into()));
    kept.iter_mut().try_for_each(|entry| {
        key.run(entry, writer)?;
        value.run(entry, writer)
    })
}

#[inline]
pub(super) fn write_float(
    writer: &mut BitWriter<'_>,
    value: f64,
    to: Float,
    policy: &OutsidePolicy,
) -> Result {
    let (min, max) = to.range();
    let rounded = if to.double { value } else { (value as f32).into() };
    let fits = (min..=max).contains(&rounded) || (to.allow_nan && !value.is_finite());
    policy.check(fits)?;
    let nearest = match value {
        _ if fits => value,
        _ if value.is_nan() => 0.0_f64.max(min).min(max),
        _ => value.max(min).min(max),
    };
    Ok(dynamic::write_float(writer, nearest, to, true)?)
}

fn convert_quat(
    reader: &mut BitReader<'_>,
    writer: &mut BitWriter<'_>,
    from: u8,
    to: u8,
) -> Result {
    let largest = reader.read(2)?;
    let codes = [reader.read(from)?, reader.read(from)?, reader.read(from)?];
    let (largest, codes) = quantise::quat_codes(
        quantise::quat_value(largest, codes, from).ok_or(Stop::Malformed)?,
        to,
    );
    writer.write(largest, 2);
    codes.into_iter().for_each(|code| writer.write(code, to));
    Ok(())
}

fn convert_blob(
    reader: &mut BitReader<'_>,
    writer: &mut BitWriter<'_>,
    blob: Blob,
    from: u32,
    to: u32,
    policy: &OutsidePolicy,
) -> Result {
    let (limit, count_bits) = (to as usize, fewest_bits(to.into()));
    match blob {
        Blob::String | Blob::Bytes => {
            let len = read_count(reader, from)?;
            let bytes = reader.read_aligned(len)?;
            policy.check(len <= limit)?;
            let kept = if blob == Blob::String {
                dynamic::shortened(bytes, limit)
            } else {
                &bytes[..len.min(limit)]
            };
            writer.write(kept.len() as u64, count_bits);
            writer.write_aligned(kept);
        }
        Blob::CString => {
            let mut start = *reader;
            let (mut len, mut kept) = (0, 0);
            loop {
                let byte = reader.read(8)?;
                if len <= limit && byte & 0xc0 != 0x80 {
                    kept = len;
                }
                if byte == 0 {
                    break;
                }
                len += 1;
            }
            if len > from as usize {
                return Err(Stop::Malformed);
            }
            policy.check(len <= limit)?;
            writer.copy(&mut start, kept * 8)?;
            writer.write(0, 8);
        }
        Blob::Bits | Blob::VarintBits => {
            let len = if blob == Blob::Bits {
                reader.read(fewest_bits(from.into()))?
            } else {
                reader.read_varint()?
            };
            if len > from.into() {
                return Err(Stop::Malformed);
            }
            let kept = len.min(to.into());
            policy.check(kept == len)?;
            if blob == Blob::Bits {
                writer.write(kept, count_bits);
            } else {
                writer.write_varint(kept);
            }
            writer.copy(reader, kept as usize)?;
            reader.skip((len - kept) as usize)?;
        }
    }
    Ok(())
}
