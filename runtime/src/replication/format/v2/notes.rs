//! The heads of the records that say when an entity came and went, and how it is displayed.

use sendtable_schema::{GENERATION_BITS, limits};

use crate::replication::format::{
    BitBuffer, BitReader, Departure, EntityNotes, read_below, read_number,
};
use crate::replication::glide::{Glide, MAX_GLIDE_TICKS};
use crate::replication::{EntitySlot, Malformed, SpawnGuess, WireKind};

/// The order of a count that grows through a session.
const COUNT_ORDER: u8 = 8;

impl EntityNotes {
    pub(super) fn write(self, frame_tick: u64, writer: &mut BitBuffer) {
        writer.write_bit(self.has_first_state);
        for tick in [self.entered, self.teleport, self.glide.map(|glide| glide.from)] {
            write_tick(tick, frame_tick, writer);
        }
        if let Some(glide) = self.glide {
            writer.write_number(glide.ticks.into(), 4);
            writer.write_number(glide.earlier_ticks.into(), 0);
        }
        writer.write_bit(self.guess.is_some());
        if let Some(guess) = self.guess {
            writer.write_number(guess.input, COUNT_ORDER);
            writer.write_number(guess.index.into(), 0);
        }
        writer.write_bit(self.family.is_some());
        if let Some(root) = self.family {
            writer.write_number(root.map_or(0, |root| u64::from(root.0) + 1), COUNT_ORDER);
        }
    }

    pub(super) fn read(frame_tick: u64, reader: &mut BitReader<'_>) -> Result<Self, Malformed> {
        let mut notes = Self { has_first_state: reader.read_bit()?, ..Self::default() };
        notes.entered = read_tick(frame_tick, reader)?;
        notes.teleport = read_tick(frame_tick, reader)?;
        if let Some(from) = read_tick(frame_tick, reader)? {
            let mut ticks = |order| read_below(reader, order, usize::from(MAX_GLIDE_TICKS) + 1);
            notes.glide =
                Some(Glide { from, ticks: ticks(4)? as u8, earlier_ticks: ticks(0)? as u8 });
        }
        if reader.read_bit()? {
            let input = read_number(reader, COUNT_ORDER)?;
            let index = read_below(reader, 0, u32::MAX as usize)? as u32;
            notes.guess = Some(SpawnGuess { input, index });
        }
        if reader.read_bit()? {
            let root = read_below(reader, COUNT_ORDER, limits::ENTITIES as usize + 1)?;
            notes.family = Some(root.checked_sub(1).map(EntitySlot::at));
        }
        Ok(notes)
    }
}

impl Departure {
    pub(super) fn write(self, frame_tick: u64, kind_bits: u8, writer: &mut BitBuffer) {
        writer.write_bit(self.is_hidden);
        writer.write(self.generation.into(), GENERATION_BITS);
        writer.write_number(frame_tick - self.tick, 0);
        writer.write_number(self.awaited, 0);
        write_tick(self.last_state.map(|(tick, _)| tick), frame_tick, writer);
        if let Some((_, kind)) = self.last_state {
            writer.write(kind.0.into(), kind_bits);
        }
    }

    pub(super) fn read(
        frame_tick: u64,
        kind_bits: u8,
        reader: &mut BitReader<'_>,
    ) -> Result<Self, Malformed> {
        let (is_hidden, generation) = (reader.read_bit()?, reader.read(GENERATION_BITS)? as u16);
        let (tick, awaited) = (read_age(frame_tick, reader)?, read_number(reader, 0)?);
        let last_state = match read_tick(frame_tick, reader)? {
            Some(tick) => Some((tick, WireKind(reader.read(kind_bits)? as u32))),
            None => None,
        };
        Ok(Self { tick, generation, is_hidden, awaited, last_state })
    }
}

fn write_tick(tick: Option<u64>, frame_tick: u64, writer: &mut BitBuffer) {
    writer.write_bit(tick.is_some());
    if let Some(tick) = tick {
        writer.write_number(frame_tick - tick, 0);
    }
}

fn read_tick(frame_tick: u64, reader: &mut BitReader<'_>) -> Result<Option<u64>, Malformed> {
    reader.read_bit()?.then(|| read_age(frame_tick, reader)).transpose()
}

fn read_age(frame_tick: u64, reader: &mut BitReader<'_>) -> Result<u64, Malformed> {
    frame_tick.checked_sub(read_number(reader, 0)?).ok_or(Malformed("a tick is below zero"))
}
