//! A server's settings.

use std::time::Duration;

use std::sync::Arc;

use sendtable_schema::Versions;

use crate::connection::{ConnectionConfig, PacketFormat};
use crate::endpoint::ConfigError;
use crate::replication::ServerSettings;
use crate::transport::SecretKey;
use crate::workers::Threads;

/// The settings of a [`Server`](crate::Server).
///
/// ```
/// use std::time::Duration;
/// use sendtable::{Admission, ConnectionConfig, ServerConfig};
///
/// let config = ServerConfig::default()
///     .max_peers(32)
///     .admission(Admission::Ask)
///     .connection(ConnectionConfig::default().timeout(Duration::from_secs(10)));
/// ```
#[derive(Clone, Debug)]
#[must_use]
pub struct ServerConfig {
    pub(crate) max_peers: usize,
    pub(crate) max_pending: usize,
    pub(crate) admission: Admission,
    pub(crate) admission_timeout: Duration,
    pub(crate) hold_seats: Option<Duration>,
    #[cfg(feature = "parallel")]
    threads: usize,
    pub(crate) encryption: Encryption,
    pub(crate) key: Option<SecretKey>,
    pub(crate) short_headers: bool,
    pub(crate) always_challenge: bool,
    pub(crate) versions: Option<Arc<Versions>>,
    pub(crate) connection: ConnectionConfig,
    pub(crate) replication: ServerSettings,
    pub(crate) newest_packet_format: PacketFormat,
    pub(crate) first_generation: Option<u16>,
    pub(crate) seed: Option<u64>,
}

/// Who decides whether a client may join.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Admission {
    /// Anyone may join while there is room. Credentials are not looked at.
    #[default]
    Open,
    /// The game gets a [`JoinRequest`](crate::JoinRequest) for each client.
    Ask,
}

/// How packets are protected. Both sides must choose the same.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
#[non_exhaustive]
pub enum Encryption {
    /// A Noise handshake, then ChaCha20-Poly1305: 16 bytes a packet.
    #[default]
    On,
    /// A CRC32C: 4 bytes a packet. Anyone on the path can read and forge packets, credentials
    /// included.
    Off,
}

impl Default for ServerConfig {
    fn default() -> Self {
        Self {
            max_peers: 64,
            max_pending: 128,
            admission: Admission::default(),
            admission_timeout: Duration::from_secs(30),
            hold_seats: None,
            #[cfg(feature = "parallel")]
            threads: 1,
            encryption: Encryption::default(),
            key: None,
            short_headers: false,
            always_challenge: false,
            versions: None,
            connection: ConnectionConfig::default(),
            replication: ServerSettings::default(),
            newest_packet_format: PacketFormat::NEWEST,
            first_generation: None,
            seed: None,
        }
    }
}

impl ServerConfig {
    /// How many clients may be connected at once, from 1 to 65,536. The default is 64.
    ///
    /// A place costs nothing until it is taken. As many connections again may be delivering their
    /// last messages after they were closed.
    pub fn max_peers(self, max_peers: usize) -> Self {
        Self { max_peers, ..self }
    }

    /// How many clients may be between the welcome and the game's decision, from 1 to 4,096.
    /// The default is 128.
    ///
    /// They take no place from `max_peers`. Each costs about 1.5 KB and its credential. When the
    /// table is full, the host with the most entries gives one up, or waits.
    pub fn max_pending(self, max_pending: usize) -> Self {
        Self { max_pending, ..self }
    }

    /// Who decides whether a client may join. The default is [`Admission::Open`].
    pub fn admission(self, admission: Admission) -> Self {
        Self { admission, ..self }
    }

    /// How long the game may take over a join request before it is refused. The default is 30 s.
    pub fn admission_timeout(self, admission_timeout: Duration) -> Self {
        Self { admission_timeout, ..self }
    }

    /// Keeps the place of a peer that leaves for this long, with its entities, groups, views and
    /// settings, for [`accept_as`](crate::Server::accept_as). It needs [`Admission::Ask`].
    ///
    /// A held seat counts against `max_peers`, and the game is asked about a client even while the
    /// server is full. No seat is held for a peer that the server sent away.
    pub fn hold_seats(self, duration: Duration) -> Self {
        Self { hold_seats: Some(duration), ..self }
    }

    /// How many threads work on the peers in `end_tick`, and write and seal the packets that follow
    /// it, from 1 to 256. The caller's own is one of them. The default is 1. Each peer is sent the
    /// same bytes with any number.
    #[cfg(feature = "parallel")]
    pub fn threads(self, threads: usize) -> Self {
        Self { threads, ..self }
    }

    /// The share of a [view](crate::Server::create_view)'s radius by which an entity that is in sight
    /// may go beyond it and stay so, from 0 to 1. The default is 0.1.
    pub fn view_hysteresis(mut self, share: f32) -> Self {
        self.replication.view_hysteresis = share;
        self
    }

    /// Whether an entity that is seen only in the outer half of a view is sent in every second tick,
    /// and beyond 0.8 of its radius in every fourth. The default is `true`.
    pub fn slow_distant_entities(mut self, slows: bool) -> Self {
        self.replication.slows_distant_entities = slows;
        self
    }

    /// How packets are protected. The default is [`Encryption::On`].
    pub fn encryption(self, encryption: Encryption) -> Self {
        Self { encryption, ..self }
    }

    /// The key by which clients can recognise this server. By default each server makes a new one.
    ///
    /// A server that restarts with the same key tells its former clients so, and they report
    /// [`DisconnectReason::Forgotten`](crate::DisconnectReason) instead of timing out.
    pub fn key(self, key: SecretKey) -> Self {
        Self { key: Some(key), ..self }
    }

    /// Whether data packets toward clients leave the connection id out, which saves four bytes in
    /// each. The default is `false`, for proxies that route both directions by
    /// [that id](crate::ConnectionId::of_datagram). Clients of the first release always get it.
    pub fn short_headers(self, short_headers: bool) -> Self {
        Self { short_headers, ..self }
    }

    /// Whether every client must prove its address before the server keeps state or does public-key
    /// work for it, which adds a round trip to a join. The default is `false`: that is asked only
    /// beyond 100 handshakes a second, 16 at once, or half of [`max_pending`](Self::max_pending).
    pub fn always_challenge(self, always_challenge: bool) -> Self {
        Self { always_challenge, ..self }
    }

    /// The timeouts and limits of each connection.
    pub fn connection(self, connection: ConnectionConfig) -> Self {
        Self { connection, ..self }
    }

    /// How many times a second the game calls [`end_tick`](crate::Server::end_tick), from 1 to
    /// 1,000. The default is 60. Clients run their clocks at this rate.
    pub fn tick_rate(mut self, ticks_per_second: u32) -> Self {
        self.replication.tick_rate = ticks_per_second;
        self
    }

    /// How long replaced entity states are kept, from 1 to 240 ticks. The default is 64.
    ///
    /// This is the furthest that [`rewind`](crate::Server::rewind) goes back, and a peer whose acks
    /// are later than this gets whole states. Each kept state costs its encoded size, rounded up
    /// to eight bytes, and 16 more, for each version in use. In a protocol with an input, each peer
    /// also costs eight bytes for every entity update sent during this time.
    pub fn history_ticks(mut self, ticks: u32) -> Self {
        self.replication.history_ticks = ticks;
        self
    }

    /// The furthest that [`rewind`](crate::Server::rewind) goes back, whatever time a client claims
    /// and whichever snapshots it denies having. By default only
    /// [`history_ticks`](Self::history_ticks) limits that.
    ///
    /// A player whose round trip and interpolation delay add up to more must aim ahead.
    pub fn max_rewind(mut self, most: Duration) -> Self {
        self.replication.max_rewind = Some(most);
        self
    }

    /// How many inputs a peer can catch up on in one tick after a gap, from 1 to 64. The default
    /// is 16. However they are bunched, a peer never gets more inputs than ticks have passed.
    pub fn input_burst(mut self, inputs: u32) -> Self {
        self.replication.input_burst = inputs;
        self
    }

    /// How many of a peer's inputs may be left waiting to bridge its next late packet, from 0 to
    /// 32. The default is 3.
    ///
    /// After a loss, inputs arrive in a bunch, and a player who took all its steps at once would
    /// stutter on everyone's screen. So a tick gets more than one only while more than this many
    /// wait. Each costs a tick of delay and of [history](Self::history_ticks), until it has gone
    /// unneeded for five to ten seconds. A steady link buffers nothing.
    pub fn input_buffer(mut self, inputs: u32) -> Self {
        self.replication.input_buffer = inputs;
        self
    }

    /// Draws all randomness, keys included, from a seed, so that a simulation repeats exactly.
    /// Such a server has no security.
    pub fn insecure_seed(self, seed: u64) -> Self {
        Self { seed: Some(seed), ..self }
    }

    /// For tests: speaks no later packet format, as an earlier release would.
    #[doc(hidden)]
    pub fn newest_packet_format(self, newest_packet_format: PacketFormat) -> Self {
        Self { newest_packet_format, ..self }
    }

    /// For tests: serves these versions, of which the current must have the protocol's own types.
    #[doc(hidden)]
    pub fn versions(self, versions: Arc<Versions>) -> Self {
        Self { versions: Some(versions), ..self }
    }

    /// For tests: numbers entities from this generation, where the first release began at 1.
    #[doc(hidden)]
    pub fn first_generation(self, generation: u16) -> Self {
        Self { first_generation: Some(generation), ..self }
    }

    pub(crate) fn start_threads(&self) -> Result<Threads, ConfigError> {
        #[cfg(feature = "parallel")]
        return Threads::new(self.threads)
            .or(Err(ConfigError::Invalid("the system refuses this many threads")));
        #[cfg(not(feature = "parallel"))]
        Ok(Threads::default())
    }

    pub(crate) fn validate(&self) -> Result<(), ConfigError> {
        let check = ConfigError::unless;
        #[cfg(feature = "parallel")]
        check((1..=256).contains(&self.threads), "threads must be from 1 to 256")?;
        check(
            self.hold_seats.is_none() || self.admission == Admission::Ask,
            "hold_seats needs Admission::Ask",
        )?;
        check((1..=65_536).contains(&self.max_peers), "max_peers must be from 1 to 65,536")?;
        check((1..=4096).contains(&self.max_pending), "max_pending must be from 1 to 4,096")?;
        check(!self.admission_timeout.is_zero(), "admission_timeout must not be zero")?;
        check(
            self.key.is_none() || self.encryption == Encryption::On,
            "a key is of no use with encryption off",
        )?;
        self.replication.validate().map_err(ConfigError::Invalid)?;
        self.connection.validate().map_err(ConfigError::Invalid)
    }
}
