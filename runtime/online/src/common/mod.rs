//! What hosts, clients and the master have in common.

#[cfg(any(feature = "host", feature = "join"))]
mod background;
pub mod code;
#[cfg(any(feature = "host", feature = "join"))]
pub mod interfaces;
#[cfg(any(feature = "host", feature = "join"))]
pub mod link;
#[cfg(any(feature = "host", feature = "join"))]
pub mod listing;
pub mod net;
// The master only sends probes.
#[cfg_attr(not(any(feature = "host", feature = "join")), allow(dead_code))]
pub mod probe;
pub mod wire;
