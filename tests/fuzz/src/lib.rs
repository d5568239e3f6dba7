//! The fuzz targets, and the games and hostile peers that they share.

mod files;
mod game;
mod input;
mod listings;
mod models;
mod mutate;
mod net;
mod protocols;
mod repository;
mod target;
pub mod targets;
mod translation;
mod values;

pub use mutate::mutate_toml;
pub use target::Target;

// `everything.toml` looks for this at the crate's root.
use codec_twin::quat_wire;
