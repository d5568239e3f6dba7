//! The header of a data packet.
//!
//! ```text
//! 00..3F  format 1: the byte is bits 16..22 of the number; connection id u32; bits 0..16
//! 40..7F  format 2: the byte less 40 is bits 8..14 of the number; connection id u32; bits 0..8
//! 90..CF  the same less 90, with no connection id
//! 84      format 2: connection id u32; bits 0..24 of the number
//! 85      the same with no connection id
//! ```

use super::ConnectionId;
use crate::connection::{PacketFormat, concat};

/// A short number is safe while fewer packets than this have been sent since the newest acked.
const SHORT_REACH: u64 = 1 << 13;

/// Which of the layouts a header has.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum DataHeader {
    V1,
    Short { has_id: bool },
    Long { has_id: bool },
}

impl DataHeader {
    #[inline]
    pub fn of(datagram: &[u8]) -> Option<Self> {
        Some(match datagram.first()? {
            0..0x40 => Self::V1,
            0x40..0x80 => Self::Short { has_id: true },
            0x90..0xD0 => Self::Short { has_id: false },
            0x84 => Self::Long { has_id: true },
            0x85 => Self::Long { has_id: false },
            _ => return None,
        })
    }

    /// The shortest from which the receiver can tell the number. Format 1 always has the id.
    #[inline]
    pub fn choose(format: PacketFormat, has_id: bool, unacked_packets: u64) -> Self {
        match format {
            PacketFormat::V1 => Self::V1,
            PacketFormat::V2 if unacked_packets < SHORT_REACH => Self::Short { has_id },
            PacketFormat::V2 => Self::Long { has_id },
        }
    }

    #[inline]
    pub fn format(self) -> PacketFormat {
        if self == Self::V1 { PacketFormat::V1 } else { PacketFormat::V2 }
    }

    #[inline]
    pub fn has_id(self) -> bool {
        !matches!(self, Self::Short { has_id: false } | Self::Long { has_id: false })
    }

    #[inline]
    pub fn len(self) -> usize {
        let number_bytes = match self {
            Self::V1 => 2,
            Self::Short { .. } => 1,
            Self::Long { .. } => 3,
        };
        1 + 4 * usize::from(self.has_id()) + number_bytes
    }

    /// The least first byte of this layout.
    #[inline]
    fn first_byte(self) -> u8 {
        match self {
            Self::V1 => 0,
            Self::Short { has_id: true } => 0x40,
            Self::Short { has_id: false } => 0x90,
            Self::Long { has_id: true } => 0x84,
            Self::Long { has_id: false } => 0x85,
        }
    }

    #[inline]
    pub fn write(self, id: ConnectionId, number: u64, out: &mut [u8]) {
        let [low, middle, high, ..] = number.to_le_bytes();
        let at = if self.has_id() { 1 + concat(&mut out[1..], &[&id.to_bytes()]) } else { 1 };
        let (in_first_byte, _) = match self {
            Self::V1 => (high, concat(&mut out[at..], &[&[low, middle]])),
            Self::Short { .. } => (middle, concat(&mut out[at..], &[&[low]])),
            Self::Long { .. } => (0, concat(&mut out[at..], &[&[low, middle, high]])),
        };
        out[0] = self.first_byte() + in_first_byte % 64;
    }

    /// The full number nearest to the one that is expected next.
    #[inline]
    pub fn number(self, datagram: &[u8], expected: u64) -> Option<u64> {
        let header = datagram.get(..self.len())?;
        let first = header[0] - self.first_byte();
        let (bytes, range) = match (self, header) {
            (Self::V1, &[.., low, middle]) => ([low, middle, first, 0], 1 << 22),
            (Self::Short { .. }, &[.., low]) => ([low, first, 0, 0], 2 * SHORT_REACH),
            (Self::Long { .. }, &[.., low, middle, high]) => ([low, middle, high, 0], 1 << 24),
            _ => return None,
        };
        let lowest = expected.saturating_sub(range / 2);
        Some(lowest + (u64::from(u32::from_le_bytes(bytes)).wrapping_sub(lowest) & (range - 1)))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_widen_across_every_wrap() {
        let id = ConnectionId::from_bytes([1, 2, 3, 4]);
        let mut layouts = vec![(DataHeader::V1, 1 << 21)];
        for has_id in [false, true] {
            layouts.extend([
                (DataHeader::Short { has_id }, 1 << 13),
                (DataHeader::Long { has_id }, 1 << 23),
            ]);
        }
        for (layout, reach) in layouts {
            for expected in [0, 5, reach, 2 * reach - 1, 2 * reach, 1 << 32, (1_u64 << 40) + 3] {
                let behind = [reach, 1].map(|back| expected.saturating_sub(back));
                for number in behind.into_iter().chain([expected, expected + reach - 1]) {
                    let mut header = vec![0; layout.len()];
                    layout.write(id, number, &mut header);
                    assert_eq!(DataHeader::of(&header), Some(layout));
                    assert_eq!(layout.number(&header, expected), Some(number));
                    assert_eq!(ConnectionId::of_datagram(&header), layout.has_id().then_some(id));
                }
            }
        }
    }
}
