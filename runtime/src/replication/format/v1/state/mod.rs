//! States, whole or as deltas.

mod decode;
mod encode;
mod model;

pub(crate) use decode::StateReader;
pub(crate) use encode::{write_sequences, write_state};
