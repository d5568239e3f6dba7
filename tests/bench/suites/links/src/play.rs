//! One library on one link.

use std::time::Duration;

use bench_network::game::Game;
use bench_network::{Subject, TICK, p99_ms};

use crate::grid::Case;

#[derive(Clone, Copy, PartialEq)]
pub enum Service {
    /// At ticks, and whenever the library asks.
    Deadlines,
    Ticks,
}

#[derive(Clone, Copy, PartialEq)]
pub enum Load {
    None,
    /// An endless one, offered so many bytes ahead of its reader.
    Download {
        ahead_bytes: usize,
    },
}

/// Of the downlink. A game that is disconnected, or hears nothing, has infinite delays.
pub struct Outcome {
    /// The p99 of ordered messages' delay, and of the age of the client's state.
    pub delay_ms: f64,
    pub age_ms: f64,
    /// What arrived, of what could have.
    pub share: f64,
    /// The share of datagrams that found the queue full.
    pub overflow: f64,
}

pub fn play(
    subject: &impl Subject,
    service: Service,
    case: &Case,
    load: Load,
    seed: u32,
) -> Outcome {
    let phase = TICK * (seed * 7 % 16) / 16;
    let mut game = Game::start(subject, case.before.conditions(), seed.into(), phase);
    let [downlink, uplink] = case.schedules();
    game.play_links(downlink, uplink);
    game.send_states_every(3);
    game.has_deadlines = service == Service::Deadlines;
    if case.has_rival {
        game.start_rival(Duration::from_millis(case.before.round_trip_ms) / 2);
    }
    if let Load::Download { ahead_bytes } = load {
        game.most_ahead_bytes = ahead_bytes;
        game.start_download(usize::MAX);
    }
    game.run_for(case.measured_from);
    game.client.record = Default::default();
    let before = game.server.overflow();
    game.run_for(case.measured_for);

    let (after, is_connected) = (game.server.overflow(), game.is_connected());
    let record = &mut game.client.record;
    let p99 = |samples: &mut [Duration]| match is_connected && !samples.is_empty() {
        true => p99_ms(samples),
        false => f64::INFINITY,
    };
    Outcome {
        delay_ms: p99(&mut record.action_delays),
        age_ms: p99(&mut record.state_ages),
        share: record.arrived_bytes as f64 / case.capacity_bytes(),
        overflow: (after.0 - before.0) as f64 / (after.1 - before.1).max(1) as f64,
    }
}
