//! Tests of the runtime through its public API, on the simulator and on loopback.

mod channels;
mod demo;
mod formats;
mod interest;
mod links;
mod replication;
mod source;
mod support;
mod timeline;
mod transport;
mod untyped;
mod versions;
