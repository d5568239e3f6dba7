//! Compresses table snapshots a part at a time, and each part once for all the peers that need it.

use std::collections::BTreeMap;
use std::sync::{Arc, Mutex};

use super::Common;
use super::table_changes::TableChanges;
use crate::Time;
use crate::connection::PacketFormat;
use crate::replication::format::ControlMessage;
use crate::replication::{StateVersion, TableId, Tables, VersionIndex};
use crate::sync::lock;

/// No part crosses a multiple of this index, so a changed entry outdates nothing beyond.
pub(crate) const TABLE_RUN_ENTRIES: u32 = 2048;
/// A part ends with the entry that takes it to this many bytes, which bounds its compression time.
const PART_BYTES: usize = 96 << 10;

/// How many more bytes of table snapshots one peer may have compressed at one moment.
#[derive(Debug)]
pub(crate) struct CompressionBudget {
    at: Time,
    bytes: usize,
}

impl Default for CompressionBudget {
    fn default() -> Self {
        Self { at: Time::ZERO, bytes: PART_BYTES }
    }
}

impl CompressionBudget {
    /// It is whole again whenever the time has changed.
    pub fn bytes_left(&mut self, now: Time) -> &mut usize {
        if self.at != now {
            *self = Self { at: now, bytes: PART_BYTES };
        }
        &mut self.bytes
    }
}

/// One control message of a table snapshot, and the entries in it.
#[derive(Clone, Debug)]
pub(crate) struct TableSnapshotPart {
    pub message: Arc<[u8]>,
    pub indices: Arc<[u32]>,
    /// Before compression.
    pub bytes: usize,
}

/// Who a part is for, and which run of a table it is in.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
struct RunKey {
    table: TableId,
    run: u32,
    version: VersionIndex,
    format: PacketFormat,
}

/// The parts of one run hold no entry twice, which bounds the cache by the tables.
#[derive(Debug, Default)]
pub(crate) struct TableCache(Mutex<BTreeMap<RunKey, Vec<TableSnapshotPart>>>);

/// The peers that a part is compressed for.
#[derive(Clone, Copy)]
pub(super) struct TableReaders<'a> {
    pub index: VersionIndex,
    pub version: &'a StateVersion,
    pub format: PacketFormat,
}

impl TableCache {
    /// Forgets the runs in which the tick just published has rewritten an entry.
    pub fn forget_changed(&mut self, changes: &[TableChanges]) {
        if changes.iter().any(|changes| !changes.written.is_empty()) {
            lock(&self.0).retain(|key, _| {
                let next = changes[key.table.index()].written.next(key.run * TABLE_RUN_ENTRIES);
                next.is_none_or(|index| index / TABLE_RUN_ENTRIES > key.run)
            });
        }
    }

    pub fn leave_level(&mut self, tables: &Tables) {
        lock(&self.0).retain(|key, _| tables.is_kept(key.table));
    }

    /// The message that carries the first of these entries, which are of one run. Compressing one
    /// is charged to `budget`, and nothing is given once that is used up. Whether a part was cached
    /// must not change what a peer is sent, so one that was is charged too.
    pub(super) fn part(
        &self,
        common: &Common,
        readers: TableReaders<'_>,
        table: TableId,
        indices: &[u32],
        budget: &mut usize,
    ) -> Option<TableSnapshotPart> {
        if *budget == 0 {
            return None;
        }
        let run = indices[0] / TABLE_RUN_ENTRIES;
        let mut runs = lock(&self.0);
        let parts = runs
            .entry(RunKey { table, run, version: readers.index, format: readers.format })
            .or_default();
        let cached = parts.iter().find(|part| match part.bytes >= PART_BYTES {
            true => indices.starts_with(&part.indices),
            false => *indices == *part.indices,
        });
        if let Some(part) = cached {
            *budget = budget.saturating_sub(part.bytes);
            return Some(part.clone());
        }
        let part = compress(common, readers, table, indices)?;
        *budget = budget.saturating_sub(part.bytes);
        let (first, last) = (indices[0], indices[part.indices.len() - 1]);
        parts.retain(|old| old.indices[0] > last || old.indices[old.indices.len() - 1] < first);
        parts.push(part.clone());
        Some(part)
    }
}

fn compress(
    common: &Common,
    TableReaders { version, format, .. }: TableReaders<'_>,
    table: TableId,
    indices: &[u32],
) -> Option<TableSnapshotPart> {
    let (mut entries, mut bytes, mut count) = (Vec::new(), 0, 0);
    while let Some(&index) = indices.get(count).filter(|_| bytes < PART_BYTES) {
        if let Some(entry) = common.published_entry(table.key(index))
            && let Some(entry) = version.downgrade_entry(table, entry)
        {
            bytes += entry.snapshot_bytes();
            entries.push(entry);
        }
        count += 1;
    }
    let compressed = &format.control().write_table_snapshot(&entries);
    let message = ControlMessage::TableSnapshot { table: version.wire_table(table)?, compressed };
    let (message, indices) = (format.control().write(message).into(), indices[..count].into());
    Some(TableSnapshotPart { message, indices, bytes })
}
