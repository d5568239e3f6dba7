//! The counters behind the statistics, kept small for a connection that does little.

use std::collections::BTreeMap;
use std::ops::Range;
use std::sync::Arc;
use std::time::Duration;

use super::Connection;
use super::clock::{Clock, MILLISECOND, Nanos, SECOND};
use super::layout::Route;
use super::stats::{
    Budget, ChannelStats, ConnectionStats, DropReason, Drops, MessageStats, PacketOutcome,
    PacketSample, Traffic,
};

const GRAPH_PACKETS: u64 = 64;

/// The message types seen in one direction, sorted by id.
#[derive(Default)]
pub(super) struct MessageCounts {
    types: Vec<(Route, Traffic)>,
    /// The place of the type last counted, since messages come in runs.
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

    fn of_channel(&self, channel: usize) -> Traffic {
        let types = self.types.iter().filter(|(route, _)| usize::from(route.channel) == channel);
        types.fold(Traffic::default(), |sum, (_, traffic)| Traffic {
            count: sum.count + traffic.count,
            bytes: sum.bytes + traffic.bytes,
        })
    }

    fn named(&self, names: &BTreeMap<u32, Arc<str>>) -> Vec<MessageStats> {
        let named = |&(Route { id, channel }, traffic): &_| MessageStats {
            name: names.get(&id).cloned().unwrap_or_default(),
            id,
            channel,
            traffic,
        };
        self.types.iter().map(named).collect()
    }
}

/// A moment of the last three days, to 65 µs. The net graph is much of an idle connection's size.
#[derive(Clone, Copy, Default)]
pub(super) struct Stamp(u32);

impl Stamp {
    #[inline]
    pub fn new(at: Nanos) -> Self {
        Self((at >> 16) as u32)
    }

    fn widen(self, now: Nanos) -> Nanos {
        (now >> 16).saturating_sub(Self::new(now).0.wrapping_sub(self.0).into()) << 16
    }
}

#[derive(Clone, Copy, Default)]
pub(super) struct Bar {
    pub at: Stamp,
    pub bytes: u16,
    pub message_bytes: u16,
    pub state_bytes: u16,
    pub is_choked: bool,
    pub outcome: PacketOutcome,
}

/// The newest packets of one direction, each in the place that its number gives.
pub(super) struct Graph {
    bars: Box<[Bar; GRAPH_PACKETS as usize]>,
    end: u64,
}

impl Graph {
    fn new() -> Self {
        Self { bars: Box::new([Bar::default(); GRAPH_PACKETS as usize]), end: 0 }
    }

    #[inline(always)]
    pub fn record(&mut self, number: u64, bar: Bar) {
        if number == self.end {
            self.bars[(number % GRAPH_PACKETS) as usize] = bar;
            self.end += 1;
        } else {
            self.record_out_of_turn(number, bar);
        }
    }

    #[cold]
    fn record_out_of_turn(&mut self, number: u64, bar: Bar) {
        for missing in self.end.max(number.saturating_sub(GRAPH_PACKETS))..number {
            self.bars[(missing % GRAPH_PACKETS) as usize] =
                Bar { at: bar.at, outcome: PacketOutcome::Lost, ..Bar::default() };
        }
        self.end = self.end.max(number + 1);
        if let Some(place) = self.get_mut(number) {
            *place = bar;
        }
    }

    #[inline]
    pub fn get_mut(&mut self, number: u64) -> Option<&mut Bar> {
        let is_kept = number < self.end && self.end - number <= GRAPH_PACKETS;
        is_kept.then(|| &mut self.bars[(number % GRAPH_PACKETS) as usize])
    }

    /// Whether no more than a few packets have passed in the last second.
    pub fn is_quiet(&self, now: Nanos) -> bool {
        self.end < 5
            || self.bars[((self.end - 5) % GRAPH_PACKETS) as usize].at.widen(now) + SECOND < now
    }

    fn samples(&self, clock: &Clock) -> Vec<PacketSample> {
        let sample = |number| {
            let bar = &self.bars[(number % GRAPH_PACKETS) as usize];
            PacketSample {
                number,
                time: clock.time(bar.at.widen(clock.now)),
                bytes: bar.bytes.into(),
                message_bytes: bar.message_bytes.into(),
                state_bytes: bar.state_bytes.into(),
                is_choked: bar.is_choked,
                outcome: bar.outcome,
            }
        };
        (self.end.saturating_sub(GRAPH_PACKETS)..self.end).map(sample).collect()
    }
}

/// What went wrong on one lane.
#[derive(Clone, Copy, Default)]
struct Trouble {
    resent_bytes: u64,
    repeated_bytes: u64,
    drops: Drops,
}

pub(super) struct Ledger {
    pub sent: MessageCounts,
    pub received: MessageCounts,
    pub sent_packets: Traffic,
    pub received_packets: Traffic,
    pub lost_packets: u64,
    pub sent_section_bytes: u64,
    pub received_section_bytes: u64,
    pub sent_graph: Graph,
    pub received_graph: Graph,
    drops: Drops,
    /// Sorted by lane, and only for lanes that have had any.
    troubles: Vec<(usize, Trouble)>,
}

impl Ledger {
    pub fn new() -> Self {
        Self {
            sent: MessageCounts::default(),
            received: MessageCounts::default(),
            sent_packets: Traffic::default(),
            received_packets: Traffic::default(),
            lost_packets: 0,
            sent_section_bytes: 0,
            received_section_bytes: 0,
            sent_graph: Graph::new(),
            received_graph: Graph::new(),
            drops: Drops::default(),
            troubles: Vec::new(),
        }
    }

    fn trouble(&mut self, lane: usize) -> &mut Trouble {
        let index = self.troubles.binary_search_by_key(&lane, |it| it.0).unwrap_or_else(|index| {
            self.troubles.reserve_exact(1);
            self.troubles.insert(index, (lane, Trouble::default()));
            index
        });
        &mut self.troubles[index].1
    }

    pub fn count_resent(&mut self, lane: usize, bytes: u64) {
        self.trouble(lane).resent_bytes += bytes;
    }

    pub fn count_repeated(&mut self, lane: usize, bytes: u64) {
        self.trouble(lane).repeated_bytes += bytes;
    }

    pub fn count_drop(&mut self, channel: Option<usize>, reason: DropReason) {
        tracing::trace!(channel, ?reason, "dropped");
        self.drops.add(reason);
        if let Some(channel) = channel {
            self.trouble(channel).drops.add(reason);
        }
    }
}

impl Connection {
    /// Counts a datagram of the transport's own.
    pub fn count_sent(&mut self, datagram_bytes: usize) {
        self.ledger.sent_packets.add(datagram_bytes);
    }

    /// Counts a datagram that `receive` does not see.
    pub fn count_received(&mut self, datagram_bytes: usize) {
        self.ledger.received_packets.add(datagram_bytes);
    }

    pub fn count_drop(&mut self, reason: DropReason) {
        self.ledger.count_drop(None, reason);
    }

    pub fn round_trip(&self) -> Duration {
        Duration::from_nanos(self.rtt.smoothed())
    }

    pub fn jitter(&self) -> Duration {
        Duration::from_nanos(self.rtt.jitter())
    }

    pub fn budget(&self) -> Budget {
        let rate = self.congestion.window() as u64 * SECOND / self.rtt.smoothed().max(MILLISECOND);
        Budget {
            bytes_per_second: self.limits.rate_cap.map_or(rate, |cap| rate.min(cap.into())),
            queued_bytes: self.lanes.backlog().message_bytes,
            in_flight_bytes: self.flight,
        }
    }

    pub fn stats(&self) -> ConnectionStats {
        let ledger = &self.ledger;
        let troubles = || ledger.troubles.iter().map(|(_, trouble)| trouble);
        let sent_packets = ledger.sent_graph.samples(&self.clock);
        let received_packets = ledger.received_graph.samples(&self.clock);
        let rider_lanes = self.layout.channel_count()..self.layout.transfer_control_lane();
        let transfer_lanes = rider_lanes.end..self.layout.lanes.len();
        let sent = |lanes: Range<_>| lanes.map(|lane| self.lanes.sent_bytes(lane)).sum::<u64>();
        let received = |lanes: Range<_>| lanes.map(|it| self.lanes.received_bytes(it)).sum::<u64>();
        ConnectionStats {
            round_trip: self.round_trip(),
            jitter: self.jitter(),
            loss: self.loss.fraction(),
            received_loss: share(&received_packets, |it| it.outcome == PacketOutcome::Lost),
            choke: share(&sent_packets, |it| it.is_choked),
            sent: ledger.sent_packets,
            received: ledger.received_packets,
            lost_packets: ledger.lost_packets,
            resent_bytes: troubles().map(|trouble| trouble.resent_bytes).sum(),
            redundant_bytes: troubles().map(|trouble| trouble.repeated_bytes).sum(),
            sent_state_bytes: ledger.sent_section_bytes + sent(rider_lanes.clone()),
            received_state_bytes: ledger.received_section_bytes + received(rider_lanes),
            sent_transfer_bytes: sent(transfer_lanes.clone()),
            received_transfer_bytes: received(transfer_lanes),
            datagram_bytes: self.mtu.current(),
            budget: self.budget(),
            drops: ledger.drops,
            channels: (0..self.layout.channel_count()).map(|it| self.channel_stats(it)).collect(),
            sent_messages: ledger.sent.named(&self.layout.names.outgoing),
            received_messages: ledger.received.named(&self.layout.names.incoming),
            sent_packets,
            received_packets,
        }
    }

    fn channel_stats(&self, channel: usize) -> ChannelStats {
        let trouble = self.ledger.troubles.iter().find(|(lane, _)| *lane == channel);
        let trouble = trouble.map(|(_, trouble)| *trouble).unwrap_or_default();
        ChannelStats {
            name: self.layout.names.channels.get(channel).cloned().unwrap_or_default(),
            sent: self.ledger.sent.of_channel(channel),
            received: self.ledger.received.of_channel(channel),
            resent_bytes: trouble.resent_bytes,
            redundant_bytes: trouble.repeated_bytes,
            queued_bytes: self.lanes.queued_bytes(channel),
            drops: trouble.drops,
        }
    }
}

fn share(packets: &[PacketSample], counts: impl Fn(&PacketSample) -> bool) -> f32 {
    packets.iter().filter(|packet| counts(packet)).count() as f32 / packets.len().max(1) as f32
}
