//! Bits by name, as a tree in which every part is the sum of those within it.

use std::cmp::Reverse;
use std::collections::{BTreeMap, HashMap};

/// The most columns in a timeline.
const COLUMNS: u64 = 240;

/// The ticks profiled, in columns of equal length but for the last.
#[derive(Clone, Copy, serde::Serialize)]
pub struct Timeline {
    pub first_tick: u64,
    pub last_tick: u64,
    column_ticks: u64,
}

impl Timeline {
    pub fn new(first_tick: u64, last_tick: u64) -> Self {
        Self { first_tick, last_tick, column_ticks: (last_tick - first_tick + 1).div_ceil(COLUMNS) }
    }

    pub fn column(self, tick: u64) -> u64 {
        (tick.clamp(self.first_tick, self.last_tick) - self.first_tick) / self.column_ticks
    }
}

#[derive(serde::Serialize)]
pub struct Part {
    pub name: String,
    pub bits: u64,
    /// How often it occurred.
    pub count: u64,
    /// Column, bits and count, for each column that has any.
    columns: Vec<[u64; 3]>,
    /// The largest first, once settled.
    pub parts: Vec<Part>,
    #[serde(skip)]
    positions: HashMap<String, usize>,
}

impl Part {
    pub fn new(name: &str) -> Self {
        let (columns, parts, positions) = Default::default();
        Self { name: name.into(), bits: 0, count: 0, columns, parts, positions }
    }

    /// The part of that name within this one, which is made when first needed.
    pub fn part(&mut self, name: &str) -> &mut Self {
        let position = self.positions.get(name).copied().unwrap_or_else(|| {
            self.positions.insert(name.into(), self.parts.len());
            self.parts.push(Self::new(name));
            self.parts.len() - 1
        });
        &mut self.parts[position]
    }

    /// Counts one occurrence, with all that is within it. Columns must come in order.
    pub fn add(&mut self, column: u64, bits: u64) {
        (self.bits, self.count) = (self.bits + bits, self.count + 1);
        match self.columns.last_mut() {
            Some(last) if last[0] == column => *last = [column, last[1] + bits, last[2] + 1],
            _ => self.columns.push([column, bits, 1]),
        }
    }

    /// Counts one occurrence of a part within this one, unless it took nothing.
    pub fn add_to(&mut self, name: &str, column: u64, bits: u64) {
        if bits > 0 {
            self.part(name).add(column, bits);
        }
    }

    /// Sorts the parts, and gives those that only group others the sums of these.
    pub fn settle(&mut self) {
        self.parts.iter_mut().for_each(Self::settle);
        self.parts.sort_by_key(|part| Reverse(part.bits));
        if self.count == 0 {
            let mut sums = BTreeMap::<_, (u64, u64)>::new();
            for &[column, bits, count] in self.parts.iter().flat_map(|part| &part.columns) {
                let sum = sums.entry(column).or_default();
                *sum = (sum.0 + bits, sum.1 + count);
                (self.bits, self.count) = (self.bits + bits, self.count + count);
            }
            self.columns =
                sums.into_iter().map(|(column, (bits, count))| [column, bits, count]).collect();
        }
    }
}
