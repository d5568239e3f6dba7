//! A schema as written: the tree that both front ends produce and the validator reads.

use alloc::string::String;
use alloc::vec::Vec;

/// A place in the user's source. Only the front end that made it knows what the numbers mean.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
pub struct Span {
    /// Which source.
    pub file: u32,
    /// Where the place starts.
    pub start: u32,
    /// Where the place ends.
    pub end: u32,
}

/// A value with its place. Equality ignores places.
#[derive(Clone, Debug)]
pub struct Node {
    /// Where the value was written.
    pub span: Span,
    /// The value.
    pub data: Data,
}

/// The values that TOML and JSON share.
#[derive(Clone, Debug, PartialEq)]
pub enum Data {
    /// JSON's `null`.
    Null,
    /// `true` or `false`.
    Bool(bool),
    /// A whole number, wide enough for both `i64` and `u64`.
    Int(i128),
    /// A number written with a fraction or an exponent.
    Float(f64),
    /// A string.
    Text(String),
    /// An array.
    List(Vec<Node>),
    /// A table, in the order written. It may repeat a key, which its reader reports.
    Map(Vec<Pair>),
}

/// One key of a table with its value. Equality ignores places.
#[derive(Clone, Debug)]
pub struct Pair {
    /// The key.
    pub key: String,
    /// Where the key was written.
    pub key_span: Span,
    /// The value.
    pub value: Node,
}

impl Node {
    /// The first value under `key`, if this is a table that has one.
    pub fn get(&self, key: &str) -> Option<&Node> {
        match &self.data {
            Data::Map(pairs) => pairs.iter().find(|pair| pair.key == key).map(|pair| &pair.value),
            _ => None,
        }
    }
}

impl From<Data> for Node {
    fn from(data: Data) -> Self {
        Self { span: Span::default(), data }
    }
}

impl PartialEq for Node {
    fn eq(&self, other: &Self) -> bool {
        self.data == other.data
    }
}

impl Pair {
    /// A pair that was written nowhere.
    pub fn new(key: impl Into<String>, value: impl Into<Node>) -> Self {
        Self { key: key.into(), key_span: Span::default(), value: value.into() }
    }
}

impl PartialEq for Pair {
    fn eq(&self, other: &Self) -> bool {
        self.key == other.key && self.value == other.value
    }
}
