//! Where the keyframes are. A finished demo ends with this list, and any other can do without it.

use std::io::{Read, Seek};

use super::DemoError;
use super::record::{FRAMING_BYTES, Head, RecordReader, RecordType, from_le_slice, write_record};
use crate::replication::MAX_TICK;

/// The end record, whose body is the offset of the index.
const END_BYTES: u64 = FRAMING_BYTES + 8;

/// Bounds the index at 16 MiB. At one keyframe in five seconds, that is sixty days.
const MAX_KEYFRAMES: usize = 1 << 20;

#[derive(Clone, Copy, Debug)]
pub(super) struct Keyframe {
    pub tick: u64,
    pub offset: u64,
}

#[derive(Debug, Default)]
pub(super) struct Index {
    /// Ascending by tick.
    pub keyframes: Vec<Keyframe>,
    pub last_tick: u64,
    pub is_rebuilt: bool,
}

impl Index {
    pub fn push(&mut self, keyframe: Keyframe) {
        if self.keyframes.len() < MAX_KEYFRAMES {
            self.keyframes.push(keyframe);
        }
    }

    /// The last keyframe of `tick` or earlier.
    pub fn before(&self, tick: u64) -> Option<Keyframe> {
        let count = self.keyframes.partition_point(|keyframe| keyframe.tick <= tick);
        self.keyframes[..count].last().copied()
    }

    /// Appends the index, which will lie at `offset` in the file, and the end record.
    pub fn write(&self, offset: u64, out: &mut Vec<u8>) {
        let numbers = self.keyframes.iter().flat_map(|keyframe| [keyframe.tick, keyframe.offset]);
        let body: Vec<u8> = numbers.flat_map(u64::to_le_bytes).collect();
        write_record(RecordType::INDEX, self.last_tick, &body, out);
        write_record(RecordType::END, self.last_tick, &offset.to_le_bytes(), out);
    }

    /// Reads the index, or else rebuilds it from the heads of the records after `header`.
    pub fn load(
        records: &mut RecordReader<impl Read + Seek>,
        header: Head,
    ) -> Result<Self, DemoError> {
        match Self::read(records, header) {
            Ok(Some(index)) => Ok(index),
            Err(error @ DemoError::Io(_)) => Err(error),
            _ => Self::rebuild(records, header),
        }
    }

    fn read(
        records: &mut RecordReader<impl Read + Seek>,
        header: Head,
    ) -> Result<Option<Self>, DemoError> {
        let (end, mut body) = (records.head(records.len.saturating_sub(END_BYTES))?, Vec::new());
        if end.kind != RecordType::END || end.end() != records.len {
            return Ok(None);
        }
        records.body(end, &mut body)?;
        let head = records.head(from_le_slice(&body))?;
        if head.kind != RecordType::INDEX || !(header.tick..=MAX_TICK).contains(&head.tick) {
            return Ok(None);
        }
        records.body(head, &mut body)?;
        let mut index = Self { last_tick: head.tick, ..Self::default() };
        for pair in body.chunks_exact(16) {
            index.push(Keyframe {
                tick: from_le_slice(&pair[..8]),
                offset: from_le_slice(&pair[8..]),
            });
        }
        let ticks = index.keyframes.iter().map(|keyframe| keyframe.tick);
        let is_sorted = [header.tick].into_iter().chain(ticks).chain([head.tick]).is_sorted();
        Ok(is_sorted.then_some(index))
    }

    fn rebuild(
        records: &mut RecordReader<impl Read + Seek>,
        header: Head,
    ) -> Result<Self, DemoError> {
        let mut index = Self { last_tick: header.tick, is_rebuilt: true, ..Self::default() };
        let mut offset = header.end();
        loop {
            let head = match records.head(offset) {
                Ok(head) if (index.last_tick..=MAX_TICK).contains(&head.tick) => head,
                Err(error @ DemoError::Io(_)) => return Err(error),
                // Whoever plays this far will hear what is wrong.
                _ => return Ok(index),
            };
            if head.kind == RecordType::KEYFRAME {
                index.push(Keyframe { tick: head.tick, offset });
            }
            (index.last_tick, offset) = (head.tick, head.end());
        }
    }
}
