//! The connection's methods that count datagrams and report statistics.

use std::ops::Range;
use std::time::Duration;

use super::{Budget, ChannelStats, ConnectionStats, DropReason, PacketOutcome, PacketSample};
use crate::connection::Connection;
use crate::connection::clock::{MILLISECOND, SECOND};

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
