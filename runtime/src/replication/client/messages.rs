//! Holds back the messages that are timed to the display, and those behind them.

use std::collections::btree_map::Entry;
use std::collections::{BTreeMap, BTreeSet, VecDeque};

use sendtable_schema::bits::BitReader;
use sendtable_schema::dynamic::{self, Handle};
use sendtable_schema::{Delivery, Side, Timing};

use super::ClientWorld;
use crate::EntityId;
use crate::replication::MessageStamp;
use crate::replication::bitset::BitSet;

/// With this many serials seen beyond a missing one, that one is given up.
const MAX_SERIALS_AHEAD: usize = 1 << 16;

/// The memory that a held message takes for each entity that it names.
const NAME_BYTES: usize = 64;

/// What a message refers to: a tick, and the entities that it names. Nothing without a stamp.
#[derive(Debug, Default)]
struct Subject {
    tick: u64,
    entities: Vec<EntityId>,
}

#[derive(Debug)]
struct HeldMessage {
    /// In the current version.
    bytes: Vec<u8>,
    subject: Subject,
    /// The display tick that it waits for.
    due: u64,
}

impl HeldMessage {
    fn bytes(&self) -> usize {
        size_of::<Self>() + self.bytes.len() + self.subject.entities.len() * NAME_BYTES
    }
}

#[derive(Debug, Default)]
pub(super) struct TimedMessages {
    /// The connection's ids of the messages that have a stamp.
    pub stamped_ids: BitSet<u32>,
    /// Every serial below this has been seen, and so have those in the set.
    seen_end: u64,
    seen_ahead: BTreeSet<u64>,
    /// By channel. No queue is empty.
    held: BTreeMap<usize, VecDeque<HeldMessage>>,
    pub held_bytes: usize,
    /// How many held messages name an entity as of a tick.
    named: BTreeMap<(EntityId, u64), usize>,
    /// That of the message which the game is handling.
    handled: Option<Subject>,
}

impl TimedMessages {
    pub fn has_seen(&self, awaited: u64) -> bool {
        self.seen_end >= awaited
    }

    /// Whether a held message names an entity as of `tick` or earlier.
    pub fn holds_any_about(&self, id: EntityId, tick: u64) -> bool {
        self.named.range((id, 0)..=(id, tick)).next().is_some()
    }

    /// The tick of the message that the game is handling, if that names an entity.
    #[inline]
    pub fn handled_tick(&self, id: EntityId) -> Option<u64> {
        let subject = self.handled.as_ref()?;
        subject.entities.binary_search(&id).is_ok().then_some(subject.tick)
    }

    #[inline]
    pub fn end_handling(&mut self) {
        self.handled = None;
    }

    pub fn drop_held(&mut self) {
        (self.held, self.named, self.held_bytes) = Default::default();
    }

    /// Lets what is held go without waiting for the display, as when its level has ended.
    pub fn release_held(&mut self) {
        self.held.values_mut().flatten().for_each(|held| held.due = 0);
    }

    fn see(&mut self, serial: u64) {
        if serial >= self.seen_end {
            self.seen_ahead.insert(serial);
        }
        while let Some(&first) = self.seen_ahead.first()
            && (first == self.seen_end || self.seen_ahead.len() > MAX_SERIALS_AHEAD)
        {
            self.seen_ahead.pop_first();
            self.seen_end = first + 1;
        }
    }
}

impl ClientWorld {
    /// Whether any message of this session has a stamp, so that all must pass [`Self::hold`].
    #[inline]
    pub fn has_timed_messages(&self) -> bool {
        self.entities.has_timed_messages
    }

    /// Takes the stamp off a message of the connection's version. `None` if it lacks one.
    pub fn unstamp<'a>(&mut self, message: &'a [u8]) -> Option<(&'a [u8], Option<MessageStamp>)> {
        let id = self.entities.version().schema.message_id(message)?;
        if !self.messages.stamped_ids.contains(id) {
            return Some((message, None));
        }
        let (message, stamp) = MessageStamp::split(message)?;
        stamp.serial.into_iter().for_each(|serial| self.messages.see(serial));
        Some((message, Some(stamp)))
    }

    /// The stamp that a recorded message of the current version has in the tick last shown.
    pub fn recorded_stamp(&self, message: &[u8]) -> Option<MessageStamp> {
        let schema = &self.current.schema;
        let timing = schema.message(Side::Server, schema.message_id(message)?)?.timing?;
        Some(MessageStamp { timing, tick: self.clock.newest, serial: None })
    }

    /// Keeps a message of the current version for [`Self::take_due_message`] if it has to wait.
    /// Returns whether it does.
    pub fn hold(&mut self, message: &[u8], stamp: Option<MessageStamp>) -> bool {
        let schema = &self.current.schema;
        let declared = schema.message_id(message).and_then(|id| schema.message(Side::Server, id));
        let Some(declared) = declared else { return false };
        let tick = stamp.map_or(0, |stamp| stamp.tick.min(self.clock.newest));
        let mut entities = Vec::new();
        if stamp.is_some() {
            let mut reader = BitReader::new(message);
            _ = reader.skip(schema.id_bits.into());
            _ = dynamic::scan_handles(&mut reader, &declared.record.fields, &mut |handle| {
                if let Handle::Ref { slot, generation } = handle {
                    entities.push(EntityId::new(slot, generation));
                }
            });
            entities.sort_unstable();
            entities.dedup();
        }
        let due = if stamp.is_some_and(|stamp| stamp.timing == Timing::Display) {
            let shown = entities.iter().filter_map(|&id| self.entities.on_screen_at(id, tick));
            shown.fold(tick, u64::max)
        } else {
            0
        };
        let subject = Subject { tick, entities };

        let is_ordered = schema.channels[declared.channel].delivery == Delivery::Ordered;
        let is_behind =
            (is_ordered || due > 0) && self.messages.held.contains_key(&declared.channel);
        if !is_behind && due <= self.display_tick() {
            self.messages.handled = Some(subject);
            return false;
        }
        for &id in &subject.entities {
            *self.messages.named.entry((id, tick)).or_default() += 1;
        }
        let held = HeldMessage { bytes: message.to_vec(), subject, due };
        self.messages.held_bytes += held.bytes();
        let queue = self.messages.held.entry(declared.channel).or_default();
        // A message that was overtaken goes before later ones, within reason.
        let later =
            queue.iter().rev().take(64).take_while(|each| !is_ordered && each.subject.tick > tick);
        queue.insert(queue.len() - later.count(), held);
        true
    }

    /// The next held message whose time has come, or with `is_ending` any.
    pub fn take_due_message(&mut self, is_ending: bool) -> Option<Vec<u8>> {
        let is_full = self.messages.held_bytes > self.settings.max_state_bytes / 8;
        let until = if is_ending || is_full { u64::MAX } else { self.display_tick() };
        let fronts = self
            .messages
            .held
            .iter()
            .filter_map(|(&channel, queue)| Some((queue.front()?, channel)));
        let (_, channel) = fronts
            .filter(|(held, _)| held.due <= until)
            .min_by_key(|(held, _)| held.subject.tick)?;
        let queue = self.messages.held.get_mut(&channel)?;
        let held = queue.pop_front()?;
        if queue.is_empty() {
            self.messages.held.remove(&channel);
        }
        self.messages.held_bytes -= held.bytes();
        for &id in &held.subject.entities {
            if let Entry::Occupied(mut count) = self.messages.named.entry((id, held.subject.tick)) {
                *count.get_mut() -= 1;
                if *count.get() == 0 {
                    count.remove();
                }
            }
        }
        self.messages.handled = Some(held.subject);
        Some(held.bytes)
    }
}
