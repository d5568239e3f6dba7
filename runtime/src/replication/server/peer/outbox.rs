//! One peer's control messages, and what their acks will mean.

use std::collections::VecDeque;
use std::sync::Arc;

use super::log::SentRecord;
use crate::replication::TableId;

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
        record: SentRecord,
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
    waiting: VecDeque<(Arc<[u8]>, OnAck)>,
    in_flight: VecDeque<UnackedControl>,
    bytes: usize,
}

impl ControlOutbox {
    pub fn push(&mut self, message: Arc<[u8]>, on_ack: OnAck) {
        self.bytes += on_ack.counted_bytes(&message);
        self.waiting.push_back((message, on_ack));
    }

    pub fn is_busy(&self) -> bool {
        self.bytes >= BUSY_BYTES
    }

    /// Offers messages to the internal channel until it is full, and returns whether it took any.
    pub fn flush(&mut self, mut send: impl FnMut(&[u8]) -> Option<u64>) -> bool {
        let before = self.waiting.len();
        while let Some(end) = self.waiting.front().and_then(|(message, _)| send(message))
            && let Some((message, on_ack)) = self.waiting.pop_front()
        {
            let counted_bytes = on_ack.counted_bytes(&message);
            self.in_flight.push_back(UnackedControl { end, counted_bytes, on_ack });
        }
        self.waiting.len() < before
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
