//! The strings of a protocol's tables, as either side holds them.

use std::collections::HashMap;
use std::sync::Arc;

use sendtable_schema::Schema;

use super::format::EntryUpdate;
use super::{EntryId, EntryKey, Level, Sparse, TableId};

#[derive(Clone, Debug)]
pub(crate) struct Row {
    pub text: Arc<str>,
    /// Its encoded data.
    pub data: Vec<u8>,
    /// When it was interned or its data last changed.
    pub tick: u64,
    /// A hash of `text` that is not zero.
    check: u16,
}

impl Row {
    pub fn update(&self, index: u32) -> EntryUpdate {
        let text = Some(self.text.to_string());
        EntryUpdate { index, tick: self.tick, text, data: self.data.clone() }
    }

    /// Roughly the memory that it takes, with its place in the index by text.
    fn bytes(&self) -> usize {
        self.text.len() + self.data.len() + 64
    }
}

#[derive(Debug, Default)]
struct Rows {
    /// A client's can have holes while entries are on their way.
    by_index: Sparse<Option<Row>>,
    by_text: HashMap<Arc<str>, u32>,
    row_bytes: usize,
}

impl Rows {
    fn bytes(&self) -> usize {
        self.row_bytes + self.by_index.bytes()
    }
}

/// All of the current version's tables, and the level that their handles belong to.
#[derive(Debug)]
pub(crate) struct Tables {
    schema: Arc<Schema>,
    tables: Vec<Rows>,
    level: Level,
    /// The sum of the tables' own, which is asked for after every change.
    bytes: usize,
}

impl Tables {
    pub fn new(schema: Arc<Schema>) -> Self {
        let tables = schema.tables.iter().map(|_| Rows::default()).collect();
        Self { schema, tables, level: Level { number: 0, name: String::new() }, bytes: 0 }
    }

    pub fn ids(&self) -> impl Iterator<Item = TableId> + use<> {
        (0..self.tables.len()).map(TableId::at)
    }

    pub fn has(&self, table: TableId) -> bool {
        table.index() < self.tables.len()
    }

    /// Whether a table outlives its level.
    pub fn is_kept(&self, table: TableId) -> bool {
        self.schema.tables[table.index()].keep
    }

    pub fn level(&self) -> &Level {
        &self.level
    }

    /// Empties the tables that are not kept.
    pub fn start_level(&mut self, level: Level) {
        self.level = level;
        for (rows, _) in self.tables.iter_mut().zip(&self.schema.tables).filter(|(_, t)| !t.keep) {
            self.bytes -= std::mem::take(rows).bytes();
        }
    }

    /// The stamp of the handles that resolve in `table` now.
    fn stamp(&self, table: TableId) -> u8 {
        if self.is_kept(table) { 1 } else { 1 + (self.level.number % 255) as u8 }
    }

    pub fn get(&self, key: EntryKey) -> Option<&Row> {
        self.tables[key.table.index()].by_index.get(key.index as usize)?.as_ref()
    }

    /// The row that a handle names.
    pub fn resolve(&self, entry: EntryId) -> Option<&Row> {
        let row = self.get(entry.table.key(entry.index))?;
        (entry.stamp == self.stamp(entry.table) && [0, row.check].contains(&entry.check))
            .then_some(row)
    }

    /// The handle that resolves to an entry now.
    pub fn handle(&self, key @ EntryKey { table, index }: EntryKey) -> EntryId {
        let check = self.get(key).map_or(0, |row| row.check);
        EntryId { table, index, stamp: self.stamp(table), check }
    }

    /// The entry that a handle in encoded fields names.
    pub fn resolve_by_name(&self, table: &str, index: u32, stamp: u8) -> Option<EntryKey> {
        let position = self.schema.tables.binary_search_by(|each| each.name.as_str().cmp(table));
        let table = TableId::at(position.ok()?);
        self.resolve(EntryId { table, index, stamp, check: 0 }).map(|_| table.key(index))
    }

    pub fn find(&self, table: TableId, text: &str) -> Option<u32> {
        self.tables[table.index()].by_text.get(text).copied()
    }

    pub fn rows(&self, table: TableId) -> impl Iterator<Item = (u32, &Row)> {
        let places = self.tables[table.index()].by_index.iter();
        places.filter_map(|(index, row)| Some((index as u32, row.as_ref()?)))
    }

    /// The index after the last entry.
    pub fn end(&self, table: TableId) -> u32 {
        self.tables[table.index()].by_index.end() as u32
    }

    pub fn bytes(&self) -> usize {
        self.bytes
    }

    /// Adds an entry or replaces its data. An entry's text never changes.
    pub fn put(&mut self, key: EntryKey, text: &str, data: &[u8], tick: u64) {
        let EntryKey { table, index } = key;
        let rows = &mut self.tables[table.index()];
        self.bytes -= rows.bytes();
        let place = rows.by_index.make(index as usize);
        rows.row_bytes -= place.as_ref().map_or(0, Row::bytes);
        let row = place.get_or_insert_with(|| {
            let text = Arc::<str>::from(text);
            // Translation can shorten two texts to one, which then finds the first of them.
            let first = rows.by_text.entry(Arc::clone(&text)).or_insert(index);
            *first = index.min(*first);
            let check = (crc32c::crc32c(text.as_bytes()) as u16).max(1);
            Row { text, data: Vec::new(), tick, check }
        });
        data.clone_into(&mut row.data);
        row.tick = tick;
        rows.row_bytes += row.bytes();
        self.bytes += rows.bytes();
    }
}
