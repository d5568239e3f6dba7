//! Replays recorded games and their string tables, and counts what they cost.

mod entities;
mod strings;

use bench_report::Report;
use bench_traces::Trace;

use crate::entities::{Recorded, replay};

mod hl2dm {
    sendtable::include_protocol!("hl2dm");
}

mod rocket_league {
    sendtable::include_protocol!("rocket_league");
}

/// How many further snapshots leave before one's ack arrives, in the late cases.
const LATE_SNAPSHOTS: u32 = 6;

/// Converts between a trace's rows and an entity whose fields are its columns.
macro_rules! recorded {
    ($module:ident::$entity:ident { $($column:ident),* }) => {
        impl Recorded for $module::$entity {
            const COLUMNS: &[&str] = &[$(stringify!($column)),*];

            fn from_row(values: &[i64]) -> Self {
                let &[$($column),*] = values else { panic!("a row has other columns") };
                Self { $($column: entities::narrow($column)),* }
            }

            fn to_row(&self) -> Vec<i64> {
                vec![$(self.$column.into()),*]
            }

            fn heartbeat() -> $module::FromClient {
                $module::FromClient::Heartbeat($module::Heartbeat {})
            }
        }
    };
}

recorded!(hl2dm::Player {
    anim_time,
    cycle,
    sim_time,
    x,
    y,
    z,
    rot_pitch,
    rot_yaw,
    rot_roll,
    health,
    flags,
    eye_pitch,
    eye_yaw,
    team,
    sequence,
    playback_rate,
    seq_parity,
    events_parity,
    weapon,
    life_state,
    max_speed,
    sprinting
});

recorded!(rocket_league::Body {
    is_car,
    sleeping,
    x,
    y,
    z,
    q_largest,
    qa,
    qb,
    qc,
    vx,
    vy,
    vz,
    wx,
    wy,
    wz
});

fn measure<E: Recorded>(report: &mut Report, case: &str, game: &str, trace: &Trace) {
    let snapshots = &trace.snapshots[1..];
    let game_bits: u64 = snapshots.iter().flatten().map(|row| u64::from(row.game_bits)).sum();
    let mean = |total: u64| total as f64 / snapshots.len() as f64;
    for (case, late) in [(case.to_owned(), 0), (format!("{case}_late"), LATE_SNAPSHOTS)] {
        let cost = replay::<E>(trace, late);
        report.add("sendtable", &case, "bits_per_snapshot", mean(cost.entity_bits));
        report.add("sendtable", &case, "datagram_bytes", mean(cost.datagram_bytes));
    }
    report.add(game, case, "bits_per_snapshot", mean(game_bits));
}

fn main() {
    let mut report = Report::default();
    measure::<hl2dm::Player>(&mut report, "hl2dm", "source", &Trace::hl2dm());
    measure::<rocket_league::Body>(
        &mut report,
        "rocket_league",
        "rocket_league",
        &Trace::rocket_league(),
    );
    report.print();

    if !std::env::args().any(|arg| arg == "--json") {
        println!();
    }
    let mut report = Report::default();
    strings::measure(&mut report);
    report.print();
}
