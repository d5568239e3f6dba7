//! One direction of a simulated link.

use std::collections::VecDeque;
use std::time::Duration;

use fastrand::Rng;

use super::schedule::Playing;
use super::{Conditions, HEADER_BYTES, Schedule};
use crate::Time;

/// A link that has emptied keeps room for this many datagrams, and not for its largest burst.
const IDLE_CAPACITY: usize = 32;

/// The most datagrams that a link holds, so that one which nobody reads stays bounded.
const CAPACITY: usize = 1 << 16;

/// A one-way link for any library's datagrams. The same seed and calls give the same results.
///
/// `T` is a label that travels with each datagram, for links that several flows share.
///
/// ```
/// use std::time::Duration;
/// use sendtable::Time;
/// use sendtable::sim::{Conditions, Link};
///
/// let delay = Duration::from_millis(50);
/// let mut link = Link::new(Conditions::default().delay(delay), 1);
/// link.send(Time::ZERO, b"ping");
/// assert_eq!(link.receive(Time::ZERO), None);
/// assert_eq!(link.receive(Time::ZERO + delay).unwrap(), b"ping");
/// ```
#[derive(Debug)]
pub struct Link<T = ()> {
    conditions: Conditions,
    playing: Option<Playing>,
    rng: Rng,
    blackouts: Blackouts,
    is_in_burst: bool,
    /// When the bottleneck has sent all that it holds.
    busy_until: Time,
    /// The arrival of the last datagram that kept its place in line.
    last_arrival: Time,
    /// Sorted by arrival.
    in_flight: VecDeque<Arrival<T>>,
    stats: LinkStats,
}

/// A datagram that has crossed a [`Link`].
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct Arrival<T> {
    /// When it arrived, which may be before it was asked for.
    pub at: Time,
    /// The label it was sent with.
    pub label: T,
    /// Its payload.
    pub bytes: Vec<u8>,
}

/// What a [`Link`] has done. Bytes are payload bytes, without [`HEADER_BYTES`].
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub struct LinkStats {
    /// Datagrams given to the link, whatever became of them.
    pub sent_datagrams: u64,
    /// Their bytes.
    pub sent_bytes: u64,
    /// Datagrams taken from the link, duplicates included.
    pub delivered_datagrams: u64,
    /// Their bytes.
    pub delivered_bytes: u64,
    /// Datagrams lost at random, in a burst or in a blackout.
    pub lost: u64,
    /// Datagrams dropped by a full queue.
    pub overflowed: u64,
    /// Datagrams over the size limit.
    pub oversized: u64,
    /// Extra copies made.
    pub duplicated: u64,
}

impl LinkStats {
    /// The bytes sent, with [`HEADER_BYTES`] for each datagram.
    pub fn sent_wire_bytes(&self) -> u64 {
        self.sent_bytes + self.sent_datagrams * HEADER_BYTES as u64
    }
}

impl Link {
    /// An empty link.
    pub fn new(conditions: Conditions, seed: u64) -> Self {
        Self::labelled(conditions, seed)
    }

    /// Sends a datagram.
    pub fn send(&mut self, now: Time, datagram: &[u8]) {
        self.send_labelled(now, (), datagram);
    }

    /// The next datagram that has arrived by `now`.
    pub fn receive(&mut self, now: Time) -> Option<Vec<u8>> {
        self.receive_labelled(now).map(|arrival| arrival.bytes)
    }
}

impl<T: Clone> Link<T> {
    /// An empty link whose datagrams carry labels.
    pub fn labelled(conditions: Conditions, seed: u64) -> Self {
        let mut rng = Rng::with_seed(seed);
        Self {
            conditions,
            playing: None,
            blackouts: Blackouts { rng: rng.fork(), spell: None },
            rng,
            is_in_burst: false,
            busy_until: Time::ZERO,
            last_arrival: Time::ZERO,
            in_flight: VecDeque::new(),
            stats: LinkStats::default(),
        }
    }

    /// The present conditions.
    pub fn conditions(&self) -> Conditions {
        self.conditions
    }

    /// Changes what happens to datagrams sent from here on. It ends any schedule.
    pub fn set_conditions(&mut self, conditions: Conditions) {
        (self.conditions, self.playing) = (conditions, None);
    }

    /// Follows a schedule that starts at `now`.
    pub fn play(&mut self, now: Time, schedule: Schedule) {
        self.playing = Some(Playing::new(schedule, now));
        self.follow_schedule(now);
    }

    /// Sends a datagram with a label, which costs no bytes.
    pub fn send_labelled(&mut self, now: Time, label: T, datagram: &[u8]) {
        self.follow_schedule(now);
        self.stats.sent_datagrams += 1;
        self.stats.sent_bytes += datagram.len() as u64;
        if self.conditions.size_limit.is_some_and(|limit| datagram.len() > limit) {
            self.stats.oversized += 1;
            return;
        }
        let Some(departure) = self.pass_bottleneck(now, datagram.len()) else {
            self.stats.overflowed += 1;
            return;
        };
        if self.draw_loss() || self.blackouts.covers(departure, &self.conditions) {
            self.stats.lost += 1;
            return;
        }
        if self.rng.f64() < self.conditions.duplication {
            self.stats.duplicated += 1;
            self.launch(departure, label.clone(), datagram);
        }
        self.launch(departure, label, datagram);
    }

    /// The next datagram that has arrived by `now`, with its label and time.
    pub fn receive_labelled(&mut self, now: Time) -> Option<Arrival<T>> {
        let arrival = self.in_flight.pop_front_if(|arrival| arrival.at <= now)?;
        if self.in_flight.is_empty() {
            self.in_flight.shrink_to(IDLE_CAPACITY);
        }
        self.stats.delivered_datagrams += 1;
        self.stats.delivered_bytes += arrival.bytes.len() as u64;
        Some(arrival)
    }

    /// When the next datagram arrives.
    pub fn next_deadline(&self) -> Option<Time> {
        self.in_flight.front().map(|arrival| arrival.at)
    }

    /// The counts so far.
    pub fn stats(&self) -> LinkStats {
        self.stats
    }

    fn follow_schedule(&mut self, now: Time) {
        let change = self.playing.as_mut().and_then(|playing| playing.take_change(now));
        self.conditions = change.unwrap_or(self.conditions);
    }

    /// When the datagram's last bit leaves the bottleneck, unless the queue is full.
    fn pass_bottleneck(&mut self, now: Time, bytes: usize) -> Option<Time> {
        if self.in_flight.len() >= CAPACITY {
            return None;
        }
        if let Some(playing) = self.playing.as_mut().filter(|playing| playing.has_trace()) {
            return playing.pass_trace(now, (bytes + HEADER_BYTES) as u64);
        }
        let Some(bottleneck) = self.conditions.bottleneck else { return Some(now) };
        if self.busy_until - now > bottleneck.queue {
            return None;
        }
        let bits = (bytes + HEADER_BYTES) as u64 * 8;
        let nanos = bits.saturating_mul(1_000_000_000) / bottleneck.bits_per_second;
        self.busy_until = self.busy_until.max(now) + Duration::from_nanos(nanos);
        Some(self.busy_until)
    }

    /// Bursts are a two-state Markov chain whose stationary share is `loss`.
    fn draw_loss(&mut self) -> bool {
        let Conditions { loss, burst_datagrams, .. } = self.conditions;
        let chance = if burst_datagrams > 1.0 && loss > 0.0 && loss < 1.0 {
            let leave = (1.0 / burst_datagrams).min((1.0 - loss) / loss);
            if self.is_in_burst { 1.0 - leave } else { leave * loss / (1.0 - loss) }
        } else {
            loss
        };
        self.is_in_burst = self.rng.f64() < chance;
        self.is_in_burst
    }

    fn launch(&mut self, departure: Time, label: T, datagram: &[u8]) {
        let Conditions { delay, jitter, reordering, reorder_by, .. } = self.conditions;
        let spread = scale(jitter, 2.0 * self.rng.f64());
        let travel = delay.saturating_add(spread).saturating_sub(jitter);
        self.last_arrival = self.last_arrival.max(departure + travel);
        let mut at = self.last_arrival;
        if self.rng.f64() < reordering {
            at += scale(reorder_by, self.rng.f64());
        }
        let place = self.in_flight.partition_point(|other| other.at <= at);
        self.in_flight.insert(place, Arrival { at, label, bytes: datagram.to_vec() });
    }
}

/// Alternating clear and dark spells, drawn as time passes.
#[derive(Debug)]
struct Blackouts {
    rng: Rng,
    /// The present or next dark spell.
    spell: Option<(Time, Time)>,
}

impl Blackouts {
    fn covers(&mut self, now: Time, conditions: &Conditions) -> bool {
        let Conditions { blackout_share: share, blackout_mean: mean, .. } = *conditions;
        if share == 0.0 || share == 1.0 || mean.is_zero() {
            self.spell = None;
            return share == 1.0;
        }
        let mean = mean.max(Duration::from_micros(1));
        // A silence of any length must cost a bounded number of draws.
        let earliest = now - scale(mean, 10_000.0 / share);
        let (mut start, mut end) = self.spell.unwrap_or_default();
        end = end.max(earliest);
        while end <= now && end.as_nanos() < u64::MAX {
            start = end + self.exponential(scale(mean, (1.0 - share) / share));
            end = start + self.exponential(mean);
        }
        self.spell = Some((start, end));
        start <= now
    }

    fn exponential(&mut self, mean: Duration) -> Duration {
        scale(mean, -(1.0 - self.rng.f64()).ln())
    }
}

fn scale(duration: Duration, factor: f64) -> Duration {
    Duration::from_nanos((duration.as_nanos() as f64 * factor) as u64)
}

#[cfg(test)]
mod tests {
    use super::*;

    const MS: Duration = Duration::from_millis(1);

    /// Sends one numbered 97-byte datagram each millisecond and returns what arrived, in order.
    fn run(conditions: Conditions, count: u32) -> (Vec<Arrival<u32>>, LinkStats) {
        let mut link = Link::labelled(conditions, 7);
        for number in 0..count {
            link.send_labelled(Time::ZERO + MS * number, number, &[0; 97]);
        }
        let end = Time::from_nanos(u64::MAX);
        (std::iter::from_fn(|| link.receive_labelled(end)).collect(), link.stats())
    }

    fn mean_gap(arrivals: &[Arrival<u32>]) -> f64 {
        let gaps = arrivals.windows(2).map(|pair| pair[1].label - pair[0].label - 1);
        let gaps: Vec<_> = gaps.filter(|gap| *gap > 0).collect();
        f64::from(gaps.iter().sum::<u32>()) / gaps.len() as f64
    }

    #[test]
    fn an_empty_link_frees_the_room_of_a_burst() {
        let mut link = Link::labelled(Conditions::default(), 7);
        (0..1000).for_each(|number| link.send_labelled(Time::ZERO, number, &[0]));
        assert_eq!(std::iter::from_fn(|| link.receive_labelled(Time::ZERO)).count(), 1000);
        assert!(link.in_flight.capacity() < 100);
    }

    #[test]
    fn jitter_keeps_order_and_its_bounds() {
        let (arrivals, _) = run(Conditions::default().delay(MS * 50).jitter(MS * 10), 2000);
        assert!(arrivals.iter().map(|arrival| arrival.label).eq(0..2000));
        for arrival in arrivals {
            let delay = arrival.at - (Time::ZERO + MS * arrival.label);
            assert!((MS * 40..=MS * 60).contains(&delay), "{delay:?}");
        }
    }

    #[test]
    fn bursts_keep_the_share_of_loss() {
        let (arrivals, stats) = run(Conditions::default().loss(0.2).bursts(5.0), 50_000);
        assert!((9_300..10_700).contains(&stats.lost), "{stats:?}");
        assert!((4.6..5.4).contains(&mean_gap(&arrivals)));
    }

    #[test]
    fn blackouts_have_their_share_and_length() {
        let (arrivals, stats) = run(Conditions::default().blackouts(0.2, MS * 20), 60_000);
        assert!((10_500..13_500).contains(&stats.lost), "{stats:?}");
        assert!((18.0..24.0).contains(&mean_gap(&arrivals)));
    }

    #[test]
    fn a_bottleneck_paces_and_drops_from_the_tail() {
        // 125 bytes with headers take 2 ms at this rate.
        let (arrivals, stats) = run(Conditions::default().bottleneck(500_000, MS * 20), 1000);
        assert!(arrivals.windows(2).all(|pair| pair[1].at - pair[0].at == MS * 2));
        assert_eq!((stats.delivered_datagrams, stats.overflowed), (510, 490));
    }

    #[test]
    fn duplicates_and_reordering_repeat_with_the_seed() {
        let conditions = Conditions::default().duplication(0.1).reordering(0.1, MS * 10);
        let (arrivals, stats) = run(conditions, 1000);
        assert!(!arrivals.is_sorted_by_key(|arrival| arrival.label));
        assert!((70..130).contains(&stats.duplicated));
        assert_eq!(stats.delivered_datagrams, 1000 + stats.duplicated);
        assert_eq!(run(conditions, 1000).0, arrivals);
    }

    /// When each datagram arrives, in milliseconds, given when it is sent and its size on the wire.
    fn play(schedule: Schedule, datagrams: &[(u32, usize)]) -> Vec<u128> {
        let (mut link, start) = (Link::new(Conditions::default(), 1), Time::ZERO + MS * 500);
        link.play(start, schedule);
        for &(at, bytes) in datagrams {
            link.send(start + MS * at, &vec![0; bytes - HEADER_BYTES]);
        }
        let arrivals = std::iter::from_fn(|| link.receive_labelled(Time::from_nanos(u64::MAX)));
        arrivals.map(|arrival| (arrival.at - start).as_millis()).collect()
    }

    #[test]
    fn a_schedule_changes_the_rate_and_the_delay_on_time() {
        let near = Conditions::default().delay(MS * 5);
        let schedule = Schedule::new(near)
            .after(MS * 200, near.delay(MS * 50))
            .after(MS * 100, near.bottleneck(80_000, MS * 100));
        assert_eq!(play(schedule, &[(99, 100), (100, 100), (200, 100)]), [104, 115, 250]);
    }

    #[test]
    fn a_trace_carries_1500_bytes_at_each_time_and_repeats() {
        let trace = "\u{FEFF}10\r\n10\r\n 30 \r\n\r\n100".parse().unwrap();
        let schedule = Schedule::new(Conditions::default().delay(MS)).trace(trace, 3500);
        // The fifth finds the queue full. What is unused at 30 is gone by 31.
        let sent = [(0, 1000), (0, 1000), (0, 1000), (0, 1000), (0, 100), (31, 1400), (100, 200)];
        assert_eq!(play(schedule, &sent), [11, 11, 11, 31, 101, 111]);
    }

    #[test]
    fn a_bad_trace_names_its_line() {
        let error = |text: &str| text.parse::<crate::sim::Trace>().unwrap_err().to_string();
        assert_eq!(error("1\n\n2.5"), "line 3 is not a time in whole milliseconds");
        assert_eq!(error("5\n4"), "line 2 is earlier than the one before it");
        assert_eq!(error("0\n0\n"), "the trace has no time above zero");
    }

    #[test]
    fn the_size_limit_is_inclusive() {
        assert_eq!(run(Conditions::default().size_limit(97), 5).1.oversized, 0);
        assert_eq!(run(Conditions::default().size_limit(96), 5).1.oversized, 5);
    }
}
