//! Table snapshots: many entries of one table, compressed together.

use miniz_oxide::{deflate, inflate};
use sendtable_schema::bits::{BitReader, BitWriter, unzigzag, zigzag};

use crate::replication::Malformed;
use crate::replication::format::EntryUpdate;

/// The most bytes that a table snapshot inflates to, and that its texts add up to.
const MAX_TABLE_SNAPSHOT_BYTES: usize = 1 << 20;

/// Ends a text. UTF-8 never holds it.
const END: u8 = 0xff;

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
    const BROKEN: Malformed = Malformed("a table snapshot is corrupt");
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
        entry.text = Some(String::from_utf8(bytes.clone()).or(Err(Malformed::ENTRY_NOT_UTF8))?);
    }
    reader.finish()?;
    Ok(entries)
}
