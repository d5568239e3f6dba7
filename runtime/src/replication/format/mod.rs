//! The formats of replication, which docs/wire/state.md specifies.

mod bits;
mod v1;

pub(crate) use super::view_time::{AckBits, TICK_PARTS, ViewTime};
pub(crate) use bits::{
    BitBuffer, BitReader, Malformed, bit_length, read_below, read_bytes, read_number,
};
pub(crate) use v1::control::{ControlMessage, LevelStart, MAX_LEVEL_NAME_BYTES};
pub(crate) use v1::snapshot::{FrameHeader, Pace, RecordCoder, RecordKind};
pub(crate) use v1::state::{Baseline, DeltaDecoder, Motion};
pub(crate) use v1::tables::{
    EntryUpdate, TABLE_SNAPSHOT_BYTES, read_table_snapshot, write_table_snapshot,
};

/// The greatest tick, which a thousand ticks a second reach in 278 years.
pub(crate) const MAX_TICK: u64 = (1 << 43) - 1;

/// The most ticks for which a server keeps a state that has been replaced.
pub(crate) const MAX_HISTORY_TICKS: u32 = 240;

/// How many inputs a client repeats at most, and so how far back a baseline can lie.
pub(crate) const INPUT_WINDOW: u64 = 64;

/// The number nearest to `near` that has these low 16 bits.
pub(crate) fn widen(low: u64, near: u64) -> u64 {
    let offset = (low as u16).wrapping_sub(near as u16) as i16;
    near.checked_add_signed(offset.into()).unwrap_or(low)
}
