//! What is the same in every output language.

pub(crate) mod describe;
pub(crate) mod select;
