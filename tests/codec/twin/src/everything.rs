//! The same declarations as `everything.toml`, in another order.

#![allow(missing_docs, reason = "each item mirrors one of the schema file's")]

use alloc::boxed::Box;
use alloc::string::String;
use alloc::vec::Vec;

use netcode::{BitVec, Entity, EntityId, Entry, Id, Input, Tick, Wire};
use serde::{Deserialize, Serialize};

netcode::protocol! {
    pub protocol Everything {
        version = 3,
        oldest = 3,
        max_entities = 1000,
        id_bits = 5,
        derive = [Serialize, Deserialize],
        crate = netcode,
    }

    input Command;
    entity Player;
    entity Crate;

    message Ping { from = "both", channel = Effects }
    message Integers { from = "both", channel = Events, id = 17 }
    message Floats { from = "client", channel = Moves }
    message Texts { from = "server", channel = Files }
    message Nesting { from = "server", channel = "Events" }
    message Handles { from = server, channel = Effects, timing = state }
    message Capped { from = "client", channel = Scores, max_size = 24 }

    table Settings(#[sendtable(list = 2)] Vec<Hit>) {
        max = 64,
        max_len = 32,
        keep,
        outside = "clamp",
    }
    table Assets(#[sendtable(type = "u2")] u8) { max = 300, max_len = 128 }
    table Names { max = 1, max_len = 8 }

    channel Scores { delivery = "latest" }
    channel Files { delivery = "unordered" }
    channel Moves { delivery = "sequenced" }
    channel Effects { delivery = "unreliable", priority = 2 }
    channel Events { delivery = "ordered", max_size = 65536, renamed_from = "Reliable" }
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Wire)]
#[sendtable(crate = netcode, transparent)]
pub struct Position(
    #[sendtable(type = "vec3", min = -512, max = 512, step = 0.03125)] pub glam::Vec3,
);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Wire)]
#[sendtable(crate = netcode, transparent)]
pub struct Health(#[sendtable(max = 200)] pub u8);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Wire)]
#[sendtable(crate = netcode, removed = { critical = false })]
pub struct Hit {
    pub victim: Id<Player>,
    #[sendtable(default = 10, renamed_from = "amount")]
    pub damage: Health,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Wire)]
#[sendtable(crate = netcode)]
pub struct Motion {
    #[sendtable(min = 0, max = 100, step = 0.1, interpolate)]
    pub speed: f32,
    #[sendtable(type = "u3")]
    pub gear: u8,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Wire)]
#[sendtable(crate = netcode)]
pub struct Tuple(pub u8, pub bool);

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Wire)]
#[sendtable(crate = netcode)]
pub struct Empty;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Wire)]
#[sendtable(crate = netcode, removed = { Knife = Pistol })]
pub enum Weapon {
    Pistol,
    Rocket {
        fuse_ms: u16,
        heat: f32,
    },
    #[sendtable(fallback = Pistol, renamed_from = ["Rail"])]
    Railgun,
    Named(#[sendtable(max = 9)] String),
    Paired(u64, Team),
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Wire)]
#[sendtable(crate = netcode, bits = 4)]
pub enum Team {
    Red,
    Blue,
    Green,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Wire)]
#[sendtable(crate = netcode, outside = "refuse")]
pub enum Only {
    One,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Wire)]
#[sendtable(crate = netcode)]
pub struct Integers {
    pub flag: bool,
    #[sendtable(type = "u1")]
    pub u1: u8,
    pub u8: u8,
    #[sendtable(type = "u13")]
    pub u13: u16,
    #[sendtable(type = "u57")]
    pub u57: u64,
    #[sendtable(type = "u58")]
    pub u58: u64,
    pub u64: u64,
    #[sendtable(type = "i2")]
    pub i2: i8,
    #[sendtable(type = "i23")]
    pub i23: i32,
    pub i64: i64,
    #[sendtable(min = -100, max = 1000, outside = "clamp")]
    pub score: i16,
    #[sendtable(min = 10, outside = "default", default = 10)]
    pub from_ten: u8,
    #[sendtable(max = -1, outside = "refuse")]
    pub below: i32,
    #[sendtable(min = 5, max = 5)]
    pub five: u8,
    #[sendtable(min = -3, max = 40, clamp)]
    pub clamped: i16,
    #[sendtable(type = "i6", clamp = true)]
    pub clamped_signed: i8,
    #[sendtable(type = "u10")]
    pub index: usize,
    #[sendtable(type = "varint")]
    pub varint: u64,
    #[sendtable(type = "svarint")]
    pub svarint: i64,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Wire)]
#[sendtable(crate = netcode)]
pub struct Floats {
    pub raw: f32,
    pub double: f64,
    #[sendtable(allow_nan)]
    pub anything: f32,
    #[sendtable(min = -8, max = 8, step = 0.25)]
    pub binary: f32,
    #[sendtable(min = 0.15, max = 99.99, step = 0.1)]
    pub decimal: f32,
    #[sendtable(min = -1e6, max = 1e6, step = 1e-6)]
    pub fine: f64,
    #[sendtable(min = -16_777_216, max = 0x100_0000, step = 1)]
    pub widest: f32,
    #[sendtable(min = -1.0, max = 1.0, step = 0.01, clamp)]
    pub clamped: f32,
    #[sendtable(type = "angle", bits = 16)]
    pub yaw: f32,
    #[sendtable(type = "angle", bits = 1)]
    pub facing: f32,
    #[sendtable(type = angle, bits = 24)]
    pub exact: f32,
    #[sendtable(type = "vec2", min = -1, max = 1, step = 0.0078125, clamp)]
    pub stick: [f32; 2],
    #[sendtable(type = "vec3")]
    pub raw_vector: [f32; 3],
    pub at: Position,
    #[sendtable(type = "quat", bits = 10, with = "crate::quat_wire")]
    pub turn: glam::Quat,
    #[sendtable(type = "quat", bits = 20)]
    pub fine_turn: [f32; 4],
    #[sendtable(type = "normal", bits = 12)]
    pub up: [f32; 3],
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Wire)]
#[sendtable(crate = netcode, renamed_from = "Strings")]
pub struct Texts {
    #[sendtable(type = "u3")]
    pub lead: u8,
    #[sendtable(max = 40)]
    pub text: String,
    #[sendtable(max = 5, clamp)]
    pub short: String,
    pub odd: bool,
    #[sendtable(type = "cstring", max = 30)]
    pub c: String,
    #[sendtable(type = "cstring", max = 6, clamp)]
    pub short_c: String,
    #[sendtable(max = 200)]
    pub bits: BitVec,
    #[sendtable(max = 300, prefix = "varint", clamp)]
    pub long_bits: BitVec,
    #[sendtable(max = 20)]
    pub bytes: Vec<u8>,
    #[sendtable(type = "bytes", max = 3, clamp)]
    pub short_bytes: Vec<u8>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Wire)]
#[sendtable(crate = netcode)]
pub struct Nesting {
    #[sendtable(type = "u7")]
    pub maybe: Option<u8>,
    pub hash: [u8; 19],
    #[sendtable(type = "u11")]
    pub five: [u16; 5],
    #[sendtable(list = 15)]
    pub hits: Vec<Hit>,
    #[sendtable(max = 9, list = 3, clamp)]
    pub few: Vec<u8>,
    #[sendtable(max = 4, list = 3)]
    pub maybe_many: Option<Vec<String>>,
    #[sendtable(type = "u3", list = [3, 4])]
    pub rows: Vec<Vec<u8>>,
    pub slots: [Option<Weapon>; 3],
    #[sendtable(type = "i5")]
    pub pairs: [[i8; 2]; 2],
    #[sendtable(type = "vec3", min = -512, max = 512, step = 0.03125, list = 4)]
    pub path: Vec<glam::Vec3>,
    #[sendtable(default = "Pistol")]
    pub weapon: Weapon,
    pub only: Only,
    pub empty: Empty,
    pub tuple: Tuple,
    pub inner: Option<Box<Handles>>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Wire)]
#[sendtable(crate = netcode)]
pub struct Handles {
    pub any: EntityId,
    pub player: Id<Player>,
    pub sound: Entry<Assets>,
    pub setting: Entry<Settings>,
    pub name: Entry<Names>,
    pub when: Tick,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Wire)]
#[sendtable(crate = netcode)]
pub struct Capped {
    #[sendtable(max = 12, list = 1_000_000)]
    pub lines: Vec<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Wire)]
#[sendtable(crate = netcode)]
pub struct Ping;

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Entity)]
#[sendtable(crate = netcode, renamed_from = "Pawn")]
pub struct Player {
    #[sendtable(predict = "linear", interpolate)]
    pub position: Position,
    #[sendtable(type = "quat", bits = 10, with = crate::quat_wire, interpolate)]
    pub turn: glam::Quat,
    #[sendtable(type = "angle", bits = 12, interpolate)]
    pub yaw: f32,
    pub motion: Motion,
    #[sendtable(list = 2, interpolate)]
    pub trail: Vec<Motion>,
    pub height: f32,
    #[sendtable(to = "owner", default = 3)]
    pub ammo: u8,
    pub target: Id<Self>,
    pub model: Entry<Assets>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Entity)]
#[sendtable(crate = netcode)]
pub struct Crate {
    #[sendtable(interpolate)]
    pub weapon: Weapon,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize, Input)]
#[sendtable(crate = netcode)]
pub struct Command {
    #[sendtable(type = "angle", bits = 8, predict = "linear")]
    pub yaw: f32,
    #[sendtable(min = -1, max = 1, step = 0.25, clamp)]
    pub forward: f32,
    pub fire: bool,
}
