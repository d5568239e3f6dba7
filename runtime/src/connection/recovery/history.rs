//! The packets that are neither acked nor lost yet, and what each carried.

use std::collections::VecDeque;
use std::ops::Range;

use crate::connection::clock::Nanos;

/// Well under half of what an ack's 16 bits can tell apart.
const MAX_PACKETS: usize = 8192;

/// Only acks and probes may take the last slots.
const RESERVED_PACKETS: usize = 2048;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::connection) enum PacketStatus {
    Outstanding,
    Acked,
    Lost,
}

#[derive(Clone, Copy)]
pub(in crate::connection) struct SentPacket {
    pub at: Nanos,
    /// One more than the newest packet that this one acked, or zero.
    pub ack_end: u64,
    /// Where its frames start, counted over the connection's life and wrapping.
    pub first_frame: u32,
    pub frame_count: u16,
    pub bytes: u16,
    /// The peer owes an ack for it, and it counts as in flight.
    pub wants_ack: bool,
    pub has_state_frame: bool,
    pub is_mtu_probe: bool,
    pub status: PacketStatus,
}

/// A reliable frame of a sent packet.
#[derive(Clone, Copy)]
pub(in crate::connection) enum SentFrame {
    Data { channel: u16, start: u64, len: u32 },
    Credit { channel: u16 },
    Close,
}

#[derive(Default)]
pub(in crate::connection) struct PacketHistory {
    packets: VecDeque<SentPacket>,
    first: u64,
    frames: VecDeque<SentFrame>,
    first_frame: u32,
    /// Where the frames of the packet being built start.
    next_packet_frame: u32,
    /// The most packets or frames held since the last trim.
    peak: usize,
}

impl PacketHistory {
    #[inline]
    pub fn numbers(&self) -> Range<u64> {
        self.first..self.first + self.packets.len() as u64
    }

    #[inline]
    pub fn is_nearly_full(&self) -> bool {
        self.packets.len() >= MAX_PACKETS - RESERVED_PACKETS
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.packets.len() >= MAX_PACKETS
    }

    #[inline]
    pub fn add_frame(&mut self, frame: SentFrame) {
        self.frames.push_back(frame);
    }

    /// Records the next packet, with the frames added since the last.
    #[inline]
    pub fn push(&mut self, mut packet: SentPacket) {
        let end = self.first_frame.wrapping_add(self.frames.len() as u32);
        packet.first_frame = self.next_packet_frame;
        packet.frame_count = end.wrapping_sub(self.next_packet_frame) as u16;
        self.next_packet_frame = end;
        self.packets.push_back(packet);
        self.peak = self.peak.max(self.packets.len()).max(self.frames.len());
    }

    #[inline]
    pub fn get(&self, number: u64) -> &SentPacket {
        &self.packets[(number - self.first) as usize]
    }

    #[inline]
    pub fn settle(&mut self, number: u64, status: PacketStatus) {
        self.packets[(number - self.first) as usize].status = status;
    }

    #[inline]
    pub fn frame(&self, packet: &SentPacket, index: u16) -> SentFrame {
        self.frames[packet.first_frame.wrapping_sub(self.first_frame) as usize + usize::from(index)]
    }

    /// Removes the oldest packet, whose frames must then be taken by [`Self::take_frame`].
    #[inline]
    pub fn take_oldest(&mut self) -> Option<SentPacket> {
        let packet = self.packets.pop_front()?;
        self.first += 1;
        Some(packet)
    }

    #[inline]
    pub fn take_frame(&mut self) -> Option<SentFrame> {
        self.first_frame = self.first_frame.wrapping_add(1);
        self.frames.pop_front()
    }

    #[inline]
    pub fn forget_settled(&mut self) {
        while let Some(packet) =
            self.packets.pop_front_if(|packet| packet.status != PacketStatus::Outstanding)
        {
            self.first += 1;
            self.first_frame = self.first_frame.wrapping_add(packet.frame_count.into());
            for _ in 0..packet.frame_count {
                self.frames.pop_front();
            }
        }
    }

    /// Returns memory that has been mostly unused since the last call, as after an outage.
    pub fn trim(&mut self, is_quiet: bool) {
        let peak = std::mem::take(&mut self.peak);
        if is_quiet || self.packets.capacity().max(self.frames.capacity()) > (16 * peak).max(256) {
            let kept = if is_quiet { 8 } else { 2 * peak };
            self.packets.shrink_to(kept);
            self.frames.shrink_to(kept);
        }
    }
}
