//! The newest value of each message type on a `latest` channel.
//!
//! A value waits here, where a newer one can replace it, until the lane has sent all it had.

use std::ops::Range;

use super::Sender;
use crate::connection::replicator::DependencyToken;

/// A larger message is sent to its end even when superseded. Otherwise a value that changes
/// faster than it can be repaired would never arrive.
const ABANDONED_BYTES: u64 = 1024;

struct Slot {
    id: u32,
    is_waiting: bool,
    value: Vec<u8>,
    gate: Option<DependencyToken>,
    /// Where the last value went in the stream.
    sent: Range<u64>,
}

#[derive(Default)]
pub(super) struct Latest {
    /// Sorted by id.
    slots: Vec<Slot>,
    waiting_bytes: usize,
}

impl Latest {
    pub fn waiting_bytes(&self) -> usize {
        self.waiting_bytes
    }

    pub fn ready_bytes(&self, sender: &Sender) -> usize {
        sender.ready_bytes() + if sender.unsent_bytes() == 0 { self.waiting_bytes } else { 0 }
    }

    /// If an unsent value was replaced, returns its gate.
    pub fn set(
        &mut self,
        id: u32,
        message: &[u8],
        gate: Option<DependencyToken>,
    ) -> Option<Option<DependencyToken>> {
        let index = self.slots.binary_search_by_key(&id, |slot| slot.id).unwrap_or_else(|index| {
            let slot = Slot { id, is_waiting: false, value: Vec::new(), gate: None, sent: 0..0 };
            self.slots.insert(index, slot);
            index
        });
        let slot = &mut self.slots[index];
        let replaced = slot.is_waiting.then_some(slot.gate);
        if slot.is_waiting {
            self.waiting_bytes -= 1 + slot.value.len();
        }
        self.waiting_bytes += 1 + message.len();
        slot.value.clear();
        slot.value.extend_from_slice(message);
        (slot.is_waiting, slot.gate) = (true, gate);
        replaced
    }

    pub fn flush(&mut self, sender: &mut Sender) {
        if self.waiting_bytes == 0 || sender.unsent_bytes() > 0 {
            return;
        }
        self.waiting_bytes = 0;
        for slot in self.slots.iter_mut().filter(|slot| slot.is_waiting) {
            if slot.sent.end - slot.sent.start <= ABANDONED_BYTES {
                sender.abandon(slot.sent.clone());
            }
            let start = sender.end();
            sender.push(&[], &slot.value, slot.gate);
            (slot.is_waiting, slot.sent) = (false, start..sender.end());
            if slot.value.len() as u64 > ABANDONED_BYTES {
                slot.value = Vec::new();
            }
        }
    }
}
