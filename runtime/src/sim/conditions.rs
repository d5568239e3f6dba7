//! What a simulated link does to its datagrams.

use std::time::Duration;

/// The faults of one direction of a link. The default is a perfect link with no delay.
///
/// Chances run from 0 to 1, and values outside that range count as its nearest end.
///
/// ```
/// use std::time::Duration;
/// use sendtable::sim::Conditions;
///
/// let hotel_wifi = Conditions::default()
///     .delay(Duration::from_millis(50))
///     .jitter(Duration::from_millis(10))
///     .loss(0.1)
///     .bottleneck(2_000_000, Duration::from_millis(200));
/// assert_ne!(hotel_wifi, hotel_wifi.healed());
/// ```
#[derive(Clone, Copy, Debug, Default, PartialEq)]
#[must_use]
pub struct Conditions {
    pub(super) delay: Duration,
    pub(super) jitter: Duration,
    pub(super) loss: f64,
    pub(super) burst_datagrams: f64,
    pub(super) blackout_share: f64,
    pub(super) blackout_mean: Duration,
    pub(super) duplication: f64,
    pub(super) reordering: f64,
    pub(super) reorder_by: Duration,
    pub(super) bottleneck: Option<Bottleneck>,
    pub(super) size_limit: Option<usize>,
}

#[derive(Clone, Copy, Debug, PartialEq)]
pub(super) struct Bottleneck {
    pub bits_per_second: u64,
    pub queue: Duration,
}

impl Conditions {
    /// The mean time that a datagram travels.
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// Varies the delay uniformly by up to this much either way. Jitter alone never reorders: a
    /// datagram waits for those ahead of it.
    pub fn jitter(self, jitter: Duration) -> Self {
        Self { jitter, ..self }
    }

    /// The share of datagrams lost at random.
    pub fn loss(self, chance: f64) -> Self {
        Self { loss: unit(chance), ..self }
    }

    /// Gathers the [`loss`](Self::loss) into runs of this mean length, keeping its share.
    pub fn bursts(self, mean_datagrams: f64) -> Self {
        Self { burst_datagrams: mean_datagrams, ..self }
    }

    /// Loses everything for this share of the time, in spells of exponentially distributed length.
    /// The spells depend on the seed alone, so different traffic meets the same ones.
    pub fn blackouts(self, share: f64, mean_length: Duration) -> Self {
        Self { blackout_share: unit(share), blackout_mean: mean_length, ..self }
    }

    /// The share of datagrams that arrive twice.
    pub fn duplication(self, chance: f64) -> Self {
        Self { duplication: unit(chance), ..self }
    }

    /// The share of datagrams held back by up to `by`, while later ones overtake them.
    pub fn reordering(self, chance: f64, by: Duration) -> Self {
        Self { reordering: unit(chance), reorder_by: by, ..self }
    }

    /// Limits the rate, behind a queue that drops what would wait longer than `queue`. Each
    /// datagram also pays for [`HEADER_BYTES`](super::HEADER_BYTES).
    pub fn bottleneck(self, bits_per_second: u64, queue: Duration) -> Self {
        let bottleneck = Bottleneck { bits_per_second: bits_per_second.max(1), queue };
        Self { bottleneck: Some(bottleneck), ..self }
    }

    /// Silently drops datagrams whose payload is longer than this.
    pub fn size_limit(self, bytes: usize) -> Self {
        Self { size_limit: Some(bytes), ..self }
    }

    /// The same delay, jitter, bottleneck and size limit, with none of the other faults.
    pub fn healed(self) -> Self {
        Self { loss: 0.0, blackout_share: 0.0, duplication: 0.0, reordering: 0.0, ..self }
    }
}

fn unit(chance: f64) -> f64 {
    if chance.is_nan() { 0.0 } else { chance.clamp(0.0, 1.0) }
}
