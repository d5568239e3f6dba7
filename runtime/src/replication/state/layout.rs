//! Where each field of a record lives in its block.

use sendtable_schema::bits::mask;
use sendtable_schema::{Field, GENERATION_BITS, Kind, Type, fewest_bits, limits};

use super::{MapLayout, SequenceValue, SequenceValues, push_sequence};
use crate::replication::Malformed;

/// The field of a cell that belongs to none.
const NO_FIELD: u32 = u32::MAX;

/// How a cell's next value relates to its last.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum CellStyle {
    /// Not at all, or the cell is too narrow for that to matter.
    Label,
    /// It is nearby.
    Number,
    /// It keeps its speed.
    Linear,
}

/// One integer in a block. It never straddles two words.
#[derive(Clone, Copy, Debug)]
pub(crate) struct Cell {
    pub word: u32,
    /// The position of the record's own field that holds it.
    pub field: u32,
    pub shift: u8,
    pub bits: u8,
    pub style: CellStyle,
}

impl Cell {
    #[inline]
    pub fn get(self, block: &[u64]) -> u64 {
        self.of(block[self.word as usize])
    }

    /// Stores the low bits of `value`.
    #[inline]
    pub fn set(self, block: &mut [u64], value: u64) {
        let word = &mut block[self.word as usize];
        *word = *word & !(self.mask() << self.shift) | (value & self.mask()) << self.shift;
    }

    #[inline]
    pub fn of(self, word: u64) -> u64 {
        word >> self.shift & self.mask()
    }

    #[inline]
    pub fn mask(self) -> u64 {
        u64::MAX >> (64 - self.bits)
    }

    /// `value` modulo the cell's range, as the signed number nearest zero.
    #[inline]
    pub fn wrap(self, value: u64) -> i64 {
        (value << (64 - self.bits)) as i64 >> (64 - self.bits)
    }
}

/// The cells of one word.
#[derive(Clone, Debug)]
pub(crate) struct WordLayout {
    /// How many low bits are in use.
    pub used: u8,
    /// The top bit of each cell.
    tops: u64,
    first_cell: usize,
    /// For each top bit, the cell's position after `first_cell`.
    cell_at: [u8; 64],
}

impl WordLayout {
    /// The top bits of the cells that differ.
    #[inline]
    pub fn differing(&self, a: u64, b: u64) -> u64 {
        // Adding ones to a cell's lower bits carries into its top bit unless all of them are zero.
        let difference = a ^ b;
        ((difference & !self.tops).wrapping_add(!self.tops) | difference) & self.tops
    }

    /// The positions in [`StateLayout::cells`] of the cells whose top bits are in `tops`.
    #[inline]
    pub fn cells(&self, mut tops: u64) -> impl Iterator<Item = usize> {
        std::iter::from_fn(move || {
            let offset = *self.cell_at.get(tops.trailing_zeros() as usize)?;
            tops &= tops - 1;
            Some(self.first_cell + usize::from(offset))
        })
    }
}

#[derive(Debug)]
pub(crate) enum SequenceContent {
    /// A `string` or `bytes`.
    Bytes,
    CString,
    Bits {
        varint_prefix: bool,
    },
    List(StateLayout),
    Map(Box<MapLayout>),
}

#[derive(Debug)]
pub(crate) struct Sequence {
    pub field: u32,
    pub max: u32,
    pub content: SequenceContent,
}

impl Sequence {
    pub fn count_bits(&self) -> u8 {
        fewest_bits(self.max.into())
    }

    pub fn checked_count(&self, count: u64) -> Result<usize, Malformed> {
        let fits = count <= u64::from(self.max);
        fits.then_some(count as usize).ok_or(Malformed("a list or string is too long"))
    }

    /// How many bytes a body holds that is not a list's or a map's.
    pub fn byte_len(&self, count: usize) -> usize {
        if matches!(self.content, SequenceContent::Bits { .. }) { count.div_ceil(8) } else { count }
    }
}

/// One move between a block and the message codec's bits.
#[derive(Debug)]
pub(super) enum FlattenStep {
    /// Neighbouring cells, as if they were one.
    Copy(Cell),
    Varint {
        cell: Cell,
        zigzag: bool,
    },
    /// An enum or an optional. An enum of one variant has no tag.
    Choice {
        tag: Cell,
        arms: Vec<Vec<FlattenStep>>,
    },
    Sequence(usize),
}

/// The shape of a record's blocks.
#[derive(Debug, Default)]
pub(crate) struct StateLayout {
    pub cells: Vec<Cell>,
    pub words: Vec<WordLayout>,
    pub sequences: Vec<Sequence>,
    pub(super) steps: Vec<FlattenStep>,
    /// The block whose cells are zero and whose sequences are empty.
    zero: Vec<u64>,
    parts: usize,
}

/// What a type inherits from the fields around it.
#[derive(Clone, Copy)]
struct FieldContext {
    field: u32,
    linear: bool,
}

impl StateLayout {
    /// `None` if the record has too many parts.
    pub fn new(fields: &[Field]) -> Option<Self> {
        Self::default().with_fields(fields)
    }

    /// Adds a record's fields after any flag cells.
    pub fn with_fields(self, fields: &[Field]) -> Option<Self> {
        let (mut layout, mut steps, mut budget) = (self, Vec::new(), limits::LAYOUT_PARTS);
        for (field, declared) in (0..).zip(fields) {
            let context = FieldContext { field, linear: declared.predict_linear };
            layout.add(&declared.ty, context, &mut steps, &mut budget)?;
        }
        (layout.steps, layout.parts) = (steps, limits::LAYOUT_PARTS - budget);
        Some(layout)
    }

    /// Adds a cell that travels in deltas but is no part of the record.
    pub fn add_flag_cell(&mut self, bits: u8) -> Cell {
        self.add_cell(bits, CellStyle::Label, NO_FIELD)
    }

    /// How many types and variants it was made from, which its memory is in proportion to.
    pub fn parts(&self) -> usize {
        self.parts
    }

    pub fn zero(&self) -> &[u64] {
        &self.zero
    }

    /// Calls `changed` with the position of each field that differs, perhaps more than once.
    pub fn compare(&self, a: &[u64], b: &[u64], mut changed: impl FnMut(usize)) {
        for ((word, &a), &b) in self.words.iter().zip(a).zip(b) {
            let fields = word.cells(word.differing(a, b)).map(|cell| self.cells[cell].field);
            fields.filter(|&field| field != NO_FIELD).for_each(|field| changed(field as usize));
        }
        for ((sequence, a), b) in
            self.sequences.iter().zip(self.sequence_values(a)).zip(self.sequence_values(b))
        {
            if a != b {
                changed(sequence.field as usize);
            }
        }
    }

    /// The fields that `wanted` accepts, for [`Self::overlay`].
    pub fn select(&self, wanted: impl Fn(usize) -> bool) -> Selection {
        let mut words = vec![0; self.words.len()];
        for cell in &self.cells {
            if cell.field != NO_FIELD && wanted(cell.field as usize) {
                cell.set(&mut words, u64::MAX);
            }
        }
        let sequences = self.sequences.iter().map(|each| wanted(each.field as usize)).collect();
        Selection { words, sequences }
    }

    /// Replaces `out` with `block`, but takes the selected fields from `over`.
    pub fn overlay(&self, block: &[u64], over: &[u64], selected: &Selection, out: &mut Vec<u64>) {
        out.clear();
        let pairs = block.iter().zip(over).zip(&selected.words);
        out.extend(pairs.map(|((word, over), bits)| word & !bits | over & bits));
        for ((value, over), &taken) in
            self.sequence_values(block).zip(self.sequence_values(over)).zip(&selected.sequences)
        {
            push_sequence(out, if taken { over } else { value });
        }
    }

    pub fn sequence_values<'a>(&self, block: &'a [u64]) -> SequenceValues<'a> {
        SequenceValues(&block[self.words.len()..])
    }

    /// The items of a list whose items have this layout.
    pub fn items<'a>(&self, list: SequenceValue<'a>) -> impl Iterator<Item = &'a [u64]> {
        let mut rest = list.body;
        (0..list.count).map(move |_| self.take_block(&mut rest))
    }

    /// Splits off the block that `words` start with.
    #[inline]
    pub(super) fn take_block<'a>(&self, words: &mut &'a [u64]) -> &'a [u64] {
        let mut sequence_values = self.sequence_values(words);
        self.sequences.iter().for_each(|_| _ = sequence_values.next());
        let block = &words[..words.len() - sequence_values.0.len()];
        *words = sequence_values.0;
        block
    }

    /// The layout of a block that holds one value.
    fn of_value(ty: &Type, context: FieldContext, budget: &mut usize) -> Option<Self> {
        let (mut layout, mut steps) = (Self::default(), Vec::new());
        layout.add(ty, context, &mut steps, budget)?;
        Some(Self { steps, ..layout })
    }

    fn add(
        &mut self,
        ty: &Type,
        context: FieldContext,
        steps: &mut Vec<FlattenStep>,
        budget: &mut usize,
    ) -> Option<()> {
        *budget = budget.checked_sub(1)?;
        let number = if context.linear { CellStyle::Linear } else { CellStyle::Number };
        let mut copy = |cells: &[(u8, CellStyle)]| {
            for &(bits, style) in cells.iter().filter(|(bits, _)| *bits > 0) {
                let cell = self.add_cell(bits, style, context.field);
                match steps.last_mut() {
                    Some(FlattenStep::Copy(run)) if run.word == cell.word => run.bits += bits,
                    _ => steps.push(FlattenStep::Copy(cell)),
                }
            }
        };
        match &ty.kind {
            Kind::Bool => copy(&[(1, CellStyle::Label)]),
            Kind::Int(int) => copy(&[(int.bits(), number)]),
            Kind::Int128 { .. } => copy(&[(64, CellStyle::Label); 2]),
            Kind::Duration(duration) => {
                self.add(&duration.steps().into(), context, steps, budget)?
            }
            Kind::Float(float) => copy(&[(float.bits(), number)]),
            &Kind::Angle { bits } => copy(&[(bits, number)]),
            Kind::Vector { len, component } => {
                (0..*len).for_each(|_| copy(&[(component.bits(), number)]));
            }
            &Kind::Quat { bits } => {
                copy(&[(2, CellStyle::Label), (bits, number), (bits, number), (bits, number)]);
            }
            &Kind::Normal { bits } => copy(&[(bits, number); 2]),
            &Kind::Ref { slot_bits, .. } => {
                copy(&[(slot_bits + GENERATION_BITS, CellStyle::Label)])
            }
            &Kind::Entry { index_bits, stamp_bits, .. } => {
                copy(&[(index_bits, CellStyle::Label), (stamp_bits, CellStyle::Label)]);
            }
            Kind::Varint | Kind::Svarint | Kind::Tick => {
                let cell = self.add_cell(64, number, context.field);
                steps.push(FlattenStep::Varint { cell, zigzag: matches!(ty.kind, Kind::Svarint) });
            }
            Kind::Struct(record) => self.add_fields(&record.fields, context, steps, budget)?,
            Kind::Array { item, len } => {
                (0..*len).try_for_each(|_| self.add(item, context, steps, budget))?;
            }
            Kind::Enum(choice) if choice.bits == 0 => {
                self.add_fields(&choice.variants[0].record.fields, context, steps, budget)?;
            }
            Kind::Enum(choice) => {
                *budget = budget.checked_sub(choice.variants.len())?;
                let tag = self.add_cell(choice.bits, CellStyle::Label, context.field);
                let mut arms: Vec<_> = choice.variants.iter().map(|_| Vec::new()).collect();
                for (variant, arm) in choice.variants.iter().zip(&mut arms) {
                    self.add_fields(&variant.record.fields, context, arm, budget)?;
                }
                steps.push(FlattenStep::Choice { tag, arms });
            }
            Kind::Optional(item) => {
                let (tag, mut present) =
                    (self.add_cell(1, CellStyle::Label, context.field), Vec::new());
                self.add(item, context, &mut present, budget)?;
                steps.push(FlattenStep::Choice { tag, arms: vec![Vec::new(), present] });
            }
            Kind::String { max } | Kind::Bytes { max } => {
                steps.push(self.add_sequence(*max, SequenceContent::Bytes, context));
            }
            Kind::CString { max } => {
                steps.push(self.add_sequence(*max, SequenceContent::CString, context))
            }
            &Kind::Bits { max, varint_prefix } => {
                steps.push(self.add_sequence(
                    max,
                    SequenceContent::Bits { varint_prefix },
                    context,
                ));
            }
            Kind::List { item, max } => {
                let layout = Self::of_value(item, context, budget)?;
                steps.push(self.add_sequence(*max, SequenceContent::List(layout), context));
            }
            Kind::Map(map) => {
                let key = Self::of_value(&map.key, context, budget)?;
                let value = Self::of_value(&map.value, context, budget)?;
                let content = SequenceContent::Map(Box::new(MapLayout { key, value }));
                steps.push(self.add_sequence(map.max, content, context));
            }
        }
        Some(())
    }

    fn add_fields(
        &mut self,
        fields: &[Field],
        context: FieldContext,
        steps: &mut Vec<FlattenStep>,
        budget: &mut usize,
    ) -> Option<()> {
        fields.iter().try_for_each(|field| {
            let context =
                FieldContext { linear: context.linear || field.predict_linear, ..context };
            self.add(&field.ty, context, steps, budget)
        })
    }

    fn add_sequence(
        &mut self,
        max: u32,
        content: SequenceContent,
        context: FieldContext,
    ) -> FlattenStep {
        self.sequences.push(Sequence { field: context.field, max, content });
        self.zero.push(0);
        FlattenStep::Sequence(self.sequences.len() - 1)
    }

    fn add_cell(&mut self, bits: u8, style: CellStyle, field: u32) -> Cell {
        if self.words.last().is_none_or(|word| word.used + bits > 64) {
            let first_cell = self.cells.len();
            self.words.push(WordLayout { used: 0, tops: 0, first_cell, cell_at: [0; 64] });
            self.zero.push(0);
        }
        let index = self.words.len() - 1;
        let word = &mut self.words[index];
        let style = if bits <= 3 { CellStyle::Label } else { style };
        let cell = Cell { word: index as u32, field, shift: word.used, bits, style };
        word.used += bits;
        word.tops |= mask(word.used) ^ mask(word.used - 1);
        word.cell_at[usize::from(word.used - 1)] = (self.cells.len() - word.first_cell) as u8;
        self.cells.push(cell);
        cell
    }
}

/// Some of a record's own fields.
#[derive(Debug)]
pub(crate) struct Selection {
    words: Vec<u64>,
    sequences: Vec<bool>,
}
