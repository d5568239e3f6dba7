//! Compresses a table snapshot once for all the peers that need the same entries.

use std::cmp::Reverse;
use std::sync::Arc;

use crate::connection::PacketFormat;
use crate::replication::format::{ControlMessage, TABLE_SNAPSHOT_BYTES};
use crate::replication::server::Common;
use crate::replication::server::table_changes::TableChanges;
use crate::replication::{StateVersion, TableId};

/// One control message of a table snapshot, and the entries in it.
#[derive(Debug)]
pub(crate) struct TableSnapshotPart {
    pub message: Arc<[u8]>,
    pub indices: Arc<[u32]>,
}

#[derive(Debug)]
struct TableSnapshot {
    table: TableId,
    indices: Vec<u32>,
    parts: Vec<TableSnapshotPart>,
}

#[derive(Debug)]
pub(crate) struct TableCache {
    version: Arc<StateVersion>,
    format: PacketFormat,
    /// Those made since the tick ended, and for each table at most one from before.
    snapshots: Vec<TableSnapshot>,
}

impl TableCache {
    pub(super) fn new(version: Arc<StateVersion>, format: PacketFormat) -> Self {
        Self { version, format, snapshots: Vec::new() }
    }

    /// Keeps only the largest snapshot of each unchanged table, which the next joiner will need.
    pub(super) fn forget_changed(&mut self, changes: &[TableChanges]) {
        self.snapshots.retain(|each| changes[each.table.index()].is_empty());
        self.snapshots.sort_unstable_by_key(|each| (each.table, Reverse(each.indices.len())));
        self.snapshots.dedup_by_key(|each| each.table);
    }

    /// The messages that carry these entries of a table.
    pub fn snapshot(
        &mut self,
        common: &Common,
        table: TableId,
        indices: Vec<u32>,
    ) -> &[TableSnapshotPart] {
        let is_wanted = |each: &TableSnapshot| each.table == table && each.indices == indices;
        let position = self.snapshots.iter().position(is_wanted).unwrap_or_else(|| {
            let parts = self.compress(common, table, &indices);
            self.snapshots.push(TableSnapshot { table, indices, parts });
            self.snapshots.len() - 1
        });
        &self.snapshots[position].parts
    }

    fn compress(
        &self,
        common: &Common,
        table: TableId,
        mut indices: &[u32],
    ) -> Vec<TableSnapshotPart> {
        let (syntax, mut parts) = (self.format.control(), Vec::new());
        let Some(wire_table) = self.version.wire_table(table) else { return parts };
        while !indices.is_empty() {
            let (mut entries, mut bytes, mut count) = (Vec::new(), 0, 0);
            while let Some(&index) = indices.get(count).filter(|_| bytes < TABLE_SNAPSHOT_BYTES) {
                if let Some(entry) = common.published_entry(table.key(index))
                    && let Some(entry) = self.version.downgrade_entry(table, entry)
                {
                    bytes += entry.snapshot_bytes();
                    entries.push(entry);
                }
                count += 1;
            }
            let compressed = &syntax.write_table_snapshot(&entries);
            let message = ControlMessage::TableSnapshot { table: wire_table, compressed };
            parts.push(TableSnapshotPart {
                message: syntax.write(message).into(),
                indices: indices[..count].into(),
            });
            indices = &indices[count..];
        }
        parts
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::replication::tests::samples::version;

    #[test]
    fn only_the_largest_snapshot_of_an_unchanged_table_outlives_the_tick() {
        let mut cache = TableCache::new(version(), PacketFormat::NEWEST);
        for (table, count) in [(0, 1), (1, 5), (0, 9), (2, 5), (0, 2)] {
            let indices = (0..count).collect();
            cache.snapshots.push(TableSnapshot { table: TableId(table), indices, parts: vec![] });
        }
        let mut changes: [TableChanges; 3] = Default::default();
        changes[1].added.insert(5);
        changes[2].written.insert(0);
        cache.forget_changed(&changes);
        assert!(cache.snapshots.iter().map(|it| (it.table.0, it.indices.len())).eq([(0, 9)]));
    }
}
