//! The stamp that follows a message which has a `timing`: two varints, and a byte for their length.

use sendtable_schema::Timing;
use sendtable_schema::bits::{BitReader, put_varint};

use crate::replication::format::MessageStamp;

impl MessageStamp {
    /// The most bytes that a stamp adds to a message.
    pub const MAX_BYTES: usize = 20;

    pub fn append_to(self, message: &mut Vec<u8>) {
        let start = message.len();
        let is_display = u64::from(self.timing == Timing::Display);
        put_varint(self.tick << 1 | is_display, |byte| message.push(byte));
        put_varint(self.serial.map_or(0, |serial| serial + 1), |byte| message.push(byte));
        message.push((message.len() - start) as u8);
    }

    /// Takes the stamp off the end of a message.
    pub fn split(stamped: &[u8]) -> Option<(&[u8], Self)> {
        let (&len, rest) = stamped.split_last()?;
        let (message, stamp) = rest.split_at(rest.len().checked_sub(len.into())?);
        let mut reader = BitReader::new(stamp);
        let (first, serial) = (reader.read_varint().ok()?, reader.read_varint().ok()?);
        reader.finish().ok()?;
        let timing = if first & 1 == 1 { Timing::Display } else { Timing::State };
        Some((message, Self { timing, tick: first >> 1, serial: serial.checked_sub(1) }))
    }
}
