//! The heads of a snapshot frame's records.
//!
//! ```text
//! records = record*, 0 0 0
//! record  = (1 | 0 1, distance | 0 0 1, record kind, distance), the rest of the head, body
//! ```
//!
//! A lone `1` repeats the record kind at the expected distance. A record for the slot that notes have
//! named has no distance.

use sendtable_schema::bits::mask;
use sendtable_schema::{GENERATION_BITS, Schema, fewest_bits};

use crate::replication::format::v1::position_bits;
use crate::replication::format::{
    BaselineRef, BitBuffer, BitReader, Departure, EntityNotes, RecordHead, read_below, read_number,
};
use crate::replication::{EntitySlot, Malformed, WireKind};

/// This many zeros end the records.
pub(super) const END_BITS: u8 = 3;

/// What the records so far have said, and the widths that the schema gives them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RecordContext {
    last: RecordKind,
    frame_tick: u64,
    /// How many records follow for the same slot, and so leave it out.
    repeats: u8,
    next_slot: u32,
    last_distance: u32,
    /// The last distance if the one before was the same, and otherwise zero.
    expected_distance: u32,
    /// The order of the number that gives any other.
    order: u8,
    slot_mask: u32,
    kind_bits: u8,
    /// How many priors a delta can have.
    max_priors: u8,
}

impl RecordContext {
    pub fn new(schema: &Schema, frame_tick: u64) -> Self {
        let max_priors = 1 + u8::from(schema.coder_model.is_some());
        Self {
            last: RecordKind::Implied { priors: max_priors },
            frame_tick,
            repeats: 0,
            next_slot: 0,
            last_distance: 0,
            expected_distance: 0,
            order: 0,
            slot_mask: mask(schema.slot_bits()) as u32,
            kind_bits: position_bits(schema.entities.len()),
            max_priors,
        }
    }

    #[inline(always)]
    pub fn implied_head(&self, baseline: BaselineRef) -> RecordHead {
        if self.last == (RecordKind::Delta { age: 0, baseline }) {
            RecordHead::Delta { age: 0, baseline }
        } else {
            RecordHead::Implied { priors: baseline.priors() }
        }
    }

    #[inline(always)]
    pub fn write(&mut self, slot: EntitySlot, head: RecordHead, records: &mut BitBuffer) {
        let (record_kind, has_slot) = (RecordKind::of(head), self.repeats == 0);
        let distance = slot.0.wrapping_sub(self.next_slot) & self.slot_mask;
        let is_expected = !has_slot || distance == self.expected_distance;
        if record_kind != self.last {
            records.write(0b100, 3);
            record_kind.write(self.max_priors, records);
            self.last = record_kind;
            if has_slot {
                records.write_number(distance.into(), self.order);
            }
        } else if is_expected {
            records.write_bit(true);
        } else {
            records.write(0b10, 2);
            records.write_number(
                (distance - u32::from(distance > self.expected_distance)).into(),
                self.order,
            );
        }
        self.pass(distance);

        if let RecordHead::Notes(notes) = head {
            notes.write(self.frame_tick, records);
            self.repeats = 1 + u8::from(notes.has_first_state);
        } else if let RecordHead::Departed(departure) = head {
            departure.write(self.frame_tick, self.kind_bits, records);
        }
        if let RecordHead::Whole { kind, .. } = head {
            records.write(kind.0.into(), self.kind_bits);
        }
        if let RecordHead::Whole { generation, .. } | RecordHead::Hidden { generation } = head {
            records.write(generation.into(), GENERATION_BITS);
        }
    }

    #[inline]
    pub fn read(
        &mut self,
        reader: &mut BitReader<'_>,
    ) -> Result<Option<(EntitySlot, RecordHead)>, Malformed> {
        let slots = self.slot_mask as usize + 1;
        let distance = if reader.read_bit()? {
            self.expected_distance
        } else if reader.read_bit()? {
            let other = read_below(reader, self.order, slots - 1)? as u32;
            other + u32::from(other >= self.expected_distance)
        } else if reader.read_bit()? {
            self.last = RecordKind::read(self.max_priors, reader)?;
            if self.repeats == 0 { read_below(reader, self.order, slots)? as u32 } else { 0 }
        } else {
            return Ok(None);
        };
        self.pass(distance);

        let head = match self.last {
            RecordKind::Implied { priors } => RecordHead::Implied { priors },
            RecordKind::Delta { age, baseline } => RecordHead::Delta { age, baseline },
            RecordKind::Whole { age } => {
                let kind = WireKind(reader.read(self.kind_bits)? as u32);
                RecordHead::Whole { age, kind, generation: reader.read(GENERATION_BITS)? as u16 }
            }
            RecordKind::Hidden => {
                RecordHead::Hidden { generation: reader.read(GENERATION_BITS)? as u16 }
            }
            RecordKind::Despawned => RecordHead::Despawned,
            RecordKind::Notes => {
                let notes = EntityNotes::read(self.frame_tick, reader)?;
                self.repeats = 1 + u8::from(notes.has_first_state);
                RecordHead::Notes(notes)
            }
            RecordKind::Departed => {
                RecordHead::Departed(Departure::read(self.frame_tick, self.kind_bits, reader)?)
            }
            RecordKind::Unchanged { age } => RecordHead::Unchanged { age },
        };
        Ok(Some((EntitySlot(self.next_slot - 1), head)))
    }

    /// Moves on to a record's slot, unless notes have named that.
    #[inline(always)]
    fn pass(&mut self, distance: u32) {
        if self.repeats > 0 {
            self.repeats -= 1;
            return;
        }
        self.next_slot = ((self.next_slot + distance) & self.slot_mask) + 1;
        self.expected_distance = if distance == self.last_distance { distance } else { 0 };
        self.last_distance = distance;
        self.order = (self.order + fewest_bits(distance.into())) / 2;
    }
}

/// The part of a [`RecordHead`] that the next record can repeat in one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum RecordKind {
    Implied { priors: u8 },
    Delta { age: u64, baseline: BaselineRef },
    Whole { age: u64 },
    Despawned,
    Hidden,
    Notes,
    Departed,
    Unchanged { age: Option<u64> },
}

impl RecordKind {
    #[inline(always)]
    fn of(head: RecordHead) -> Self {
        match head {
            RecordHead::Implied { priors } => Self::Implied { priors },
            RecordHead::Delta { age, baseline } => Self::Delta { age, baseline },
            RecordHead::Whole { age, .. } => Self::Whole { age },
            RecordHead::Despawned => Self::Despawned,
            RecordHead::Hidden { .. } => Self::Hidden,
            RecordHead::Notes(_) => Self::Notes,
            RecordHead::Departed(_) => Self::Departed,
            RecordHead::Unchanged { age } => Self::Unchanged { age },
        }
    }

    #[inline(always)]
    fn write(self, max_priors: u8, writer: &mut BitBuffer) {
        match self {
            Self::Delta { age, baseline: BaselineRef { back, gaps } } => {
                writer.write_bit(true);
                writer.write_number(age, 0);
                writer.write_number(back - 1, 2);
                writer.write_number(gaps[0].into(), 2);
                if gaps[0] > 0 && max_priors > 1 {
                    writer.write_number(gaps[1].into(), 1);
                }
            }
            Self::Implied { priors } => {
                writer.write(0b10, 2);
                writer.write(priors.into(), max_priors);
            }
            Self::Whole { age } => {
                writer.write(0b100, 3);
                writer.write_number(age, 0);
            }
            Self::Despawned => writer.write(0b1000, 4),
            Self::Hidden => writer.write(0b00_0000, 6),
            Self::Notes => writer.write(0b01_0000, 6),
            Self::Departed => writer.write(0b10_0000, 6),
            Self::Unchanged { age } => {
                writer.write(0b11_0000, 6);
                writer.write_number(age.map_or(0, |age| age + 1), 0);
            }
        }
    }

    fn read(max_priors: u8, reader: &mut BitReader<'_>) -> Result<Self, Malformed> {
        Ok(if reader.read_bit()? {
            let (age, back) = (read_number(reader, 0)?, read_number(reader, 2)?.saturating_add(1));
            let mut gap = |order| read_below(reader, order, usize::from(BaselineRef::MAX_GAP) + 1);
            let first = gap(2)?;
            let second = if first > 0 && max_priors > 1 { gap(1)? } else { 0 };
            Self::Delta { age, baseline: BaselineRef { back, gaps: [first as u8, second as u8] } }
        } else if reader.read_bit()? {
            let priors =
                Some(reader.read(max_priors)? as u8).filter(|&priors| priors <= max_priors);
            Self::Implied { priors: priors.ok_or(Malformed("a delta has too many priors"))? }
        } else if reader.read_bit()? {
            Self::Whole { age: read_number(reader, 0)? }
        } else if reader.read_bit()? {
            Self::Despawned
        } else {
            match reader.read(2)? {
                0 => Self::Hidden,
                1 => Self::Notes,
                2 => Self::Departed,
                _ => Self::Unchanged { age: read_number(reader, 0)?.checked_sub(1) },
            }
        })
    }
}
