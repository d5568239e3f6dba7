//! What acks, and their absence, say about the packets we sent.

use std::ops::Range;

use super::acks::ACK_DELAY_UNIT;
use super::{PacketStatus, SentFrame, SentPacket};
use crate::connection::channels::ChannelOwner;
use crate::connection::clock::{MILLISECOND, NEVER, Nanos};
use crate::connection::closing::CloseCause;
use crate::connection::congestion::{Feedback, IP_HEADER_BYTES};
use crate::connection::frame::AckFrame;
use crate::connection::replicator::Replicator;
use crate::connection::stats::PacketOutcome;
use crate::connection::{Connection, Violation};

/// Probes back off no further than this, so that the end of an outage is noticed at once.
const MAX_PROBE_INTERVAL: Nanos = 100 * MILLISECOND;
const MIN_PROBE_INTERVAL: Nanos = 25 * MILLISECOND;

/// The packets that wanted an ack, and that one ack is the first to confirm.
struct Acked {
    oldest_sent_at: Nanos,
    packets: u32,
    bytes: u32,
}

impl Connection {
    pub(in crate::connection) fn on_ack(
        &mut self,
        now: Nanos,
        mut ack: AckFrame<'_>,
        replicator: &mut dyn Replicator,
    ) -> Result<(), Violation> {
        const UNSENT: Violation = "an ack of a packet that was never sent";
        let outstanding = self.history.numbers();
        let behind = (outstanding.end as u16).wrapping_sub(1).wrapping_sub(ack.newest);
        let mut end =
            outstanding.end.checked_sub(behind.into()).filter(|&end| end > 0).ok_or(UNSENT)?;
        let newest = end - 1;
        let acks_new_packet = end > self.acked_end.max(outstanding.start);
        let newest = acks_new_packet.then(|| *self.history.get(newest));
        self.acked_end = self.acked_end.max(end);

        let ack_delay = ack.delay.saturating_mul(ACK_DELAY_UNIT);
        let mut acked = Acked { oldest_sent_at: NEVER, packets: 0, bytes: 0 };
        let mut run = ack.first_run;
        loop {
            let start = end.checked_sub(run + 1).ok_or(UNSENT)?;
            if self.last_lost.take_if(|lost| (start..end).contains(lost)).is_some() {
                self.rtt.note_reordering();
            }
            self.on_run_acked(now, start.max(outstanding.start)..end, &mut acked, replicator);
            let Ok(gap) = ack.runs.varint() else { break };
            end = start.checked_sub(gap + 1).ok_or(UNSENT)?;
            run = ack.runs.varint()?;
        }

        let rtt = |packet: SentPacket| (now - packet.at).saturating_sub(ack_delay);
        if let Some(newest) = newest {
            self.rtt.add_path(rtt(newest));
        }
        let gap = now - self.delivered_at;
        if acked.packets > 0 {
            self.delivered_at = now;
            self.rtt.add_wait(now - acked.oldest_sent_at);
            self.timers.blocked_until = 0;
        }
        if let Some(newest) = newest.filter(|_| acked.packets > 0) {
            self.controller.on_ack(&Feedback {
                now,
                time: self.clock.time(now),
                sent_at: newest.at,
                rtt: rtt(newest),
                acked_bytes: acked.bytes,
                acked_packets: acked.packets,
                gap,
                sent_bytes: self.counters.sent_packets.bytes
                    + self.counters.sent_packets.count * IP_HEADER_BYTES as u64,
                ack_wait: self.rtt.ack_wait(),
                choked_at: self.choked_at,
            });
            self.allowance = self.controller.allowance();
        }
        self.timers.loss_at = NEVER;
        if self.history.numbers().start < self.acked_end {
            self.find_losses(now, replicator);
        }
        if acks_new_packet {
            self.timers.probes = 0;
            self.arm_probe();
        }
        Ok(())
    }

    #[inline]
    fn on_run_acked(
        &mut self,
        now: Nanos,
        run: Range<u64>,
        acked: &mut Acked,
        replicator: &mut dyn Replicator,
    ) {
        // Without a gap before them, packets leave the history as they are acked.
        let is_in_order = run.start == self.history.numbers().start;
        for number in run {
            let taken = if is_in_order { self.history.take_oldest() } else { None };
            let packet = taken.unwrap_or_else(|| *self.history.get(number));
            let is_new = packet.status == PacketStatus::Outstanding;
            if is_new {
                if !is_in_order {
                    self.history.settle(number, PacketStatus::Acked);
                }
                self.on_acked(now, number, &packet, replicator);
                if packet.wants_ack {
                    acked.oldest_sent_at = acked.oldest_sent_at.min(packet.at);
                    acked.packets += 1;
                    acked.bytes += u32::from(packet.bytes) + IP_HEADER_BYTES as u32;
                }
            }
            for index in 0..packet.frame_count {
                let taken = if is_in_order { self.history.take_frame() } else { None };
                if is_new && packet.wants_ack {
                    let frame = taken.unwrap_or_else(|| self.history.frame(&packet, index));
                    self.on_frame_acked(frame, replicator);
                }
            }
        }
    }

    #[inline]
    fn settle(&mut self, number: u64, packet: &SentPacket, outcome: PacketOutcome) {
        if packet.wants_ack {
            self.in_flight -= usize::from(packet.bytes);
        }
        if let Some(sample) = self.counters.sent_graph.get_mut(number) {
            sample.outcome = outcome;
        }
    }

    #[inline]
    fn on_acked(
        &mut self,
        now: Nanos,
        number: u64,
        packet: &SentPacket,
        replicator: &mut dyn Replicator,
    ) {
        self.settle(number, packet, PacketOutcome::Arrived);
        self.acks.confirm(packet.ack_end);
        self.loss.add_arrived();
        self.mtu.acked(number, packet.bytes.into());
        if packet.wants_ack {
            if packet.has_state_frame {
                replicator.acked(number);
            }
            if packet.is_mtu_probe {
                self.mtu.probe_acked(now, packet.bytes.into());
            }
        }
    }

    #[inline]
    fn on_frame_acked(&mut self, frame: SentFrame, replicator: &mut dyn Replicator) {
        match frame {
            SentFrame::Data { channel, start, len } => {
                let Some(sender) = self.channels.sender_to_ack(channel.into()) else { return };
                let before = sender.base();
                sender.on_acked(start..start + u64::from(len), replicator);
                if let ChannelOwner::Replicator(channel) =
                    self.layout.channels[usize::from(channel)].owner
                    && sender.base() > before
                {
                    replicator.internal_acked(channel, sender.base());
                }
            }
            SentFrame::Credit { .. } => {}
            SentFrame::Close => self.end(CloseCause::Local, None),
        }
    }

    /// Gives up on the packets that later ones overtook long enough ago.
    pub(in crate::connection) fn find_losses(
        &mut self,
        now: Nanos,
        replicator: &mut dyn Replicator,
    ) {
        self.timers.loss_at = NEVER;
        self.history.forget_settled();
        while let oldest = self.history.numbers().start
            && oldest < self.acked_end
        {
            let packet = *self.history.get(oldest);
            let lost_at = packet.at + self.rtt.lost_after();
            if now < lost_at {
                self.timers.loss_at = lost_at;
                return;
            }
            if !packet.is_mtu_probe {
                self.loss.add_lost();
                self.mtu.lost(now, oldest, packet.bytes.into(), self.acked_end);
                if packet.wants_ack {
                    self.controller.on_loss(now, packet.at);
                    self.allowance = self.controller.allowance();
                }
            }
            self.last_lost = Some(oldest);
            self.lose_oldest(now, replicator);
        }
    }

    pub(in crate::connection) fn lose_oldest(
        &mut self,
        now: Nanos,
        replicator: &mut dyn Replicator,
    ) {
        let number = self.history.numbers().start;
        let packet = *self.history.get(number);
        self.history.settle(number, PacketStatus::Lost);
        self.settle(number, &packet, PacketOutcome::Lost);
        if packet.is_mtu_probe {
            self.mtu.probe_lost(now);
        } else if number < self.acked_end || packet.wants_ack {
            tracing::trace!(number, "packet lost");
            self.counters.lost_packets += 1;
        }
        if packet.has_state_frame {
            replicator.lost(number);
        }
        for index in 0..packet.frame_count {
            match self.history.frame(&packet, index) {
                SentFrame::Data { channel, start, len } => {
                    if let Some(sender) = self.channels.sender(channel.into()) {
                        sender.on_lost(start..start + u64::from(len));
                    }
                }
                SentFrame::Credit { channel } => self.channels.owe_credit(channel.into()),
                SentFrame::Close => {}
            }
        }
        self.timers.blocked_until = 0;
        self.history.forget_settled();
    }

    /// Sets the timer that asks for an ack when none has come.
    #[inline]
    pub(in crate::connection) fn arm_probe(&mut self) {
        let Self { timers, .. } = self;
        let wait = match timers.probes {
            0 => self.rtt.overdue_after(),
            // A stream loses nothing, so asking more often would only add to its backlog.
            _ if self.limits.is_stream => self.limits.keep_alive,
            count => (MIN_PROBE_INTERVAL << (count - 1).min(8)).min(MAX_PROBE_INTERVAL),
        };
        timers.probe_at = if self.in_flight == 0 { NEVER } else { timers.ack_requested_at + wait };
    }
}
