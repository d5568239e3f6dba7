//! The server list, read over the master's own protocol.

use std::net::SocketAddr;
use std::time::Duration;
use std::{fmt, io};

use sendtable::{Codec, DisconnectReason, Protocol, PublicKey, Time};

use super::JoinError;
use super::line::Line;
use crate::common::link::LinkEvent;
use crate::common::wire::{self, Details, FromClient, FromServer, List, Listed};
use crate::{JoinCode, Listing, MasterAddress, MasterError};

const PAGE_TIMEOUT: Duration = Duration::from_secs(12);

/// Which servers a [`ServerBrowser`] asks for. The default is the first 1,000 of any game.
#[derive(Clone, Debug)]
#[must_use]
pub struct Filter {
    wire: wire::Filter,
    limit: usize,
}

impl Default for Filter {
    fn default() -> Self {
        Self { wire: wire::Filter::ANY, limit: 1000 }
    }
}

impl Filter {
    /// Only servers whose protocol has this name, in any case.
    pub fn game(mut self, name: impl Into<String>) -> Self {
        self.wire.game = Some(name.into());
        self
    }

    /// Only servers that serve this version of their protocol.
    pub fn version(mut self, version: u32) -> Self {
        (self.wire.oldest_version, self.wire.version) = (None, Some(version));
        self
    }

    /// Only servers of the game `P` that have a version in common with this build, be they older
    /// or newer.
    pub fn protocol<P: Protocol>(self) -> Self {
        let mut filter = self.game(P::NAME).version(P::VERSION);
        filter.wire.oldest_version = P::oldest_version().ok();
        filter
    }

    /// Only servers on this map.
    pub fn map(mut self, map: impl Into<String>) -> Self {
        self.wire.map = Some(map.into());
        self
    }

    /// Only servers with at least this many free places.
    pub fn free(mut self, places: u32) -> Self {
        self.wire.free = places;
        self
    }

    /// At most this many servers.
    pub fn limit(self, limit: usize) -> Self {
        Self { limit, ..self }
    }
}

/// One server of a list. Its text has no control characters, and is otherwise the host's word.
#[derive(Clone, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub struct ListedServer {
    /// What to [join](super::Join) it by.
    pub code: JoinCode,
    /// An address at which the host has proved to receive.
    pub address: SocketAddr,
    /// Whether that address can be dialled or queried with no introduction.
    pub is_direct: bool,
    /// The key to pin. There is none if the server has encryption off.
    pub key: Option<PublicKey>,
    /// The name of its protocol.
    pub game: String,
    /// The newest version that it serves.
    pub version: u32,
    /// The oldest.
    pub oldest_version: u32,
    /// Its name, map and players.
    pub listing: Listing,
}

impl From<Listed> for ListedServer {
    fn from(Listed { code, address, is_direct, details }: Listed) -> Self {
        let details = details.into_plain();
        let Details { name, map, players, max_players, join_url, properties, .. } = details;
        Self {
            code: JoinCode(code),
            address,
            is_direct,
            key: details.key.map(PublicKey::from_bytes),
            game: details.game,
            version: details.version,
            oldest_version: details.oldest_version,
            listing: Listing { name, map, players, max_players, join_url, properties },
        }
    }
}

/// One reading of the master's list.
///
/// ```no_run
/// # use sendtable::{Protocol, Ticker};
/// use sendtable_online::join::{ServerBrowser, Filter};
///
/// # fn run<P: Protocol>() -> Result<(), Box<dyn std::error::Error>> {
/// let filter = Filter::default().protocol::<P>().free(1);
/// let mut browser = ServerBrowser::start(&"master.example.com:27900".parse()?, filter)?;
/// // In each frame of the menu:
/// if let Some(outcome) = browser.poll(Ticker::now()) {
///     outcome?;
/// }
/// for server in browser.servers() {
///     println!("{} {}", server.code, server.listing.name);
/// }
/// # Ok(())
/// # }
/// ```
pub struct ServerBrowser {
    filter: Filter,
    servers: Vec<ListedServer>,
    deadline: Option<Time>,
    /// Until the outcome has been given.
    line: Option<Line>,
}

impl ServerBrowser {
    /// Binds a socket on any port, and starts asking. It fails if a text in `filter` is longer
    /// than any listing's.
    pub fn start(master: &MasterAddress, filter: Filter) -> io::Result<Self> {
        FromClient::from(List { filter: filter.wire.clone(), after: None })
            .encode(&mut Vec::new())
            .map_err(|error| io::Error::new(io::ErrorKind::InvalidInput, error))?;
        Ok(Self { filter, servers: Vec::new(), deadline: None, line: Some(Line::dial(master)?) })
    }

    /// Does what is due, without blocking. It gives the outcome once, when the list is complete or
    /// has broken off.
    pub fn poll(&mut self, now: Time) -> Option<Result<(), JoinError>> {
        let mut line = self.line.take()?;
        match self.advance(&mut line, now) {
            Ok(false) => {
                self.line = Some(line);
                None
            }
            outcome => Some(outcome.map(|_| ())),
        }
    }

    /// The servers that have arrived so far, in order of their codes.
    pub fn servers(&self) -> &[ListedServer] {
        &self.servers
    }

    /// Returns whether the list is complete.
    fn advance(&mut self, line: &mut Line, now: Time) -> Result<bool, JoinError> {
        line.receive(now, |_, _| ())?;
        while let Some(event) = line.link.poll_event(&line.udp) {
            let after = match event {
                LinkEvent::Connected => None,
                LinkEvent::Message(FromServer::Page(page)) => {
                    let room = self.filter.limit - self.servers.len();
                    let is_last = page.next.is_none() || page.servers.is_empty();
                    self.servers.extend(page.servers.into_iter().take(room).map(Into::into));
                    if is_last || self.servers.len() == self.filter.limit {
                        return Ok(true);
                    }
                    page.next
                }
                LinkEvent::Message(_) => continue,
                LinkEvent::Ended(error) => return Err(error.into()),
            };
            line.link.send(&List { filter: self.filter.wire.clone(), after });
            self.deadline = Some(now + PAGE_TIMEOUT);
        }
        if self.deadline.is_some_and(|deadline| now >= deadline) {
            return Err(MasterError::Disconnected(DisconnectReason::TimedOut).into());
        }
        line.transmit(now)?;
        Ok(false)
    }
}

impl fmt::Debug for ServerBrowser {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("ServerBrowser").field("filter", &self.filter).finish_non_exhaustive()
    }
}
