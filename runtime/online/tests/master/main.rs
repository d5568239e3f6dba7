//! The real `sendtable-master`, with hosts and players on loopback and in network namespaces.

mod command;
mod fleet;
mod guards;
mod http;
mod listings;
#[cfg(target_os = "linux")]
mod nat;
mod outages;
mod support;
