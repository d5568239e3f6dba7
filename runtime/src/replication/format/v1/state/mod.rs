//! States and deltas.

mod decode;
mod encode;
mod model;

pub(crate) use decode::DeltaDecoder;
pub(crate) use model::{Baseline, Motion};
