//! A model's file, which may be hostile.

use alloc::string::String;
use alloc::vec::Vec;

use super::{
    CELL_REGISTERS, CellModel, Clock, KindModel, MAX_BYTES, MAX_CELLS, MAX_DEPTH, MAX_FREQUENT,
    MAX_TERMS, Node, PAST_REGISTERS, RECORD_REGISTERS, Term, symbol_count,
};
use crate::bits::{BitReader, BitWriter, ReadError, mask, unzigzag, zigzag};
use crate::canonical::hash;
use crate::limits;

const MAGIC: &[u8] = b"\x89STMOD\r\n";
const FORMAT: u8 = 1;

/// Why bytes are not a model.
#[derive(Clone, Copy, Debug, PartialEq, Eq, thiserror::Error)]
pub enum ModelError {
    /// They are something else.
    #[error("it is not a sendtable model, or something has changed its line ends")]
    NotAModel,
    /// A later release wrote them.
    #[error("it is in format {0}, and this release of sendtable reads format {FORMAT}")]
    Format(u8),
    /// They are too many.
    #[error("it is larger than 1 MiB")]
    TooLarge,
    /// They break this rule.
    #[error("it is damaged: {0}")]
    Damaged(&'static str),
}

impl From<ReadError> for ModelError {
    fn from(_: ReadError) -> Self {
        Self::Damaged("its contents do not match its length")
    }
}

pub(super) fn write<'a>(kinds: impl ExactSizeIterator<Item = &'a KindModel>) -> Vec<u8> {
    let mut bytes = [MAGIC, &[FORMAT]].concat();
    let mut out = BitWriter::new(&mut bytes);
    out.write_varint(kinds.len() as u64);
    for kind in kinds {
        out.write_varint(kind.name.len() as u64);
        out.write_aligned(kind.name.as_bytes());
        out.write_aligned(&kind.fields_hash.to_be_bytes());
        out.write_varint(kind.clock.map_or(0, |clock| clock.rate).into());
        kind.clock.iter().for_each(|clock| out.write_varint(clock.period.into()));
        out.write_varint(kind.cells.len() as u64);
        out.write_varint(kind.quiet_cells as u64);
        kind.cells.iter().for_each(|cell| write_cell(cell, &mut out));
    }
    out.finish();
    bytes.extend(hash(&bytes).to_be_bytes());
    bytes
}

fn write_cell(cell: &CellModel, out: &mut BitWriter<'_>) {
    let head = [cell.position as u64, cell.bits.into(), cell.zero, cell.frequent.len() as u64];
    head.iter().chain(&cell.frequent).for_each(|&number| out.write_varint(number));
    for node in &cell.nodes {
        match node {
            &Node::Question { register, threshold } => {
                out.write_varint(2 * register as u64 + 1);
                out.write_varint(zigzag(threshold));
            }
            Node::Leaf { terms, weights } => {
                out.write_varint(2 * terms.len() as u64);
                for term in terms {
                    out.write_varint(term.register as u64);
                    out.write_varint(zigzag(term.weight));
                }
                out.write_aligned(weights);
            }
        }
    }
}

pub(super) fn read(bytes: &[u8]) -> Result<Vec<KindModel>, ModelError> {
    match bytes.strip_prefix(MAGIC) {
        None => return Err(ModelError::NotAModel),
        Some(&[format, ..]) if format != FORMAT => return Err(ModelError::Format(format)),
        Some(_) if bytes.len() > MAX_BYTES => return Err(ModelError::TooLarge),
        Some(_) => {}
    }
    let checked =
        bytes.split_last_chunk().filter(|(body, sum)| hash(body) == u64::from_be_bytes(**sum));
    let body = checked.and_then(|(body, _)| body.get(MAGIC.len() + 1..));
    let mut reader =
        ModelReader(BitReader::new(body.ok_or(ModelError::Damaged("its checksum is wrong"))?));
    let count = reader.at_most(limits::ENTITY_KINDS, "it has too many kinds")?;
    let kinds = (0..count).map(|_| reader.kind()).collect::<Result<Vec<_>, _>>()?;
    require(kinds.is_sorted_by(|a, b| a.name < b.name), "its kinds are out of order")?;
    reader.0.finish()?;
    Ok(kinds)
}

fn require(holds: bool, problem: &'static str) -> Result<(), ModelError> {
    if holds { Ok(()) } else { Err(ModelError::Damaged(problem)) }
}

/// A cell's place in the order of coding, among all those of its kind.
#[derive(Clone, Copy)]
struct CellOrder {
    place: usize,
    cells: usize,
    is_clock: bool,
}

impl CellOrder {
    fn register(self, number: u64) -> Result<usize, ModelError> {
        let register = usize::try_from(number).unwrap_or(usize::MAX);
        let is_defined = register.checked_sub(RECORD_REGISTERS).is_none_or(|at| {
            let (owner, is_past) = (at / CELL_REGISTERS, at % CELL_REGISTERS < PAST_REGISTERS);
            // The past of the other cells is scaled by the time that the clock has yet to give.
            owner < self.place || (is_past && owner < if self.is_clock { 1 } else { self.cells })
        });
        require(is_defined, "a register is read before it is defined").map(|()| register)
    }
}

struct ModelReader<'a>(BitReader<'a>);

impl ModelReader<'_> {
    fn at_most(&mut self, most: usize, problem: &'static str) -> Result<usize, ModelError> {
        usize::try_from(self.0.read_varint()?)
            .ok()
            .filter(|&it| it <= most)
            .ok_or(ModelError::Damaged(problem))
    }

    fn kind(&mut self) -> Result<KindModel, ModelError> {
        let len = self.at_most(limits::NAME_CHARS, "a name is too long")?;
        let name = String::from_utf8(self.0.read_aligned(len)?.into());
        let name = name.or(Err(ModelError::Damaged("a name is not UTF-8")))?;
        let fields_hash = self.0.read(64)?.swap_bytes();
        let clock = match self.at_most(u32::MAX as usize, "a clock is too fast")? as u32 {
            0 => None,
            rate => Some(Clock {
                rate,
                period: self.at_most(u32::MAX as usize, "a clock's period is too long")? as u32,
            }),
        };
        require(clock.is_none_or(|clock| clock.period >= 2), "a clock's period is too short")?;
        let (count, gate) =
            (self.at_most(MAX_CELLS, "a kind has too many cells")?, usize::from(clock.is_some()));
        require(count > gate, "a kind has no gate")?;
        let quiet_cells =
            self.at_most(count - gate - 1, "a kind has more quiet cells than cells")?;
        let cell = |place| self.cell(CellOrder { place, cells: count, is_clock: place < gate });
        let cells = (0..count).map(cell).collect::<Result<Vec<_>, _>>()?;

        require(cells[gate].bits == 1, "a gate is wider than a bit")?;
        let mut positions: Vec<_> = cells.iter().map(|cell| cell.position).collect();
        positions.remove(gate);
        positions.sort_unstable();
        require(positions.into_iter().eq(0..count - 1), "a cell is missing, or comes twice")?;
        Ok(KindModel { name, fields_hash, clock, quiet_cells, cells })
    }

    fn cell(&mut self, order: CellOrder) -> Result<CellModel, ModelError> {
        let position = self.at_most(MAX_CELLS, "a cell's position is out of range")?;
        let (bits, zero) = (self.at_most(64, "a cell is too wide")? as u8, self.0.read_varint()?);
        let count = self.at_most(MAX_FREQUENT, "a cell has too many frequent values")?;
        let frequent = (0..count).map(|_| self.0.read_varint()).collect::<Result<Vec<_>, _>>()?;
        let fits = bits > 0 && frequent.iter().chain([&zero]).all(|&value| value <= mask(bits));
        require(fits, "a value does not fit its cell")?;
        let mut cell = CellModel { position, bits, zero, frequent, nodes: Vec::new() };
        self.tree(order, 0, &mut cell)?;
        Ok(cell)
    }

    fn tree(
        &mut self,
        order: CellOrder,
        depth: usize,
        cell: &mut CellModel,
    ) -> Result<(), ModelError> {
        let head = self.0.read_varint()?;
        if head % 2 == 1 {
            require(depth < MAX_DEPTH, "a tree is too deep")?;
            cell.nodes.push(Node::Question {
                register: order.register(head / 2)?,
                threshold: unzigzag(self.0.read_varint()?),
            });
            self.tree(order, depth + 1, cell)?;
            return self.tree(order, depth + 1, cell);
        }
        require(head / 2 <= MAX_TERMS as u64, "a prediction has too many terms")?;
        let term = |_| {
            Ok(Term {
                register: order.register(self.0.read_varint()?)?,
                weight: unzigzag(self.0.read_varint()?),
            })
        };
        let terms = (0..head / 2).map(term).collect::<Result<_, ModelError>>()?;
        let weights = self.0.read_aligned(symbol_count(cell.bits, cell.frequent.len()))?.into();
        cell.nodes.push(Node::Leaf { terms, weights });
        Ok(())
    }
}

#[cfg(test)]
mod tests {
    use alloc::vec;

    use super::*;

    /// A clock, the gate and one more cell.
    fn kind() -> KindModel {
        let leaf = |bits| Node::Leaf { terms: Vec::new(), weights: vec![0; symbol_count(bits, 0)] };
        let cell = |position, bits| CellModel {
            position,
            bits,
            zero: 0,
            frequent: Vec::new(),
            nodes: vec![leaf(bits)],
        };
        let (clock, cells) =
            (Some(Clock { period: 100, rate: 512 }), vec![cell(1, 8), cell(0, 1), cell(0, 64)]);
        KindModel { name: "Ship".into(), fields_hash: 0x0102, clock, quiet_cells: 0, cells }
    }

    fn ask(cell: &mut CellModel, register: usize) {
        let leaf = cell.nodes.last().cloned();
        cell.nodes.insert(0, Node::Question { register, threshold: -3 });
        cell.nodes.extend(leaf);
    }

    #[test]
    fn a_register_can_be_read_once_it_is_defined() {
        let [own_past, own_value] =
            [0, PAST_REGISTERS].map(|at| RECORD_REGISTERS + 2 * CELL_REGISTERS + at);
        let clock_value = RECORD_REGISTERS + PAST_REGISTERS;
        for (place, register, is_defined) in [
            (2, own_past, true),
            (1, own_past, true),
            (0, own_past, false),
            (2, own_value, false),
            (2, clock_value, true),
            (0, clock_value, false),
            (2, own_past + CELL_REGISTERS, false),
        ] {
            let mut kinds = [kind()];
            ask(&mut kinds[0].cells[place], register);
            let refusal = ModelError::Damaged("a register is read before it is defined");
            assert_eq!(
                read(&write(kinds.iter())),
                if is_defined { Ok(kinds.to_vec()) } else { Err(refusal) }
            );
        }
    }

    #[test]
    fn each_broken_rule_is_named() {
        let refuses = |problem, change: fn(&mut KindModel)| {
            let mut kind = kind();
            change(&mut kind);
            assert_eq!(read(&write([kind].iter())), Err(ModelError::Damaged(problem)));
        };
        refuses("a tree is too deep", |kind| {
            (0..=MAX_DEPTH).for_each(|_| ask(&mut kind.cells[2], 0))
        });
        refuses("a cell is missing, or comes twice", |kind| kind.cells[2].position = 1);
        refuses("a value does not fit its cell", |kind| kind.cells[0].zero = 256);
        refuses("a kind has more quiet cells than cells", |kind| kind.quiet_cells = 2);
        refuses("a gate is wider than a bit", |kind| kind.cells.swap(1, 2));
        refuses("a kind has no gate", |kind| kind.cells.truncate(1));
        refuses("a clock's period is too short", |kind| {
            kind.clock = Some(Clock { period: 0, rate: 1 })
        });
    }

    #[test]
    fn a_file_that_has_changed_in_any_way_is_refused() {
        let bytes = write([kind()].iter());
        for at in 0..bytes.len() {
            let mut changed = bytes.clone();
            changed[at] ^= 2;
            assert!(read(&changed).is_err() && read(&bytes[..at]).is_err(), "at {at}");
        }
        assert_eq!(read(&[MAGIC, &[2]].concat()), Err(ModelError::Format(2)));
        assert_eq!(
            read(b"version https://git-lfs.github.com/spec/v1\n"),
            Err(ModelError::NotAModel)
        );
    }
}
