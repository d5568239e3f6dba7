//! The checksummed records that a demo is made of. docs/wire/demo.md gives the format.
//!
//! ```text
//! file   = magic, format u32, crc, record*
//! record = kind u8, length u32, tick u64, crc, body, crc
//! ```
//!
//! A record's head has a checksum of its own, so a damaged length never passes for a cut file.

use std::io::{Read, Seek, SeekFrom};

use super::DemoError;
use crate::replication::Malformed;

pub(super) const FORMAT: u32 = 2;

/// Not text, and changed by anything that rewrites line ends.
const MAGIC: [u8; 8] = *b"\x89STDEM\r\n";

const CRC_BYTES: usize = 4;
pub(super) const PREAMBLE_BYTES: u64 = 16;
const HEAD_BYTES: usize = 17;

/// What a record takes beside its body.
pub(super) const FRAMING_BYTES: u64 = (HEAD_BYTES + CRC_BYTES) as u64;

pub(super) const MAX_BODY_BYTES: usize = 256 << 20;

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) struct RecordType(u8);

impl RecordType {
    pub const HEADER: Self = Self(1);
    pub const FRAMES: Self = Self(2);
    pub const KEYFRAME: Self = Self(3);
    pub const INDEX: Self = Self(4);
    pub const END: Self = Self(5);

    /// Whether a reader that does not know the kind may pass over it.
    pub fn is_optional(self) -> bool {
        self.0 >= 128
    }
}

pub(super) fn write_preamble(out: &mut Vec<u8>) {
    write_checked(&[&MAGIC, &FORMAT.to_le_bytes()], out);
}

/// `body` is at most [`MAX_BODY_BYTES`] long.
pub(super) fn write_record(kind: RecordType, tick: u64, body: &[u8], out: &mut Vec<u8>) {
    write_checked(&[&[kind.0], &(body.len() as u32).to_le_bytes(), &tick.to_le_bytes()], out);
    write_checked(&[body], out);
}

fn write_checked(parts: &[&[u8]], out: &mut Vec<u8>) {
    let start = out.len();
    parts.iter().for_each(|part| out.extend_from_slice(part));
    let crc = crc32c::crc32c(&out[start..]);
    out.extend_from_slice(&crc.to_le_bytes());
}

/// The little-endian number in at most eight bytes.
pub(super) fn from_le_slice(bytes: &[u8]) -> u64 {
    bytes.iter().rev().fold(0, |number, &byte| number << 8 | u64::from(byte))
}

/// A record that lies wholly within its file.
#[derive(Clone, Copy, Debug)]
pub(super) struct Head {
    pub offset: u64,
    pub kind: RecordType,
    pub tick: u64,
    len: usize,
}

impl Head {
    /// Where the next record starts.
    pub fn end(self) -> u64 {
        self.offset + FRAMING_BYTES + self.len as u64
    }

    pub fn damaged(self, problem: &'static str) -> DemoError {
        DemoError::Damaged { offset: self.offset, problem }
    }

    /// The error for a body that passed its checksum and was then refused.
    pub fn refused(self, why: Malformed) -> DemoError {
        if why.is_limit() { DemoError::TooLarge { problem: why.0 } } else { self.damaged(why.0) }
    }
}

/// Reads records at any offset.
pub(super) struct RecordReader<R> {
    source: R,
    /// Where the demo starts in the source, and how much follows.
    origin: u64,
    pub len: u64,
    /// Where the source stands, unless a read has failed.
    position: Option<u64>,
    head: Vec<u8>,
    pub format: u32,
}

impl<R: Read + Seek> RecordReader<R> {
    /// Checks the preamble at the source's present position.
    pub fn open(mut source: R) -> Result<Self, DemoError> {
        let origin = source.stream_position()?;
        let len = source.seek(SeekFrom::End(0))?.saturating_sub(origin);
        let mut records =
            Self { source, origin, len, position: None, head: Vec::new(), format: FORMAT };
        let mut bytes = Vec::new();
        records.read(0, len.min(PREAMBLE_BYTES) as usize, &mut bytes)?;
        let wrong = bytes.iter().zip(MAGIC).filter(|&(&byte, magic)| byte != magic).count();
        match (wrong, len < PREAMBLE_BYTES) {
            (0, true) => return Err(DemoError::Truncated { offset: 0 }),
            (0 | 1, false) => verify(0, &mut bytes)?,
            _ => return Err(DemoError::NotADemo),
        }
        match from_le_slice(&bytes[MAGIC.len()..]) as u32 {
            _ if wrong > 0 => Err(DemoError::NotADemo),
            format @ 1..=FORMAT => Ok(Self { format, ..records }),
            format => Err(DemoError::OtherFormat { format }),
        }
    }

    pub fn head(&mut self, offset: u64) -> Result<Head, DemoError> {
        if self.len.saturating_sub(offset) < HEAD_BYTES as u64 {
            return Err(DemoError::Truncated { offset });
        }
        let mut bytes = std::mem::take(&mut self.head);
        self.read(offset, HEAD_BYTES, &mut bytes)?;
        verify(offset, &mut bytes)?;
        let (len, tick) = (from_le_slice(&bytes[1..5]) as usize, from_le_slice(&bytes[5..]));
        let head = Head { offset, kind: RecordType(bytes[0]), tick, len };
        self.head = bytes;
        if len > MAX_BODY_BYTES {
            Err(head.damaged("a record is over the limit of 256 MiB"))
        } else if head.end() > self.len {
            Err(DemoError::Truncated { offset })
        } else {
            Ok(head)
        }
    }

    /// Replaces `out` with a record's body.
    pub fn body(&mut self, head: Head, out: &mut Vec<u8>) -> Result<(), DemoError> {
        let offset = head.offset + HEAD_BYTES as u64;
        self.read(offset, head.len + CRC_BYTES, out)?;
        verify(offset, out)
    }

    fn read(&mut self, offset: u64, len: usize, out: &mut Vec<u8>) -> Result<(), DemoError> {
        if self.position.take() != Some(offset) {
            self.source.seek(SeekFrom::Start(self.origin + offset))?;
        }
        out.resize(len, 0);
        self.source.read_exact(out)?;
        self.position = Some(offset + len as u64);
        Ok(())
    }
}

/// Checks and removes the checksum at the end of bytes that came from `offset`.
fn verify(offset: u64, bytes: &mut Vec<u8>) -> Result<(), DemoError> {
    let len = bytes.len() - CRC_BYTES;
    let syndrome = crc32c::crc32c(&bytes[..len]) ^ from_le_slice(&bytes[len..]) as u32;
    bytes.truncate(len);
    if syndrome == 0 {
        return Ok(());
    }
    Err(match locate(syndrome, len) {
        Some(at) => DemoError::Damaged {
            offset: offset + at as u64,
            problem: "the checksum shows that this byte has changed",
        },
        None => DemoError::Damaged { offset, problem: "what starts here fails its checksum" },
    })
}

/// The one byte, among `len` and their checksum, whose change would explain the syndrome.
///
/// A CRC is linear, so the syndrome is the changed bits as the register has shifted them since.
/// Run backwards, the register holds nothing but those bits when it gets to their byte.
fn locate(syndrome: u32, len: usize) -> Option<usize> {
    const POLYNOMIAL: u32 = 0x82f6_3b78;
    let unshift = |register: u32, _| match register >> 31 {
        0 => register << 1,
        _ => (register ^ POLYNOMIAL) << 1 | 1,
    };
    let in_checksum = (0..CRC_BYTES).filter(|byte| syndrome & !(0xff << (8 * byte)) == 0);
    let mut register = syndrome;
    let in_data = (0..len).rev().filter(|_| {
        register = (0..8).fold(register, unshift);
        register <= 0xff
    });
    let mut suspects = in_checksum.map(|byte| len + byte).chain(in_data);
    suspects.next().filter(|_| suspects.next().is_none())
}
