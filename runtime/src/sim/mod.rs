//! A seeded network simulator that runs in virtual time.
//!
//! [`Match`] is a server with its clients, ready for a test. It stands on [`Network`], which
//! connects any endpoints, and that on [`Link`], which carries any datagrams one way.
//! [`Impaired`] puts such links in front of a real socket. A [`Schedule`] changes a link over time,
//! or has it follow the [`Trace`] of a real one.

mod conditions;
mod game;
mod impaired;
mod link;
mod network;
mod schedule;
mod trace;

pub use conditions::Conditions;
pub use game::{Guest, Match};
pub use impaired::Impaired;
pub use link::{Arrival, Link, LinkStats};
pub use network::{Datagram, Network, Node, Verdict};
pub use schedule::Schedule;
pub use trace::{Trace, TraceError};

/// The IPv4 and UDP headers that each simulated datagram pays for.
pub const HEADER_BYTES: usize = 28;
