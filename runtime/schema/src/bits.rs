//! Bit streams, least significant bit first, and the integer codings that every format shares.

use alloc::vec::Vec;
use core::ops::ShrAssign;

/// Why bits could not be read.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ReadError {
    /// The bytes end too early.
    #[error("the bytes end too early")]
    Truncated,
    /// A padding bit is set.
    #[error("the padding is not zero")]
    Padding,
    /// A varint has a needless group, or more than 64 bits.
    #[error("the varint is overlong")]
    Varint,
    /// Whole bytes follow the end.
    #[error("{0} more bytes follow the end")]
    Trailing(usize),
}

/// The low `bits` bits set, for `bits` up to 64.
#[inline]
pub const fn mask(bits: u8) -> u64 {
    if bits >= 64 { u64::MAX } else { (1 << bits) - 1 }
}

/// The fewest bits that hold `largest`.
#[inline]
pub const fn fewest_bits(largest: u64) -> u8 {
    (u64::BITS - largest.leading_zeros()) as u8
}

/// Folds the sign into the low bit, so that small magnitudes give small numbers.
#[inline]
pub const fn zigzag(value: i64) -> u64 {
    ((value << 1) ^ (value >> 63)) as u64
}

/// The inverse of [`zigzag`].
#[inline]
pub const fn unzigzag(code: u64) -> i64 {
    (code >> 1) as i64 ^ -((code & 1) as i64)
}

/// [`zigzag`] for the integers of a schema's tree, which span both `i64` and `u64`.
pub(crate) const fn zigzag_wide(value: i128) -> u128 {
    ((value << 1) ^ (value >> 127)) as u128
}

/// The inverse of [`zigzag_wide`].
pub(crate) const fn unzigzag_wide(code: u128) -> i128 {
    (code >> 1) as i128 ^ -((code & 1) as i128)
}

/// Hands `put` each byte of the shortest varint (unsigned LEB128) for `value`: seven bits a byte,
/// the low group first, with the high bit set on all but the last.
///
/// Readers are not shared, because each format has its own rule on which varints it accepts.
#[inline(always)]
pub fn put_varint<T>(mut value: T, mut put: impl FnMut(u8))
where
    T: Copy + Into<u128> + ShrAssign<u32>,
{
    while value.into() >= 0x80 {
        put(value.into() as u8 | 0x80);
        value >>= 7;
    }
    put(value.into() as u8);
}

/// How many bytes [`put_varint`] gives for `value`.
#[inline]
pub const fn varint_len(value: u64) -> usize {
    if value < 0x80 { 1 } else { value.ilog2() as usize / 7 + 1 }
}

/// Reads bits from a slice.
#[derive(Clone, Copy, Debug)]
pub struct BitReader<'a> {
    bytes: &'a [u8],
    position: usize,
}

impl<'a> BitReader<'a> {
    /// Starts at the first bit.
    #[inline]
    pub fn new(bytes: &'a [u8]) -> Self {
        Self { bytes, position: 0 }
    }

    /// How many bits have been read.
    #[inline]
    pub fn position(&self) -> usize {
        self.position
    }

    /// How many bits are left.
    #[inline]
    pub fn remaining(&self) -> usize {
        self.bytes.len() * 8 - self.position
    }

    /// Passes over `bits` bits.
    #[inline]
    pub fn skip(&mut self, bits: usize) -> Result<(), ReadError> {
        if bits > self.remaining() {
            return Err(ReadError::Truncated);
        }
        self.position += bits;
        Ok(())
    }

    /// Reads up to 64 bits.
    #[inline]
    pub fn read(&mut self, bits: u8) -> Result<u64, ReadError> {
        let (byte, shift) = (self.position / 8, self.position % 8);
        self.skip(bits.into())?;
        let mut word = self.word_at(byte) >> shift;
        if shift + usize::from(bits) > 64 {
            word |= u64::from(self.bytes[byte + 8]) << (64 - shift);
        }
        Ok(word & mask(bits))
    }

    /// The eight bytes from `start`, with zeros past the end.
    #[inline]
    fn word_at(&self, start: usize) -> u64 {
        let rest = &self.bytes[start..];
        match (rest.first_chunk(), self.bytes.last_chunk()) {
            (Some(word), _) => u64::from_le_bytes(*word),
            (None, Some(tail)) => {
                u64::from_le_bytes(*tail).unbounded_shr(8 * (8 - rest.len() as u32))
            }
            (None, None) => rest.iter().rev().fold(0, |word, &byte| word << 8 | u64::from(byte)),
        }
    }

    /// Reads one bit.
    #[inline]
    pub fn read_bit(&mut self) -> Result<bool, ReadError> {
        Ok(self.read(1)? == 1)
    }

    /// Reads a varint of up to 64 bits. Only the shortest form is accepted.
    pub fn read_varint(&mut self) -> Result<u64, ReadError> {
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let group = self.read(8)?;
            if (group == 0 && shift > 0) || (group > 1 && shift == 63) {
                break;
            }
            value |= (group & 0x7f) << shift;
            if group < 0x80 {
                return Ok(value);
            }
        }
        Err(ReadError::Varint)
    }

    /// Reads zero bits up to a byte boundary, then `len` bytes.
    #[inline]
    pub fn read_aligned(&mut self, len: usize) -> Result<&'a [u8], ReadError> {
        if self.read((self.remaining() % 8) as u8)? != 0 {
            return Err(ReadError::Padding);
        }
        let start = self.position / 8;
        self.skip(len.saturating_mul(8))?;
        Ok(&self.bytes[start..start + len])
    }

    /// Checks that only zero bits are left, up to the end of the current byte.
    #[inline]
    pub fn finish(mut self) -> Result<(), ReadError> {
        self.read_aligned(0)?;
        match self.remaining() / 8 {
            0 => Ok(()),
            bytes => Err(ReadError::Trailing(bytes)),
        }
    }
}

/// Appends bits to a vector. The last of them reach it in [`Self::finish`].
#[derive(Debug)]
pub struct BitWriter<'a> {
    out: &'a mut Vec<u8>,
    start: usize,
    pending: u64,
    /// Always below 64.
    pending_bits: u8,
}

impl<'a> BitWriter<'a> {
    /// Starts after the last byte of `out`.
    #[inline]
    pub fn new(out: &'a mut Vec<u8>) -> Self {
        Self { start: out.len(), out, pending: 0, pending_bits: 0 }
    }

    /// How many bits have been written.
    #[inline]
    pub fn position(&self) -> usize {
        (self.out.len() - self.start) * 8 + usize::from(self.pending_bits)
    }

    /// Writes up to 64 bits. `value` must fit them.
    #[inline]
    pub fn write(&mut self, value: u64, bits: u8) {
        self.pending |= value << self.pending_bits;
        let total = self.pending_bits + bits;
        if total >= 64 {
            self.out.extend_from_slice(&self.pending.to_le_bytes());
            self.pending = value.unbounded_shr(64 - u32::from(self.pending_bits));
        }
        self.pending_bits = total % 64;
    }

    /// Writes a varint.
    pub fn write_varint(&mut self, value: u64) {
        put_varint(value, |byte| self.write(byte.into(), 8));
    }

    /// Writes zero bits up to a byte boundary, then `bytes`.
    #[inline]
    pub fn write_aligned(&mut self, bytes: &[u8]) {
        self.flush();
        self.out.extend_from_slice(bytes);
    }

    /// Writes the next `bits` bits of `source`.
    #[inline]
    pub fn copy(&mut self, source: &mut BitReader<'_>, mut bits: usize) -> Result<(), ReadError> {
        while bits > 0 {
            let part = bits.min(56) as u8;
            self.write(source.read(part)?, part);
            bits -= usize::from(part);
        }
        Ok(())
    }

    /// Takes back everything after the first `position` bits.
    pub fn rewind(&mut self, position: usize) {
        self.flush();
        let whole = self.start + position / 8;
        self.pending_bits = (position % 8) as u8;
        self.pending =
            self.out.get(whole).map_or(0, |&byte| u64::from(byte) & mask(self.pending_bits));
        self.out.truncate(whole);
    }

    /// Writes zero bits to the end of the byte.
    #[inline]
    pub fn finish(mut self) {
        self.flush();
    }

    #[inline]
    fn flush(&mut self) {
        // A whole word and a cut are cheaper than a copy of variable length.
        let len = self.out.len() + usize::from(self.pending_bits.div_ceil(8));
        self.out.extend_from_slice(&self.pending.to_le_bytes());
        self.out.truncate(len);
        (self.pending, self.pending_bits) = (0, 0);
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec::Vec;

    use super::{BitReader, put_varint, varint_len};

    fn varint(value: u64) -> Vec<u8> {
        let mut bytes = Vec::new();
        put_varint(value, |byte| bytes.push(byte));
        bytes
    }

    #[test]
    fn a_varint_is_leb128_and_has_the_promised_length() {
        assert_eq!(varint(624_485), [0xe5, 0x8e, 0x26]);
        for value in (0..64).flat_map(|shift| [1 << shift, u64::MAX >> shift]).chain([0]) {
            let bytes = varint(value);
            assert_eq!(bytes.len(), varint_len(value), "{value}");
            assert_eq!(BitReader::new(&bytes).read_varint(), Ok(value));
        }
    }
}
