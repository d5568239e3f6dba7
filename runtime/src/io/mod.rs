//! Sockets, threads and clocks.

mod bind;
mod carrier;
mod carriers;
mod in_process;
#[cfg(feature = "service")]
mod service;
#[cfg(feature = "tcp")]
mod tcp;
mod ticker;
mod udp;

pub use carrier::Carrier;
pub use carriers::Carriers;
pub use in_process::InProcess;
#[cfg(feature = "service")]
pub use service::{Service, Serviceable};
#[cfg(feature = "tcp")]
pub use tcp::{Tcp, TcpStats};
pub use ticker::Ticker;
pub use udp::{Udp, UdpStats};
