//! Demos: a session's changes as frames, in a file of checksummed records.
//!
//! A `DemoWriter` observes an endpoint and turns its changes into bytes, which a [`Recorder`] writes
//! out. A `DemoReader` turns them back into changes, which a [`DemoPlayer`] feeds to a client.

mod error;
mod frame;
mod header;
mod index;
pub mod inspect;
mod perspective;
mod player;
mod reader;
mod record;
mod recorder;
mod world;
mod writer;

pub use error::DemoError;
pub(crate) use frame::{ChangeReader, ChangeWriter};
pub use header::{DemoInfo, DemoOrigin};
pub use player::DemoPlayer;
pub use recorder::Recorder;
pub(crate) use world::RecordedWorld;
#[cfg(feature = "__train")]
pub(crate) use {player::translation, reader::DemoReader};
