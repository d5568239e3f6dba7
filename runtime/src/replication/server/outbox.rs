//! One peer's messages for the reliable lane, and what their acks will mean.

use std::collections::VecDeque;
use std::sync::Arc;

use super::log::Carried;
use crate::replication::wire::ControlMessage;

/// While this much is unacked, large entities and entries wait rather than go stale in a queue.
const BUSY_BYTES: usize = 128 << 10;

#[derive(Debug)]
pub(super) enum Receipt {
    Nothing,
    /// The peer has the level and its tables.
    Loaded,
    Entries {
        table: usize,
        indices: Arc<[u32]>,
    },
    Parcel {
        record: Carried,
        tick: u64,
    },
}

#[derive(Debug, Default)]
pub(super) struct Outbox {
    waiting: VecDeque<(Arc<[u8]>, Receipt)>,
    /// With the lane's position after each, and its length.
    in_flight: VecDeque<(u64, usize, Receipt)>,
    bytes: usize,
}

impl Outbox {
    pub fn push(&mut self, control: ControlMessage<'_>, receipt: Receipt) {
        self.push_bytes(control.to_bytes().into(), receipt);
    }

    pub fn push_bytes(&mut self, message: Arc<[u8]>, receipt: Receipt) {
        self.bytes += message.len();
        self.waiting.push_back((message, receipt));
    }

    pub fn is_busy(&self) -> bool {
        self.bytes >= BUSY_BYTES
    }

    /// Offers messages to the lane until it is full, and returns whether it took any.
    pub fn flush(&mut self, mut send: impl FnMut(&[u8]) -> Option<u64>) -> bool {
        let before = self.waiting.len();
        while let Some(position) = self.waiting.front().and_then(|(message, _)| send(message)) {
            let sent = self.waiting.pop_front();
            self.in_flight
                .extend(sent.map(|(message, receipt)| (position, message.len(), receipt)));
        }
        self.waiting.len() < before
    }

    /// The next receipt up to a position that the peer has read.
    pub fn pop_acked(&mut self, position: u64) -> Option<Receipt> {
        let (_, len, receipt) = self.in_flight.pop_front_if(|(end, ..)| *end <= position)?;
        self.bytes -= len;
        Some(receipt)
    }

    pub fn into_receipts(self) -> impl Iterator<Item = Receipt> {
        let waiting = self.waiting.into_iter().map(|(_, receipt)| receipt);
        waiting.chain(self.in_flight.into_iter().map(|(.., receipt)| receipt))
    }
}
