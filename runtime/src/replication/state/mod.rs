//! States as packed integers, which is how both sides keep and compare them.
//!
//! A state is a *block* of words. The block starts with its *cells*: every integer of fixed width,
//! the fields of all variants and optionals included (zero while absent). Each of its *sequences*
//! (lists, maps, strings, bytes and bits) follows as a header word and a body. A list's body is one
//! block for each item, and a map's two for each entry, in the order of the keys' words. The others
//! hold their bytes. Equal values give equal words.

mod blend;
mod flatten;
mod history;
mod layout;
mod map;
#[cfg(test)]
mod tests;

pub use blend::blend_fields;
pub(crate) use history::StateHistory;
pub(crate) use layout::{Cell, CellStyle, Selection, Sequence, SequenceContent, StateLayout};
pub(crate) use map::{MapLayout, Pairing};

/// The most words in one state.
pub(crate) const MAX_STATE_WORDS: usize = 1 << 19;

/// A sequence within a block.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) struct SequenceValue<'a> {
    /// In items, bytes or bits.
    pub count: usize,
    pub body: &'a [u64],
}

impl SequenceValue<'_> {
    fn header(count: usize, body_words: usize) -> u64 {
        (count as u64) << 32 | body_words as u64
    }

    pub fn byte(self, index: usize) -> u8 {
        (self.body[index / 8] >> (index % 8 * 8)) as u8
    }
}

/// The sequences in the words that follow a block's cells.
pub(crate) struct SequenceValues<'a>(&'a [u64]);

impl<'a> Iterator for SequenceValues<'a> {
    type Item = SequenceValue<'a>;

    fn next(&mut self) -> Option<SequenceValue<'a>> {
        let (&header, rest) = self.0.split_first()?;
        let (body, rest) = rest.split_at(header as u32 as usize);
        self.0 = rest;
        Some(SequenceValue { count: (header >> 32) as usize, body })
    }
}

/// Builds a sequence at the end of a block.
pub(crate) struct SequenceBuilder<'a> {
    pub out: &'a mut Vec<u64>,
    header: usize,
    bytes: usize,
}

impl<'a> SequenceBuilder<'a> {
    pub fn new(out: &'a mut Vec<u64>) -> Self {
        let header = out.len();
        out.push(0);
        Self { out, header, bytes: 0 }
    }

    pub fn push_byte(&mut self, byte: u8) {
        if self.bytes.is_multiple_of(8) {
            self.out.push(0);
        }
        self.out[self.header + 1 + self.bytes / 8] |= u64::from(byte) << (self.bytes % 8 * 8);
        self.bytes += 1;
    }

    /// Where the body starts in `out`.
    pub fn start(&self) -> usize {
        self.header + 1
    }

    pub fn finish(self, count: usize) {
        self.out[self.header] = SequenceValue::header(count, self.out.len() - self.header - 1);
    }
}

pub(crate) fn push_sequence(out: &mut Vec<u64>, value: SequenceValue<'_>) {
    out.push(SequenceValue::header(value.count, value.body.len()));
    out.extend_from_slice(value.body);
}
