//! Spans of time.

use core::time::Duration;

use super::integers::blend_integer;
use super::{FieldCodec, Int, Invalid, Reader, Varint, Writer};

const NANOS_PER_SECOND: u128 = 1_000_000_000;

/// `duration`.
#[derive(Clone, Copy)]
pub struct Span {
    step_nanos: u64,
    max_steps: Option<u64>,
    clamp: bool,
}

impl Span {
    /// Without `max_steps` the count is a varint.
    #[inline(always)]
    pub const fn new(step_nanos: u64, max_steps: Option<u64>, clamp: bool) -> Self {
        Self { step_nanos, max_steps, clamp }
    }

    /// From the options as a schema writes them, rounded as the validator rounds them.
    pub const fn in_seconds(step: f64, max: Option<f64>, clamp: bool) -> Self {
        assert!(step >= 1e-9, "the `step` of a duration must be at least a nanosecond");
        let step_nanos = (step * 1e9 + 0.5) as u64;
        let max_steps = match max {
            Some(max) => Some((max * 1e9 / step_nanos as f64 + 0.5) as u64),
            None => None,
        };
        Self { step_nanos, max_steps, clamp }
    }

    fn steps(self, value: Duration) -> u128 {
        let step = u128::from(self.step_nanos);
        (value.as_nanos() + step / 2) / step
    }

    fn duration(self, steps: u64) -> Result<Duration, Invalid> {
        let nanos = u128::from(steps) * u128::from(self.step_nanos);
        let seconds = u64::try_from(nanos / NANOS_PER_SECOND).map_err(|_| Invalid::OutOfRange)?;
        Ok(Duration::new(seconds, (nanos % NANOS_PER_SECOND) as u32))
    }
}

impl FieldCodec for Span {
    type Value = Duration;

    #[inline(always)]
    fn min_bits(self) -> u64 {
        self.max_steps.map_or(Varint.min_bits(), |max| Int::between(0, max, false).min_bits())
    }

    #[inline]
    fn write(self, value: &Duration, writer: &mut Writer<'_>) -> Result<(), Invalid> {
        let steps = u64::try_from(self.steps(*value)).ok().or(self.clamp.then_some(u64::MAX));
        let steps = steps.ok_or(Invalid::OutOfRange)?;
        match self.max_steps {
            Some(max) => Int::between(0, max, self.clamp).write(&steps, writer),
            None => Varint.write(&steps, writer),
        }
    }

    #[inline]
    fn read(self, reader: &mut Reader<'_>) -> Result<Duration, Invalid> {
        self.duration(match self.max_steps {
            Some(max) => Int::between(0, max, false).read(reader)?,
            None => Varint.read(reader)?,
        })
    }

    fn blend(self, value: &mut Duration, next: &Duration, t: f32, all: bool) {
        if all
            && let [Ok(mut steps), Ok(next)] =
                [*value, *next].map(|it| u64::try_from(self.steps(it)))
        {
            blend_integer(&mut steps, next, t);
            *value = self.duration(steps).unwrap_or(*value);
        }
    }
}
