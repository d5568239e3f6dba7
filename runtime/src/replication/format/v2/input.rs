//! Input frames.
//!
//! ```text
//! count - 1
//! 1, the low bits of the last one's number | 0, the number before the first
//! for each: its view time, and a delta from the one before or else a whole state
//! ```

use sendtable_schema::bits::{fewest_bits, mask, unzigzag, zigzag};

use super::{V2, widen_from};
use crate::replication::Malformed;
use crate::replication::format::v1::{StateReader, write_state};
use crate::replication::format::{
    Baseline, BitBuffer, BitReader, INPUT_WINDOW, Input, InputHeader, InputSyntax, MAX_TICK,
    read_below, read_number,
};
use crate::replication::state::StateLayout;
use crate::replication::view_time::{AckBits, TICK_PARTS, ViewTime};

impl InputSyntax for V2 {
    fn write_header(&self, header: InputHeader, writer: &mut BitBuffer) {
        writer.write_number(header.count - 1, 3);
        writer.write_bit(header.has_baseline);
        if header.has_baseline {
            let bits = fewest_bits(header.count);
            writer.write((header.before + header.count) & mask(bits), bits);
        } else {
            writer.write_number(header.before, 8);
        }
    }

    fn read_header(
        &self,
        newest: u64,
        reader: &mut BitReader<'_>,
    ) -> Result<InputHeader, Malformed> {
        let count = read_below(reader, 3, INPUT_WINDOW as usize)? as u64 + 1;
        let has_baseline = reader.read_bit()?;
        let before = if has_baseline {
            widen_from(newest, count, reader)?.wrapping_sub(count)
        } else {
            read_number(reader, 8)?
        };
        if before > MAX_TICK {
            return Err(Malformed("an input's number is out of range"));
        }
        Ok(InputHeader { before, count, has_baseline })
    }

    fn write_input(
        &self,
        layout: &StateLayout,
        input: Input<'_>,
        baseline: Option<Input<'_>>,
        writer: &mut BitBuffer,
    ) {
        let last = baseline.map(|last| last.view_time).unwrap_or_default();
        write_view_time(input.view_time, last, writer);
        write_state(layout, input.state, baseline.map(|last| Baseline::still(last.state)), writer);
    }

    fn read_input(
        &self,
        layout: &StateLayout,
        baseline: Option<Input<'_>>,
        reader: &mut BitReader<'_>,
        out: &mut Vec<u64>,
    ) -> Result<(), Malformed> {
        let last = baseline.map(|last| last.view_time).unwrap_or_default();
        out.extend(Input::block_prefix(read_view_time(last, reader)?));
        let baseline = baseline.map(|last| Baseline::still(last.state));
        StateReader::new(reader).read(layout, baseline, out)
    }
}

fn write_view_time(view_time: ViewTime, last: ViewTime, writer: &mut BitBuffer) {
    writer.write_bit(view_time != last);
    if view_time == last {
        return;
    }
    let early = view_time.time.wrapping_sub(last.time).wrapping_sub(TICK_PARTS);
    writer.write_number(zigzag(early as i64), 2);
    let packets = view_time.ack_bits.end.wrapping_sub(last.ack_bits.end);
    writer.write_number(packets, 1);
    let mut flipped = view_time.ack_bits.holes ^ last.ack_bits.shifted_holes(packets);
    while flipped != 0 {
        writer.write_bit(true);
        writer.write_number(flipped.trailing_zeros().into(), 1);
        flipped = flipped >> flipped.trailing_zeros() >> 1;
    }
    writer.write_bit(false);
}

fn read_view_time(last: ViewTime, reader: &mut BitReader<'_>) -> Result<ViewTime, Malformed> {
    if !reader.read_bit()? {
        return Ok(last);
    }
    let early = unzigzag(read_number(reader, 2)?);
    let time = last.time.wrapping_add(TICK_PARTS).wrapping_add_signed(early);
    let packets = read_number(reader, 1)?;
    let (mut holes, mut next) = (last.ack_bits.shifted_holes(packets), 0);
    while reader.read_bit()? {
        next += read_below(reader, 1, 64 - next)? + 1;
        holes ^= 1 << (next - 1);
    }
    Ok(ViewTime { time, ack_bits: AckBits { end: last.ack_bits.end.wrapping_add(packets), holes } })
}
