//! Snapshot frames.
//!
//! ```text
//! frame   = header, entries (if there are tables), records, current (if there is an input)
//! entries = (1, entry)*, 0
//! ```

use sendtable_schema::bits::mask;
use sendtable_schema::{Schema, fewest_bits};

use super::records::{END_BITS, RecordContext};
use super::{V2, widen_from};
use crate::connection::PacketFormat;
use crate::replication::format::v1::{StateReader, write_state};
use crate::replication::format::{
    Baseline, BaselineRef, BitBuffer, BitReader, EntryUpdate, FrameHeader, MAX_TICK, Pace,
    RecordHead, SnapshotSyntax, read_below, read_bytes, read_number,
};
use crate::replication::state::StateLayout;
use crate::replication::{EntitySlot, Malformed, WireTable};

/// An entry's text, and its data, are shorter than this.
const ENTRY_BYTES_LIMIT: usize = 1 << 20;

impl SnapshotSyntax for V2 {
    type RecordContext = RecordContext;

    const FORMAT: PacketFormat = PacketFormat::V2;
    /// Two numbers of ticks, two gaps and a slot.
    const MAX_DELTA_HEAD_BITS: usize = 5 + 2 * 86 + 2 * 10 + 40;

    /// The end of the entries, the end of the records, and the last flag.
    const MAX_TRAILER_BITS: usize = 1 + END_BITS as usize + 1;

    fn write_header(header: FrameHeader, front: &mut BitBuffer) {
        // The client has a frame of the horizon or later, so that many low bits give the tick.
        let lag = header.tick - header.horizon;
        front.write_number(lag, 3);
        front.write(header.tick & mask(fewest_bits(lag)), fewest_bits(lag));
        front.write(header.phase.into(), 4);
        front.write(header.pace as u64, 2);
        if let Some(input) = header.input {
            front.write(input.into(), 16);
        }
    }

    fn read_header(
        schema: &Schema,
        near_tick: u64,
        reader: &mut BitReader<'_>,
    ) -> Result<FrameHeader, Malformed> {
        let lag = read_number(reader, 3)?;
        let tick = widen_from(near_tick, lag, reader)?;
        let horizon = tick
            .checked_sub(lag)
            .filter(|_| tick <= MAX_TICK)
            .ok_or(Malformed("a frame's tick is out of range"))?;
        let phase = reader.read(4)? as u8;
        let pace =
            [Pace::Idle, Pace::Resumed, Pace::Flowing, Pace::Between][reader.read(2)? as usize];
        let input = if schema.input.is_some() { Some(reader.read(16)? as u16) } else { None };
        Ok(FrameHeader { tick, horizon, phase, pace, input })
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

    fn record_context(schema: &Schema, frame_tick: u64) -> RecordContext {
        RecordContext::new(schema, frame_tick)
    }

    #[inline(always)]
    fn implied_head(context: &RecordContext, baseline: BaselineRef) -> RecordHead {
        context.implied_head(baseline)
    }

    #[inline(always)]
    fn write_record_head(
        context: &mut RecordContext,
        slot: EntitySlot,
        head: RecordHead,
        records: &mut BitBuffer,
    ) {
        context.write(slot, head, records);
    }

    #[inline]
    fn read_record_head(
        context: &mut RecordContext,
        reader: &mut BitReader<'_>,
    ) -> Result<Option<(EntitySlot, RecordHead)>, Malformed> {
        context.read(reader)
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
        records.write(0, END_BITS);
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
pub(super) fn position_bits(count: usize) -> u8 {
    fewest_bits(count.saturating_sub(1) as u64)
}
