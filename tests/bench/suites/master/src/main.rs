//! One master's CPU time, memory and page latency with many registered servers. It needs Linux.

mod hosts;
mod master;

use std::collections::BTreeSet;
use std::process::ExitCode;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};

use bench_report::Report;
use nix::sys::resource::{Resource, getrlimit, setrlimit};
use sendtable::Ticker;
use serde_json::Value;

use crate::master::Master;

type Result<T> = std::result::Result<T, Box<dyn std::error::Error + Send + Sync>>;

const USAGE: &str = "master [--servers N] [--seconds N] [--json]";
const PAGES_PER_SECOND: u32 = 100;
const PAGE_SERVERS: usize = 100;

fn main() -> ExitCode {
    if std::env::var_os(master::ROLE).is_some() {
        return sendtable_online::master::main();
    }
    if let Err(error) = run() {
        eprintln!("error: {error}\nusage: {USAGE}");
        return ExitCode::FAILURE;
    }
    ExitCode::SUCCESS
}

fn run() -> Result<()> {
    let mut args = pico_args::Arguments::from_env();
    let servers = args.opt_value_from_str("--servers")?.unwrap_or(10_000);
    let length = Duration::from_secs(args.opt_value_from_str("--seconds")?.unwrap_or(30));
    if let Some(arg) = args.finish().iter().find(|arg| *arg != "--json") {
        return Err(format!("unexpected argument {arg:?}").into());
    }
    if servers < 2 * PAGE_SERVERS || length.is_zero() {
        return Err("--servers must be at least 200, and --seconds above zero".into());
    }
    // Each host has a socket, and the usual soft limit is 1,024 files.
    let (_, hard) = getrlimit(Resource::RLIMIT_NOFILE)?;
    setrlimit(Resource::RLIMIT_NOFILE, hard, hard)?;

    let (master, is_over) = (Master::start(servers)?, AtomicBool::new(false));
    std::thread::scope(|scope| {
        let hosts = scope.spawn(|| hosts::run(master.udp, servers, &is_over));
        let report = measure(&master, servers, length, || hosts.is_finished());
        is_over.store(true, Ordering::Relaxed);
        hosts.join().expect("the hosts do not panic")?;
        report.map(|report| report.print())
    })
}

fn measure(
    master: &Master,
    servers: usize,
    length: Duration,
    have_hosts_failed: impl Fn() -> bool,
) -> Result<Report> {
    let deadline = Instant::now() + Duration::from_secs(300);
    while master.metric("servers")? < servers {
        if have_hosts_failed() || Instant::now() > deadline {
            return Err("not all servers have registered".into());
        }
        std::thread::sleep(Duration::from_millis(200));
    }
    eprintln!("{servers} servers have registered, for {:.1?} of CPU time", master.cpu_time()?);
    let codes = read_all(master, servers)?;
    let registrations = master.metric("registrations_total")?;

    let mut report = Report::default();
    for case in ["no pages", "pages", "filtered pages"] {
        let (start, cpu_before) = (Instant::now(), master.cpu_time()?);
        let (mut ticker, mut latencies) = (Ticker::new(PAGES_PER_SECOND), Vec::new());
        while start.elapsed() < length {
            ticker.wait();
            let after = &codes[fastrand::usize(..servers - PAGE_SERVERS)];
            let (target, expected) = match case {
                "pages" => (format!("/servers?game=Game&free=1&after={after}"), PAGE_SERVERS),
                "filtered pages" => {
                    let count = servers.div_ceil(hosts::RARITY);
                    ("/servers?game=Game&map=rare".to_owned(), count)
                }
                _ => continue,
            };
            let asked_at = Instant::now();
            let body = master.get(&target)?;
            latencies.push(asked_at.elapsed().as_secs_f64() * 1e3);
            if body.matches("\"code\":").count() != expected {
                return Err(format!("{target} does not have {expected} servers").into());
            }
        }
        let (cpu, seconds) = (master.cpu_time()? - cpu_before, start.elapsed().as_secs_f64());
        let mut add = |metric, value| report.add("sendtable-master", case, metric, value);
        add("servers", master.metric("servers")? as f64);
        add("sessions_lost", (master.metric("registrations_total")? - registrations) as f64);
        add("cpu_percent", 100.0 * cpu.as_secs_f64() / seconds);
        add("peak_memory_mb", master.peak_resident_bytes()? / 1e6);
        add("pages_per_s", latencies.len() as f64 / seconds);
        latencies.sort_by(f64::total_cmp);
        for (metric, percent) in [("page_p50_ms", 50), ("page_p99_ms", 99)] {
            latencies.get(latencies.len() * percent / 100).inspect(|&&value| add(metric, value));
        }
    }
    read_all(master, servers)?;
    Ok(report)
}

/// Pages through the list, which must have every server once, and returns the codes in order.
fn read_all(master: &Master, servers: usize) -> Result<Vec<String>> {
    let (mut codes, mut addresses) = (Vec::new(), BTreeSet::new());
    let mut target = Some("/servers?limit=500".to_owned());
    while let Some(body) = target.map(|target| master.get(&target)) {
        let page: Value = serde_json::from_str(&body?)?;
        for server in page["servers"].as_array().into_iter().flatten() {
            codes.extend(server["code"].as_str().map(str::to_owned));
            addresses.insert(server["address"].to_string());
        }
        target = page["next"].as_str().map(|next| format!("/servers?limit=500&after={next}"));
    }
    if (codes.len(), addresses.len()) != (servers, servers) {
        return Err(format!("the list has {} servers, not {servers}", codes.len()).into());
    }
    Ok(codes)
}
