//! A straight path for the two commonest packets of a connection that has bandwidth to spare: a
//! bare ack, and new messages of a single ordered channel.
//!
//! Neither leaves anything to schedule, expire or repeat. The bytes are those that `transmit`
//! would write, and whatever does not qualify is left untouched for it.

use super::clock::{NEVER, Nanos};
use super::frame::{FrameWriter, MAX_HEADER_BYTES};
use super::transmit::PacketContents;
use super::{Connection, Packet};

/// An ack of one run, a data frame's header, and enough left for the packet not to count as full.
const SPARE_BYTES: usize = 3 * MAX_HEADER_BYTES;

impl Connection {
    /// The connection must be open, with no transfer, no state frame wanted and no timer due.
    pub(super) fn write_fast(&mut self, now: Nanos, out: &mut [u8]) -> Option<Packet> {
        let suits_fast_path = self.limits.rate_cap.is_none()
            && self.timers.repeat_at == NEVER
            && self.acks.is_one_run()
            && !self.history.is_nearly_full()
            && !self.mtu.is_probe_due(now);
        if !suits_fast_path {
            None
        } else if self.channels.is_quiet() {
            self.write_bare_ack(now, out)
        } else {
            self.write_sole_channel(now, out)
        }
    }

    #[inline]
    fn write_bare_ack(&mut self, now: Nanos, out: &mut [u8]) -> Option<Packet> {
        // Something in flight may be overdue for a copy.
        if self.in_flight > 0 || now < self.ack_at() {
            return None;
        }
        self.pacer.refresh(now);
        let mut out = FrameWriter::new(out);
        let ack_end = self.acks.write(now, &mut out);
        Some(self.on_packet_sent(
            now,
            &PacketContents { len: out.len(), ack_end, ..PacketContents::default() },
        ))
    }

    #[inline]
    fn write_sole_channel(&mut self, now: Nanos, out: &mut [u8]) -> Option<Packet> {
        let is_free = now >= self.pacer.paid_at.max(self.timers.blocked_until)
            && self.in_flight < self.allowance.window
            && self.loss.copies(self.rtt.smoothed()) == 0
            && !self.limits.is_stream;
        if !is_free {
            return None;
        }
        let room = out.len().min(self.datagram_bytes() - self.limits.overhead_bytes);
        let most = room.saturating_sub(SPARE_BYTES);
        let position =
            self.channels.sole_channel(most, now.saturating_sub(self.rtt.overdue_after()))?;

        self.pacer.refresh(now);
        let mut out = FrameWriter::new(out);
        let ack_end = self.acks.write(now, &mut out);
        let before = out.len();
        let frame = self.channels.write_sole(position, now, &mut out)?;
        self.history.add_frame(frame);
        (self.timers.blocked_until, self.timers.bulk_sent_at) = (0, now);
        let (len, message_bytes) = (out.len(), out.len() - before);
        let contents = PacketContents {
            len,
            ack_end,
            message_bytes,
            wants_ack: true,
            ..PacketContents::default()
        };
        Some(self.on_packet_sent(now, &contents))
    }
}
