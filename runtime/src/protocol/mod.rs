//! What generated code uses: the traits that it implements, handles, the codec and the embedded
//! schema. This layer is `no_std`.

pub(crate) mod codec;
pub(crate) mod derived;
pub(crate) mod embedded;
pub(crate) mod handles;
#[cfg(feature = "serde")]
mod handles_serde;
#[cfg(feature = "derive")]
pub(crate) mod macros;
mod traits;

pub use traits::{
    ClientMessage, Codec, Entity, Input, Protocol, ProtocolError, ServerMessage, Table, Wire,
};
