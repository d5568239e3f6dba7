//! A frame: one tick's changes as a bit string. docs/wire/demo.md gives the format.
//!
//! ```text
//! frame = (operation, its operands)*, End, zero bits to the end of the byte
//! ```

mod read;
mod write;

pub(crate) use read::{ChangeReader, Cost};
pub(crate) use write::ChangeWriter;

/// Written as a number of order 0, so the most frequent come first.
#[derive(Clone, Copy, Debug)]
enum Operation {
    Delta,
    End,
    Message,
    Spawn,
    Despawn,
    Hide,
    Entry,
    TableSnapshot,
    Level,
    Loaded,
    Synced,
    Blending,
    Exposure,
}

impl Operation {
    const ALL: [Self; 13] = [
        Self::Delta,
        Self::End,
        Self::Message,
        Self::Spawn,
        Self::Despawn,
        Self::Hide,
        Self::Entry,
        Self::TableSnapshot,
        Self::Level,
        Self::Loaded,
        Self::Synced,
        Self::Blending,
        Self::Exposure,
    ];
}

/// The order of the gap from one slot to the next.
const SLOT_ORDER: u8 = 1;

/// The order of a length in bytes.
const LENGTH_ORDER: u8 = 4;

/// The order of a table's or a kind's position, and of a level's or a group's number.
const POSITION_ORDER: u8 = 2;

/// The order of an entry's index, and of the slot of a family's root.
const INDEX_ORDER: u8 = 6;
