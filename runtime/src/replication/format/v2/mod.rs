//! Packet format 2, which two peers of this release speak.
//!
//! Its frames and control messages have files of their own, so that changing them cannot touch
//! format 1. It codes states and table snapshots with format 1's functions.

mod control;
mod input;
mod notes;
mod snapshot;
mod stamp;

/// The syntax of packet format 2.
pub(crate) struct V2;
