//! What a server spends when each peer sees a small part of a large world.

mod game;
mod ours;
mod replicon;
mod script;

mod crowd {
    sendtable::include_protocol!("crowd");
}

use std::error::Error;
use std::process::ExitCode;
use std::rc::Rc;

use bench_report::{Report, choose};

use crate::game::{Game, Subject};
use crate::script::{Case, Script};

const USAGE: &str = "crowd [--turns N] [--only SUBJECT].. [--case CASE].. [--json]";

/// All games take turns of this many ticks, so that they meet the same noise.
const TURN_TICKS: usize = 20;
const UPHEAVAL_ROUNDS: usize = 2;

const SMALL: Case = Case { name: "small", entities: 10_000, peers: 200, threads: 1 };
const CASES: [Case; 4] = [
    SMALL,
    Case { name: "large", entities: 100_000, ..SMALL },
    Case { name: "peers1000", peers: 1000, ..SMALL },
    Case { name: "peers1000_threads2", peers: 1000, threads: 2, ..SMALL },
];

type Entrant = (&'static str, fn(Rc<Script>) -> Box<dyn Subject>);

/// The first plays every case, and the others only the first.
const SUBJECTS: [Entrant; 3] = [
    ("sendtable", |script| ours::Sendtable::start(script, true)),
    ("sendtable_full_rate", |script| ours::Sendtable::start(script, false)),
    ("bevy_replicon", replicon::Replicon::start),
];

struct Options {
    turns: usize,
    subjects: Vec<Entrant>,
    cases: Vec<Case>,
}

fn options() -> Result<Options, Box<dyn Error>> {
    let mut args = pico_args::Arguments::from_env();
    let turns = args.opt_value_from_str("--turns")?.map_or(10, std::num::NonZeroUsize::get);
    let subjects = choose(&SUBJECTS, |subject| subject.0, args.values_from_str("--only")?)?;
    let cases = choose(&CASES, |case| case.name, args.values_from_str("--case")?)?;
    match args.finish().iter().find(|arg| *arg != "--json") {
        Some(arg) => Err(format!("unexpected argument {arg:?}").into()),
        None => Ok(Options { turns, subjects, cases }),
    }
}

fn main() -> ExitCode {
    let Options { turns, subjects, cases } = match options() {
        Ok(options) => options,
        Err(error) => {
            eprintln!("error: {error}\nusage: {USAGE}");
            return ExitCode::from(2);
        }
    };
    let mut games = Vec::new();
    for (subject, start) in subjects {
        for &case in cases.iter().filter(|it| subject == SUBJECTS[0].0 || it.name == SMALL.name) {
            eprintln!("warming up {subject}, {}", case.name);
            let script = Rc::new(Script::new(case));
            games.push((subject, case, Game::start(start(Rc::clone(&script)), script)));
        }
    }
    for _ in 0..turns {
        games.iter_mut().for_each(|(.., game)| game.play(TURN_TICKS));
    }
    for _ in 0..UPHEAVAL_ROUNDS {
        games.iter_mut().for_each(|(.., game)| game.upheave());
    }
    let crowded = games.iter().filter(|(_, case, _)| case.peers > SMALL.peers);
    let digests: Vec<_> = crowded.map(|(.., game)| game.digests()).collect();
    assert!(digests.windows(2).all(|pair| pair[0] == pair[1]), "threads changed a peer's bytes");

    let mut report = Report::default();
    for (subject, case, game) in games {
        for (metric, value) in game.finish() {
            report.add(subject, case.name, metric, value);
        }
    }
    report.print();
    ExitCode::SUCCESS
}
