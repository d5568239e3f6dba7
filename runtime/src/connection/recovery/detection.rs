//! What acks, and their absence, say about the packets we sent.

use std::ops::Range;

use super::acks::DELAY_UNIT;
use super::{Fate, Piece, Sent};
use crate::connection::channels::Owner;
use crate::connection::clock::{MILLISECOND, NEVER, Nanos};
use crate::connection::closing::CloseCause;
use crate::connection::frame::Ack;
use crate::connection::replicator::Replicator;
use crate::connection::stats::PacketOutcome;
use crate::connection::{Connection, Violation};

/// Probes back off no further than this, so that the end of an outage is noticed at once.
const LONGEST_PROBE_INTERVAL: Nanos = 100 * MILLISECOND;
const FIRST_PROBE_INTERVAL: Nanos = 25 * MILLISECOND;

impl Connection {
    pub(in crate::connection) fn on_ack(
        &mut self,
        now: Nanos,
        mut ack: Ack<'_>,
        replicator: &mut dyn Replicator,
    ) -> Result<(), Violation> {
        const UNSENT: Violation = "an ack of a packet that was never sent";
        let open = self.history.numbers();
        let behind = (open.end as u16).wrapping_sub(1).wrapping_sub(ack.newest);
        let mut end = open.end.checked_sub(behind.into()).filter(|&end| end > 0).ok_or(UNSENT)?;
        let newest = end - 1;
        let is_news = end > self.acked_end.max(open.start);
        let newest_at = is_news.then(|| self.history.get(newest).at);
        self.acked_end = self.acked_end.max(end);

        let held = ack.delay.saturating_mul(DELAY_UNIT);
        let mut oldest_asked_at = NEVER;
        loop {
            let start = end.checked_sub(ack.runs.varint()? + 1).ok_or(UNSENT)?;
            if self.last_lost.take_if(|lost| (start..end).contains(lost)).is_some() {
                self.rtt.note_reordering();
            }
            oldest_asked_at = self
                .on_run((now, held), start.max(open.start)..end, replicator)
                .min(oldest_asked_at);
            let Ok(gap) = ack.runs.varint() else { break };
            end = start.checked_sub(gap + 1).ok_or(UNSENT)?;
        }

        if let Some(sent_at) = newest_at {
            self.rtt.add_path((now - sent_at).saturating_sub(held));
        }
        if oldest_asked_at != NEVER {
            self.rtt.add_wait(now - oldest_asked_at);
            self.congestion.end_ack(now, self.clock.step, self.rtt.smoothed());
            self.timers.gated_until = 0;
        }
        self.timers.loss_at = NEVER;
        if self.history.numbers().start < self.acked_end {
            self.find_losses(now, replicator);
        }
        if is_news {
            self.timers.probes = 0;
            self.arm_probe();
        }
        Ok(())
    }

    /// Returns when the oldest of the newly acked packets that wanted an ack was sent.
    #[inline]
    fn on_run(
        &mut self,
        (now, held): (Nanos, Nanos),
        run: Range<u64>,
        replicator: &mut dyn Replicator,
    ) -> Nanos {
        let mut oldest_asked_at = NEVER;
        // Without a gap before them, packets leave the history as they are acked.
        let is_in_turn = run.start == self.history.numbers().start;
        for number in run {
            let taken = if is_in_turn { self.history.take_oldest() } else { None };
            let packet = taken.unwrap_or_else(|| *self.history.get(number));
            let is_new = packet.fate == Fate::Open;
            if is_new {
                if !is_in_turn {
                    self.history.settle(number, Fate::Acked);
                }
                self.on_acked((now, held), number, &packet, replicator);
                if packet.wants_ack {
                    oldest_asked_at = oldest_asked_at.min(packet.at);
                }
            }
            for index in 0..packet.piece_count {
                let taken = if is_in_turn { self.history.take_piece() } else { None };
                if is_new && packet.wants_ack {
                    let piece = taken.unwrap_or_else(|| self.history.piece(&packet, index));
                    self.on_piece_acked(piece, replicator);
                }
            }
        }
        oldest_asked_at
    }

    #[inline]
    fn settle(&mut self, number: u64, packet: &Sent, outcome: PacketOutcome) {
        if packet.wants_ack {
            self.flight -= usize::from(packet.bytes);
        }
        if let Some(bar) = self.ledger.sent_graph.get_mut(number) {
            bar.outcome = outcome;
        }
    }

    #[inline]
    fn on_acked(
        &mut self,
        (now, held): (Nanos, Nanos),
        number: u64,
        packet: &Sent,
        replicator: &mut dyn Replicator,
    ) {
        self.settle(number, packet, PacketOutcome::Arrived);
        self.acks.confirm(packet.ack_end);
        self.loss.add_arrived();
        self.mtu.acked(number, packet.bytes.into());
        if packet.wants_ack {
            self.congestion.acked(packet, (now - packet.at).saturating_sub(held));
            if packet.has_section {
                replicator.acked(number);
            }
            if packet.is_mtu_probe {
                self.mtu.probe_acked(now, packet.bytes.into());
            }
        }
    }

    #[inline]
    fn on_piece_acked(&mut self, piece: Piece, replicator: &mut dyn Replicator) {
        match piece {
            Piece::Data { lane, start, len } => {
                let Some(sender) = self.lanes.sender_to_ack(lane.into()) else { return };
                let before = sender.base();
                sender.on_acked(start..start + u64::from(len), replicator);
                if let Owner::Replicator(lane) = self.layout.lanes[usize::from(lane)].owner
                    && sender.base() > before
                {
                    replicator.internal_acked(lane, sender.base());
                }
            }
            Piece::Credit { .. } => {}
            Piece::Close => self.end(CloseCause::Local, None),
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
                    self.congestion.lost(now, packet.at);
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
        self.history.settle(number, Fate::Lost);
        self.settle(number, &packet, PacketOutcome::Lost);
        if packet.is_mtu_probe {
            self.mtu.probe_lost(now);
        } else if number < self.acked_end || packet.wants_ack {
            tracing::trace!(number, "packet lost");
            self.ledger.lost_packets += 1;
        }
        if packet.has_section {
            replicator.lost(number);
        }
        for index in 0..packet.piece_count {
            match self.history.piece(&packet, index) {
                Piece::Data { lane, start, len } => {
                    if let Some(sender) = self.lanes.sender(lane.into()) {
                        sender.on_lost(start..start + u64::from(len));
                    }
                }
                Piece::Credit { lane } => self.lanes.owe_credit(lane.into()),
                Piece::Close => {}
            }
        }
        self.timers.gated_until = 0;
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
            count => (FIRST_PROBE_INTERVAL << (count - 1).min(8)).min(LONGEST_PROBE_INTERVAL),
        };
        timers.probe_at = if self.flight == 0 { NEVER } else { timers.asked_at + wait };
    }
}
