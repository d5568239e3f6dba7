//! The typed methods of `Server` and `Client`, and the setters of their configs.

mod client;
mod config;
mod entities;
mod play;
mod tables;

use super::shape::Blend;
use crate::Entity;
use crate::codec::decode_fields;

/// Decodes and blends what is displayed, if it is of kind `E`.
fn blended<E: Entity>((kind, blend): (usize, Blend<&[u8]>)) -> Option<E> {
    let mut state = decoded::<E>(kind, blend.from)?;
    if let Some((next, fraction)) = blend.toward {
        state.blend(&decoded(kind, next)?, fraction);
    }
    Some(state)
}

fn decoded<E: Entity>(kind: usize, fields: &[u8]) -> Option<E> {
    (kind == E::KIND as usize).then(|| decode_fields::<E::Protocol, E>(fields).ok())?
}
