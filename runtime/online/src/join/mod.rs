//! Browsing the master's list, and reaching a game by its code.
//!
//! ```no_run
//! # use sendtable::{Carrier, ClientConfig, Protocol, Ticker};
//! use sendtable_online::join::Join;
//!
//! # fn run<P: Protocol>() -> Result<(), Box<dyn std::error::Error>> {
//! let mut join = Join::start(&"master.example.com:27900".parse()?, "7QK2M-X9D4B".parse()?)?;
//! let mut ticker = Ticker::new(60);
//! let mut route = loop {
//!     if let Some(outcome) = join.poll(ticker.wait()) {
//!         break outcome?;
//!     }
//! };
//! let mut client = route.connect::<P>(ClientConfig::default())?;
//! loop {
//!     let now = ticker.wait();
//!     route.receive(&mut client, now)?;
//!     route.send(&mut client, now)?;
//! }
//! # }
//! ```

mod browse;
mod line;
mod race;
mod relay;
mod route;

use std::time::Duration;
use std::{fmt, io};

use sendtable::Time;

pub use self::browse::{Filter, ListedServer, ServerBrowser};
use self::line::Line;
use self::race::{Race, Winner};
#[cfg(sendtable_fuzzing)]
pub use self::relay::{Relay, RelayState};
pub use self::route::{Path, Route};
use crate::common::interfaces::InterfaceSearch;
use crate::common::link::LinkEvent;
use crate::common::net::random_token;
use crate::common::probe::Probe;
use crate::common::wire::{self, FromServer, Tokens};
use crate::{JoinCode, MasterAddress, MasterError};

/// How long the host has to answer the master's introduction.
const HOST_TIMEOUT: Duration = Duration::from_secs(5);

/// Why there is no path to a game, or no list.
#[derive(Debug, thiserror::Error)]
#[non_exhaustive]
pub enum JoinError {
    /// The master cannot be reached or has refused, for one because it does not know the code.
    #[error(transparent)]
    Master(#[from] MasterError),
    /// The host did not answer the master. It has probably just stopped.
    #[error("the host does not answer the master")]
    HostSilent,
    /// No direct path works, and the master offers no TURN server.
    #[error("no direct path to the host works, and the master has no relay")]
    NoRelay,
    /// No direct path works, and the TURN server is full or has another secret than the master.
    #[error("no direct path to the host works, and the relay has refused")]
    RelayRefused,
    /// No direct path works, and the TURN server does not answer.
    #[error("no direct path to the host works, and the relay does not answer")]
    RelaySilent,
    /// No direct path works, and the host's packets do not reach the relay.
    #[error("the host cannot be reached, not even through the relay")]
    HostUnreachable,
    /// The socket is broken.
    #[error(transparent)]
    Socket(#[from] io::Error),
}

/// A search for a path to a hosted game. Dropping it gives up.
pub struct Join {
    code: JoinCode,
    tokens: Tokens,
    search: InterfaceSearch,
    phase: Phase,
    /// Until the outcome has been given.
    line: Option<Line>,
}

enum Phase {
    Dialing,
    ListingInterfaces,
    Asked { deadline: Time },
    Racing(Box<Race>),
}

impl Join {
    /// Binds a socket on any port, and starts asking `master` for the game with this code.
    pub fn start(master: &MasterAddress, code: JoinCode) -> io::Result<Self> {
        let line = Line::dial(master)?;
        Ok(Self {
            code,
            tokens: Tokens { ping: random_token()?, pong: random_token()?, knock: random_token()? },
            search: InterfaceSearch::start(line.udp.local_addr()),
            phase: Phase::Dialing,
            line: Some(line),
        })
    }

    /// Does what is due, without blocking. Call it in each frame until it gives the outcome, which
    /// it does once.
    pub fn poll(&mut self, now: Time) -> Option<Result<Route, JoinError>> {
        let mut line = self.line.take()?;
        match self.advance(&mut line, now) {
            Ok(None) => {
                self.line = Some(line);
                None
            }
            Ok(Some(winner)) => Some(Ok(Route::new(line, winner, now))),
            Err(error) => Some(Err(error)),
        }
    }

    fn advance(&mut self, line: &mut Line, now: Time) -> Result<Option<Winner>, JoinError> {
        line.receive(now, |source, datagram| {
            if let (Phase::Racing(race), Some(probe)) = (&mut self.phase, Probe::parse(datagram)) {
                race.handle_probe(source, probe);
            }
        })?;
        while let Some(event) = line.link.poll_event(&line.udp) {
            match (event, &mut self.phase) {
                (LinkEvent::Connected, _) => self.phase = Phase::ListingInterfaces,
                (LinkEvent::Message(FromServer::Found(found)), Phase::Asked { .. }) => {
                    let race = Race::start(found, self.tokens.clone(), line, now);
                    self.phase = Phase::Racing(Box::new(race));
                }
                (LinkEvent::Message(_), _) => {}
                (LinkEvent::Ended(error), Phase::Racing(race)) => race.lose_master(error),
                (LinkEvent::Ended(error), _) => return Err(error.into()),
            }
        }
        let mut winner = None;
        match &mut self.phase {
            Phase::ListingInterfaces if let Some(interfaces) = self.search.poll() => {
                let (tokens, ipv6) = (self.tokens.clone(), interfaces.ipv6.first().copied());
                line.link.send(&wire::Join { code: self.code.0, tokens, ipv6 });
                self.phase = Phase::Asked { deadline: now + HOST_TIMEOUT };
            }
            Phase::Asked { deadline } if now >= *deadline => return Err(JoinError::HostSilent),
            Phase::Racing(race) => winner = race.poll(line, now)?,
            _ => {}
        }
        line.transmit(now)?;
        Ok(winner)
    }
}

impl fmt::Debug for Join {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("Join").finish_non_exhaustive()
    }
}
