//! The bit strings that state travels in, and their one variable-length code.
//!
//! A *number of order k* below 2^k is a one bit and then k bits. A larger one, of bit length n, is
//! n - k zero bits, a one bit, and then its low n - 1 bits.

pub(crate) use sendtable_schema::bits::BitReader;
use sendtable_schema::bits::{fewest_bits, mask};

use crate::replication::Malformed;

/// The most bits that one store can add to a partly filled byte.
const STORE_BITS: u8 = 56;

/// A growing bit string, low bit first, that keeps its memory when cleared.
#[derive(Clone, Debug, Default)]
pub(crate) struct BitBuffer {
    /// Longer than the content, so that every write is one unconditional word store.
    bytes: Vec<u8>,
    bits: usize,
    /// The bits of the last, partly filled byte.
    partial: u64,
}

impl BitBuffer {
    #[inline]
    pub fn position(&self) -> usize {
        self.bits
    }

    pub fn clear(&mut self) {
        (self.bits, self.partial) = (0, 0);
    }

    /// Takes back everything after the first `bits` bits.
    pub fn rewind(&mut self, bits: usize) {
        let last = self.bytes.get(bits / 8).copied().unwrap_or(0);
        self.partial = u64::from(last) & mask((bits % 8) as u8);
        self.bits = bits;
        self.write(0, 0);
    }

    /// The content, with zero bits to the end of the byte.
    pub fn as_bytes(&self) -> &[u8] {
        &self.bytes[..self.bits.div_ceil(8)]
    }

    /// Writes up to 64 bits. `value` must fit them.
    #[inline(always)]
    pub fn write(&mut self, value: u64, bits: u8) {
        if bits <= STORE_BITS {
            self.store(value, bits);
        } else {
            self.write_wide(value, bits);
        }
    }

    #[inline]
    pub fn write_bit(&mut self, bit: bool) {
        self.store(bit.into(), 1);
    }

    #[inline(always)]
    pub fn write_number(&mut self, value: u64, order: u8) {
        let zeros = fewest_bits(value).saturating_sub(order);
        let digits = order + zeros.saturating_sub(1);
        let low = value & ((1 << digits) - 1);
        if zeros + digits < STORE_BITS {
            self.store((low << 1 | 1) << zeros, zeros + 1 + digits);
        } else {
            self.write_wide(0, zeros);
            self.write_wide(low << 1 | 1, digits + 1);
        }
    }

    pub fn write_bytes(&mut self, bytes: &[u8]) {
        for chunk in bytes.chunks(7) {
            let mut word = [0; 8];
            word[..chunk.len()].copy_from_slice(chunk);
            self.store(u64::from_le_bytes(word), 8 * chunk.len() as u8);
        }
    }

    /// Writes zero bits up to a byte boundary, and returns how many bytes there are then.
    #[inline]
    pub fn align(&mut self) -> usize {
        (self.bits, self.partial) = (self.bits.next_multiple_of(8), 0);
        self.bits / 8
    }

    /// Appends the `bits` bits of `source` that start at its byte `start`.
    #[inline(always)]
    pub fn append(&mut self, source: &Self, mut start: usize, mut bits: usize) {
        // Two stores a turn, so that most records take one turn and the branch is predicted.
        while bits > 0 {
            // The store that wrote any byte made room for two words from there on.
            let Some(chunk) = source.bytes[start..].first_chunk::<15>() else { break };
            for half in [&chunk[..8], &chunk[7..]] {
                let part = bits.min(STORE_BITS.into());
                let word = half.first_chunk().map_or(0, |word| u64::from_le_bytes(*word));
                self.store(word & ((1 << part) - 1), part as u8);
                bits -= part;
            }
            start += 14;
        }
    }

    /// Appends all of `source`, which is long, a word at a time.
    pub fn append_all(&mut self, source: &Self) {
        let (start, used, words) = (self.bits / 8, self.bits % 8, source.bits / 64);
        self.bytes.resize(self.bytes.len().max(start + 8 * words + 24), 0);
        let (to, from) =
            (self.bytes[start..].as_chunks_mut::<8>().0, source.bytes.as_chunks::<8>().0);
        for (to, &from) in to.iter_mut().zip(&from[..words]) {
            let word = u128::from(u64::from_le_bytes(from)) << used;
            *to = (word as u64 | self.partial).to_le_bytes();
            self.partial = (word >> 64) as u64;
        }
        self.bits += 64 * words;
        self.store(0, 0);
        self.append(source, 8 * words, source.bits % 64);
    }

    #[inline(always)]
    fn store(&mut self, value: u64, bits: u8) {
        let (byte, used) = (self.bits / 8, self.bits % 8);
        if byte + 24 > self.bytes.len() {
            self.bytes = grown(std::mem::take(&mut self.bytes));
        }
        let word = self.partial | value << used;
        self.bytes[byte..byte + 8].copy_from_slice(&word.to_le_bytes());
        self.partial = word >> ((used + usize::from(bits)) & 56);
        self.bits += usize::from(bits);
    }

    #[inline(always)]
    fn write_wide(&mut self, value: u64, bits: u8) {
        self.store(value & mask(32), bits.min(32));
        self.store(value >> 32, bits.saturating_sub(32));
    }
}

/// By value, so that no call takes a writer's address and it can live in registers.
#[cold]
fn grown(mut bytes: Vec<u8>) -> Vec<u8> {
    bytes.resize((2 * bytes.len()).max(64), 0);
    bytes
}

/// Reads a number of an order below 64.
#[inline]
pub(crate) fn read_number(reader: &mut BitReader<'_>, order: u8) -> Result<u64, Malformed> {
    let ahead = { *reader }.read(reader.remaining().min(64) as u8)?;
    let zeros = ahead.trailing_zeros() as u8;
    reader.skip(zeros.into())?;
    if zeros + order > 64 || !reader.read_bit()? {
        return Err(Malformed("a number has more than 64 bits"));
    }
    let digits = order + zeros.saturating_sub(1);
    Ok(reader.read(digits)? | u64::from(zeros > 0) << digits)
}

/// Reads a number that must be below `limit`.
#[inline]
pub(crate) fn read_below(
    reader: &mut BitReader<'_>,
    order: u8,
    limit: usize,
) -> Result<usize, Malformed> {
    let number = usize::try_from(read_number(reader, order)?).ok();
    number.filter(|&number| number < limit).ok_or(Malformed("a count or index is out of range"))
}

/// Appends `len` bytes that need not be aligned.
pub(crate) fn read_bytes(
    reader: &mut BitReader<'_>,
    len: usize,
    out: &mut Vec<u8>,
) -> Result<(), Malformed> {
    for _ in 0..len {
        out.push(reader.read(8)? as u8);
    }
    Ok(())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_have_the_documented_bits() {
        let mut writer = BitBuffer::default();
        writer.write_number(2, 2); // 1, then 0 1
        writer.write_number(6, 2); // 0 1, then 0 1
        assert_eq!((writer.position(), writer.as_bytes()), (7, &[0b101_0101][..]));
    }

    #[test]
    fn numbers_of_every_length_and_order_survive_a_copy() {
        let mut random = fastrand::Rng::with_seed(1);
        let numbers: Vec<_> = (0..64)
            .flat_map(|order| (0..=64).map(move |bits| (mask(bits), order)))
            .flat_map(|(most, order)| [(most, order), (random.u64(..=most), order)])
            .collect();
        let (mut source, mut copy) = (BitBuffer::default(), BitBuffer::default());
        for &(value, order) in &numbers {
            let mark = source.position();
            source.write(u64::MAX, 64);
            source.rewind(mark);
            source.write_number(value, order);
        }
        copy.write(5, 3);
        copy.append(&source, 0, source.position());
        let mut reader = BitReader::new(copy.as_bytes());
        assert_eq!(reader.read(3), Ok(5));
        for (value, order) in numbers {
            assert_eq!(read_number(&mut reader, order), Ok(value));
        }
        assert_eq!(reader.finish(), Ok(()));
    }
}
