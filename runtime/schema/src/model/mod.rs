//! The resolved model. Only the validator builds one, so its readers trust every stated invariant.

mod protocol;
mod records;
mod types;
mod walk;

pub use protocol::*;
pub use records::*;
pub use types::*;
pub use walk::Category;
