//! What a client was displaying when it made an input.

/// Display times are whole numbers of these parts of a tick, so both ends blend alike.
pub(crate) const TICK_PARTS: u64 = 64;

/// The packets whose snapshot frames a client has applied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct AckBits {
    /// One more than the greatest packet number.
    pub end: u64,
    /// Bit `i` is set if packet `end - 1 - i` is missing.
    pub holes: u64,
}

impl AckBits {
    pub fn add(&mut self, packet: u64) {
        if let Some(skipped) = packet.checked_sub(self.end) {
            let gap = !shift_left(u64::MAX, skipped) << 1;
            *self = Self { end: packet + 1, holes: shift_left(self.holes, skipped + 1) | gap };
        } else {
            self.holes &= !shift_left(1, self.end - 1 - packet);
        }
    }

    /// The holes as they would be after `packets` more that all arrive.
    pub fn shifted_holes(self, packets: u64) -> u64 {
        shift_left(self.holes, packets)
    }

    /// `None` for a packet that is too old to be listed.
    pub fn holds(self, packet: u64) -> Option<bool> {
        match self.end.checked_sub(packet + 1) {
            None => Some(false),
            Some(back @ ..64) => Some(self.holes >> back & 1 == 0),
            Some(_) => None,
        }
    }
}

fn shift_left(bits: u64, by: u64) -> u64 {
    bits.unbounded_shl(by.min(64) as u32)
}

/// A display time, and the packets that the display was made from.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct ViewTime {
    /// In [`TICK_PARTS`]. Zero if the client displays no interpolated state.
    pub time: u64,
    pub ack_bits: AckBits,
}

impl ViewTime {
    pub fn tick(self) -> u64 {
        self.time / TICK_PARTS
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ack_bits_list_reordered_packets() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut ack_bits, mut arrived, mut newest) = (AckBits::default(), Vec::new(), 10);
        for _ in 0..500 {
            newest += if random.u8(..50) == 0 { 70 } else { random.u64(..3) };
            arrived.push(newest - random.u64(..6));
            ack_bits.add(arrived[arrived.len() - 1]);
            for packet in newest.saturating_sub(60)..newest + 2 {
                assert_eq!(ack_bits.holds(packet), Some(arrived.contains(&packet)));
            }
        }
    }
}
