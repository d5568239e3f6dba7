//! The newest value of each message type on a `latest` channel, or of each of its keys.
//!
//! A value waits here, where a newer one can replace it, until the channel has sent all it had.

use std::collections::BTreeMap;
use std::ops::Range;

use super::Sender;
use super::layout::Routed;
use crate::connection::QueueError;
use crate::connection::replicator::DependencyToken;

/// A larger message is sent to its end even when superseded. Otherwise a value that changes
/// faster than it can be repaired would never arrive.
const MAX_ABANDONED_BYTES: u64 = 1024;

#[derive(Default)]
struct LatestValue {
    is_waiting: bool,
    message: Vec<u8>,
    dependency: Option<DependencyToken>,
    /// Where the last value went in the stream.
    sent: Range<u64>,
}

/// The values of one message type. They are boxed because most types have only one.
type ByKey = BTreeMap<u128, Box<LatestValue>>;

fn of_type(values: &mut Vec<(u32, ByKey)>, id: u32) -> &mut ByKey {
    let index = values.binary_search_by_key(&id, |(id, _)| *id).unwrap_or_else(|index| {
        values.insert(index, (id, ByKey::new()));
        index
    });
    &mut values[index].1
}

#[derive(Default)]
pub(super) struct LatestValues {
    /// Sorted by id.
    values: Vec<(u32, ByKey)>,
    /// The ids and keys of those that wait.
    waiting: Vec<(u32, u128)>,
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
        Routed { route, key, bytes: message }: Routed<'_>,
        dependency: Option<DependencyToken>,
        sender: &Sender,
    ) -> Result<Option<Option<DependencyToken>>, QueueError> {
        let (bits, max_keys) = key.map_or((0, 1), |key| (key.bits, key.max_keys));
        let by_key = of_type(&mut self.values, route.id);
        if by_key.len() >= max_keys && !by_key.contains_key(&bits) {
            by_key.retain(|_, latest| latest.is_waiting || latest.sent.end > sender.base());
            if by_key.len() >= max_keys {
                return Err(QueueError::Full { free_bytes: 0 });
            }
        }
        let latest = by_key.entry(bits).or_default();
        let replaced = latest.is_waiting.then_some(latest.dependency);
        if latest.is_waiting {
            self.waiting_bytes -= 1 + latest.message.len();
        } else {
            self.waiting.push((route.id, bits));
        }
        self.waiting_bytes += 1 + message.len();
        latest.message.clear();
        latest.message.extend_from_slice(message);
        (latest.is_waiting, latest.dependency) = (true, dependency);
        Ok(replaced)
    }

    pub fn flush(&mut self, sender: &mut Sender) {
        if self.waiting_bytes == 0 || sender.unsent_bytes() > 0 {
            return;
        }
        self.waiting_bytes = 0;
        self.waiting.sort_unstable();
        for (id, key) in self.waiting.drain(..) {
            let Some(latest) = of_type(&mut self.values, id).get_mut(&key) else { continue };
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
