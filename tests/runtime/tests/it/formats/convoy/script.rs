//! The match's values, by the number of ticks since its start.

use std::time::Duration;

use crate::formats::link::Sender;
use crate::support::protocols::convoy::{Lights, Steer, Truck};

pub const TICK_RATE: u32 = 20;
pub const LENGTH: u8 = 120;
pub const INPUTS: u64 = 30;

/// The trucks' numbers that play a part. The others only drive.
pub const OWN: u8 = 0;
pub const ALLY: u8 = 1;
pub const TRAILER: u8 = 2;
pub const SLOW: u8 = 3;
pub const JUMPER: u8 = 4;
pub const SECRET: u8 = 5;
pub const WRECK: u8 = 6;
pub const TRUCKS: u8 = 8;

pub fn truck(number: u8, t: u8) -> Truck {
    let (speed, time) = (i16::from(number) + 3, i32::from(t));
    Truck {
        number,
        t,
        position: [i32::from(speed) * time + time * time, time * time / -2],
        velocity: [speed + 2 * i16::from(t), -i16::from(t)],
        fuel: 1000 - u16::from(t / 3),
        lights: if t % 30 < 20 { Lights::HEAD } else { Lights::HEAD | Lights::BRAKE },
        cargo: (t / 16..t / 9 + 2).map(|key| (key, u16::from(t / 25) + 300)).collect(),
        stops: (0..t / 20).map(|stop| 9 - stop).collect(),
        rest: Duration::from_millis(250) * u32::from(t / 40),
        serial: u128::MAX - u128::from(t / 50),
    }
}

pub fn steer(number: u64) -> Steer {
    Steer { wheel: (3 * number) as u8 }
}

/// Whether a sender's packets of this tick are lost.
pub fn is_dead(sender: Sender, t: u8) -> bool {
    match sender {
        Sender::Server => matches!(t, 14 | 21 | 22 | 50..59 | 70),
        Sender::Client => matches!(t, 17..20 | 26 | 80..83),
    }
}
