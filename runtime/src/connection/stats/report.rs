//! The connection's methods that count datagrams and report statistics.

use std::ops::Range;
use std::time::Duration;

use super::{Budget, ChannelStats, ConnectionStats, DropReason, PacketOutcome, PacketSample};
use crate::connection::Connection;

impl Connection {
    /// Counts a datagram of the transport's own.
    pub fn count_sent(&mut self, datagram_bytes: usize) {
        self.counters.sent_packets.add(datagram_bytes);
    }

    /// Counts a datagram that `receive` does not see.
    pub fn count_received(&mut self, datagram_bytes: usize) {
        self.counters.received_packets.add(datagram_bytes);
    }

    pub fn count_drop(&mut self, reason: DropReason) {
        self.counters.count_drop(None, reason);
    }

    pub fn round_trip(&self) -> Duration {
        Duration::from_nanos(self.rtt.smoothed())
    }

    pub fn jitter(&self) -> Duration {
        Duration::from_nanos(self.rtt.jitter())
    }

    pub fn budget(&self) -> Budget {
        let rate = self.allowance.bytes_per_second as u64;
        Budget {
            bytes_per_second: self.limits.rate_cap.map_or(rate, |cap| rate.min(cap.into())),
            queued_bytes: self.channels.backlog().message_bytes,
            in_flight_bytes: self.in_flight,
        }
    }

    pub fn stats(&self) -> ConnectionStats {
        let counters = &self.counters;
        let by_channel = || counters.by_channel.iter().map(|(_, counts)| counts);
        let sent_packets = counters.sent_graph.samples(&self.clock);
        let received_packets = counters.received_graph.samples(&self.clock);
        let replicator_channels =
            self.layout.game_channel_count()..self.layout.transfer_control_channel();
        let transfer_channels = replicator_channels.end..self.layout.channels.len();
        let sent = |channels: Range<_>| {
            channels.map(|channel| self.channels.sent_bytes(channel)).sum::<u64>()
        };
        let received =
            |channels: Range<_>| channels.map(|it| self.channels.received_bytes(it)).sum::<u64>();
        ConnectionStats {
            round_trip: self.round_trip(),
            jitter: self.jitter(),
            loss: self.loss.fraction(),
            received_loss: share(&received_packets, |it| it.outcome == PacketOutcome::Lost),
            choke: share(&sent_packets, |it| it.is_choked),
            sent: counters.sent_packets,
            received: counters.received_packets,
            lost_packets: counters.lost_packets,
            resent_bytes: by_channel().map(|counts| counts.resent_bytes).sum(),
            redundant_bytes: by_channel().map(|counts| counts.repeated_bytes).sum(),
            sent_state_bytes: counters.sent_state_frame_bytes + sent(replicator_channels.clone()),
            received_state_bytes: counters.received_state_frame_bytes
                + received(replicator_channels),
            sent_transfer_bytes: sent(transfer_channels.clone()),
            received_transfer_bytes: received(transfer_channels),
            datagram_bytes: self.mtu.current(),
            budget: self.budget(),
            drops: counters.drops,
            channels: (0..self.layout.game_channel_count())
                .map(|it| self.channel_stats(it))
                .collect(),
            sent_messages: counters.sent.named(&self.layout.names.outgoing),
            received_messages: counters.received.named(&self.layout.names.incoming),
            sent_packets,
            received_packets,
        }
    }

    fn channel_stats(&self, channel: usize) -> ChannelStats {
        let counts = self.counters.by_channel.iter().find(|(index, _)| *index == channel);
        let counts = counts.map(|(_, counts)| *counts).unwrap_or_default();
        ChannelStats {
            name: self.layout.names.channels.get(channel).cloned().unwrap_or_default(),
            sent: self.counters.sent.of_channel(channel),
            received: self.counters.received.of_channel(channel),
            resent_bytes: counts.resent_bytes,
            redundant_bytes: counts.repeated_bytes,
            queued_bytes: self.channels.queued_bytes(channel),
            drops: counts.drops,
        }
    }
}

fn share(packets: &[PacketSample], counts: impl Fn(&PacketSample) -> bool) -> f32 {
    packets.iter().filter(|packet| counts(packet)).count() as f32 / packets.len().max(1) as f32
}
