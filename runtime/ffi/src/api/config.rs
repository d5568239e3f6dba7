//! The settings of servers and clients.

#![cfg_attr(target_arch = "wasm32", expect(dead_code, reason = "a page is always a client"))]

use std::time::Duration;

use sendtable::{Admission, ConnectionConfig, Encryption, PublicKey, SecretKey, Timeline};

use crate::error::{Result, Status};
use crate::foreign::{Bytes, ZeroEnded, check_reserved};

/// A server's settings. Zero asks for the default.
#[repr(C)]
pub struct ServerConfig {
    /// How many clients may be connected at once: 64.
    max_peers: u32,
    /// How many may be in their handshake: 128.
    max_pending: u32,
    /// How many times a second the game ends a tick: 60.
    tick_rate: u32,
    /// How many ticks of entity states are kept: 64.
    history_ticks: u32,
    /// How many inputs a peer can catch up on in one tick: 16.
    input_burst: u32,
    /// The most bytes a second to each peer: no cap.
    rate_cap: u32,
    /// How long a peer may be silent, which must be over a second: 20 s.
    timeout_ns: u64,
    /// How long the game may take over a join request: 30 s.
    admission_timeout_ns: u64,
    /// How long the seat of a peer that leaves is held: not at all. It needs `asks_admission`.
    hold_seats_ns: u64,
    /// The furthest that entities are rewound: as far as the history goes.
    max_rewind_ns: u64,
    /// The secret key, of 32 random bytes: a new one for each server.
    key: Bytes,
    /// Whether the game decides who may join.
    asks_admission: bool,
    /// Whether packets toward clients leave the connection id out.
    short_headers: bool,
    /// Whether every client must prove its address first.
    always_challenge: bool,
    /// Whether packets have only a checksum. Both sides must choose the same.
    no_encryption: bool,
    /// Must be zero. Later releases put new members here.
    reserved: [u64; 32],
}

/// A client's settings. Zero asks for the default.
#[repr(C)]
pub struct ClientConfig {
    /// How long the server may be silent, which must be over a second: 20 s.
    timeout_ns: u64,
    /// How long the handshake may take: 10 s.
    connect_timeout_ns: u64,
    /// The least interpolation delay: none.
    min_interpolation_delay_ns: u64,
    /// The most: 400 ms.
    max_interpolation_delay_ns: u64,
    /// How long entities go on moving when a snapshot is late: not at all.
    max_extrapolation_ns: u64,
    /// The time over which a blended prediction spreads a correction: none.
    correction_easing_ns: u64,
    /// What the server's game is shown when it decides whether to admit this client.
    credential: Bytes,
    /// The server's public key in hex, to accept no other: any.
    server_key: ZeroEnded,
    /// The most bytes a second to the server: no cap.
    rate_cap: u32,
    /// Whether entities come and go as they arrive, rather than when the display reaches them.
    arrival_timeline: bool,
    /// Whether the game calls `sendtable_client_ready` itself, once it has loaded a level.
    manual_ready: bool,
    /// Whether packets have only a checksum. Both sides must choose the same.
    no_encryption: bool,
    /// Whether a pinned or resuming client is connected as soon as it is promised a place.
    early_join: bool,
    /// Must be zero. Later releases put new members here.
    reserved: [u64; 32],
}

impl ServerConfig {
    pub(crate) const ZERO: Self = Self {
        max_peers: 0,
        max_pending: 0,
        tick_rate: 0,
        history_ticks: 0,
        input_burst: 0,
        rate_cap: 0,
        timeout_ns: 0,
        admission_timeout_ns: 0,
        hold_seats_ns: 0,
        max_rewind_ns: 0,
        key: Bytes::EMPTY,
        asks_admission: false,
        short_headers: false,
        always_challenge: false,
        no_encryption: false,
        reserved: [0; _],
    };

    pub(crate) fn resolve(&self) -> Result<sendtable::ServerConfig> {
        use sendtable::ServerConfig as Config;
        check_reserved(&self.reserved)?;
        if self.hold_seats_ns != 0 && !self.asks_admission {
            return Err(Status::InvalidArgument.because("holding seats needs `asks_admission`"));
        }
        let config = Config::default()
            .admission(if self.asks_admission { Admission::Ask } else { Admission::Open })
            .short_headers(self.short_headers)
            .always_challenge(self.always_challenge)
            .encryption(encryption(self.no_encryption))
            .connection(connection(self.timeout_ns, self.rate_cap)?);
        let config = unless_zero(config, self.max_peers as usize, Config::max_peers);
        let config = unless_zero(config, self.max_pending as usize, Config::max_pending);
        let config = unless_zero(config, self.tick_rate, Config::tick_rate);
        let config = unless_zero(config, self.history_ticks, Config::history_ticks);
        let config = unless_zero(config, self.input_burst, Config::input_burst);
        let config = unless_zero(config, ns(self.admission_timeout_ns), Config::admission_timeout);
        let config = unless_zero(config, ns(self.hold_seats_ns), Config::hold_seats);
        let config = unless_zero(config, ns(self.max_rewind_ns), Config::max_rewind);
        match self.key.get()? {
            [] => Ok(config),
            key => key.try_into().map(|key| config.key(SecretKey::from_bytes(key))).map_err(|_| {
                Status::InvalidArgument
                    .because(format_args!("a key has 32 bytes, not {}", key.len()))
            }),
        }
    }
}

impl ClientConfig {
    pub(crate) const ZERO: Self = Self {
        timeout_ns: 0,
        connect_timeout_ns: 0,
        min_interpolation_delay_ns: 0,
        max_interpolation_delay_ns: 0,
        max_extrapolation_ns: 0,
        correction_easing_ns: 0,
        credential: Bytes::EMPTY,
        server_key: ZeroEnded::NULL,
        rate_cap: 0,
        arrival_timeline: false,
        manual_ready: false,
        no_encryption: false,
        early_join: false,
        reserved: [0; _],
    };

    pub(crate) fn resolve(&self) -> Result<sendtable::ClientConfig> {
        use sendtable::ClientConfig as Config;
        check_reserved(&self.reserved)?;
        let config = Config::default()
            .credential(self.credential.get()?)
            .max_extrapolation(ns(self.max_extrapolation_ns))
            .correction_easing(ns(self.correction_easing_ns))
            .timeline(if self.arrival_timeline { Timeline::Arrival } else { Timeline::Display })
            .auto_ready(!self.manual_ready)
            .early_join(self.early_join)
            .encryption(encryption(self.no_encryption))
            .connection(connection(self.timeout_ns, self.rate_cap)?);
        let config = unless_zero(config, ns(self.connect_timeout_ns), Config::connect_timeout);
        let least = ns(self.min_interpolation_delay_ns);
        let most = match self.max_interpolation_delay_ns {
            0 => least.max(Duration::from_millis(400)),
            most => ns(most),
        };
        let config = config.interpolation_delay(least..=most);
        Ok(public_key(self.server_key)?.into_iter().fold(config, Config::server_key))
    }
}

/// Null and the empty string are no key.
pub(super) fn public_key(hex: ZeroEnded) -> Result<Option<PublicKey>> {
    if hex.is_null() || hex.get()?.is_empty() {
        return Ok(None);
    }
    hex.get()?.parse().map(Some).map_err(|error| Status::InvalidArgument.because(error))
}

fn ns(nanos: u64) -> Duration {
    Duration::from_nanos(nanos)
}

fn unless_zero<C, T: Default + PartialEq>(config: C, value: T, set: fn(C, T) -> C) -> C {
    if value == T::default() { config } else { set(config, value) }
}

fn encryption(is_off: bool) -> Encryption {
    if is_off { Encryption::Off } else { Encryption::On }
}

fn connection(timeout_ns: u64, rate_cap: u32) -> Result<ConnectionConfig> {
    // The runtime's own error would name `keep_alive`, which is no setting here.
    if timeout_ns != 0 && ns(timeout_ns) <= Duration::from_secs(1) {
        let text = format!("the timeout is {:?}, and must be over a second", ns(timeout_ns));
        return Err(Status::InvalidArgument.because(text));
    }
    let config = ConnectionConfig::default().rate_cap((rate_cap != 0).then_some(rate_cap));
    Ok(unless_zero(config, ns(timeout_ns), ConnectionConfig::timeout))
}
