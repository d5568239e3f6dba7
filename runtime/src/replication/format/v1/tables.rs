//! Table entries: one at a time in sections, and many at once in compressed copies.

use miniz_oxide::{deflate, inflate};
use sendtable_schema::bits::{BitWriter, unzigzag, zigzag};
use sendtable_schema::{Schema, fewest_bits};

use crate::replication::format::{
    BitBuffer, BitReader, Malformed, read_below, read_bytes, read_number,
};

/// A copy ends with the entry that takes its texts and data to this many bytes.
pub(crate) const TABLE_SNAPSHOT_BYTES: usize = 256 << 10;

/// The most bytes that a copy inflates to, and that its texts add up to.
const MAX_TABLE_SNAPSHOT_BYTES: usize = 1 << 20;

/// Ends a text in a copy. UTF-8 never holds it.
const END: u8 = 0xff;

/// One entry as of one tick.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub(crate) struct EntryUpdate {
    pub index: u32,
    /// When it was interned or its data last changed.
    pub tick: u64,
    /// Left out once the client has acked it.
    pub text: Option<String>,
    pub data: Vec<u8>,
}

impl EntryUpdate {
    /// An upper bound on its share of an inflated copy.
    pub fn snapshot_bytes(&self) -> usize {
        self.text.as_ref().map_or(0, String::len) + self.data.len() + 24
    }

    pub fn write(&self, schema: &Schema, table: usize, frame_tick: u64, writer: &mut BitBuffer) {
        writer.write(table as u64, table_bits(schema));
        writer.write(self.index.into(), schema.tables[table].index_bits());
        writer.write_number(frame_tick - self.tick, 0);
        writer.write_bit(self.text.is_some());
        let data = schema.tables[table].data.as_ref().map(|_| (&self.data[..], 2));
        for (bytes, order) in self.text.iter().map(|text| (text.as_bytes(), 5)).chain(data) {
            writer.write_number(bytes.len() as u64, order);
            writer.write_bytes(bytes);
        }
    }

    /// Returns the table's position as well.
    pub fn read(
        schema: &Schema,
        frame_tick: u64,
        reader: &mut BitReader<'_>,
    ) -> Result<(usize, Self), Malformed> {
        let position = reader.read(table_bits(schema))? as usize;
        let table = schema.tables.get(position).ok_or(Malformed("an unknown table"))?;
        let index = reader.read(table.index_bits())? as u32;
        let tick = frame_tick.checked_sub(read_number(reader, 0)?);
        let tick = tick.ok_or(Malformed("an entry is older than the first tick"))?;
        let has_text = reader.read_bit()?;
        let mut counted = |order| {
            let (mut bytes, len) =
                (Vec::new(), read_below(reader, order, MAX_TABLE_SNAPSHOT_BYTES)?);
            read_bytes(reader, len, &mut bytes).map(|()| bytes)
        };
        let text = if has_text { Some(text(counted(5)?)?) } else { None };
        let data = if table.data.is_some() { counted(2)? } else { Vec::new() };
        Ok((position, Self { index, tick, text, data }))
    }
}

fn table_bits(schema: &Schema) -> u8 {
    fewest_bits(schema.tables.len().saturating_sub(1) as u64)
}

fn text(bytes: Vec<u8>) -> Result<String, Malformed> {
    String::from_utf8(bytes).map_err(|_| Malformed("an entry is not UTF-8"))
}

/// Deflates entries, which have their texts and ascend by index.
///
/// ```text
/// count, then for each: index gap, change of tick, data length (varints), data
///        then for each: bytes shared with the text before (a varint), the other bytes, FF
/// ```
pub(crate) fn write_table_snapshot(entries: &[EntryUpdate]) -> Vec<u8> {
    let mut plain = Vec::new();
    let mut writer = BitWriter::new(&mut plain);
    writer.write_varint(entries.len() as u64);
    let (mut next_index, mut tick) = (0, 0);
    for entry in entries {
        writer.write_varint((entry.index - next_index).into());
        writer.write_varint(zigzag(entry.tick.wrapping_sub(tick) as i64));
        writer.write_varint(entry.data.len() as u64);
        writer.write_aligned(&entry.data);
        (next_index, tick) = (entry.index + 1, entry.tick);
    }
    let mut before = &[][..];
    for text in entries.iter().map(|entry| entry.text.as_deref().unwrap_or_default().as_bytes()) {
        let shared = text.iter().zip(before).take_while(|(a, b)| a == b).count();
        writer.write_varint(shared as u64);
        writer.write_aligned(&text[shared..]);
        writer.write(END.into(), 8);
        before = text;
    }
    writer.finish();
    deflate::compress_to_vec(&plain, 9)
}

pub(crate) fn read_table_snapshot(deflated: &[u8]) -> Result<Vec<EntryUpdate>, Malformed> {
    const BROKEN: Malformed = Malformed("a table's copy is corrupt");
    let plain = inflate::decompress_to_vec_with_limit(deflated, MAX_TABLE_SNAPSHOT_BYTES)
        .or(Err(BROKEN))?;
    let mut reader = BitReader::new(&plain);
    let mut entries = Vec::new();
    let (mut next_index, mut tick) = (0_u64, 0_u64);
    for _ in 0..reader.read_varint()? {
        let index =
            u32::try_from(next_index.saturating_add(reader.read_varint()?)).or(Err(BROKEN))?;
        tick = tick.wrapping_add_signed(unzigzag(reader.read_varint()?));
        let len = usize::try_from(reader.read_varint()?).or(Err(BROKEN))?;
        entries.push(EntryUpdate {
            index,
            tick,
            text: None,
            data: reader.read_aligned(len)?.into(),
        });
        next_index = u64::from(index) + 1;
    }
    let (mut bytes, mut total) = (Vec::new(), 0);
    for entry in &mut entries {
        let shared = usize::try_from(reader.read_varint()?).ok();
        bytes.truncate(shared.filter(|&shared| shared <= bytes.len()).ok_or(BROKEN)?);
        while let Some(byte) = Some(reader.read(8)? as u8).filter(|&byte| byte != END) {
            bytes.push(byte);
        }
        total += bytes.len();
        if total > MAX_TABLE_SNAPSHOT_BYTES {
            return Err(BROKEN);
        }
        entry.text = Some(text(bytes.clone())?);
    }
    reader.finish()?;
    Ok(entries)
}
