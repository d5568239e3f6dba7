//! Our quantiser in front of a byte-aligned format. It checks floats, and leaves integers alone.

use sendtable_schema::quantise::{self, Grid};

use crate::shapes::{Command, List, Player, Stance};

const POSITION: Grid = Grid { min: -4096.0, max: 4095.0, step: 0.03125 };
const VELOCITY: Grid = Grid { min: -1024.0, max: 1023.0, step: 0.125 };

macro_rules! codes {
    ($item:item) => {
        #[derive(
            bitcode::Encode,
            bitcode::Decode,
            serde::Serialize,
            serde::Deserialize,
            wincode::SchemaWrite,
            wincode::SchemaRead,
        )]
        $item
    };
}

pub trait Quantise: Sized {
    type Codes;

    fn codes(&self) -> Option<Self::Codes>;
    fn from_codes(codes: Self::Codes) -> Option<Self>;

    /// What a receiver sees.
    fn received(&self) -> Self {
        self.codes().and_then(Self::from_codes).expect("the values are in range")
    }
}

codes! {
    pub struct CommandCodes {
        pub tick: u32,
        pub angles: [u16; 3],
        pub axes: [i16; 3],
        pub buttons: u16,
        pub weapon: Option<u8>,
    }
}

impl Quantise for Command {
    type Codes = CommandCodes;

    #[inline(always)]
    fn codes(&self) -> Option<CommandCodes> {
        let Self { tick, angles: [x, y, z], axes, buttons, weapon } = *self;
        let code = |angle: f32| angle.is_finite().then(|| quantise::angle_code(angle, 16) as u16);
        Some(CommandCodes { tick, angles: [code(x)?, code(y)?, code(z)?], axes, buttons, weapon })
    }

    #[inline(always)]
    fn from_codes(codes: CommandCodes) -> Option<Self> {
        let CommandCodes { tick, angles: [x, y, z], axes, buttons, weapon } = codes;
        let value = |code: u16| quantise::angle_value(code.into(), 16);
        Some(Self { tick, angles: [value(x), value(y), value(z)], axes, buttons, weapon })
    }
}

codes! {
    pub struct PlayerCodes {
        pub id: u16,
        pub position: [u32; 3],
        pub velocity: [u16; 3],
        pub rotation: u32,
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
}

/// A player or its codes, with the fields that are not quantised taken from the other.
macro_rules! with_integers {
    ($from:expr => $name:ident { $($fields:tt)* }) => {
        $name {
            $($fields)*
            id: $from.id,
            health: $from.health,
            armour: $from.armour,
            ammo: $from.ammo,
            weapon: $from.weapon,
            team: $from.team,
            animation: $from.animation,
            score: $from.score,
            alive: $from.alive,
            grounded: $from.grounded,
            firing: $from.firing,
            zoomed: $from.zoomed,
            stance: $from.stance,
        }
    };
}

#[inline(always)]
fn vector_codes(grid: Grid, [x, y, z]: [f32; 3]) -> Option<[u32; 3]> {
    let code = |x: f32| grid.holds(x.into()).then(|| grid.code_f32(x) as u32);
    Some([code(x)?, code(y)?, code(z)?])
}

#[inline(always)]
fn vector(grid: Grid, [x, y, z]: [u32; 3]) -> [f32; 3] {
    [grid.value_f32(x.into()), grid.value_f32(y.into()), grid.value_f32(z.into())]
}

impl Quantise for Player {
    type Codes = PlayerCodes;

    #[inline(always)]
    fn codes(&self) -> Option<PlayerCodes> {
        let rotation = Some(self.rotation).filter(|quat| quantise::is_unit(*quat))?;
        let (largest, [a, b, c]) = quantise::quat_codes(rotation, 10);
        Some(with_integers!(self => PlayerCodes {
            position: vector_codes(POSITION, self.position)?,
            velocity: vector_codes(VELOCITY, self.velocity)?.map(|code| code as u16),
            rotation: (largest | a << 2 | b << 12 | c << 22) as u32,
        }))
    }

    #[inline(always)]
    fn from_codes(codes: PlayerCodes) -> Option<Self> {
        let word = u64::from(codes.rotation);
        let rest = [word >> 2 & 0x3ff, word >> 12 & 0x3ff, word >> 22];
        Some(with_integers!(codes => Player {
            position: vector(POSITION, codes.position),
            velocity: vector(VELOCITY, codes.velocity.map(u32::from)),
            rotation: quantise::quat_value(word & 3, rest, 10)?,
        }))
    }
}

impl Quantise for List {
    type Codes = Vec<PlayerCodes>;

    #[inline(always)]
    fn codes(&self) -> Option<Self::Codes> {
        let mut codes = Vec::with_capacity(self.players.len());
        for player in &self.players {
            codes.push(player.codes()?);
        }
        Some(codes)
    }

    #[inline(always)]
    fn from_codes(codes: Self::Codes) -> Option<Self> {
        let mut players = Vec::with_capacity(codes.len());
        for player in codes {
            players.push(Player::from_codes(player)?);
        }
        Some(Self { players })
    }
}
