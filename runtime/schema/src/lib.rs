//! The schema model inside sendtable: types, validation, sizes, fingerprints and translation.
//!
//! This package serves the other sendtable packages, which pin its exact version. Nothing in it
//! is a stable interface; depend on `sendtable` and `sendtable-codegen` instead.

#![no_std]

extern crate alloc;

pub mod bits;
mod canonical;
pub mod dynamic;
mod model;
pub mod quantise;
mod size;
pub mod tree;
mod value;
mod versions;

pub use model::*;
pub use size::{Size, fewest_bits};
pub use value::{Value, ValueError, hex, parse_hex};
pub use versions::*;
