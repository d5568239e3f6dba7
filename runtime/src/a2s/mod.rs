//! Source's A2S query protocol, with no IO: its packets, a server's responder and the asking side.

mod error;
pub(crate) mod exchange;
mod limiter;
mod responder;
mod status;
pub(crate) mod wire;

pub use error::QueryError;
pub(crate) use responder::Responder;
pub use responder::StatusError;
pub use status::{Info, Platform, Player, ServerKind, Status};
