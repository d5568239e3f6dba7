//! What the three releases of the version tests have in common.

use sendtable::{ClientMessage, Entity, Entry, Id, Input, Protocol, Table};

use crate::support::protocols::{v1, v2, v3};

/// A player's fields, in values that every release holds exactly.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Body {
    pub x: f32,
    pub health: u8,
    /// Private to the owner in version 2, which is the server's.
    pub gold: u8,
}

pub enum Heard<R: Release> {
    Count(u64),
    Bang(Entry<R::Sounds>),
}

pub trait Release: Protocol + Sized {
    type Player: Entity<Protocol = Self>;
    type Sounds: Table<Protocol = Self>;
    type Command: Input<Protocol = Self>;

    fn body(player: &Self::Player) -> Body;
    /// `None` in the release that has no data beside its sounds.
    fn volume(data: <Self::Sounds as Table>::Data) -> Option<u8>;
    fn command(serial: u16) -> Self::Command;
    fn count(number: u64) -> impl ClientMessage<Self>;
    fn hear(message: Self::FromServer) -> Heard<Self>;
}

pub type PlayerId<R> = Id<<R as Release>::Player>;

macro_rules! release {
    ($v:ident, $player:ident.$health:ident, $sounds:ident, $volume:expr, { $($rest:tt)* }) => {
        impl Release for $v::Raid {
            type Player = $v::$player;
            type Sounds = $v::$sounds;
            type Command = $v::Command;

            fn body(player: &Self::Player) -> Body {
                Body { x: player.x, health: player.$health, gold: player.gold }
            }

            fn volume(data: <Self::Sounds as Table>::Data) -> Option<u8> {
                $volume(data)
            }

            fn command(serial: u16) -> Self::Command {
                $v::Command { yaw: 0.0, serial, $($rest)* }
            }

            fn count(number: u64) -> impl ClientMessage<Self> {
                $v::Say { text: number.to_string() }
            }

            fn hear(message: Self::FromServer) -> Heard<Self> {
                match message {
                    $v::FromServer::Say(say) => Heard::Count(say.text.parse().unwrap()),
                    $v::FromServer::Bang(bang) => Heard::Bang(bang.sound),
                    other => panic!("the server never sent {other:?}"),
                }
            }
        }
    };
}

release!(v1, Player.hp, Sounds, |()| None, {});
release!(v2, Player.health, Sounds, Some, { crouch: true });
release!(v3, Pilot.health, Assets, Some, { crouch: true });
