//! The untyped client.

mod calls;
mod datagrams;
mod decoded;
mod entities;
mod events;
mod inputs;
mod levels;
mod playback;
mod recording;
mod send;
mod session;
mod stats;
mod transfers;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

pub use decoded::{DecodedStates, Found, Reading, StateDecoder};
use events::Notice;
use playback::PlaybackSource;
use sendtable_schema::{Schema, Side, Versions};
use session::ServerSession;

use super::calls::Calls;
use super::version::WireVersion;
use super::{ClientConfig, ConfigError, Encryption, EndpointStats, SteadyClock};
use crate::Time;
use crate::connection::{Connection, PacketFormat};
use crate::replication::{ClientWorld, ClientWorldEvent};
use crate::transport::{
    Address, CloseReason, ConnectionId, Dialer, DialerConfig, DisconnectReason, Entropy, Offer,
    PublicKey, ResumeToken, Session, SessionConfig,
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

/// A client that needs no generated code. Messages, entities, inputs and table data are their
/// encoded bytes, in the current version.
///
/// [`Client`](crate::Client) wraps it, and documents each method under the same name. Its table
/// readers are on [`Self::tables`] here.
pub struct ClientEndpoint {
    config: ClientConfig,
    versions: Vec<WireVersion>,
    phase: Phase,
    world: ClientWorld,
    /// The config's key and credential, with whatever redirects have changed since `connect`.
    dialer_config: DialerConfig,
    entropy: Entropy,
    /// That of the present session, or else of the last.
    resume_token: Option<ResumeToken>,
    /// The one that it is resuming with, which stands until the server is known to have taken it.
    claimed_token: Option<ResumeToken>,
    /// A session that is over for the game, while it sends its last packets.
    former: Option<Box<ServerSession>>,
    /// Events that come before the session's own.
    notices: VecDeque<Notice>,
    early: send::EarlyMessages,
    calls: Calls<()>,
    redirects: u8,
    redirect_url: Option<String>,
    /// The latest time seen, for the calls that take none.
    now: Time,
    clock: SteadyClock,
    scratch: Vec<u8>,
    stats: EndpointStats,
}

enum Phase {
    Idle,
    Dialing(Box<Dialer>),
    Open(Box<ServerSession>),
    /// It is given recorded changes in place of a session, for good.
    Playback(PlaybackSource),
}

impl ClientEndpoint {
    /// A client that is not connected.
    pub fn new(versions: Arc<Versions>, config: ClientConfig) -> Result<Self, ConfigError> {
        config.validate()?;
        let offer = Offer::new(&versions, config.newest_packet_format);
        let versions = WireVersion::all(&versions, Side::Client)?;
        Ok(Self {
            world: ClientWorld::new(Arc::clone(&versions[0].state), config.replication),
            calls: Calls::new(Arc::clone(&versions[0].state.schema), Side::Client, config.seed)?,
            versions,
            phase: Phase::Idle,
            dialer_config: DialerConfig {
                offer,
                is_encrypted: config.encryption == Encryption::On,
                server_key: None,
                credential: Vec::new(),
                resume: None,
                joins_early: config.early_join,
                timeout: config.connect_timeout,
                fallback_after: config.fallback_after,
            },
            entropy: Entropy::new(config.seed)?,
            config,
            resume_token: None,
            claimed_token: None,
            former: None,
            notices: VecDeque::new(),
            early: send::EarlyMessages::default(),
            redirects: 0,
            redirect_url: None,
            now: Time::ZERO,
            clock: SteadyClock::default(),
            scratch: Vec::new(),
            stats: EndpointStats::default(),
        })
    }

    /// The current version's schema.
    pub fn schema(&self) -> &Arc<Schema> {
        &self.versions[0].state.schema
    }

    /// How long a connection that is closed may go on delivering its reliable messages.
    pub fn close_linger(&self) -> Duration {
        self.config.connection.close_linger
    }

    /// Starts connecting.
    pub fn connect(&mut self, address: impl Into<Address>) {
        self.connect_any(vec![address.into()]);
    }

    /// Starts connecting to whichever address answers first, trying them in order.
    pub fn connect_any(&mut self, addresses: Vec<Address>) {
        self.start(addresses, None);
    }

    /// The same, as the client that a token is from.
    pub fn resume(&mut self, addresses: Vec<Address>, token: ResumeToken) {
        self.start(addresses, Some(token));
    }

    /// The token of the present session, or else of the last.
    pub fn resume_token(&self) -> Option<ResumeToken> {
        self.claimed_token.as_ref().or(self.resume_token.as_ref()).cloned()
    }

    fn start(&mut self, addresses: Vec<Address>, resume: Option<ResumeToken>) {
        if matches!(self.phase, Phase::Playback(_)) {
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
        self.redirect_url = None;
        self.claimed_token.clone_from(&resume);
        self.dial(addresses, resume);
    }

    /// Closes the connection after its reliable messages, or gives up connecting.
    pub fn disconnect(&mut self, reason: &str) {
        // The server may have accepted us already, and should not have to wait for a timeout.
        let was_dialing = matches!(self.phase, Phase::Dialing(_));
        if was_dialing {
            self.early.clear();
            self.open_session();
        }
        self.flush_early();
        if let Phase::Open(server) = &mut self.phase
            && server.session.connection.is_open()
        {
            server.session.connection.close(&CloseReason::Text(reason).to_bytes());
            server.is_leaving = true;
        }
        if was_dialing {
            self.end(DisconnectReason::Local);
        }
    }

    /// Where the client stands.
    pub fn state(&self) -> ClientState {
        match &self.phase {
            Phase::Playback(_) => ClientState::Connected,
            Phase::Idle => ClientState::Disconnected,
            Phase::Dialing(_) => ClientState::Connecting,
            Phase::Open(server) if server.session.connection.is_open() => ClientState::Connected,
            Phase::Open(_) => ClientState::Closing,
        }
    }

    /// Whether the state is `Connected`.
    pub fn is_connected(&self) -> bool {
        self.state() == ClientState::Connected
    }

    /// Whether no connection has anything left to deliver.
    pub fn is_drained(&self) -> bool {
        self.server()
            .into_iter()
            .chain(self.former.as_deref())
            .all(|server| server.session.is_finished())
    }

    /// The version that the connection speaks.
    pub fn version(&self) -> Option<u32> {
        match &self.phase {
            Phase::Open(server) => {
                Some(self.versions[server.version.index()].messages.served.version)
            }
            Phase::Playback(playback) => Some(playback.version.schema.version),
            Phase::Idle | Phase::Dialing(_) => None,
        }
    }

    /// The packet format that the connection speaks.
    pub fn packet_format(&self) -> Option<PacketFormat> {
        Some(self.server()?.session.format)
    }

    /// The address that answered.
    pub fn server_address(&self) -> Option<Address> {
        Some(self.server()?.session.address)
    }

    /// The URL of the redirect that it followed last, if that had one, until the next `connect`.
    pub fn redirect_url(&self) -> Option<&str> {
        self.redirect_url.as_deref()
    }

    /// The key that the server proved to hold.
    pub fn server_key(&self) -> Option<PublicKey> {
        self.server()?.server_key
    }

    /// The id in the session's packets.
    pub fn connection_id(&self) -> Option<ConnectionId> {
        Some(self.server()?.session.protection.id)
    }

    fn connection(&self) -> Option<&Connection> {
        Some(&self.server()?.session.connection)
    }

    fn connection_mut(&mut self) -> Option<&mut Connection> {
        let Phase::Open(server) = &mut self.phase else { return None };
        Some(&mut server.session.connection)
    }

    fn server(&self) -> Option<&ServerSession> {
        let Phase::Open(server) = &self.phase else { return None };
        Some(server)
    }

    fn dial(&mut self, addresses: Vec<Address>, resume: Option<ResumeToken>) {
        let dialer = Dialer::new(
            DialerConfig { resume, ..self.dialer_config.clone() },
            addresses,
            &mut self.entropy,
        );
        self.phase = Phase::Dialing(Box::new(dialer));
    }

    /// Turns the handshake into a session, if it has got as far as keys.
    fn open_session(&mut self) {
        let Phase::Dialing(dialer) = std::mem::replace(&mut self.phase, Phase::Idle) else {
            return;
        };
        let server_key = dialer.server_key;
        let Some((handshake, mut post_handshake)) = dialer.finish() else { return };
        let version = WireVersion::position(&self.versions, handshake.choice.fingerprint);
        let layout = self.versions[version.index()].layout(handshake.choice.format);
        let mut connection = self.config.connection.clone();
        if post_handshake.has_lasting_key {
            connection.keep_alive -= connection.keep_alive / 2;
        }
        let mut session = Session::new(
            self.now,
            handshake,
            SessionConfig { connection: &connection, layout, sends_id: true },
        );
        self.early.settle(&mut session.connection);
        self.resume_token = post_handshake.token.take();
        // The last session's entries go with its tables.
        self.notices.retain(|notice| !matches!(notice, Notice::World(ClientWorldEvent::Table(_))));
        self.world.restart(Arc::clone(&self.versions[version.index()].state), session.format);
        self.phase = Phase::Open(Box::new(ServerSession::new(
            self.now,
            session,
            version,
            server_key,
            post_handshake,
        )));
    }

    /// Leaves the present session or handshake behind.
    fn retire(&mut self) {
        self.world.end_session();
        // These come before the notice that the session is over.
        self.notices.extend(std::iter::from_fn(|| self.world.poll_event()).map(Notice::World));
        self.notices.extend(self.calls.lose(()).into_iter().map(Notice::LostCall));
        self.early.clear();
        if let Phase::Open(server) = std::mem::replace(&mut self.phase, Phase::Idle) {
            self.former = Some(server);
        }
    }

    fn end(&mut self, reason: DisconnectReason) {
        tracing::debug!(%reason, "disconnected");
        self.retire();
        self.notices.push_back(Notice::Disconnected(reason));
    }
}

impl std::fmt::Debug for ClientEndpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Client")
            .field("protocol", &self.versions[0].messages.served.schema.name)
            .field("state", &self.state())
            .finish_non_exhaustive()
    }
}
