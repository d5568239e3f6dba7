//! One target for each parser.

pub mod demo;
pub mod ffi;
pub mod handshake;
pub mod lock;
pub mod master;
pub mod message;
pub mod model;
pub mod online;
pub mod packet;
pub mod query;
pub mod relay;
pub mod schema;
pub mod snapshot;
pub mod text;
pub mod turn;
pub mod web;
