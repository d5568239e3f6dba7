//! The congestion window.
//!
//! The signal is delay. Time is cut into short epochs; an epoch's lowest round trip, less the
//! path's lowest, is the standing queue. The window grows while that is within an allowance of a
//! few milliseconds, and otherwise shrinks to what would have left just the allowance.
//!
//! If halving the bytes in flight does not shorten the queue, it is not ours. A short one is then
//! taken for jitter and allowed for. A long one belongs to a flow that yields only to loss, and
//! for some seconds the window behaves likewise so as not to be starved.
//!
//! Otherwise loss counts only when it rises well above its usual level, as behind a policer or a
//! very short queue. Steady random loss costs nothing.

use crate::connection::clock::{MILLISECOND, NEVER, Nanos, SECOND};

const PACKET: f32 = 1200.0;
const FIRST_WINDOW: f32 = 12.0 * PACKET;
const LEAST_WINDOW: f32 = 2.0 * PACKET;
const LARGEST_WINDOW: f32 = 4096.0 * PACKET;

const TARGET_QUEUE: Nanos = 6 * MILLISECOND;
const MOST_JITTER: Nanos = 45 * MILLISECOND;
const SHORTEST_EPOCH: Nanos = 15 * MILLISECOND;

/// Growth in a round trip. The queue overshoots by about this share of a round trip before the
/// sender can know, so it is far below the doubling of TCP.
const FASTEST_GROWTH: f32 = 0.28;
const SLOWEST_GROWTH: f32 = 0.03;
const GROWTH_RAMP: f32 = 0.015;

/// The path's lowest round trip is remembered for one to two of these.
const FLOOR_PERIOD: Nanos = 15 * SECOND;
const CONTEST_PERIOD: Nanos = 8 * SECOND;
const RETEST_PERIOD: Nanos = 5 * SECOND;

/// How many packets make one sample of loss.
const LOSS_SAMPLE: u32 = 48;

#[derive(Clone, Copy)]
struct Epoch {
    ends_at: Nanos,
    lowest_trip: Nanos,
    /// The most that was in flight when one of the epoch's acked packets left.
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
    /// The lowest round trips of this period and the last.
    floors: [Nanos; 2],
    floor_ends_at: Nanos,
    jitter: Nanos,
    /// The window at the end of the last contest, from which the next one resumes.
    contest_window: f32,
    /// Packets sent before this say nothing about the present window.
    cut_at: Nanos,
    sampled: u32,
    sampled_lost: u32,
    usual_loss: f32,
    /// Nanoseconds for each byte, in 1/256.
    pace: u64,
}

impl Congestion {
    pub fn new(now: Nanos, round_trip: Nanos) -> Self {
        let mut this = Self {
            window: FIRST_WINDOW,
            growth: FASTEST_GROWTH,
            mode: Mode::Growing,
            epoch: Epoch { ends_at: now, lowest_trip: NEVER, flight: 0, acked_bytes: 0 },
            floors: [NEVER; 2],
            floor_ends_at: now + FLOOR_PERIOD,
            jitter: 0,
            contest_window: 0.0,
            cut_at: now,
            sampled: 0,
            sampled_lost: 0,
            usual_loss: 0.0,
            pace: 0,
        };
        this.settle(round_trip);
        this
    }

    #[inline]
    pub fn window(&self) -> usize {
        self.window as u32 as usize
    }

    /// How long these bytes take at the pacing rate.
    #[inline]
    pub fn pace(&self, bytes: usize) -> Nanos {
        self.pace.saturating_mul(bytes as u64) >> 8
    }

    #[inline]
    pub fn acked(&mut self, sent_at: Nanos, bytes: u16, flight: u32) {
        self.epoch.acked_bytes = self.epoch.acked_bytes.saturating_add(bytes.into());
        self.epoch.flight = self.epoch.flight.max(flight);
        self.sampled += u32::from(sent_at >= self.cut_at);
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

    /// Takes an ack's round trip, after its packets.
    #[inline]
    pub fn measured(&mut self, now: Nanos, trip: Nanos, smoothed: Nanos) {
        self.epoch.lowest_trip = self.epoch.lowest_trip.min(trip);
        if now >= self.epoch.ends_at || self.epoch.acked_bytes as f32 >= self.window {
            self.end_epoch(now, smoothed);
        }
    }

    fn end_epoch(&mut self, now: Nanos, smoothed: Nanos) {
        let ends_at = now + (smoothed / 4).max(SHORTEST_EPOCH);
        let next = Epoch { ends_at, lowest_trip: NEVER, flight: 0, acked_bytes: 0 };
        let epoch = std::mem::replace(&mut self.epoch, next);
        // Traffic that leaves most of the window unused is no test of it, either way.
        let is_tested = 2.0 * epoch.flight as f32 >= self.window;
        let floor = self.update_floor(now, epoch.lowest_trip, is_tested);
        if is_tested {
            self.follow_delay(now, &epoch, floor);
        }
        if self.sampled >= LOSS_SAMPLE {
            self.follow_loss(now, is_tested);
        }
        self.settle(smoothed);
    }

    fn settle(&mut self, smoothed: Nanos) {
        self.window = self.window.clamp(LEAST_WINDOW, LARGEST_WINDOW);
        // A little faster than a window each round trip, so that the window is what binds.
        self.pace = (smoothed as f32 * (256.0 / 1.2) / self.window) as u64;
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
        self.floors[0] = self.floors[0].min(trip);
        self.floors[0].min(self.floors[1])
    }

    fn follow_delay(&mut self, now: Nanos, epoch: &Epoch, floor: Nanos) {
        let allowed = floor + TARGET_QUEUE + self.jitter;
        let (trip, flight) = (epoch.lowest_trip, epoch.flight as f32);
        let rounds = epoch.acked_bytes as f32 / self.window;
        if trip <= allowed {
            self.mode = Mode::Growing;
            self.window += rounds * (self.window * self.growth).max(PACKET / 2.0);
            self.growth = (self.growth + rounds * GROWTH_RAMP).min(FASTEST_GROWTH);
            return;
        }
        self.growth = SLOWEST_GROWTH;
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
            Mode::Growing => Mode::Yielding { since: now, flight, trip },
        };
        let fitting = flight * (allowed as f32 / trip as f32).max(0.5);
        self.window = self.window.min(fitting);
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
        let chance = 2.0 * (self.usual_loss / count).sqrt();
        if is_tested && loss > self.usual_loss + chance + 0.08 {
            self.window *= (0.95 - loss + self.usual_loss).max(0.5);
            (self.growth, self.cut_at) = (self.growth / 2.0, now);
        }
        let usual = self.usual_loss + (loss.min(0.4) - self.usual_loss) / 6.0;
        self.usual_loss = if usual < 1e-6 { 0.0 } else { usual };
    }
}
