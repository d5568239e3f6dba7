//! A game on a grid of links: alone, with more entities than fit, and beside a download.
//!
//! `links [--cases] [--json] [WORD...]`. Only rows and links whose names together hold every word
//! are run, and `--cases` prints each link instead of each group's medians.

mod crowd;
mod grid;
mod play;

use bench_network::enet::Enet;
use bench_network::kcp::Kcp;
use bench_network::ours::Sendtable;
use bench_network::quinn::{Controller, Quinn};
use bench_network::renet::Renet;
use bench_network::{ACTION_BYTES, Subject};
use bench_report::Report;

use self::crowd::Crowd;
use self::grid::Case;
use self::play::{Load, Outcome, Service, play};

/// A link meets the target if a load adds no more than this and two packets' time to the delay,
/// and takes this much of it.
const MOST_ADDED_MS: f64 = 100.0;
const PACKET_BITS: f64 = 1200.0 * 8.0;
const LEAST_SHARE: f64 = 0.7;

/// How much of a download is offered ahead of its reader. ENet queues a game's messages behind all
/// that it has taken, so it is offered only its largest window.
const AHEAD_BYTES: usize = 16 << 20;
const ENET_AHEAD_BYTES: usize = 64 << 10;

/// One link without and with a load.
struct Comparison<'a> {
    case: &'a Case,
    alone: Outcome,
    loaded: Outcome,
}

impl Comparison<'_> {
    /// Infinite if messages never arrived under the load, whatever happened without it.
    fn added_ms(&self) -> f64 {
        if self.loaded.delay_ms.is_infinite() {
            return f64::INFINITY;
        }
        self.loaded.delay_ms - self.alone.delay_ms
    }

    fn meets_target(&self) -> bool {
        let most = MOST_ADDED_MS + 2.0 * PACKET_BITS / self.case.after.kbit as f64;
        self.added_ms() <= most && self.loaded.share >= LEAST_SHARE
    }
}

struct Bench {
    cases: Vec<Case>,
    words: Vec<String>,
    shows_cases: bool,
    report: Report,
}

impl Bench {
    /// `run` gives a link's outcomes without and with the load, from a seed.
    fn row(&mut self, row: &str, run: impl Fn(&Case, u32) -> [Outcome; 2]) {
        let mut comparisons = Vec::new();
        for (case, seed) in self.cases.iter().zip(0..) {
            let name = format!("{row}, {}", case.name);
            if self.words.iter().all(|word| name.contains(word)) {
                let [alone, loaded] = run(case, seed);
                comparisons.push(Comparison { case, alone, loaded });
            }
        }
        let label = |each: &Comparison<'_>| match self.shows_cases {
            true => each.case.name.clone(),
            false => each.case.group.clone(),
        };
        comparisons
            .sort_by_key(|each| self.cases.iter().position(|it| it.group == each.case.group));
        for group in comparisons.chunk_by(|a, b| label(a) == label(b)) {
            let median = |figure: fn(&Comparison<'_>) -> f64| {
                let mut figures = Vec::from_iter(group.iter().map(figure));
                figures.sort_by(f64::total_cmp);
                figures[figures.len() / 2]
            };
            let met = group.iter().filter(|each| each.meets_target()).count();
            let mut add = |metric, value| self.report.add(&label(&group[0]), row, metric, value);
            add("on_target", met as f64);
            add("links", group.len() as f64);
            add("alone_p99_ms", median(|each| each.alone.delay_ms));
            add("added_p99_ms", median(|each| each.added_ms()));
            add("age_p99_ms", median(|each| each.loaded.age_ms));
            add("link_percent", median(|each| 100.0 * each.loaded.share));
            add("overflow_percent", median(|each| 100.0 * each.loaded.overflow));
        }
    }

    fn download(
        &mut self,
        library: &str,
        subject: &impl Subject,
        service: Service,
        ahead_bytes: usize,
    ) {
        self.row(&format!("{library} download"), |case, seed| {
            [Load::None, Load::Download { ahead_bytes }]
                .map(|load| play(subject, service, case, load, seed))
        });
    }
}

fn main() {
    let (flags, words): (Vec<_>, _) = std::env::args().skip(1).partition(|it| it.starts_with("--"));
    let shows_cases = flags.iter().any(|flag| flag == "--cases");
    let mut bench = Bench { cases: grid::cases(), words, shows_cases, report: Report::default() };

    bench.row("sendtable entities", |case, seed| {
        let crowd = Crowd::beyond(1000 * case.before.kbit.max(case.after.kbit));
        [Crowd::NEAR_IDLE, crowd].map(|crowd| play(&crowd, Service::Ticks, case, Load::None, seed))
    });
    let ours = Sendtable { is_encrypted: true };
    bench.download("sendtable", &ours, Service::Deadlines, AHEAD_BYTES);

    let cubic = Quinn::new(ACTION_BYTES);
    let bbr = Quinn { controller: Controller::Bbr, ..cubic };
    let enet = Enet { throttles: false, ..Enet::DEFAULT };
    let kcp = Kcp { controls_bulk_congestion: true, ..Kcp::FAST };
    bench.download("quinn Cubic", &cubic, Service::Deadlines, AHEAD_BYTES);
    bench.download("quinn BBR", &bbr, Service::Deadlines, AHEAD_BYTES);
    bench.download("renet", &Renet::DEFAULT, Service::Ticks, AHEAD_BYTES);
    bench.download("ENet", &enet, Service::Ticks, ENET_AHEAD_BYTES);
    bench.download("KCP", &kcp, Service::Deadlines, AHEAD_BYTES);
    bench.report.print();
}
