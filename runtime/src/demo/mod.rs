//! Demos: a session's changes as frames, in a file of checksummed records.
//!
//! A world tells its changes to a *tape*, whose bytes a [`Recorder`] writes out. A *reader* turns
//! them back into changes, which a [`Playback`] feeds to a client.

mod error;
mod frame;
mod header;
mod index;
pub mod inspect;
mod playback;
mod reader;
mod record;
mod recorder;
mod world;
mod writer;

pub use error::DemoError;
pub(crate) use frame::{FrameReader, FrameWriter};
pub use header::{DemoInfo, DemoOrigin};
pub use playback::Playback;
pub use recorder::Recorder;
pub(crate) use world::{RecordedWorld, Stage};
pub(crate) use writer::DemoWriter;
