//! The frames that make up a packet's plaintext. docs/wire/frames.md is the specification.
//!
//! ```text
//! 1LLLLLLL  message   [length - 127, if L is 127] bytes
//! 011HHHHH  state     low byte of the length, bytes
//! 010NNNNN  ack       newest u16, delay, run - 1, then N of (gap - 1, run - 1)
//! 001BLLLL  data      [channel - 15, if L is 15] offset, length, bytes; B: a message starts here
//! 00000000  padding   to the end of the packet
//! 00000001  ping
//! 00000010  fragment  group, total, offset, length, bytes
//! 00000011  credit    channel, limit
//! 00000100  skip      channel, offset, length
//! 00000101  close     length, bytes
//! 00000110  violation
//! 00000111  state     from format 2 on: bytes to the end of the packet
//! 0001RRRR  ack       from format 2 on: newest u16, delay; its one run has R + 1 packets
//! ```
//!
//! Numbers are varints unless a width is given.

use std::ops::Range;

use sendtable_schema::bits::{put_varint, varint_len};

use super::cursor::ByteReader;
use super::{PacketFormat, Violation};

pub(super) const PADDING: u8 = 0;
pub(super) const PING: u8 = 1;
pub(super) const FRAGMENT: u8 = 2;
pub(super) const CREDIT: u8 = 3;
pub(super) const SKIP: u8 = 4;
pub(super) const CLOSE: u8 = 5;
pub(super) const VIOLATION: u8 = 6;
const LAST_STATE: u8 = 7;
pub(super) const SHORT_ACK: u8 = 0x10;
const DATA: u8 = 0x20;
const DATA_BOUNDARY: u8 = 0x10;
pub(super) const ACK: u8 = 0x40;
const STATE: u8 = 0x60;
const MESSAGE: u8 = 0x80;

/// The longest run that a short ack holds.
pub(super) const SHORT_ACK_PACKETS: u64 = 16;
const LONG_CHANNEL: usize = 15;
const LONG_MESSAGE: usize = 127;

pub(super) const STATE_HEADER_BYTES: usize = 2;

/// No frame's tag and numbers take more, given that lengths fit 32 bits.
pub(super) const MAX_HEADER_BYTES: usize = 24;

const TRUNCATED: Violation = "a truncated frame";

pub(super) enum PacketFrame<'a> {
    Ping,
    Ack(AckFrame<'a>),
    State(&'a [u8]),
    Message(&'a [u8]),
    Fragment(FragmentFrame<'a>),
    Data { channel: u64, offset: u64, is_boundary: bool, bytes: &'a [u8] },
    Skip { channel: u64, range: Range<u64> },
    Credit { channel: u64, limit: u64 },
    Close(&'a [u8]),
    Violation,
}

pub(super) struct AckFrame<'a> {
    /// The low 16 bits of the newest packet number received.
    pub newest: u16,
    pub delay: u64,
    /// The first run's length less one.
    pub first_run: u64,
    /// Gaps and runs in turn.
    pub runs: ByteReader<'a>,
}

pub(super) struct FragmentFrame<'a> {
    pub group: u64,
    pub total: u64,
    pub offset: u64,
    pub bytes: &'a [u8],
}

/// Running out of bytes within a frame is a violation.
impl<'a> ByteReader<'a> {
    #[inline]
    pub(super) fn byte(&mut self) -> Result<u8, Violation> {
        self.u8().ok_or(TRUNCATED)
    }

    /// At most nine bytes, so values stay below 2^63 and any two can be added.
    #[inline(always)]
    pub(super) fn varint(&mut self) -> Result<u64, Violation> {
        match self.byte()? {
            low @ ..0x80 => Ok(low.into()),
            low => self.long_varint(low),
        }
    }

    #[inline]
    fn long_varint(&mut self, low: u8) -> Result<u64, Violation> {
        let mut value = u64::from(low & 0x7f);
        let mut shift = 7;
        while shift < 63 {
            let byte = self.byte()?;
            value |= u64::from(byte & 0x7f) << shift;
            if byte < 0x80 {
                return Ok(value);
            }
            shift += 7;
        }
        Err("a number of more than nine bytes")
    }

    #[inline]
    pub(super) fn take(&mut self, len: u64) -> Result<&'a [u8], Violation> {
        usize::try_from(len).ok().and_then(|len| self.slice(len)).ok_or(TRUNCATED)
    }

    #[inline]
    fn counted(&mut self) -> Result<&'a [u8], Violation> {
        let len = self.varint()?;
        self.take(len)
    }

    /// A number kept in a tag's low bits, which continues in a varint when they are all set.
    #[inline]
    fn extended(&mut self, tag: u8, long: usize) -> Result<u64, Violation> {
        let short = usize::from(tag) & long;
        Ok(short as u64 + if short == long { self.varint()? } else { 0 })
    }

    #[inline(always)]
    pub(super) fn frame(
        &mut self,
        format: PacketFormat,
    ) -> Result<Option<PacketFrame<'a>>, Violation> {
        let Ok(tag) = self.byte() else { return Ok(None) };
        Ok(Some(match tag {
            MESSAGE.. => {
                let len = self.extended(tag, LONG_MESSAGE)?;
                PacketFrame::Message(self.take(len)?)
            }
            STATE.. => {
                let len = u64::from(tag - STATE) << 8 | u64::from(self.byte()?);
                PacketFrame::State(self.take(len)?)
            }
            ACK.. => PacketFrame::Ack(self.ack(None, tag - ACK)?),
            DATA.. => PacketFrame::Data {
                is_boundary: tag & DATA_BOUNDARY != 0,
                channel: self.extended(tag, LONG_CHANNEL)?,
                offset: self.varint()?,
                bytes: self.counted()?,
            },
            SHORT_ACK.. if format >= PacketFormat::V2 => {
                PacketFrame::Ack(self.ack(Some(tag - SHORT_ACK), 0)?)
            }
            LAST_STATE if format >= PacketFormat::V2 => {
                PacketFrame::State(std::mem::take(&mut self.0))
            }
            PADDING => return Ok(None),
            PING => PacketFrame::Ping,
            FRAGMENT => PacketFrame::Fragment(FragmentFrame {
                group: self.varint()?,
                total: self.varint()?,
                offset: self.varint()?,
                bytes: self.counted()?,
            }),
            CREDIT => PacketFrame::Credit { channel: self.varint()?, limit: self.varint()? },
            SKIP => {
                let (channel, start) = (self.varint()?, self.varint()?);
                PacketFrame::Skip { channel, range: start..start + self.varint()? }
            }
            CLOSE => PacketFrame::Close(self.counted()?),
            VIOLATION => PacketFrame::Violation,
            _ => return Err("an unknown frame"),
        }))
    }

    #[inline(always)]
    fn ack(&mut self, first_run: Option<u8>, gaps: u8) -> Result<AckFrame<'a>, Violation> {
        let newest = u16::from_le_bytes([self.byte()?, self.byte()?]);
        let delay = self.varint()?;
        let first_run = first_run.map_or_else(|| self.varint(), |run| Ok(run.into()))?;
        let runs = self.0;
        for _ in 0..2 * gaps {
            self.varint()?;
        }
        Ok(AckFrame {
            newest,
            delay,
            first_run,
            runs: ByteReader(&runs[..runs.len() - self.0.len()]),
        })
    }
}

/// Appends frames to a packet. Callers check `room` first.
pub(super) struct FrameWriter<'a> {
    out: &'a mut [u8],
    len: usize,
    /// Where the room ends for now.
    end: usize,
}

impl<'a> FrameWriter<'a> {
    pub fn new(out: &'a mut [u8]) -> Self {
        Self { end: out.len(), out, len: 0 }
    }

    #[inline]
    pub fn len(&self) -> usize {
        self.len
    }

    #[inline]
    pub fn room(&self) -> usize {
        self.end - self.len
    }

    /// Keeps this many bytes out of the room, up to half of it, until the next call.
    #[inline]
    pub fn reserve(&mut self, bytes: usize) {
        self.end = self.out.len() - bytes.min((self.out.len() - self.len) / 2);
    }

    #[inline]
    pub fn byte(&mut self, byte: u8) {
        self.out[self.len] = byte;
        self.len += 1;
    }

    #[inline(always)]
    pub fn varint(&mut self, value: u64) {
        put_varint(value, |byte| self.byte(byte));
    }

    #[inline]
    pub fn bytes(&mut self, bytes: &[u8]) {
        self.out[self.len..][..bytes.len()].copy_from_slice(bytes);
        self.len += bytes.len();
    }

    #[inline]
    pub fn counted(&mut self, bytes: &[u8]) {
        self.varint(bytes.len() as u64);
        self.bytes(bytes);
    }

    /// A frame that is a tag and numbers alone.
    pub fn numbers(&mut self, tag: u8, numbers: &[u64]) {
        self.byte(tag);
        numbers.iter().for_each(|&number| self.varint(number));
    }

    #[inline]
    fn extended(&mut self, tag: u8, value: usize, long: usize) {
        self.byte(tag | value.min(long) as u8);
        if value >= long {
            self.varint((value - long) as u64);
        }
    }

    pub fn message_len(message_bytes: usize) -> usize {
        let extension = message_bytes.checked_sub(LONG_MESSAGE);
        1 + extension.map_or(0, |rest| varint_len(rest as u64)) + message_bytes
    }

    pub fn message(&mut self, message: &[u8]) {
        self.extended(MESSAGE, message.len(), LONG_MESSAGE);
        self.bytes(message);
    }

    /// How many bytes a data frame could still carry.
    #[inline]
    pub fn data_room(&self, channel: usize, offset: u64) -> usize {
        let channel_bytes = if channel < LONG_CHANNEL { 1 } else { 3 };
        self.room().saturating_sub(channel_bytes + varint_len(offset) + 2)
    }

    #[inline(always)]
    pub fn data(&mut self, channel: usize, offset: u64, is_boundary: bool, bytes: &[u8]) {
        self.extended(if is_boundary { DATA | DATA_BOUNDARY } else { DATA }, channel, LONG_CHANNEL);
        self.varint(offset);
        self.counted(bytes);
    }

    /// Lets `fill` write a state frame of up to `most` bytes in place, and returns its length.
    pub fn state_frame(&mut self, most: usize, fill: impl FnOnce(&mut [u8]) -> usize) -> usize {
        let len = fill(&mut self.out[self.len + STATE_HEADER_BYTES..][..most]).min(most);
        if len > 0 {
            self.bytes(&[STATE | (len >> 8) as u8, len as u8]);
            self.len += len;
        }
        len
    }

    /// Takes the length out of the state frame of `len` bytes with which the packet ends.
    pub fn shorten_last_state(&mut self, len: usize) {
        let start = self.len - len;
        self.out[start - STATE_HEADER_BYTES] = LAST_STATE;
        self.out.copy_within(start..self.len, start - 1);
        self.len -= 1;
    }

    pub fn pad(&mut self) {
        self.out[self.len..].fill(PADDING);
        self.len = self.out.len();
    }
}
