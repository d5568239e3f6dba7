//! Input frames.
//!
//! ```text
//! count - 1
//! 1, the low bits of the last one's number | 0, the number before the first
//! each input, as in format 1
//! ```

use sendtable_schema::bits::{fewest_bits, mask};

use super::{V2, widen_from};
use crate::replication::Malformed;
use crate::replication::format::{
    BitBuffer, BitReader, INPUT_WINDOW, Input, InputHeader, InputSyntax, MAX_TICK, V1, read_below,
    read_number,
};
use crate::replication::state::StateLayout;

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
        V1.write_input(layout, input, baseline, writer);
    }

    fn read_input(
        &self,
        layout: &StateLayout,
        baseline: Option<Input<'_>>,
        reader: &mut BitReader<'_>,
        out: &mut Vec<u64>,
    ) -> Result<(), Malformed> {
        V1.read_input(layout, baseline, reader, out)
    }
}
