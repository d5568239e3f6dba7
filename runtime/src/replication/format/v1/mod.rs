//! Packet format 1. It is released, so no bit of it may change.
//!
//! Demo format 1 shares its coding of states and of table snapshots.

mod control;
mod input;
mod snapshot;
mod state;
mod tables;

pub(crate) use state::{StateReader, write_sequences, write_state};
pub(crate) use tables::{read_table_snapshot, write_table_snapshot};

/// The syntax of packet format 1.
pub(crate) struct V1;
