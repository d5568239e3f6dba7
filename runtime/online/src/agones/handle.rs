//! The game's side.

use std::sync::Arc;
use std::sync::atomic::{AtomicBool, Ordering};
use std::time::{Duration, Instant};
use std::{fmt, io, thread};

use super::shared::Shared;
use super::sidecar::{Call, Sidecar, unreachable};
use super::{Config, Error, GameServer, State, sender, watcher};

/// A server's link to its Agones sidecar. Requests are queued, and repeated until the sidecar takes
/// them. Dropping it ends the health pings.
pub struct Agones {
    config: Config,
    shared: Arc<Shared>,
    has_sigterm: Arc<AtomicBool>,
    draining_since: Option<Instant>,
    /// As of the last tick.
    players: Option<usize>,
}

/// What [`Agones::poll_event`] gives.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum Event {
    /// The server has been allocated, or allocated again. The labels and annotations say for what.
    Allocated(GameServer),
    /// The server must end: admit nobody new, and go on until [`Agones::is_drained`]. It comes once.
    Draining,
    /// A request failed, which is usual while the sidecar starts. It is tried again, unless it is a
    /// label or an annotation that the sidecar calls invalid. A repeat of the failure is not reported.
    Failed(Error),
}

impl Agones {
    /// Starts the threads. The sidecar need not be up yet.
    pub fn start(config: Config) -> Result<Self, Error> {
        config.check()?;
        let agones = Self {
            config,
            shared: Arc::default(),
            has_sigterm: Arc::default(),
            draining_since: None,
            players: None,
        };
        agones.spawn().map_err(|error| Error::System(error.to_string()))?;
        Ok(agones)
    }

    fn spawn(&self) -> io::Result<()> {
        let named = |name: &str| thread::Builder::new().name(name.to_owned());
        let parts = || (Arc::clone(&self.shared), Sidecar::new(&self.config));
        let ((shared, sidecar), interval) = (parts(), self.config.health_interval);
        named("agones-send").spawn(move || sender::run(&shared, &sidecar, interval))?;
        let (shared, sidecar) = parts();
        named("agones-watch").spawn(move || watcher::run(&shared, &sidecar))?;
        if self.config.drains_on_sigterm {
            let flag = Arc::clone(&self.has_sigterm);
            signal_hook::flag::register(signal_hook::consts::SIGTERM, flag)?;
        }
        Ok(())
    }

    /// Offers the server for allocation, once the labels and annotations set so far have arrived.
    /// After a match it offers the server again. It does nothing while draining.
    pub fn ready(&mut self) {
        if !self.is_draining() {
            self.send(Call::Ready);
        }
    }

    /// Marks the server as allocated, so that Agones spares it. This is for players who came
    /// without a matchmaker, as from a server list.
    pub fn allocate(&mut self) {
        self.send(Call::Allocate);
    }

    /// Sets the label `agones.dev/sdk-KEY`, by which allocations can select servers.
    pub fn set_label(&mut self, key: &str, value: &str) {
        self.send(Call::Label { key: key.to_owned(), value: value.to_owned() });
    }

    /// Sets the annotation `agones.dev/sdk-KEY`, which comes back with an allocation.
    pub fn set_annotation(&mut self, key: &str, value: &str) {
        self.send(Call::Annotation { key: key.to_owned(), value: value.to_owned() });
    }

    /// Call this in every tick. A health ping goes out only if there has been a tick since the last
    /// one, so Agones replaces a server whose loop hangs.
    pub fn tick(&mut self, players: usize) {
        if self.players.replace(players) != Some(players)
            && let Some(name) = self.config.player_counter.clone()
        {
            self.send(Call::Counter { name, count: players });
        }
        let state = {
            let mut inner = self.shared.lock();
            inner.has_ticked = true;
            inner.game_server.as_ref().map(|game_server| game_server.state)
        };
        let is_ending = matches!(state, Some(State::Shutdown | State::Unhealthy));
        if is_ending || self.has_sigterm.load(Ordering::Relaxed) {
            self.drain();
        }
    }

    /// The next event. At most 256 wait.
    pub fn poll_event(&mut self) -> Option<Event> {
        self.shared.lock().events.pop_front()
    }

    /// What the sidecar last reported, or `None` if it has not been reached yet.
    pub fn game_server(&self) -> Option<GameServer> {
        self.shared.lock().game_server.clone()
    }

    /// Starts draining. A tick does so after SIGTERM, and when Agones has shut the server down or
    /// found it unhealthy.
    pub fn drain(&mut self) {
        if !self.is_draining() {
            self.draining_since = Some(Instant::now());
            self.shared.lock().emit(Event::Draining);
        }
    }

    /// Whether new players should be refused.
    pub fn is_draining(&self) -> bool {
        self.draining_since.is_some()
    }

    /// Whether the server is draining, and either had no players in the last tick or has waited
    /// for the [drain timeout](Config::drain_timeout).
    pub fn is_drained(&self) -> bool {
        self.draining_since.is_some_and(|start| {
            self.players.unwrap_or(0) == 0 || start.elapsed() >= self.config.drain_timeout
        })
    }

    /// Asks Agones to delete the server, and waits at most `timeout` for the sidecar to take that.
    /// Call it after the last frame, and then exit.
    pub fn shutdown(self, timeout: Duration) -> Result<(), Error> {
        self.send(Call::Shutdown);
        let inner = self.shared.wait_until(timeout, |inner| inner.outbox.is_empty());
        if inner.outbox.is_empty() {
            return Ok(());
        }
        let timed_out = || unreachable(&Call::Shutdown.path(), "timed out");
        Err(inner.outbox.last_error().unwrap_or_else(timed_out))
    }

    fn send(&self, call: Call) {
        self.shared.lock().outbox.push(call, Instant::now());
        self.shared.notify();
    }
}

impl Drop for Agones {
    fn drop(&mut self) {
        self.shared.lock().is_stopped = true;
        self.shared.notify();
    }
}

impl fmt::Debug for Agones {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Agones")
            .field("config", &self.config)
            .field("is_draining", &self.is_draining())
            .field("players", &self.players)
            .finish_non_exhaustive()
    }
}
