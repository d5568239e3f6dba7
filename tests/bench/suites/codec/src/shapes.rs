//! The four messages as plain structs, which bitcode, postcard and raw wincode send as they are.

use std::f32::consts::PI;

use fastrand::Rng;

macro_rules! plain {
    ($($item:item)*) => {$(
        #[derive(Clone, Debug, PartialEq, bitcode::Encode, bitcode::Decode)]
        #[derive(serde::Serialize, serde::Deserialize, wincode::SchemaWrite, wincode::SchemaRead)]
        $item
    )*};
}

plain! {
    pub struct Command {
        pub tick: u32,
        pub angles: [f32; 3],
        pub axes: [i16; 3],
        pub buttons: u16,
        pub weapon: Option<u8>,
    }

    pub struct Player {
        pub id: u16,
        pub position: [f32; 3],
        pub velocity: [f32; 3],
        pub rotation: [f32; 4],
        pub health: u8,
        pub armour: u8,
        pub ammo: u16,
        pub weapon: u8,
        pub team: u8,
        pub animation: u16,
        pub score: i16,
        pub alive: bool,
        pub grounded: bool,
        pub firing: bool,
        pub zoomed: bool,
        pub stance: Stance,
    }

    #[derive(Copy)]
    #[wincode(tag_encoding = "u8")]
    pub enum Stance {
        Standing,
        Crouching,
        Prone,
        Jumping,
        Dead,
    }

    pub struct Chat {
        pub sender: String,
        pub room: String,
        pub text: String,
    }

    pub struct List {
        pub players: Vec<Player>,
    }
}

pub fn command(rng: &mut Rng) -> Command {
    Command {
        tick: rng.u32(..1_000_000),
        angles: [(); 3].map(|()| (rng.f32() * 2.0 - 1.0) * PI),
        axes: [(); 3].map(|()| rng.i16(-450..=450)),
        buttons: rng.u16(..),
        weapon: (rng.u8(..8) == 0).then(|| rng.u8(..64)),
    }
}

pub fn player(rng: &mut Rng) -> Player {
    use Stance::{Crouching, Dead, Jumping, Prone, Standing};
    let rotation = [(); 4].map(|()| rng.f32() - 0.5);
    let length = rotation.iter().map(|it| it * it).sum::<f32>().sqrt();
    Player {
        id: rng.u16(..1024),
        position: [(); 3].map(|()| rng.f32() * 8000.0 - 4000.0),
        velocity: [(); 3].map(|()| rng.f32() * 2000.0 - 1000.0),
        rotation: rotation.map(|it| it / length),
        health: rng.u8(..=200),
        armour: rng.u8(..=200),
        ammo: rng.u16(..1000),
        weapon: rng.u8(..64),
        team: rng.u8(..3),
        animation: rng.u16(..512),
        score: rng.i16(-100..=1000),
        alive: rng.bool(),
        grounded: rng.bool(),
        firing: rng.bool(),
        zoomed: rng.bool(),
        stance: [Standing, Crouching, Prone, Jumping, Dead][rng.usize(..5)],
    }
}

pub fn chat(rng: &mut Rng) -> Chat {
    let mut text = |min, max| (0..rng.usize(min..=max)).map(|_| rng.alphanumeric()).collect();
    Chat { sender: text(4, 16), room: text(3, 7), text: text(5, 65) }
}

pub fn list(rng: &mut Rng) -> List {
    List { players: (0..64).map(|_| player(rng)).collect() }
}
