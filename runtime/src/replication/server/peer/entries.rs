//! Which table entries one peer has yet to get.

use crate::replication::bitset::WorkSet;
use crate::replication::server::store::TableChanges;
use crate::replication::{EntryKey, StateVersion, TableId, Tables};

#[derive(Debug, Default)]
struct TableAcks {
    /// How many of the table's entries the peer's version can hold.
    capacity: u32,
    /// Entries from here on have not been looked at, because their tick has not ended.
    end: u32,
    /// Those whose text is not acked.
    unknown: WorkSet<u32>,
    /// Those to send.
    due: WorkSet<u32>,
}

/// By [`TableId`].
#[derive(Debug)]
pub(crate) struct EntryAcks(Vec<TableAcks>);

impl EntryAcks {
    pub fn new(tables: &Tables, version: &StateVersion) -> Self {
        let acks = tables.ids().map(|table| {
            let declared = version.wire_table(table).map(|own| &version.schema.tables[own.index()]);
            TableAcks { capacity: declared.map_or(0, |table| table.max), ..TableAcks::default() }
        });
        Self(acks.collect())
    }

    /// Forgets a table that has been emptied.
    pub fn reset(&mut self, table: TableId) {
        let acks = &mut self.0[table.index()];
        *acks = TableAcks { capacity: acks.capacity, ..TableAcks::default() };
    }

    /// Takes in the entries that are new to the peer, and those that the tick has changed.
    pub fn end_tick(&mut self, tables: &Tables, changes: &[TableChanges]) {
        for (table, (acks, changes)) in tables.ids().zip(self.0.iter_mut().zip(changes)) {
            let end = tables.end(table).min(acks.capacity);
            let new = (acks.end..end).filter(|&index| tables.get(table.key(index)).is_some());
            let added = changes.added.iter().take_while(|&index| index < acks.end);
            for index in added.chain(new) {
                acks.unknown.insert(index);
                acks.due.insert(index);
            }
            let written = changes.written.iter().take_while(|&index| index < end);
            written.for_each(|index| acks.due.insert(index));
            acks.end = end;
        }
    }

    /// Whether a handle can go to the peer: it has the entry, or never will.
    #[inline]
    pub fn is_settled(&self, EntryKey { table, index }: EntryKey) -> bool {
        let acks = &self.0[table.index()];
        index >= acks.capacity || (index < acks.end && !acks.unknown.contains(index))
    }

    pub fn are_all_known(&self) -> bool {
        self.0.iter().all(|acks| acks.unknown.is_empty())
    }

    pub fn due_len(&self, table: TableId) -> usize {
        self.0[table.index()].due.len()
    }

    pub fn next_due(&self) -> Option<EntryKey> {
        let mut tables = self.0.iter().enumerate();
        tables.find_map(|(table, acks)| Some(TableId::at(table).key(acks.due.first()?)))
    }

    pub fn take_due(&mut self, table: TableId) -> Vec<u32> {
        let due = &mut self.0[table.index()].due;
        let indices = due.iter().collect();
        due.clear();
        indices
    }

    pub fn take_if_due(&mut self, key: EntryKey) -> bool {
        let is_due = self.0[key.table.index()].due.contains(key.index);
        self.sent(key);
        is_due
    }

    pub fn sent(&mut self, key: EntryKey) {
        self.0[key.table.index()].due.remove(key.index);
    }

    pub fn acked(&mut self, key: EntryKey) {
        self.0[key.table.index()].unknown.remove(key.index);
    }

    pub fn lost(&mut self, key: EntryKey) {
        self.0[key.table.index()].due.insert(key.index);
    }
}
