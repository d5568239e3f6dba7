//! Sockets, threads, files and clocks.

mod bind;
mod check_export;
#[cfg(feature = "query")]
pub mod query;
#[cfg(feature = "service")]
mod service;
#[cfg(feature = "tcp")]
pub(crate) mod tcp;
mod ticker;
mod udp;

pub use check_export::check_export;
#[cfg(feature = "service")]
pub use service::Service;
#[cfg(feature = "tcp")]
pub use tcp::{Tcp, TcpStats};
pub use ticker::Ticker;
pub use udp::{Udp, UdpStats};
