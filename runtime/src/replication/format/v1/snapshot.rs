//! Snapshot frames.
//!
//! ```text
//! frame   = header, entries (if there are tables), record*, 0 0, current (if there is an input)
//! entries = (1, entry)*, 0
//! record  = (1 | 0 1, record kind), slot, body
//! ```

use sendtable_schema::bits::mask;
use sendtable_schema::{GENERATION_BITS, Schema, fewest_bits};

use super::{StateReader, V1, write_state};
use crate::connection::PacketFormat;
use crate::replication::format::{
    Baseline, BaselineRef, BitBuffer, BitReader, EntryUpdate, FrameHeader, MAX_TICK, Pace,
    RecordHead, SnapshotSyntax, read_below, read_bytes, read_number, widen,
};
use crate::replication::state::StateLayout;
use crate::replication::{EntitySlot, Malformed, WireKind, WireTable};

/// An entry's text, and its data, are shorter than this.
const ENTRY_BYTES_LIMIT: usize = 1 << 20;

impl SnapshotSyntax for V1 {
    type RecordContext = RecordContext;

    const FORMAT: PacketFormat = PacketFormat::V1;
    /// Two numbers of ticks, a gap and a slot.
    const MAX_DELTA_HEAD_BITS: usize = 3 + 2 * 86 + 10 + 40;

    /// The end of the entries, the end of the records, and the last flag.
    const MAX_TRAILER_BITS: usize = 1 + 2 + 1;

    fn write_header(header: FrameHeader, front: &mut BitBuffer) {
        let is_short = header.tick - header.horizon < 1 << 14;
        let bits = if is_short { 16 } else { fewest_bits(MAX_TICK) };
        front.write_bit(is_short);
        front.write(header.tick & mask(bits), bits);
        front.write(header.phase.into(), 4);
        front.write(header.pace as u64, 2);
        if let Some(input) = header.input {
            front.write(input.into(), 16);
        }
    }

    fn read_header(
        schema: &Schema,
        newest_tick: u64,
        reader: &mut BitReader<'_>,
    ) -> Result<FrameHeader, Malformed> {
        let tick = if reader.read_bit()? {
            widen(reader.read(16)?, newest_tick).min(MAX_TICK)
        } else {
            reader.read(fewest_bits(MAX_TICK))?
        };
        let phase = reader.read(4)? as u8;
        let pace = [Pace::Idle, Pace::Resumed, Pace::Flowing].get(reader.read(2)? as usize);
        let pace = *pace.ok_or(Malformed("an unknown pace"))?;
        let input = if schema.input.is_some() { Some(reader.read(16)? as u16) } else { None };
        Ok(FrameHeader { tick, horizon: 0, phase, pace, input })
    }

    fn write_entry(
        schema: &Schema,
        table: WireTable,
        entry: &EntryUpdate,
        frame_tick: u64,
        front: &mut BitBuffer,
    ) {
        let declared = &schema.tables[table.index()];
        front.write_bit(true);
        front.write(table.0.into(), position_bits(schema.tables.len()));
        front.write(entry.index.into(), declared.index_bits());
        front.write_number(frame_tick - entry.tick, 0);
        front.write_bit(entry.text.is_some());
        let data = declared.data.as_ref().map(|_| (&entry.data[..], 2));
        for (bytes, order) in entry.text.iter().map(|text| (text.as_bytes(), 5)).chain(data) {
            front.write_number(bytes.len() as u64, order);
            front.write_bytes(bytes);
        }
    }

    fn read_entry(
        schema: &Schema,
        frame_tick: u64,
        reader: &mut BitReader<'_>,
    ) -> Result<Option<(WireTable, EntryUpdate)>, Malformed> {
        if schema.tables.is_empty() || !reader.read_bit()? {
            return Ok(None);
        }
        let table = WireTable(reader.read(position_bits(schema.tables.len()))? as u32);
        let declared = schema.tables.get(table.index()).ok_or(Malformed("an unknown table"))?;
        let index = reader.read(declared.index_bits())? as u32;
        let tick = frame_tick.checked_sub(read_number(reader, 0)?);
        let tick = tick.ok_or(Malformed("an entry is older than the first tick"))?;
        let has_text = reader.read_bit()?;
        let mut counted = |order| {
            let (mut bytes, len) = (Vec::new(), read_below(reader, order, ENTRY_BYTES_LIMIT)?);
            read_bytes(reader, len, &mut bytes).map(|()| bytes)
        };
        let text = has_text.then(|| counted(5)).transpose()?;
        let text = text.map(String::from_utf8).transpose().or(Err(Malformed::ENTRY_NOT_UTF8))?;
        let data = if declared.data.is_some() { counted(2)? } else { Vec::new() };
        Ok(Some((table, EntryUpdate { index, tick, text, data })))
    }

    fn record_context(schema: &Schema, _: u64) -> RecordContext {
        RecordContext {
            last: RecordKind::Delta { age: 0, back: 1, gap: 1 },
            next_slot: 0,
            order: 1,
            slot_mask: mask(schema.slot_bits()) as u32,
            kind_bits: position_bits(schema.entities.len()),
        }
    }

    #[inline(always)]
    fn implied_head(_: &RecordContext, baseline: BaselineRef) -> RecordHead {
        RecordHead::Delta { age: 0, baseline }
    }

    #[inline(always)]
    fn write_record_head(
        context: &mut RecordContext,
        slot: EntitySlot,
        head: RecordHead,
        records: &mut BitBuffer,
    ) {
        let record_kind = RecordKind::of(head);
        if record_kind == context.last {
            records.write_bit(true);
        } else {
            records.write(0b10, 2);
            record_kind.write(records);
            context.last = record_kind;
        }
        let distance = slot.0.wrapping_sub(context.next_slot) & context.slot_mask;
        records.write_number(distance.into(), context.order);
        context.pass(slot, distance);
        if let RecordHead::Whole { kind, .. } = head {
            records.write(kind.0.into(), context.kind_bits);
        }
        if let RecordHead::Whole { generation, .. } | RecordHead::Hidden { generation } = head {
            records.write(generation.into(), GENERATION_BITS);
        }
    }

    #[inline]
    fn read_record_head(
        context: &mut RecordContext,
        reader: &mut BitReader<'_>,
    ) -> Result<Option<(EntitySlot, RecordHead)>, Malformed> {
        if !reader.read_bit()? {
            if !reader.read_bit()? {
                return Ok(None);
            }
            context.last = RecordKind::read(reader)?;
        }
        let distance = read_below(reader, context.order, context.slot_mask as usize + 1)? as u32;
        let slot = EntitySlot((context.next_slot + distance) & context.slot_mask);
        context.pass(slot, distance);
        let head = match context.last {
            RecordKind::Delta { age, back, gap } => {
                RecordHead::Delta { age, baseline: BaselineRef { back, gaps: [gap, 0] } }
            }
            RecordKind::Whole { age } => {
                let kind = WireKind(reader.read(context.kind_bits)? as u32);
                RecordHead::Whole { age, kind, generation: reader.read(GENERATION_BITS)? as u16 }
            }
            RecordKind::Hidden => {
                RecordHead::Hidden { generation: reader.read(GENERATION_BITS)? as u16 }
            }
            RecordKind::Despawned => RecordHead::Despawned,
        };
        Ok(Some((slot, head)))
    }

    #[inline]
    fn write_state(
        layout: &StateLayout,
        state: &[u64],
        baseline: Option<Baseline<'_>>,
        writer: &mut BitBuffer,
    ) {
        write_state(layout, state, baseline, writer);
    }

    #[inline]
    fn read_state(
        layout: &StateLayout,
        baseline: Option<Baseline<'_>>,
        reader: &mut BitReader<'_>,
        out: &mut Vec<u64>,
    ) -> Result<(), Malformed> {
        StateReader::new(reader).read(layout, baseline, out)
    }

    fn finish_frame(
        schema: &Schema,
        owned_are_current: bool,
        records: &mut BitBuffer,
        front: &mut BitBuffer,
    ) {
        if !schema.tables.is_empty() {
            front.write_bit(false);
        }
        records.write(0, 2);
        front.append_all(records);
        if schema.input.is_some() {
            front.write_bit(owned_are_current);
        }
    }

    fn read_trailer(schema: &Schema, mut reader: BitReader<'_>) -> Result<bool, Malformed> {
        let owned_are_current = schema.input.is_some() && reader.read_bit()?;
        reader.finish()?;
        Ok(owned_are_current)
    }
}

/// The width of a position in a list of `count`.
pub(crate) fn position_bits(count: usize) -> u8 {
    fewest_bits(count.saturating_sub(1) as u64)
}

/// What the records so far have said, and the widths that the schema gives them.
#[derive(Clone, Copy, Debug)]
pub(crate) struct RecordContext {
    last: RecordKind,
    next_slot: u32,
    /// The order of the number that gives the next slot's distance.
    order: u8,
    slot_mask: u32,
    kind_bits: u8,
}

impl RecordContext {
    #[inline]
    fn pass(&mut self, slot: EntitySlot, distance: u32) {
        self.next_slot = slot.0 + 1;
        self.order = (self.order + fewest_bits(distance.into())) / 2;
    }
}

/// The part of a [`RecordHead`] that the next record can repeat in one bit.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
enum RecordKind {
    Delta { age: u64, back: u64, gap: u8 },
    Whole { age: u64 },
    Hidden,
    Despawned,
}

impl RecordKind {
    #[inline(always)]
    fn of(head: RecordHead) -> Self {
        match head {
            RecordHead::Delta { age, baseline: BaselineRef { back, gaps: [gap, _] } } => {
                Self::Delta { age, back, gap }
            }
            RecordHead::Whole { age, .. } => Self::Whole { age },
            RecordHead::Hidden { .. } => Self::Hidden,
            RecordHead::Despawned => Self::Despawned,
            _ => unreachable!("format 1 has no such record"),
        }
    }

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
                gap: read_below(reader, 2, usize::from(BaselineRef::MAX_GAP) + 1)? as u8,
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
