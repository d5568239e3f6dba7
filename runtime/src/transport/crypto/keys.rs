//! Packet protection: ChaCha20-Poly1305, or a salted CRC32C.

use sendtable_schema::Side;

use super::provider::CipherKey;
use crate::connection::PacketFormat;
use crate::transport::packet::{ClientNonce, ConnectionId};

const TAG_BYTES: usize = 16;
const CHECKSUM_BYTES: usize = 4;

/// Which of a session's two counters numbers a packet. It is part of the nonce, so that the
/// counters can never produce the same one.
#[derive(Clone, Copy)]
pub(crate) enum Space {
    Data = 0,
    Control = 1,
}

/// One session's keys, as one side holds them.
pub(crate) enum Keys {
    Sealed(Box<Ciphers>),
    /// The bits of `number_mask` in a packet's number are part of its checksum.
    Checked {
        send_salt: u32,
        receive_salt: u32,
        number_mask: u32,
    },
}

pub(crate) struct Ciphers {
    send: CipherKey,
    receive: CipherKey,
}

impl Keys {
    pub(crate) fn sealed(send: &[u8; 32], receive: &[u8; 32]) -> Self {
        Self::Sealed(Box::new(Ciphers {
            send: CipherKey::new(send),
            receive: CipherKey::new(receive),
        }))
    }

    /// The salts make packets of another session, and our own sent back to us, fail the check.
    pub(crate) fn checked(
        nonce: &ClientNonce,
        id: ConnectionId,
        side: Side,
        format: PacketFormat,
    ) -> Self {
        // A short number repeats so soon that a late copy could pass for a new packet.
        let number_mask = if format >= PacketFormat::V2 { u32::MAX } else { 0 };
        let session = crc32c::crc32c_append(crc32c::crc32c(&nonce.0), &id.to_bytes());
        let [client, server] = [0, 1].map(|sender| crc32c::crc32c_append(session, &[sender]));
        match side {
            Side::Client => Self::Checked { send_salt: client, receive_salt: server, number_mask },
            Side::Server => Self::Checked { send_salt: server, receive_salt: client, number_mask },
        }
    }

    #[inline]
    pub(crate) fn trailer_bytes(&self) -> usize {
        match self {
            Self::Sealed(_) => TAG_BYTES,
            Self::Checked { .. } => CHECKSUM_BYTES,
        }
    }

    /// Protects `buffer[..end]`, whose first `header` bytes stay readable, and returns the new end.
    #[inline]
    pub(crate) fn seal(
        &self,
        space: Space,
        number: u64,
        buffer: &mut [u8],
        header: usize,
        end: usize,
    ) -> usize {
        let (packet, trailer) = buffer.split_at_mut(end);
        match self {
            Self::Sealed(ciphers) => {
                let (header, body) = packet.split_at_mut(header);
                ciphers.send.seal(nonce(space, number), header, body, &mut trailer[..TAG_BYTES]);
                end + TAG_BYTES
            }
            Self::Checked { send_salt, number_mask, .. } => {
                let checksum =
                    crc32c::crc32c_append(*send_salt, packet) ^ number as u32 & number_mask;
                trailer[..CHECKSUM_BYTES].copy_from_slice(&checksum.to_le_bytes());
                end + CHECKSUM_BYTES
            }
        }
    }

    /// The plaintext after the header, if the datagram is genuine.
    #[inline]
    pub(crate) fn open<'a>(
        &self,
        space: Space,
        number: u64,
        datagram: &'a mut [u8],
        header: usize,
    ) -> Option<&'a [u8]> {
        match self {
            Self::Sealed(ciphers) => {
                let (header, body) = datagram.split_at_mut_checked(header)?;
                ciphers.receive.open(nonce(space, number), header, body)
            }
            Self::Checked { receive_salt, number_mask, .. } => {
                let (packet, checksum) = datagram.split_last_chunk()?;
                let expected =
                    crc32c::crc32c_append(*receive_salt, packet) ^ number as u32 & number_mask;
                packet.get(header..).filter(|_| expected == u32::from_le_bytes(*checksum))
            }
        }
    }
}

/// The space (4 bytes) and the number (8), little-endian. For data this is Noise's own nonce.
fn nonce(space: Space, number: u64) -> [u8; 12] {
    let mut bytes = [0; 12];
    bytes[0] = space as u8;
    bytes[4..].copy_from_slice(&number.to_le_bytes());
    bytes
}
