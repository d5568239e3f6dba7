//! The runtime's own files for the parsers that its public API reaches only through a socket.

#![allow(dead_code)]

#[path = "../../../../runtime/src/query/exchange.rs"]
mod exchange;
#[path = "../../../../runtime/src/io/tcp/framing.rs"]
mod framing;
#[path = "../../../../runtime/src/query/status.rs"]
mod status;
#[path = "../../../../runtime/src/transport/packet.rs"]
pub mod transport;
#[path = "../../../../runtime/src/io/tcp/websocket.rs"]
mod websocket;
#[path = "../../../../runtime/src/query/wire.rs"]
mod wire;

pub mod asker;
pub mod stream;

use sendtable::query::QueryError;
use status::{Info, Platform, Player, ServerKind};
