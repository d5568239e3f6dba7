//! The player's own rockets, which fly from the frame of their command.

use sendtable::{EntityId, SpawnGuess};

use crate::map::Map;
use crate::protocol::Rocket;
use crate::rules;

/// They are a round trip ahead of the server's, which are therefore not drawn as well.
#[derive(Default)]
pub struct OwnRockets(Vec<OwnRocket>);

struct OwnRocket {
    guess: SpawnGuess,
    /// The server's rocket, once it has said which.
    entity: Option<EntityId>,
    /// `None` once it has met a wall.
    state: Option<Rocket>,
}

impl OwnRockets {
    pub fn launch(&mut self, guess: SpawnGuess, rocket: Rocket) {
        self.0.push(OwnRocket { guess, entity: None, state: Some(rocket) });
    }

    /// Moves them on by one command.
    pub fn fly(&mut self, map: &Map) {
        for own in &mut self.0 {
            own.state.take_if(|rocket| !rules::fly(rocket, map));
        }
    }

    /// With no entity the guess was wrong, as when the ship had just been wrecked.
    pub fn resolve(&mut self, guess: SpawnGuess, entity: Option<EntityId>) {
        self.0.retain(|own| own.guess != guess || entity.is_some());
        self.0.iter_mut().filter(|own| own.guess == guess).for_each(|own| own.entity = entity);
    }

    pub fn despawn(&mut self, entity: EntityId) {
        self.0.retain(|own| own.entity != Some(entity));
    }

    pub fn stands_for(&self, entity: EntityId) -> bool {
        self.0.iter().any(|own| own.entity == Some(entity))
    }

    pub fn flying(&self) -> impl Iterator<Item = Rocket> {
        self.0.iter().filter_map(|own| own.state.clone())
    }
}
