//! Whole messages that wait for the game, in order of arrival.

use std::collections::{BTreeMap, VecDeque};

use sendtable_schema::Delivery;

use super::keys::{Key, NewestByKey};
use super::layout::{ChannelParams, Route, Routed};
use crate::connection::queue::ByteQueue;
use crate::connection::stats::{DropReason, StatsCounters};

/// Reliable messages are bounded by their windows, and all the others by this.
const MAX_UNRELIABLE_BYTES: usize = 1 << 20;

struct InboxEntry {
    len: u32,
    channel: u8,
    is_reliable: bool,
}

#[derive(Default)]
pub(in crate::connection) struct Inbox {
    bytes: ByteQueue,
    entries: VecDeque<InboxEntry>,
    unreliable_bytes: usize,
    /// The order of the newest message of each sequenced or latest type. Sorted by id.
    newest: Vec<(u32, u64)>,
    /// The same for the types that have a key.
    newest_by_key: BTreeMap<u32, NewestByKey>,
}

impl Inbox {
    #[inline]
    pub fn is_empty(&self) -> bool {
        self.entries.is_empty()
    }

    /// Says whether the message was kept. `order` orders it among those of its type.
    #[inline]
    pub fn push(
        &mut self,
        Routed { route, key, bytes: message }: Routed<'_>,
        spec: &ChannelParams,
        order: u64,
        counters: &mut StatsCounters,
    ) -> bool {
        let is_reliable = spec.is_reliable();
        let drop_reason = if !is_reliable && self.unreliable_bytes >= MAX_UNRELIABLE_BYTES {
            Some(DropReason::Unread)
        } else if matches!(spec.delivery, Delivery::Sequenced | Delivery::Latest) {
            (!self.advance(route.id, key, order)).then_some(DropReason::OutOfOrder)
        } else {
            None
        };
        if let Some(reason) = drop_reason {
            counters.count_drop(Some(route.channel.into()), reason);
            return false;
        }
        self.store(route, message, is_reliable, counters);
        true
    }

    /// `is_reliable` says that reading the message frees room in its channel's window.
    #[inline]
    pub fn store(
        &mut self,
        route: Route,
        message: &[u8],
        is_reliable: bool,
        counters: &mut StatsCounters,
    ) {
        if !is_reliable {
            self.unreliable_bytes += message.len() + size_of::<InboxEntry>();
        }
        counters.received.count(route, message.len());
        self.bytes.push(message);
        let len = message.len() as u32;
        self.entries.push_back(InboxEntry { len, channel: route.channel, is_reliable });
    }

    fn advance(&mut self, id: u32, key: Option<Key>, order: u64) -> bool {
        if let Some(key) = key {
            return self.newest_by_key.entry(id).or_default().advance(key, order);
        }
        match self.newest.binary_search_by_key(&id, |&(id, _)| id) {
            // Messages of one packet share their order, and come in the order they were sent.
            Ok(index) if order < self.newest[index].1 => return false,
            Ok(index) => self.newest[index].1 = order,
            Err(index) => self.newest.insert(index, (id, order)),
        }
        true
    }

    /// The oldest message, with its channel if that is reliable.
    #[inline]
    pub fn pop(&mut self) -> Option<(Option<usize>, &[u8])> {
        let InboxEntry { len, channel, is_reliable } = self.entries.pop_front()?;
        if !is_reliable {
            self.unreliable_bytes -= len as usize + size_of::<InboxEntry>();
        }
        Some((is_reliable.then_some(channel.into()), self.bytes.pop(len as usize)))
    }

    pub fn trim(&mut self) {
        if self.bytes.trim() {
            self.entries.shrink_to(16);
        }
    }
}
