//! A model for the trained coder: what to expect of each cell of an entity's next state.
//!
//! docs/wire/model.md specifies its file and how it codes. A model that has been read is valid: it
//! names no register before that is defined, and gives every symbol a frequency.

mod file;

use alloc::format;
use alloc::string::String;
use alloc::vec::Vec;
use core::fmt;

use crate::Record;
use crate::canonical::{Canonical, hash};

pub use file::ModelError;

/// The most bytes in a model's file.
pub const MAX_BYTES: usize = 1 << 20;
/// The most cells in one kind, its gate included.
pub const MAX_CELLS: usize = 256;
/// The most questions on the way to a leaf.
pub const MAX_DEPTH: usize = 12;
/// The most terms in a prediction.
pub const MAX_TERMS: usize = 6;
/// The most frequent values of one cell.
pub const MAX_FREQUENT: usize = 15;
/// The registers of a record as a whole, which come first.
pub const RECORD_REGISTERS: usize = 4;
/// The registers of each cell that follow from earlier states.
pub const PAST_REGISTERS: usize = 7;
/// All the registers of each cell. The last ones are defined once it is coded.
pub const CELL_REGISTERS: usize = 13;
/// The zigzag residuals of up to this many bits have a symbol each.
pub const DIRECT_BITS: u8 = 4;

/// A model, with the file that holds it.
#[derive(Clone)]
pub struct CoderModel {
    bytes: Vec<u8>,
    kinds: Vec<KindModel>,
}

/// The model of one kind of entity.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct KindModel {
    /// The entity's name.
    pub name: String,
    /// [`fields_hash`] of the entity that it was trained for.
    pub fields_hash: u64,
    /// If there is one, the first cell is the clock.
    pub clock: Option<Clock>,
    /// How many cells after the gate are coded only if the gate says that any of them changed.
    pub quiet_cells: usize,
    /// In the order in which they are coded: the clock, the gate, the quiet cells and the others.
    pub cells: Vec<CellModel>,
}

/// How a clock's differences stand in for ticks.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Clock {
    /// After how many steps it repeats, from 2.
    pub period: u32,
    /// Its steps in 256 ticks, from 1.
    pub rate: u32,
}

/// The model of one cell.
#[derive(Clone, Debug, PartialEq, Eq)]
pub struct CellModel {
    /// Its position in the entity's layout. That of the gate means nothing.
    pub position: usize,
    /// Its width, from 1 to 64.
    pub bits: u8,
    /// The bits that count as zero in its registers.
    pub zero: u64,
    /// The values that have symbols of their own.
    pub frequent: Vec<u64>,
    /// Its tree in preorder: each question is followed by its branch for no, then by that for yes.
    pub nodes: Vec<Node>,
}

/// One node of a cell's tree.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Node {
    /// Whether a register is above a threshold.
    Question {
        /// That register.
        register: usize,
        /// That threshold.
        threshold: i64,
    },
    /// How to code the cell.
    Leaf {
        /// The expected change is their sum.
        terms: Vec<Term>,
        /// One for each symbol, on a logarithmic scale of 16 steps to a doubling.
        weights: Vec<u8>,
    },
}

/// A register times a weight.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Term {
    /// That register.
    pub register: usize,
    /// In units of 2^-24.
    pub weight: i64,
}

impl CoderModel {
    /// Reads a model's file.
    pub fn read(bytes: &[u8]) -> Result<Self, ModelError> {
        Ok(Self { kinds: file::read(bytes)?, bytes: bytes.into() })
    }

    /// The model of these kinds, which ascend by name.
    pub fn new<'a>(
        kinds: impl ExactSizeIterator<Item = &'a KindModel>,
    ) -> Result<Self, ModelError> {
        Self::read(&file::write(kinds))
    }

    /// Its file.
    pub fn bytes(&self) -> &[u8] {
        &self.bytes
    }

    /// Its kinds, ascending by name.
    pub fn kinds(&self) -> &[KindModel] {
        &self.kinds
    }

    /// The model for an entity, unless there is none or its fields have changed since the training.
    pub fn kind(&self, entity: &Record) -> Option<&KindModel> {
        let found = self.kinds.binary_search_by(|kind| kind.name.cmp(&entity.name)).ok()?;
        Some(&self.kinds[found]).filter(|kind| kind.fields_hash == fields_hash(entity))
    }
}

impl PartialEq for CoderModel {
    fn eq(&self, other: &Self) -> bool {
        self.bytes == other.bytes
    }
}

impl fmt::Debug for CoderModel {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        write!(f, "CoderModel({} bytes)", self.bytes.len())
    }
}

impl KindModel {
    /// The place of the gate among the cells.
    pub fn gate(&self) -> usize {
        self.clock.is_some().into()
    }
}

/// How many symbols a cell has: unchanged, each frequent value, and each class of residuals.
pub fn symbol_count(bits: u8, frequent_values: usize) -> usize {
    let classes = (1 << bits.min(DIRECT_BITS)) + 2 * usize::from(bits.saturating_sub(DIRECT_BITS));
    1 + frequent_values + classes
}

/// What ties a model to an entity's fields as they are.
pub fn fields_hash(entity: &Record) -> u64 {
    hash(format!("{}", Canonical(&*entity.fields)).as_bytes())
}
