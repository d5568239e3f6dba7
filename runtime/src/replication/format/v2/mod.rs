//! Packet format 2, which two peers of this release speak.
//!
//! It has its own headers, record heads and stamps, and more control messages. For the rest it
//! calls format 1: table entries and snapshots, the plain coder, and each input.

mod control;
mod input;
mod notes;
mod records;
mod snapshot;
mod stamp;
pub(crate) mod trained;

use sendtable_schema::bits::{BitReader, fewest_bits, mask};

use crate::replication::Malformed;

/// The syntax of packet format 2.
pub(crate) struct V2;

/// Reads the low bits of a number that lies from `base` to `reach` above that.
fn widen_from(base: u64, reach: u64, reader: &mut BitReader<'_>) -> Result<u64, Malformed> {
    let bits = fewest_bits(reach);
    Ok(base.saturating_add(reader.read(bits)?.wrapping_sub(base) & mask(bits)))
}
