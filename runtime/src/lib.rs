//! Typed messages, channels and replicated state for multiplayer games.

#![cfg_attr(not(feature = "net"), no_std)]

extern crate alloc;

mod time;

pub use time::Time;
