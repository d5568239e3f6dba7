//! Compresses table entries for the reliable lane, once for all the peers that need the same ones.

use std::cmp::Reverse;
use std::sync::Arc;

use crate::replication::format::{ControlMessage, TABLE_SNAPSHOT_BYTES, write_table_snapshot};
use crate::replication::server::peer::entries::TableChanges;
use crate::replication::tables::Tables;
use crate::replication::version::StateVersion;

/// One message of a copy.
#[derive(Clone, Debug)]
pub(in crate::replication) struct TableSnapshotPart {
    pub message: Arc<[u8]>,
    pub indices: Arc<[u32]>,
}

/// The copies made since the tick ended, and for each table at most one from before.
#[derive(Debug, Default)]
pub(in crate::replication) struct TableSnapshots(Vec<(usize, Vec<u32>, Vec<TableSnapshotPart>)>);

impl TableSnapshots {
    /// Keeps the largest copy of each table that has not changed, which the next joiner will need.
    pub fn start_tick(&mut self, changes: &[TableChanges]) {
        self.0.retain(|(table, ..)| changes[*table].is_empty());
        self.0.sort_unstable_by_key(|(table, indices, _)| (*table, Reverse(indices.len())));
        self.0.dedup_by_key(|(table, ..)| *table);
    }

    /// The messages that carry these entries of one of the current tables.
    pub fn of(
        &mut self,
        version: &StateVersion,
        tables: &Tables,
        table: usize,
        indices: Vec<u32>,
    ) -> &[TableSnapshotPart] {
        let found = self.0.iter().position(|state| state.0 == table && state.1 == indices);
        let position = found.unwrap_or_else(|| {
            let parts = compress(version, tables, table, &indices);
            self.0.push((table, indices, parts));
            self.0.len() - 1
        });
        &self.0[position].2
    }
}

fn compress(
    version: &StateVersion,
    tables: &Tables,
    table: usize,
    mut indices: &[u32],
) -> Vec<TableSnapshotPart> {
    let mut parts = Vec::new();
    let Some(wire_table) = version.wire_table(table) else { return parts };
    while !indices.is_empty() {
        let (mut entries, mut bytes, mut count) = (Vec::new(), 0, 0);
        while let Some(&index) = indices.get(count).filter(|_| bytes < TABLE_SNAPSHOT_BYTES) {
            let row = tables.get(table, index);
            if let Some(entry) =
                row.and_then(|row| version.downgrade_entry(table, row.update(index)))
            {
                bytes += entry.snapshot_bytes();
                entries.push(entry);
            }
            count += 1;
        }
        let deflated = write_table_snapshot(&entries);
        let message = ControlMessage::Entries { table: wire_table as u64, deflated: &deflated };
        parts.push(TableSnapshotPart {
            message: message.to_bytes().into(),
            indices: indices[..count].into(),
        });
        indices = &indices[count..];
    }
    parts
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_largest_copy_of_an_unchanged_table_outlives_the_tick() {
        let state = |table, count| (table, Vec::from_iter(0..count), Vec::new());
        let mut table_snapshots =
            TableSnapshots(vec![state(0, 1), state(1, 5), state(0, 9), state(2, 5), state(0, 2)]);
        let mut changes: [TableChanges; 3] = Default::default();
        changes[1].added.insert(5);
        changes[2].written.insert(0);
        table_snapshots.start_tick(&changes);
        assert!(
            table_snapshots
                .0
                .iter()
                .map(|(table, indices, _)| (*table, indices.len()))
                .eq([(0, 9)])
        );
    }
}
