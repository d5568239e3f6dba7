//! Bevy's clocks in sendtable's terms.

use std::time::Duration;

use bevy_time::{Real, Time};

/// The time that the plugins give to the server or the client in this frame, for calls such as
/// [`Client::server_time`](sendtable::Client::server_time).
pub fn now(time: &Time<Real>) -> sendtable::Time {
    sendtable::Time::ZERO + time.elapsed()
}

pub(crate) fn timestep(tick_rate: u32) -> Duration {
    Duration::from_secs(1) / tick_rate.max(1)
}
