//! A seeded network simulator that runs in virtual time.

mod conditions;
mod link;

pub use conditions::Conditions;
pub use link::{Arrival, Link, LinkStats};

/// The IPv4 and UDP headers that each simulated datagram pays for.
pub const HEADER_BYTES: usize = 28;
