//! Follows the server's tick, and runs the display a little behind it. Times are in ticks.

use std::time::Duration;

use crate::Time;
use crate::replication::Frame;
use crate::replication::config::ClientSettings;
use crate::replication::format::{FrameHeader, Pace};
use crate::replication::view_time::TICK_PARTS;

/// An error of more than this is a step in the server's time rather than jitter.
const STEP_SECONDS: f64 = 0.2;

/// How long snapshots must stay that late before the server counts as having stalled, rather than
/// the link or this process.
const STALL: Duration = Duration::from_millis(500);

/// The time over which arrivals are averaged.
const SMOOTHING_SECONDS: f64 = 1.0;

/// The delay covers all but the worst of this many recent gaps between snapshots.
const GAPS: usize = 256;
const DELAY_MARGIN: f64 = 0.25;

/// Until there are enough gaps to go by, the delay is at least this.
const FIRST_DELAY: f64 = 4.0;
const ENOUGH_GAPS: usize = 32;

/// How much faster or slower than real time the display runs to reach its delay.
const MOST_SLEW: f64 = 0.1;

/// After a stall, the game is asked for no more inputs at once than a server would take.
const MOST_TICKS_DUE: f64 = 16.0;

/// The tick of a snapshot that arrives after the usual delay, as a function of local time.
#[derive(Clone, Copy, Debug)]
struct Arrivals {
    at: Time,
    tick: f64,
    samples: u32,
    late_since: Option<Time>,
}

#[derive(Clone, Copy, Debug, Default)]
struct RoundTrip {
    at: Time,
    seconds: f64,
    samples: u32,
}

/// The weight of a sample: that of a plain mean at first, and then by the time since the last.
fn gain(elapsed: Duration, samples: u32) -> f64 {
    (elapsed.as_secs_f64() / SMOOTHING_SECONDS).min(0.25).max(1.0 / f64::from(samples))
}

#[derive(Clone, Copy, Debug)]
struct DisplayClock {
    at: Time,
    time: f64,
    /// The arrival tick up to which the game has been asked for inputs.
    ticks_issued: f64,
}

#[derive(Debug)]
pub(super) struct ClientClock {
    settings: ClientSettings,
    pub tick_rate: u32,
    arrivals: Option<Arrivals>,
    round_trip: RoundTrip,
    /// The newest snapshot frame's tick and pace.
    pub newest: u64,
    pace: Pace,
    /// How far the arrival tick had run past the newest snapshot when the next one came.
    gaps: Vec<f32>,
    next_gap: usize,
    display: Option<DisplayClock>,
    pub frames: u64,
    pub starved_frames: u64,
}

impl ClientClock {
    pub fn new(settings: ClientSettings) -> Self {
        Self {
            settings,
            tick_rate: 60,
            arrivals: None,
            round_trip: RoundTrip::default(),
            newest: 0,
            pace: Pace::Idle,
            gaps: Vec::new(),
            next_gap: 0,
            display: None,
            frames: 0,
            starved_frames: 0,
        }
    }

    /// A level's start may have been resent, so it only starts a clock that has no better.
    pub fn start_level(&mut self, now: Time, tick: u64, tick_rate: u32) {
        if std::mem::replace(&mut self.tick_rate, tick_rate) != tick_rate || self.arrivals.is_none()
        {
            self.arrivals =
                Some(Arrivals { at: now, tick: tick as f64, samples: 0, late_since: None });
        }
        (self.newest, self.pace) = (self.newest.max(tick), Pace::Idle);
    }

    pub fn observe(&mut self, now: Time, header: FrameHeader) {
        let Some(expected) = self.arrival_tick(now).filter(|_| header.tick > self.newest) else {
            return;
        };
        if header.pace == Pace::Flowing && self.pace != Pace::Idle {
            self.gaps.resize(self.gaps.len().max(self.next_gap + 1), 0.0);
            self.gaps[self.next_gap] = (expected - self.newest as f64) as f32;
            self.next_gap = (self.next_gap + 1) % GAPS;
        }
        (self.newest, self.pace) = (header.tick, header.pace);
        if header.phase == FrameHeader::LATE {
            return;
        }
        let step = (STEP_SECONDS * f64::from(self.tick_rate)).max(2.0);
        let Some(arrivals) = &mut self.arrivals else { return };
        let error = header.tick as f64 + f64::from(header.phase) / 8.0 - expected;
        if error < -step && now - *arrivals.late_since.get_or_insert(now) < STALL {
            return;
        }
        if error.abs() > step {
            arrivals.samples = 0;
            self.gaps.clear();
            self.next_gap = 0;
        }
        arrivals.samples = arrivals.samples.saturating_add(1);
        let gain = gain(now - arrivals.at, arrivals.samples);
        *arrivals =
            Arrivals { at: now, tick: expected + gain * error, late_since: None, ..*arrivals };
    }

    /// The server's time: a whole number at the moment when it ends that tick.
    pub fn server_time(&self, now: Time) -> Option<f64> {
        Some(self.arrival_tick(now)? + self.round_trip.seconds * f64::from(self.tick_rate) / 2.0)
    }

    /// The connection's estimate is quick, as recovery needs, and too nervous for a clock.
    pub fn observe_round_trip(&mut self, now: Time, round_trip: Duration) {
        let RoundTrip { at, seconds, samples } = &mut self.round_trip;
        *samples = samples.saturating_add(1);
        *seconds += gain(now - *at, *samples) * (round_trip.as_secs_f64() - *seconds);
        *at = now;
    }

    /// How far the display aims to run behind arriving snapshots.
    pub fn delay(&self) -> Duration {
        let (mut worst, mut second) = (0_f32, 0_f32);
        for &gap in &self.gaps {
            (worst, second) = (worst.max(gap), second.max(gap.min(worst)));
        }
        let needed = if self.gaps.len() < ENOUGH_GAPS {
            f64::from(worst).max(FIRST_DELAY)
        } else {
            second.into()
        };
        let seconds = (needed + DELAY_MARGIN) / f64::from(self.tick_rate);
        let delay = Duration::try_from_secs_f64(seconds).unwrap_or(Duration::MAX);
        delay.clamp(self.settings.least_delay, self.settings.most_delay)
    }

    /// The display time of the last frame, in [`TICK_PARTS`].
    pub fn display_time(&self) -> Option<u64> {
        self.display.map(|display| (display.time * TICK_PARTS as f64) as u64)
    }

    pub fn advance(&mut self, now: Time) -> Option<Frame> {
        let arrival = self.arrival_tick(now)?;
        let target = (arrival - self.ticks(self.delay())).max(1.0);
        let first = DisplayClock { at: now, time: target, ticks_issued: arrival - 1.0 };
        let last = self.display.unwrap_or(first);
        let elapsed = self.ticks(now - last.at);
        let error = target - (last.time + elapsed);
        let step = STEP_SECONDS * f64::from(self.tick_rate);
        // Past the newest snapshot nothing moves anyway, so the display may as well wait there.
        let is_far_ahead = error < -2.0 && last.time > self.newest as f64;
        let time = if error.abs() > 2.0 * step || is_far_ahead {
            target.max(last.time)
        } else {
            // Slowing down averts starvation, so it may be brisker than catching up.
            last.time + elapsed * (1.0 + (error / 4.0).clamp(-2.0 * MOST_SLEW, MOST_SLEW))
        };

        // A game that runs at the tick rate gets one tick a frame, whatever the jitter.
        let (owed, usual) = (arrival - last.ticks_issued, elapsed.round());
        let due = if (owed - usual).abs() < 0.75 { usual } else { owed.round().max(0.0) };
        let ticks_issued = if owed < -step { arrival } else { last.ticks_issued + due };
        self.display = Some(DisplayClock { at: now.max(last.at), time, ticks_issued });

        let is_starved = self.pace != Pace::Idle && time > self.newest as f64;
        self.frames += 1;
        self.starved_frames += u64::from(is_starved);
        let display_time = self.display_time()? as f64 / TICK_PARTS as f64;
        Some(Frame { ticks_due: due.min(MOST_TICKS_DUE) as u32, display_time, is_starved })
    }

    fn arrival_tick(&self, now: Time) -> Option<f64> {
        self.arrivals.map(|arrivals| arrivals.tick + self.ticks(now - arrivals.at))
    }

    fn ticks(&self, duration: Duration) -> f64 {
        duration.as_secs_f64() * f64::from(self.tick_rate)
    }
}
