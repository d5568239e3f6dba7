//! The entities that a client expects its inputs to spawn.

use std::collections::BTreeSet;

use super::events::{ClientWorldEvent, EventQueue, QueuedEvent};
use crate::EntityId;
use crate::replication::SpawnGuess;

#[derive(Debug, Default)]
pub(super) struct SpawnGuesses {
    open: BTreeSet<SpawnGuess>,
    /// The last that was made, which may have failed at once.
    last: Option<SpawnGuess>,
    /// Nothing more is coming for the inputs up to this one.
    settled: u64,
    /// The last input with a guess, if the server has yet to be told.
    pub untold: Option<u64>,
}

impl SpawnGuesses {
    /// Adds a guess, which fails at once unless it `is_possible`.
    pub fn add(&mut self, input: u64, is_possible: bool, events: &mut EventQueue) -> SpawnGuess {
        let guess = |index| SpawnGuess { input, index };
        let last_open = self.open.range(guess(0)..=guess(u32::MAX)).next_back().copied();
        let last = last_open.max(self.last.filter(|last| last.input == input));
        let guess = guess(last.map_or(0, |last| last.index.saturating_add(1)));
        self.last = Some(guess);
        if is_possible && input > self.settled {
            self.open.insert(guess);
            self.untold = self.untold.max(Some(input));
        } else {
            push(guess, None, events);
        }
        guess
    }

    pub fn resolve(&mut self, guess: SpawnGuess, entity: EntityId, events: &mut EventQueue) {
        if self.open.remove(&guess) {
            push(guess, Some(entity), events);
        }
    }

    /// Fails the open guesses of the inputs up to `input`.
    pub fn settle(&mut self, input: u64, events: &mut EventQueue) {
        self.settled = self.settled.max(input);
        while let Some(&guess) = self.open.first().filter(|guess| guess.input <= input) {
            self.open.pop_first();
            push(guess, None, events);
        }
    }
}

fn push(guess: SpawnGuess, entity: Option<EntityId>, events: &mut EventQueue) {
    events.push(QueuedEvent::Event(ClientWorldEvent::SpawnResolved { guess, entity }));
}
