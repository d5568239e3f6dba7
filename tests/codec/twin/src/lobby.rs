//! The same declarations as `lobby.toml`.

#![allow(missing_docs, reason = "each item mirrors one of the schema file's")]

use alloc::collections::{BTreeMap, BTreeSet};
use alloc::string::String;
use core::time::Duration;

use netcode::Wire;

pub const SEATS: usize = 8;
pub const LAST_SEAT: u8 = SEATS as u8 - 1;
pub const REACH: f32 = 12.5;
pub const DEBT: i32 = -(1 << 4);

netcode::protocol! {
    pub protocol Lobby { crate = netcode }

    channel Events { delivery = "ordered" }
    channel Scores { delivery = "latest" }

    message Numbers { from = "client", channel = Events }
    message Collections { from = "client", channel = Events }
    message Sit { from = "client", channel = Events, reply = Team }
    message Score { from = "server", channel = Scores, key = "seat", max_keys = SEATS }
}

#[derive(Clone, Copy, Debug, PartialEq, Wire)]
#[sendtable(crate = netcode, names = [Jump, Fire, OnGround])]
pub struct Buttons(pub u8);

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Wire)]
#[sendtable(crate = netcode)]
pub enum Team {
    Spectator = -1,
    Red,
    Blue = SEATS as isize,
}

#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Wire)]
#[sendtable(crate = netcode)]
pub struct Cell {
    #[sendtable(type = "u3")]
    pub row: u8,
    pub team: Team,
}

#[derive(Clone, Debug, PartialEq, Wire)]
#[sendtable(crate = netcode)]
pub struct Numbers {
    #[sendtable(max = LAST_SEAT, default = SEATS / 2)]
    pub seat: u8,
    #[sendtable(min = DEBT, max = 5)]
    pub credit: i8,
    #[sendtable(min = -REACH, max = REACH, step = 0.5)]
    pub reach: f32,
    pub buttons: Buttons,
    pub team: Team,
    pub account: u128,
    pub balance: i128,
    pub uptime: Duration,
    #[sendtable(max = 600, step = 0.1)]
    pub round: Duration,
    #[sendtable(max = 1, step = 0.001, clamp)]
    pub ping: Duration,
}

#[derive(Clone, Debug, PartialEq, Wire)]
#[sendtable(crate = netcode)]
pub struct Collections {
    #[sendtable(type = "u3")]
    pub lead: u8,
    #[sendtable(map = SEATS)]
    pub items: BTreeMap<u16, u32>,
    #[sendtable(map = 3, key = { max = 3 }, max = 5)]
    pub labels: BTreeMap<String, String>,
    #[sendtable(set = 4)]
    pub cells: BTreeSet<Cell>,
    #[sendtable(map = [3, 2])]
    pub bags: Option<BTreeMap<Team, BTreeMap<bool, u8>>>,
}

#[derive(Clone, Debug, PartialEq, Wire)]
#[sendtable(crate = netcode)]
pub struct Sit {
    #[sendtable(max = SEATS - 1)]
    pub seat: u8,
}

#[derive(Clone, Debug, PartialEq, Wire)]
#[sendtable(crate = netcode)]
pub struct Score {
    #[sendtable(max = "LAST_SEAT")]
    pub seat: u8,
    pub points: u16,
}
