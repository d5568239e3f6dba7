//! Version 2, which is the servers'.

use sendtable::__tools::PacketFormat;
use sendtable::{self as runtime, Timeline};

pub(crate) use self::session::body;
use crate as soak;
use crate::client::Player;
use crate::witness::Role;

#[path = "features.rs"]
mod features;
#[path = "session.rs"]
mod session;

/// The generated code.
pub mod protocol {
    sendtable::include_protocol!("v2");
}

fn health_and_rest(ship: &protocol::Ship) -> (u16, Option<u64>) {
    (ship.hull + ship.shield, Some(features::hash_of_new_fields(ship)))
}

pub(crate) fn on_display(role: Role) -> Box<dyn Player> {
    features::player(role, Timeline::Display, PacketFormat::NEWEST)
}

pub(crate) fn on_arrival(role: Role) -> Box<dyn Player> {
    features::player(role, Timeline::Arrival, PacketFormat::NEWEST)
}

pub(crate) fn in_format_1(role: Role) -> Box<dyn Player> {
    features::player(role, Timeline::Arrival, PacketFormat::V1)
}
