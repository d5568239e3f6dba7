//! One target for each parser.

pub mod demo;
pub mod handshake;
pub mod lock;
pub mod master;
pub mod message;
pub mod model;
pub mod packet;
pub mod query;
pub mod schema;
pub mod snapshot;
pub mod web;
