//! Packet format 1.

pub(super) mod control;
pub(super) mod snapshot;
pub(super) mod state;
pub(super) mod tables;
