//! Where the sidecar is, and how often it hears from us.

use std::time::Duration;

use super::Error;

/// The settings of [`Agones`](super::Agones).
#[derive(Clone, Debug)]
#[must_use]
pub struct Config {
    pub(super) port: u16,
    pub(super) health_interval: Duration,
    pub(super) request_timeout: Duration,
    pub(super) drain_timeout: Duration,
    pub(super) player_counter: Option<String>,
    pub(super) drains_on_sigterm: bool,
}

impl Config {
    /// For the sidecar whose port Agones has put in `AGONES_SDK_HTTP_PORT`.
    pub fn from_env() -> Result<Self, Error> {
        let port = std::env::var_os("AGONES_SDK_HTTP_PORT").ok_or(Error::NotInAgones)?;
        let port = port.to_str().and_then(|port| port.trim().parse().ok());
        port.filter(|&port| port != 0)
            .map(Self::new)
            .ok_or(Error::Config("AGONES_SDK_HTTP_PORT must be a port from 1 to 65535"))
    }

    /// For a sidecar at this port of 127.0.0.1.
    pub fn new(port: u16) -> Self {
        Self {
            port,
            health_interval: Duration::from_secs(1),
            request_timeout: Duration::from_secs(2),
            drain_timeout: Duration::from_secs(20),
            player_counter: Some("players".to_owned()),
            drains_on_sigterm: true,
        }
    }

    /// The time between health pings. The default is 1 s. With the request timeout, it must stay
    /// below the `periodSeconds` of the game server's spec.
    pub fn health_interval(self, health_interval: Duration) -> Self {
        Self { health_interval, ..self }
    }

    /// How long the sidecar may take to answer. The default is 2 s.
    pub fn request_timeout(self, request_timeout: Duration) -> Self {
        Self { request_timeout, ..self }
    }

    /// How long a draining server waits for its players to leave. The default is 20 s, which leaves
    /// time for goodbyes within Kubernetes' default `terminationGracePeriodSeconds` of 30.
    pub fn drain_timeout(self, drain_timeout: Duration) -> Self {
        Self { drain_timeout, ..self }
    }

    /// The counter that holds the number of players, which the game server's spec must declare. The
    /// default is `players`. With `None` the number is not reported.
    pub fn player_counter(self, name: Option<&str>) -> Self {
        Self { player_counter: name.map(str::to_owned), ..self }
    }

    /// Whether SIGTERM starts draining, which is the default. The signal then no longer ends the
    /// process. A game with a handler of its own turns this off, and calls
    /// [`drain`](super::Agones::drain).
    pub fn drain_on_sigterm(self, drains_on_sigterm: bool) -> Self {
        Self { drains_on_sigterm, ..self }
    }

    pub(super) fn check(&self) -> Result<(), Error> {
        let check = |holds: bool, rule| if holds { Ok(()) } else { Err(Error::Config(rule)) };
        let is_sane = |time: Duration| !time.is_zero() && time <= Duration::from_secs(3600);
        check(is_sane(self.health_interval), "health_interval must be above 0 and at most 1 h")?;
        check(is_sane(self.request_timeout), "request_timeout must be above 0 and at most 1 h")?;
        // The name becomes part of a URL.
        let is_name = |name: &str| {
            name.starts_with(|c: char| c.is_ascii_alphanumeric())
                && name.chars().all(|c| c.is_ascii_alphanumeric() || "-_.".contains(c))
        };
        check(
            self.player_counter.as_deref().is_none_or(is_name),
            "player_counter must be a letter or digit, and then letters, digits, `-`, `_` and `.`",
        )
    }
}
