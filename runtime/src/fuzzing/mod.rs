//! For the targets in `tests/fuzz`: the parsers that the public API reaches only through a socket.
//!
//! They build with `--cfg sendtable_fuzzing` and all carriers. None of this is stable.

mod asker;
mod http3;
mod stream;

pub use asker::Asker;
pub use http3::Http3Server;
pub use stream::FramedStream;

pub use crate::os::udp::memory::Datagram;

/// The host and the port of a WebSocket URL.
pub fn parse_url(text: &str) -> std::io::Result<(String, u16)> {
    Ok(crate::os::tcp::url::parse(text)?.1)
}
