//! A session with the master, on a socket that it shares with the game.

use std::io;
use std::net::{SocketAddr, ToSocketAddrs};
use std::str::FromStr;
use std::time::Duration;

use sendtable::{
    Address, Carrier, Client, ClientConfig, ClientEvent, ClientMessage, ConnectionConfig,
    DisconnectReason, Endpoint, PublicKey, Time, Udp,
};

use super::background::Background;
use super::wire::{FromServer, Master, Refusal};

/// Where the master server is: `host:port`, or several instances with commas between them.
///
/// Names are looked up on a thread, for each new session.
///
/// ```
/// use sendtable_online::MasterAddress;
///
/// # let key = sendtable::SecretKey::generate()?.public_key();
/// let master = "master.example.com:27900".parse::<MasterAddress>()?.with_key(key);
/// # Ok::<(), Box<dyn std::error::Error>>(())
/// ```
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct MasterAddress {
    names: Vec<String>,
    key: Option<PublicKey>,
}

impl MasterAddress {
    /// Pins the master's key. Without that, someone on the path can pose as the master, read
    /// tokens and codes, and hand out a false key for a host.
    #[must_use]
    pub fn with_key(self, key: PublicKey) -> Self {
        Self { key: Some(key), ..self }
    }
}

/// Text that is not a [`MasterAddress`].
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
#[error("{0:?} is not a host and a port, such as master.example.com:27900")]
pub struct ParseMasterError(String);

impl FromStr for MasterAddress {
    type Err = ParseMasterError;

    fn from_str(text: &str) -> Result<Self, ParseMasterError> {
        let names = text.split(',').map(str::trim).map(|name| match name.rsplit_once(':') {
            Some((host, port))
                if !host.is_empty() && !host.contains('/') && port.parse::<u16>().is_ok() =>
            {
                Ok(name.to_owned())
            }
            _ => Err(ParseMasterError(name.to_owned())),
        });
        Ok(Self { names: names.collect::<Result<_, _>>()?, key: None })
    }
}

/// Why the master has not done what it was asked.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[non_exhaustive]
pub enum MasterError {
    /// Its name gave no address that the socket can reach.
    #[error("cannot look up the master: {0}")]
    Lookup(String),
    /// The session could not be made, or has ended.
    #[error("no session with the master: {0}")]
    Disconnected(DisconnectReason),
    /// It wants a registration token, and the host has none or a wrong one.
    #[error("the master wants a valid registration token")]
    Token,
    /// It holds as many servers as it may.
    #[error("the master is full")]
    Full,
    /// It holds as many servers from this IPv4 address or IPv6 /64 as it may.
    #[error("the master has too many servers from this address")]
    AddressFull,
    /// This address has asked too often.
    #[error("the master has had too many requests from this address")]
    TooFast,
    /// No host that is alive has this join code.
    #[error("no game has this code")]
    UnknownCode,
    /// The TURN server relays from an address that the master was not told of.
    #[error("the relay's address is not among the master's --turn-relay addresses")]
    UnknownRelay,
    /// A later release of the master has refused, for a reason that this one does not know.
    #[error("the master has refused")]
    Other,
}

impl From<Refusal> for MasterError {
    fn from(refusal: Refusal) -> Self {
        match refusal {
            Refusal::Other => Self::Other,
            Refusal::Token => Self::Token,
            Refusal::Full => Self::Full,
            Refusal::AddressFull => Self::AddressFull,
            Refusal::TooFast => Self::TooFast,
            Refusal::UnknownCode => Self::UnknownCode,
            Refusal::UnknownRelay => Self::UnknownRelay,
        }
    }
}

/// How long a master may be silent. A host pings well within this, which also keeps its NAT open.
pub const DEFAULT_TIMEOUT: Duration = Duration::from_secs(12);

pub enum LinkEvent {
    Connected,
    Message(FromServer),
    /// The last event after each `dial`.
    Ended(MasterError),
}

pub struct Link {
    names: Vec<String>,
    client: Client<Master>,
    lookup: Option<Background<Vec<SocketAddr>>>,
    addresses: Vec<SocketAddr>,
    dials: usize,
    refusal: Option<Refusal>,
}

impl Link {
    pub fn new(master: &MasterAddress, timeout: Duration) -> io::Result<Self> {
        let mut config = ClientConfig::default()
            .connection(ConnectionConfig::default().timeout(timeout).keep_alive(timeout / 3))
            .connect_timeout(timeout.min(Duration::from_secs(5)))
            .fallback_after(Duration::from_millis(300))
            .max_redirects(0)
            .auto_ready(false);
        if let Some(key) = master.key {
            config = config.server_key(key);
        }
        Ok(Self {
            names: master.names.clone(),
            client: Client::new(config).map_err(io::Error::other)?,
            lookup: None,
            addresses: Vec::new(),
            dials: 0,
            refusal: None,
        })
    }

    /// Starts a session.
    pub fn dial(&mut self) {
        let names = self.names.clone();
        self.lookup = Some(match names.iter().map(|name| name.parse()).collect() {
            Ok(literal) => Background::ready(literal),
            Err(_) => Background::spawn(move || look_up(&names)),
        });
    }

    /// Returns whether the datagram was the master's.
    pub fn handle_datagram(&mut self, now: Time, from: Address, datagram: &mut [u8]) -> bool {
        let is_ours = from.socket_addr().is_some_and(|from| self.addresses.contains(&from));
        if is_ours {
            self.client.handle_datagram(now, from, datagram);
        }
        is_ours
    }

    pub fn poll_event(&mut self, udp: &Udp) -> Option<LinkEvent> {
        if let Some(found) = Background::poll(&mut self.lookup)
            && let Err(error) = found.and_then(|addresses| self.connect(addresses, udp))
        {
            return Some(LinkEvent::Ended(MasterError::Lookup(error.to_string())));
        }
        loop {
            match self.client.poll_event()? {
                ClientEvent::Connected => return Some(LinkEvent::Connected),
                ClientEvent::Message(FromServer::Refused(refused)) => {
                    self.refusal = Some(refused.reason);
                }
                ClientEvent::Message(message) => return Some(LinkEvent::Message(message)),
                ClientEvent::Disconnected(reason) => {
                    let refusal = self.refusal.take().map(MasterError::from);
                    return Some(LinkEvent::Ended(
                        refusal.unwrap_or(MasterError::Disconnected(reason)),
                    ));
                }
                _ => {}
            }
        }
    }

    fn connect(&mut self, addresses: Vec<SocketAddr>, udp: &Udp) -> io::Result<()> {
        let reachable = addresses.into_iter().map(Address::udp).filter(|&it| udp.carries(it));
        let mut addresses: Vec<_> = reachable.filter_map(|it| it.socket_addr()).collect();
        let first = self.dials.checked_rem(addresses.len());
        addresses.rotate_left(first.ok_or_else(|| {
            io::Error::other("it has no address in the family that the socket is bound to")
        })?);
        // Only over IPv4 does the master see a NAT's mapping. IPv6 addresses are known locally.
        addresses.sort_by_key(SocketAddr::is_ipv6);
        self.dials += 1;
        self.client.connect_any(addresses.iter().copied());
        self.addresses = addresses;
        Ok(())
    }

    /// A message that finds no session or no room is dropped: that session is about to end.
    pub fn send(&mut self, message: &impl ClientMessage<Master>) {
        let _ = self.client.send(message);
    }

    /// Sends the session's packets, and whatever else the socket has buffered.
    pub fn transmit(&mut self, udp: &mut Udp, now: Time) -> io::Result<()> {
        udp.send(&mut self.client, now)
    }

    pub fn close(&mut self) {
        self.lookup = None;
        self.client.disconnect("");
    }
}

/// Fails only if every name does.
fn look_up(names: &[String]) -> io::Result<Vec<SocketAddr>> {
    let (mut addresses, mut failure) = (Vec::new(), None);
    for name in names {
        match name.to_socket_addrs() {
            Ok(found) => addresses.extend(found),
            Err(error) => failure = Some(io::Error::other(format!("{name}: {error}"))),
        }
    }
    failure.filter(|_| addresses.is_empty()).map_or(Ok(addresses), Err)
}
