//! What can go wrong between a value and its bits.

use alloc::format;
use alloc::string::String;
use core::fmt;

use crate::Side;
use crate::bits::ReadError;

/// The path to a part of a value, such as `Blast.hits[2].damage`.
#[derive(Clone, Debug, Default, PartialEq, Eq)]
pub struct Path(String);

impl Path {
    /// Puts a field's name in front.
    pub(crate) fn within_field(&mut self, name: &str) {
        self.prepend(name);
    }

    /// Puts an item's index in front.
    pub(crate) fn within_item(&mut self, index: usize) {
        self.prepend(&format!("[{index}]"));
    }

    fn prepend(&mut self, step: &str) {
        let dot = if self.0.is_empty() || self.0.starts_with('[') { "" } else { "." };
        self.0 = format!("{step}{dot}{}", self.0);
    }

    /// The path as the start of a sentence about it, or nothing for the outermost value.
    pub(crate) fn prefix(&self) -> String {
        if self.0.is_empty() { String::new() } else { format!("`{}`: ", self.0) }
    }
}

impl fmt::Display for Path {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

/// A value or bytes that do not fit their type.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[error("{}{problem}", path.prefix())]
pub struct Error {
    /// The offending part.
    pub path: Path,
    /// What is wrong with it.
    pub problem: Problem,
}

impl Error {
    /// Puts a name in front of its path.
    pub fn within_field(mut self, name: &str) -> Self {
        self.path.within_field(name);
        self
    }

    pub(crate) fn within_item(mut self, index: usize) -> Self {
        self.path.within_item(index);
        self
    }
}

impl From<Problem> for Error {
    fn from(problem: Problem) -> Self {
        Self { path: Path::default(), problem }
    }
}

impl From<ReadError> for Error {
    fn from(error: ReadError) -> Self {
        Problem::Read(error).into()
    }
}

/// What is wrong with a value or its bits.
#[derive(Clone, Debug, PartialEq, thiserror::Error)]
#[allow(missing_docs, reason = "each variant's message says what it and its fields mean")]
pub enum Problem {
    #[error(transparent)]
    Read(#[from] ReadError),
    #[error("{value} is outside {min}..={max}")]
    IntRange { value: i128, min: i128, max: i128 },
    #[error("{value} is outside {min}..={max}")]
    FloatRange { value: f64, min: f64, max: f64 },
    #[error("the wire value {code} is above the greatest, {max}")]
    Code { code: u64, max: u64 },
    #[error("the number is not finite")]
    NotFinite,
    #[error("the components are not of unit length")]
    NotUnit,
    #[error("the length {len} is above the limit of {max}")]
    TooLong { len: u64, max: u32 },
    #[error("expected {expected} items, found {found}")]
    ArrayLength { expected: usize, found: usize },
    #[error("an earlier entry has the same key")]
    DuplicateKey,
    #[error("the text is not UTF-8")]
    Utf8,
    #[error("the text holds a zero byte")]
    ZeroByte,
    #[error("there is no variant with index {0}")]
    UnknownVariant(u64),
    #[error("the {} sends no message with id {id}", sender.name())]
    UnknownMessage { id: u32, sender: Side },
    #[error("the message takes {bytes} bytes, above its limit of {limit}")]
    TooLarge { bytes: usize, limit: usize },
    #[error("the value is of another type")]
    WrongType,
}
