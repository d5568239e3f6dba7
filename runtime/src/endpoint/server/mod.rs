//! The untyped server.

mod admit;
mod datagrams;
mod events;
mod peer;
#[cfg(feature = "query")]
mod queries;
mod send;
mod slots;

use std::sync::Arc;

pub use send::Broadcast;
use sendtable_schema::{Side, Versions};
pub use slots::PeerId;
use slots::Slots;

use super::version::MessageVersion;
use super::{ConfigError, Encryption, EndpointStats, ServerConfig};
use crate::Time;
use crate::connection::Connection;
use crate::replication::{self, ServerWorld};
use crate::transport::{
    Address, ConnectionId, Entropy, Listener, ListenerConfig, PublicKey, SecretKey,
};

/// A server that needs no generated code: messages are their encoded bytes, in the current version.
///
/// Its methods are those of [`Server`](crate::Server), which is a typed front for it.
pub struct ServerEndpoint {
    pub(crate) config: ServerConfig,
    pub(crate) versions: Vec<MessageVersion>,
    pub(crate) slots: Slots,
    pub(crate) world: ServerWorld,
    pub(crate) listener: Listener,
    #[cfg(feature = "query")]
    pub(crate) responder: Option<crate::a2s::Responder>,
    public_key: Option<PublicKey>,
    /// The slot at which the sweep for packets goes on.
    cursor: usize,
    /// How many more events the peer at the head of the line may have before the next one's turn.
    turn_left: u32,
    /// The latest time seen, for the calls that take none.
    now: Time,
    /// One translation of the message being broadcast for each version.
    translations: Vec<send::Translated>,
    scratch: Vec<u8>,
    /// The message that `poll_event` has lent out.
    lent: Vec<u8>,
    stats: EndpointStats,
}

impl ServerEndpoint {
    /// A server with no peers.
    pub fn new(versions: Arc<Versions>, mut config: ServerConfig) -> Result<Self, ConfigError> {
        config.validate()?;
        let mut entropy = Entropy::new(config.seed)?;
        let key = (config.encryption == Encryption::On)
            .then(|| config.key.take().unwrap_or_else(|| SecretKey::from_bytes(entropy.bytes())));
        let public_key = key.as_ref().map(SecretKey::public_key);
        let listener = ListenerConfig {
            key,
            offer: MessageVersion::offer(&versions),
            max_pending: config.max_pending,
            admission_timeout: config.admission_timeout,
        };
        let message_versions = MessageVersion::all(&versions, Side::Server);
        Ok(Self {
            slots: Slots::new(config.max_peers),
            world: ServerWorld::new(
                &replication::StateVersion::all(&versions)?,
                config.replication,
            ),
            listener: Listener::new(listener, entropy),
            #[cfg(feature = "query")]
            responder: None,
            translations: message_versions.iter().map(|_| send::Translated::default()).collect(),
            config,
            versions: message_versions,
            public_key,
            cursor: 0,
            turn_left: 0,
            now: Time::ZERO,
            scratch: Vec::new(),
            lent: Vec::new(),
            stats: EndpointStats::default(),
        })
    }

    /// Ends the game's tick.
    pub fn end_tick(&mut self, now: Time) {
        self.now = self.now.max(now);
        self.world.end_tick(now);
        self.slots.wake_all();
    }

    /// The peers that can be sent to.
    pub fn peers(&self) -> impl Iterator<Item = PeerId> {
        self.slots.iter().filter(|peer| peer.is_open()).map(|peer| peer.id)
    }

    /// Whether a peer can be sent to.
    pub fn is_connected(&self, peer: PeerId) -> bool {
        self.slots.get(peer).is_some_and(peer::Peer::is_open)
    }

    /// Where a peer's packets go.
    pub fn peer_address(&self, peer: PeerId) -> Option<Address> {
        Some(self.slots.get(peer)?.session.address)
    }

    /// The version that a peer's connection speaks.
    pub fn peer_version(&self, peer: PeerId) -> Option<u32> {
        Some(self.versions[self.slots.get(peer)?.version].served.version)
    }

    /// The id in a peer's packets.
    pub fn connection_id(&self, peer: PeerId) -> Option<ConnectionId> {
        Some(self.slots.get(peer)?.session.protection.id)
    }

    /// The key that clients can pin, unless encryption is off.
    pub fn public_key(&self) -> Option<PublicKey> {
        self.public_key
    }

    /// How many clients are between the challenge and their place.
    pub fn pending_count(&self) -> usize {
        self.listener.pending_count()
    }

    /// Whether no connection has anything left to deliver.
    pub fn is_drained(&self) -> bool {
        self.slots.iter().all(|peer| {
            peer.stream == super::StreamState::Closed || peer.session.connection.is_finished()
        })
    }

    /// The counts of all datagrams.
    pub fn endpoint_stats(&self) -> EndpointStats {
        let Listener { handshakes, refusals, .. } = self.listener;
        EndpointStats { handshakes, refusals, ..self.stats }
    }

    pub(crate) fn connection(&self, peer: PeerId) -> Option<&Connection> {
        Some(&self.slots.get(peer)?.session.connection)
    }

    /// Also has the peer polled for packets, and then for events.
    pub(crate) fn connection_mut(&mut self, peer: PeerId) -> Option<&mut Connection> {
        Some(&mut self.slots.get_mut(peer)?.session.connection)
    }
}

impl std::fmt::Debug for ServerEndpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server")
            .field("protocol", &self.versions[0].served.schema.name)
            .field("peers", &self.peers().count())
            .finish_non_exhaustive()
    }
}
