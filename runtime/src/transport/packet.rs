//! Telling packets apart.
//!
//! ```text
//! 00..7F  data        see `data_header`, as for 84, 85 and 90..CF
//! 80      control     see `control`
//! 81      challenge   see `handshake`, as for all below
//! 82      welcome
//! 83      forgotten
//! 86      inquiry
//! 87      reset
//! D3      hello
//! D4      refusal
//! FE, FF  never ours: server queries start with them
//! ```
//!
//! Integers are little-endian.

use std::fmt;

use super::data_header::DataHeader;

/// The kinds of packet, by their first byte.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum PacketKind {
    Data = 0,
    Control = 0x80,
    Challenge = 0x81,
    Welcome = 0x82,
    Forgotten = 0x83,
    Inquiry = 0x86,
    Reset = 0x87,
    Hello = 0xD3,
    Refusal = 0xD4,
}

impl PacketKind {
    #[inline]
    pub fn of(datagram: &[u8]) -> Option<Self> {
        Some(match datagram.first()? {
            _ if DataHeader::of(datagram).is_some() => Self::Data,
            0x80 => Self::Control,
            0x81 => Self::Challenge,
            0x82 => Self::Welcome,
            0x83 => Self::Forgotten,
            0x86 => Self::Inquiry,
            0x87 => Self::Reset,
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
    /// The server's welcome is the first packet that has one. Those before it give `None`, and so do the
    /// data packets of a server with [`short_headers`](crate::ServerConfig::short_headers).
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
            PacketKind::Data if !DataHeader::of(datagram)?.has_id() => None,
            PacketKind::Data
            | PacketKind::Inquiry
            | PacketKind::Reset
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
