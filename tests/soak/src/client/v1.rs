//! Version 1, which has only what the first release can read.

use sendtable::__tools::PacketFormat;
use sendtable::{self as runtime, ClientConfig};

use self::session::Session;
use crate as soak;
use crate::client::Player;
use crate::witness::Role;

#[path = "session.rs"]
mod session;

mod protocol {
    sendtable::include_protocol!("v1");
}

fn health_and_rest(ship: &protocol::Ship) -> (u16, Option<u64>) {
    (ship.health, None)
}

/// Stands in for a released client where there is none.
pub fn in_format_1(role: Role) -> Box<dyn Player> {
    Session::boxed(role, ClientConfig::default().newest_packet_format(PacketFormat::V1), ())
}

pub(crate) fn player(role: Role) -> Box<dyn Player> {
    Session::boxed(role, ClientConfig::default(), ())
}
