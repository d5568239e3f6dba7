//! One peer's messages for the reliable lane, and what their acks will mean.

use std::collections::VecDeque;
use std::sync::Arc;

use crate::replication::format::ControlMessage;
use crate::replication::server::peer::log::SentRecord;

/// While this much is unacked, large entities and entries wait rather than go stale in a queue.
const BUSY_BYTES: usize = 128 << 10;

#[derive(Debug)]
pub(in crate::replication) enum OnAck {
    Nothing,
    /// The peer has the level and its tables.
    Loaded,
    Entries {
        table: usize,
        indices: Arc<[u32]>,
    },
    ReliableUpdate {
        record: SentRecord,
        tick: u64,
    },
}

#[derive(Debug, Default)]
pub(in crate::replication) struct ControlOutbox {
    waiting: VecDeque<(Arc<[u8]>, OnAck)>,
    /// With the lane's position after each, and its length.
    in_flight: VecDeque<(u64, usize, OnAck)>,
    bytes: usize,
}

impl ControlOutbox {
    pub fn push(&mut self, control: ControlMessage<'_>, on_ack: OnAck) {
        self.push_bytes(control.to_bytes().into(), on_ack);
    }

    pub fn push_bytes(&mut self, message: Arc<[u8]>, on_ack: OnAck) {
        self.bytes += message.len();
        self.waiting.push_back((message, on_ack));
    }

    pub fn is_busy(&self) -> bool {
        self.bytes >= BUSY_BYTES
    }

    /// Offers messages to the lane until it is full, and returns whether it took any.
    pub fn flush(&mut self, mut send: impl FnMut(&[u8]) -> Option<u64>) -> bool {
        let before = self.waiting.len();
        while let Some(position) = self.waiting.front().and_then(|(message, _)| send(message)) {
            let sent = self.waiting.pop_front();
            self.in_flight.extend(sent.map(|(message, on_ack)| (position, message.len(), on_ack)));
        }
        self.waiting.len() < before
    }

    /// The next receipt up to a position that the peer has read.
    pub fn pop_acked(&mut self, position: u64) -> Option<OnAck> {
        let (_, len, on_ack) = self.in_flight.pop_front_if(|(end, ..)| *end <= position)?;
        self.bytes -= len;
        Some(on_ack)
    }

    pub fn into_unacked(self) -> impl Iterator<Item = OnAck> {
        let waiting = self.waiting.into_iter().map(|(_, on_ack)| on_ack);
        waiting.chain(self.in_flight.into_iter().map(|(.., on_ack)| on_ack))
    }
}
