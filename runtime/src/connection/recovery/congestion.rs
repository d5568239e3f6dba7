//! The congestion window.
//!
//! The signal is delay. Time is cut into short epochs; an epoch's mean round trip, less the
//! path's floor, is the queue. The window grows while that is within an allowance, and otherwise
//! shrinks to what would have left just the allowance. Means are used, and not minima, because
//! endpoints that tick see each round trip rounded up to whole ticks.
//!
//! Delay that stays when the window shrinks is not ours. A little is taken for jitter and added
//! to the allowance. Much belongs to a flow that yields only to loss, and for some seconds the
//! window behaves likewise so as not to be starved.
//!
//! A flow that starts beside another takes that one's queue for part of the floor, and would crowd
//! it out. So every few seconds a flow that keeps a queue drains it, and all see the true floor.
//!
//! Otherwise loss counts only when it rises well above its usual level, as behind a policer or a
//! very short queue. Steady random loss costs nothing.

use super::{SMALLEST_DATAGRAM_BYTES, Sent};
use crate::connection::clock::{MILLISECOND, NEVER, Nanos, SECOND};

const PACKET: f32 = 1200.0;
const FIRST_WINDOW: f32 = 12.0 * PACKET;
const LEAST_WINDOW: f32 = 2.0 * PACKET;
const LARGEST_WINDOW: f32 = 4096.0 * PACKET;

/// The allowance, before what the caller's tick, the path's jitter and a low rate add.
const TARGET_QUEUE: Nanos = 9 * MILLISECOND;
/// A flow adds the time that these bytes take at its own rate, up to a limit.
const OWN_QUEUED_BYTES: f32 = 1000.0;
const MOST_OWN_QUEUE: Nanos = 8 * MILLISECOND;
/// On a slow link, datagrams are cut to take no longer than this.
const PACKET_TIME: Nanos = 12 * MILLISECOND;
/// Rounding to ticks moves the mean by this much on a path that has no jitter.
const TICK_UNREST: Nanos = 4 * MILLISECOND;
const JITTER_STEP: Nanos = 3 * MILLISECOND;
const MOST_JITTER: Nanos = 45 * MILLISECOND;

/// Round trips between the dips that test whether a queue is ours, doubling while it is.
const FIRST_DIP_ROUNDS: u64 = 4;
const MOST_DIP_ROUNDS: u64 = 128;

/// The least time between drains, and the share of its rate that a flow keeps during one.
const DRAIN_PERIOD: Nanos = 5 * SECOND;
const DRAIN_PACE: f32 = 0.3;

const LONGEST_STEP: Nanos = 34 * MILLISECOND;
const SHORTEST_EPOCH: Nanos = 15 * MILLISECOND;
const LONGEST_TRIP: Nanos = 10 * SECOND;

/// Growth in a round trip. The queue overshoots by about this share of a round trip before the
/// sender can know, so it is far below the doubling of TCP.
const FASTEST_GROWTH: f32 = 0.33;
const SLOWEST_GROWTH: f32 = 0.02;
const GROWTH_RAMP: f32 = 0.01;

/// The path's lowest round trip is remembered for one to two of these.
const FLOOR_PERIOD: Nanos = 15 * SECOND;
const CONTEST_PERIOD: Nanos = 8 * SECOND;
const RETEST_PERIOD: Nanos = 5 * SECOND;

/// How many packets make one sample of loss.
const LOSS_SAMPLE: u32 = 48;

#[derive(Clone, Copy, Default)]
struct Epoch {
    ends_at: Nanos,
    /// The sum of its acked packets' round trips, and their number.
    trips: Nanos,
    packets: u32,
    /// The most that was in flight when one of them left.
    flight: u32,
    acked_bytes: u32,
}

#[derive(Clone, Copy)]
enum Mode {
    Growing,
    /// Backing off from this flight and round trip.
    Yielding {
        since: Nanos,
        flight: f32,
        trip: Nanos,
    },
    /// Holding a smaller window than this for a while, to see whether this round trip shortens.
    Dipping {
        until: Nanos,
        window: f32,
        trip: Nanos,
    },
    /// Pacing slowly for a while, to empty the queue. A smaller window would hold up the game too.
    Draining {
        slow_until: Nanos,
        /// When the last of the slow packets has been heard of.
        until: Nanos,
    },
    /// Sharing the queue with a loss-based flow.
    Contesting {
        until: Nanos,
        has_lost: bool,
    },
}

pub(in crate::connection) struct Congestion {
    window: f32,
    growth: f32,
    mode: Mode,
    epoch: Epoch,
    last_mean: Nanos,
    /// How far epochs stray from their moving average.
    unrest: Nanos,
    /// A moving average of the epochs, so that one lucky packet does not set the floor.
    settled_trip: Option<Nanos>,
    /// The lowest round trips of this period and the last.
    floors: [Nanos; 2],
    floor_ends_at: Nanos,
    jitter: Nanos,
    /// How long an ack may have lain unread: the usual time between calls.
    step: Nanos,
    dip_at: Nanos,
    dip_rounds: u64,
    drain_at: Nanos,
    /// The window at the end of the last contest, from which the next one resumes.
    contest_window: f32,
    /// Packets sent before this say nothing about the present window.
    cut_at: Nanos,
    sampled: u32,
    sampled_lost: u32,
    usual_loss: f32,
    /// The loss that caused a cut, until the next sample shows what the cut did.
    cut_loss: Option<f32>,
    /// Whether a queue has ever held the window back, so that it says what the path carries.
    has_met_queue: bool,
    datagram_bytes: usize,
    /// Nanoseconds for each byte, in 1/256.
    pace: u64,
}

impl Congestion {
    pub fn new(now: Nanos, round_trip: Nanos) -> Self {
        let mut this = Self {
            window: FIRST_WINDOW,
            growth: FASTEST_GROWTH,
            mode: Mode::Growing,
            epoch: Epoch::default(),
            last_mean: NEVER,
            unrest: 0,
            settled_trip: None,
            floors: [NEVER; 2],
            floor_ends_at: now + FLOOR_PERIOD,
            jitter: 0,
            step: LONGEST_STEP / 2,
            dip_at: NEVER,
            dip_rounds: FIRST_DIP_ROUNDS,
            drain_at: NEVER,
            contest_window: 0.0,
            cut_at: now,
            sampled: 0,
            sampled_lost: 0,
            usual_loss: 0.0,
            cut_loss: None,
            has_met_queue: false,
            datagram_bytes: usize::MAX,
            pace: 0,
        };
        this.settle(now, round_trip);
        this
    }

    #[inline]
    pub fn window(&self) -> usize {
        self.window as u32 as usize
    }

    /// The largest datagram that would not hold up the game's next one for long.
    #[inline]
    pub fn datagram_bytes(&self) -> usize {
        self.datagram_bytes
    }

    /// How long these bytes take at the pacing rate.
    #[inline]
    pub fn pace(&self, bytes: usize) -> Nanos {
        self.pace.saturating_mul(bytes as u64) >> 8
    }

    /// `trip` leaves out the time for which the peer held its ack.
    #[inline]
    pub fn acked(&mut self, packet: &Sent, trip: Nanos) {
        let epoch = &mut self.epoch;
        epoch.trips += trip.min(LONGEST_TRIP);
        epoch.packets += 1;
        epoch.acked_bytes += u32::from(packet.bytes);
        epoch.flight = epoch.flight.max(packet.flight);
        self.sampled += u32::from(packet.at >= self.cut_at);
    }

    pub fn lost(&mut self, now: Nanos, sent_at: Nanos) {
        if sent_at < self.cut_at {
            return;
        }
        self.sampled += 1;
        self.sampled_lost += 1;
        if let Mode::Contesting { until, .. } = self.mode {
            self.mode = Mode::Contesting { until, has_lost: true };
            self.window = (self.window * 0.7).max(FIRST_WINDOW);
            self.cut_at = now;
        }
    }

    /// Comes after the packets of each ack.
    #[inline]
    pub fn end_ack(&mut self, now: Nanos, step: Nanos, smoothed: Nanos) {
        self.step = (7 * self.step + step.min(LONGEST_STEP)) / 8;
        let is_over = now >= self.epoch.ends_at || self.epoch.acked_bytes as f32 >= self.window;
        if is_over && self.epoch.packets > 0 {
            self.end_epoch(now, smoothed);
        }
    }

    fn end_epoch(&mut self, now: Nanos, smoothed: Nanos) {
        let ends_at = now + (smoothed / 6).max(SHORTEST_EPOCH);
        let epoch = std::mem::replace(&mut self.epoch, Epoch { ends_at, ..Epoch::default() });
        let mean = epoch.trips / u64::from(epoch.packets);
        // One lost ack makes one epoch look slow.
        let trip = mean.min(std::mem::replace(&mut self.last_mean, mean));
        let change = trip.abs_diff(self.settled_trip.unwrap_or(trip)).min(MOST_JITTER / 2);
        // The swings of a drain or of a long queue are not jitter.
        let longest = trip.max(self.settled_trip.unwrap_or(trip));
        let queue = longest.saturating_sub(self.floors[0].min(self.floors[1]));
        if queue <= 2 * MOST_JITTER && !matches!(self.mode, Mode::Draining { .. }) {
            self.unrest = (31 * self.unrest + change) / 32;
        }
        // A game's light traffic builds no queue, and is no test of the window.
        let is_tested = 2.0 * epoch.flight as f32 >= self.window.min(FIRST_WINDOW);
        let floor = self.update_floor(now, trip, is_tested);
        if let Mode::Draining { slow_until, until } = self.mode {
            if now >= until {
                self.mode = Mode::Growing;
            } else if now >= slow_until {
                // Delay that left with our packets was a queue, and not jitter.
                let left = self.settled_trip.unwrap_or(trip).saturating_sub(floor);
                self.jitter = self.jitter.min((7 * self.jitter) / 8 + left);
            }
        } else if is_tested {
            self.follow_delay(now, &epoch, trip, floor);
        } else {
            // With the window mostly unused, whatever lies above the floor is not our doing.
            let above = mean.saturating_sub(floor).min(MOST_JITTER);
            self.jitter = (31 * self.jitter + above + above / 4).min(32 * MOST_JITTER) / 32;
        }
        if self.sampled >= LOSS_SAMPLE {
            self.follow_loss(now, is_tested);
        }
        self.settle(now, smoothed);
    }

    fn settle(&mut self, now: Nanos, smoothed: Nanos) {
        self.window = self.window.clamp(LEAST_WINDOW, LARGEST_WINDOW);
        let windows_a_trip = match self.mode {
            Mode::Draining { slow_until, .. } if now < slow_until => DRAIN_PACE,
            Mode::Draining { .. } => 1.0,
            // A little over one, so that the window is what binds.
            _ => 1.2,
        };
        self.pace = (smoothed as f32 * 256.0 / (windows_a_trip * self.window)) as u64;
        if self.has_met_queue {
            let bytes = self.window * PACKET_TIME as f32 / smoothed.max(1) as f32;
            self.datagram_bytes = (bytes as usize).max(SMALLEST_DATAGRAM_BYTES);
        }
    }

    fn update_floor(&mut self, now: Nanos, trip: Nanos, is_tested: bool) -> Nanos {
        if now >= self.floor_ends_at {
            (self.floors, self.floor_ends_at) = ([NEVER, self.floors[0]], now + FLOOR_PERIOD);
            self.jitter -= self.jitter / 4;
            if is_tested {
                // Empty our own queue, or it would become part of the next floor.
                self.window *= 0.8;
            }
        }
        let settled = self.settled_trip.map_or(trip, |settled| (3 * settled + trip) / 4);
        self.settled_trip = Some(settled);
        self.floors[0] = self.floors[0].min(settled);
        self.floors[0].min(self.floors[1])
    }

    fn follow_delay(&mut self, now: Nanos, epoch: &Epoch, trip: Nanos, floor: Nanos) {
        // On a slow link the sizes of packets alone make round trips vary.
        let half_packet = (trip as f32 * (PACKET / 2.0) / self.window) as Nanos;
        // The slower of two flows thereby accepts the longer queue, and gains on the other.
        let own = (trip as f32 * OWN_QUEUED_BYTES / self.window) as Nanos;
        let target = TARGET_QUEUE + self.step * 2 / 5 + own.min(MOST_OWN_QUEUE);
        let jitter = self
            .jitter
            .max(5 * self.unrest.saturating_sub(TICK_UNREST.max(half_packet)))
            .min(MOST_JITTER);
        let allowed = floor + target + jitter;
        let flight = epoch.flight as f32;
        // Only a window that is at least half used earns growth, and not while a cut is on trial.
        let rounds = if 2.0 * flight >= self.window && self.cut_loss.is_none() {
            epoch.acked_bytes as f32 / self.window
        } else {
            0.0
        };
        let settled = self.settled_trip.unwrap_or(trip);
        if let Mode::Dipping { until, window, trip: before } = self.mode {
            if now >= until {
                self.end_dip(window, before.saturating_sub(floor), settled.saturating_sub(floor));
            }
            return;
        }
        if trip <= allowed {
            // Approaching the allowance more gently lessens the overshoot.
            let used = trip.saturating_sub(floor + jitter) as f32 / target as f32;
            let growth = self.growth.min(FASTEST_GROWTH * (1.0 - (2.0 * used).min(0.7)));
            self.mode = Mode::Growing;
            let least = (self.window * 0.05).min(PACKET / 2.0);
            self.window += rounds * (self.window * growth).max(least);
            self.growth = (self.growth + rounds * GROWTH_RAMP).min(FASTEST_GROWTH);
            return;
        }
        (self.growth, self.has_met_queue) = (SLOWEST_GROWTH, true);
        let next_drain_at = now + DRAIN_PERIOD.max(30 * trip);
        if self.drain_at == NEVER {
            self.drain_at = next_drain_at;
        } else if now >= self.drain_at && matches!(self.mode, Mode::Growing) {
            self.mode = Mode::Draining { slow_until: now + 2 * trip, until: now + 13 * trip / 4 };
            (self.drain_at, self.dip_at) = (next_drain_at, NEVER);
            return;
        }
        if self.dip_at == NEVER {
            self.dip_at = now + self.dip_rounds * trip;
        } else if now >= self.dip_at && matches!(self.mode, Mode::Growing) {
            self.mode = Mode::Dipping { until: now + 3 * trip, window: self.window, trip: settled };
            self.window *= 0.7;
            return;
        }
        self.back_off(now, (flight, rounds), (trip, allowed), floor);
    }

    fn back_off(
        &mut self,
        now: Nanos,
        (flight, rounds): (f32, f32),
        (trip, allowed): (Nanos, Nanos),
        floor: Nanos,
    ) {
        self.mode = match self.mode {
            Mode::Contesting { until, has_lost } if now < until => {
                self.window += rounds * if has_lost { 2.0 * PACKET } else { self.window / 2.0 };
                return;
            }
            Mode::Contesting { .. } => {
                // Yield again, to learn whether the other flow is still there.
                self.contest_window = self.window;
                Mode::Yielding { since: now, flight, trip }
            }
            Mode::Yielding { flight: before, trip: longest, .. } if flight <= before * 0.55 => {
                if trip > longest - longest / 4 {
                    return self.meet_foreign_queue(now, trip - floor, before);
                }
                Mode::Yielding { since: now, flight, trip }
            }
            Mode::Yielding { flight: before, .. }
                if self.window <= LEAST_WINDOW && trip - floor <= MOST_JITTER =>
            {
                return self.meet_foreign_queue(now, trip - floor, before);
            }
            Mode::Yielding { since, .. } if now > since + RETEST_PERIOD => {
                // The window is too small to halve, so make room for the test.
                self.window = self.window.max(3.0 * LEAST_WINDOW);
                (self.mode, self.cut_at) = (Mode::Growing, now);
                self.epoch.ends_at = now + 2 * trip;
                return;
            }
            Mode::Yielding { since, flight: before, trip: longest } => {
                Mode::Yielding { since, flight: before.max(flight), trip: longest.max(trip) }
            }
            Mode::Growing | Mode::Dipping { .. } | Mode::Draining { .. } => {
                Mode::Yielding { since: now, flight, trip }
            }
        };
        // A short delay takes the spare window first, and only then what the game is using.
        let has_spare = flight < 0.75 * self.window && trip - floor <= MOST_JITTER;
        let fitting =
            if has_spare { self.window } else { flight } * (allowed as f32 / trip as f32).max(0.5);
        // Always giving up a little keeps two flows from resting at an uneven split.
        self.window = fitting.min(self.window * (1.0 - 0.01 * rounds));
    }

    fn end_dip(&mut self, window: f32, queue_before: Nanos, queue_after: Nanos) {
        (self.mode, self.window, self.dip_at) = (Mode::Growing, window, NEVER);
        if queue_after + MILLISECOND > queue_before {
            self.jitter = (self.jitter + JITTER_STEP).min(MOST_JITTER);
            (self.growth, self.dip_rounds) = (FASTEST_GROWTH, FIRST_DIP_ROUNDS);
        } else {
            self.dip_rounds = (2 * self.dip_rounds).min(MOST_DIP_ROUNDS);
        }
    }

    fn meet_foreign_queue(&mut self, now: Nanos, queue: Nanos, flight_before: f32) {
        if queue <= MOST_JITTER {
            (self.mode, self.jitter, self.growth) = (Mode::Growing, queue, FASTEST_GROWTH);
            self.window = flight_before;
        } else {
            tracing::debug!(queue_ms = queue / MILLISECOND, "another flow is filling the queue");
            let resumed = std::mem::take(&mut self.contest_window);
            self.mode = Mode::Contesting { until: now + CONTEST_PERIOD, has_lost: false };
            self.window = flight_before.max(resumed).max(FIRST_WINDOW);
            self.cut_at = now;
        }
    }

    fn follow_loss(&mut self, now: Nanos, is_tested: bool) {
        let count = std::mem::take(&mut self.sampled) as f32;
        let loss = std::mem::take(&mut self.sampled_lost) as f32 / count;
        // Loss is known not to be ours only while the window is slack, or if a cut left most of it.
        // Any other sample may lower the usual level and never raise it.
        let has_cut_helped = self.cut_loss.take().map(|before| loss <= 0.4 * before);
        if has_cut_helped == Some(true) {
            self.usual_loss *= 0.6;
            self.growth = SLOWEST_GROWTH;
        }
        let is_innocent = !is_tested || has_cut_helped == Some(false);
        let gain = if is_innocent {
            0.4
        } else if loss < self.usual_loss {
            0.02
        } else {
            0.0
        };
        let usual = self.usual_loss + (loss.min(0.4) - self.usual_loss) * gain;
        self.usual_loss = if usual < 1e-6 { 0.0 } else { usual };
        let chance = 2.0 * (self.usual_loss / count).sqrt();
        if is_tested && loss > self.usual_loss + chance + 0.09 {
            self.window *= (0.85 * (1.0 - loss)).max(0.4);
            self.growth = (self.growth / 2.0).max(SLOWEST_GROWTH);
            (self.cut_at, self.cut_loss) = (now, Some(loss));
        }
    }
}
