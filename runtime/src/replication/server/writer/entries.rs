//! Writes table entries into a frame, or has them sent as a control message if no frame could hold
//! them.

use super::frame::{FrameBuilder, Outcome, PacketFull};
use crate::replication::EntryKey;
use crate::replication::format::SnapshotSyntax;
use crate::replication::server::history::EntityHistory;

impl<S: SnapshotSyntax> FrameBuilder<'_, S> {
    pub fn write_entry(&mut self, key: EntryKey) -> Result<Outcome, PacketFull> {
        if self.draft.sent_entries.contains(&key) {
            return Ok(Outcome::UpToDate);
        }
        let (version, tick) = (&self.snapshots.version, self.header.tick);
        let entry = self.common.published_entry(key);
        let entry = entry.and_then(|entry| version.downgrade_entry(key.table, entry));
        let (Some(mut entry), Some(wire_table)) = (entry, version.wire_table(key.table)) else {
            return Ok(Outcome::NotYet);
        };
        entry.text.take_if(|_| self.peer.entries.is_settled(key));

        let start = self.draft.front.position();
        S::write_entry(&version.schema, wire_table, &entry, tick, &mut self.draft.front);
        let bits = self.draft.front.position() - start;
        if self.bits() <= self.limit_bits {
            self.peer.table_bytes += bits.div_ceil(8) as u64;
            self.peer.entries.sent(key);
            self.draft.sent_entries.push(key);
            return Ok(Outcome::UpToDate);
        }
        self.draft.front.rewind(start);
        if !self.is_too_large(bits) {
            return Err(PacketFull);
        }
        if self.peer.entries.take_oversize(key) {
            self.peer.outbox.push_entries(key.table, &[key.index]);
        }
        Ok(Outcome::NotYet)
    }

    /// Adds the entries that an entity names and the peer lacks.
    pub fn write_entries_of(&mut self, history: &EntityHistory) -> Result<Outcome, PacketFull> {
        for &key in &history.entries {
            if self.peer.entries.is_settled(key) || self.draft.sent_entries.contains(&key) {
                continue;
            }
            // The entity must fit too. If even a packet of its own is too small, it awaits acks.
            if self.is_half_full() {
                let is_first = self.draft.sent_records.is_empty();
                return if is_first { Ok(Outcome::NotYet) } else { Err(PacketFull) };
            } else if self.write_entry(key)? == Outcome::NotYet {
                return Ok(Outcome::NotYet);
            }
        }
        Ok(Outcome::UpToDate)
    }
}
