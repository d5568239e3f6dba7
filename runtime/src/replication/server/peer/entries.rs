//! Which table entries one peer has yet to get, and whose turn it is.

use crate::replication::bitset::{BitSet, WorkSet};
use crate::replication::server::table_changes::TableChanges;
use crate::replication::{EntryKey, StateVersion, TableId, Tables};

#[derive(Debug, Default)]
struct TableAcks {
    /// How many of the table's entries the peer's version can hold.
    capacity: u32,
    /// Entries from here on have not been looked at, because their tick has not ended.
    end: u32,
    /// Those whose text is not acked, and those that have never been sent.
    unknown: WorkSet<u32>,
    unsent: WorkSet<u32>,
    /// Those to send. They take turns in the order of their indices, from `turn` on.
    due: WorkSet<u32>,
    turn: u32,
    /// Too large for a frame, and in a control message that is not acked yet.
    in_control: BitSet<u32>,
    /// Due again once that message is acked.
    blocked: BitSet<u32>,
}

#[derive(Debug)]
pub(crate) struct EntryAcks {
    /// By [`TableId`].
    tables: Vec<TableAcks>,
    /// Tables take turns too, so that a large one does not hold up a small one.
    turn: usize,
}

impl EntryAcks {
    pub fn new(tables: &Tables, version: &StateVersion) -> Self {
        let acks = tables.ids().map(|table| {
            let declared = version.wire_table(table).map(|own| &version.schema.tables[own.index()]);
            TableAcks { capacity: declared.map_or(0, |table| table.max), ..TableAcks::default() }
        });
        Self { tables: acks.collect(), turn: 0 }
    }

    /// Forgets a table that has been emptied.
    pub fn reset(&mut self, table: TableId) {
        let acks = &mut self.tables[table.index()];
        *acks = TableAcks { capacity: acks.capacity, ..TableAcks::default() };
    }

    /// Takes in the entries that are new to the peer, and those that the tick has changed.
    pub fn end_tick(&mut self, tables: &Tables, changes: &[TableChanges]) {
        for (table, (acks, changes)) in tables.ids().zip(self.tables.iter_mut().zip(changes)) {
            let end = tables.end(table).min(acks.capacity);
            let new = (acks.end..end).filter(|&index| tables.get(table.key(index)).is_some());
            let added = changes.added.iter().take_while(|&index| index < acks.end);
            for index in added.chain(new) {
                acks.unknown.insert(index);
                acks.unsent.insert(index);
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
        let acks = &self.tables[table.index()];
        index >= acks.capacity || (index < acks.end && !acks.unknown.contains(index))
    }

    /// Whether an entry that is not settled was added in a tick that has ended.
    pub fn is_published(&self, key: EntryKey) -> bool {
        self.tables[key.table.index()].unknown.contains(key.index)
    }

    pub fn are_all_known(&self) -> bool {
        self.tables.iter().all(|acks| acks.unknown.is_empty())
    }

    pub fn has_due(&self) -> bool {
        self.tables.iter().any(|acks| !acks.due.is_empty())
    }

    pub fn unsent_len(&self, table: TableId) -> usize {
        self.tables[table.index()].unsent.len()
    }

    /// The due entry whose turn it is.
    pub fn next_due(&self) -> Option<EntryKey> {
        (self.turn..self.tables.len()).chain(0..self.turn).find_map(|table| {
            let TableAcks { due, turn, .. } = &self.tables[table];
            Some(TableId::at(table).key(due.next(*turn).or_else(|| due.first())?))
        })
    }

    /// Passes the turn on from an entry that [`Self::next_due`] gave.
    pub fn end_turn(&mut self, key: EntryKey) {
        self.sent(key);
        self.turn = key.table.index() + 1;
        self.tables[key.table.index()].turn = key.index + 1;
    }

    pub fn take_due(&mut self, table: TableId) -> Vec<u32> {
        let acks = &mut self.tables[table.index()];
        let indices = acks.due.iter().collect();
        acks.due.clear();
        acks.unsent.clear();
        indices
    }

    pub fn take_unsent(&mut self, table: TableId) -> Vec<u32> {
        let indices = Vec::from_iter(self.tables[table.index()].unsent.iter());
        indices.iter().for_each(|&index| self.sent(table.key(index)));
        indices
    }

    /// Whether an entry that is too large for a frame is to go in a control message now. It has
    /// one at a time, so that no old data queues up before the new.
    pub fn take_oversize(&mut self, key: EntryKey) -> bool {
        let acks = &mut self.tables[key.table.index()];
        if !acks.due.contains(key.index) {
            return false;
        }
        let is_free = acks.in_control.insert(key.index);
        acks.blocked.set(key.index, !is_free);
        self.sent(key);
        is_free
    }

    pub fn sent(&mut self, key: EntryKey) {
        let acks = &mut self.tables[key.table.index()];
        acks.due.remove(key.index);
        acks.unsent.remove(key.index);
    }

    pub fn acked(&mut self, key: EntryKey) {
        self.tables[key.table.index()].unknown.remove(key.index);
    }

    pub fn lost(&mut self, key: EntryKey) {
        self.tables[key.table.index()].due.insert(key.index);
    }

    /// Notes that a control message with this entry is acked, or no longer awaited.
    pub fn left_control(&mut self, key: EntryKey) {
        let acks = &mut self.tables[key.table.index()];
        if acks.in_control.remove(key.index) && acks.blocked.remove(key.index) {
            acks.due.insert(key.index);
        }
    }
}
