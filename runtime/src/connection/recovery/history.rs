//! The packets whose fate is still open, and what each carried.

use std::collections::VecDeque;
use std::ops::Range;

use crate::connection::clock::Nanos;

/// Well under half of what an ack's 16 bits can tell apart.
const MOST_PACKETS: usize = 8192;

/// Only acks and probes may take the last places.
const RESERVED_PACKETS: usize = 2048;

#[derive(Clone, Copy, PartialEq, Eq)]
pub(in crate::connection) enum Fate {
    Open,
    Acked,
    Lost,
}

#[derive(Clone, Copy)]
pub(in crate::connection) struct Sent {
    pub at: Nanos,
    /// One more than the newest packet that this one acked, or zero.
    pub ack_end: u64,
    /// Where its pieces start, counted over the connection's life and wrapping.
    pub first_piece: u32,
    /// The bytes in flight once it had left.
    pub flight: u32,
    pub piece_count: u16,
    pub bytes: u16,
    /// The peer owes an ack for it, and it counts as in flight.
    pub wants_ack: bool,
    pub has_section: bool,
    pub is_mtu_probe: bool,
    pub fate: Fate,
}

/// A reliable frame of a sent packet.
#[derive(Clone, Copy)]
pub(in crate::connection) enum Piece {
    Data { lane: u16, start: u64, len: u32 },
    Credit { lane: u16 },
    Close,
}

#[derive(Default)]
pub(in crate::connection) struct History {
    packets: VecDeque<Sent>,
    first: u64,
    pieces: VecDeque<Piece>,
    first_piece: u32,
    /// Where the pieces of the packet being built start.
    building_piece: u32,
    /// The most packets or pieces held since the last trim.
    peak: usize,
}

impl History {
    #[inline]
    pub fn numbers(&self) -> Range<u64> {
        self.first..self.first + self.packets.len() as u64
    }

    #[inline]
    pub fn is_crowded(&self) -> bool {
        self.packets.len() >= MOST_PACKETS - RESERVED_PACKETS
    }

    #[inline]
    pub fn is_full(&self) -> bool {
        self.packets.len() >= MOST_PACKETS
    }

    #[inline]
    pub fn add_piece(&mut self, piece: Piece) {
        self.pieces.push_back(piece);
    }

    /// Records the next packet, with the pieces added since the last.
    #[inline]
    pub fn push(&mut self, mut packet: Sent) {
        let end = self.first_piece.wrapping_add(self.pieces.len() as u32);
        packet.first_piece = self.building_piece;
        packet.piece_count = end.wrapping_sub(self.building_piece) as u16;
        self.building_piece = end;
        self.packets.push_back(packet);
        self.peak = self.peak.max(self.packets.len()).max(self.pieces.len());
    }

    #[inline]
    pub fn get(&self, number: u64) -> &Sent {
        &self.packets[(number - self.first) as usize]
    }

    #[inline]
    pub fn settle(&mut self, number: u64, fate: Fate) {
        self.packets[(number - self.first) as usize].fate = fate;
    }

    #[inline]
    pub fn piece(&self, packet: &Sent, index: u16) -> Piece {
        self.pieces[packet.first_piece.wrapping_sub(self.first_piece) as usize + usize::from(index)]
    }

    /// Removes the oldest packet, whose pieces must then be taken by [`Self::take_piece`].
    #[inline]
    pub fn take_oldest(&mut self) -> Option<Sent> {
        let packet = self.packets.pop_front()?;
        self.first += 1;
        Some(packet)
    }

    #[inline]
    pub fn take_piece(&mut self) -> Option<Piece> {
        self.first_piece = self.first_piece.wrapping_add(1);
        self.pieces.pop_front()
    }

    #[inline]
    pub fn forget_settled(&mut self) {
        while let Some(packet) = self.packets.pop_front_if(|packet| packet.fate != Fate::Open) {
            self.first += 1;
            self.first_piece = self.first_piece.wrapping_add(packet.piece_count.into());
            for _ in 0..packet.piece_count {
                self.pieces.pop_front();
            }
        }
    }

    /// Returns memory that has been mostly unused since the last call, as after an outage.
    pub fn trim(&mut self, is_quiet: bool) {
        let peak = std::mem::take(&mut self.peak);
        if is_quiet || self.packets.capacity().max(self.pieces.capacity()) > (16 * peak).max(256) {
            let kept = if is_quiet { 8 } else { 2 * peak };
            self.packets.shrink_to(kept);
            self.pieces.shrink_to(kept);
        }
    }
}
