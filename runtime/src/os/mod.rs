//! Sockets, threads, files and clocks.

mod bind;
mod check_export;
#[cfg(feature = "websocket")]
pub(crate) mod origins;
#[cfg(feature = "query")]
pub mod query;
#[cfg(feature = "service")]
mod service;
#[cfg(feature = "tcp")]
pub(crate) mod tcp;
mod ticker;
#[cfg(feature = "wss")]
pub(crate) mod tls;
pub(crate) mod udp;
#[cfg(feature = "tcp")]
mod waiting;
#[cfg(feature = "webtransport")]
pub(crate) mod webtransport;

pub use check_export::check_export;
#[cfg(feature = "service")]
pub use service::Service;
#[cfg(feature = "tcp")]
pub use tcp::{Tcp, TcpStats};
pub use ticker::Ticker;
#[cfg(feature = "wss")]
pub use tls::ServerCertificate;
pub use udp::{Udp, UdpStats};
#[cfg(feature = "webtransport")]
pub use webtransport::{WebTransport, WebTransportStats};
