//! Control messages: a type byte, then varints and bytes.

use sendtable_schema::bits::BitWriter;

use super::{V1, read_table_snapshot, write_table_snapshot};
use crate::replication::format::{
    BitReader, ControlMessage, ControlSyntax, DisplayMode, EntryUpdate, LevelStart,
    MAX_LEVEL_NAME_BYTES, MAX_TICK,
};
use crate::replication::{Malformed, WireTable};

impl ControlSyntax for V1 {
    fn write(&self, message: ControlMessage<'_>) -> Vec<u8> {
        let (kind, numbers, rest): (u8, &[u64], &[u8]) = match message {
            ControlMessage::Level(LevelStart { number, tick, tick_rate, name }) => {
                (0, &[number, tick, tick_rate.into()], name.as_bytes())
            }
            ControlMessage::TableSnapshot { table, compressed } => {
                (1, &[table.0.into()], compressed)
            }
            ControlMessage::Loaded => (2, &[], &[]),
            ControlMessage::ReliableUpdate(frame) => (3, &[], frame),
            ControlMessage::Synced => (4, &[], &[]),
            ControlMessage::Ready { level, .. } => (5, &[level], &[]),
            _ => unreachable!("format 1 has no such message"),
        };
        write_message(kind, numbers, rest)
    }

    fn read<'a>(&self, bytes: &'a [u8]) -> Result<ControlMessage<'a>, Malformed> {
        let mut reader = BitReader::new(bytes);
        let rest = |reader: &mut BitReader<'a>| reader.read_aligned(reader.remaining() / 8);
        let message = match reader.read(8)? {
            0 => {
                let (number, tick) = (reader.read_varint()?, reader.read_varint()?);
                let tick_rate = u32::try_from(reader.read_varint()?).unwrap_or(0);
                let name = str::from_utf8(rest(&mut reader)?).ok();
                let name = name.filter(|name| name.len() <= MAX_LEVEL_NAME_BYTES);
                let name = name.ok_or(Malformed("a level's name is too long or not UTF-8"))?;
                if tick > MAX_TICK || tick_rate == 0 {
                    return Err(Malformed("a level's tick or tick rate is out of range"));
                }
                ControlMessage::Level(LevelStart { number, tick, tick_rate, name })
            }
            1 => {
                let table = WireTable(u32::try_from(reader.read_varint()?).unwrap_or(u32::MAX));
                ControlMessage::TableSnapshot { table, compressed: rest(&mut reader)? }
            }
            2 => ControlMessage::Loaded,
            3 => ControlMessage::ReliableUpdate(rest(&mut reader)?),
            4 => ControlMessage::Synced,
            5 => ControlMessage::Ready {
                level: reader.read_varint()?,
                display: DisplayMode::default(),
            },
            _ => return Err(Malformed("an unknown replication message")),
        };
        reader.finish()?;
        Ok(message)
    }

    fn write_table_snapshot(&self, entries: &[EntryUpdate]) -> Vec<u8> {
        write_table_snapshot(entries)
    }

    fn read_table_snapshot(&self, compressed: &[u8]) -> Result<Vec<EntryUpdate>, Malformed> {
        read_table_snapshot(compressed)
    }
}

pub(crate) fn write_message(kind: u8, numbers: &[u64], rest: &[u8]) -> Vec<u8> {
    let mut bytes = vec![kind];
    let mut writer = BitWriter::new(&mut bytes);
    numbers.iter().for_each(|&number| writer.write_varint(number));
    writer.write_aligned(rest);
    bytes
}
