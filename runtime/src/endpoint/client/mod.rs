//! The untyped client.

mod datagrams;
mod events;
mod playback;
mod send;
mod session;

use std::collections::VecDeque;
use std::sync::Arc;

use sendtable_schema::{Side, Versions};
use session::ServerSession;

use super::version::MessageVersion;
use super::{ClientConfig, ClientEvent, ConfigError, Encryption, EndpointStats};
use crate::Time;
use crate::connection::Connection;
use crate::replication::{self, ClientWorld};
use crate::transport::{
    Address, CloseReason, ConnectionId, Dialer, DialerConfig, DisconnectReason, Entropy, PublicKey,
    Session,
};

/// Where a client stands.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
#[non_exhaustive]
pub enum ClientState {
    /// It has no session and is not looking for one.
    Disconnected,
    /// The handshake is under way.
    Connecting,
    /// It has a session.
    Connected,
    /// The session is over, and the game has yet to poll the event that says why.
    Closing,
}

/// A client that needs no generated code: messages are their encoded bytes, in the current version.
///
/// Its methods are those of [`Client`](crate::Client), which is a typed front for it.
pub struct ClientEndpoint {
    pub(crate) config: ClientConfig,
    pub(crate) versions: Vec<MessageVersion>,
    pub(crate) phase: Phase,
    pub(crate) world: ClientWorld,
    /// The layouts of each served version's state.
    pub(crate) state_versions: Vec<Arc<replication::StateVersion>>,
    /// The config's terms, with whatever redirects have changed since `connect`.
    dialer_config: DialerConfig,
    entropy: Entropy,
    /// A session of which the game has heard the last, while it finishes its goodbyes.
    former: Option<Box<ServerSession>>,
    /// Events that come before the session's own.
    notices: VecDeque<ClientEvent<std::convert::Infallible>>,
    early: send::EarlyMessages,
    /// The demo that it plays, if it is a playback's.
    playback: Option<playback::PlaybackSource>,
    redirects: u8,
    /// The latest time seen, for the calls that take none.
    now: Time,
    scratch: Vec<u8>,
    /// The message that `poll_event` has lent out.
    lent: Vec<u8>,
    stats: EndpointStats,
}

pub(crate) enum Phase {
    Idle,
    Dialing(Box<Dialer>),
    Open(Box<ServerSession>),
}

impl ClientEndpoint {
    /// A client that is not connected.
    pub fn new(versions: Arc<Versions>, config: ClientConfig) -> Result<Self, ConfigError> {
        config.validate()?;
        let state_versions = replication::StateVersion::all(&versions)?;
        Ok(Self {
            world: ClientWorld::new(Arc::clone(&state_versions[0]), config.replication),
            state_versions,
            versions: MessageVersion::all(&versions, Side::Client),
            phase: Phase::Idle,
            dialer_config: DialerConfig {
                offer: MessageVersion::offer(&versions),
                is_encrypted: config.encryption == Encryption::On,
                server_key: None,
                credential: Vec::new(),
                timeout: config.connect_timeout,
                fallback_after: config.fallback_after,
            },
            entropy: Entropy::new(config.seed)?,
            config,
            former: None,
            notices: VecDeque::new(),
            early: send::EarlyMessages::default(),
            playback: None,
            redirects: 0,
            now: Time::ZERO,
            scratch: Vec::new(),
            lent: Vec::new(),
            stats: EndpointStats::default(),
        })
    }

    /// Starts connecting.
    pub fn connect(&mut self, address: impl Into<Address>) {
        self.connect_any(vec![address.into()]);
    }

    /// Starts connecting to whichever address answers first, trying them in order.
    pub fn connect_any(&mut self, addresses: Vec<Address>) {
        if self.playback.is_some() {
            return;
        }
        if !matches!(self.phase, Phase::Idle) {
            self.disconnect("");
        }
        if !matches!(self.phase, Phase::Idle) {
            self.end(DisconnectReason::Local);
        }
        self.dialer_config.server_key = self.config.server_key;
        self.dialer_config.credential.clone_from(&self.config.credential.0);
        self.redirects = 0;
        self.dial(addresses);
    }

    /// Closes the connection after its reliable messages, or gives up connecting.
    pub fn disconnect(&mut self, reason: &str) {
        // The server may have accepted us already, and should not have to wait for a timeout.
        let was_dialing = matches!(self.phase, Phase::Dialing(_));
        if was_dialing {
            self.early.clear();
            self.open_line();
        }
        self.flush_early();
        if let Phase::Open(line) = &mut self.phase
            && line.session.connection.is_open()
        {
            line.session.connection.close(&CloseReason::Text(reason).to_bytes());
            line.is_leaving = true;
        }
        if was_dialing {
            self.end(DisconnectReason::Local);
        }
    }

    /// Where the client stands.
    pub fn state(&self) -> ClientState {
        match &self.phase {
            Phase::Idle if self.playback.is_some() => ClientState::Connected,
            Phase::Idle => ClientState::Disconnected,
            Phase::Dialing(_) => ClientState::Connecting,
            Phase::Open(line) if line.session.connection.is_open() => ClientState::Connected,
            Phase::Open(_) => ClientState::Closing,
        }
    }

    /// Whether no connection has anything left to deliver.
    pub fn is_drained(&self) -> bool {
        self.line().into_iter().chain(self.former.as_deref()).all(ServerSession::is_finished)
    }

    /// The version that the connection speaks.
    pub fn version(&self) -> Option<u32> {
        let recorded = self.playback.as_ref().map(|playback| playback.version.schema.version);
        recorded.or_else(|| Some(self.versions[self.line()?.version].served.version))
    }

    /// The address that answered.
    pub fn server_address(&self) -> Option<Address> {
        Some(self.line()?.session.address)
    }

    /// The key that the server proved to hold.
    pub fn server_key(&self) -> Option<PublicKey> {
        self.line()?.server_key
    }

    /// The id in the session's packets.
    pub fn connection_id(&self) -> Option<ConnectionId> {
        Some(self.line()?.session.protection.id)
    }

    /// The counts of all datagrams.
    pub fn endpoint_stats(&self) -> EndpointStats {
        self.stats
    }

    pub(crate) fn connection(&self) -> Option<&Connection> {
        Some(&self.line()?.session.connection)
    }

    pub(crate) fn connection_mut(&mut self) -> Option<&mut Connection> {
        let Phase::Open(line) = &mut self.phase else { return None };
        Some(&mut line.session.connection)
    }

    pub(crate) fn line(&self) -> Option<&ServerSession> {
        let Phase::Open(line) = &self.phase else { return None };
        Some(line)
    }

    fn dial(&mut self, addresses: Vec<Address>) {
        let dialer = Dialer::new(self.dialer_config.clone(), addresses, &mut self.entropy);
        self.phase = Phase::Dialing(Box::new(dialer));
    }

    /// Turns the handshake into a session, if it has got as far as keys.
    fn open_line(&mut self) {
        let Phase::Dialing(dialer) = std::mem::replace(&mut self.phase, Phase::Idle) else {
            return;
        };
        let server_key = dialer.server_key;
        let Some(handshake) = dialer.finish() else { return };
        let version = MessageVersion::position(&self.versions, handshake.fingerprint);
        let layout = self.versions[version].layout.clone();
        let session = Session::new(self.now, handshake, &self.config.connection, layout);
        self.world.restart(Arc::clone(&self.state_versions[version]));
        self.phase =
            Phase::Open(Box::new(ServerSession::new(self.now, session, version, server_key)));
    }

    /// Leaves the present session or handshake behind.
    fn retire(&mut self) {
        self.world.end_observers();
        self.early.clear();
        if let Phase::Open(line) = std::mem::replace(&mut self.phase, Phase::Idle) {
            self.former = Some(line);
        }
    }

    fn end(&mut self, reason: DisconnectReason) {
        tracing::debug!(%reason, "disconnected");
        self.retire();
        self.notices.push_back(ClientEvent::Disconnected(reason));
    }
}

impl std::fmt::Debug for ClientEndpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client")
            .field("protocol", &self.versions[0].served.schema.name)
            .field("state", &self.state())
            .finish_non_exhaustive()
    }
}
