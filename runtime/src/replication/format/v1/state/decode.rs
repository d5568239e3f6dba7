//! Reads states and deltas, which may be hostile.

use sendtable_schema::bits::unzigzag;
use sendtable_schema::fewest_bits;

use super::model::{expect, gap_order, layout_gap_order, length_bits};
use crate::replication::Malformed;
use crate::replication::format::{Baseline, BitReader, Motion, read_below, read_number};
use crate::replication::state::{
    Cell, CellStyle, MAX_STATE_WORDS, MapLayout, Sequence, SequenceBuilder, SequenceContent,
    SequenceValue, StateLayout, push_sequence,
};

/// Reads blocks onto the end of a vector.
pub(crate) struct StateReader<'a, 'b> {
    pub reader: &'a mut BitReader<'b>,
    /// Gains the bits spent on each of the record's fields. Empty if nobody asks.
    pub field_bits: &'a mut [u64],
}

impl<'a, 'b> StateReader<'a, 'b> {
    pub fn new(reader: &'a mut BitReader<'b>) -> Self {
        Self { reader, field_bits: &mut [] }
    }

    /// Reads what [`write_state`](super::write_state) wrote.
    #[inline]
    pub fn read(
        &mut self,
        layout: &StateLayout,
        baseline: Option<Baseline<'_>>,
        out: &mut Vec<u64>,
    ) -> Result<(), Malformed> {
        match baseline {
            Some(baseline) => self.delta(layout, baseline, out),
            None => self.whole(layout, out),
        }
    }

    fn whole(&mut self, layout: &StateLayout, out: &mut Vec<u64>) -> Result<(), Malformed> {
        if self.reader.read_bit()? {
            return self.delta(layout, Baseline::still(layout.zero()), out);
        }
        for word in &layout.words {
            out.push(self.reader.read(word.used)?);
        }
        if !self.field_bits.is_empty() {
            layout.cells.iter().for_each(|cell| self.charge(cell.field, cell.bits.into()));
        }
        for sequence in &layout.sequences {
            let start = self.reader.position();
            self.sequence(
                sequence,
                SequenceValue::default(),
                SequenceValue::default(),
                Motion::STEADY,
                out,
            )?;
            self.charge(sequence.field, self.reader.position() - start);
        }
        check_size(out.len())
    }

    fn delta(
        &mut self,
        layout: &StateLayout,
        baseline: Baseline<'_>,
        out: &mut Vec<u64>,
    ) -> Result<(), Malformed> {
        let (first, count) = (out.len(), layout.words.len());
        let (old, prior) = (&baseline.state[..count], &baseline.prior[..count]);
        out.extend_from_slice(old);
        if old != prior && self.reader.read_bit()? {
            for ((word, &old), &prior) in layout.words.iter().zip(old).zip(prior) {
                for position in word.cells(word.differing(old, prior)) {
                    let (cell, start) = (layout.cells[position], self.reader.position());
                    let value = self.moving(cell, cell.of(old), cell.of(prior), baseline.motion)?;
                    cell.set(&mut out[first..], value);
                    self.charge(cell.field, self.reader.position() - start);
                }
            }
        }

        let (cells, order) = (layout.cells.len(), layout_gap_order(layout));
        let parts = cells + layout.sequences.len();
        let mut start = self.reader.position();
        let mut changed = self.position(0, parts, order)?;
        while let Some(position) = changed.filter(|&position| position < cells) {
            let cell = layout.cells[position];
            cell.set(&mut out[first..], self.change(cell, cell.get(old))?);
            self.charge(cell.field, self.reader.position() - start);
            start = self.reader.position();
            changed = self.position(position + 1, parts, order)?;
        }
        self.changed_sequences(layout, baseline, changed, start, out)
    }

    /// Reads what [`write_sequences`](super::write_sequences) wrote.
    pub fn sequences(
        &mut self,
        layout: &StateLayout,
        baseline: Baseline<'_>,
        out: &mut Vec<u64>,
    ) -> Result<(), Malformed> {
        let (cells, start) = (layout.cells.len(), self.reader.position());
        let changed =
            self.position(cells, cells + layout.sequences.len(), layout_gap_order(layout))?;
        self.changed_sequences(layout, baseline, changed, start, out)
    }

    /// `changed` is the position of the first, whose bits began at `start`.
    #[inline]
    fn changed_sequences(
        &mut self,
        layout: &StateLayout,
        baseline: Baseline<'_>,
        mut changed: Option<usize>,
        mut start: usize,
        out: &mut Vec<u64>,
    ) -> Result<(), Malformed> {
        let (cells, order) = (layout.cells.len(), layout_gap_order(layout));
        let parts = cells + layout.sequences.len();
        let sequence_values =
            layout.sequence_values(baseline.state).zip(layout.sequence_values(baseline.prior));
        for ((position, sequence), (old, prior)) in
            (cells..).zip(&layout.sequences).zip(sequence_values)
        {
            if changed != Some(position) {
                push_sequence(out, old);
                continue;
            }
            self.sequence(sequence, old, prior, baseline.motion, out)?;
            self.charge(sequence.field, self.reader.position() - start);
            start = self.reader.position();
            changed = self.position(position + 1, parts, order)?;
        }
        check_size(out.len())
    }

    /// The next of a list of ascending positions, which lies in `from..limit`.
    fn position(
        &mut self,
        from: usize,
        limit: usize,
        order: u8,
    ) -> Result<Option<usize>, Malformed> {
        if !self.reader.read_bit()? {
            return Ok(None);
        }
        let skipped =
            if self.reader.read_bit()? { 0 } else { 1 + read_below(self.reader, order, limit)? };
        let position = Some(from + skipped).filter(|&position| position < limit);
        position.map(Some).ok_or(Malformed("a changed position is out of range"))
    }

    fn moving(
        &mut self,
        cell: Cell,
        last: u64,
        prior: u64,
        motion: Motion,
    ) -> Result<u64, Malformed> {
        if cell.style == CellStyle::Label {
            return if self.reader.read_bit()? { self.change(cell, last) } else { Ok(last) };
        }
        let (expected, order) = expect(cell, last, prior, motion);
        Ok(expected.wrapping_add_signed(unzigzag(read_number(self.reader, order)?)))
    }

    fn change(&mut self, cell: Cell, last: u64) -> Result<u64, Malformed> {
        Ok(match cell.style {
            CellStyle::Label if cell.bits == 1 => last ^ 1,
            CellStyle::Number | CellStyle::Linear if self.reader.read_bit()? => {
                let digits = self.reader.read(length_bits(cell))? as u8;
                last.wrapping_add_signed(unzigzag(1 << digits | self.reader.read(digits)?))
            }
            _ => self.reader.read(cell.bits)?,
        })
    }

    fn sequence(
        &mut self,
        sequence: &Sequence,
        old: SequenceValue<'_>,
        prior: SequenceValue<'_>,
        motion: Motion,
        out: &mut Vec<u64>,
    ) -> Result<(), Malformed> {
        if let SequenceContent::Map(map) = &sequence.content {
            // Entries are charged as a whole, to the map's field.
            let mut entries = StateReader::new(self.reader);
            let mut builder = SequenceBuilder::new(out);
            let kept = entries.kept_entries(map, old, prior, motion, builder.out)?;
            let inserted = read_number(entries.reader, 0)?;
            let count = sequence.checked_count(inserted.saturating_add(kept as u64))?;
            for _ in kept..count {
                entries.whole(&map.key, builder.out)?;
                if !map.value.zero().is_empty() {
                    entries.whole(&map.value, builder.out)?;
                }
            }
            map.sort(&mut builder, count)?;
            builder.finish(count);
            return check_size(out.len());
        }
        let mut count = old.count;
        if self.reader.read_bit()? {
            count = sequence.checked_count(self.reader.read(sequence.count_bits())?)?;
        }
        let mut builder = SequenceBuilder::new(out);
        if let SequenceContent::List(item) = &sequence.content {
            // Items are charged as a whole, to the list's field.
            let mut items = StateReader::new(self.reader);
            let (shared, mut priors) = (count.min(old.count), item.items(prior));
            let order = gap_order(shared);
            let mut changed = if shared > 0 { items.position(0, shared, order)? } else { None };
            for (index, old) in item.items(old).take(shared).enumerate() {
                let prior = priors.next().unwrap_or(old);
                if changed == Some(index) {
                    items.delta(item, Baseline { state: old, prior, motion }, builder.out)?;
                    changed = items.position(index + 1, shared, order)?;
                } else {
                    builder.out.extend_from_slice(old);
                }
            }
            (shared..count).try_for_each(|_| items.whole(item, builder.out))?;
        } else {
            self.bytes(old, sequence.byte_len(old.count), sequence.byte_len(count), &mut builder)?;
        }
        builder.finish(count);
        check_size(out.len())
    }

    /// Appends the entries of `old` that are still there, and returns how many they are.
    fn kept_entries(
        &mut self,
        map: &MapLayout,
        old: SequenceValue<'_>,
        prior: SequenceValue<'_>,
        motion: Motion,
        out: &mut Vec<u64>,
    ) -> Result<usize, Malformed> {
        let (order, mut prior_value, mut kept) =
            (gap_order(old.count), map.lookup(prior), old.count);
        let mut changed = self.position(0, old.count, order)?;
        for (index, entry) in map.entries(old).enumerate() {
            if changed != Some(index) {
                out.extend(entry.key.iter().chain(entry.value));
                continue;
            }
            if self.reader.read_bit()? {
                let prior = prior_value(entry.key).unwrap_or(entry.value);
                out.extend_from_slice(entry.key);
                self.delta(&map.value, Baseline { state: entry.value, prior, motion }, out)?;
            } else {
                kept -= 1;
            }
            changed = self.position(index + 1, old.count, order)?;
        }
        Ok(kept)
    }

    fn bytes(
        &mut self,
        old: SequenceValue<'_>,
        old_len: usize,
        new_len: usize,
        builder: &mut SequenceBuilder<'_>,
    ) -> Result<(), Malformed> {
        let shared = new_len.min(old_len);
        let head = self.at_most(shared)?;
        let tail = self.at_most(shared - head)?;
        (0..head).for_each(|at| builder.push_byte(old.byte(at)));
        for _ in head..new_len - tail {
            builder.push_byte(self.reader.read(8)? as u8);
        }
        (old_len - tail..old_len).for_each(|at| builder.push_byte(old.byte(at)));
        Ok(())
    }

    fn at_most(&mut self, most: usize) -> Result<usize, Malformed> {
        let value = self.reader.read(fewest_bits(most as u64))? as usize;
        if value > most { Err(Malformed("a string shares more than it has")) } else { Ok(value) }
    }

    #[inline]
    fn charge(&mut self, field: u32, bits: usize) {
        if let Some(total) = self.field_bits.get_mut(field as usize) {
            *total += bits as u64;
        }
    }
}

fn check_size(words: usize) -> Result<(), Malformed> {
    if words > MAX_STATE_WORDS { Err(Malformed::STATE_TOO_LARGE) } else { Ok(()) }
}
