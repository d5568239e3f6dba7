//! The match's values, by the number of ticks since its start.

use sendtable::{Entry, Id};

use crate::formats::link::Sender;
use crate::support::protocols::showcase::{Command, Door, Hero, Item, Models, Stance};

pub const TICK_RATE: u32 = 10;

/// The server's first tick of the match, which lets the low 16 bits wrap in it.
pub const START: u64 = 65_500;

pub const LENGTH: u8 = 90;

/// Too large for a packet.
pub fn bulk() -> Vec<u8> {
    (0..1500).map(|at| (at % 251) as u8).collect()
}

pub fn hero(t: u8, model: Entry<Models>, target: Id<Door>) -> Hero {
    let item = |at: u8| Item { kind: at, charge: if at == 1 { 300 * u16::from(t) } else { 900 } };
    let yaw = f32::from(t) / 32.0;
    Hero {
        position: [f32::from(t) * 1.5, f32::from(t % 16) * -7.25],
        facing: if t % 20 < 10 { [0.0, 0.6, 0.0, 0.8] } else { [0.8, 0.0, -0.6, 0.0] },
        health: if t % 24 < 20 { 200 - t / 3 } else { 70 },
        score: if t < 40 { -i64::from(t / 4) } else { 1 << 50 },
        ammo: 100 + t / 2,
        shield: (t % 14 > 6).then_some(t),
        stance: if t % 18 < 9 { Stance::Idle } else { Stance::Aiming { yaw } },
        slots: [t / 8, 15],
        items: (0..t / 5 % 6).map(item).collect(),
        name: format!("the {} hero", t / 7 * 3),
        flags: (0..t / 6).map(|at| (at + t / 12).is_multiple_of(3)).collect(),
        model,
        target,
    }
}

/// It rests for longer than a prior may lie before its baseline.
pub fn door(t: u8) -> Door {
    Door { open: matches!(t, 8 | 10 | 48 | 50), code: if t < 9 { 0 } else { 0xdead_beef } }
}

pub fn command(number: u64) -> Command {
    Command { step: (3 * number) as u8, fire: number.is_multiple_of(5) }
}

/// Whether a sender's packets of this tick are lost.
pub fn is_dead(sender: Sender, t: u8) -> bool {
    match sender {
        Sender::Server => matches!(t, 14 | 15 | 21 | 36..44),
        Sender::Client => matches!(t, 17..20 | 26),
    }
}
