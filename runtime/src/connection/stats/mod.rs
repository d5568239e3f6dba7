//! A connection's statistics: the counters, and the public types that report them.

mod counters;
mod graph;
mod report;
mod types;

pub(super) use self::counters::Ledger;
pub(super) use self::graph::{Bar, Stamp};
pub use self::types::{
    Budget, ChannelStats, ConnectionStats, DropReason, Drops, MessageStats, PacketOutcome,
    PacketSample, Traffic,
};
