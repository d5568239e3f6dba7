//! Version 3, which is newer than the servers.

use sendtable::__tools::PacketFormat;
use sendtable::{self as runtime, Timeline};

use crate as soak;
use crate::client::Player;
use crate::witness::Role;

#[path = "features.rs"]
mod features;
#[path = "session.rs"]
mod session;

mod protocol {
    sendtable::include_protocol!("v3");
}

fn health_and_rest(ship: &protocol::Ship) -> (u16, Option<u64>) {
    (1000 - ship.damage, Some(features::hash_of_new_fields(ship)))
}

pub fn on_display(role: Role) -> Box<dyn Player> {
    features::player(role, Timeline::Display, PacketFormat::NEWEST)
}

pub fn on_arrival(role: Role) -> Box<dyn Player> {
    features::player(role, Timeline::Arrival, PacketFormat::NEWEST)
}
