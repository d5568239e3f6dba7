//! The front ends. Each lowers what the user wrote to the schema's tree, and has it validated.

pub(crate) mod derive;
pub(crate) mod expression;
pub(crate) mod toml;
