//! Packet format 1. It is released, so no bit of it may change.
//!
//! Packet format 2 calls it for all that they have in common, and demo format 1 shares its coding of
//! states and of table snapshots. Nothing here knows of either.

mod control;
mod input;
mod snapshot;
mod state;
mod tables;

pub(super) use control::write_message;
pub(super) use snapshot::position_bits;
pub(crate) use state::{StateReader, write_sequences, write_state};
pub(crate) use tables::{read_table_snapshot, write_table_snapshot};

/// The syntax of packet format 1.
pub(crate) struct V1;
