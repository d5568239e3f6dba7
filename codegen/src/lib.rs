//! Generates Rust from a sendtable schema.
