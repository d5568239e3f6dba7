//! Which table entries one peer has yet to get.

use crate::replication::bitset::WorkSet;
use crate::replication::tables::Tables;
use crate::replication::version::StateVersion;

#[derive(Debug, Default)]
struct TableAcks {
    /// How many of the current entries the peer's version can hold.
    capacity: u32,
    /// Entries from here on have not been looked at, because their tick has not ended.
    end: u32,
    /// Those whose text is not acked.
    unknown: WorkSet,
    /// Those to send.
    due: WorkSet,
}

/// By the current tables.
#[derive(Debug)]
pub(in crate::replication) struct EntryAcks(Vec<TableAcks>);

impl EntryAcks {
    pub fn new(current: &StateVersion, version: &StateVersion) -> Self {
        let capacity =
            |table| version.wire_table(table).map_or(0, |own| version.schema.tables[own].max);
        let owed = |table| TableAcks { capacity: capacity(table), ..TableAcks::default() };
        Self((0..current.schema.tables.len()).map(owed).collect())
    }

    /// Forgets a table that has been emptied.
    pub fn reset(&mut self, table: usize) {
        self.0[table] = TableAcks { capacity: self.0[table].capacity, ..TableAcks::default() };
    }

    /// Takes in the entries that are new to the peer, and the tick's `changed` ones.
    pub fn end_tick(&mut self, tables: &Tables, changed: &[TableChanges]) {
        for (table, (owed, changed)) in self.0.iter_mut().zip(changed).enumerate() {
            let end = tables.end(table).min(owed.capacity);
            let new = (owed.end..end).filter(|&index| tables.get(table, index).is_some());
            let added = changed.added.iter().take_while(|&index| index < owed.end as usize);
            for index in added.chain(new.map(|index| index as usize)) {
                owed.unknown.insert(index);
                owed.due.insert(index);
            }
            let written = changed.written.iter().take_while(|&index| index < end as usize);
            written.for_each(|index| owed.due.insert(index));
            owed.end = end;
        }
    }

    /// Whether a handle can go to the peer: it has the entry, or never will.
    #[inline]
    pub fn is_settled(&self, (table, index): (usize, u32)) -> bool {
        let owed = &self.0[table];
        index >= owed.capacity || (index < owed.end && !owed.unknown.contains(index as usize))
    }

    pub fn are_all_known(&self) -> bool {
        self.0.iter().all(|owed| owed.unknown.is_empty())
    }

    pub fn due_len(&self, table: usize) -> usize {
        self.0[table].due.len()
    }

    pub fn next_due(&self) -> Option<(usize, u32)> {
        self.0.iter().enumerate().find_map(|(table, owed)| Some((table, owed.due.next(0)? as u32)))
    }

    pub fn take_due(&mut self, table: usize) -> Vec<u32> {
        let indices = self.0[table].due.iter().map(|index| index as u32).collect();
        self.0[table].due.clear();
        indices
    }

    pub fn take_if_due(&mut self, (table, index): (usize, u32)) -> bool {
        let is_due = self.0[table].due.contains(index as usize);
        self.sent((table, index));
        is_due
    }

    pub fn sent(&mut self, (table, index): (usize, u32)) {
        self.0[table].due.remove(index as usize);
    }

    pub fn acked(&mut self, (table, index): (usize, u32)) {
        self.0[table].unknown.remove(index as usize);
    }

    pub fn lost(&mut self, (table, index): (usize, u32)) {
        self.0[table].due.insert(index as usize);
    }
}

/// What has happened to one table in this tick.
#[derive(Debug, Default)]
pub(in crate::replication) struct TableChanges {
    /// Only a mirror adds entries anywhere but at the end.
    pub added: WorkSet,
    pub written: WorkSet,
}

impl TableChanges {
    pub fn is_empty(&self) -> bool {
        self.added.is_empty() && self.written.is_empty()
    }
}
