//! Replays recorded games and their string tables, and counts what they cost.

mod entities;
mod strings;

use bench_report::Report;
use bench_traces::{Trace, with_model};
use sendtable::Protocol;

use crate::entities::{Recorded, Setup, disguise, record, replay};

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

fn measure<E: Recorded>(report: &mut Report, case: &str, game: &str, trace: &Trace, other: &Trace) {
    assert_eq!(trace.columns, E::COLUMNS, "the schema is another trace's");
    let (all, plain) = (&trace.snapshots[..], E::Protocol::versions().unwrap());
    let (first_half, second_half) = all.split_at(all.len() / 2);
    let trained = with_model::<E::Protocol>(&record::<E>(first_half));
    let mistrained = with_model::<E::Protocol>(&record::<E>(&disguise::<E>(
        &other.snapshots[..other.snapshots.len() / 2],
    )));
    for (case, late) in [(case.to_owned(), 0), (format!("{case}_late"), LATE_SNAPSHOTS)] {
        for (suffix, snapshots, versions, short_headers) in [
            ("", all, &plain, true),
            ("_default_headers", all, &plain, false),
            ("_second_half", second_half, &plain, true),
            ("_trained", second_half, &trained, true),
            ("_wrong_game", second_half, &mistrained, true),
        ] {
            let cost =
                replay::<E>(snapshots, Setup { versions: versions.clone(), late, short_headers });
            let (case, mean) = (format!("{case}{suffix}"), |total: u64| {
                total as f64 / (snapshots.len() - 1) as f64
            });
            report.add("sendtable", &case, "bits_per_snapshot", mean(cost.entity_bits));
            report.add("sendtable", &case, "datagram_bytes", mean(cost.datagram_bytes));
        }
    }
    let model = trained.current().schema.coder_model.as_ref().expect("it was trained");
    report.add("sendtable", &format!("{case}_trained"), "model_bytes", model.bytes().len() as f64);
    let game_bits: u64 = all[1..].iter().flatten().map(|row| u64::from(row.game_bits)).sum();
    report.add(game, case, "bits_per_snapshot", game_bits as f64 / (all.len() - 1) as f64);
}

fn main() {
    let (mut report, source, rocket) = (Report::default(), Trace::hl2dm(), Trace::rocket_league());
    measure::<hl2dm::Player>(&mut report, "hl2dm", "source", &source, &rocket);
    measure::<rocket_league::Body>(&mut report, "rocket_league", "rocket_league", &rocket, &source);
    report.print();
    if !std::env::args().any(|arg| arg == "--json") {
        println!();
    }
    let mut report = Report::default();
    strings::measure(&mut report);
    report.print();
}
