//! What the game and the two threads share. Its lock is never held across IO.

use std::collections::VecDeque;
use std::sync::{Condvar, Mutex, MutexGuard, PoisonError};
use std::time::Duration;

use super::outbox::Outbox;
use super::{Error, Event, GameServer};

const MAX_EVENTS: usize = 256;

#[derive(Default)]
pub(super) struct Shared {
    inner: Mutex<Inner>,
    changed: Condvar,
}

#[derive(Default)]
pub(super) struct Inner {
    pub(super) outbox: Outbox,
    pub(super) events: VecDeque<Event>,
    pub(super) game_server: Option<GameServer>,
    /// Whether the game has ticked since the last health ping.
    pub(super) has_ticked: bool,
    pub(super) is_stopped: bool,
}

impl Shared {
    pub(super) fn lock(&self) -> MutexGuard<'_, Inner> {
        self.inner.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub(super) fn notify(&self) {
        self.changed.notify_all();
    }

    /// Waits for a `notify`, at most for `timeout`.
    pub(super) fn wait<'a>(
        &self,
        inner: MutexGuard<'a, Inner>,
        timeout: Duration,
    ) -> MutexGuard<'a, Inner> {
        self.changed.wait_timeout(inner, timeout).unwrap_or_else(PoisonError::into_inner).0
    }

    pub(super) fn wait_until(
        &self,
        timeout: Duration,
        is_over: impl Fn(&Inner) -> bool,
    ) -> MutexGuard<'_, Inner> {
        let waited = self.changed.wait_timeout_while(self.lock(), timeout, |inner| !is_over(inner));
        waited.unwrap_or_else(PoisonError::into_inner).0
    }
}

impl Inner {
    /// If the game does not poll, the oldest failure makes room, or else the oldest event.
    pub(super) fn emit(&mut self, event: Event) {
        self.events.push_back(event);
        if self.events.len() > MAX_EVENTS {
            let failure = self.events.iter().position(|event| matches!(event, Event::Failed(_)));
            self.events.remove(failure.unwrap_or(0));
        }
    }

    pub(super) fn report(&mut self, error: Option<Error>) {
        if let Some(error) = error {
            self.emit(Event::Failed(error));
        }
    }
}
