//! Replicated state: string tables, entities, levels, the client's clock and inputs.
//!
//! [`ServerWorld`] and [`ClientWorld`] are driven by a schema and share a connection's packets.
//! docs/contributing/architecture.md says how the parts fit, and docs/wire/state.md has the formats.

mod bitset;
mod changed_keys;
mod class;
mod client;
mod config;
mod display;
mod error;
mod events;
mod format;
mod glide;
mod ids;
mod malformed;
mod no_replication;
mod observer;
mod server;
mod sparse;
mod state;
mod tables;
#[cfg(test)]
mod tests;
mod types;
mod version;
mod view_time;

pub(crate) use class::Recipient;
pub(crate) use client::{ClientWorld, ClientWorldEvent, HeldState, LevelStage, ShownEntity};
pub(crate) use config::{ClientSettings, DEFAULT_TICK_RATE, ServerSettings};
pub(crate) use display::Blend;
pub use error::{EntityError, InputError, LevelError, TableError};
pub use events::{ChangedFields, EntityChange, EntityEvent, FieldSet, RawChange, TableEvent};
pub(crate) use format::{
    Baseline, BitBuffer, BitReader, EntryUpdate, MAX_LEVEL_NAME_BYTES, MAX_TICK, MessageStamp,
    Motion, TABLE_SNAPSHOT_BYTES, read_below, read_bytes, read_number, v1,
};
pub(crate) use glide::MAX_GLIDE_TICKS;
pub use ids::{EntityKind, EntryId, GroupId, TableId, ViewId};
pub(crate) use ids::{EntitySlot, EntryKey, PeerSlot, VersionIndex, WireKind, WireTable};
pub(crate) use malformed::Malformed;
pub(crate) use no_replication::NoReplication;
pub(crate) use observer::{Blending, Exposure, Observer, Observers, WorldChange};
pub(crate) use server::{PeerReplicator, Recipients, ServerWorld, ServerWorldEvent, Watcher};
pub(crate) use sparse::Sparse;
pub use state::blend_fields;
pub(crate) use tables::{Row, Tables};
pub use types::{
    ClientStateStats, Frame, Level, PeerInput, PeerStateStats, Prediction, PredictionFrame,
    SpawnGuess, Timeline, ViewOrigin,
};
pub(crate) use version::{ReadBuffers, StateVersion};
#[cfg(feature = "__train")]
pub(crate) use {
    format::{BaselineRef, References, v2::trained},
    state::{Cell, CellStyle, StateHistory, StateLayout},
    version::Scratch,
};
