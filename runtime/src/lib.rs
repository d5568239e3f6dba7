//! Typed messages, channels and replicated state for multiplayer games.

#![cfg_attr(not(feature = "net"), no_std)]

extern crate alloc;

#[cfg(feature = "net")]
pub mod sim;
mod time;
#[cfg(feature = "net")]
mod transport;

pub use time::Time;
#[cfg(feature = "net")]
pub use transport::{Address, CarrierKind};
