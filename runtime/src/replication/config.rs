//! The settings of replication on either side.

use std::time::Duration;

use super::Timeline;
use super::format::{INPUT_WINDOW, MAX_HISTORY_TICKS};

pub(crate) const DEFAULT_TICK_RATE: u32 = 60;
const MAX_INPUT_BUFFER: u32 = 32;

#[derive(Clone, Copy, Debug)]
pub(crate) struct ServerSettings {
    pub tick_rate: u32,
    pub history_ticks: u32,
    pub input_burst: u32,
    pub input_buffer: u32,
    pub max_rewind: Option<Duration>,
    pub view_hysteresis: f32,
    pub slows_distant_entities: bool,
}

impl Default for ServerSettings {
    fn default() -> Self {
        Self {
            tick_rate: DEFAULT_TICK_RATE,
            history_ticks: 64,
            input_burst: 16,
            input_buffer: 3,
            max_rewind: None,
            view_hysteresis: 0.1,
            slows_distant_entities: true,
        }
    }
}

impl ServerSettings {
    pub fn validate(&self) -> Result<(), &'static str> {
        if !(1..=1000).contains(&self.tick_rate) {
            Err("`tick_rate` must be from 1 to 1000")
        } else if !(1..=MAX_HISTORY_TICKS).contains(&self.history_ticks) {
            Err("`history_ticks` must be from 1 to 240")
        } else if !(1..=INPUT_WINDOW).contains(&u64::from(self.input_burst)) {
            Err("`input_burst` must be from 1 to 64")
        } else if self.input_buffer > MAX_INPUT_BUFFER {
            Err("`input_buffer` must be at most 32")
        } else if !(0.0..=1.0).contains(&self.view_hysteresis) {
            Err("`view_hysteresis` must be from 0 to 1")
        } else {
            Ok(())
        }
    }
}

#[derive(Clone, Copy, Debug)]
pub(crate) struct ClientSettings {
    pub auto_ready: bool,
    pub least_delay: Duration,
    pub most_delay: Duration,
    pub max_state_bytes: usize,
    pub timeline: Timeline,
    pub max_extrapolation: Duration,
    pub correction_easing: Duration,
}

impl Default for ClientSettings {
    fn default() -> Self {
        Self {
            auto_ready: true,
            least_delay: Duration::ZERO,
            most_delay: Duration::from_millis(400),
            max_state_bytes: 256 << 20,
            timeline: Timeline::Arrival,
            max_extrapolation: Duration::ZERO,
            correction_easing: Duration::ZERO,
        }
    }
}

impl ClientSettings {
    pub fn validate(&self) -> Result<(), &'static str> {
        if self.least_delay > self.most_delay {
            Err("`interpolation_delay` must start at or below its end")
        } else if self.max_state_bytes == 0 {
            Err("`max_state_bytes` must be above zero")
        } else {
            Ok(())
        }
    }
}
