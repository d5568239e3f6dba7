//! What generated code uses: the traits that it implements, handles, the codec and the embedded
//! schema. This layer is `no_std`.

pub(crate) mod calls;
pub(crate) mod codec;
pub(crate) mod constants;
pub(crate) mod derived;
pub(crate) mod embedded;
mod flags;
pub(crate) mod handles;
#[cfg(feature = "serde")]
mod handles_serde;
pub(crate) mod keys;
#[cfg(feature = "derive")]
pub(crate) mod macros;
mod primitives;
mod traits;

pub use traits::{
    ClientMessage, Codec, Entity, Input, Protocol, ProtocolError, ServerMessage, Table, Wire,
};
