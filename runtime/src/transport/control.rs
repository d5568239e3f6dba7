//! Sealed packets that belong to the transport and not to the connection inside it.
//!
//! ```text
//! 80, connection id u32, counter u64, then sealed:
//!   1 join            its body's length u16, piece number u8, up to 448 bytes of the body
//!   2 wait
//!   3 accept
//!   4 refuse          a close reason
//!   5 path challenge  token u64
//!   6 path response   token u64
//! ```
//!
//! Each means the same when it comes twice, so they need no replay window.

use super::crypto::{Keys, Space};
use super::packet::{ConnectionId, PacketKind};
use crate::connection::{ByteReader, concat};

const HEADER_BYTES: usize = 13;

/// The longest credential that a client can present.
pub const MAX_CREDENTIAL_BYTES: usize = 4096;
pub(super) const PIECE_BYTES: usize = 448;

/// The longest that a path challenge gets.
pub(super) const PATH_PACKET_BYTES: usize = HEADER_BYTES + 9 + 16;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ControlPacket<'a> {
    Join { total_bytes: u16, number: u8, piece: &'a [u8] },
    Wait,
    Accept,
    Refuse(&'a [u8]),
    PathChallenge(u64),
    PathResponse(u64),
}

impl<'a> ControlPacket<'a> {
    fn write(self, out: &mut [u8]) -> usize {
        match self {
            Self::Join { total_bytes, number, piece } => {
                concat(out, &[&[1], &total_bytes.to_le_bytes(), &[number], piece])
            }
            Self::Wait => concat(out, &[&[2]]),
            Self::Accept => concat(out, &[&[3]]),
            Self::Refuse(close_reason) => concat(out, &[&[4], close_reason]),
            Self::PathChallenge(token) => concat(out, &[&[5], &token.to_le_bytes()]),
            Self::PathResponse(token) => concat(out, &[&[6], &token.to_le_bytes()]),
        }
    }

    fn read(plaintext: &'a [u8]) -> Option<Self> {
        let mut fields = ByteReader(plaintext);
        Some(match fields.u8()? {
            1 => Self::Join { total_bytes: fields.u16()?, number: fields.u8()?, piece: fields.0 },
            2 => Self::Wait,
            3 => Self::Accept,
            4 => Self::Refuse(fields.0),
            5 => Self::PathChallenge(fields.u64()?),
            6 => Self::PathResponse(fields.u64()?),
            _ => return None,
        })
    }
}

/// A session's id and keys: all that control packets need.
pub(crate) struct PacketProtection {
    pub id: ConnectionId,
    pub(super) keys: Keys,
    next_counter: u64,
}

impl PacketProtection {
    pub(super) fn new(id: ConnectionId, keys: Keys) -> Self {
        Self { id, keys, next_counter: 0 }
    }

    pub fn write(&mut self, control: ControlPacket<'_>, out: &mut [u8]) -> usize {
        let counter = self.next_counter;
        self.next_counter += 1;
        concat(out, &[&[PacketKind::Control as u8], &self.id.to_bytes(), &counter.to_le_bytes()]);
        let end = HEADER_BYTES + control.write(&mut out[HEADER_BYTES..]);
        self.keys.seal(Space::Control, counter, out, HEADER_BYTES, end)
    }

    pub fn read<'a>(&self, datagram: &'a mut [u8]) -> Option<ControlPacket<'a>> {
        let counter = ByteReader(datagram.get(5..)?).u64()?;
        ControlPacket::read(self.keys.open(Space::Control, counter, datagram, HEADER_BYTES)?)
    }
}

/// How many join packets a body takes. An empty one takes one too.
pub(super) fn piece_count(total_bytes: usize) -> usize {
    total_bytes.div_ceil(PIECE_BYTES).max(1)
}

/// Where piece `number` lies in a body.
pub(super) fn piece_range(total_bytes: usize, number: usize) -> std::ops::Range<usize> {
    number * PIECE_BYTES..total_bytes.min((number + 1) * PIECE_BYTES)
}
