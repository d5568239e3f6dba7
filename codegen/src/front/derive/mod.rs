//! The Rust front end: `#[derive(Wire)]`, `Entity`, `Input` and `protocol!`.
//!
//! Each macro lowers what it sees to a piece of the schema's tree, with placeholders for the types
//! that it only names. The one validator checks that piece, and the one emitter writes its code.
//! The piece is also embedded, and the runtime joins the pieces into the whole schema.

mod attributes;
mod constants;
mod declarations;
mod fields;
mod layers;
mod lowering;
mod options;
mod protocol;
mod standard_traits;
mod types;
mod unnamed;

pub use protocol::expand_protocol;
pub use types::{Derive, expand_derive};
