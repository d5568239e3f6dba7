//! The quantised shapes for prost. Each code has the scalar type that is smallest for it, and the
//! flags, which are left out when false, have the tags that take two bytes.

use crate::quantised::{CommandCodes, PlayerCodes};
use crate::shapes::Stance::{Crouching, Dead, Jumping, Prone, Standing};

/// Codes that have a protobuf message. Narrowing an integer is not checked.
pub trait AsMessage: Sized {
    type Message: prost::Message + Default;

    fn into_message(self) -> Self::Message;
    fn from_message(message: Self::Message) -> Option<Self>;
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct Command {
    #[prost(uint32, tag = "1")]
    tick: u32,
    #[prost(uint32, tag = "2")]
    pitch: u32,
    #[prost(uint32, tag = "3")]
    yaw: u32,
    #[prost(uint32, tag = "4")]
    roll: u32,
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

impl AsMessage for CommandCodes {
    type Message = Command;

    fn into_message(self) -> Command {
        let [pitch, yaw, roll] = self.angles.map(u32::from);
        let [forward, side, up] = self.axes.map(i32::from);
        let (buttons, weapon) = (self.buttons.into(), self.weapon.map(u32::from));
        Command { tick: self.tick, pitch, yaw, roll, forward, side, up, buttons, weapon }
    }

    fn from_message(it: Command) -> Option<Self> {
        Some(Self {
            tick: it.tick,
            angles: [it.pitch, it.yaw, it.roll].map(|code| code as u16),
            axes: [it.forward, it.side, it.up].map(|axis| axis as i16),
            buttons: it.buttons as u16,
            weapon: it.weapon.map(|weapon| weapon as u8),
        })
    }
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct Player {
    #[prost(uint32, tag = "1")]
    id: u32,
    #[prost(uint32, tag = "2")]
    x: u32,
    #[prost(uint32, tag = "3")]
    y: u32,
    #[prost(uint32, tag = "4")]
    z: u32,
    #[prost(uint32, tag = "5")]
    vx: u32,
    #[prost(uint32, tag = "6")]
    vy: u32,
    #[prost(uint32, tag = "7")]
    vz: u32,
    #[prost(fixed32, tag = "8")]
    rotation: u32,
    #[prost(uint32, tag = "9")]
    health: u32,
    #[prost(uint32, tag = "10")]
    armour: u32,
    #[prost(uint32, tag = "11")]
    ammo: u32,
    #[prost(uint32, tag = "12")]
    weapon: u32,
    #[prost(uint32, tag = "13")]
    animation: u32,
    #[prost(sint32, tag = "14")]
    score: i32,
    #[prost(uint32, tag = "15")]
    stance: u32,
    #[prost(uint32, tag = "16")]
    team: u32,
    #[prost(bool, tag = "17")]
    alive: bool,
    #[prost(bool, tag = "18")]
    grounded: bool,
    #[prost(bool, tag = "19")]
    firing: bool,
    #[prost(bool, tag = "20")]
    zoomed: bool,
}

impl AsMessage for PlayerCodes {
    type Message = Player;

    fn into_message(self) -> Player {
        let ([x, y, z], [vx, vy, vz]) = (self.position, self.velocity.map(u32::from));
        Player {
            x,
            y,
            z,
            vx,
            vy,
            vz,
            rotation: self.rotation,
            id: self.id.into(),
            health: self.health.into(),
            armour: self.armour.into(),
            ammo: self.ammo.into(),
            weapon: self.weapon.into(),
            team: self.team.into(),
            animation: self.animation.into(),
            score: self.score.into(),
            alive: self.alive,
            grounded: self.grounded,
            firing: self.firing,
            zoomed: self.zoomed,
            stance: self.stance as u32,
        }
    }

    fn from_message(it: Player) -> Option<Self> {
        Some(Self {
            position: [it.x, it.y, it.z],
            velocity: [it.vx, it.vy, it.vz].map(|code| code as u16),
            rotation: it.rotation,
            id: it.id as u16,
            health: it.health as u8,
            armour: it.armour as u8,
            ammo: it.ammo as u16,
            weapon: it.weapon as u8,
            team: it.team as u8,
            animation: it.animation as u16,
            score: it.score as i16,
            alive: it.alive,
            grounded: it.grounded,
            firing: it.firing,
            zoomed: it.zoomed,
            stance: *[Standing, Crouching, Prone, Jumping, Dead].get(it.stance as usize)?,
        })
    }
}

#[derive(Clone, PartialEq, prost::Message)]
pub struct List {
    #[prost(message, repeated, tag = "1")]
    players: Vec<Player>,
}

impl AsMessage for Vec<PlayerCodes> {
    type Message = List;

    fn into_message(self) -> List {
        List { players: self.into_iter().map(AsMessage::into_message).collect() }
    }

    fn from_message(list: List) -> Option<Self> {
        list.players.into_iter().map(AsMessage::from_message).collect()
    }
}
