//! What `/metrics` and `/healthz` report.

use std::sync::atomic::{AtomicU64, Ordering};
use std::time::Duration;

use sendtable::Time;

/// A hub that has not finished a tick for this long is stuck.
const STALL: Duration = Duration::from_secs(5);

#[derive(Default)]
pub struct Metric(AtomicU64);

impl Metric {
    pub fn count(&self) {
        self.0.fetch_add(1, Ordering::Relaxed);
    }

    pub fn set(&self, value: usize) {
        self.0.store(value as u64, Ordering::Relaxed);
    }

    pub fn get(&self) -> u64 {
        self.0.load(Ordering::Relaxed)
    }
}

#[derive(Default)]
pub struct Metrics {
    pub servers: Metric,
    pub hosts: Metric,
    pub sessions: Metric,
    pub store_up: Metric,
    pub registrations: Metric,
    pub introductions: Metric,
    pub relayed: Metric,
    pub pages: Metric,
    pub valve_replies: Metric,
    pub refusals: Metric,
    pub limited: Metric,
    pub store_dropped: Metric,
    /// Nanoseconds on the ticker's clock. Zero before the first tick and after the last.
    ticked_at: AtomicU64,
}

impl Metrics {
    pub fn set_ticked(&self, at: Option<Time>) {
        self.ticked_at.store(at.map_or(0, Time::as_nanos), Ordering::Relaxed);
    }

    /// The store has no part in this: without it, an instance still serves its own hosts.
    pub fn is_healthy(&self, now: Time) -> bool {
        let ticked_at = self.ticked_at.load(Ordering::Relaxed);
        ticked_at != 0 && now - Time::from_nanos(ticked_at) < STALL
    }

    /// Prometheus's text format.
    pub fn render(&self) -> String {
        let all = [
            ("servers", &self.servers, "Registered servers on all instances, listed or not."),
            ("hosts", &self.hosts, "Servers registered with this instance."),
            ("sessions", &self.sessions, "Sessions of hosts and players."),
            ("store_up", &self.store_up, "1 while this instance is subscribed to the store."),
            ("registrations_total", &self.registrations, "Sessions that have registered."),
            ("introductions_total", &self.introductions, "Joins passed on to a host."),
            ("relayed_total", &self.relayed, "Joins that have opened a port on the relay."),
            ("pages_total", &self.pages, "Pages of the list, over HTTP or a session."),
            ("valve_replies_total", &self.valve_replies, "Replies to Valve's query."),
            ("refusals_total", &self.refusals, "Sessions refused, or ended with a refusal."),
            ("limited_total", &self.limited, "HTTP and Valve requests over a limit."),
            ("store_dropped_total", &self.store_dropped, "Messages that the store did not get."),
        ];
        let render = |(name, metric, help): (&str, &Metric, &str)| {
            let kind = if name.ends_with("_total") { "counter" } else { "gauge" };
            let (name, value) = (format!("sendtable_master_{name}"), metric.get());
            format!("# HELP {name} {help}\n# TYPE {name} {kind}\n{name} {value}\n")
        };
        all.map(render).concat()
    }
}
