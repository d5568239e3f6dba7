//! A client's inputs, and prediction from them.

use super::{ClientEndpoint, Phase};
use crate::EntityId;
use crate::endpoint::EncodedState;
use crate::replication::{InputError, Prediction, PredictionFrame, ReadBuffers, SpawnGuess};

impl ClientEndpoint {
    /// Queues one tick's encoded input, and returns its number.
    pub fn send_input(&mut self, fields: &[u8]) -> Result<u64, InputError> {
        match self.phase {
            Phase::Playback(_) => Ok(0),
            _ if self.is_connected() => self.world.send_input(fields),
            _ => Err(InputError::NotConnected),
        }
    }

    /// An entity's newest state, with the inputs that the server had not taken by then.
    pub fn prediction<E, I>(
        &self,
        id: EntityId,
        decode_state: impl FnOnce(EncodedState<'_>) -> Option<E>,
        mut decode_input: impl FnMut(&[u8]) -> Option<I>,
    ) -> Option<Prediction<E, I>> {
        let (state, mut inputs) = (self.get(id, decode_state)?, Vec::new());
        let confirmed = ReadBuffers::with(|buffers| {
            self.world.unconfirmed_inputs(id, buffers, |fields| inputs.extend(decode_input(fields)))
        })?;
        Some(Prediction { state, confirmed, inputs })
    }

    /// What [`SmoothedPrediction`](crate::endpoint::SmoothedPrediction) needs beside the prediction.
    pub fn prediction_frame(&self, id: EntityId) -> Option<PredictionFrame> {
        self.world.prediction_frame(id)
    }

    /// Expects an input to spawn an entity.
    pub fn predict_spawn(&mut self, input: u64) -> SpawnGuess {
        self.world.predict_spawn(input, matches!(self.phase, Phase::Open(_)))
    }
}
