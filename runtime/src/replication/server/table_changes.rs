//! What the game has done to one table in this tick, and what peers are sent until the tick ends.

use std::collections::HashMap;
use std::ops::Range;

use crate::replication::Row;
use crate::replication::bitset::WorkSet;
use crate::replication::format::EntryUpdate;

#[derive(Debug)]
struct Replaced {
    tick: u64,
    data: Range<usize>,
}

#[derive(Debug, Default)]
pub(crate) struct TableChanges {
    /// Only a mirror adds entries anywhere but at the end.
    pub added: WorkSet<u32>,
    pub written: WorkSet<u32>,
    /// By index, what the written entries held when the last tick ended.
    replaced: HashMap<u32, Replaced>,
    replaced_data: Vec<u8>,
}

impl TableChanges {
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.written.is_empty()
    }

    /// Notes that `row` is about to get other data. `ended` is the last ended tick.
    pub fn rewrite(&mut self, index: u32, row: &Row, ended: u64) {
        self.written.insert(index);
        if row.tick <= ended {
            let start = self.replaced_data.len();
            self.replaced_data.extend(&row.data);
            let data = start..self.replaced_data.len();
            self.replaced.insert(index, Replaced { tick: row.tick, data });
        }
    }

    /// An entry as it stood when tick `ended` ended, unless it is newer.
    pub fn published(&self, index: u32, row: &Row, ended: u64) -> Option<EntryUpdate> {
        if row.tick <= ended {
            return Some(row.update(index));
        }
        let Replaced { tick, data } = self.replaced.get(&index)?;
        let data = self.replaced_data[data.clone()].to_vec();
        Some(EntryUpdate { tick: *tick, data, ..row.update(index) })
    }

    pub fn clear(&mut self) {
        self.added.clear();
        self.written.clear();
        self.replaced.clear();
        self.replaced_data.clear();
    }
}
