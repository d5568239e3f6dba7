//! One peer's control messages, and what their acks will mean.

use std::collections::VecDeque;
use std::sync::Arc;

use super::log::SentRecord;
use crate::replication::TableId;
use crate::replication::server::table_cache::{TABLE_RUN_ENTRIES, TableSnapshotPart};

/// While this much is unacked, large entities wait rather than go stale in a queue. Entries do not
/// count, since each is in few messages at a time. So neither can keep the other out.
const BUSY_BYTES: usize = 128 << 10;

#[derive(Debug)]
pub(crate) enum OnAck {
    Nothing,
    /// The peer has the level and its tables.
    Loaded,
    Entries {
        table: TableId,
        indices: Arc<[u32]>,
    },
    ReliableUpdate {
        records: Vec<SentRecord>,
        tick: u64,
    },
}

impl OnAck {
    /// What a message adds to how busy the outbox is.
    fn counted_bytes(&self, message: &[u8]) -> usize {
        if matches!(self, Self::Entries { .. }) { 0 } else { message.len() }
    }
}

#[derive(Debug)]
struct UnackedControl {
    /// The internal channel's position after the message.
    end: u64,
    counted_bytes: usize,
    on_ack: OnAck,
}

#[derive(Debug, Default)]
pub(crate) struct ControlOutbox {
    /// Entries have no message until their turn comes.
    waiting: VecDeque<(Option<Arc<[u8]>>, OnAck)>,
    in_flight: VecDeque<UnackedControl>,
    bytes: usize,
}

impl ControlOutbox {
    pub fn push(&mut self, message: Arc<[u8]>, on_ack: OnAck) {
        self.bytes += on_ack.counted_bytes(&message);
        self.waiting.push_back((Some(message), on_ack));
    }

    /// Queues entries, which ascend, to be sent as table snapshots.
    pub fn push_entries(&mut self, table: TableId, indices: &[u32]) {
        for run in indices.chunk_by(|a, b| a / TABLE_RUN_ENTRIES == b / TABLE_RUN_ENTRIES) {
            self.waiting.push_back((None, OnAck::Entries { table, indices: run.into() }));
        }
    }

    pub fn is_busy(&self) -> bool {
        self.bytes >= BUSY_BYTES
    }

    /// Offers messages to the internal channel until it is full, and returns whether it took any.
    /// `compress` gives the message for the first of some entries, unless that has to wait.
    #[inline]
    pub fn flush(
        &mut self,
        mut compress: impl FnMut(TableId, &[u32]) -> Option<TableSnapshotPart>,
        mut send: impl FnMut(&[u8]) -> Option<u64>,
    ) -> bool {
        let before = self.in_flight.len();
        while let Some((message, on_ack)) = self.waiting.pop_front() {
            if let Some(end) = message.as_deref().and_then(&mut send) {
                let counted_bytes = on_ack.counted_bytes(message.as_deref().unwrap_or_default());
                self.in_flight.push_back(UnackedControl { end, counted_bytes, on_ack });
            } else if let (None, &OnAck::Entries { table, ref indices }) = (&message, &on_ack)
                && let Some(part) = compress(table, indices)
            {
                if let rest @ [_, ..] = &indices[part.indices.len()..] {
                    self.waiting.push_front((None, OnAck::Entries { table, indices: rest.into() }));
                }
                self.waiting.push_front((
                    Some(part.message),
                    OnAck::Entries { table, indices: part.indices },
                ));
            } else {
                self.waiting.push_front((message, on_ack));
                break;
            }
        }
        self.in_flight.len() > before
    }

    /// The next message up to a position that the peer has read.
    pub fn pop_acked(&mut self, position: u64) -> Option<OnAck> {
        let acked = self.in_flight.pop_front_if(|unacked| unacked.end <= position)?;
        self.bytes -= acked.counted_bytes;
        Some(acked.on_ack)
    }

    pub fn into_unacked(self) -> impl Iterator<Item = OnAck> {
        let waiting = self.waiting.into_iter().map(|(_, on_ack)| on_ack);
        waiting.chain(self.in_flight.into_iter().map(|unacked| unacked.on_ack))
    }
}
