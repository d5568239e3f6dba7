//! The schema model inside sendtable: types, validation, sizes, fingerprints and translation.
//!
//! This package serves the other sendtable packages, which pin its exact version. Nothing in it
//! is a stable interface; depend on `sendtable` and `sendtable-codegen` instead.

#![no_std]

extern crate alloc;

pub mod binary;
pub mod bits;
mod canonical;
pub mod coder_model;
mod diagnostic;
pub mod dynamic;
mod export;
pub mod expression;
pub mod flat;
pub mod keys;
pub mod limits;
mod model;
pub mod prepared;
pub mod quantise;
pub mod rust_names;
mod size;
pub mod tree;
mod validate;
mod value;
mod versions;

pub use bits::fewest_bits;
pub use diagnostic::{Diagnostic, is_unprintable, printable, quoted};
pub use export::{Detail, NULL_KEY, export, to_toml, to_toml_under, type_name};
pub use model::*;
pub use size::Size;
pub use validate::{nearest, validate};
pub use value::{Value, ValueError, hex, parse_hex};
pub use versions::*;
