//! Compresses table entries for the reliable lane, once for all the peers that need the same ones.

use std::sync::Arc;

use crate::replication::dialect::Dialect;
use crate::replication::tables::Tables;
use crate::replication::wire::{COPY_BYTES, Control, write_copy};

/// One message of a copy.
#[derive(Clone, Debug)]
pub(super) struct Part {
    pub message: Arc<[u8]>,
    pub indices: Arc<[u32]>,
}

/// The copies made since the tick ended.
#[derive(Debug, Default)]
pub(super) struct Copies(Vec<(usize, Vec<u32>, Vec<Part>)>);

impl Copies {
    /// The messages that carry these entries of one of today's tables.
    pub fn of(
        &mut self,
        dialect: &Dialect,
        tables: &Tables,
        table: usize,
        indices: Vec<u32>,
    ) -> &[Part] {
        let found = self.0.iter().position(|copy| copy.0 == table && copy.1 == indices);
        let position = found.unwrap_or_else(|| {
            let parts = compress(dialect, tables, table, &indices);
            self.0.push((table, indices, parts));
            self.0.len() - 1
        });
        &self.0[position].2
    }
}

fn compress(dialect: &Dialect, tables: &Tables, table: usize, mut indices: &[u32]) -> Vec<Part> {
    let mut parts = Vec::new();
    let Some(own_table) = dialect.own_table(table) else { return parts };
    while !indices.is_empty() {
        let (mut entries, mut bytes, mut count) = (Vec::new(), 0, 0);
        while let Some(&index) = indices.get(count).filter(|_| bytes < COPY_BYTES) {
            let row = tables.get(table, index);
            if let Some(entry) = row.and_then(|row| dialect.lower_entry(table, row.update(index))) {
                bytes += entry.copy_bytes();
                entries.push(entry);
            }
            count += 1;
        }
        let deflated = write_copy(&entries);
        let message = Control::Entries { table: own_table as u64, deflated: &deflated };
        parts.push(Part { message: message.to_bytes().into(), indices: indices[..count].into() });
        indices = &indices[count..];
    }
    parts
}
