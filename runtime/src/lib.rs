//! Typed messages, channels and replicated state for multiplayer games.

#![cfg_attr(not(feature = "net"), no_std)]

extern crate alloc;

#[doc(hidden)]
#[path = "private.rs"]
pub mod __private;
mod codec;
#[cfg(feature = "net")]
mod connection;
mod embedded;
mod handles;
mod protocol;
#[cfg(feature = "net")]
pub mod sim;
mod time;
#[cfg(feature = "net")]
mod transport;

pub use codec::{BitVec, DecodeError, EncodeError, Invalid};
#[cfg(feature = "net")]
pub use connection::{
    Budget, ChannelStats, ConnectionConfig, ConnectionStats, DropReason, Drops, MessageStats,
    PacketOutcome, PacketSample, Traffic, TransferError, TransferEvent, TransferId,
    TransferProgress,
};
pub use handles::{EntityId, Entry, Field, Id, Tick};
pub use protocol::{
    ClientMessage, Codec, Entity, Input, Protocol, ProtocolError, ServerMessage, Table, Wire,
};
pub use time::Time;
#[cfg(feature = "net")]
pub use transport::{Address, CarrierKind};
