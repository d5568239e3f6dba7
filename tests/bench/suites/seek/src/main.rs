//! The time of a seek in a six-minute demo and in an hour-long one.
//!
//! `--keep FOLDER` leaves the two demos there.

mod skirmish {
    sendtable::include_protocol!("skirmish");
}

use std::error::Error;
use std::fs::File;
use std::path::{Path, PathBuf};
use std::time::Instant;

use bench_report::Report;
use sendtable::{Playback, Server, ServerConfig, Tick, Time};
use skirmish::{Assets, Blast, Chat, Hit, Player, Skirmish};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

const CASES: [(&str, u64); 2] = [("minutes6", 6 * 3600), ("minutes60", 60 * 3600)];
const PLAYERS: u8 = 32;
const ASSETS: usize = 400;
const LEVEL_TICKS: u64 = 2 * 3600;
const SEEKS: usize = 1000;

/// Each player circles at a speed of its own. The result is on the schema's grid.
fn position(player: u8, tick: u64) -> [f32; 2] {
    let angle = tick as f64 * f64::from(player + 8) / 2000.0;
    [angle.cos(), angle.sin()].map(|part| ((part * 300.0 * 32.0).round() / 32.0) as f32)
}

fn record(path: &Path, ticks: u64) -> Result<()> {
    let mut server = Server::<Skirmish>::new(ServerConfig::default())?;
    let mut recorder = server.record(File::create(path)?);
    let (mut random, mut ids, mut assets) = (fastrand::Rng::with_seed(1), Vec::new(), Vec::new());
    for tick in 1..=ticks {
        if tick % LEVEL_TICKS == 1 {
            server.change_level(&format!("map{}", tick / LEVEL_TICKS))?;
            let asset = |at| server.intern::<Assets>(&format!("models/props/{at}.mdl"));
            assets = (0..ASSETS).map(asset).collect::<std::result::Result<_, _>>()?;
            let player = |health| Player {
                position: [0.0; 2],
                health,
                ammo: 0,
                model: assets[0],
                items: vec![],
            };
            ids = (0..PLAYERS)
                .map(|at| server.spawn(player(at)))
                .collect::<std::result::Result<_, _>>()?;
        }
        for &id in &ids {
            server.update(id, |player| {
                // Health names the player, for the check.
                player.position = position(player.health, tick);
                player.ammo = player.ammo.wrapping_sub(u8::from(random.u8(..20) == 0));
            })?;
        }
        // The fighting comes in waves.
        if random.u64(..3000) < tick % 1500 {
            let hits =
                (0..random.usize(..5)).map(|at| Hit { victim: ids[at], damage: 25 }).collect();
            server.broadcast(&Blast {
                at: position(0, tick),
                sound: assets[random.usize(..ASSETS)],
                hits,
            })?;
        }
        if random.u8(..200) == 0 {
            server.broadcast(&Chat { text: "nice shot".into() })?;
            server.set_data(assets[random.usize(..ASSETS)], &random.u8(..))?;
        }
        server.end_tick(Time::ZERO);
        recorder.write()?;
    }
    recorder.finish()?;
    Ok(())
}

/// Seeks and takes the events, and returns the microseconds that this took.
fn seek(playback: &mut Playback<Skirmish, File>, tick: u64) -> Result<f64> {
    let start = Instant::now();
    playback.seek(Tick(tick))?;
    while playback.client_mut().poll_event().is_some() {}
    let elapsed = start.elapsed();

    let players = playback.client().entities::<Player>();
    assert_eq!(
        (players.len(), playback.client().entries::<Assets>().len()),
        (PLAYERS.into(), ASSETS)
    );
    assert!(players.iter().all(|(_, player)| player.position == position(player.health, tick)));
    Ok(elapsed.as_secs_f64() * 1e6)
}

fn main() -> Result<()> {
    let scratch = tempfile::tempdir()?;
    let kept = std::env::args().skip_while(|arg| arg != "--keep").nth(1);
    let folder = kept.map_or(scratch.path().into(), PathBuf::from);
    let (mut report, mut subjects) = (Report::default(), Vec::new());
    for (case, ticks) in CASES {
        let path = folder.join(case).with_extension("demo");
        record(&path, ticks)?;
        report.add("sendtable", case, "file_mb", path.metadata()?.len() as f64 / 1e6);
        subjects.push((case, ticks, Playback::open(File::open(path)?)?, Vec::new()));
    }
    let mut random = fastrand::Rng::with_seed(2);
    for _ in 0..SEEKS {
        for (_, ticks, playback, times) in &mut subjects {
            times.push(seek(playback, random.u64(1..=*ticks))?);
        }
    }
    for (case, _, _, mut times) in subjects {
        times.sort_by(f64::total_cmp);
        report.add("sendtable", case, "seek_us", times[SEEKS / 2]);
    }
    report.print();
    Ok(())
}
