//! Follows the server's tick, and runs the display a little behind it. Times are in ticks.

mod arrivals;
mod inputs;

use std::time::Duration;

use self::arrivals::{Arrivals, Finding, gain};
use self::inputs::InputClock;
use crate::Time;
use crate::replication::Frame;
use crate::replication::config::ClientSettings;
use crate::replication::display::MAX_EXTRAPOLATION_TICKS;
use crate::replication::format::{FrameHeader, Pace};
use crate::replication::view_time::TICK_PARTS;

/// A display that is further than this from where it should be jumps or waits, and does not slew.
const JUMP: Duration = Duration::from_millis(400);

/// Inputs that are ahead of the server by up to this are waited off.
const MOST_INPUT_LEAD: Duration = Duration::from_millis(300);

/// A frame that says nothing of its phase, and is this much behind the clock, means a pause.
const PAUSE: Duration = Duration::from_millis(75);

/// How far the display of a still world runs past the newest frame, unless keep-alives are rarer.
const IDLE_LEAD: Duration = Duration::from_secs(1);

/// The delay covers all but the worst of this many recent gaps between snapshots.
const GAPS: usize = 256;
const DELAY_MARGIN: f64 = 0.25;

/// Until there are enough gaps to go by, the delay is at least this.
const FIRST_DELAY: f64 = 4.0;
const ENOUGH_GAPS: usize = 32;

/// How much faster than real time the display runs to reach its delay. It may slow down by twice
/// this, since that averts starvation.
const MOST_SLEW: f64 = 0.1;

#[derive(Clone, Copy, Debug, Default)]
struct RoundTrip {
    at: Time,
    seconds: f64,
    samples: u32,
}

#[derive(Clone, Copy, Debug)]
struct LastFrame {
    at: Time,
    /// Where the display would be if every snapshot had come, and where it is.
    free: f64,
    shown: f64,
    inputs: InputClock,
}

#[derive(Debug)]
pub(super) struct ClientClock {
    settings: ClientSettings,
    pub tick_rate: u32,
    arrivals: Option<Arrivals>,
    round_trip: RoundTrip,
    /// The newest tick heard of.
    pub newest: u64,
    /// The tick and the pace of the newest snapshot.
    pub newest_snapshot: u64,
    pace: Pace,
    /// Whether the server has said that it is ending no ticks.
    is_paused: bool,
    /// When the newest snapshot came, if that was not when the clock expected it.
    unexpected_at: Option<Time>,
    /// The ticks between the last two frames of a still world.
    idle_gap: f64,
    /// How far the arrival tick had run past the newest snapshot when the next one came.
    gaps: Vec<f32>,
    next_gap: usize,
    /// How many of the last gaps came with outliers.
    doubtful_gaps: usize,
    /// Whether the display stands still until its target has caught up with a step.
    is_waiting: bool,
    last_frame: Option<LastFrame>,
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
            newest_snapshot: 0,
            pace: Pace::Idle,
            is_paused: false,
            unexpected_at: None,
            idle_gap: 0.0,
            gaps: Vec::new(),
            next_gap: 0,
            doubtful_gaps: 0,
            is_waiting: false,
            last_frame: None,
            frames: 0,
            starved_frames: 0,
        }
    }

    /// A level's start may have been resent, so it only starts a clock that has no better.
    pub fn start_level(&mut self, now: Time, tick: u64, tick_rate: u32) {
        let is_same_rate = std::mem::replace(&mut self.tick_rate, tick_rate) == tick_rate;
        // Loading a level often stalls a server.
        let has_stalled = self.lead_over(now, tick).is_none_or(|lead| lead > self.ticks(JUMP));
        if !is_same_rate || has_stalled || self.is_paused {
            self.arrivals = Some(Arrivals::new(now, tick as f64, tick_rate));
            (self.is_paused, self.is_waiting) = (false, true);
        }
        (self.newest, self.pace) = (self.newest.max(tick), Pace::Idle);
        (self.newest_snapshot, self.unexpected_at) = (self.newest_snapshot.max(tick), Some(now));
    }

    /// Takes the header of a frame that came as a control message, after any delay.
    pub fn observe_tick(&mut self, tick: u64) {
        self.newest = self.newest.max(tick);
    }

    /// Takes the header of a packet's frame.
    pub fn observe(&mut self, now: Time, header: FrameHeader) {
        self.newest = self.newest.max(header.tick);
        if header.tick < self.newest_snapshot || header.pace == Pace::Between {
            return;
        }
        let previous = std::mem::replace(&mut self.newest_snapshot, header.tick);
        if header.phase == FrameHeader::LATE {
            self.is_paused |= self.lead_over(now, header.tick) > Some(self.ticks(PAUSE));
            self.pace = header.pace;
        } else if header.tick > previous {
            self.observe_new_tick(now, header, previous);
        }
    }

    /// The server's time: a whole number at the moment when it ends that tick.
    pub fn server_time(&self, now: Time) -> Option<f64> {
        let arrivals = self.arrivals.as_ref()?;
        let one_way =
            Duration::try_from_secs_f64(self.round_trip.seconds / 2.0).unwrap_or_default();
        Some(if self.is_paused {
            self.newest_snapshot as f64
        } else {
            arrivals.tick_at(now + one_way)
        })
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
        self.last_frame.map(|frame| (frame.shown * TICK_PARTS as f64) as u64)
    }

    pub fn advance(&mut self, now: Time) -> Option<Frame> {
        let arrivals = self.arrivals.as_ref()?;
        let arrival = arrivals.tick_at(now);
        let target = (arrival - self.ticks(self.delay())).max(1.0);
        let first =
            LastFrame { at: now, free: target, shown: 0.0, inputs: InputClock::new(arrival) };
        let LastFrame { at, free, shown, mut inputs } = self.last_frame.unwrap_or(first);
        let elapsed = arrivals.ticks(now - at);

        let error = target - (free + elapsed);
        let was_starved = free > self.newest_snapshot as f64 || free > shown;
        self.is_waiting &= target < shown;
        self.is_waiting |= error < -2.0 && was_starved;
        let free = if self.is_waiting || error.abs() > self.ticks(JUMP) {
            target.max(shown)
        } else {
            let slew = (error / 4.0).clamp(-2.0 * MOST_SLEW, MOST_SLEW) * elapsed;
            free + elapsed + slew.clamp(-error.abs(), error.abs())
        };
        // A display that ran on through a pause could not come back.
        let shown = free.min(self.newest_snapshot as f64 + self.most_lead(now)).max(shown);

        let most_lead = self.ticks(MOST_INPUT_LEAD);
        let ticks_due =
            if self.is_paused { 0 } else { inputs.advance(elapsed, arrival, most_lead) };
        self.last_frame = Some(LastFrame { at: now.max(at), free, shown, inputs });

        let is_starved =
            self.pace != Pace::Idle && !self.is_paused && free > self.newest_snapshot as f64;
        self.frames += 1;
        self.starved_frames += u64::from(is_starved);
        let display_time = self.display_time()? as f64 / TICK_PARTS as f64;
        Some(Frame { ticks_due, display_time, is_starved, tick_fraction: inputs.fraction() })
    }

    /// How many ticks the server's tick rate has in this time.
    pub fn ticks(&self, duration: Duration) -> f64 {
        duration.as_secs_f64() * f64::from(self.tick_rate)
    }

    fn observe_new_tick(&mut self, now: Time, header: FrameHeader, previous: u64) {
        // A hitch of this process is no fault of the link: a snapshot was not missed any later than
        // in the frame after the last.
        let one_tick = Duration::from_secs(1) / self.tick_rate;
        let missed_until = self.last_frame.map_or(now, |frame| now.min(frame.at + one_tick));
        let Some(arrivals) = &mut self.arrivals else { return };
        let was_idle = std::mem::replace(&mut self.pace, header.pace) == Pace::Idle;
        let gap = (arrivals.tick_at(missed_until) - previous as f64) as f32;
        let mut has_gap = header.pace == Pace::Flowing && !was_idle && !arrivals.is_same_batch(now);

        let tick = header.tick as f64 + f64::from(header.phase) / 8.0;
        if std::mem::take(&mut self.is_paused) {
            arrivals.restart(now, tick);
            (has_gap, self.is_waiting) = (false, true);
        }
        let finding = arrivals.observe(now, tick);
        self.unexpected_at = (finding == Finding::Outlier).then_some(now);
        if was_idle && header.pace == Pace::Idle {
            self.idle_gap = (header.tick - previous) as f64;
        }
        if has_gap {
            self.gaps.resize(self.gaps.len().max(self.next_gap + 1), 0.0);
            self.gaps[self.next_gap] = gap;
            self.next_gap = (self.next_gap + 1) % GAPS;
            self.doubtful_gaps += 1;
        }
        if finding == Finding::Step {
            // They were measured by a clock that was wrong.
            for back in 1..=self.doubtful_gaps.min(self.gaps.len()) {
                self.gaps[(self.next_gap + GAPS - back) % GAPS] = 0.0;
            }
            let newest = self.newest_snapshot as f64;
            self.is_waiting |= self.last_frame.is_some_and(|frame| frame.free + 1.0 > newest);
        }
        if finding != Finding::Outlier {
            self.doubtful_gaps = 0;
        }
    }

    /// How far the clock is ahead of a tick that has just arrived.
    fn lead_over(&self, now: Time, tick: u64) -> Option<f64> {
        Some(self.arrivals.as_ref()?.tick_at(now) - tick as f64)
    }

    /// How far the display may run past the newest snapshot.
    fn most_lead(&self, now: Time) -> f64 {
        if self.is_paused {
            0.0
        } else if self.pace == Pace::Idle {
            let since = self.unexpected_at.map(|at| (now - at).saturating_sub(self.delay()));
            self.ticks(IDLE_LEAD)
                .max(self.idle_gap)
                .min(since.map_or(f64::MAX, |since| self.ticks(since)))
        } else {
            self.ticks(self.settings.max_extrapolation).min(MAX_EXTRAPOLATION_TICKS as f64)
        }
    }
}
