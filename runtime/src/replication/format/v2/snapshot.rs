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
use crate::replication::format::{
    Baseline, BaselineRef, BitBuffer, BitReader, EntryUpdate, FrameHeader, MAX_TICK, Pace,
    RecordHead, SnapshotSyntax, V1, read_number,
};
use crate::replication::state::StateLayout;
use crate::replication::{EntitySlot, Malformed, WireTable};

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
        V1::write_entry(schema, table, entry, frame_tick, front);
    }

    fn read_entry(
        schema: &Schema,
        frame_tick: u64,
        reader: &mut BitReader<'_>,
    ) -> Result<Option<(WireTable, EntryUpdate)>, Malformed> {
        V1::read_entry(schema, frame_tick, reader)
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
        V1::write_state(layout, state, baseline, writer);
    }

    #[inline]
    fn read_state(
        layout: &StateLayout,
        baseline: Option<Baseline<'_>>,
        reader: &mut BitReader<'_>,
        out: &mut Vec<u64>,
    ) -> Result<(), Malformed> {
        V1::read_state(layout, baseline, reader, out)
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

    fn read_trailer(schema: &Schema, reader: BitReader<'_>) -> Result<bool, Malformed> {
        V1::read_trailer(schema, reader)
    }
}
