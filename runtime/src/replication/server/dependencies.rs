//! What queued messages are waiting for. The server holds a message back until the client has the
//! entities and entries that it names.

use crate::EntityId;
use crate::connection::DependencyToken;
use crate::replication::bitset::{SetMember, WorkSet};
use crate::replication::{EntryKey, Tables};

/// Something that a message names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) enum Dependency {
    Entry(EntryKey),
    Entity(EntityId),
    /// For a message with a `timing`: a snapshot frame of this tick or a later one.
    Tick(u64),
    /// For a message with a `timing`: the entity as it was in this tick, or later.
    State {
        id: EntityId,
        tick: u64,
    },
}

impl Dependency {
    /// What a frame carries in order to meet it, once it is sendable.
    pub fn carrier(self) -> Self {
        match self {
            Self::State { id, .. } => Self::Entity(id),
            Self::Tick(_) => Self::Tick(0),
            _ => self,
        }
    }
}

/// How far a dependency is from being met for one peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Readiness {
    /// The peer has it, or is not going to get it.
    Met,
    /// It can travel in the message's own packet.
    Sendable,
    /// Its tick has not ended.
    Unpublished,
    /// The peer is loading, or it is in a reliable update.
    Held,
}

impl SetMember for DependencyToken {
    fn to_bit(self) -> usize {
        self.0 as usize
    }

    fn from_bit(bit: usize) -> Self {
        Self(bit as u64)
    }
}

/// One peer's. Each token is that of a queued message, so the connection's send queues bound them.
#[derive(Debug, Default)]
pub(crate) struct Dependencies {
    /// By token.
    unmet: Vec<Vec<Dependency>>,
    free: Vec<DependencyToken>,
    /// The tokens that had unmet dependencies when last looked at.
    pub waiting: WorkSet<DependencyToken>,
    /// The packet last written, and the [`Dependency::carrier`]s in it.
    pub last_packet: u64,
    pub in_last_packet: Vec<Dependency>,
}

impl Dependencies {
    pub fn add(&mut self, dependencies: &[Dependency]) -> DependencyToken {
        let token = self.free.pop().unwrap_or_else(|| {
            self.unmet.push(Vec::new());
            DependencyToken::from_bit(self.unmet.len() - 1)
        });
        dependencies.clone_into(&mut self.unmet[token.to_bit()]);
        self.waiting.insert(token);
        token
    }

    /// Whether every message that had a token is acked or dropped.
    pub fn is_idle(&self) -> bool {
        self.free.len() == self.unmet.len()
    }

    pub fn unmet(&self, token: DependencyToken) -> &[Dependency] {
        &self.unmet[token.to_bit()]
    }

    /// The entities that waiting messages name.
    pub fn entities(&self) -> impl Iterator<Item = EntityId> {
        self.waiting.iter().flat_map(|token| self.unmet(token)).filter_map(|it| match it {
            Dependency::Entity(id) => Some(*id),
            _ => None,
        })
    }

    /// The entities of which messages with a `timing` wait for a state.
    pub fn states(&self) -> impl Iterator<Item = EntityId> {
        self.waiting.iter().flat_map(|token| self.unmet(token)).filter_map(|it| match it {
            Dependency::State { id, .. } => Some(*id),
            _ => None,
        })
    }

    /// Lends a message's list, until [`Self::put_back`] returns what is left of it.
    pub fn take(&mut self, token: DependencyToken) -> Vec<Dependency> {
        std::mem::take(&mut self.unmet[token.to_bit()])
    }

    pub fn put_back(&mut self, token: DependencyToken, unmet: Vec<Dependency>) {
        if unmet.is_empty() {
            self.waiting.remove(token);
        }
        self.unmet[token.to_bit()] = unmet;
    }

    /// Stops waiting for what does not outlive a level.
    pub fn leave_level(&mut self, tables: &Tables) {
        for token in (0..self.unmet.len()).map(DependencyToken::from_bit) {
            let mut unmet = self.take(token);
            unmet.retain(|each| match each {
                Dependency::Entry(key) => tables.is_kept(key.table),
                Dependency::Tick(_) => true,
                Dependency::Entity(_) | Dependency::State { .. } => false,
            });
            self.put_back(token, unmet);
        }
        self.in_last_packet.clear();
    }

    pub fn release(&mut self, token: DependencyToken) {
        self.unmet[token.to_bit()].clear();
        self.waiting.remove(token);
        self.free.push(token);
    }
}
