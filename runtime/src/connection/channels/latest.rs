//! The newest value of each message type on a `latest` channel.
//!
//! A value waits here, where a newer one can replace it, until the channel has sent all it had.

use std::ops::Range;

use super::Sender;
use crate::connection::replicator::DependencyToken;

/// A larger message is sent to its end even when superseded. Otherwise a value that changes
/// faster than it can be repaired would never arrive.
const MAX_ABANDONED_BYTES: u64 = 1024;

struct LatestValue {
    id: u32,
    is_waiting: bool,
    message: Vec<u8>,
    dependency: Option<DependencyToken>,
    /// Where the last value went in the stream.
    sent: Range<u64>,
}

#[derive(Default)]
pub(super) struct LatestValues {
    /// Sorted by id.
    values: Vec<LatestValue>,
    waiting_bytes: usize,
}

impl LatestValues {
    pub fn waiting_bytes(&self) -> usize {
        self.waiting_bytes
    }

    pub fn ready_bytes(&self, sender: &Sender) -> usize {
        sender.ready_bytes() + if sender.unsent_bytes() == 0 { self.waiting_bytes } else { 0 }
    }

    /// If an unsent value was replaced, returns its dependency token.
    pub fn set(
        &mut self,
        id: u32,
        message: &[u8],
        dependency: Option<DependencyToken>,
    ) -> Option<Option<DependencyToken>> {
        let index =
            self.values.binary_search_by_key(&id, |latest| latest.id).unwrap_or_else(|index| {
                let latest = LatestValue {
                    id,
                    is_waiting: false,
                    message: Vec::new(),
                    dependency: None,
                    sent: 0..0,
                };
                self.values.insert(index, latest);
                index
            });
        let latest = &mut self.values[index];
        let replaced = latest.is_waiting.then_some(latest.dependency);
        if latest.is_waiting {
            self.waiting_bytes -= 1 + latest.message.len();
        }
        self.waiting_bytes += 1 + message.len();
        latest.message.clear();
        latest.message.extend_from_slice(message);
        (latest.is_waiting, latest.dependency) = (true, dependency);
        replaced
    }

    pub fn flush(&mut self, sender: &mut Sender) {
        if self.waiting_bytes == 0 || sender.unsent_bytes() > 0 {
            return;
        }
        self.waiting_bytes = 0;
        for latest in self.values.iter_mut().filter(|latest| latest.is_waiting) {
            if latest.sent.end - latest.sent.start <= MAX_ABANDONED_BYTES {
                sender.abandon(latest.sent.clone());
            }
            let start = sender.end();
            sender.push(&[], &latest.message, latest.dependency);
            (latest.is_waiting, latest.sent) = (false, start..sender.end());
            if latest.message.len() as u64 > MAX_ABANDONED_BYTES {
                latest.message = Vec::new();
            }
        }
    }
}
