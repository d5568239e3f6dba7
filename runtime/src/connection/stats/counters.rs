//! The counters behind the statistics, kept small for a connection that does little.

use std::collections::BTreeMap;
use std::sync::Arc;

use super::graph::PacketGraph;
use super::{DropReason, Drops, MessageStats, Traffic};
use crate::connection::channels::Route;

/// The message types seen in one direction, sorted by id.
#[derive(Default)]
pub(in crate::connection) struct MessageCounts {
    types: Vec<(Route, Traffic)>,
    /// The position of the type last counted, since messages come in runs.
    last: usize,
}

impl MessageCounts {
    #[inline(always)]
    pub fn count(&mut self, route: Route, bytes: usize) {
        match self.types.get_mut(self.last) {
            Some((last, traffic)) if last.id == route.id => traffic.add(bytes),
            _ => self.count_another(route, bytes),
        }
    }

    fn count_another(&mut self, route: Route, bytes: usize) {
        self.last =
            self.types.binary_search_by_key(&route.id, |it| it.0.id).unwrap_or_else(|index| {
                self.types.insert(index, (route, Traffic::default()));
                index
            });
        self.types[self.last].1.add(bytes);
    }

    pub(super) fn of_channel(&self, channel: usize) -> Traffic {
        let types = self.types.iter().filter(|(route, _)| usize::from(route.channel) == channel);
        types.fold(Traffic::default(), |sum, (_, traffic)| Traffic {
            count: sum.count + traffic.count,
            bytes: sum.bytes + traffic.bytes,
        })
    }

    pub(super) fn named(&self, names: &BTreeMap<u32, Arc<str>>) -> Vec<MessageStats> {
        let named = |&(Route { id, channel }, traffic): &_| MessageStats {
            name: names.get(&id).cloned().unwrap_or_default(),
            id,
            channel,
            traffic,
        };
        self.types.iter().map(named).collect()
    }
}

/// What went wrong on one channel.
#[derive(Clone, Copy, Default)]
pub(super) struct ChannelCounters {
    pub resent_bytes: u64,
    pub repeated_bytes: u64,
    pub drops: Drops,
}

pub(in crate::connection) struct StatsCounters {
    pub sent: MessageCounts,
    pub received: MessageCounts,
    pub sent_packets: Traffic,
    pub received_packets: Traffic,
    pub lost_packets: u64,
    pub sent_state_frame_bytes: u64,
    pub received_state_frame_bytes: u64,
    pub sent_graph: PacketGraph,
    pub received_graph: PacketGraph,
    pub(super) drops: Drops,
    /// Sorted by channel, and only for channels that have had any.
    pub(super) by_channel: Vec<(usize, ChannelCounters)>,
}

impl StatsCounters {
    pub fn new() -> Self {
        Self {
            sent: MessageCounts::default(),
            received: MessageCounts::default(),
            sent_packets: Traffic::default(),
            received_packets: Traffic::default(),
            lost_packets: 0,
            sent_state_frame_bytes: 0,
            received_state_frame_bytes: 0,
            sent_graph: PacketGraph::new(),
            received_graph: PacketGraph::new(),
            drops: Drops::default(),
            by_channel: Vec::new(),
        }
    }

    fn channel_mut(&mut self, channel: usize) -> &mut ChannelCounters {
        let index =
            self.by_channel.binary_search_by_key(&channel, |it| it.0).unwrap_or_else(|index| {
                self.by_channel.reserve_exact(1);
                self.by_channel.insert(index, (channel, ChannelCounters::default()));
                index
            });
        &mut self.by_channel[index].1
    }

    pub fn count_resent(&mut self, channel: usize, bytes: u64) {
        self.channel_mut(channel).resent_bytes += bytes;
    }

    pub fn count_repeated(&mut self, channel: usize, bytes: u64) {
        self.channel_mut(channel).repeated_bytes += bytes;
    }

    pub fn count_drop(&mut self, channel: Option<usize>, reason: DropReason) {
        tracing::trace!(channel, ?reason, "dropped");
        self.drops.add(reason);
        if let Some(channel) = channel {
            self.channel_mut(channel).drops.add(reason);
        }
    }
}
