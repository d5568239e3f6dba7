//! Telling packets apart, and the header of a data packet.
//!
//! ```text
//! 00..3F  data        the byte is bits 16..22 of the packet number; connection id u32;
//!                     bits 0..16 of the number u16; frames; tag or checksum
//! 80      control     see `control`
//! 81      challenge   see `handshake`, as for all below
//! 82      welcome
//! 83      forgotten
//! D3      hello
//! D4      refusal
//! FE, FF  never ours: server queries start with them
//! ```
//!
//! Integers are little-endian.

use std::fmt;

pub(super) const DATA_HEADER_BYTES: usize = 7;

/// The kinds of packet, by their first byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PacketKind {
    Data = 0,
    Control = 0x80,
    Challenge = 0x81,
    Welcome = 0x82,
    Forgotten = 0x83,
    Hello = 0xD3,
    Refusal = 0xD4,
}

impl PacketKind {
    #[inline]
    pub fn of(datagram: &[u8]) -> Option<Self> {
        Some(match datagram.first()? {
            0..0x40 => Self::Data,
            0x80 => Self::Control,
            0x81 => Self::Challenge,
            0x82 => Self::Welcome,
            0x83 => Self::Forgotten,
            0xD3 => Self::Hello,
            0xD4 => Self::Refusal,
            _ => return None,
        })
    }
}

/// The random number that a server gives a session. It stays the same when the client's address
/// changes, so a proxy can route by it.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct ConnectionId(u32);

impl ConnectionId {
    /// Reads the id from a raw datagram of either direction, without checking that it is genuine.
    ///
    /// The server's welcome is the first packet that has one. Those before it give `None`.
    ///
    /// ```
    /// use sendtable::ConnectionId;
    ///
    /// let id = ConnectionId::of_datagram(&[0, 0x78, 0x56, 0x34, 0x12, 9, 0, 0, 0, 0, 0]);
    /// assert_eq!(id.map(u64::from), Some(0x1234_5678));
    /// assert_eq!(ConnectionId::of_datagram(b"\xFF\xFF\xFF\xFFTSource"), None);
    /// ```
    #[inline]
    pub fn of_datagram(datagram: &[u8]) -> Option<Self> {
        match PacketKind::of(datagram)? {
            PacketKind::Data
            | PacketKind::Control
            | PacketKind::Welcome
            | PacketKind::Forgotten => datagram[1..].first_chunk().copied().map(Self::from_bytes),
            PacketKind::Challenge | PacketKind::Hello | PacketKind::Refusal => None,
        }
    }

    pub(super) fn from_bytes(bytes: [u8; 4]) -> Self {
        Self(u32::from_le_bytes(bytes))
    }

    pub(super) fn to_bytes(self) -> [u8; 4] {
        self.0.to_le_bytes()
    }
}

impl From<ConnectionId> for u64 {
    fn from(id: ConnectionId) -> Self {
        id.0.into()
    }
}

impl fmt::Debug for ConnectionId {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "ConnectionId({:08x})", self.0)
    }
}

/// What a client draws for one handshake. Only someone who saw the hello can answer it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct ClientNonce(pub [u8; 16]);

/// The low 22 bits of a packet number, as sent.
#[derive(Clone, Copy)]
pub(super) struct ShortNumber(u32);

impl ShortNumber {
    const RANGE: u64 = 1 << 22;

    #[inline]
    pub fn of_datagram(datagram: &[u8]) -> Option<Self> {
        let &[high, .., low, middle] = datagram.first_chunk::<DATA_HEADER_BYTES>()?;
        Some(Self(u32::from_le_bytes([low, middle, high, 0])))
    }

    /// The full number nearest to the one we expect next.
    #[inline]
    pub fn widen(self, expected: u64) -> u64 {
        let lowest = expected.saturating_sub(Self::RANGE / 2);
        lowest + u64::from(self.0).wrapping_sub(lowest) % Self::RANGE
    }
}

#[inline]
pub(super) fn data_header(id: ConnectionId, number: u64) -> [u8; DATA_HEADER_BYTES] {
    let [low, middle, high, ..] = (number % ShortNumber::RANGE).to_le_bytes();
    let [a, b, c, d] = id.to_bytes();
    [high, a, b, c, d, low, middle]
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_widen_across_every_wrap() {
        let reach = ShortNumber::RANGE / 2;
        for expected in [0, 5, reach, 2 * reach - 1, 2 * reach, 1 << 32, (1 << 40) + 3] {
            let behind = [reach, 1].map(|back| expected.saturating_sub(back));
            for number in behind.into_iter().chain([expected, expected + reach - 1]) {
                let header = data_header(ConnectionId(7), number);
                assert_eq!(PacketKind::of(&header), Some(PacketKind::Data));
                assert_eq!(ShortNumber::of_datagram(&header).unwrap().widen(expected), number);
            }
        }
    }
}
