//! A connection's statistics: the counters, and the public types that report them.

mod counters;
mod graph;
mod report;
mod types;

pub(super) use self::counters::StatsCounters;
pub(super) use self::graph::{PacketSampleSlot, ShortTime};
pub use self::types::{
    Budget, ChannelStats, ConnectionStats, DropReason, Drops, MessageStats, PacketOutcome,
    PacketSample, Traffic,
};
