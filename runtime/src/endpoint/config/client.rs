//! A client's settings.

use std::fmt;
use std::ops::RangeInclusive;
use std::sync::Arc;
use std::time::Duration;

use sendtable_schema::Versions;

use super::Encryption;
use crate::connection::{ConnectionConfig, PacketFormat};
use crate::endpoint::ConfigError;
use crate::replication::{ClientSettings, Timeline};
use crate::transport::{MAX_CREDENTIAL_BYTES, PublicKey};

/// The settings of a [`Client`](crate::Client).
///
/// ```
/// use std::time::Duration;
/// use sendtable::ClientConfig;
///
/// let config = ClientConfig::default()
///     .credential(b"ticket from the lobby")
///     .connect_timeout(Duration::from_secs(5));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ClientConfig {
    pub(crate) credential: Credential,
    pub(crate) server_key: Option<PublicKey>,
    pub(crate) early_join: bool,
    pub(crate) encryption: Encryption,
    pub(crate) connect_timeout: Duration,
    pub(crate) fallback_after: Duration,
    pub(crate) max_redirects: u8,
    pub(crate) connection: ConnectionConfig,
    pub(crate) replication: ClientSettings,
    pub(crate) newest_packet_format: PacketFormat,
    pub(crate) versions: Option<Arc<Versions>>,
    pub(crate) seed: Option<u64>,
}

#[derive(Clone, Default)]
pub(crate) struct Credential(pub Vec<u8>);

impl fmt::Debug for Credential {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "({} bytes)", self.0.len())
    }
}

impl Default for ClientConfig {
    fn default() -> Self {
        Self {
            credential: Credential::default(),
            server_key: None,
            early_join: false,
            encryption: Encryption::default(),
            connect_timeout: Duration::from_secs(10),
            fallback_after: Duration::from_secs(1),
            max_redirects: 8,
            connection: ConnectionConfig::default(),
            replication: ClientSettings::default(),
            newest_packet_format: PacketFormat::NEWEST,
            versions: None,
            seed: None,
        }
    }
}

impl ClientConfig {
    /// What the server's game is shown when it decides whether to admit this client: a ticket or a
    /// password of up to [`MAX_CREDENTIAL_BYTES`]. The default is empty.
    ///
    /// It is sent only after the server's key has been checked against any pin. Without a pin,
    /// someone on the path can pose as the server and read it.
    pub fn credential(self, credential: impl Into<Vec<u8>>) -> Self {
        Self { credential: Credential(credential.into()), ..self }
    }

    /// Pins the server's key: one that shows another gets neither the credential nor a session.
    pub fn server_key(self, key: PublicKey) -> Self {
        Self { server_key: Some(key), ..self }
    }

    /// Whether a client with a pinned key or a resume token joins a server that
    /// [admits anyone](crate::Admission::Open) in one round trip instead of two. The default is
    /// `false`.
    ///
    /// The client's `Connected` event then comes before the server's, and the join can still fail
    /// unless the client's next packet arrives within 2 s.
    pub fn early_join(self, early_join: bool) -> Self {
        Self { early_join, ..self }
    }

    /// How packets are protected. The default is [`Encryption::On`].
    pub fn encryption(self, encryption: Encryption) -> Self {
        Self { encryption, ..self }
    }

    /// How long the handshake may take. The default is 10 s. It starts again whenever the server
    /// says that its game is still deciding.
    pub fn connect_timeout(self, connect_timeout: Duration) -> Self {
        Self { connect_timeout, ..self }
    }

    /// How long each address of [`Client::connect_any`](crate::Client::connect_any) has to answer
    /// before the next is tried beside it. The default is 1 s.
    pub fn fallback_after(self, fallback_after: Duration) -> Self {
        Self { fallback_after, ..self }
    }

    /// How many redirects in quick succession the client follows by itself. The default is 8; the
    /// count starts again after a session of 10 s. One that it does not follow is reported as
    /// [`DisconnectReason::Redirected`](crate::DisconnectReason).
    pub fn max_redirects(self, max_redirects: u8) -> Self {
        Self { max_redirects, ..self }
    }

    /// The connection's timeouts and limits.
    pub fn connection(self, connection: ConnectionConfig) -> Self {
        Self { connection, ..self }
    }

    /// Whether the client asks for a level's entities as soon as it hears of the level. The default
    /// is `true`. A game that loads a map first turns it off and calls
    /// [`ready`](crate::Client::ready).
    pub fn auto_ready(mut self, is_automatic: bool) -> Self {
        self.replication.auto_ready = is_automatic;
        self
    }

    /// The bounds within which the interpolation delay follows jitter and loss. The default is
    /// zero to 400 ms. Equal bounds fix it.
    pub fn interpolation_delay(mut self, bounds: RangeInclusive<Duration>) -> Self {
        (self.replication.least_delay, self.replication.most_delay) = bounds.into_inner();
        self
    }

    /// When entities appear and disappear, and when their events come. The default is
    /// [`Timeline::Arrival`]; a game that draws [interpolated](crate::Client::interpolated) entities
    /// wants [`Timeline::Display`].
    pub fn timeline(mut self, timeline: Timeline) -> Self {
        self.replication.timeline = timeline;
        self
    }

    /// How long moving entities go on moving when the next snapshot is late, up to 64 ticks. The
    /// default is zero: they stand still. One that turned or stopped meanwhile jumps back.
    pub fn max_extrapolation(mut self, most: Duration) -> Self {
        self.replication.max_extrapolation = most;
        self
    }

    /// The time over which [`predict_blended`](crate::Client::predict_blended) spreads a correction
    /// from the server. The default is zero, which shows it at once.
    pub fn correction_easing(mut self, duration: Duration) -> Self {
        self.replication.correction_easing = duration;
        self
    }

    /// The most memory that entities, their recent states, tables and unread events may fill. The
    /// default is 256 MiB, and spare capacity can double it. A server that sends more is
    /// disconnected; one whose events go unread is made to wait from an eighth of this.
    pub fn max_state_bytes(mut self, bytes: usize) -> Self {
        self.replication.max_state_bytes = bytes;
        self
    }

    /// Draws all randomness, keys included, from a seed, so that a simulation repeats exactly.
    /// Such a client has no security.
    pub fn insecure_seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// For tests: speaks no later packet format, as an earlier release would.
    #[doc(hidden)]
    pub fn newest_packet_format(self, newest_packet_format: PacketFormat) -> Self {
        Self { newest_packet_format, ..self }
    }

    /// For tests: speaks these versions, of which the current must have the protocol's own types.
    #[doc(hidden)]
    pub fn versions(self, versions: Arc<Versions>) -> Self {
        Self { versions: Some(versions), ..self }
    }

    pub(crate) fn validate(&self) -> Result<(), ConfigError> {
        let check = ConfigError::unless;
        check(
            self.credential.0.len() <= MAX_CREDENTIAL_BYTES,
            "credential must be at most 4,096 bytes",
        )?;
        check(!self.connect_timeout.is_zero(), "connect_timeout must not be zero")?;
        check(
            self.server_key.is_none() || self.encryption == Encryption::On,
            "server_key cannot be checked with encryption off",
        )?;
        self.replication.validate().map_err(ConfigError::Invalid)?;
        self.connection.validate().map_err(ConfigError::Invalid)
    }
}
