//! The syntax of replicated state on the wire, which docs/wire/state.md specifies.
//!
//! The server and the client decide what to say, in the values of [`types`]. A packet format turns
//! those into bits and back, by implementing the traits below in a folder of its own. `v1` is
//! released and never changes.

mod bits;
#[cfg(test)]
mod tests;
mod types;
pub(crate) mod v1;
pub(crate) mod v2;

use sendtable_schema::Schema;

pub(crate) use self::bits::{BitBuffer, BitReader, read_below, read_bytes, read_number};
pub(crate) use self::types::{
    Baseline, BaselineRef, ControlMessage, Departure, DisplayMode, EntityNotes, EntryUpdate,
    FrameHeader, Input, InputHeader, LevelStart, MessageStamp, Motion, Pace, RecordHead,
    References,
};
pub(crate) use self::v1::V1;
pub(crate) use self::v2::V2;
use super::state::StateLayout;
use super::{EntitySlot, Malformed, WireTable};
use crate::connection::PacketFormat;

/// The greatest tick, which a thousand ticks a second reach in 278 years.
pub(crate) const MAX_TICK: u64 = (1 << 43) - 1;

/// The most ticks for which a server keeps a state that has been replaced.
pub(crate) const MAX_HISTORY_TICKS: u32 = 240;

/// How many inputs a client repeats at most, and so how far back a baseline can lie.
pub(crate) const INPUT_WINDOW: u64 = 64;

/// The most bytes in a level's name.
pub(crate) const MAX_LEVEL_NAME_BYTES: usize = 255;

/// A table snapshot ends with the entry that takes its texts and data to this many bytes.
pub(crate) const TABLE_SNAPSHOT_BYTES: usize = 256 << 10;

/// Snapshot frames, from server to client: a header, table entries, entity records and a trailer.
///
/// A server spends most of its time here, so it is compiled once for each format. It writes entries
/// and records in any order, to two buffers that [`Self::finish_frame`] joins.
pub(crate) trait SnapshotSyntax {
    /// What a record's head is coded against: the records before it in its frame.
    type RecordContext: Copy;

    const FORMAT: PacketFormat;
    /// No head of a delta takes more.
    const MAX_DELTA_HEAD_BITS: usize;

    /// [`Self::finish_frame`] adds no more than this to the two buffers.
    const MAX_TRAILER_BITS: usize;

    fn write_header(header: FrameHeader, front: &mut BitBuffer);
    /// In format 1, `near_tick` is the newest that the client has heard of. From format 2 on, it is
    /// that of the last frame before this one that the client has taken, or zero.
    fn read_header(
        schema: &Schema,
        near_tick: u64,
        reader: &mut BitReader<'_>,
    ) -> Result<FrameHeader, Malformed>;

    fn write_entry(
        schema: &Schema,
        table: WireTable,
        entry: &EntryUpdate,
        frame_tick: u64,
        front: &mut BitBuffer,
    );

    /// `None` after the last entry.
    fn read_entry(
        schema: &Schema,
        frame_tick: u64,
        reader: &mut BitReader<'_>,
    ) -> Result<Option<(WireTable, EntryUpdate)>, Malformed>;

    /// The context of a frame's first record.
    fn record_context(schema: &Schema, frame_tick: u64) -> Self::RecordContext;

    /// The shorter head for a delta whose references the client would also find by itself.
    fn implied_head(context: &Self::RecordContext, baseline: BaselineRef) -> RecordHead;
    fn write_record_head(
        context: &mut Self::RecordContext,
        slot: EntitySlot,
        head: RecordHead,
        records: &mut BitBuffer,
    );

    /// `None` after the last record.
    fn read_record_head(
        context: &mut Self::RecordContext,
        reader: &mut BitReader<'_>,
    ) -> Result<Option<(EntitySlot, RecordHead)>, Malformed>;

    /// Writes a record's body with the plain coder, whole if there is no baseline. The bits depend
    /// on nothing else, so the server encodes them once for all peers that have that baseline.
    fn write_state(
        layout: &StateLayout,
        state: &[u64],
        baseline: Option<Baseline<'_>>,
        writer: &mut BitBuffer,
    );

    /// Appends the state to `out`.
    fn read_state(
        layout: &StateLayout,
        baseline: Option<Baseline<'_>>,
        reader: &mut BitReader<'_>,
        out: &mut Vec<u64>,
    ) -> Result<(), Malformed>;

    /// Ends `records`, and makes `front` the whole frame. `owned_are_current` says that the client
    /// now has the newest state of all that it owns.
    fn finish_frame(
        schema: &Schema,
        owned_are_current: bool,
        records: &mut BitBuffer,
        front: &mut BitBuffer,
    );

    /// Reads what follows the last record, and returns `owned_are_current`.
    fn read_trailer(schema: &Schema, reader: BitReader<'_>) -> Result<bool, Malformed>;
}

/// Input frames, from client to server: a header, then each input against the one before.
pub(crate) trait InputSyntax {
    fn write_header(&self, header: InputHeader, writer: &mut BitBuffer);

    /// `newest` is the number of the last input that has arrived. From format 2 on, a frame that a
    /// later one has overtaken cannot be read.
    fn read_header(
        &self,
        newest: u64,
        reader: &mut BitReader<'_>,
    ) -> Result<InputHeader, Malformed>;

    fn write_input(
        &self,
        layout: &StateLayout,
        input: Input<'_>,
        baseline: Option<Input<'_>>,
        writer: &mut BitBuffer,
    );

    /// Appends the input to `out`, as [`Input::from_block`] reads it.
    fn read_input(
        &self,
        layout: &StateLayout,
        baseline: Option<Input<'_>>,
        reader: &mut BitReader<'_>,
        out: &mut Vec<u64>,
    ) -> Result<(), Malformed>;
}

/// The messages on replication's internal channels.
pub(crate) trait ControlSyntax {
    fn write(&self, message: ControlMessage<'_>) -> Vec<u8>;

    fn read<'a>(&self, bytes: &'a [u8]) -> Result<ControlMessage<'a>, Malformed>;

    /// Compresses entries, which have their texts and ascend by index.
    fn write_table_snapshot(&self, entries: &[EntryUpdate]) -> Vec<u8>;

    fn read_table_snapshot(&self, compressed: &[u8]) -> Result<Vec<EntryUpdate>, Malformed>;
}

impl PacketFormat {
    /// Whether it has the records, control messages and stamps that are marked "from format 2 on".
    pub(crate) fn has_timeline(self) -> bool {
        self >= Self::V2
    }

    pub(super) fn inputs(self) -> &'static dyn InputSyntax {
        match self {
            Self::V1 => &V1,
            Self::V2 => &V2,
        }
    }

    pub(super) fn control(self) -> &'static dyn ControlSyntax {
        match self {
            Self::V1 => &V1,
            Self::V2 => &V2,
        }
    }
}

/// The number nearest to `near` that has these low 16 bits.
pub(crate) fn widen(low: u64, near: u64) -> u64 {
    let offset = (low as u16).wrapping_sub(near as u16) as i16;
    near.checked_add_signed(offset.into()).unwrap_or(low)
}
