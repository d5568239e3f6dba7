//! The trained coder, which codes a delta's cells as a model expects them. docs/wire/model.md
//! specifies it.

mod range;
pub(crate) mod registers;
pub(crate) mod symbols;

use std::ops::Range;

use sendtable_schema::coder_model::{
    CELL_REGISTERS, CellModel, Clock, KindModel, Node, PAST_REGISTERS, RECORD_REGISTERS, Term,
};

use self::range::{RangeDecoder, RangeEncoder, TOTAL_BITS};
use self::registers::{CellPrediction, Scale, Spans, first_register};
use self::symbols::Symbol;
use crate::replication::Malformed;
use crate::replication::format::v1::{StateReader, write_sequences};
use crate::replication::format::{BitBuffer, BitReader, References};
use crate::replication::state::{Cell, CellStyle, StateLayout};

/// The gate is coded like a cell of one bit that was zero.
pub(crate) const GATE: Cell =
    Cell { word: 0, field: u32::MAX, shift: 0, bits: 1, style: CellStyle::Label };

/// Buffers that are kept so that coding does not allocate.
#[derive(Debug, Default)]
pub(crate) struct CoderScratch {
    registers: Vec<i64>,
    digits: Vec<u32>,
}

/// One kind's model, laid out for coding.
#[derive(Debug)]
pub(crate) struct TrainedCoder {
    clock: Option<Clock>,
    /// The places of the quiet cells, which follow the gate's.
    quiet: Range<usize>,
    /// For each word of the layout, the bits of the quiet cells.
    quiet_bits: Vec<u64>,
    cells: Vec<TrainedCell>,
    questions: Vec<Question>,
    leaves: Vec<Leaf>,
}

#[derive(Debug)]
struct TrainedCell {
    scale: Scale,
    frequent: Box<[u64]>,
    root: Branch,
    /// Whether anything reads its registers of the past.
    is_past_read: bool,
    /// The same for those that follow its coding.
    is_coded_read: bool,
}

/// A position in `questions`, or else the complement of one in `leaves`.
type Branch = i32;

#[derive(Debug)]
struct Question {
    register: usize,
    threshold: i64,
    branches: [Branch; 2],
}

#[derive(Debug)]
struct Leaf {
    terms: Box<[Term]>,
    ends: Box<[u16]>,
}

/// One cell's turn to be coded.
#[derive(Clone, Copy)]
struct Turn<'a> {
    cell: Cell,
    is_gate: bool,
    prediction: CellPrediction,
    frequent: &'a [u64],
    ends: &'a [u16],
}

impl TrainedCoder {
    /// `None` if the model is for other cells.
    pub fn new(model: &KindModel, layout: &StateLayout) -> Option<Self> {
        let quiet = model.gate() + 1..model.gate() + 1 + model.quiet_cells;
        let mut coder = Self {
            clock: model.clock,
            quiet,
            quiet_bits: vec![0; layout.words.len()],
            cells: Vec::new(),
            questions: Vec::new(),
            leaves: Vec::new(),
        };
        for (place, CellModel { position, bits, zero, frequent, nodes }) in
            model.cells.iter().enumerate()
        {
            let cell = if place == model.gate() {
                GATE
            } else {
                *layout.cells.get(*position).filter(|it| it.bits == *bits)?
            };
            if coder.quiet.contains(&place) {
                cell.set(&mut coder.quiet_bits, u64::MAX);
            }
            let root = coder.add_tree(&mut nodes.iter())?;
            coder.cells.push(TrainedCell {
                scale: Scale { cell, zero: *zero },
                frequent: frequent[..].into(),
                root,
                is_past_read: false,
                is_coded_read: false,
            });
        }
        let terms = coder.leaves.iter().flat_map(|leaf| &leaf.terms).map(|term| term.register);
        let read = terms.chain(coder.questions.iter().map(|question| question.register));
        for at in read.filter_map(|register| register.checked_sub(RECORD_REGISTERS)) {
            let cell = &mut coder.cells[at / CELL_REGISTERS];
            if at % CELL_REGISTERS < PAST_REGISTERS {
                cell.is_past_read = true;
            } else {
                cell.is_coded_read = true;
            }
        }
        (coder.cells.len() == layout.cells.len() + 1).then_some(coder)
    }

    fn add_tree(&mut self, nodes: &mut std::slice::Iter<'_, Node>) -> Option<Branch> {
        Some(match nodes.next()? {
            &Node::Question { register, threshold } => {
                let branches = [self.add_tree(nodes)?, self.add_tree(nodes)?];
                self.questions.push(Question { register, threshold, branches });
                self.questions.len() as Branch - 1
            }
            Node::Leaf { terms, weights } => {
                self.leaves
                    .push(Leaf { terms: terms[..].into(), ends: symbols::ends(weights).collect() });
                !(self.leaves.len() as Branch - 1)
            }
        })
    }

    pub fn write(
        &self,
        layout: &StateLayout,
        state: &[u64],
        references: References<'_>,
        scratch: &mut CoderScratch,
        writer: &mut BitBuffer,
    ) {
        let mut encoder = RangeEncoder::new(&mut scratch.digits);
        self.for_each_symbol(state, references, &mut scratch.registers, |turn, symbol| {
            let (start, end) = symbols::parts(turn.ends, symbol.index);
            encoder.encode(start, end, TOTAL_BITS);
            encoder.encode_raw(symbol.raw, symbol.raw_bits);
        });
        encoder.finish(writer);
        if !layout.sequences.is_empty() {
            write_sequences(layout, state, references.baseline(), writer);
        }
    }

    /// Appends the state to `out`.
    pub fn read(
        &self,
        layout: &StateLayout,
        references: References<'_>,
        scratch: &mut CoderScratch,
        reader: &mut BitReader<'_>,
        out: &mut Vec<u64>,
    ) -> Result<(), Malformed> {
        let (mut decoder, first) = (RangeDecoder::new(*reader), out.len());
        out.extend_from_slice(&references.states[0][..layout.words.len()]);
        self.walk(references, &mut scratch.registers, |turn| {
            let value = symbols::decode(
                turn.ends,
                turn.prediction,
                turn.cell,
                turn.frequent,
                &mut decoder,
            )?;
            if !turn.is_gate {
                turn.cell.set(&mut out[first..], value);
            }
            Ok::<_, Malformed>(value)
        })?;
        reader.skip(decoder.finish())?;
        if layout.sequences.is_empty() {
            Ok(())
        } else {
            StateReader::new(reader).sequences(layout, references.baseline(), out)
        }
    }

    /// Adds what each field's cells cost to `field_bits`.
    #[cfg(feature = "__train")]
    pub fn charge(
        &self,
        state: &[u64],
        references: References<'_>,
        scratch: &mut CoderScratch,
        field_bits: &mut [f64],
    ) {
        self.for_each_symbol(state, references, &mut scratch.registers, |turn, symbol| {
            let (start, end) = symbols::parts(turn.ends, symbol.index);
            if let Some(bits) = field_bits.get_mut(turn.cell.field as usize) {
                *bits += f64::from(TOTAL_BITS + symbol.raw_bits) - libm::log2((end - start) as f64);
            }
        });
    }

    #[inline(always)]
    fn for_each_symbol(
        &self,
        state: &[u64],
        references: References<'_>,
        registers: &mut Vec<i64>,
        mut visit: impl FnMut(Turn<'_>, Symbol),
    ) {
        let Ok(()) = self.walk(references, registers, |turn| {
            let value = if turn.is_gate {
                differ(&self.quiet_bits, state, references.states[0])
            } else {
                turn.cell.get(state)
            };
            visit(turn, Symbol::of(value, turn.prediction, turn.cell, turn.frequent));
            Ok::<_, std::convert::Infallible>(value)
        });
    }

    /// Has `code` give each cell's new value in turn.
    #[inline(always)]
    fn walk<E>(
        &self,
        References { at, states }: References<'_>,
        registers: &mut Vec<i64>,
        mut code: impl FnMut(Turn<'_>) -> Result<u64, E>,
    ) -> Result<(), E> {
        registers.resize(registers.len().max(first_register(self.cells.len())), 0);
        let (gate, mut spans, mut is_open) =
            (self.quiet.start - 1, Spans::expected(at, self.clock), true);
        let past = |place: usize, cell: Cell| {
            if place == gate {
                gate_past(&self.quiet_bits, states)
            } else {
                states.map(|state| cell.get(state))
            }
        };
        for (place, cell) in self.cells.iter().enumerate() {
            if place <= gate {
                // The clock comes first, and alone, since all else is scaled by the time that it gives.
                registers[..RECORD_REGISTERS].copy_from_slice(&spans.registers());
                let end = if place < gate { gate } else { self.cells.len() };
                for (place, cell) in
                    (place..).zip(&self.cells[place..end]).filter(|(_, cell)| cell.is_past_read)
                {
                    let values = cell.scale.past(past(place, cell.scale.cell), spans);
                    registers[first_register(place)..][..PAST_REGISTERS].copy_from_slice(&values);
                }
            }
            let baseline = if place == gate { 0 } else { cell.scale.cell.get(states[0]) };
            let (mut value, mut prediction) =
                (baseline, CellPrediction { baseline, predicted: baseline });
            if is_open || place >= self.quiet.end {
                let leaf = self.leaf(cell.root, registers);
                prediction =
                    CellPrediction::new(baseline, &leaf.terms, |register| registers[register]);
                value = code(Turn {
                    cell: cell.scale.cell,
                    is_gate: place == gate,
                    prediction,
                    frequent: &cell.frequent,
                    ends: &leaf.ends,
                })?;
            }
            if place == gate {
                is_open = value != 0;
            } else if let Some(clock) = self.clock.filter(|_| place == 0) {
                let [baseline, prior, second] = past(place, cell.scale.cell);
                spans = spans.measured(clock, [value, baseline, prior, second]);
            }
            if cell.is_coded_read {
                let own = first_register(place) + PAST_REGISTERS..first_register(place + 1);
                registers[own].copy_from_slice(&cell.scale.coded(value, prediction, spans));
            }
        }
        Ok(())
    }

    #[inline(always)]
    fn leaf(&self, mut branch: Branch, registers: &[i64]) -> &Leaf {
        while let Ok(question) = usize::try_from(branch) {
            let Question { register, threshold, branches } = &self.questions[question];
            branch = branches[usize::from(registers[*register] > *threshold)];
        }
        &self.leaves[!branch as usize]
    }
}

/// 1 if two states differ in any of these bits.
#[inline]
pub(crate) fn differ(bits: &[u64], a: &[u64], b: &[u64]) -> u64 {
    (bits.iter().zip(a).zip(b).fold(0, |sum, ((bits, a), b)| sum | (a ^ b) & bits) != 0).into()
}

/// The gate's bits in the references: in each prior, whether a quiet cell differs from the baseline.
#[inline]
pub(crate) fn gate_past(quiet_bits: &[u64], states: [&[u64]; 3]) -> [u64; 3] {
    [0, differ(quiet_bits, states[0], states[1]), differ(quiet_bits, states[0], states[2])]
}
