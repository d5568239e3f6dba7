//! The typed server and client. Each method encodes, calls its endpoint and decodes.

mod calls;
mod cell;
mod client;
mod convert;
mod hooks;
mod playback;
mod recording;
mod server;
#[cfg(feature = "service")]
mod serviceable;
mod tables;

pub use client::Client;
pub use playback::Playback;
pub use server::Server;
#[cfg(feature = "service")]
pub use serviceable::Serviceable;
#[cfg(feature = "service")]
pub(crate) use serviceable::{Driven, sealed};
