//! What servers and clients tell the game.

use std::fmt;

use super::PeerId;
use crate::EntityId;
use crate::connection::{CloseCause, TransferEvent};
use crate::replication::{
    ClientWorldEvent, EntityError, EntityEvent, Level, SpawnGuess, TableEvent,
};
use crate::transport::{Address, DisconnectReason};

/// Something that happened on a server. `M` is the protocol's `FromClient`.
///
/// Each peer has one `Connected`, then its other events, then one `Disconnected`.
///
/// ```
/// # use sendtable::{Protocol, Server, ServerEvent};
/// # fn run<P: Protocol>(server: &mut Server<P>, handle: fn(sendtable::PeerId, P::FromClient)) {
/// while let Some(event) = server.poll_event() {
///     match event {
///         ServerEvent::Message { peer, message } => handle(peer, message),
///         ServerEvent::Disconnected { peer, reason } => println!("{peer} left: {reason}"),
///         _ => {}
///     }
/// }
/// # }
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ServerEvent<M> {
    /// A client waits to be accepted or refused. Only with [`Admission::Ask`](crate::Admission).
    JoinRequested(JoinRequest),
    /// A client has joined. Broadcasts reach it from now on.
    Connected {
        /// Its handle.
        peer: PeerId,
    },
    /// A client sent a message.
    Message {
        /// The sender.
        peer: PeerId,
        /// The message, in the current version.
        message: M,
    },
    /// Something has happened to one of a client's transfers.
    Transfer {
        /// The client.
        peer: PeerId,
        /// What happened.
        event: TransferEvent,
    },
    /// A client has proved a new address or port, and is sent its packets there.
    Moved {
        /// The client.
        peer: PeerId,
        /// Where it is now.
        address: Address,
    },
    /// A client has loaded the level, and gets its entities from now on.
    Ready {
        /// The client.
        peer: PeerId,
    },
    /// A client has had every entity that it could see when it became ready.
    Synced {
        /// The client.
        peer: PeerId,
    },
    /// A change to an entity was refused, so it keeps its last valid state. Further refusals are
    /// not announced until a change has succeeded.
    InvalidEntity {
        /// The entity.
        entity: EntityId,
        /// What was wrong.
        error: EntityError,
    },
    /// A client has left. Its handle reaches nobody from now on.
    Disconnected {
        /// Its handle.
        peer: PeerId,
        /// Why.
        reason: DisconnectReason,
    },
    /// The time is up for which a peer's [seat was held](crate::ServerConfig::hold_seats). It has
    /// lost what it owned, and has left its groups.
    SeatExpired {
        /// The handle that it had.
        peer: PeerId,
    },
}

/// Something that happened on a client. `M` is the protocol's `FromServer`.
///
/// ```
/// # use sendtable::{Client, ClientEvent, Protocol};
/// # fn run<P: Protocol>(client: &mut Client<P>, handle: fn(P::FromServer), load: fn(&str)) {
/// while let Some(event) = client.poll_event() {
///     match event {
///         ClientEvent::Message(message) => handle(message),
///         ClientEvent::Level(level) => load(&level.name),
///         ClientEvent::Disconnected(reason) => println!("{reason}"),
///         _ => {}
///     }
/// }
/// # }
/// ```
#[derive(Clone, Debug, PartialEq)]
#[non_exhaustive]
pub enum ClientEvent<M> {
    /// The server has accepted the client. With [`early_join`](crate::ClientConfig::early_join), it
    /// may only have promised it a place.
    Connected,
    /// The server sent a message, here in the current version.
    Message(M),
    /// Something has happened to a transfer.
    Transfer(TransferEvent),
    /// A level has begun, and its tables have arrived. Entities follow once the client is
    /// [ready](crate::Client::ready).
    Level(Level),
    /// Every entity has arrived that the client could see when it became ready.
    Synced,
    /// Something has happened to an entity.
    Entity(EntityEvent),
    /// A table's entry is new, or has new data.
    Table(TableEvent),
    /// The server has answered a [`predict_spawn`](crate::Client::predict_spawn).
    SpawnResolved {
        /// What that returned.
        guess: SpawnGuess,
        /// The entity, which has arrived and whose `Spawned` follows. `None` if none is coming.
        entity: Option<EntityId>,
    },
    /// The session has ended, and the client is connecting to the server it was sent to.
    /// `Connected` or `Disconnected` follows.
    Redirected {
        /// The next server.
        to: Address,
    },
    /// The session has ended, or could not be made. The client can connect again.
    Disconnected(DisconnectReason),
}

impl<M> From<ClientWorldEvent> for ClientEvent<M> {
    fn from(events: ClientWorldEvent) -> Self {
        match events {
            ClientWorldEvent::Level(level) => Self::Level(level),
            ClientWorldEvent::Synced => Self::Synced,
            ClientWorldEvent::SpawnResolved { guess, entity } => {
                Self::SpawnResolved { guess, entity }
            }
            ClientWorldEvent::Entity(event) => Self::Entity(event),
            ClientWorldEvent::Table(event) => Self::Table(event),
        }
    }
}

/// A client that has shown its credential and waits for the game's decision.
///
/// ```
/// # use sendtable::{JoinRequest, Protocol, Server};
/// # fn decide<P: Protocol>(server: &mut Server<P>, request: JoinRequest, is_valid: fn(&[u8]) -> bool) {
/// if !is_valid(&request.credential) {
///     server.refuse(request.id, "the ticket has expired");
/// } else if let Ok(peer) = server.accept(request.id) {
///     println!("{} is {peer}", request.address);
/// }
/// # }
/// ```
#[derive(Clone, PartialEq, Eq)]
#[non_exhaustive]
pub struct JoinRequest {
    /// What to pass to [`Server::accept`](crate::Server::accept) or
    /// [`Server::refuse`](crate::Server::refuse), now or later.
    pub id: RequestId,
    /// Where the client is. It has proved that it receives there.
    pub address: Address,
    /// The version of the protocol that the connection would speak.
    pub version: u32,
    /// What the client gave to [`ClientConfig::credential`](crate::ClientConfig::credential).
    pub credential: Vec<u8>,
    /// The peer that the client was, if it has [resumed](crate::Client::resume) that session.
    pub resumes: Option<PeerId>,
}

/// Leaves the credential out, so that logging an event leaks no secret.
impl fmt::Debug for JoinRequest {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.debug_struct("JoinRequest")
            .field("id", &self.id)
            .field("address", &self.address)
            .field("version", &self.version)
            .field("resumes", &self.resumes)
            .finish_non_exhaustive()
    }
}

/// Names one [`JoinRequest`]. A server never uses it for another.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct RequestId {
    pub(super) serial: u64,
}

impl RequestId {
    /// The reverse of `u64::from`.
    #[doc(hidden)]
    pub fn from_bits(serial: u64) -> Self {
        Self { serial }
    }
}

impl From<RequestId> for u64 {
    fn from(id: RequestId) -> Self {
        id.serial
    }
}

pub(super) fn reason_for(
    ending: CloseCause,
    parse_reason: fn(&[u8]) -> DisconnectReason,
) -> DisconnectReason {
    match ending {
        CloseCause::Local => DisconnectReason::Local,
        CloseCause::Remote(close_reason) => parse_reason(&close_reason),
        CloseCause::TimedOut => DisconnectReason::TimedOut,
        CloseCause::Forgotten => DisconnectReason::Forgotten,
        CloseCause::Violation(what) => DisconnectReason::PeerViolation(what),
        CloseCause::ViolationReported => DisconnectReason::AccusedOfViolation,
    }
}
