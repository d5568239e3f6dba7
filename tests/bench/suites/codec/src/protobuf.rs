//! The shapes for prost, with vectors flattened so that decoding them allocates nothing.

use crate::shapes;

#[derive(Clone, PartialEq, prost::Message)]
pub struct Command {
    #[prost(uint32, tag = "1")]
    tick: u32,
    #[prost(float, tag = "2")]
    pitch: f32,
    #[prost(float, tag = "3")]
    yaw: f32,
    #[prost(float, tag = "4")]
    roll: f32,
    #[prost(sint32, tag = "5")]
    forward: i32,
    #[prost(sint32, tag = "6")]
    side: i32,
    #[prost(sint32, tag = "7")]
    up: i32,
    #[prost(uint32, tag = "8")]
    buttons: u32,
    #[prost(uint32, optional, tag = "9")]
    weapon: Option<u32>,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct Player {
    #[prost(uint32, tag = "1")]
    id: u32,
    #[prost(float, tag = "2")]
    x: f32,
    #[prost(float, tag = "3")]
    y: f32,
    #[prost(float, tag = "4")]
    z: f32,
    #[prost(float, tag = "5")]
    vx: f32,
    #[prost(float, tag = "6")]
    vy: f32,
    #[prost(float, tag = "7")]
    vz: f32,
    #[prost(float, tag = "8")]
    qx: f32,
    #[prost(float, tag = "9")]
    qy: f32,
    #[prost(float, tag = "10")]
    qz: f32,
    #[prost(float, tag = "11")]
    qw: f32,
    #[prost(uint32, tag = "12")]
    health: u32,
    #[prost(uint32, tag = "13")]
    armour: u32,
    #[prost(uint32, tag = "14")]
    ammo: u32,
    #[prost(uint32, tag = "15")]
    weapon: u32,
    #[prost(uint32, tag = "16")]
    team: u32,
    #[prost(uint32, tag = "17")]
    animation: u32,
    #[prost(sint32, tag = "18")]
    score: i32,
    #[prost(bool, tag = "19")]
    alive: bool,
    #[prost(bool, tag = "20")]
    grounded: bool,
    #[prost(bool, tag = "21")]
    firing: bool,
    #[prost(bool, tag = "22")]
    zoomed: bool,
    #[prost(uint32, tag = "23")]
    stance: u32,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct Chat {
    #[prost(string, tag = "1")]
    sender: String,
    #[prost(string, tag = "2")]
    room: String,
    #[prost(string, tag = "3")]
    text: String,
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct List {
    #[prost(message, repeated, tag = "1")]
    players: Vec<Player>,
}

pub fn command(it: &shapes::Command) -> Command {
    let ([pitch, yaw, roll], [forward, side, up]) = (it.angles, it.axes.map(i32::from));
    let (buttons, weapon) = (it.buttons.into(), it.weapon.map(u32::from));
    Command { tick: it.tick, pitch, yaw, roll, forward, side, up, buttons, weapon }
}

pub fn player(it: &shapes::Player) -> Player {
    let ([x, y, z], [vx, vy, vz], [qx, qy, qz, qw]) = (it.position, it.velocity, it.rotation);
    Player {
        x,
        y,
        z,
        vx,
        vy,
        vz,
        qx,
        qy,
        qz,
        qw,
        id: it.id.into(),
        health: it.health.into(),
        armour: it.armour.into(),
        ammo: it.ammo.into(),
        weapon: it.weapon.into(),
        team: it.team.into(),
        animation: it.animation.into(),
        score: it.score.into(),
        alive: it.alive,
        grounded: it.grounded,
        firing: it.firing,
        zoomed: it.zoomed,
        stance: it.stance as u32,
    }
}

pub fn chat(it: &shapes::Chat) -> Chat {
    Chat { sender: it.sender.clone(), room: it.room.clone(), text: it.text.clone() }
}

pub fn list(it: &shapes::List) -> List {
    List { players: it.players.iter().map(player).collect() }
}
