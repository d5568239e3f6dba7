//! Generates Rust from a sendtable schema.

mod emit;
