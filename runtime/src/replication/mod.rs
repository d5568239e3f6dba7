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
#[cfg(test)]
mod hostile;
#[cfg(test)]
mod samples;
mod server;
mod shape;
mod sparse;
mod state;
mod tables;
mod tap;
mod types;
mod wire;

pub(crate) use absent::Absent;
pub(crate) use client::{ClientWorld, News};
pub(crate) use config::{ClientSettings, DEFAULT_TICK_RATE, ServerSettings};
pub(crate) use dialect::{Dialect, ReadBuffers};
pub use error::{EntityError, InputError, LevelError, TableError};
pub use events::{ChangedFields, EntityChange, EntityEvent, TableEvent};
pub(crate) use server::{Milestone, ServerWorld};
pub(crate) use shape::{REST_TICKS, Viewer};
pub(crate) use sparse::Sparse;
pub(crate) use state::{Baseline, Decoder, Motion};
pub(crate) use tables::Tables;
pub(crate) use tap::{Change, Sink, Taps};
pub use types::{ClientStateStats, Frame, Level, PeerInput, PeerStateStats, Prediction};
pub(crate) use wire::{
    COPY_BYTES, EntryUpdate, MAX_LEVEL_NAME_BYTES, MAX_TICK, Malformed, Reader, Writer, read_below,
    read_bytes, read_copy, read_number, write_copy,
};
