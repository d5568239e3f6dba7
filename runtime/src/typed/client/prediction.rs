//! A client's predictions of its own entities, and of what its inputs spawn.

use std::any::Any;
use std::collections::HashMap;

use crate::endpoint::{Predicted, SmoothedPrediction};
use crate::protocol::codec::encode_fields;
use crate::replication::{Prediction, SpawnGuess};
use crate::sync::lock;
use crate::typed::convert::{decode_input, decode_state};
use crate::{Client, Entity, EntityId, Id, Input, Protocol};

/// The [`SmoothedPrediction`] of each entity that has been blended lately.
#[derive(Default)]
pub(in crate::typed) struct BlendedPredictions {
    this_frame: HashMap<EntityId, Box<dyn Any + Send>>,
    last_frame: HashMap<EntityId, Box<dyn Any + Send>>,
}

impl BlendedPredictions {
    pub fn begin_frame(&mut self) {
        std::mem::swap(&mut self.this_frame, &mut self.last_frame);
        self.this_frame.clear();
    }

    fn take(&mut self, id: EntityId) -> Option<Box<dyn Any + Send>> {
        self.this_frame.remove(&id).or_else(|| self.last_frame.remove(&id))
    }
}

impl<E: Entity> Predicted for E {
    fn blend(&mut self, other: &Self, t: f32) {
        Entity::blend(self, other, t);
    }

    fn is_same(&self, other: &Self) -> bool {
        let [mut own, mut others] = [Vec::new(), Vec::new()];
        let encode = encode_fields::<E::Protocol, E>;
        (encode(self, &mut own), encode(other, &mut others)) == (Ok(()), Ok(())) && own == others
    }
}

/// Prediction.
impl<P: Protocol> Client<P> {
    /// An entity's newest state, with the inputs that the server had not taken by then. One that
    /// this client does not own has none.
    pub fn prediction<E, I>(&self, id: Id<E>) -> Option<Prediction<E, I>>
    where
        E: Entity<Protocol = P>,
        I: Input<Protocol = P>,
    {
        self.endpoint.with(|endpoint| endpoint.prediction(id.untyped(), decode_state, decode_input))
    }

    /// Replays an entity's [prediction](Self::prediction) through the game's own `step`. The result
    /// answers the player at once, and already includes any correction from the server.
    ///
    /// It moves once a tick. For drawing, see [`predict_blended`](Self::predict_blended).
    pub fn predict<E, I>(&self, id: Id<E>, mut step: impl FnMut(&mut E, &I)) -> Option<E>
    where
        E: Entity<Protocol = P>,
        I: Input<Protocol = P>,
    {
        let Prediction { mut state, inputs, .. } = self.prediction(id)?;
        inputs.iter().for_each(|input| step(&mut state, input));
        Some(state)
    }

    /// The [prediction](Self::predict) for drawing, which moves in every frame at any frame rate.
    ///
    /// Fields with `interpolate = true` are blended over the last input by the frame's
    /// [`tick_fraction`](crate::Frame::tick_fraction), and corrections to them are
    /// [eased out](crate::ClientConfig::correction_easing). The others are as `predict` has them.
    /// Call it in every frame, after sending the inputs that are due. `step` may be called for
    /// the same input several times.
    ///
    /// ```
    /// # use sendtable::{Client, Entity, Input};
    /// # fn frame<Player: Entity, Command: Input<Protocol = Player::Protocol>>(
    /// #     client: &Client<Player::Protocol>, step: fn(&mut Player, &Command), draw: fn(&Player),
    /// # ) {
    /// for id in client.owned::<Player>() {
    ///     if let Some(player) = client.predict_blended(id, step) {
    ///         draw(&player);
    ///     }
    /// }
    /// # }
    /// ```
    pub fn predict_blended<E, I>(&self, id: Id<E>, step: impl FnMut(&mut E, &I)) -> Option<E>
    where
        E: Entity<Protocol = P>,
        I: Input<Protocol = P>,
    {
        let id = id.untyped();
        let (prediction, frame) = self.endpoint.with(|endpoint| {
            endpoint.prediction(id, decode_state, decode_input).zip(endpoint.prediction_frame(id))
        })?;
        let last = lock(&self.blended).take(id).and_then(|last| last.downcast().ok());
        let (shown, next) =
            SmoothedPrediction::next(last.map(|last| *last), prediction, frame, step);
        lock(&self.blended).this_frame.insert(id, Box::new(next));
        Some(shown)
    }

    /// Says that the game is showing something which it expects an input to spawn, such as a shot.
    /// Call it right after the [`send_input`](Self::send_input) that returned `input`, once for
    /// each entity, in the order in which the server will call
    /// [`spawn_for`](crate::Server::spawn_for).
    ///
    /// Exactly one [`ClientEvent::SpawnResolved`](crate::ClientEvent) follows for the guess.
    pub fn predict_spawn(&mut self, input: u64) -> SpawnGuess {
        self.endpoint.with_mut(|endpoint| endpoint.predict_spawn(input))
    }
}
