//! Generates Rust from a sendtable schema.
//!
//! Add this crate to `[build-dependencies]` and call it from `build.rs`:
//!
//! ```no_run
//! fn main() -> Result<(), sendtable_codegen::Error> {
//!     sendtable_codegen::compile("arena.toml")
//! }
//! ```
//!
//! Then `sendtable::include_protocol!("arena")` brings the code into a module of your crate.
//! [`Builder`] has the options.

mod builder;
mod emit;
mod error;
mod front;
mod lock;
mod model;
mod paths;
mod project;
mod render;
mod sources;

pub use builder::{Builder, compile};
pub use error::Error;

/// For the `sendtable` command and the derive macros, which pin this crate's exact version.
#[doc(hidden)]
pub mod __private {
    pub use crate::emit::Language;
    pub use crate::emit::common::describe::bit_layout;
    pub use crate::front::derive::{Derive, expand_derive, expand_protocol};
    pub use crate::front::toml::{Loaded, load, load_without_model, parse};
    pub use crate::lock::{Lock, read as read_lock};
    pub use crate::model::model_path;
    pub use crate::paths::shown_path;
    pub use crate::project::{Project, write_if_changed};
    pub use crate::render::Style;
    pub use crate::sources::{Disk, Files, Location, Sources, read_bounded};
}
