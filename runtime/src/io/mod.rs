//! Sockets, threads and clocks: the only code that touches the outside world.

mod bind;
mod carrier;
mod ticker;
mod udp;

pub use carrier::Carrier;
pub use ticker::Ticker;
pub use udp::{SocketStats, Udp};
