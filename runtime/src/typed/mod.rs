//! The typed server and client. Each method encodes, calls its endpoint and decodes.

mod cell;
mod client;
mod recording;
mod server;
#[cfg(feature = "service")]
mod serviceable;
mod tables;

pub use client::Client;
pub use server::Server;
#[cfg(feature = "service")]
pub use serviceable::Serviceable;
#[cfg(feature = "service")]
pub(crate) use serviceable::{Driven, sealed};

use crate::Entity;
use crate::protocol::codec::decode_fields;
use crate::replication::Blend;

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
