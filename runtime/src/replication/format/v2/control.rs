//! Control messages: those of format 1, a longer `Ready`, and four more.

use super::V2;
use crate::replication::Malformed;
use crate::replication::format::v1::write_message;
use crate::replication::format::{
    BitReader, ControlMessage, ControlSyntax, DisplayMode, EntryUpdate, V1,
};

impl ControlSyntax for V2 {
    fn write(&self, message: ControlMessage<'_>) -> Vec<u8> {
        match message {
            ControlMessage::Level(_)
            | ControlMessage::TableSnapshot { .. }
            | ControlMessage::Loaded
            | ControlMessage::ReliableUpdate(_)
            | ControlMessage::Synced => V1.write(message),
            ControlMessage::Ready { level, display } => {
                let flags = u64::from(display.follows_ticks) | u64::from(display.extrapolates) << 1;
                write_message(5, &[level, flags], &[])
            }
            ControlMessage::StampedIds(ids) => write_message(6, &[], ids),
            ControlMessage::FirstInput { level, number } => write_message(7, &[level, number], &[]),
            ControlMessage::SpawnGuessed { input } => write_message(8, &[input], &[]),
            ControlMessage::SpawnsSettled { input } => write_message(9, &[input], &[]),
        }
    }

    fn read<'a>(&self, bytes: &'a [u8]) -> Result<ControlMessage<'a>, Malformed> {
        let mut reader = BitReader::new(bytes);
        let message = match reader.read(8)? {
            5 => {
                let (level, flags) = (reader.read_varint()?, reader.read_varint()?);
                let [follows_ticks, extrapolates] = [1, 2].map(|flag| flags & flag != 0);
                ControlMessage::Ready {
                    level,
                    display: DisplayMode { follows_ticks, extrapolates },
                }
            }
            6 => ControlMessage::StampedIds(reader.read_aligned(reader.remaining() / 8)?),
            7 => ControlMessage::FirstInput {
                level: reader.read_varint()?,
                number: reader.read_varint()?,
            },
            8 => ControlMessage::SpawnGuessed { input: reader.read_varint()? },
            9 => ControlMessage::SpawnsSettled { input: reader.read_varint()? },
            _ => return V1.read(bytes),
        };
        reader.finish()?;
        Ok(message)
    }

    fn write_table_snapshot(&self, entries: &[EntryUpdate]) -> Vec<u8> {
        V1.write_table_snapshot(entries)
    }

    fn read_table_snapshot(&self, compressed: &[u8]) -> Result<Vec<EntryUpdate>, Malformed> {
        V1.read_table_snapshot(compressed)
    }
}
