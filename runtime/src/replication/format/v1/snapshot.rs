//! The frame of a server's section.
//!
//! ```text
//! section = head, entries (if there are tables), record*, 0 0, current (if there is an input)
//! entries = (1, entry)*, 0
//! record  = (1 | 0 1, form), slot, body
//! ```

use sendtable_schema::bits::mask;

use crate::replication::format::{
    BitBuffer, BitReader, MAX_TICK, Malformed, bit_length, read_below, read_number, widen,
};

/// Whether sections come at their regular rate, so that a late one means trouble on the link.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq)]
pub(crate) enum Pace {
    /// Nothing has changed since the snapshot before, and no more are promised.
    #[default]
    Idle,
    /// The first snapshot after a pause.
    Resumed,
    Flowing,
}

/// What a section says before its entries.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct FrameHeader {
    /// The last tick that the server had ended.
    pub tick: u64,
    /// How long ago that was, in eighths of a tick. [`Self::LATE`] says nothing.
    pub phase: u8,
    pub pace: Pace,
    /// The low 16 bits of the last input that the game had taken by then. Present exactly if the
    /// protocol has an input.
    pub input: Option<u16>,
}

impl FrameHeader {
    pub const LATE: u8 = 15;

    /// `known_tick` is one that the client is known to have heard of.
    pub fn write(self, known_tick: u64, writer: &mut BitBuffer) {
        let short = self.tick - known_tick < 1 << 14;
        let bits = if short { 16 } else { bit_length(MAX_TICK) };
        writer.write_bit(short);
        writer.write(self.tick & mask(bits), bits);
        writer.write(self.phase.into(), 4);
        writer.write(self.pace as u64, 2);
        if let Some(input) = self.input {
            writer.write(input.into(), 16);
        }
    }

    pub fn read(
        reader: &mut BitReader<'_>,
        newest_tick: u64,
        has_input: bool,
    ) -> Result<Self, Malformed> {
        let tick = if reader.read_bit()? {
            widen(reader.read(16)?, newest_tick).min(MAX_TICK)
        } else {
            reader.read(bit_length(MAX_TICK))?
        };
        let phase = reader.read(4)? as u8;
        let pace = [Pace::Idle, Pace::Resumed, Pace::Flowing].get(reader.read(2)? as usize);
        let pace = *pace.ok_or(Malformed("an unknown pace"))?;
        let input = if has_input { Some(reader.read(16)? as u16) } else { None };
        Ok(Self { tick, phase, pace, input })
    }
}

/// What a record is, and the ticks that it involves.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum RecordKind {
    /// The state from `age` ticks before the section, against the one `back` ticks before that.
    /// The prior lies `gap` ticks before the baseline, or there is none if `gap` is zero.
    Delta {
        age: u64,
        back: u64,
        gap: u8,
    },
    /// A kind, a generation and a whole state.
    Whole {
        age: u64,
    },
    /// The generation of an entity that lives on out of sight.
    Hidden,
    Despawned,
}

impl RecordKind {
    /// The furthest that a prior lies before its baseline.
    pub const MAX_GAP: u8 = 32;

    #[inline(always)]
    fn write(self, writer: &mut BitBuffer) {
        match self {
            Self::Delta { age, back, gap } => {
                writer.write_bit(true);
                writer.write_number(age, 0);
                writer.write_number(back - 1, 2);
                writer.write_number(gap.into(), 2);
            }
            Self::Whole { age } => {
                writer.write(0b10, 2);
                writer.write_number(age, 0);
            }
            Self::Hidden => writer.write(0b100, 3),
            Self::Despawned => writer.write(0b000, 3),
        }
    }

    fn read(reader: &mut BitReader<'_>) -> Result<Self, Malformed> {
        Ok(if reader.read_bit()? {
            Self::Delta {
                age: read_number(reader, 0)?,
                back: read_number(reader, 2)?.saturating_add(1),
                gap: read_below(reader, 2, usize::from(Self::MAX_GAP) + 1)? as u8,
            }
        } else if reader.read_bit()? {
            Self::Whole { age: read_number(reader, 0)? }
        } else if reader.read_bit()? {
            Self::Hidden
        } else {
            Self::Despawned
        })
    }
}

/// Codes each record's form and slot against those of the record before.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RecordCoder {
    form: RecordKind,
    next_slot: u32,
    order: u8,
    slot_mask: u32,
}

impl RecordCoder {
    /// The width of the mark after the last record.
    pub const END_BITS: u8 = 2;

    /// No form and slot take more: two numbers of ticks, a gap and a slot.
    pub const MOST_BITS: usize = 3 + 2 * 86 + 10 + 40;

    pub fn new(slot_bits: u8) -> Self {
        let form = RecordKind::Delta { age: 0, back: 1, gap: 1 };
        Self { form, next_slot: 0, order: 1, slot_mask: mask(slot_bits) as u32 }
    }

    #[inline(always)]
    pub fn write(&mut self, form: RecordKind, slot: u32, writer: &mut BitBuffer) {
        if form == self.form {
            writer.write_bit(true);
        } else {
            writer.write(0b10, 2);
            form.write(writer);
            self.form = form;
        }
        let gap = slot.wrapping_sub(self.next_slot) & self.slot_mask;
        writer.write_number(gap.into(), self.order);
        self.passed(slot, gap);
    }

    /// `None` after the last record.
    pub fn read(
        &mut self,
        reader: &mut BitReader<'_>,
    ) -> Result<Option<(RecordKind, u32)>, Malformed> {
        if !reader.read_bit()? {
            if !reader.read_bit()? {
                return Ok(None);
            }
            self.form = RecordKind::read(reader)?;
        }
        let gap = read_below(reader, self.order, self.slot_mask as usize + 1)? as u32;
        let slot = (self.next_slot + gap) & self.slot_mask;
        self.passed(slot, gap);
        Ok(Some((self.form, slot)))
    }

    #[inline]
    fn passed(&mut self, slot: u32, gap: u32) {
        self.next_slot = slot + 1;
        self.order = (self.order + bit_length(gap.into())) / 2;
    }
}
