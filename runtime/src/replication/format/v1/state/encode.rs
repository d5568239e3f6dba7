//! Writes states and deltas.

use sendtable_schema::bits::{mask, zigzag};
use sendtable_schema::fewest_bits;

use super::model::{expect, gap_order, layout_gap_order, length_bits};
use crate::replication::format::{Baseline, BitBuffer, Motion};
use crate::replication::state::{
    Cell, CellStyle, MapLayout, Pairing, Sequence, SequenceContent, SequenceValue, StateLayout,
};

/// Writes ascending positions, each as `1 1` if it follows the last directly and otherwise as
/// `1 0` and its gap. A zero bit ends them.
struct Positions {
    next: usize,
    order: u8,
}

impl Positions {
    #[inline]
    fn write(&mut self, position: usize, writer: &mut BitBuffer) {
        match (position - self.next).checked_sub(1) {
            None => writer.write(0b11, 2),
            Some(skipped) => {
                writer.write(0b01, 2);
                writer.write_number(skipped as u64, self.order);
            }
        }
        self.next = position + 1;
    }
}

/// Writes a state against a baseline, or else whole.
#[inline]
pub(crate) fn write_state(
    layout: &StateLayout,
    state: &[u64],
    baseline: Option<Baseline<'_>>,
    writer: &mut BitBuffer,
) {
    match baseline {
        Some(baseline) => write_delta(layout, state, baseline, writer),
        None => write_whole(layout, state, writer),
    }
}

/// Writes a state that needs no other: its cells as they are, or those that are not zero.
fn write_whole(layout: &StateLayout, state: &[u64], writer: &mut BitBuffer) {
    let filled = layout.words.iter().zip(state).map(|(word, &value)| word.differing(value, 0));
    let sparse = 2 * filled.map(u64::count_ones).sum::<u32>() < layout.cells.len() as u32;
    writer.write_bit(sparse);
    if sparse {
        return write_delta(layout, state, Baseline::still(layout.zero()), writer);
    }
    for (word, &value) in layout.words.iter().zip(state) {
        writer.write(value, word.used);
    }
    for (sequence, value) in layout.sequences.iter().zip(layout.sequence_values(state)) {
        write_sequence(
            sequence,
            value,
            SequenceValue::default(),
            SequenceValue::default(),
            Motion::STEADY,
            writer,
        );
    }
}

/// Writes how `state` differs from a baseline.
fn write_delta(
    layout: &StateLayout,
    state: &[u64],
    baseline: Baseline<'_>,
    writer: &mut BitBuffer,
) {
    let count = layout.words.len();
    let (new, old, mut prior) =
        (&state[..count], &baseline.state[..count], &baseline.prior[..count]);

    let (mut moving, mut stopped) = (0, 0);
    for (index, word) in layout.words.iter().enumerate() {
        let moved = word.differing(old[index], prior[index]);
        moving += moved.count_ones();
        stopped += (moved & !word.differing(new[index], old[index])).count_ones();
    }
    if moving > 0 {
        let still_moving = 3 * stopped <= 2 * moving;
        writer.write_bit(still_moving);
        prior = if still_moving { prior } else { old };
    }

    for (index, word) in layout.words.iter().enumerate() {
        let (new, old, prior) = (new[index], old[index], prior[index]);
        for position in word.cells(word.differing(old, prior)) {
            let cell = layout.cells[position];
            let (value, last) = (cell.of(new), cell.of(old));
            if cell.style == CellStyle::Label {
                writer.write_bit(value != last);
                if value != last {
                    write_change(cell, value, last, writer);
                }
            } else {
                let (expected, order) = expect(cell, last, cell.of(prior), baseline.motion);
                writer.write_number(zigzag(cell.wrap(value.wrapping_sub(expected))), order);
            }
        }
    }

    let mut positions = Positions { next: 0, order: layout_gap_order(layout) };
    for (index, word) in layout.words.iter().enumerate() {
        let (new, old, prior) = (new[index], old[index], prior[index]);
        for position in word.cells(word.differing(new, old) & !word.differing(old, prior)) {
            let cell = layout.cells[position];
            positions.write(position, writer);
            write_change(cell, cell.of(new), cell.of(old), writer);
        }
    }
    if !layout.sequences.is_empty() {
        write_changed_sequences(layout, state, baseline, positions, writer);
    }
    writer.write_bit(false);
}

/// Writes the part of a delta that follows its cells, for a coder that has its own way with those.
pub(crate) fn write_sequences(
    layout: &StateLayout,
    state: &[u64],
    baseline: Baseline<'_>,
    writer: &mut BitBuffer,
) {
    let positions = Positions { next: layout.cells.len(), order: layout_gap_order(layout) };
    write_changed_sequences(layout, state, baseline, positions, writer);
    writer.write_bit(false);
}

fn write_changed_sequences(
    layout: &StateLayout,
    state: &[u64],
    baseline: Baseline<'_>,
    mut positions: Positions,
    writer: &mut BitBuffer,
) {
    let sequence_values = layout
        .sequence_values(state)
        .zip(layout.sequence_values(baseline.state))
        .zip(layout.sequence_values(baseline.prior));
    for (index, (sequence, ((new, old), prior))) in
        layout.sequences.iter().zip(sequence_values).enumerate()
    {
        if new != old {
            positions.write(layout.cells.len() + index, writer);
            write_sequence(sequence, new, old, prior, baseline.motion, writer);
        }
    }
}

/// Writes a value that is known to differ from `last`.
#[inline]
fn write_change(cell: Cell, value: u64, last: u64, writer: &mut BitBuffer) {
    match cell.style {
        CellStyle::Label if cell.bits == 1 => {}
        CellStyle::Label => writer.write(value, cell.bits),
        CellStyle::Number | CellStyle::Linear => {
            let change = zigzag(cell.wrap(value.wrapping_sub(last)));
            let digits = fewest_bits(change) - 1;
            if digits >> length_bits(cell) == 0 {
                writer.write(u64::from(digits) << 1 | 1, length_bits(cell) + 1);
                writer.write(change & mask(digits), digits);
            } else {
                writer.write_bit(false);
                writer.write(value, cell.bits);
            }
        }
    }
}

fn write_sequence(
    sequence: &Sequence,
    new: SequenceValue<'_>,
    old: SequenceValue<'_>,
    prior: SequenceValue<'_>,
    motion: Motion,
    writer: &mut BitBuffer,
) {
    if let SequenceContent::Map(map) = &sequence.content {
        return write_map(map, new, old, prior, motion, writer);
    }
    writer.write_bit(new.count != old.count);
    if new.count != old.count {
        writer.write(new.count as u64, sequence.count_bits());
    }
    let SequenceContent::List(item) = &sequence.content else {
        return write_bytes(sequence, new, old, writer);
    };
    let shared = new.count.min(old.count);
    let (mut items, mut priors) = (item.items(new), item.items(prior));
    let mut positions = Positions { next: 0, order: gap_order(shared) };
    for (index, (old, new)) in item.items(old).zip(&mut items).enumerate() {
        let prior = priors.next().unwrap_or(old);
        if new != old {
            positions.write(index, writer);
            write_delta(item, new, Baseline { state: old, prior, motion }, writer);
        }
    }
    if shared > 0 {
        writer.write_bit(false);
    }
    items.for_each(|new| write_whole(item, new, writer));
}

/// Writes which old entries are gone or have changed, and then the new ones.
fn write_map(
    map: &MapLayout,
    new: SequenceValue<'_>,
    old: SequenceValue<'_>,
    prior: SequenceValue<'_>,
    motion: Motion,
    writer: &mut BitBuffer,
) {
    let mut positions = Positions { next: 0, order: gap_order(old.count) };
    let (mut prior_value, mut index, mut inserted) = (map.lookup(prior), 0, 0);
    for pairing in map.pair(old, new) {
        match pairing {
            Pairing::New(_) => {
                inserted += 1;
                continue;
            }
            Pairing::Both { old, new } if old.value == new.value => {}
            Pairing::Both { old, new } => {
                let prior = prior_value(old.key).unwrap_or(old.value);
                positions.write(index, writer);
                writer.write_bit(true);
                write_delta(
                    &map.value,
                    new.value,
                    Baseline { state: old.value, prior, motion },
                    writer,
                );
            }
            Pairing::Old(_) => {
                positions.write(index, writer);
                writer.write_bit(false);
            }
        }
        index += 1;
    }
    writer.write_bit(false);
    writer.write_number(inserted, 0);
    for pairing in map.pair(old, new).filter(|_| inserted > 0) {
        if let Pairing::New(entry) = pairing {
            write_whole(&map.key, entry.key, writer);
            if !entry.value.is_empty() {
                write_whole(&map.value, entry.value, writer);
            }
        }
    }
}

/// Writes the bytes between the start and the end that both have in common.
fn write_bytes(
    sequence: &Sequence,
    new: SequenceValue<'_>,
    old: SequenceValue<'_>,
    writer: &mut BitBuffer,
) {
    let (new_len, old_len) = (sequence.byte_len(new.count), sequence.byte_len(old.count));
    let shared = new_len.min(old_len);
    let head = (0..shared).take_while(|&at| new.byte(at) == old.byte(at)).count();
    let tail = (1..=shared - head)
        .take_while(|back| new.byte(new_len - back) == old.byte(old_len - back))
        .count();
    writer.write(head as u64, fewest_bits(shared as u64));
    writer.write(tail as u64, fewest_bits((shared - head) as u64));
    (head..new_len - tail).for_each(|at| writer.write(new.byte(at).into(), 8));
}
