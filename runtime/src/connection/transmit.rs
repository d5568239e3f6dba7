//! When a packet leaves, and what goes into it.
//!
//! A packet holds, in this order: an ack, credits, the state frame, messages, and redundant
//! copies of small ones.

use super::channels::{Backlog, PacketBuilder};
use super::clock::{MILLISECOND, NEVER, Nanos, SECOND};
use super::closing::ConnectionState;
use super::congestion::IP_HEADER_BYTES;
use super::frame::{self, FrameWriter, MAX_HEADER_BYTES, STATE_HEADER_BYTES};
use super::recovery::{MIN_DATAGRAM_BYTES, PacketStatus, SentPacket};
use super::replicator::{Demand, Replicator};
use super::stats::{PacketSampleSlot, ShortTime};
use super::{
    Connection, MAX_DATAGRAM_BYTES, Packet, PacketFormat, Timers, USEFUL_STATE_FRAME_BYTES,
};
use crate::Time;

/// Interactive traffic may exceed the window by as much again, and at least by this, so that bulk
/// never makes it wait.
const URGENT_HEADROOM: usize = 3000;

/// Interactive traffic may be this far ahead of the pacer. The rest then waits until it is paid for.
const URGENT_DEBT: Nanos = 200 * MILLISECOND;

/// While acks come, the rest gets a packet this often even if interactive traffic takes the whole rate.
const MAX_BULK_DELAY: Nanos = 250 * MILLISECOND;

/// How long an ack waits for a packet that is being held back.
const MAX_HELD_ACK_DELAY: Nanos = 100 * MILLISECOND;

/// How often a sender with a full window asks to be woken.
const ACK_POLL: Nanos = 3 * MILLISECOND;

/// How often messages with unmet dependencies are tried again if nothing else happens.
const DEPENDENCY_RETRY: Nanos = 20 * MILLISECOND;

/// What congestion control lets a packet carry.
#[derive(Clone, Copy, PartialEq, Eq)]
enum Permit {
    /// An ack, and a ping if one is due.
    AckOnly,
    /// The channels with little waiting, what their messages depend on, and inputs.
    Urgent,
    All,
}

/// What went into a packet.
#[derive(Default)]
pub(super) struct PacketContents {
    pub len: usize,
    pub ack_end: u64,
    pub state_bytes: usize,
    pub message_bytes: usize,
    pub wants_ack: bool,
    pub is_mtu_probe: bool,
}

impl Connection {
    #[inline]
    pub fn next_packet_number(&self) -> u64 {
        self.history.numbers().end
    }

    /// Runs the timers without sending, as for a stream that is backed up.
    #[inline]
    pub fn handle_timers(&mut self, time: Time, replicator: &mut dyn Replicator) {
        let now = self.clock.advance(time);
        if now >= self.timers.upkeep_at {
            self.upkeep(now);
        }
        if now >= self.timers.loss_at {
            self.find_losses(now, replicator);
        }
        self.channels.expire(now, self.limits.stale_after, &mut self.counters, replicator);
        if !self.is_open() {
            self.advance_close(now);
        }
    }

    /// Writes the plaintext of the next packet. Call it until it returns `None`.
    #[inline]
    pub fn poll_transmit(
        &mut self,
        time: Time,
        out: &mut [u8],
        replicator: &mut dyn Replicator,
    ) -> Option<Packet> {
        let now = self.clock.advance(time);
        if now < self.first_timer() && self.is_open() && self.transfers.is_idle() {
            let demand = replicator.demand();
            if self.channels.is_quiet() && now < self.acks.due && demand < Demand::Packet {
                self.pacer.set_idle();
                self.cap.set_idle();
                return None;
            }
            if demand == Demand::Nothing
                && let Some(packet) = self.write_fast(now, out)
            {
                return Some(packet);
            }
        }
        self.transmit(time, out, replicator)
    }

    /// Leaves out the ack's.
    #[inline]
    fn first_timer(&self) -> Nanos {
        let Timers { repeat_at, loss_at, upkeep_at, .. } = self.timers;
        self.ping_at().min(repeat_at).min(loss_at).min(upkeep_at)
    }

    /// The first timer, if nothing but a timer could cause a packet. That is so on most calls.
    #[inline]
    fn idle_until(&self, replicator: &dyn Replicator) -> Option<Nanos> {
        let is_idle = self.channels.is_quiet()
            && self.is_open()
            && self.transfers.is_idle()
            && replicator.demand() < Demand::Packet;
        is_idle.then(|| self.acks.due.min(self.first_timer()))
    }

    #[inline(never)]
    pub(super) fn transmit(
        &mut self,
        time: Time,
        out: &mut [u8],
        replicator: &mut dyn Replicator,
    ) -> Option<Packet> {
        self.handle_timers(time, replicator);
        let now = self.clock.now;
        if self.transfers.can_pump(&self.layout, &self.channels) && self.is_open() {
            self.transfers.pump(&self.layout, &mut self.channels);
            self.timers.blocked_until = 0;
        }
        let contents = if self.state.carries_messages() {
            self.write_packet(time, out, replicator)?
        } else {
            let len = out.len().min(MAX_DATAGRAM_BYTES - self.limits.overhead_bytes);
            let mut out = FrameWriter::new(&mut out[..len]);
            self.write_closing_frames(now, &mut out);
            (out.len() > 0)
                .then(|| PacketContents { len: out.len(), ..PacketContents::default() })?
        };
        Some(self.finish_packet(now, &contents, replicator))
    }

    /// When `poll_transmit` next has something to do, if nothing is sent or received before.
    #[inline]
    pub fn next_deadline(&self, replicator: &dyn Replicator) -> Option<Time> {
        match self.idle_until(replicator) {
            Some(at) if at > self.clock.now => Some(self.clock.time(at)),
            _ => self.busy_deadline(replicator),
        }
    }

    fn busy_deadline(&self, replicator: &dyn Replicator) -> Option<Time> {
        let timers = &self.timers;
        let mut at = self.close_deadline();
        if self.state.carries_messages() {
            let can_pump = self.is_open() && self.transfers.can_pump(&self.layout, &self.channels);
            let (urgent_from, any_from) =
                self.wanted_from(self.channels.backlog(), replicator.demand());
            let data_at = urgent_from.max(self.urgent_at()).min(any_from.max(self.bulk_at()));
            let send_at = data_at.min(self.ping_at()).max(self.cap.paid_at).min(self.ack_at());
            at = at.min(send_at).min(timers.loss_at).min(timers.upkeep_at);
            if data_at == NEVER && any_from != NEVER && timers.probes == 0 {
                // Only an ack can open the window. A caller that does not wake for arrivals would
                // leave it unread until its next tick, and that wait would pass for a queue.
                at = at.min(self.clock.now + ACK_POLL);
            }
            at = if can_pump { 0 } else { at };
        }
        (at != NEVER).then(|| self.clock.time(at.max(self.clock.now)))
    }

    /// From when there is interactive traffic that is worth a packet, and from when any traffic.
    #[inline]
    fn wanted_from(&self, backlog: Backlog, demand: Demand) -> (Nanos, Nanos) {
        let queued = |is_queued| if is_queued { self.timers.blocked_until } else { NEVER };
        let asked = |least| if demand >= least { 0 } else { NEVER };
        (
            asked(Demand::Urgent).min(queued(backlog.has_urgent)),
            asked(Demand::Packet).min(queued(!backlog.is_empty())).min(self.timers.repeat_at),
        )
    }

    #[inline]
    pub(super) fn datagram_bytes(&self) -> usize {
        let most = if self.limits.is_stream { usize::MAX } else { self.allowance.datagram_bytes };
        self.mtu.nearest(most)
    }

    #[inline]
    fn has_window(&self, headroom: usize) -> bool {
        self.in_flight < self.allowance.window + headroom && !self.history.is_nearly_full()
    }

    #[inline]
    fn bulk_at(&self) -> Nanos {
        if self.has_window(0) { self.pacer.paid_at } else { NEVER }
    }

    #[inline]
    fn urgent_at(&self) -> Nanos {
        if self.has_window(self.allowance.window.max(URGENT_HEADROOM)) {
            self.pacer.paid_at.saturating_sub(URGENT_DEBT)
        } else {
            NEVER
        }
    }

    #[inline]
    fn ping_at(&self) -> Nanos {
        self.timers.probe_at.min(self.timers.keep_alive_at)
    }

    /// On a full link, an ack waits for a packet that the rate cap or the pacer is holding back.
    #[inline]
    pub(super) fn ack_at(&self) -> Nanos {
        let paced_at = if self.acks.is_awaited() { 0 } else { self.bulk_at() };
        let latest = self.acks.due.saturating_add(MAX_HELD_ACK_DELAY);
        self.acks.due.max(self.cap.paid_at.max(paced_at).min(latest))
    }

    #[inline]
    fn permit(&self, now: Nanos) -> Permit {
        if now < self.cap.paid_at {
            Permit::AckOnly
        } else if now >= self.bulk_at() {
            Permit::All
        } else if now < self.urgent_at() {
            Permit::AckOnly
        } else if now >= self.timers.bulk_sent_at + MAX_BULK_DELAY.max(self.rtt.smoothed())
            && self.delivered_at > self.timers.bulk_sent_at + self.rtt.smoothed()
        {
            Permit::All
        } else {
            Permit::Urgent
        }
    }

    #[inline]
    fn write_packet(
        &mut self,
        time: Time,
        out: &mut [u8],
        replicator: &mut dyn Replicator,
    ) -> Option<PacketContents> {
        let now = self.clock.now;
        let (backlog, demand) = (self.channels.backlog(), replicator.demand());
        let (urgent_from, any_from) = self.wanted_from(backlog, demand);
        if now < any_from.min(self.acks.due).min(self.ping_at()) {
            self.pacer.set_idle();
            self.cap.set_idle();
            return None;
        }
        self.pacer.refresh(now);
        self.cap.refresh(now);
        let mut permit = self.permit(now);
        let is_wanted = match permit {
            Permit::AckOnly => false,
            Permit::Urgent => now >= urgent_from,
            Permit::All => now >= any_from,
        };
        let is_ping_due = now >= self.ping_at().max(self.cap.paid_at);
        if !is_wanted && !is_ping_due && now < self.ack_at() {
            return None;
        }
        let overhead = self.limits.overhead_bytes;
        if permit == Permit::All
            && !backlog.has_urgent
            && demand < Demand::Packet
            && let Some(bytes) = self.mtu.take_probe(now, out.len() + overhead)
        {
            return Some(write_mtu_probe(&mut out[..bytes - overhead]));
        }

        let mut datagram_bytes = self.datagram_bytes();
        if is_ping_due && self.timers.probe_at <= now {
            self.timers.probes += 1;
            if permit == Permit::AckOnly && !self.limits.is_stream && !self.history.is_nearly_full()
            {
                permit = Permit::Urgent;
            }
        }
        if self.timers.probes % 2 == 1 && is_ping_due {
            // Were every probe large, a path that drops large packets would look dead.
            datagram_bytes = MIN_DATAGRAM_BYTES;
        }
        if let Some(cap) = self.limits.rate_cap {
            // A packet should not use up more than a few ticks of a low cap.
            datagram_bytes = datagram_bytes.min((cap as usize / 20).max(MIN_DATAGRAM_BYTES));
        }
        let len = out.len().min(datagram_bytes - overhead);
        let mut contents =
            self.fill_packet(time, &mut out[..len], permit, backlog, demand, replicator);
        if is_ping_due && !contents.wants_ack {
            out[contents.len] = frame::PING;
            (contents.len, contents.wants_ack) = (contents.len + 1, true);
        }
        (contents.wants_ack || now >= self.ack_at()).then_some(contents)
    }

    #[inline]
    fn fill_packet(
        &mut self,
        time: Time,
        out: &mut [u8],
        permit: Permit,
        backlog: Backlog,
        demand: Demand,
        replicator: &mut dyn Replicator,
    ) -> PacketContents {
        let (now, number) = (self.clock.now, self.next_packet_number());
        if backlog.is_empty() && demand == Demand::Nothing && self.in_flight == 0 {
            // Nothing is new and nothing could need a copy, which leaves the ack.
            let mut out = FrameWriter::new(out);
            let ack_end = self.acks.write(now, &mut out);
            self.timers.repeat_at = NEVER;
            return PacketContents { len: out.len(), ack_end, ..PacketContents::default() };
        }
        let mut builder = PacketBuilder {
            out: FrameWriter::new(out),
            now,
            number,
            copies: (!self.limits.is_stream).then(|| self.loss.copies(self.rtt.smoothed())),
            has_content: false,
            history: &mut self.history,
            counters: &mut self.counters,
            replicator,
        };
        let ack_end = self.acks.write(now, &mut builder.out);
        let mut contents = PacketContents { ack_end, ..PacketContents::default() };
        self.channels.write_credits(&mut builder);
        if permit != Permit::AckOnly {
            // Copies come last, so that they follow what they repeat, but they must find room.
            builder.out.reserve(self.channels.repeat_bytes(now, self.rtt.overdue_after()));
            if demand != Demand::Nothing {
                let is_blocked = now < self.timers.blocked_until;
                let backlog = if is_blocked { Backlog::default() } else { backlog };
                let most = state_frame_room(builder.out.room(), backlog, number);
                let fill = |out: &mut [u8]| match permit {
                    Permit::All => builder.replicator.write(time, number, out),
                    _ => builder.replicator.write_urgent(time, number, out),
                };
                contents.state_bytes =
                    if most > 0 { builder.out.state_frame(most, fill) } else { 0 };
                builder.has_content |= contents.state_bytes > 0;
            }
            let before = builder.out.len();
            if !backlog.is_empty() {
                let lacks_room = builder.has_content && builder.out.room() < 128;
                self.channels.write(permit == Permit::Urgent, &mut builder);
                let is_stuck = builder.out.len() == before
                    && (permit == Permit::All || backlog.has_urgent)
                    && !(lacks_room || builder.has_content && self.channels.has_deferred());
                self.timers.blocked_until = if is_stuck { now + DEPENDENCY_RETRY } else { 0 };
            }
            builder.out.reserve(0);
            if builder.copies.is_some() {
                self.timers.repeat_at =
                    self.channels.repeat(self.rtt.overdue_after(), &mut builder);
            }
            contents.message_bytes = builder.out.len() - before;
            if builder.out.room() < MAX_HEADER_BYTES {
                self.mtu.note_full_packet();
            }
            if contents.state_bytes > 0
                && contents.message_bytes == 0
                && self.limits.format >= PacketFormat::V2
            {
                builder.out.shorten_last_state(contents.state_bytes);
            }
            if builder.has_content && permit == Permit::All {
                self.timers.bulk_sent_at = now;
            }
        }
        PacketContents { len: builder.out.len(), wants_ack: builder.has_content, ..contents }
    }

    #[inline]
    fn finish_packet(
        &mut self,
        now: Nanos,
        contents: &PacketContents,
        replicator: &mut dyn Replicator,
    ) -> Packet {
        if self.history.is_full() {
            self.lose_oldest(now, replicator);
        }
        if let Some(cap) = self.limits.rate_cap {
            let bytes = contents.len + self.limits.overhead_bytes;
            self.cap.spend(now, bytes as u64 * SECOND / u64::from(cap));
        }
        let packet = self.on_packet_sent(now, contents);
        self.channels.note_if_quiet();
        let is_choked = now < self.bulk_at().max(self.cap.paid_at)
            && matches!(self.state, ConnectionState::Open)
            && (!self.channels.backlog().is_empty() || replicator.demand() >= Demand::Packet);
        if is_choked && now < self.bulk_at() {
            self.choked_at = Some(now);
        }
        if is_choked && let Some(sample) = self.counters.sent_graph.get_mut(packet.number) {
            sample.is_choked = true;
        }
        packet
    }

    /// Enters a packet in the history and the statistics. Each caller's constants fold away.
    #[inline(always)]
    pub(super) fn on_packet_sent(&mut self, now: Nanos, contents: &PacketContents) -> Packet {
        let number = self.next_packet_number();
        let bytes = contents.len + self.limits.overhead_bytes;
        if contents.ack_end > 0 {
            self.acks.sent();
        }
        if self.in_flight == 0 {
            self.delivered_at = now;
        }
        if contents.wants_ack {
            self.in_flight += bytes;
            self.pacer.spend(now, self.allowance.pace(bytes + IP_HEADER_BYTES));
            self.timers.ack_requested_at = now;
            self.timers.keep_alive_at = now + self.limits.keep_alive;
            // Later packets do not put a probe off, since they may all be too large to pass.
            if self.timers.probe_at == NEVER || self.timers.probe_at <= now {
                self.arm_probe();
            }
        }
        self.history.push(SentPacket {
            at: now,
            ack_end: contents.ack_end,
            first_frame: 0,
            frame_count: 0,
            bytes: bytes as u16,
            wants_ack: contents.wants_ack,
            has_state_frame: contents.state_bytes > 0,
            is_mtu_probe: contents.is_mtu_probe,
            status: PacketStatus::Outstanding,
        });
        let sample = PacketSampleSlot {
            at: ShortTime::new(now),
            bytes: bytes as u16,
            message_bytes: contents.message_bytes as u16,
            state_bytes: contents.state_bytes as u16,
            ..PacketSampleSlot::default()
        };
        self.counters.sent_graph.record(number, sample);
        self.counters.sent_packets.add(bytes);
        self.counters.sent_state_frame_bytes += contents.state_bytes as u64;
        Packet { number, len: contents.len }
    }
}

/// The state frame comes first, but leaves waiting messages up to half of the packet, and a transfer
/// half of every fourth.
fn state_frame_room(room: usize, backlog: Backlog, number: u64) -> usize {
    let room = room.saturating_sub(STATE_HEADER_BYTES);
    let waiting = match backlog.message_bytes {
        _ if backlog.has_transfer && number % 4 == 1 => room,
        0 => 0,
        bytes => bytes + MAX_HEADER_BYTES,
    };
    let left = room - waiting.min(room / 2);
    if left < USEFUL_STATE_FRAME_BYTES && number.is_multiple_of(2) { room } else { left }
}

#[cold]
fn write_mtu_probe(out: &mut [u8]) -> PacketContents {
    let mut out = FrameWriter::new(out);
    out.byte(frame::PING);
    out.pad();
    PacketContents {
        len: out.len(),
        wants_ack: true,
        is_mtu_probe: true,
        ..PacketContents::default()
    }
}
