//! The delay of reliable messages under loss, and the bytes that it costs.

use std::time::Duration;

use bench_network::enet::Enet;
use bench_network::game::Game;
use bench_network::kcp::Kcp;
use bench_network::quinn::{Controller, Quinn};
use bench_network::renet::Renet;
use bench_network::{ACTION_BYTES, Subject, TICK, ours, p99_ms};
use bench_report::Report;
use sendtable::sim::Conditions;

const SEEDS: u64 = 10;
const LENGTH: Duration = Duration::from_secs(120);

fn measure(report: &mut Report, name: &str, subject: &impl Subject) {
    let ms = Duration::from_millis;
    let path = Conditions::default().delay(ms(50)).jitter(ms(10));
    let cases = [
        ("loss0", path),
        ("loss2", path.loss(0.02)),
        ("loss10", path.loss(0.1)),
        ("loss20", path.loss(0.2)),
        ("blackouts", path.blackouts(0.05, ms(100))),
    ];
    for (case, conditions) in cases {
        let (mut delays, mut bytes, mut seconds, mut disconnects) = (Vec::new(), 0, 0.0, 0);
        for seed in 0..SEEDS {
            let mut game = Game::start(subject, conditions, seed, TICK / 2);
            let (start, handshake_bytes) = (game.now, game.server.sent_bytes());
            game.run_for(LENGTH);
            bytes += game.server.sent_bytes() - handshake_bytes;
            seconds += (game.now - start).as_secs_f64();
            disconnects += u32::from(!game.is_connected());
            delays.append(&mut game.server.record.action_delays);
            delays.append(&mut game.client.record.action_delays);
        }
        report.add(name, case, "p99_ms", p99_ms(&mut delays));
        report.add(name, case, "bytes_per_s", bytes as f64 / seconds);
        report.add(name, case, "disconnects", disconnects.into());
    }
}

fn main() {
    let report = &mut Report::default();
    measure(report, "sendtable", &ours::Sendtable { is_encrypted: true });

    measure(report, "renet", &Renet::DEFAULT);
    let resending = |ms| Renet { resend_time: Duration::from_millis(ms), ..Renet::DEFAULT };
    measure(report, "renet, resend after 40 ms", &resending(40));
    measure(report, "renet, resend after 20 ms", &resending(20));
    measure(report, "renet, resend every tick", &resending(0));

    measure(report, "rusty_enet", &Enet::DEFAULT);
    measure(report, "rusty_enet, no throttle", &Enet { throttles: false, ..Enet::DEFAULT });

    measure(report, "kcp", &Kcp::FAST);

    let cubic = Quinn::new(ACTION_BYTES);
    let bbr = Quinn { controller: Controller::Bbr, ..cubic };
    for (name, quinn) in [
        ("quinn-proto, Cubic", cubic),
        ("quinn-proto, NewReno", Quinn { controller: Controller::NewReno, ..cubic }),
        ("quinn-proto, BBR", bbr),
        ("quinn-proto, Cubic, early loss detection", Quinn { detects_loss_early: true, ..cubic }),
        ("quinn-proto, BBR, early loss detection", Quinn { detects_loss_early: true, ..bbr }),
    ] {
        measure(report, name, &quinn);
    }
    report.print();
}
