//! For the targets in `tests/fuzz`: the parsers that the public API reaches only through a socket.
//!
//! cargo-fuzz sets `--cfg fuzzing` for every crate that it builds. None of this is stable.

#[cfg(feature = "query")]
mod asker;
#[cfg(feature = "webtransport")]
mod http3;
#[cfg(feature = "websocket")]
mod stream;

#[cfg(feature = "query")]
pub use asker::Asker;
#[cfg(feature = "webtransport")]
pub use http3::Http3Server;
#[cfg(feature = "websocket")]
pub use stream::FramedStream;
