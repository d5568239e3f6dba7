//! The keys of `sequenced` and `latest` messages. A message replaces only those of its type that
//! have its key.

use std::collections::{BTreeMap, BTreeSet};
use std::sync::Arc;

use sendtable_schema::{MessageKey, Record, dynamic};

/// Where a message type has its key.
#[derive(Debug)]
pub(crate) struct KeySpec {
    pub record: Arc<Record>,
    pub key: MessageKey,
}

/// The key of one message.
#[derive(Clone, Copy)]
pub(in crate::connection) struct Key {
    pub bits: u128,
    /// How many keys of its type each side keeps track of.
    pub max_keys: usize,
}

impl KeySpec {
    /// A malformed message gets some key, and is dropped when it is decoded.
    pub(super) fn read(&self, message: &[u8], id_bits: u32) -> Key {
        let fields = &self.record.fields[..=self.key.field];
        let bits = dynamic::message_key(message, id_bits as usize, fields).unwrap_or(0);
        Key { bits, max_keys: self.key.max as usize }
    }
}

/// The order of the newest message for each key of one message type.
///
/// When it is full it forgets the key that has been quiet the longest, and from then on refuses
/// whatever is older than that. This never costs a `latest` channel a last value, because its sender
/// has at most `max_keys` keys between its oldest unacknowledged message and its newest.
#[derive(Default)]
pub(super) struct NewestByKey {
    orders: BTreeMap<u128, u64>,
    by_order: BTreeSet<(u64, u128)>,
    forgotten: u64,
}

impl NewestByKey {
    /// Whether a message is the newest of its key.
    pub fn advance(&mut self, key: Key, order: u64) -> bool {
        let known = self.orders.get(&key.bits).copied();
        if order < known.unwrap_or(self.forgotten) {
            return false;
        }
        if let Some(known) = known {
            self.by_order.remove(&(known, key.bits));
        }
        self.orders.insert(key.bits, order);
        self.by_order.insert((order, key.bits));
        if self.orders.len() > key.max_keys
            && let Some((order, quietest)) = self.by_order.pop_first()
        {
            self.orders.remove(&quietest);
            self.forgotten = order;
        }
        true
    }
}
