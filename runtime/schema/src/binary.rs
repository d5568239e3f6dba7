//! The binary form of a tree, which generated code and demos embed. Format 1 never changes.
//!
//! ```text
//! form   = format:u8 node
//! node   = 0 (null) | 1 (false) | 2 (true) | 3 zigzag:varint | 4 f64:8 bytes, little-endian
//!        | 5 text | 6 count:varint node* | 7 count:varint (text node)*
//! text   = (2 * length):varint UTF-8 | (2 * index + 1):varint
//! ```
//!
//! A varint has 7 bits in each byte, low group first, the high bit meaning more. Each text of up
//! to 32 bytes that is written out takes the next index, from 0, by which later ones repeat it.

use alloc::collections::BTreeMap;
use alloc::string::{String, ToString};
use alloc::vec;
use alloc::vec::Vec;

use crate::bits::{put_varint, unzigzag_wide, zigzag_wide};
use crate::tree::{Data, Node, Pair};
use crate::{Detail, Schema, export, limits, validate};

/// The most bytes in a binary form. Every valid schema fits.
pub const MAX_BYTES: usize = 32 << 20;

const FORMAT: u8 = 1;
const INDEXED_BYTES: usize = 32;
/// An export spells out what its source left to defaults, so it may be larger than the source.
const MAX_NODES: usize = 3 * limits::NODES;

/// Why bytes are not a schema.
#[derive(Clone, Debug, PartialEq, Eq, thiserror::Error)]
pub enum Error {
    /// A later release wrote them, or they are something else.
    #[error("the schema is in format {0}, and this release of sendtable reads format {FORMAT}")]
    Format(u8),
    /// They are damaged.
    #[error("the schema's bytes are damaged at offset {offset}: {problem}")]
    Damaged {
        /// How far reading got.
        offset: usize,
        /// What was wrong there.
        problem: &'static str,
    },
    /// They hold a tree with mistakes, of which this is the first.
    #[error("the schema is not valid: {0}")]
    Invalid(String),
}

impl Schema {
    /// The binary form, without docs and Rust types.
    pub fn to_binary(&self) -> Vec<u8> {
        write(&export(self, Detail::Binary))
    }

    /// Reads and validates a binary form.
    pub fn from_binary(bytes: &[u8]) -> Result<Self, Error> {
        validate(&read(bytes)?).map_err(|mistakes| {
            Error::Invalid(mistakes.first().map(ToString::to_string).unwrap_or_default())
        })
    }
}

/// The binary form of a tree. Spans are left out.
pub fn write(tree: &Node) -> Vec<u8> {
    let mut writer = TreeWriter { out: vec![FORMAT], indices: BTreeMap::new() };
    writer.node(tree);
    writer.out
}

/// Reads a tree that fills `bytes` exactly.
pub fn read(bytes: &[u8]) -> Result<Node, Error> {
    let mut reader = TreeReader { bytes, offset: 0, texts: Vec::new(), nodes: 0 };
    reader.require(bytes.len() <= MAX_BYTES, "it is too large")?;
    match reader.byte()? {
        FORMAT => {}
        other => return Err(Error::Format(other)),
    }
    let tree = reader.node(0)?;
    reader.require(reader.offset == bytes.len(), "bytes follow its end")?;
    Ok(tree)
}

struct TreeWriter<'a> {
    out: Vec<u8>,
    indices: BTreeMap<&'a str, usize>,
}

impl<'a> TreeWriter<'a> {
    fn node(&mut self, node: &'a Node) {
        match &node.data {
            Data::Null => self.out.push(0),
            Data::Bool(value) => self.out.push(1 + u8::from(*value)),
            Data::Int(value) => self.tagged(3, zigzag_wide(*value)),
            Data::Float(value) => {
                self.out.push(4);
                self.out.extend(value.to_le_bytes());
            }
            Data::Text(text) => {
                self.out.push(5);
                self.text(text);
            }
            Data::List(items) => {
                self.tagged(6, items.len() as u128);
                items.iter().for_each(|item| self.node(item));
            }
            Data::Map(pairs) => {
                self.tagged(7, pairs.len() as u128);
                for pair in pairs {
                    self.text(&pair.key);
                    self.node(&pair.value);
                }
            }
        }
    }

    fn tagged(&mut self, tag: u8, number: u128) {
        self.out.push(tag);
        self.varint(number);
    }

    fn varint(&mut self, number: u128) {
        put_varint(number, |byte| self.out.push(byte));
    }

    fn text(&mut self, text: &'a str) {
        if let Some(&index) = self.indices.get(text) {
            return self.varint(2 * index as u128 + 1);
        }
        if text.len() <= INDEXED_BYTES {
            self.indices.insert(text, self.indices.len());
        }
        self.varint(2 * text.len() as u128);
        self.out.extend(text.as_bytes());
    }
}

struct TreeReader<'a> {
    bytes: &'a [u8],
    offset: usize,
    texts: Vec<&'a str>,
    nodes: usize,
}

impl<'a> TreeReader<'a> {
    fn damaged(&self, problem: &'static str) -> Error {
        Error::Damaged { offset: self.offset, problem }
    }

    fn require(&self, holds: bool, problem: &'static str) -> Result<(), Error> {
        if holds { Ok(()) } else { Err(self.damaged(problem)) }
    }

    fn take(&mut self, len: usize) -> Result<&'a [u8], Error> {
        let taken = self.bytes[self.offset..].get(..len).ok_or(self.damaged("it ends early"))?;
        self.offset += len;
        Ok(taken)
    }

    fn byte(&mut self) -> Result<u8, Error> {
        Ok(self.take(1)?[0])
    }

    /// Reads a varint of up to 128 bits. It need not be in its shortest form.
    fn varint(&mut self) -> Result<u128, Error> {
        let mut number = 0;
        for shift in (0..u128::BITS).step_by(7) {
            let byte = self.byte()?;
            let group = u128::from(byte & 0x7f);
            self.require((group << shift) >> shift == group, "a number is too large")?;
            number |= group << shift;
            if byte < 0x80 {
                return Ok(number);
            }
        }
        Err(self.damaged("a number is too large"))
    }

    fn count(&mut self) -> Result<usize, Error> {
        self.varint()?.try_into().map_err(|_| self.damaged("a number is too large"))
    }

    fn text(&mut self) -> Result<String, Error> {
        let code = self.count()?;
        if code % 2 == 1 {
            let text =
                self.texts.get(code / 2).ok_or(self.damaged("it repeats an unknown text"))?;
            return Ok(String::from(*text));
        }
        let text = str::from_utf8(self.take(code / 2)?)
            .map_err(|_| self.damaged("a text is not UTF-8"))?;
        if text.len() <= INDEXED_BYTES {
            self.texts.push(text);
        }
        Ok(text.into())
    }

    // Collecting results reserves nothing, so a count allocates only as its items arrive.
    fn node(&mut self, depth: usize) -> Result<Node, Error> {
        self.nodes += 1;
        self.require(self.nodes <= MAX_NODES, "it has too many values")?;
        self.require(depth <= limits::NESTING, "it is nested too deeply")?;
        Ok(Node::from(match self.byte()? {
            0 => Data::Null,
            1 => Data::Bool(false),
            2 => Data::Bool(true),
            3 => Data::Int(unzigzag_wide(self.varint()?)),
            4 => {
                let bytes = self.take(8)?;
                Data::Float(f64::from_le_bytes(core::array::from_fn(|i| bytes[i])))
            }
            5 => Data::Text(self.text()?),
            6 => Data::List(
                (0..self.count()?).map(|_| self.node(depth + 1)).collect::<Result<_, _>>()?,
            ),
            7 => {
                let count = self.count()?;
                let pair = |_| Ok(Pair::new(self.text()?, self.node(depth + 1)?));
                Data::Map((0..count).map(pair).collect::<Result<_, _>>()?)
            }
            _ => return Err(self.damaged("a value has an unknown tag")),
        }))
    }
}
