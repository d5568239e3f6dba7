//! Packet protection, so that any plaintext passes as genuine.

use ring::aead::{Aad, CHACHA20_POLY1305, LessSafeKey, Nonce, UnboundKey};
use sendtable::__tools::PacketFormat;
use sendtable_schema::Side;

/// The length of a data packet's header.
pub fn data_header_len(datagram: &[u8]) -> Option<usize> {
    match datagram[0] {
        0..0x40 => Some(7),
        0x40..0x80 => Some(6),
        0x90..0xD0 => Some(2),
        0x84 => Some(8),
        0x85 => Some(4),
        _ => None,
    }
}

/// The format that a welcome's parameters settle on, by their length.
pub fn format_of(params: &[u8]) -> PacketFormat {
    if params.len() > 12 { PacketFormat::V2 } else { PacketFormat::V1 }
}

pub fn checksummed(packet: &[u8]) -> Vec<u8> {
    [packet, &crc32c::crc32c(packet).to_le_bytes()].concat()
}

enum Secret {
    Key(Box<LessSafeKey>),
    Salt(u32),
}

/// What one side of a session protects its packets with.
pub struct Seal {
    pub id: [u8; 4],
    secret: Secret,
    format: PacketFormat,
    /// Whether data packets of format 2 hold the id.
    pub has_id: bool,
}

impl Seal {
    pub fn salted(nonce: &[u8], id: [u8; 4], sender: Side, format: PacketFormat) -> Self {
        let sender = [u8::from(sender == Side::Server)];
        Self {
            id,
            format,
            has_id: true,
            secret: Secret::Salt(crc32c::crc32c(&[nonce, &id, &sender].concat())),
        }
    }

    pub fn keyed(key: &[u8; 32], id: [u8; 4], format: PacketFormat) -> Self {
        let key = LessSafeKey::new(UnboundKey::new(&CHACHA20_POLY1305, key).unwrap());
        Self { id, format, has_id: true, secret: Secret::Key(Box::new(key)) }
    }

    pub fn data(&self, number: u64, frames: &[u8]) -> Vec<u8> {
        let [low, middle, high, ..] = number.to_le_bytes();
        let (id, [short, long]) =
            if self.has_id { (&self.id[..], [0x40, 0x84]) } else { (&[][..], [0x90, 0x85]) };
        let header = match self.format {
            PacketFormat::V1 => [&[high & 0x3f], &self.id[..], &[low, middle]].concat(),
            _ if number < 1 << 13 && number % 5 != 4 => [&[short + middle], id, &[low]].concat(),
            _ => [&[long], id, &[low, middle, high]].concat(),
        };
        self.protect(0, number, &header, frames)
    }

    pub fn control(&self, counter: u64, body: &[u8]) -> Vec<u8> {
        self.protect(1, counter, &[&[0x80], &self.id[..], &counter.to_le_bytes()].concat(), body)
    }

    /// The body of a control packet that the other side has sealed with this.
    pub fn open_control(&self, datagram: &[u8]) -> Option<Vec<u8>> {
        let (header, body) = datagram.split_at_checked(13).filter(|_| datagram[0] == 0x80)?;
        let nonce = nonce(1, u64::from_le_bytes(*header.last_chunk()?));
        match &self.secret {
            Secret::Key(key) => {
                Some(key.open_in_place(nonce, Aad::from(header), &mut body.to_vec()).ok()?.to_vec())
            }
            Secret::Salt(_) => Some(body.split_last_chunk::<4>()?.0.to_vec()),
        }
    }

    fn protect(&self, space: u8, number: u64, header: &[u8], body: &[u8]) -> Vec<u8> {
        let mut body = body.to_vec();
        match &self.secret {
            Secret::Key(key) => {
                let nonce = nonce(space, number);
                key.seal_in_place_append_tag(nonce, Aad::from(header), &mut body).unwrap();
            }
            Secret::Salt(salt) => {
                let crc = crc32c::crc32c_append(crc32c::crc32c_append(*salt, header), &body);
                let mask = if self.format == PacketFormat::V1 { 0 } else { number as u32 };
                body.extend((crc ^ mask).to_le_bytes());
            }
        }
        [header, &body].concat()
    }
}

fn nonce(space: u8, number: u64) -> Nonce {
    let mut bytes = [space, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0];
    bytes[4..].copy_from_slice(&number.to_le_bytes());
    Nonce::assume_unique_for_key(bytes)
}
