//! Replicated state: string tables, entities, levels, the client's clock and inputs.
//!
//! [`ServerWorld`] and [`ClientWorld`] are driven by a schema and ride in a connection's packets.
//! `front` gives them to `Server` and `Client` with types. docs/wire/state.md has the formats.

mod absent;
mod bitset;
mod client;
mod config;
mod dialect;
mod error;
mod events;
mod front;
mod server;
mod shape;
mod state;
mod tables;
mod types;
mod wire;

pub(crate) use absent::Absent;
pub(crate) use client::{ClientWorld, News};
pub(crate) use config::{ClientSettings, ServerSettings};
pub(crate) use dialect::{Dialect, ReadBuffers};
pub use error::{EntityError, InputError, LevelError, TableError};
pub use events::{ChangedFields, EntityChange, EntityEvent, TableEvent};
pub(crate) use server::{Milestone, ServerWorld};
pub use types::{ClientStateStats, Frame, Level, PeerInput, PeerStateStats, Prediction};
