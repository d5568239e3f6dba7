//! Reading string tables, which is alike on both sides.

use std::sync::Arc;

use crate::Tick;
use crate::replication::{EntryId, Row, TableId, Tables};

/// An endpoint's string tables. A table that the schema lacks reads as an empty one.
#[derive(Clone, Copy, Debug)]
pub struct TableReader<'a>(pub(super) &'a Tables);

impl<'a> TableReader<'a> {
    /// An entry's string, unless the entry is null or belongs to another level.
    pub fn text(self, entry: EntryId) -> Option<&'a Arc<str>> {
        Some(&self.row(entry)?.text)
    }

    /// The encoded data beside an entry's string.
    pub fn data(self, entry: EntryId) -> Option<&'a [u8]> {
        Some(&self.row(entry)?.data)
    }

    /// The entry that has this string.
    pub fn find(self, table: TableId, text: &str) -> Option<EntryId> {
        Some(self.entry(table, self.0.find(self.known(table)?, text)?))
    }

    /// The entry with this index.
    pub fn entry_at(self, table: TableId, index: u32) -> Option<EntryId> {
        self.0.get(self.known(table)?.key(index)).map(|_| self.entry(table, index))
    }

    /// Every entry of a table, by index.
    pub fn entries(self, table: TableId) -> impl Iterator<Item = EntryId> {
        self.rows(table).map(move |(index, _)| self.entry(table, index))
    }

    /// The entries that were interned or given new data after `tick`.
    pub fn changed_since(self, table: TableId, tick: Tick) -> impl Iterator<Item = EntryId> {
        let changed = self.rows(table).filter(move |(_, row)| row.tick > tick.0);
        changed.map(move |(index, _)| self.entry(table, index))
    }

    /// The handle that resolves to this index now.
    pub(super) fn entry(self, table: TableId, index: u32) -> EntryId {
        self.0.handle(table.key(index))
    }

    fn row(self, entry: EntryId) -> Option<&'a Row> {
        self.known(entry.table).and_then(|_| self.0.resolve(entry))
    }

    fn rows(self, table: TableId) -> impl Iterator<Item = (u32, &'a Row)> {
        self.known(table).into_iter().flat_map(move |table| self.0.rows(table))
    }

    fn known(self, table: TableId) -> Option<TableId> {
        self.0.has(table).then_some(table)
    }
}
