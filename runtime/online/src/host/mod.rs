//! Registering a server with the master, and letting players in through a NAT.
//!
//! ```no_run
//! # use sendtable::{Carrier, Protocol, Server, Ticker, Udp};
//! use sendtable_online::Listing;
//! use sendtable_online::host::{Host, HostConfig};
//!
//! # fn run<P: Protocol>(mut server: Server<P>) -> Result<(), Box<dyn std::error::Error>> {
//! let config = HostConfig::new("master.example.com:27900".parse()?);
//! let mut listing = Listing::default();
//! let (host, mut socket) = Host::start(Udp::bind("[::]:0")?, &server, config, &listing)?;
//! let mut ticker = Ticker::new(60);
//! loop {
//!     let now = ticker.wait();
//!     socket.receive(&mut server, now)?;
//!     listing.players = server.peer_count() as u32;
//!     host.update(&listing)?;
//!     socket.send(&mut server, now)?;
//! }
//! # }
//! ```

mod introductions;
mod socket;

use std::net::SocketAddr;
use std::sync::{Arc, Mutex, MutexGuard, PoisonError};
use std::time::Duration;
use std::{fmt, io};

use sendtable::{Codec, Protocol, Server, Udp};

pub use self::socket::HostSocket;
use crate::common::link::{DEFAULT_TIMEOUT, Link};
use crate::common::net::random_bytes;
use crate::common::wire::{Details, FromClient, Register, is_join_url};
use crate::{JoinCode, Listing, MasterAddress, MasterError};

/// The settings of a [`Host`].
#[derive(Clone)]
#[must_use]
pub struct HostConfig {
    master: MasterAddress,
    token: String,
    is_listed: bool,
    timeout: Duration,
}

impl HostConfig {
    /// A listed game with no token.
    pub fn new(master: MasterAddress) -> Self {
        let token = String::new();
        Self { master, token, is_listed: true, timeout: DEFAULT_TIMEOUT }
    }

    /// The registration token, of up to 256 bytes, for a master that wants one.
    pub fn token(self, token: impl Into<String>) -> Self {
        Self { token: token.into(), ..self }
    }

    /// Whether lists show the game. The default is `true`. An unlisted one is joined by its code.
    pub fn listed(self, is_listed: bool) -> Self {
        Self { is_listed, ..self }
    }

    /// How long the master may be silent before the host registers anew. The default is 12 s.
    pub fn timeout(self, timeout: Duration) -> Self {
        Self { timeout, ..self }
    }
}

/// Leaves the token out.
impl fmt::Debug for HostConfig {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("HostConfig").field("master", &self.master).finish_non_exhaustive()
    }
}

/// Where a [`Host`] stands with the master. None of these affects a session with a player.
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum HostStatus {
    /// The first attempt is under way.
    Registering,
    /// Players can join.
    #[non_exhaustive]
    Registered {
        /// It stays the same when the host registers again.
        code: JoinCode,
        /// The address that lists show.
        address: SocketAddr,
        /// Whether a probe has shown that clients can reach that address with no introduction.
        is_direct: bool,
    },
    /// The last attempt failed or the session ended, and the host keeps trying.
    Retrying(MasterError),
    /// [`Host::stop`] was called, or the socket was dropped.
    Stopped,
}

/// A [`Listing`] that is over a limit, or whose join URL is malformed. Its text names the field.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0}")]
pub struct ListingError(String);

/// A server's registration. Its [`HostSocket`] does the work, and may be on another thread.
#[derive(Clone)]
pub struct Host(Arc<Mutex<Shared>>);

struct Shared {
    register: Register,
    is_changed: bool,
    status: HostStatus,
}

impl Host {
    /// Starts registering `server`, under its protocol's name and versions and with its key. Use
    /// the returned socket in place of `udp`.
    ///
    /// It fails if the listing is [wrong](ListingError), the token is too long, or the timeout is zero.
    pub fn start<P: Protocol>(
        udp: Udp,
        server: &Server<P>,
        config: HostConfig,
        listing: &Listing,
    ) -> io::Result<(Self, HostSocket)> {
        let register = Register {
            secret: random_bytes()?,
            epoch: 0,
            token: config.token,
            public_address: None,
            is_listed: config.is_listed,
            details: Details {
                game: P::NAME.to_owned(),
                version: P::VERSION,
                oldest_version: P::oldest_version().map_err(io::Error::other)?,
                key: server.public_key().map(|key| key.to_bytes()),
                name: String::new(),
                map: String::new(),
                players: 0,
                max_players: 0,
                join_url: None,
                properties: Default::default(),
            },
        };
        let register = with_listing(&register, listing)
            .map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
        let shared = Shared { register, is_changed: false, status: HostStatus::Registering };
        let host = Self(Arc::new(Mutex::new(shared)));
        let socket = HostSocket::new(udp, Link::new(&config.master, config.timeout)?, host.clone());
        Ok((host, socket))
    }

    /// Changes the listing. It is cheap to call in every tick: the master is told only of changes,
    /// and at most once a second. After an error the last listing stands.
    pub fn update(&self, listing: &Listing) -> Result<(), ListingError> {
        let mut shared = self.lock();
        let old = &shared.register.details;
        if (&old.name, &old.map, old.players, old.max_players)
            != (&listing.name, &listing.map, listing.players, listing.max_players)
            || (&old.join_url, &old.properties) != (&listing.join_url, &listing.properties)
        {
            shared.register = with_listing(&shared.register, listing)?;
            shared.is_changed = true;
        }
        Ok(())
    }

    /// Names the address that is forwarded to the socket, where that is not the one its packets
    /// leave from, as in Kubernetes. The master lists it only once a probe sent there has come back.
    pub fn set_public_address(&self, address: SocketAddr) {
        let mut shared = self.lock();
        shared.is_changed |= shared.register.public_address.replace(address) != Some(address);
    }

    /// Where the registration stands.
    pub fn status(&self) -> HostStatus {
        self.lock().status.clone()
    }

    /// Leaves the master for good. The socket goes on serving the players that it has.
    pub fn stop(&self) {
        self.lock().status = HostStatus::Stopped;
    }

    fn set_status(&self, status: HostStatus) {
        let mut shared = self.lock();
        if shared.status != HostStatus::Stopped {
            shared.status = status;
        }
    }

    fn lock(&self) -> MutexGuard<'_, Shared> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

impl fmt::Debug for Host {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_tuple("Host").field(&self.status()).finish()
    }
}

/// The schema has the limits, so encoding the message is what checks them.
fn with_listing(register: &Register, listing: &Listing) -> Result<Register, ListingError> {
    let Listing { name, map, players, max_players, join_url, properties } = listing.clone();
    if join_url.as_deref().is_some_and(|url| !is_join_url(url)) {
        let rule = "an http(s):// or ws(s):// URL of up to 255 visible ASCII characters";
        return Err(ListingError(format!("`join_url` must be {rule}")));
    }
    let old = register.clone();
    let details = Details { name, map, players, max_players, join_url, properties, ..old.details };
    let register = Register { details, ..old };
    let encoded = FromClient::from(register.clone()).encode(&mut Vec::new());
    encoded.map_err(|error| ListingError(error.to_string()))?;
    Ok(register)
}
