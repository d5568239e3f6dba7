//! Converts between the message codec's bytes and blocks.
//!
//! Only lengths and variants are checked. Whoever decodes the bytes checks the values.

use sendtable_schema::bits::{BitReader, BitWriter, mask, unzigzag, zigzag};

use super::layout::{FlattenStep, Sequence, SequenceContent};
use super::{MAX_STATE_WORDS, SequenceBuilder, SequenceValue, SequenceValues, StateLayout};
use crate::replication::Malformed;

impl StateLayout {
    /// Replaces `out` with the block for a record's encoded fields.
    pub fn flatten(&self, bytes: &[u8], out: &mut Vec<u64>) -> Result<(), Malformed> {
        let mut reader = BitReader::new(bytes);
        out.clear();
        self.flatten_block(&mut reader, out)?;
        Ok(reader.finish()?)
    }

    /// Replaces `out` with the encoded fields of a block.
    pub fn unflatten(&self, block: &[u64], out: &mut Vec<u8>) {
        out.clear();
        let mut writer = BitWriter::new(out);
        self.unflatten_block(block, &mut writer);
        writer.finish();
    }

    fn flatten_block(
        &self,
        reader: &mut BitReader<'_>,
        out: &mut Vec<u64>,
    ) -> Result<(), Malformed> {
        let (start, mut sequences) = (out.len(), 0);
        out.resize(start + self.words.len(), 0);
        self.flatten_steps(&self.steps, reader, out, start, &mut sequences)?;
        out.resize(out.len() + self.sequences.len() - sequences, 0);
        if out.len() > MAX_STATE_WORDS { Err(Malformed::STATE_TOO_LARGE) } else { Ok(()) }
    }

    /// The block begins at `start` in `out`, and holds its first `sequences` so far.
    fn flatten_steps(
        &self,
        steps: &[FlattenStep],
        reader: &mut BitReader<'_>,
        out: &mut Vec<u64>,
        start: usize,
        sequences: &mut usize,
    ) -> Result<(), Malformed> {
        for step in steps {
            match step {
                FlattenStep::Copy(cell) => {
                    out[start + cell.word as usize] |= reader.read(cell.bits)? << cell.shift;
                }
                FlattenStep::Varint { cell, zigzag } => {
                    let code = reader.read_varint()?;
                    cell.set(&mut out[start..], if *zigzag { unzigzag(code) as u64 } else { code });
                }
                FlattenStep::Choice { tag, arms } => {
                    let index = reader.read(tag.bits)?;
                    let arm = arms.get(index as usize).ok_or(Malformed("an unknown variant"))?;
                    tag.set(&mut out[start..], index);
                    if !arm.is_empty() {
                        self.flatten_steps(arm, reader, out, start, sequences)?;
                    }
                }
                &FlattenStep::Sequence(index) => {
                    // The sequences of absent variants stay empty.
                    out.resize(out.len() + index - *sequences, 0);
                    *sequences = index + 1;
                    self.sequences[index].flatten(reader, SequenceBuilder::new(out))?;
                }
            }
        }
        Ok(())
    }

    fn unflatten_block(&self, block: &[u64], writer: &mut BitWriter<'_>) {
        self.unflatten_steps(
            &self.steps,
            block,
            &mut self.sequence_values(block).enumerate(),
            writer,
        );
    }

    fn unflatten_steps(
        &self,
        steps: &[FlattenStep],
        block: &[u64],
        sequence_values: &mut std::iter::Enumerate<SequenceValues<'_>>,
        writer: &mut BitWriter<'_>,
    ) {
        for step in steps {
            match step {
                FlattenStep::Copy(cell) => writer.write(cell.get(block), cell.bits),
                FlattenStep::Varint { cell, zigzag: false } => writer.write_varint(cell.get(block)),
                FlattenStep::Varint { cell, .. } => {
                    writer.write_varint(zigzag(cell.get(block) as i64))
                }
                FlattenStep::Choice { tag, arms } => {
                    writer.write(tag.get(block), tag.bits);
                    if let Some(arm) = arms.get(tag.get(block) as usize) {
                        self.unflatten_steps(arm, block, sequence_values, writer);
                    }
                }
                &FlattenStep::Sequence(index) => {
                    if let Some((_, value)) =
                        sequence_values.find(|(position, _)| *position == index)
                    {
                        self.sequences[index].unflatten(value, writer);
                    }
                }
            }
        }
    }
}

impl Sequence {
    fn flatten(
        &self,
        reader: &mut BitReader<'_>,
        mut builder: SequenceBuilder<'_>,
    ) -> Result<(), Malformed> {
        let count = self.checked_count(match self.content {
            SequenceContent::Bits { varint_prefix: true } => reader.read_varint()?,
            SequenceContent::CString => {
                while let byte @ 1.. = reader.read(8)? as u8 {
                    builder.push_byte(byte);
                }
                builder.bytes as u64
            }
            _ => reader.read(self.count_bits())?,
        })?;
        match &self.content {
            SequenceContent::CString => {}
            SequenceContent::Bytes => {
                reader.read_aligned(count)?.iter().for_each(|&b| builder.push_byte(b))
            }
            SequenceContent::Bits { .. } => {
                for done in (0..count).step_by(8) {
                    builder.push_byte(reader.read((count - done).min(8) as u8)? as u8);
                }
            }
            SequenceContent::List(item) => {
                (0..count).try_for_each(|_| item.flatten_block(reader, builder.out))?
            }
            SequenceContent::Map(map) => {
                for _ in 0..count {
                    map.key.flatten_block(reader, builder.out)?;
                    map.value.flatten_block(reader, builder.out)?;
                }
                map.sort(&mut builder, count)?;
            }
        }
        builder.finish(count);
        Ok(())
    }

    fn unflatten(&self, value: SequenceValue<'_>, writer: &mut BitWriter<'_>) {
        match self.content {
            SequenceContent::CString => {}
            SequenceContent::Bits { varint_prefix: true } => {
                writer.write_varint(value.count as u64)
            }
            _ => writer.write(value.count as u64, self.count_bits()),
        }
        match &self.content {
            SequenceContent::Bytes => {
                writer.write_aligned(&[]);
                write_body(value.body, value.count * 8, writer);
            }
            SequenceContent::CString => {
                write_body(value.body, value.count * 8, writer);
                writer.write(0, 8);
            }
            SequenceContent::Bits { .. } => write_body(value.body, value.count, writer),
            SequenceContent::List(item) => {
                item.items(value).for_each(|each| item.unflatten_block(each, writer))
            }
            SequenceContent::Map(map) => {
                for entry in map.entries(value) {
                    map.key.unflatten_block(entry.key, writer);
                    map.value.unflatten_block(entry.value, writer);
                }
            }
        }
    }
}

fn write_body(body: &[u64], bits: usize, writer: &mut BitWriter<'_>) {
    for (word, done) in body.iter().zip((0..bits).step_by(64)) {
        let part = (bits - done).min(64) as u8;
        writer.write(word & mask(part), part);
    }
}
