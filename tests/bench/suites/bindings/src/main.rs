//! A client's frame in Rust, C++ and C#.
//!
//! Each program has its own server on loopback, which is not timed, and a clock that it steps. In
//! every tick all entities move, and some messages are sent. A frame receives, dispatches every
//! event, reads all entities interpolated, and sends.

mod protocol {
    sendtable::include_protocol!("frame");
}

use std::error::Error;
use std::process::Command;
use std::time::Instant;

use bench_report::Report;
use protocol::{Busy, ClientHandler, FRAMES, HITS, Hit, MOVERS, Mover, WARM_FRAMES};
use sendtable::{Client, ClientConfig, Server, ServerConfig, Time, Timeline, Udp};
use test_bindings::{Kit, checkout, run};

const RUNS: usize = 5;

#[derive(Default)]
struct Screen {
    hits: u32,
}

impl ClientHandler for Screen {
    fn on_hit(&mut self, _: &mut Client<Busy>, hit: Hit) {
        self.hits += u32::from(hit.damage);
    }
}

fn mover(index: u32, tick: u32) -> Mover {
    let (place, time) = (index as f32, tick as f32);
    Mover {
        at: [place + time * 0.25, place - time * 0.5, 0.0],
        yaw: (place + time) * 0.015625,
        health: 100,
    }
}

/// Returns what the other programs print.
fn rust() -> Result<String, Box<dyn Error>> {
    let mut server = Server::<Busy>::new(ServerConfig::default())?;
    let mut client = Client::<Busy>::new(ClientConfig::default().timeline(Timeline::Display))?;
    let mut listener = Udp::bind("127.0.0.1:0")?;
    let mut socket = Udp::connect(listener.local_addr(), &mut client)?;
    let ids =
        (0..MOVERS).map(|index| server.spawn(mover(index, 0))).collect::<Result<Vec<_>, _>>()?;

    let (mut screen, mut micros, mut read) = (Screen::default(), Vec::new(), 0);
    for tick in 1..=WARM_FRAMES + FRAMES {
        let now = Time::from_nanos(u64::from(tick) * 16_666_700);
        listener.receive(&mut server, now)?;
        while server.poll_event().is_some() {}
        for (index, &victim) in (0..).zip(&ids) {
            server.set(victim, mover(index, tick))?;
            if index < HITS {
                server.broadcast(&Hit { victim, damage: 1, at: mover(index, tick).at })?;
            }
        }
        server.end_tick(now);
        listener.send(&mut server, now)?;

        let start = Instant::now();
        (screen.hits, read) = (0, 0);
        socket.receive(&mut client, now)?;
        client.begin_frame(now);
        screen.dispatch(&mut client);
        client
            .for_each_interpolated(|_, state: &Mover| read += u32::from(state.at[0] > state.at[1]));
        socket.send(&mut client, now)?;
        if tick > WARM_FRAMES {
            micros.push(start.elapsed().as_secs_f64() * 1e6);
        }
    }
    Ok(format!("{} {read} {}", median(micros), screen.hits))
}

fn median(mut values: Vec<f64>) -> f64 {
    values.sort_by(f64::total_cmp);
    values[values.len() / 2]
}

fn main() -> Result<(), Box<dyn Error>> {
    let kit = Kit::install("release", &checkout("target"));
    let cpp = kit.build_cmake("tests/bindings/native", &["-DCMAKE_BUILD_TYPE=Release"], &["frame"]);
    let csharp = kit.build_dotnet("tests/bindings/csharp").join("Tests.dll");

    let mut times = [const { Vec::new() }; 3];
    for _ in 0..RUNS {
        let printed = [
            rust()?,
            run(&mut Command::new(cpp.join("frame"))),
            run(kit.command("dotnet").arg(&csharp).arg("frame")),
        ];
        for (printed, times) in printed.iter().zip(&mut times) {
            let figures: Vec<f64> =
                printed.split_whitespace().map(str::parse).collect::<Result<_, _>>()?;
            assert_eq!(figures[1..3], [MOVERS, HITS].map(f64::from), "all must do the same work");
            times.push(figures[0]);
        }
    }
    let (mut report, times) = (Report::default(), times.map(median));
    for (language, time) in ["rust", "cpp", "csharp"].into_iter().zip(times) {
        report.add(language, "frame", "us", time);
        report.add(language, "frame", "times_rust", time / times[0]);
    }
    report.print();
    Ok(())
}
