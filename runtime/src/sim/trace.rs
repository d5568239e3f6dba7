//! A real link's capacity over time, in the format of Mahimahi's traces.

use std::fmt;
use std::str::FromStr;
use std::sync::Arc;
use std::time::Duration;

/// What may leave the queue at each of a trace's times.
const CHANCE_BYTES: u64 = 1500;

/// When one direction of a real link could carry data. It repeats after its last time.
///
/// It is parsed from text in Mahimahi's format: each line is a time in milliseconds at which
/// 1,500 bytes may leave the queue. A [`Schedule`](super::Schedule) plays it.
///
/// ```
/// // 1,500 bytes every 10 ms, and then nothing until the first second is over.
/// let trace: sendtable::sim::Trace = "10\n20\n30\n1000\n".parse()?;
/// assert_eq!(trace.bytes_within(std::time::Duration::from_secs(2)), 12_000);
/// # Ok::<(), sendtable::sim::TraceError>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct Trace {
    /// Sorted, and the last is above zero.
    millis: Arc<[u32]>,
}

/// Why a text is not a [`Trace`].
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum TraceError {
    /// A line is not a whole number of milliseconds below 2^32.
    NotATime {
        /// Counted from 1.
        line: usize,
    },
    /// A line's time is before the one above it.
    OutOfOrder {
        /// Counted from 1.
        line: usize,
    },
    /// No time is above zero.
    Empty,
}

impl fmt::Display for TraceError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        match self {
            Self::NotATime { line } => write!(f, "line {line} is not a time in whole milliseconds"),
            Self::OutOfOrder { line } => write!(f, "line {line} is earlier than the one before it"),
            Self::Empty => f.write_str("the trace has no time above zero"),
        }
    }
}

impl std::error::Error for TraceError {}

impl FromStr for Trace {
    type Err = TraceError;

    fn from_str(text: &str) -> Result<Self, TraceError> {
        let mut millis = Vec::new();
        let lines = text.trim_start_matches('\u{FEFF}').lines().map(str::trim);
        for (text, line) in lines.zip(1..).filter(|(text, _)| !text.is_empty()) {
            let time = text.parse().map_err(|_| TraceError::NotATime { line })?;
            if millis.last().is_some_and(|&last| time < last) {
                return Err(TraceError::OutOfOrder { line });
            }
            millis.push(time);
        }
        match millis.last() {
            Some(1..) => Ok(Self { millis: millis.into() }),
            _ => Err(TraceError::Empty),
        }
    }
}

impl Trace {
    /// How many bytes the link can carry from its start until this much time has passed.
    pub fn bytes_within(&self, span: Duration) -> u64 {
        self.bytes_before(span.saturating_add(Duration::from_nanos(1)))
    }

    /// The same, without what may leave at that very moment.
    pub(super) fn bytes_before(&self, span: Duration) -> u64 {
        let Some(last) = span.as_nanos().div_ceil(1_000_000).checked_sub(1) else { return 0 };
        let (laps, rest) = (last / u128::from(self.lap()), last % u128::from(self.lap()));
        let in_lap = self.millis.partition_point(|&time| u128::from(time) <= rest);
        let chances = laps.saturating_mul(self.millis.len() as u128).saturating_add(in_lap as u128);
        u64::try_from(chances).unwrap_or(u64::MAX).saturating_mul(CHANCE_BYTES)
    }

    /// When the link has been able to carry this many bytes, which is at least one.
    pub(super) fn time_of(&self, bytes: u64) -> Duration {
        let (chance, count) = ((bytes - 1) / CHANCE_BYTES, self.millis.len() as u64);
        let laps = (chance / count).saturating_mul(self.lap().into());
        Duration::from_millis(laps.saturating_add(self.millis[(chance % count) as usize].into()))
    }

    fn lap(&self) -> u32 {
        self.millis[self.millis.len() - 1]
    }
}
