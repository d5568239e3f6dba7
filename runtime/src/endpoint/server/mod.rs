//! The untyped server.

mod admit;
#[cfg(feature = "parallel")]
mod batch;
mod calls;
mod datagrams;
mod entities;
mod events;
mod inputs;
mod interest;
mod levels;
mod mirror;
mod peer;
#[cfg(feature = "query")]
mod queries;
mod recording;
mod seats;
mod send;
mod slots;
mod stats;
mod tables;
mod transfers;

use std::collections::VecDeque;
use std::sync::Arc;
use std::time::Duration;

pub use interest::Viewer;
pub use send::Broadcast;
use sendtable_schema::{Schema, Side, Versions};
pub use slots::PeerId;
use slots::Slots;

use super::calls::Calls;
use super::version::WireVersion;
use super::{Admission, ConfigError, Encryption, EndpointStats, ServerConfig, SteadyClock};
use crate::Time;
use crate::connection::{Connection, PacketFormat};
use crate::replication::{EntityError, PeerSlot, ServerWorld};
use crate::transport::{
    Address, ConnectionId, Entropy, Listener, ListenerConfig, Offer, PublicKey, SecretKey,
};

/// A server that needs no generated code. Messages, entities, inputs and table data are their
/// encoded bytes, in the current version.
///
/// [`Server`](crate::Server) wraps it, and documents each method under the same name. Its table
/// readers are on [`Self::tables`] here.
pub struct ServerEndpoint {
    config: ServerConfig,
    versions: Vec<WireVersion>,
    slots: Slots,
    world: ServerWorld,
    listener: Listener,
    calls: Calls<PeerId>,
    pending_disconnect: Option<calls::PendingDisconnect>,
    /// The peers whose seats others have taken, until the game hears that they have left.
    replaced: VecDeque<PeerId>,
    #[cfg(feature = "parallel")]
    batch: batch::Batch,
    #[cfg(feature = "query")]
    responder: Option<crate::a2s::Responder>,
    public_key: Option<PublicKey>,
    /// The slot at which the sweep for packets goes on.
    cursor: PeerSlot,
    /// How many more events the peer at the head of the line may have before the next one's turn.
    turn_left: u32,
    /// The latest time seen, for the calls that take none.
    now: Time,
    clock: SteadyClock,
    /// One translation of the message being broadcast for each version.
    translations: Vec<send::Translated>,
    scratch: Vec<u8>,
    stats: EndpointStats,
}

impl ServerEndpoint {
    /// A server with no peers.
    pub fn new(versions: Arc<Versions>, mut config: ServerConfig) -> Result<Self, ConfigError> {
        config.validate()?;
        let mut entropy = Entropy::new(config.seed)?;
        // From a stream of its own, so that the keys of a seeded server depend on its seed alone.
        let random = Entropy::new(config.seed.map(|seed| !seed))?.u64() as u16;
        let first_generation = config.first_generation.unwrap_or(random);
        let has_lasting_key = config.key.is_some();
        let key = (config.encryption == Encryption::On)
            .then(|| config.key.take().unwrap_or_else(|| SecretKey::from_bytes(entropy.bytes())));
        let public_key = key.as_ref().map(SecretKey::public_key);
        let listener = ListenerConfig {
            key,
            has_lasting_key,
            is_open: config.admission == Admission::Open,
            always_challenges: config.always_challenge,
            max_ended_tickets: 4 * config.max_peers,
            offer: Offer::new(&versions, config.newest_packet_format),
            max_pending: config.max_pending,
            admission_timeout: config.admission_timeout,
        };
        let versions = WireVersion::all(&versions, Side::Server)?;
        let states: Vec<_> = versions.iter().map(|version| Arc::clone(&version.state)).collect();
        Ok(Self {
            slots: Slots::new(config.max_peers, config.hold_seats.is_some()),
            world: ServerWorld::new(
                &states,
                config.replication,
                first_generation,
                config.start_threads()?,
            ),
            listener: Listener::new(listener, entropy),
            calls: Calls::new(Arc::clone(&states[0].schema), Side::Server, config.seed)?,
            pending_disconnect: None,
            replaced: VecDeque::new(),
            #[cfg(feature = "parallel")]
            batch: batch::Batch::default(),
            #[cfg(feature = "query")]
            responder: None,
            translations: versions.iter().map(|_| send::Translated::default()).collect(),
            config,
            versions,
            public_key,
            cursor: PeerSlot(0),
            turn_left: 0,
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

    /// The peers that can be sent to.
    pub fn peers(&self) -> impl Iterator<Item = PeerId> {
        self.slots.iter().filter(|peer| peer.is_open()).map(|peer| peer.id)
    }

    /// How many peers can be sent to.
    pub fn peer_count(&self) -> usize {
        self.peers().count()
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
        Some(self.versions[self.slots.get(peer)?.version.index()].messages.served.version)
    }

    /// The packet format that a peer's connection speaks.
    pub fn packet_format(&self, peer: PeerId) -> Option<PacketFormat> {
        Some(self.slots.get(peer)?.session.format)
    }

    /// The earlier peer whose session this one has resumed.
    pub fn resumed_peer(&self, peer: PeerId) -> Option<PeerId> {
        self.slots.get(peer)?.resumes
    }

    /// The id in a peer's packets.
    pub fn connection_id(&self, peer: PeerId) -> Option<ConnectionId> {
        Some(self.slots.get(peer)?.session.protection.id)
    }

    /// The key that clients can pin, unless encryption is off.
    pub fn public_key(&self) -> Option<PublicKey> {
        self.public_key
    }

    /// How many clients are between the welcome and their place.
    pub fn pending_count(&self) -> usize {
        self.listener.pending_count()
    }

    /// Whether no connection has anything left to deliver.
    pub fn is_drained(&self) -> bool {
        self.slots.iter().all(|peer| peer.session.is_finished())
    }

    /// The slot of a peer that the game knows, or whose seat is held.
    #[inline]
    fn slot(&self, peer: PeerId) -> Result<PeerSlot, EntityError> {
        let has_seat = self.slots.get(peer).is_some() || self.slots.is_seat_held(peer);
        has_seat.then_some(peer.slot()).ok_or(EntityError::StalePeer)
    }

    fn connection(&self, peer: PeerId) -> Option<&Connection> {
        Some(&self.slots.get(peer)?.session.connection)
    }

    /// Also has the peer polled for packets, and then for events.
    fn connection_mut(&mut self, peer: PeerId) -> Option<&mut Connection> {
        Some(&mut self.slots.get_mut(peer)?.session.connection)
    }
}

impl std::fmt::Debug for ServerEndpoint {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        f.debug_struct("Server")
            .field("protocol", &self.versions[0].messages.served.schema.name)
            .field("peers", &self.peer_count())
            .finish_non_exhaustive()
    }
}
