//! What queued messages are waiting for.

use crate::EntityId;
use crate::connection::DependencyToken;
use crate::replication::bitset::WorkSet;

/// Something that a message names.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Dependency {
    /// One of the current tables, and an index.
    Entry((usize, u32)),
    Entity(EntityId),
}

/// How far a need is from being met for one peer.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Readiness {
    /// The peer has it, or is not going to get it.
    Met,
    /// It can ride in the message's own packet.
    Sendable,
    /// Its tick has not ended.
    Unpublished,
    /// The peer is loading, or it is on the reliable lane.
    Held,
}

/// The connection's send queues bound the gates.
#[derive(Debug, Default)]
pub(super) struct Dependencies {
    unmet: Vec<Vec<Dependency>>,
    free: Vec<usize>,
    /// The gates that had unmet needs when last looked at.
    pub waiting: WorkSet,
}

impl Dependencies {
    pub fn add(&mut self, dependencies: &[Dependency]) -> DependencyToken {
        let index = self.free.pop().unwrap_or_else(|| {
            self.unmet.push(Vec::new());
            self.unmet.len() - 1
        });
        dependencies.clone_into(&mut self.unmet[index]);
        self.waiting.insert(index);
        DependencyToken(index as u64)
    }

    pub fn dependencies(&self, index: usize) -> &[Dependency] {
        &self.unmet[index]
    }

    /// Drops the needs of one gate that `unmet` refuses.
    pub fn retain(&mut self, index: usize, unmet: impl FnMut(&Dependency) -> bool) {
        self.unmet[index].retain(unmet);
        if self.unmet[index].is_empty() {
            self.waiting.remove(index);
        }
    }

    pub fn retain_all(&mut self, mut unmet: impl FnMut(&Dependency) -> bool) {
        (0..self.unmet.len()).for_each(|index| self.retain(index, &mut unmet));
    }

    pub fn release(&mut self, token: DependencyToken) {
        self.retain(token.0 as usize, |_| false);
        self.free.push(token.0 as usize);
    }
}
