//! Typed messages, channels and replicated state for multiplayer games.
//!
//! Declare a [`Protocol`] in a TOML file that `sendtable-codegen` compiles, or with derives as
//! below. A [`Server`] and a [`Client`] then exchange its messages and entities. They do no IO and
//! read no clock, so the same game runs on [`Udp`] or, as here, on the [simulator](sim).
//!
#![cfg_attr(all(feature = "derive", feature = "session"), doc = "```")]
#![cfg_attr(not(all(feature = "derive", feature = "session")), doc = "```ignore")]
//! use std::time::Duration;
//! use sendtable::sim::{Conditions, Match};
//! use sendtable::{ClientConfig, Entity, PeerId, Server, ServerConfig, Wire};
//!
//! sendtable::protocol! {
//!     protocol Garden;
//!     channel Orders { delivery = "ordered" }
//!     message Plant { from = "client", channel = Orders }
//!     entity Tree;
//! }
//!
//! #[derive(Wire)]
//! struct Plant {
//!     #[sendtable(max = 99)]
//!     row: u8,
//! }
//!
//! #[derive(Clone, Entity)]
//! struct Tree {
//!     row: u8,
//! }
//!
//! struct Gardener;
//!
//! impl ServerHandler for Gardener {
//!     fn on_plant(&mut self, server: &mut Server<Garden>, peer: PeerId, plant: Plant) {
//!         if let Err(error) = server.spawn(Tree { row: plant.row }) {
//!             server.disconnect(peer, &error.to_string());
//!         }
//!     }
//! }
//!
//! # fn main() -> Result<(), Box<dyn std::error::Error>> {
//! let mut game = Match::<Garden>::new(7, ServerConfig::default())?;
//! let link = Conditions::default().delay(Duration::from_millis(50)).loss(0.2);
//! let (index, _) = game.join(ClientConfig::default(), link);
//! game.clients[index].send(&Plant { row: 12 })?;
//! for _ in 0..120 {
//!     Gardener.dispatch(&mut game.server);
//!     game.tick();
//! }
//! let (_, tree) = &game.clients[index].entities::<Tree>()[0];
//! assert_eq!(tree.row, 12);
//! # Ok(())
//! # }
//! ```
//!
//! | For | Start at |
//! |---|---|
//! | Generated types | [`include_protocol!`], [`Codec`], [`Wire`] |
//! | Sessions | [`Server`], [`Client`], [`ServerEvent`], [`ClientEvent`], [`JoinRequest`] |
//! | Requests | [`Client::call`], [`Server::reply`], [`Reply`] |
//! | Entities and tables | [`Server::spawn`], [`EntityEvent`], [`Server::intern`] |
//! | Who sees what | [`Server::create_group`], [`Server::create_view`], [`Server::attach`] |
//! | Inputs and prediction | [`Client::begin_frame`], [`Server::poll_input`], [`Client::predict_blended`] |
//! | Maps and other files | [`Server::send_transfer`], [`TransferEvent`] |
//! | Sockets | [`Udp`], [`Carrier`], [`Endpoint`] |
//! | A net graph | [`ConnectionStats`] |
//! | Demos and spectators | [`Recorder`], [`Playback`], [`Relay`] |
//!
//! | Feature | Adds |
//! |---|---|
//! | `session` | All but sockets, threads, files and clocks. Without it: the codec, `no_std` |
//! | `net`, the default | `session`, with [`Udp`], [`Ticker`] and [`check_export`] |
//! | `derive` | The derives and `protocol!` |
//! | `tcp`, `websocket` | `Tcp`, for networks that block UDP |
//! | `wss` | TLS for WebSocket, on the listener and the client |
//! | `webtransport` | `WebTransport`, a server's carrier for browsers |
//! | `browser` | `Browser`, the carrier of a game that is built for wasm |
//! | `service` | `Service`, a thread that drives the sockets |
//! | `parallel` | `ServerConfig::threads`, which serves peers on several threads |
//! | `query` | `query`: A2S server queries and LAN discovery |
//! | `serde` | serde's traits on handles, requests and [`BitVec`] |
//!
//! Items that this documentation leaves out, and names that start with `__`, serve sendtable's own
//! packages. They may change in any release.

#![cfg_attr(not(feature = "session"), no_std)]
#![cfg_attr(not(feature = "net"), allow(rustdoc::broken_intra_doc_links))]
#![cfg_attr(docsrs, feature(doc_cfg))]

extern crate alloc;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
#[cfg(feature = "query")]
mod a2s;
#[cfg(any(feature = "browser", all(feature = "session", target_arch = "wasm32")))]
mod browser;
#[cfg(feature = "session")]
mod carrier;
#[cfg(feature = "session")]
mod connection;
#[cfg(feature = "session")]
mod demo;
#[cfg(feature = "session")]
mod endpoint;
#[cfg(sendtable_fuzzing)]
#[doc(hidden)]
pub mod fuzzing;
#[cfg(feature = "net")]
mod os;
mod protocol;
#[cfg(feature = "session")]
mod relay;
#[cfg(feature = "session")]
mod replication;
#[cfg(feature = "session")]
pub mod sim;
#[cfg(feature = "session")]
mod sync;
mod time;
#[cfg(feature = "__train")]
mod train;
#[cfg(feature = "session")]
mod transport;
#[cfg(feature = "session")]
mod typed;
#[cfg(feature = "session")]
mod workers;

#[cfg(feature = "browser")]
pub use browser::Browser;
#[cfg(feature = "session")]
pub use carrier::{Carrier, Carriers, InProcess};
#[cfg(feature = "session")]
pub use connection::{
    Budget, ChannelStats, ConnectionConfig, ConnectionStats, DropReason, Drops, MessageStats,
    PacketOutcome, PacketSample, Traffic, TransferError, TransferEvent, TransferId,
    TransferProgress,
};
#[cfg(feature = "session")]
pub use demo::{DemoError, DemoInfo, DemoOrigin, Recorder};
#[cfg(feature = "session")]
pub use endpoint::{
    AcceptError, Admission, Broadcast, ClientConfig, ClientEvent, ClientState, ConfigError,
    Encryption, Endpoint, EndpointStats, JoinRequest, MAX_DATAGRAM_BYTES, PeerId, RequestId,
    SendError, ServerConfig, ServerEvent, Viewer,
};
#[cfg(feature = "wss")]
pub use os::ServerCertificate;
#[cfg(feature = "service")]
pub use os::Service;
#[cfg(feature = "query")]
pub use os::query;
#[cfg(feature = "tcp")]
pub use os::{Tcp, TcpStats};
#[cfg(feature = "net")]
pub use os::{Ticker, Udp, UdpStats, check_export};
#[cfg(feature = "webtransport")]
pub use os::{WebTransport, WebTransportStats};
pub use protocol::calls::{Call, CallError, ClientRequest, Reply, Request, ServerRequest};
pub use protocol::codec::{BitVec, DecodeError, EncodeError, Invalid};
pub use protocol::handles::{EntityId, Entry, Field, Id, Tick};
pub use protocol::keys::{KeyChange, Keys};
#[cfg(feature = "derive")]
pub use protocol::macros::{Entity, Input, Wire, protocol};
pub use protocol::{
    ClientMessage, Codec, Entity, Input, Protocol, ProtocolError, ServerMessage, Table, Wire,
};
#[cfg(feature = "session")]
pub use relay::{Relay, RelayConfig, RelayEvent, UpstreamLoss};
#[cfg(feature = "session")]
pub use replication::{
    ChangedFields, ClientStateStats, EntityChange, EntityError, EntityEvent, Frame, GroupId,
    InputError, Level, LevelError, PeerInput, PeerStateStats, Prediction, SpawnGuess, TableError,
    TableEvent, Timeline, ViewId, ViewOrigin,
};
#[cfg(feature = "session")]
pub use sendtable_schema::Visibility;
pub use time::Time;
#[cfg(feature = "session")]
pub use transport::{
    Address, CarrierKind, ConnectionId, DisconnectReason, MAX_CREDENTIAL_BYTES, MAX_REASON_BYTES,
    ParseKeyError, PublicKey, RandomnessError, Redirect, RedirectError, Refusal, ResumeToken,
    SecretKey, StreamState, Transmit,
};
#[cfg(feature = "service")]
pub use typed::Serviceable;
#[cfg(feature = "session")]
pub use typed::{Client, Playback, Server};

/// The untyped API, for packages that pin this crate's exact version, such as the `sendtable`
/// command. None of it is stable.
#[cfg(feature = "session")]
#[doc(hidden)]
pub mod __tools {
    pub use sendtable_schema as schema;

    #[cfg(target_arch = "wasm32")]
    pub use crate::browser::{Link, LinkState, Links, WORKER_SCRIPT};
    pub use crate::connection::PacketFormat;
    pub use crate::demo::DemoPlayer;
    pub use crate::demo::inspect as demo;
    pub use crate::endpoint::{
        ClientEndpoint, DecodedStates, DisplayedState, EncodedState, Found, Predicted, Reading,
        Replay, ServerEndpoint, SmoothedPrediction, StateDecoder, TableReader,
    };
    pub use crate::protocol::codec::blend;
    pub use crate::replication::{
        EntityKind, EntryId, FieldSet, PredictionFrame, RawChange, TableId, blend_fields,
    };
    #[cfg(feature = "__train")]
    pub use crate::train::{CoderCost, Samples, Training};
    #[cfg(target_arch = "wasm32")]
    pub use crate::transport::set_random_source;
}
