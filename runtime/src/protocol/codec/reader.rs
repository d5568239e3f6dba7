//! Takes bits from a byte slice, least significant first.
//!
//! One load serves up to 57 bits of fields, at offsets that the optimiser knows once a type's
//! `read` is inlined. Bits past the end read as zero, so fixed-width fields need no check of their
//! own: the position is compared with the end before anything is allocated, and when the value is
//! complete. `settle` forgets the loaded word, which makes the offsets constant again after a
//! branch or around a loop. Nothing but speed depends on where it is called.

use core::hint::cold_path;

use super::Invalid;
use super::fields::FieldCodec;

/// What an eight-byte load holds at the worst bit offset.
const LOAD_BITS: u32 = 57;

/// How much input a string may look at in search of more text.
const LOOKAHEAD_BYTES: usize = 128;

/// The decoder's cursor.
#[derive(Clone)]
pub struct Reader<'a> {
    bytes: &'a [u8],
    /// The last eight bytes, or all of them in the high end, for loads that would overrun.
    tail: u64,
    /// The end of the input, as far back as it is known to be text.
    text: &'a str,
    /// In bits. It may lie past the end.
    position: u64,
    word: u64,
    word_bits: u32,
    pub(super) slot_bits: u32,
    /// The innermost field that has failed.
    pub(super) place: Option<&'static str>,
}

impl<'a> Reader<'a> {
    #[inline(always)]
    pub(super) fn new(bytes: &'a [u8], slot_bits: u32) -> Self {
        let tail = tail(bytes);
        Self { bytes, tail, text: "", position: 0, word: 0, word_bits: 0, slot_bits, place: None }
    }

    /// Reads a field, and gives its name to any failure.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub fn field<F: FieldCodec>(
        &mut self,
        place: &'static str,
        codec: F,
    ) -> Result<F::Value, Invalid> {
        match codec.read(self) {
            Ok(value) => Ok(value),
            Err(reason) => {
                cold_path();
                self.place = self.place.or(Some(place));
                Err(reason)
            }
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
            self.word = self.load(self.position / 8) >> (self.position % 8);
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

    /// The same, for UTF-8.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn aligned_text(&mut self, len: u64) -> Result<&'a str, Invalid> {
        let bytes = self.aligned_bytes(len)?;
        let rest = &self.bytes[(self.position / 8) as usize - bytes.len()..];
        // Validating a short string costs more to start than to go on. Short lengths are ASCII
        // too, so one pass can often serve this string and all that follow it.
        if rest.len() > self.text.len() && rest.len() <= LOOKAHEAD_BYTES && rest.is_ascii() {
            self.text = str::from_utf8(rest).map_err(|_| Invalid::Utf8)?;
        }
        let start = self.text.len().checked_sub(rest.len());
        match start.and_then(|start| self.text.get(start..start + bytes.len())) {
            Some(text) => Ok(text),
            None => str::from_utf8(bytes).map_err(|_| Invalid::Utf8),
        }
    }

    /// Fills `out` from whatever offset the cursor has.
    #[cfg_attr(not(debug_assertions), inline(always))]
    pub(super) fn unaligned_bytes(&mut self, out: &mut [u8]) {
        if self.position.is_multiple_of(8)
            && let Ok(start) = usize::try_from(self.position / 8)
            && let Some(bytes) = self.bytes.get(start..).and_then(|rest| rest.get(..out.len()))
        {
            out.copy_from_slice(bytes);
            self.position += out.len() as u64 * 8;
            return self.settle();
        }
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

    /// The eight bytes from `at` on, with zeros for those past the end.
    #[cfg_attr(not(debug_assertions), inline(always))]
    fn load(&self, at: u64) -> u64 {
        let len = self.bytes.len() as u64;
        if at + 8 <= len
            && let Some(word) = self.bytes[at as usize..].first_chunk()
        {
            return u64::from_le_bytes(*word);
        }
        if at < len { self.tail >> ((at + 8 - len) * 8) } else { 0 }
    }
}

#[inline(always)]
fn tail(bytes: &[u8]) -> u64 {
    if let Some(last) = bytes.last_chunk() {
        return u64::from_le_bytes(*last);
    }
    // The loads overlap, and agree where they do.
    let len = bytes.len();
    let at = |index: usize, part: u64| part << ((8 - len + index) * 8);
    match (bytes.first_chunk(), bytes.last_chunk()) {
        (Some(low), Some(high)) => {
            at(0, u32::from_le_bytes(*low).into()) | at(len - 4, u32::from_le_bytes(*high).into())
        }
        _ if len == 0 => 0,
        _ => [0, len / 2, len - 1].iter().fold(0, |word, &i| word | at(i, bytes[i].into())),
    }
}
