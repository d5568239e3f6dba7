//! The settings of servers and clients.

mod client;
mod server;

pub use client::ClientConfig;
pub use server::{Admission, Encryption, ServerConfig};
