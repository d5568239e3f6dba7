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

use super::{MIN_DATAGRAM_BYTES, SentPacket};
use crate::connection::clock::{MILLISECOND, NEVER, Nanos, SECOND};

const PACKET: f32 = 1200.0;
const INITIAL_WINDOW: f32 = 12.0 * PACKET;
const MIN_WINDOW: f32 = 2.0 * PACKET;
const MAX_WINDOW: f32 = 4096.0 * PACKET;

/// The allowance, before what the caller's tick, the path's jitter and a low rate add.
const TARGET_QUEUE: Nanos = 9 * MILLISECOND;
/// A flow adds the time that these bytes take at its own rate, up to a limit.
const OWN_QUEUED_BYTES: f32 = 1000.0;
const MAX_OWN_QUEUE: Nanos = 8 * MILLISECOND;
/// On a slow link, datagrams are cut to take no longer than this.
const PACKET_TIME: Nanos = 12 * MILLISECOND;
/// Rounding to ticks moves the mean by this much on a path that has no jitter.
const TICK_DEVIATION: Nanos = 4 * MILLISECOND;
const JITTER_STEP: Nanos = 3 * MILLISECOND;
const MAX_JITTER: Nanos = 45 * MILLISECOND;

/// Round trips between the dips that test whether a queue is ours, doubling while it is.
const MIN_PROBE_DOWN_ROUNDS: u64 = 4;
const MAX_PROBE_DOWN_ROUNDS: u64 = 128;

/// The least time between drains, and the share of its rate that a flow keeps during one.
const DRAIN_PERIOD: Nanos = 5 * SECOND;
const DRAIN_PACE: f32 = 0.3;

const MAX_POLL_INTERVAL: Nanos = 34 * MILLISECOND;
const MIN_EPOCH: Nanos = 15 * MILLISECOND;
const MAX_RTT: Nanos = 10 * SECOND;

/// Growth in a round trip. The queue overshoots by about this share of a round trip before the
/// sender can know, so it is far below the doubling of TCP.
const MAX_GROWTH: f32 = 0.33;
const MIN_GROWTH: f32 = 0.02;
const GROWTH_RAMP: f32 = 0.01;

/// The path's lowest round trip is remembered for one to two of these.
const BASE_RTT_PERIOD: Nanos = 15 * SECOND;
const COMPETITIVE_PERIOD: Nanos = 8 * SECOND;
const RETEST_PERIOD: Nanos = 5 * SECOND;

/// How many packets make one sample of loss.
const LOSS_SAMPLE: u32 = 48;

#[derive(Clone, Copy, Default)]
struct Epoch {
    ends_at: Nanos,
    /// The sum of its acked packets' round trips, and their number.
    rtt_sum: Nanos,
    packets: u32,
    /// The most that was in flight when one of them left.
    in_flight: u32,
    acked_bytes: u32,
}

#[derive(Clone, Copy)]
enum CongestionState {
    Growing,
    /// Backing off from this flight and round trip.
    Backoff {
        since: Nanos,
        in_flight: f32,
        rtt: Nanos,
    },
    /// Holding a smaller window than this for a while, to see whether this round trip shortens.
    ProbeDown {
        until: Nanos,
        window: f32,
        rtt: Nanos,
    },
    /// Pacing slowly for a while, to empty the queue. A smaller window would hold up the game too.
    Draining {
        slow_until: Nanos,
        /// When the last of the slow packets has been heard of.
        until: Nanos,
    },
    /// Sharing the queue with a loss-based flow.
    Competitive {
        until: Nanos,
        has_lost: bool,
    },
}

/// What one epoch of acks says about the path.
#[derive(Clone, Copy)]
struct RateSample {
    /// In bytes.
    in_flight: f32,
    /// The round trips of growth that the epoch has earned.
    rounds: f32,
    rtt: Nanos,
    /// The longest round trip that counts as having no queue.
    allowed_rtt: Nanos,
    base_rtt: Nanos,
}

pub(in crate::connection) struct Congestion {
    window: f32,
    growth: f32,
    state: CongestionState,
    epoch: Epoch,
    last_mean: Nanos,
    /// How far epochs stray from their moving average.
    deviation: Nanos,
    /// A moving average of the epochs, so that one lucky packet does not set the floor.
    average_rtt: Option<Nanos>,
    /// The lowest round trips of this period and the last.
    base_rtts: [Nanos; 2],
    base_rtt_period_ends_at: Nanos,
    jitter: Nanos,
    /// How long an ack may have lain unread: the usual time between calls.
    poll_interval: Nanos,
    probe_down_at: Nanos,
    probe_down_rounds: u64,
    drain_at: Nanos,
    /// The window at the end of the last competitive phase, from which the next one resumes.
    competitive_window: f32,
    /// Packets sent before this say nothing about the present window.
    cut_at: Nanos,
    sampled: u32,
    sampled_lost: u32,
    usual_loss: f32,
    /// The loss that caused a cut, until the next sample shows what the cut did.
    cut_loss: Option<f32>,
    /// Whether a queue has ever held the window back, so that it says what the path carries.
    has_seen_queue: bool,
    datagram_bytes: usize,
    /// Nanoseconds for each byte, in 1/256.
    pace: u64,
}

impl Congestion {
    pub fn new(now: Nanos, round_trip: Nanos) -> Self {
        let mut this = Self {
            window: INITIAL_WINDOW,
            growth: MAX_GROWTH,
            state: CongestionState::Growing,
            epoch: Epoch::default(),
            last_mean: NEVER,
            deviation: 0,
            average_rtt: None,
            base_rtts: [NEVER; 2],
            base_rtt_period_ends_at: now + BASE_RTT_PERIOD,
            jitter: 0,
            poll_interval: MAX_POLL_INTERVAL / 2,
            probe_down_at: NEVER,
            probe_down_rounds: MIN_PROBE_DOWN_ROUNDS,
            drain_at: NEVER,
            competitive_window: 0.0,
            cut_at: now,
            sampled: 0,
            sampled_lost: 0,
            usual_loss: 0.0,
            cut_loss: None,
            has_seen_queue: false,
            datagram_bytes: usize::MAX,
            pace: 0,
        };
        this.update_pacing(now, round_trip);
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

    /// `rtt` leaves out the time for which the peer held its ack.
    #[inline]
    pub fn acked(&mut self, packet: &SentPacket, rtt: Nanos) {
        let epoch = &mut self.epoch;
        epoch.rtt_sum += rtt.min(MAX_RTT);
        epoch.packets += 1;
        epoch.acked_bytes += u32::from(packet.bytes);
        epoch.in_flight = epoch.in_flight.max(packet.in_flight);
        self.sampled += u32::from(packet.at >= self.cut_at);
    }

    pub fn lost(&mut self, now: Nanos, sent_at: Nanos) {
        if sent_at < self.cut_at {
            return;
        }
        self.sampled += 1;
        self.sampled_lost += 1;
        if let CongestionState::Competitive { until, .. } = self.state {
            self.state = CongestionState::Competitive { until, has_lost: true };
            self.window = (self.window * 0.7).max(INITIAL_WINDOW);
            self.cut_at = now;
        }
    }

    /// Comes after the packets of each ack.
    #[inline]
    pub fn end_ack(&mut self, now: Nanos, poll_interval: Nanos, smoothed: Nanos) {
        self.poll_interval = (7 * self.poll_interval + poll_interval.min(MAX_POLL_INTERVAL)) / 8;
        let is_over = now >= self.epoch.ends_at || self.epoch.acked_bytes as f32 >= self.window;
        if is_over && self.epoch.packets > 0 {
            self.end_epoch(now, smoothed);
        }
    }

    fn end_epoch(&mut self, now: Nanos, smoothed: Nanos) {
        let ends_at = now + (smoothed / 6).max(MIN_EPOCH);
        let epoch = std::mem::replace(&mut self.epoch, Epoch { ends_at, ..Epoch::default() });
        let mean = epoch.rtt_sum / u64::from(epoch.packets);
        // One lost ack makes one epoch look slow.
        let rtt = mean.min(std::mem::replace(&mut self.last_mean, mean));
        let change = rtt.abs_diff(self.average_rtt.unwrap_or(rtt)).min(MAX_JITTER / 2);
        // The swings of a drain or of a long queue are not jitter.
        let longest = rtt.max(self.average_rtt.unwrap_or(rtt));
        let queue = longest.saturating_sub(self.base_rtts[0].min(self.base_rtts[1]));
        if queue <= 2 * MAX_JITTER && !matches!(self.state, CongestionState::Draining { .. }) {
            self.deviation = (31 * self.deviation + change) / 32;
        }
        // A game's light traffic builds no queue, and is no test of the window.
        let is_window_used = 2.0 * epoch.in_flight as f32 >= self.window.min(INITIAL_WINDOW);
        let base_rtt = self.update_base_rtt(now, rtt, is_window_used);
        if let CongestionState::Draining { slow_until, until } = self.state {
            if now >= until {
                self.state = CongestionState::Growing;
            } else if now >= slow_until {
                // Delay that left with our packets was a queue, and not jitter.
                let left = self.average_rtt.unwrap_or(rtt).saturating_sub(base_rtt);
                self.jitter = self.jitter.min((7 * self.jitter) / 8 + left);
            }
        } else if is_window_used {
            self.respond_to_delay(now, &epoch, rtt, base_rtt);
        } else {
            // With the window mostly unused, whatever lies above the floor is not our doing.
            let above = mean.saturating_sub(base_rtt).min(MAX_JITTER);
            self.jitter = (31 * self.jitter + above + above / 4).min(32 * MAX_JITTER) / 32;
        }
        if self.sampled >= LOSS_SAMPLE {
            self.respond_to_loss(now, is_window_used);
        }
        self.update_pacing(now, smoothed);
    }

    fn update_pacing(&mut self, now: Nanos, smoothed: Nanos) {
        self.window = self.window.clamp(MIN_WINDOW, MAX_WINDOW);
        let pacing_gain = match self.state {
            CongestionState::Draining { slow_until, .. } if now < slow_until => DRAIN_PACE,
            CongestionState::Draining { .. } => 1.0,
            // A little over one, so that the window is what binds.
            _ => 1.2,
        };
        self.pace = (smoothed as f32 * 256.0 / (pacing_gain * self.window)) as u64;
        if self.has_seen_queue {
            let bytes = self.window * PACKET_TIME as f32 / smoothed.max(1) as f32;
            self.datagram_bytes = (bytes as usize).max(MIN_DATAGRAM_BYTES);
        }
    }

    fn update_base_rtt(&mut self, now: Nanos, rtt: Nanos, is_window_used: bool) -> Nanos {
        if now >= self.base_rtt_period_ends_at {
            (self.base_rtts, self.base_rtt_period_ends_at) =
                ([NEVER, self.base_rtts[0]], now + BASE_RTT_PERIOD);
            self.jitter -= self.jitter / 4;
            if is_window_used {
                // Empty our own queue, or it would become part of the next floor.
                self.window *= 0.8;
            }
        }
        let average = self.average_rtt.map_or(rtt, |average| (3 * average + rtt) / 4);
        self.average_rtt = Some(average);
        self.base_rtts[0] = self.base_rtts[0].min(average);
        self.base_rtts[0].min(self.base_rtts[1])
    }

    fn respond_to_delay(&mut self, now: Nanos, epoch: &Epoch, rtt: Nanos, base_rtt: Nanos) {
        // On a slow link the sizes of packets alone make round trips vary.
        let half_packet = (rtt as f32 * (PACKET / 2.0) / self.window) as Nanos;
        // The slower of two flows thereby accepts the longer queue, and gains on the other.
        let own = (rtt as f32 * OWN_QUEUED_BYTES / self.window) as Nanos;
        let target = TARGET_QUEUE + self.poll_interval * 2 / 5 + own.min(MAX_OWN_QUEUE);
        let jitter = self
            .jitter
            .max(5 * self.deviation.saturating_sub(TICK_DEVIATION.max(half_packet)))
            .min(MAX_JITTER);
        let allowed_rtt = base_rtt + target + jitter;
        let in_flight = epoch.in_flight as f32;
        // Only a window that is at least half used earns growth, and not while a cut is on trial.
        let rounds = if 2.0 * in_flight >= self.window && self.cut_loss.is_none() {
            epoch.acked_bytes as f32 / self.window
        } else {
            0.0
        };
        let average = self.average_rtt.unwrap_or(rtt);
        if let CongestionState::ProbeDown { until, window, rtt: before } = self.state {
            if now >= until {
                self.end_probe_down(
                    window,
                    before.saturating_sub(base_rtt),
                    average.saturating_sub(base_rtt),
                );
            }
            return;
        }
        if rtt <= allowed_rtt {
            // Approaching the allowance more gently lessens the overshoot.
            let used = rtt.saturating_sub(base_rtt + jitter) as f32 / target as f32;
            let growth = self.growth.min(MAX_GROWTH * (1.0 - (2.0 * used).min(0.7)));
            self.state = CongestionState::Growing;
            let least = (self.window * 0.05).min(PACKET / 2.0);
            self.window += rounds * (self.window * growth).max(least);
            self.growth = (self.growth + rounds * GROWTH_RAMP).min(MAX_GROWTH);
            return;
        }
        (self.growth, self.has_seen_queue) = (MIN_GROWTH, true);
        let next_drain_at = now + DRAIN_PERIOD.max(30 * rtt);
        if self.drain_at == NEVER {
            self.drain_at = next_drain_at;
        } else if now >= self.drain_at && matches!(self.state, CongestionState::Growing) {
            self.state =
                CongestionState::Draining { slow_until: now + 2 * rtt, until: now + 13 * rtt / 4 };
            (self.drain_at, self.probe_down_at) = (next_drain_at, NEVER);
            return;
        }
        if self.probe_down_at == NEVER {
            self.probe_down_at = now + self.probe_down_rounds * rtt;
        } else if now >= self.probe_down_at && matches!(self.state, CongestionState::Growing) {
            self.state = CongestionState::ProbeDown {
                until: now + 3 * rtt,
                window: self.window,
                rtt: average,
            };
            self.window *= 0.7;
            return;
        }
        self.back_off(now, RateSample { in_flight, rounds, rtt, allowed_rtt, base_rtt });
    }

    fn back_off(&mut self, now: Nanos, sample: RateSample) {
        let RateSample { in_flight, rounds, rtt, allowed_rtt, base_rtt } = sample;
        self.state = match self.state {
            CongestionState::Competitive { until, has_lost } if now < until => {
                self.window += rounds * if has_lost { 2.0 * PACKET } else { self.window / 2.0 };
                return;
            }
            CongestionState::Competitive { .. } => {
                // Back off again, to learn whether the other flow is still there.
                self.competitive_window = self.window;
                CongestionState::Backoff { since: now, in_flight, rtt }
            }
            CongestionState::Backoff { in_flight: before, rtt: longest, .. }
                if in_flight <= before * 0.55 =>
            {
                if rtt > longest - longest / 4 {
                    return self.on_foreign_queue(now, rtt - base_rtt, before);
                }
                CongestionState::Backoff { since: now, in_flight, rtt }
            }
            CongestionState::Backoff { in_flight: before, .. }
                if self.window <= MIN_WINDOW && rtt - base_rtt <= MAX_JITTER =>
            {
                return self.on_foreign_queue(now, rtt - base_rtt, before);
            }
            CongestionState::Backoff { since, .. } if now > since + RETEST_PERIOD => {
                // The window is too small to halve, so make room for the test.
                self.window = self.window.max(3.0 * MIN_WINDOW);
                (self.state, self.cut_at) = (CongestionState::Growing, now);
                self.epoch.ends_at = now + 2 * rtt;
                return;
            }
            CongestionState::Backoff { since, in_flight: before, rtt: longest } => {
                CongestionState::Backoff {
                    since,
                    in_flight: before.max(in_flight),
                    rtt: longest.max(rtt),
                }
            }
            CongestionState::Growing
            | CongestionState::ProbeDown { .. }
            | CongestionState::Draining { .. } => {
                CongestionState::Backoff { since: now, in_flight, rtt }
            }
        };
        // A short delay takes the spare window first, and only then what the game is using.
        let has_spare = in_flight < 0.75 * self.window && rtt - base_rtt <= MAX_JITTER;
        let fitting = if has_spare { self.window } else { in_flight }
            * (allowed_rtt as f32 / rtt as f32).max(0.5);
        // Always giving up a little keeps two flows from resting at an uneven split.
        self.window = fitting.min(self.window * (1.0 - 0.01 * rounds));
    }

    fn end_probe_down(&mut self, window: f32, queue_before: Nanos, queue_after: Nanos) {
        (self.state, self.window, self.probe_down_at) = (CongestionState::Growing, window, NEVER);
        if queue_after + MILLISECOND > queue_before {
            self.jitter = (self.jitter + JITTER_STEP).min(MAX_JITTER);
            (self.growth, self.probe_down_rounds) = (MAX_GROWTH, MIN_PROBE_DOWN_ROUNDS);
        } else {
            self.probe_down_rounds = (2 * self.probe_down_rounds).min(MAX_PROBE_DOWN_ROUNDS);
        }
    }

    fn on_foreign_queue(&mut self, now: Nanos, queue: Nanos, in_flight_before: f32) {
        if queue <= MAX_JITTER {
            (self.state, self.jitter, self.growth) = (CongestionState::Growing, queue, MAX_GROWTH);
            self.window = in_flight_before;
        } else {
            tracing::debug!(queue_ms = queue / MILLISECOND, "another flow is filling the queue");
            let resumed = std::mem::take(&mut self.competitive_window);
            self.state =
                CongestionState::Competitive { until: now + COMPETITIVE_PERIOD, has_lost: false };
            self.window = in_flight_before.max(resumed).max(INITIAL_WINDOW);
            self.cut_at = now;
        }
    }

    fn respond_to_loss(&mut self, now: Nanos, is_window_used: bool) {
        let count = std::mem::take(&mut self.sampled) as f32;
        let loss = std::mem::take(&mut self.sampled_lost) as f32 / count;
        // Loss is known not to be ours only while the window is slack, or if a cut left most of it.
        // Any other sample may lower the usual level and never raise it.
        let has_cut_helped = self.cut_loss.take().map(|before| loss <= 0.4 * before);
        if has_cut_helped == Some(true) {
            self.usual_loss *= 0.6;
            self.growth = MIN_GROWTH;
        }
        let is_random_loss = !is_window_used || has_cut_helped == Some(false);
        let gain = if is_random_loss {
            0.4
        } else if loss < self.usual_loss {
            0.02
        } else {
            0.0
        };
        let usual = self.usual_loss + (loss.min(0.4) - self.usual_loss) * gain;
        self.usual_loss = if usual < 1e-6 { 0.0 } else { usual };
        let chance = 2.0 * (self.usual_loss / count).sqrt();
        if is_window_used && loss > self.usual_loss + chance + 0.09 {
            self.window *= (0.85 * (1.0 - loss)).max(0.4);
            self.growth = (self.growth / 2.0).max(MIN_GROWTH);
            (self.cut_at, self.cut_loss) = (now, Some(loss));
        }
    }
}
