//! Typed messages, channels and replicated state for multiplayer games.

#![cfg_attr(not(feature = "net"), no_std)]

extern crate alloc;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
#[cfg(feature = "net")]
mod client;
mod codec;
#[cfg(feature = "net")]
mod connection;
#[cfg(feature = "net")]
mod demo;
mod derived;
mod embedded;
#[cfg(feature = "net")]
mod endpoint;
#[cfg(feature = "net")]
mod export;
mod handles;
#[cfg(feature = "serde")]
mod handles_serde;
#[cfg(feature = "net")]
mod hooks;
#[cfg(feature = "net")]
mod io;
mod protocol;
#[cfg(feature = "query")]
pub mod query;
#[cfg(feature = "net")]
mod relay;
#[cfg(feature = "net")]
mod replication;
#[cfg(feature = "net")]
mod server;
#[cfg(feature = "net")]
pub mod sim;
mod time;
#[cfg(feature = "net")]
mod transport;

#[cfg(feature = "net")]
pub use client::Client;
pub use codec::{BitVec, DecodeError, EncodeError, Invalid};
#[cfg(feature = "net")]
pub use connection::{
    Budget, ChannelStats, ConnectionConfig, ConnectionStats, DropReason, Drops, MessageStats,
    PacketOutcome, PacketSample, Traffic, TransferError, TransferEvent, TransferId,
    TransferProgress,
};
#[cfg(feature = "net")]
pub use demo::{DemoError, DemoInfo, DemoOrigin, Playback, Recorder};
#[cfg(feature = "net")]
pub use endpoint::{
    AcceptError, Admission, Broadcast, ClientConfig, ClientEvent, ClientState, ConfigError,
    Encryption, Endpoint, EndpointStats, JoinRequest, MAX_DATAGRAM_BYTES, PeerId, RequestId,
    SendError, ServerConfig, ServerEvent, StreamState,
};
#[cfg(feature = "net")]
use endpoint::{ClientEndpoint, ServerEndpoint};
#[cfg(feature = "net")]
pub use export::check_export;
pub use handles::{EntityId, Entry, Field, Id, Tick};
#[cfg(feature = "net")]
pub use io::{Carrier, Carriers, InProcess, Ticker, Udp, UdpStats};
#[cfg(feature = "service")]
pub use io::{Service, Serviceable};
#[cfg(feature = "tcp")]
pub use io::{Tcp, TcpStats};
pub use protocol::{
    ClientMessage, Codec, Entity, Input, Protocol, ProtocolError, ServerMessage, Table, Wire,
};
#[cfg(feature = "net")]
pub use relay::{Relay, RelayConfig, RelayEvent, UpstreamLoss};
#[cfg(feature = "net")]
pub use replication::{
    ChangedFields, ClientStateStats, EntityChange, EntityError, EntityEvent, Frame, InputError,
    Level, LevelError, PeerInput, PeerStateStats, Prediction, TableError, TableEvent,
};
#[cfg(feature = "derive")]
pub use sendtable_derive::{Entity, Input, Wire, protocol};
#[cfg(feature = "net")]
pub use server::Server;
pub use time::Time;
#[cfg(feature = "net")]
pub use transport::{
    Address, CarrierKind, ConnectionId, DisconnectReason, MAX_CREDENTIAL_BYTES, MAX_REASON_BYTES,
    ParseKeyError, PublicKey, RandomnessError, Redirect, RedirectError, Refusal, SecretKey,
    Transmit,
};

/// For the `sendtable` command, which pins this crate's exact version. None of it is stable.
#[cfg(feature = "net")]
#[doc(hidden)]
pub mod __tools {
    pub use crate::demo::inspect as demo;
    pub use crate::endpoint::{ClientEndpoint, ServerEndpoint};
}
