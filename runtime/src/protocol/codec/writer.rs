//! Appends bits to a byte vector, least significant first.
//!
//! Bits pass through two stages. Fields gather in `word`, at offsets that the optimiser knows once
//! a type's `write` is inlined, so a run of fixed-width fields becomes a few shifts and one store
//! for every 64 bits. Only whole words meet `carry`, the part of a byte whose length may be known
//! only at run time. `settle` empties `word`, which makes the offsets constant again after a
//! branch or around a loop. Nothing but speed depends on where it is called.

use alloc::vec::Vec;
use core::hint::cold_path;

use super::Invalid;
use super::fields::FieldCodec;

/// The encoder's cursor.
pub struct Writer<'a> {
    out: &'a mut Vec<u8>,
    word: u64,
    /// Below 64.
    word_bits: u32,
    carry: u64,
    /// Below 8.
    carry_bits: u32,
    pub(super) slot_bits: u32,
    /// The innermost field that has failed.
    pub(super) place: Option<&'static str>,
}

impl<'a> Writer<'a> {
    #[inline(always)]
    pub(super) fn new(out: &'a mut Vec<u8>, slot_bits: u32) -> Self {
        Self { out, word: 0, word_bits: 0, carry: 0, carry_bits: 0, slot_bits, place: None }
    }

    /// Writes a field, and gives its name to any failure.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn field<F: FieldCodec>(
        &mut self,
        place: &'static str,
        codec: F,
        value: &F::Value,
    ) -> Result<(), Invalid> {
        match codec.write(value, self) {
            Ok(()) => Ok(()),
            Err(reason) => {
                cold_path();
                self.place = self.place.or(Some(place));
                Err(reason)
            }
        }
    }

    /// Writes a value that fits in `bits` bits, which are at most 64.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn put(&mut self, value: u64, bits: u32) {
        debug_assert!(bits == 64 || value >> bits == 0);
        self.word |= value << self.word_bits;
        let total = self.word_bits + bits;
        if total >= 64 {
            self.store_word();
            self.carry = overflow(self.word, self.carry_bits);
            self.word = overflow(value, self.word_bits);
        }
        self.word_bits = total % 64;
    }

    /// Stores every whole byte, so that what follows starts a new word.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn settle(&mut self) {
        if self.word_bits == 0 {
            return;
        }
        let total = self.carry_bits + self.word_bits;
        let joined = self.carry | self.word << self.carry_bits;
        let start = self.out.len();
        self.store_word();
        self.out.truncate(start + total as usize / 8);
        self.carry = if self.word_bits <= 56 || total < 64 {
            joined >> (total & 56)
        } else {
            overflow(self.word, self.carry_bits)
        };
        (self.word, self.word_bits, self.carry_bits) = (0, 0, total % 8);
    }

    /// Pads with zeros to a whole byte and stores everything.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn align(&mut self) {
        if self.word_bits > 56 {
            self.settle();
        }
        let total = self.carry_bits + self.word_bits;
        if total > 0 {
            let start = self.out.len();
            self.store_word();
            self.out.truncate(start + total.div_ceil(8) as usize);
        }
        (self.word, self.word_bits, self.carry, self.carry_bits) = (0, 0, 0, 0);
    }

    /// Pads to a whole byte, then writes the bytes.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn aligned_bytes(&mut self, bytes: &[u8]) {
        self.align();
        self.out.extend_from_slice(bytes);
    }

    /// Writes the bytes at whatever offset the cursor has.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn unaligned_bytes(&mut self, bytes: &[u8]) {
        self.settle();
        if self.carry_bits == 0 {
            return self.out.extend_from_slice(bytes);
        }
        let (words, rest) = bytes.as_chunks();
        for word in words {
            self.put(u64::from_le_bytes(*word), 64);
        }
        let tail = rest.iter().rfold(0, |tail, byte| tail << 8 | u64::from(*byte));
        self.put(tail, rest.len() as u32 * 8);
        self.settle();
    }

    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn varint(&mut self, mut value: u64) {
        self.settle();
        while value >= 0x80 {
            self.byte(value & 0x7f | 0x80);
            value >>= 7;
        }
        self.byte(value);
    }

    /// Writes eight bits to a settled cursor, which stays settled.
    #[inline(always)]
    fn byte(&mut self, value: u64) {
        let joined = self.carry | value << self.carry_bits;
        self.out.push(joined as u8);
        self.carry = joined >> 8;
    }

    #[inline(always)]
    fn store_word(&mut self) {
        self.out.extend_from_slice(&(self.carry | self.word << self.carry_bits).to_le_bytes());
    }
}

/// The bits that `value << shift` loses.
#[inline(always)]
fn overflow(value: u64, shift: u32) -> u64 {
    value >> 1 >> (63 - shift)
}
