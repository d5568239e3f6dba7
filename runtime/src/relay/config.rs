//! A relay's settings.

use std::time::Duration;

use crate::{ClientConfig, ServerConfig};

/// The settings of a [`Relay`](crate::Relay).
///
/// ```
/// use std::time::Duration;
/// use sendtable::{RelayConfig, ServerConfig};
///
/// let config = RelayConfig::default()
///     .downstream(ServerConfig::default().max_peers(500))
///     .delay(Duration::from_secs(90));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct RelayConfig {
    pub(super) upstream: ClientConfig,
    pub(super) downstream: ServerConfig,
    pub(super) delay: Duration,
    pub(super) max_delayed_bytes: usize,
}

impl Default for RelayConfig {
    fn default() -> Self {
        Self {
            upstream: ClientConfig::default(),
            downstream: ServerConfig::default(),
            delay: Duration::ZERO,
            max_delayed_bytes: 256 << 20,
        }
    }
}

impl RelayConfig {
    /// How the relay joins its server: the credential by which the game admits it, the server's
    /// key and so on. `auto_ready` is always on.
    pub fn upstream(self, upstream: ClientConfig) -> Self {
        Self { upstream, ..self }
    }

    /// How it serves spectators: their number, their admission, its key and so on. The tick rate
    /// is always the upstream's.
    pub fn downstream(self, downstream: ServerConfig) -> Self {
        Self { downstream, ..self }
    }

    /// How long everything is held back, so that a spectator cannot help a player. None by default.
    pub fn delay(self, delay: Duration) -> Self {
        Self { delay, ..self }
    }

    /// The most memory for what is held back, which is about the upstream's bytes a second times
    /// the delay. At the limit the relay gives its upstream up. The default is 256 MiB.
    pub fn max_delayed_bytes(self, max_delayed_bytes: usize) -> Self {
        Self { max_delayed_bytes, ..self }
    }
}
