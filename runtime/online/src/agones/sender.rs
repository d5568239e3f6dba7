//! The thread that sends health pings and empties the outbox.

use std::time::{Duration, Instant};

use super::outbox::Retry;
use super::shared::Shared;
use super::sidecar::{Call, Sidecar};

pub(super) fn run(shared: &Shared, sidecar: &Sidecar, health_interval: Duration) {
    let mut health = Retry::default();
    let mut health_due = Instant::now();
    let mut inner = shared.lock();
    // Pings and other calls take turns, so that neither can starve the other.
    while !inner.is_stopped {
        if Instant::now() >= health_due {
            health_due = Instant::now() + health_interval;
            if std::mem::take(&mut inner.has_ticked) {
                drop(inner);
                let outcome = sidecar.send(&Call::Health);
                inner = shared.lock();
                match outcome {
                    Ok(()) => health = Retry::default(),
                    Err(error) => inner.report(health.fail(error)),
                }
            }
        }
        if inner.is_stopped {
            return;
        }
        match inner.outbox.next(Instant::now()) {
            Ok(call) => {
                drop(inner);
                let outcome = sidecar.send(&call);
                inner = shared.lock();
                let news = inner.outbox.finish(&call, outcome, Instant::now());
                inner.report(news);
                shared.notify();
            }
            Err(due) => {
                let due = due.map_or(health_due, |due| due.min(health_due));
                inner = shared.wait(inner, due.saturating_duration_since(Instant::now()));
            }
        }
    }
}
