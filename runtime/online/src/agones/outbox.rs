//! What the sidecar has yet to be told, and when to try again. It does no IO.

use std::time::{Duration, Instant};

use super::Error;
use super::sidecar::Call;

const FIRST_RETRY: Duration = Duration::from_millis(50);
const SLOWEST_RETRY: Duration = Duration::from_secs(1);

/// The failures in a row of one request.
#[derive(Default)]
pub(super) struct Retry {
    pub(super) delay: Duration,
    pub(super) last_error: Option<Error>,
}

impl Retry {
    /// Doubles the delay. Gives the error back unless it is the same as the last.
    pub(super) fn fail(&mut self, error: Error) -> Option<Error> {
        self.delay = (2 * self.delay).clamp(FIRST_RETRY, SLOWEST_RETRY);
        (self.last_error.replace(error.clone()).as_ref() != Some(&error)).then_some(error)
    }
}

/// Holds the newest call for each thing that can be set, so an outage does not make it grow.
#[derive(Default)]
pub(super) struct Outbox(Vec<Entry>);

struct Entry {
    call: Call,
    due: Instant,
    is_tried: bool,
    retry: Retry,
}

impl Outbox {
    pub(super) fn push(&mut self, call: Call, now: Instant) {
        if call == Call::Shutdown {
            self.0.clear();
        }
        // A change of state goes to the back, behind the metadata that was set before it.
        self.0.retain(|entry| !(is_state(&call) && is_state(&entry.call) && entry.call != call));
        match self.0.iter_mut().find(|entry| sets_the_same(&entry.call, &call)) {
            Some(entry) => entry.call = call,
            None => self.0.push(Entry { call, due: now, is_tried: false, retry: Retry::default() }),
        }
    }

    /// The call to make now, or else when there will be one.
    pub(super) fn next(&mut self, now: Instant) -> Result<Call, Option<Instant>> {
        // Whoever allocates this server must find its metadata there.
        let mut follows_metadata = false;
        let free = self.0.iter_mut().filter(|entry| {
            follows_metadata |= is_metadata(&entry.call);
            !(follows_metadata && entry.call == Call::Ready)
        });
        let entry = free.min_by_key(|entry| entry.due).ok_or(None)?;
        if entry.due > now {
            return Err(Some(entry.due));
        }
        entry.is_tried = true;
        Ok(entry.call.clone())
    }

    /// Takes the outcome of a call from `next`, and gives an error that the game has yet to hear of.
    pub(super) fn finish(
        &mut self,
        call: &Call,
        outcome: Result<(), Error>,
        now: Instant,
    ) -> Option<Error> {
        let index = self.0.iter().position(|entry| sets_the_same(&entry.call, call))?;
        match outcome {
            // Invalid metadata never becomes valid, and would hold `Ready` back for ever.
            Err(error) if !(is_metadata(call) && is_invalid(&error)) => {
                let entry = &mut self.0[index];
                let news = entry.retry.fail(error);
                entry.due = now + entry.retry.delay;
                news
            }
            outcome => {
                let entry = &mut self.0[index];
                if entry.call == *call {
                    self.0.remove(index);
                } else {
                    // The game has set a newer value meanwhile.
                    (entry.due, entry.retry) = (now, Retry::default());
                }
                outcome.err()
            }
        }
    }

    /// A `Ready` whose answer was lost has worked if the server is now allocated. Repeating it
    /// would offer the server to a second match.
    pub(super) fn note_allocation(&mut self) {
        self.0.retain(|entry| !(entry.call == Call::Ready && entry.is_tried));
    }

    pub(super) fn is_empty(&self) -> bool {
        self.0.is_empty()
    }

    pub(super) fn last_error(&self) -> Option<Error> {
        self.0.iter().find_map(|entry| entry.retry.last_error.clone())
    }
}

fn is_state(call: &Call) -> bool {
    matches!(call, Call::Ready | Call::Allocate | Call::Shutdown)
}

fn is_metadata(call: &Call) -> bool {
    matches!(call, Call::Label { .. } | Call::Annotation { .. })
}

fn is_invalid(error: &Error) -> bool {
    matches!(error, Error::Refused { status: 400, .. })
}

fn sets_the_same(a: &Call, b: &Call) -> bool {
    match (a, b) {
        (Call::Label { key: a, .. }, Call::Label { key: b, .. })
        | (Call::Annotation { key: a, .. }, Call::Annotation { key: b, .. })
        | (Call::Counter { name: a, .. }, Call::Counter { name: b, .. }) => a == b,
        _ => a == b,
    }
}
