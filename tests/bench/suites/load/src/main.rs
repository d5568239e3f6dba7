//! A server's CPU time under many encrypted clients on loopback sockets. It needs Linux.

mod game;
mod ours;
mod renet;
mod run;

use std::error::Error;
use std::process::ExitCode;
use std::time::Duration;

use bench_report::Report;
use nix::sys::resource::{Resource, getrlimit, setrlimit};

use crate::run::{Outcome, run};

const USAGE: &str = "load [--clients N] [--seconds N] [--only SUBJECT] [--no-search] [--json]";

/// The search for the largest count stops at this share of the full count.
const SEARCH_STEPS: usize = 20;
const PROBE: Duration = Duration::from_secs(5);

type Subject = (&'static str, fn(usize, Duration) -> Outcome);

const SUBJECTS: [Subject; 2] =
    [("sendtable", run::<ours::Sendtable>), ("renet", run::<renet::Renet>)];

struct Options {
    clients: usize,
    length: Duration,
    subjects: Vec<Subject>,
    searches: bool,
}

impl Options {
    fn parse() -> Result<Self, Box<dyn Error>> {
        let mut args = pico_args::Arguments::from_env();
        let only: Option<String> = args.opt_value_from_str("--only")?;
        let is_chosen = |(name, _): &Subject| only.as_ref().is_none_or(|only| only == name);
        let options = Self {
            clients: args.opt_value_from_str("--clients")?.unwrap_or(1000),
            length: Duration::from_secs(args.opt_value_from_str("--seconds")?.unwrap_or(60)),
            subjects: SUBJECTS.into_iter().filter(is_chosen).collect(),
            searches: !args.contains("--no-search"),
        };
        if let Some(arg) = args.finish().iter().find(|arg| *arg != "--json") {
            Err(format!("unexpected argument {arg:?}").into())
        } else if options.subjects.is_empty() {
            Err("the subjects are sendtable and renet".into())
        } else if options.clients == 0 || options.length.is_zero() {
            Err("--clients and --seconds must be above zero".into())
        } else if options.clients > renet::MAX_CLIENTS && only.as_deref() != Some("sendtable") {
            Err("renetcode serves at most 1,024 clients; add --only sendtable".into())
        } else {
            Ok(options)
        }
    }

    fn run_each(&self, clients: usize, length: Duration) -> Vec<Outcome> {
        self.subjects.iter().map(|&subject| run_one(subject, clients, length)).collect()
    }

    /// Bisects with short runs, then steps down until every subject sustains a whole run.
    fn largest_sustained(&self) -> Option<(usize, Vec<Outcome>)> {
        let counts = (1..SEARCH_STEPS).map(|step| (self.clients * step).div_ceil(SEARCH_STEPS));
        let counts: Vec<_> = counts.collect();
        let holds = |&clients: &usize| {
            let mut subjects = self.subjects.iter().rev();
            subjects.all(|&it| run_one(it, clients, PROBE.min(self.length)).is_sustained())
        };
        counts[..counts.partition_point(holds)]
            .iter()
            .rev()
            .map(|&clients| (clients, self.run_each(clients, self.length)))
            .find(|(_, outcomes)| outcomes.iter().all(Outcome::is_sustained))
    }

    fn record(&self, report: &mut Report, case: &str, clients: usize, outcomes: &[Outcome]) {
        for ((subject, _), outcome) in self.subjects.iter().zip(outcomes) {
            let mut add = |metric, value| report.add(subject, case, metric, value);
            add("clients", clients as f64);
            add("cpu_percent", 100.0 * outcome.server.cpu_share());
            add("kernel_percent", 100.0 * outcome.server.kernel_share);
            add("tick_p99_ms", outcome.server.tick_p99_ms);
            add("ticks_per_s", outcome.server.ticks_per_second);
            add("reliable_lost", outcome.actions_lost as f64);
            add("unreliable_lost_percent", 100.0 * outcome.states_lost_share);
            add("disconnects", outcome.disconnects as f64);
        }
    }
}

fn run_one((name, run): Subject, clients: usize, length: Duration) -> Outcome {
    let outcome = run(clients, length);
    let [server, crowd] = [outcome.server, outcome.clients].map(|side| {
        format!("{:.0}% of a core at {:.1} Hz", 100.0 * side.cpu_share(), side.ticks_per_second)
    });
    let verdict = if outcome.is_sustained() { "sustained" } else { "not sustained" };
    eprintln!("{name}, {clients} clients, {length:?}: {verdict}; server {server}, clients {crowd}");
    outcome
}

/// Each client has a socket, and the usual soft limit is 1,024 files.
fn raise_file_limit() -> nix::Result<()> {
    let (_, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, hard, hard)
}

fn main() -> ExitCode {
    let options = match Options::parse() {
        Ok(options) => options,
        Err(error) => {
            eprintln!("error: {error}\nusage: {USAGE}");
            return ExitCode::from(2);
        }
    };
    raise_file_limit().expect("a process may raise its soft limit");
    let mut report = Report::default();
    let full = options.run_each(options.clients, options.length);
    options.record(&mut report, "full", options.clients, &full);
    if full.iter().all(Outcome::is_sustained) {
        options.record(&mut report, "sustained", options.clients, &full);
    } else if options.searches {
        match options.largest_sustained() {
            Some((clients, runs)) => options.record(&mut report, "sustained", clients, &runs),
            None => eprintln!("no count was sustained: is the machine busy?"),
        }
    }
    report.print();
    ExitCode::SUCCESS
}
