//! What a server spends to replicate a world to many clients.

mod game;
mod ours;
mod replicon;
mod script;

mod world {
    sendtable::include_protocol!("world");
}

use std::error::Error;
use std::process::ExitCode;

use bench_report::{Report, choose};
use bench_traces::Trace;

use crate::game::{Game, Subject};
use crate::script::{Case, Frames, Pace, Script};

const USAGE: &str = "world [--ticks N] [--only SUBJECT].. [--case CASE].. [--json]";

/// All games take turns of this many ticks, so that they meet the same noise.
const TURN_TICKS: usize = 20;

const BASE: Case =
    Case { name: "base", clients: 64, entities: 1000, still: 0, pace: Pace::SnapshotATick };
const CASES: [Case; 5] = [
    BASE,
    Case { name: "entities10", entities: 10 * BASE.entities, ..BASE },
    Case { name: "clients10", clients: 10 * BASE.clients, ..BASE },
    Case { name: "still", still: 10_000, ..BASE },
    Case { name: "true_speed", pace: Pace::Recorded, ..BASE },
];

type Entrant = (&'static str, fn(Script) -> Box<dyn Subject>);

const SUBJECTS: [Entrant; 4] = [
    ("sendtable", ours::Sendtable::plain),
    ("sendtable_trained", ours::Sendtable::trained),
    ("bevy_replicon", replicon::Replicon::whole),
    ("bevy_replicon_split", replicon::Replicon::split),
];

struct Options {
    ticks: usize,
    subjects: Vec<Entrant>,
    cases: Vec<Case>,
}

impl Options {
    fn parse() -> Result<Self, Box<dyn Error>> {
        let mut args = pico_args::Arguments::from_env();
        let options = Self {
            ticks: args.opt_value_from_str("--ticks")?.unwrap_or(120),
            subjects: choose(&SUBJECTS, |subject| subject.0, args.values_from_str("--only")?)?,
            cases: choose(&CASES, |case| case.name, args.values_from_str("--case")?)?,
        };
        if let Some(arg) = args.finish().iter().find(|arg| *arg != "--json") {
            Err(format!("unexpected argument {arg:?}").into())
        } else if options.ticks == 0 {
            Err("--ticks must be above zero".into())
        } else {
            Ok(options)
        }
    }
}

fn main() -> ExitCode {
    let options = match Options::parse() {
        Ok(options) => options,
        Err(error) => {
            eprintln!("error: {error}\nusage: {USAGE}");
            return ExitCode::from(2);
        }
    };
    let trace = Trace::hl2dm();
    let script =
        |&case: &Case| Script { case, frames: Box::leak(Box::new(Frames::new(&trace, case.pace))) };
    let scripts: Vec<_> = options.cases.iter().map(script).collect();
    let mut games = Vec::new();
    for &(subject, start) in &options.subjects {
        for &script in &scripts {
            eprintln!("warming up {subject}, {}", script.case.name);
            games.push((subject, script.case.name, Game::start(start(script), script)));
        }
    }
    for done in (0..options.ticks).step_by(TURN_TICKS) {
        for (.., game) in &mut games {
            (done..options.ticks).take(TURN_TICKS).for_each(|_| game.play());
        }
    }
    let mut report = Report::default();
    for (subject, case, game) in games {
        for (metric, value) in game.finish() {
            report.add(subject, case, metric, value);
        }
    }
    report.print();
    ExitCode::SUCCESS
}
