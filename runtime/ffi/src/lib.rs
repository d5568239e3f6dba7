//! The C library: the untyped endpoints behind handles, with values as flat structs.
//!
//! `include/sendtable.h` is made from `api/`, whose comments are therefore written for C. All that
//! touches the caller's memory is in `foreign.rs`, `flat/import.rs` and `wasm/`.
//! Every export is marked
//! `unsafe(no_mangle)`, which is sound because the prefix `sendtable_` is ours alone.

mod api;
/// cbindgen:ignore
mod blended;
mod endpoint;
mod error;
mod flat;
mod foreign;
mod handles;
mod protocol;
#[cfg(test)]
mod tests;
/// cbindgen:ignore
#[cfg(target_arch = "wasm32")]
mod wasm;

#[cfg(sendtable_fuzzing)]
pub use api::fuzzing;
// No export takes these as types, since C can pass any number for an enum.
pub use api::{AddressKind, Property};
#[cfg(not(target_arch = "wasm32"))]
pub use api::{Sight, Visibility};

const _: () = assert!(cfg!(target_endian = "little"), "the flat form is little-endian");
