//! Entities that were spawned for a peer's inputs, until its client knows of them.

use std::collections::{BTreeMap, VecDeque};

use crate::EntityId;
use crate::replication::SpawnGuess;
use crate::replication::format::INPUT_WINDOW;

#[derive(Debug, Default)]
pub(crate) struct SpawnAnswers {
    /// The last guess that was used of each recent input.
    recent: VecDeque<SpawnGuess>,
    /// The entities that the client has yet to ack.
    on_their_way: BTreeMap<EntityId, SpawnGuess>,
    /// The last input for which the client has made a guess.
    pub asked: u64,
    answered: u64,
}

impl SpawnAnswers {
    /// Matches an entity with the next guess of an input.
    pub fn add(&mut self, input: u64, id: EntityId) {
        let earlier = self.recent.iter().position(|guess| guess.input == input);
        let index = earlier.and_then(|at| self.recent.remove(at)).map_or(0, |it| it.index + 1);
        if self.recent.len() == INPUT_WINDOW as usize {
            self.recent.pop_front();
        }
        self.recent.push_back(SpawnGuess { input, index });
        self.on_their_way.insert(id, SpawnGuess { input, index });
    }

    pub fn guess_of(&self, id: EntityId) -> Option<SpawnGuess> {
        self.on_their_way.get(&id).copied()
    }

    pub fn retain(&mut self, mut is_on_its_way: impl FnMut(EntityId) -> bool) {
        self.on_their_way.retain(|&id, _| is_on_its_way(id));
    }

    /// The input up to which nothing more is coming, if the client is waiting to hear that.
    pub fn take_answer(&mut self, applied_input: u64) -> Option<u64> {
        if self.answered >= self.asked {
            return None;
        }
        let waiting = self.on_their_way.values().map(|guess| guess.input.saturating_sub(1));
        let settled = waiting.fold(applied_input, u64::min);
        (settled > self.answered).then(|| {
            self.answered = settled;
            settled
        })
    }
}
