//! Takes bits from a byte slice, least significant first.
//!
//! One load serves up to 57 bits of fields, at offsets that the optimiser knows once a type's
//! `read` is inlined. Bits past the end read as zero, so fixed-width fields need no check of their
//! own: the position is compared with the end before anything is allocated, and when the value is
//! complete. `settle` forgets the loaded word, which makes the offsets constant again after a
//! branch or around a loop. Nothing but speed depends on where it is called.

use super::forms::Form;
use super::{Fault, Invalid};

/// What an eight-byte load holds at the worst bit offset.
const LOAD_BITS: u32 = 57;

/// The decoder's cursor.
#[derive(Clone)]
pub struct Reader<'a> {
    bytes: &'a [u8],
    /// In bits. It may lie past the end.
    position: u64,
    word: u64,
    word_bits: u32,
    pub(super) slot_bits: u32,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub(super) fn new(bytes: &'a [u8], slot_bits: u32) -> Self {
        Self { bytes, position: 0, word: 0, word_bits: 0, slot_bits }
    }

    /// Reads a field, and gives its name to any failure.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn field<F: Form>(&mut self, place: &'static str, form: F) -> Result<F::Value, Fault> {
        match form.read(self) {
            Ok(value) => Ok(value),
            Err(fault) => Err(fault.at(place)),
        }
    }

    /// Reads up to 64 bits.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn take(&mut self, bits: u32) -> u64 {
        if bits > LOAD_BITS {
            self.take_short(32) | self.take_short(bits - 32) << 32
        } else {
            self.take_short(bits)
        }
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn take_short(&mut self, bits: u32) -> u64 {
        if self.word_bits < bits {
            self.word = load(self.bytes, self.position / 8) >> (self.position % 8);
            self.word_bits = LOAD_BITS;
        }
        let value = self.word & ((1 << bits) - 1);
        self.word >>= bits;
        self.word_bits -= bits;
        self.position += u64::from(bits);
        value
    }

    /// Forgets the loaded word, so that what follows starts a new one.
    #[inline(always)]
    pub fn settle(&mut self) {
        (self.word, self.word_bits) = (0, 0);
    }

    /// Fails unless the input holds all that was read and `bits` more.
    #[inline(always)]
    pub(super) fn require(&self, bits: u64) -> Result<(), Invalid> {
        let is_there = self.position.saturating_add(bits) <= self.bytes.len() as u64 * 8;
        if is_there { Ok(()) } else { Err(Invalid::Truncated) }
    }

    /// Skips the padding to a whole byte, then takes `len` bytes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn aligned_bytes(&mut self, len: u64) -> Result<&'a [u8], Invalid> {
        self.align()?;
        self.require(len.saturating_mul(8))?;
        let start = (self.position / 8) as usize;
        self.position += len * 8;
        self.bytes.get(start..start + len as usize).ok_or(Invalid::Truncated)
    }

    /// Fills `out` from whatever offset the cursor has.
    #[inline]
    pub(super) fn unaligned_bytes(&mut self, out: &mut [u8]) {
        let (chunks, rest) = out.as_chunks_mut::<7>();
        for chunk in chunks {
            self.settle();
            chunk.copy_from_slice(&self.take_short(56).to_le_bytes()[..7]);
        }
        self.settle();
        let tail = self.take_short(rest.len() as u32 * 8).to_le_bytes();
        rest.iter_mut().zip(tail).for_each(|(byte, value)| *byte = value);
        self.settle();
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn varint(&mut self) -> Result<u64, Invalid> {
        self.settle();
        let mut value = 0;
        for shift in (0..64).step_by(7) {
            let group = self.take_short(8);
            self.settle();
            value |= (group & 0x7f) << shift;
            if group < 0x80 {
                let is_overlong = shift > 0 && group == 0 || shift == 63 && group > 1;
                return if is_overlong { Err(Invalid::Varint) } else { Ok(value) };
            }
        }
        Err(Invalid::Varint)
    }

    /// Fails unless only zero padding is left.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn finish(&mut self) -> Result<(), Invalid> {
        let (end, len) = (self.position.div_ceil(8), self.bytes.len() as u64);
        if end != len {
            return Err(if end < len { Invalid::TrailingBytes } else { Invalid::Truncated });
        }
        self.align()
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    fn align(&mut self) -> Result<(), Invalid> {
        let byte = usize::try_from(self.position / 8).ok().and_then(|at| self.bytes.get(at));
        let used = self.position % 8;
        let padding = byte.map_or(0, |byte| if used == 0 { 0 } else { byte >> used });
        self.position = self.position.next_multiple_of(8);
        self.settle();
        if padding == 0 { Ok(()) } else { Err(Invalid::Padding) }
    }
}

/// The eight bytes from `at` on, with zeros for those past the end.
#[cfg_attr(not(debug_assertions), inline(always))]
fn load(bytes: &[u8], at: u64) -> u64 {
    let len = bytes.len() as u64;
    if at + 8 <= len
        && let Some(word) = bytes[at as usize..].first_chunk()
    {
        return u64::from_le_bytes(*word);
    }
    match bytes.last_chunk() {
        _ if at >= len => 0,
        Some(last) => u64::from_le_bytes(*last) >> ((at + 8 - len) * 8),
        None => load_short(bytes) >> (at * 8),
    }
}

/// Fewer than eight bytes as one word, from loads that may overlap.
#[inline]
fn load_short(bytes: &[u8]) -> u64 {
    match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(low), Some(high)) => {
            let [low, high] = [low, high].map(|half| u64::from(u32::from_le_bytes(*half)));
            low | high << ((bytes.len() - 4) * 8)
        }
        _ => bytes.iter().rfold(0, |word, byte| word << 8 | u64::from(*byte)),
    }
}
