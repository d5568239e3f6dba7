//! Three builds of one game. Each knows only its own release's types.

use std::fmt::Debug;

use sendtable::{ClientMessage, Entity, Entry, Id, Input, Protocol, ServerMessage, Table};

use crate::support::protocols::{v1, v2, v3};

pub type First = v1::Raid;
pub type Second = v2::Raid;
pub type Third = v3::Raid;

/// A sound, and who made it.
type Bang<R> = (Entry<<R as Release>::Sounds>, Id<<R as Release>::Player>);

pub trait Both<P>: ClientMessage<P> + ServerMessage<P> {}
impl<P, M: ClientMessage<P> + ServerMessage<P>> Both<P> for M {}

pub trait Release: Protocol<FromClient: Debug, FromServer: Debug> {
    type Player: Entity<Protocol = Self> + Debug;
    /// A kind of entity that another release lacks.
    type Prop: Entity<Protocol = Self>;
    type Sounds: Table<Protocol = Self, Data: Debug>;
    type Command: Input<Protocol = Self> + Debug;

    fn shot(serial: u16) -> impl Both<Self>;
    fn say(text: &str) -> impl Both<Self>;
    /// A message that another release lacks.
    fn novelty() -> impl Both<Self>;
    fn bang(sound: Entry<Self::Sounds>, by: Id<Self::Player>) -> impl ServerMessage<Self>;
    fn as_bang(message: &Self::FromServer) -> Option<Bang<Self>>;
    fn player(health: u8) -> Self::Player;
    fn prop() -> Self::Prop;
    fn sound_data() -> <Self::Sounds as Table>::Data;
    fn command(serial: u16) -> Self::Command;
}

/// The parts that read the same in every release.
macro_rules! alike {
    ($release:ident) => {
        fn say(text: &str) -> impl Both<Self> {
            $release::Say { text: text.into() }
        }

        fn bang(sound: Entry<Self::Sounds>, by: Id<Self::Player>) -> impl ServerMessage<Self> {
            $release::Bang { sound, by }
        }

        fn as_bang(message: &Self::FromServer) -> Option<Bang<Self>> {
            if let $release::FromServer::Bang(bang) = message {
                Some((bang.sound, bang.by))
            } else {
                None
            }
        }
    };
}

impl Release for First {
    type Player = v1::Player;
    type Prop = v1::Decal;
    type Sounds = v1::Sounds;
    type Command = v1::Command;

    alike!(v1);

    fn shot(serial: u16) -> impl Both<Self> {
        let hit = v1::Hit { damage: 200, part: 2 };
        v1::Shot {
            serial,
            weapon: v1::Weapon::Sling,
            hit,
            spread: 9,
            range: 250,
            slots: [1, 2],
            team: 1,
        }
    }

    fn novelty() -> impl Both<Self> {
        v1::Taunt { number: 1 }
    }

    fn player(hp: u8) -> v1::Player {
        v1::Player { x: 1.5, hp, ammo: 7, gold: 8, mass: 150.0 }
    }

    fn prop() -> v1::Decal {
        v1::Decal { shape: 1 }
    }

    fn sound_data() {}

    fn command(serial: u16) -> v1::Command {
        v1::Command { yaw: std::f32::consts::FRAC_PI_2, serial }
    }
}

impl Release for Second {
    type Player = v2::Player;
    type Prop = v2::Turret;
    type Sounds = v2::Sounds;
    type Command = v2::Command;

    alike!(v2);

    fn shot(serial: u16) -> impl Both<Self> {
        let hit = v2::Wound { part: 2, damage: 1000 };
        v2::Shot {
            serial,
            weapon: v2::Weapon::Railgun,
            hit,
            range: 900,
            slots: [1, 2, 3],
            team: 1,
            silenced: true,
        }
    }

    fn novelty() -> impl Both<Self> {
        v2::Vote { yes: true }
    }

    fn player(health: u8) -> v2::Player {
        v2::Player { x: 1.625, health, ammo: 7, gold: 8, mass: 150.0, shield: 1 }
    }

    fn prop() -> v2::Turret {
        v2::Turret { heat: 1 }
    }

    fn sound_data() -> u8 {
        2
    }

    fn command(serial: u16) -> v2::Command {
        v2::Command { yaw: std::f32::consts::FRAC_PI_2, serial, crouch: true }
    }
}

impl Release for Third {
    type Player = v3::Pilot;
    type Prop = v3::Turret;
    type Sounds = v3::Assets;
    type Command = v3::Command;

    alike!(v3);

    fn shot(serial: u16) -> impl Both<Self> {
        let hit = v3::Wound { part: 2, damage: 1000 };
        v3::Fire {
            serial,
            weapon: v3::Weapon::Handgun,
            hit,
            range: 200,
            slots: [1, 2, 3],
            team: None,
            tags: vec![4],
        }
    }

    fn novelty() -> impl Both<Self> {
        v3::Vote { yes: true }
    }

    fn player(health: u8) -> v3::Pilot {
        v3::Pilot { x: 1.625, health, ammo: 7, gold: 8, mass: 80.25, shield: 1 }
    }

    fn prop() -> v3::Turret {
        v3::Turret { heat: 1 }
    }

    fn sound_data() -> u8 {
        2
    }

    fn command(serial: u16) -> v3::Command {
        v3::Command { yaw: std::f32::consts::FRAC_PI_2, serial, crouch: true }
    }
}
