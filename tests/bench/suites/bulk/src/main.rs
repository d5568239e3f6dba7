//! A download beside a game: how long it takes, and what it adds to the game's delay.

use std::time::Duration;

use bench_network::enet::Enet;
use bench_network::game::Game;
use bench_network::kcp::Kcp;
use bench_network::quinn::{Controller, Quinn};
use bench_network::renet::Renet;
use bench_network::{ACTION_BYTES, Subject, TICK, ours, p99_ms};
use bench_report::Report;
use sendtable::sim::Conditions;

const SEEDS: u32 = 10;
const DOWNLOAD_BYTES: usize = 4 << 20;
const ONE_WAY: Duration = Duration::from_millis(25);
const FAST: u64 = 10_000_000;
const SLOW: u64 = 2_000_000;
const WARM_UP: Duration = Duration::from_secs(2);
const PATIENCE: Duration = Duration::from_secs(120);

#[derive(Clone, Copy, PartialEq)]
enum Service {
    Deadlines,
    Ticks,
}

#[derive(Clone, Copy)]
struct Case {
    name: &'static str,
    bits_per_second: u64,
    loss: f64,
    has_rival: bool,
}

const CASES: [Case; 4] = [
    Case { name: "loss0", bits_per_second: FAST, loss: 0.0, has_rival: false },
    Case { name: "loss2", bits_per_second: FAST, loss: 0.02, has_rival: false },
    Case { name: "slow", bits_per_second: SLOW, loss: 0.0, has_rival: false },
    Case { name: "contested", bits_per_second: FAST, loss: 0.0, has_rival: true },
];

/// Each seed puts the two ends' ticks at another phase.
fn warmed_up<S: Subject>(subject: &S, service: Service, case: Case, seed: u32) -> Game<S> {
    let link = Conditions::default().delay(ONE_WAY).loss(case.loss);
    let link = link.bottleneck(case.bits_per_second, Duration::from_millis(200));
    let mut game = Game::start(subject, link, seed.into(), TICK * seed / SEEDS);
    game.has_deadlines = service == Service::Deadlines;
    if case.has_rival {
        game.start_rival(ONE_WAY);
    }
    game.run_for(WARM_UP);
    game.client.record = Default::default();
    game
}

fn measure(report: &mut Report, name: &str, subject: &impl Subject, service: Service) {
    for case in CASES {
        let (mut seconds, mut added_ms, mut bytes, mut states) = (0.0, 0.0, 0, 0);
        for seed in 0..SEEDS {
            let mut game = warmed_up(subject, service, case, seed);
            let start = game.now;
            game.start_download(DOWNLOAD_BYTES);
            while game.client.bulk_received < DOWNLOAD_BYTES
                && game.now - start < PATIENCE
                && game.is_connected()
            {
                game.step();
            }
            let is_done = game.client.bulk_received == DOWNLOAD_BYTES;
            let took = if is_done { game.now - start } else { PATIENCE };
            let mut calm = warmed_up(subject, service, case, seed);
            calm.run_for(took);

            let record = &mut game.client.record;
            seconds += took.as_secs_f64();
            added_ms += p99_ms(&mut record.state_delays);
            added_ms -= p99_ms(&mut calm.client.record.state_delays);
            bytes += record.arrived_bytes;
            states += record.state_delays.len();
        }
        report.add(name, case.name, "seconds", seconds / f64::from(SEEDS));
        report.add(name, case.name, "added_p99_ms", added_ms / f64::from(SEEDS));
        let share = bytes as f64 * 8.0 / seconds / case.bits_per_second as f64;
        report.add(name, case.name, "link_percent", 100.0 * share);
        let delivered = states as f64 * TICK.as_secs_f64() / seconds;
        report.add(name, case.name, "states_percent", 100.0 * delivered);
    }
}

fn main() {
    let report = &mut Report::default();
    let ours = ours::Sendtable { is_encrypted: true };
    measure(report, "sendtable", &ours, Service::Deadlines);
    measure(report, "sendtable, ticks only", &ours, Service::Ticks);

    // A setting with "fitted" in its name was chosen for the fast link, and stays in every case.
    let fitted = Renet { bytes_per_tick: 20_000, ..Renet::DEFAULT };
    measure(report, "renet", &Renet::DEFAULT, Service::Ticks);
    measure(report, "renet, fitted to 20 kB a tick", &fitted, Service::Ticks);

    let open = Enet { throttles: false, ..Enet::DEFAULT };
    let fitted = Enet { bytes_per_second: Some(800_000), ..open };
    measure(report, "rusty_enet", &Enet::DEFAULT, Service::Ticks);
    measure(report, "rusty_enet, no throttle", &open, Service::Ticks);
    measure(report, "rusty_enet, no throttle, fitted to 800 kB/s", &fitted, Service::Ticks);

    for (name, kcp) in [
        ("kcp", Kcp::FAST),
        ("kcp, window 32", Kcp { bulk_window: 32, ..Kcp::FAST }),
        ("kcp, fitted to a window of 48", Kcp { bulk_window: 48, ..Kcp::FAST }),
        ("kcp, congestion control", Kcp { controls_bulk_congestion: true, ..Kcp::FAST }),
    ] {
        measure(report, name, &kcp, Service::Deadlines);
    }

    let cubic = Quinn::new(ACTION_BYTES);
    let fitted = |kib: u32| Quinn { stream_window_bytes: Some(kib << 10), ..cubic };
    for (name, quinn) in [
        ("quinn-proto, BBR", Quinn { controller: Controller::Bbr, ..cubic }),
        ("quinn-proto, Cubic", cubic),
        ("quinn-proto, NewReno", Quinn { controller: Controller::NewReno, ..cubic }),
        ("quinn-proto, Cubic, fitted to 64 KiB", fitted(64)),
        ("quinn-proto, Cubic, fitted to 96 KiB", fitted(96)),
    ] {
        measure(report, name, &quinn, Service::Deadlines);
    }
    report.print();
}
