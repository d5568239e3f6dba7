//! Playing from a web page. `link.js` opens WebTransport and WebSocket links, both for the
//! `browser` feature and for the TypeScript package.

#[cfg(feature = "browser")]
mod carrier;
mod links;

#[cfg(feature = "browser")]
pub use carrier::Browser;
pub use links::{Link, LinkState, Links};

/// What a `Dialer` of `link.js` needs as its `workerScript`.
pub const WORKER_SCRIPT: &str = include_str!("worker.js");
