//! What a client was displaying when it made an input.

use sendtable_schema::bits::{unzigzag, zigzag};

use crate::replication::format::{BitBuffer, BitReader, Malformed, read_below, read_number};

/// Display times are whole numbers of these parts of a tick, so both ends blend alike.
pub(crate) const TICK_PARTS: u64 = 64;

/// The packets whose sections a client has applied.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct AckBits {
    /// One more than the greatest packet number.
    end: u64,
    /// Bit `i` is set if packet `end - 1 - i` is missing.
    holes: u64,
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
    pub const WORDS: usize = 3;

    pub fn tick(self) -> u64 {
        self.time / TICK_PARTS
    }

    pub fn to_words(self) -> [u64; Self::WORDS] {
        [self.time, self.ack_bits.end, self.ack_bits.holes]
    }

    /// Splits a stored input into its sight and its state.
    pub fn split(block: &[u64]) -> (Self, &[u64]) {
        let ack_bits = AckBits { end: block[1], holes: block[2] };
        (Self { time: block[0], ack_bits }, &block[Self::WORDS..])
    }

    pub fn write(self, last: Self, writer: &mut BitBuffer) {
        writer.write_bit(self != last);
        if self == last {
            return;
        }
        let early = self.time.wrapping_sub(last.time).wrapping_sub(TICK_PARTS);
        writer.write_number(zigzag(early as i64), 2);
        let packets = self.ack_bits.end.wrapping_sub(last.ack_bits.end);
        writer.write_number(packets, 1);
        let mut events = self.ack_bits.holes ^ shift_left(last.ack_bits.holes, packets);
        while events != 0 {
            writer.write_bit(true);
            writer.write_number(events.trailing_zeros().into(), 1);
            events = events >> events.trailing_zeros() >> 1;
        }
        writer.write_bit(false);
    }

    pub fn read(last: Self, reader: &mut BitReader<'_>) -> Result<Self, Malformed> {
        if !reader.read_bit()? {
            return Ok(last);
        }
        let early = unzigzag(read_number(reader, 2)?);
        let time = last.time.wrapping_add(TICK_PARTS).wrapping_add_signed(early);
        let packets = read_number(reader, 1)?;
        let (mut holes, mut next) = (shift_left(last.ack_bits.holes, packets), 0);
        while reader.read_bit()? {
            next += read_below(reader, 1, 64 - next)? + 1;
            holes ^= 1 << (next - 1);
        }
        Ok(Self { time, ack_bits: AckBits { end: last.ack_bits.end.wrapping_add(packets), holes } })
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn ack_bits_list_reordered_packets_and_survive_the_wire() {
        let mut random = fastrand::Rng::with_seed(1);
        let (mut view_time, mut arrived, mut newest) = (ViewTime::default(), Vec::new(), 10);
        for _ in 0..500 {
            let last = view_time;
            newest += if random.u8(..50) == 0 { 70 } else { random.u64(..3) };
            arrived.push(newest - random.u64(..6));
            view_time.ack_bits.add(arrived[arrived.len() - 1]);
            view_time.time += random.u64(..200);
            for packet in newest.saturating_sub(60)..newest + 2 {
                assert_eq!(view_time.ack_bits.holds(packet), Some(arrived.contains(&packet)));
            }
            let mut writer = BitBuffer::default();
            view_time.write(last, &mut writer);
            assert_eq!(ViewTime::read(last, &mut BitReader::new(writer.as_bytes())), Ok(view_time));
        }
    }
}
