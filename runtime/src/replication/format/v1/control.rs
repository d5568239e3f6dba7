//! The messages on replication's reliable lane: a type byte, then varints and bytes.

use sendtable_schema::bits::BitWriter;

use crate::replication::format::{BitReader, MAX_TICK, Malformed};

/// The most bytes in a level's name.
pub(crate) const MAX_LEVEL_NAME_BYTES: usize = 255;

/// Begins an epoch of entities and tables.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct LevelStart<'a> {
    pub number: u64,
    /// The tick at which this client was told. Sections from before it belong to older levels.
    pub tick: u64,
    pub tick_rate: u32,
    pub name: &'a str,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum ControlMessage<'a> {
    Level(LevelStart<'a>),
    /// Compressed entries of one table.
    Entries {
        table: u64,
        deflated: &'a [u8],
    },
    /// The level's first copy of the tables is complete.
    Loaded,
    /// A section with one record that no packet could hold.
    ReliableUpdate(&'a [u8]),
    /// The client has acked every entity that it could see when it became ready.
    Synced,
    /// From the client: it wants the entities of this level.
    Ready {
        level: u64,
    },
}

impl<'a> ControlMessage<'a> {
    pub fn to_bytes(self) -> Vec<u8> {
        let (kind, numbers, rest): (u8, &[u64], &[u8]) = match self {
            Self::Level(LevelStart { number, tick, tick_rate, name }) => {
                (0, &[number, tick, tick_rate.into()], name.as_bytes())
            }
            Self::Entries { table, deflated } => (1, &[table], deflated),
            Self::Loaded => (2, &[], &[]),
            Self::ReliableUpdate(frame) => (3, &[], frame),
            Self::Synced => (4, &[], &[]),
            Self::Ready { level } => (5, &[level], &[]),
        };
        let mut bytes = vec![kind];
        let mut writer = BitWriter::new(&mut bytes);
        numbers.iter().for_each(|&number| writer.write_varint(number));
        writer.write_aligned(rest);
        bytes
    }

    pub fn parse(bytes: &'a [u8]) -> Result<Self, Malformed> {
        let mut reader = BitReader::new(bytes);
        let rest = |reader: &mut BitReader<'a>| reader.read_aligned(reader.remaining() / 8);
        let control = match reader.read(8)? {
            0 => {
                let (number, tick) = (reader.read_varint()?, reader.read_varint()?);
                let tick_rate = u32::try_from(reader.read_varint()?).unwrap_or(0);
                let name = str::from_utf8(rest(&mut reader)?).ok();
                let name = name.filter(|name| name.len() <= MAX_LEVEL_NAME_BYTES);
                let name = name.ok_or(Malformed("a level's name is too long or not UTF-8"))?;
                if tick > MAX_TICK || tick_rate == 0 {
                    return Err(Malformed("a level's tick or tick rate is out of range"));
                }
                Self::Level(LevelStart { number, tick, tick_rate, name })
            }
            1 => Self::Entries { table: reader.read_varint()?, deflated: rest(&mut reader)? },
            2 => Self::Loaded,
            3 => Self::ReliableUpdate(rest(&mut reader)?),
            4 => Self::Synced,
            5 => Self::Ready { level: reader.read_varint()? },
            _ => return Err(Malformed("an unknown replication message")),
        };
        reader.finish()?;
        Ok(control)
    }
}
