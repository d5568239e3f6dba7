//! What the game has yet to hear.

use std::collections::VecDeque;

use crate::EntityId;
use crate::replication::{EntityEvent, EntitySlot, Level, SpawnGuess, TableEvent};

/// An event of the client's world.
#[derive(Clone, Debug, PartialEq, Eq)]
pub(crate) enum ClientWorldEvent {
    Level(Level),
    Table(TableEvent),
    Entity(EntityEvent),
    Synced,
    SpawnResolved { guess: SpawnGuess, entity: Option<EntityId> },
}

/// Changes are listed by name and read when polled, so that they merge while the game is away.
#[derive(Debug)]
pub(super) enum QueuedEvent {
    Event(ClientWorldEvent),
    Changes {
        slot: EntitySlot,
        stay: u64,
    },
    /// Void once another level has begun, whose entries must come after its own event.
    Entries {
        epoch: u64,
    },
}

#[derive(Debug, Default)]
pub(super) struct EventQueue {
    queue: VecDeque<QueuedEvent>,
    pub bytes: usize,
}

impl EventQueue {
    pub fn push(&mut self, queued: QueuedEvent) {
        self.bytes += queued.bytes();
        self.queue.push_back(queued);
    }

    pub fn retain(&mut self, keep: impl FnMut(&QueuedEvent) -> bool) {
        self.queue.retain(keep);
        self.bytes = self.queue.iter().map(QueuedEvent::bytes).sum();
    }

    pub fn iter(&self) -> impl Iterator<Item = &QueuedEvent> {
        self.queue.iter()
    }

    #[inline]
    pub fn front(&self) -> Option<&QueuedEvent> {
        self.queue.front()
    }

    pub fn pop(&mut self) -> Option<QueuedEvent> {
        self.queue.pop_front().inspect(|queued| self.bytes -= queued.bytes())
    }
}

impl QueuedEvent {
    fn bytes(&self) -> usize {
        size_of::<Self>()
            + match self {
                Self::Event(ClientWorldEvent::Level(level)) => level.name.len(),
                Self::Event(ClientWorldEvent::Entity(event)) => event.heap_bytes(),
                _ => 0,
            }
    }
}
