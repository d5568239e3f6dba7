//! What the server and its clients agree on beside the schema.

use std::time::Duration;

use glam::Vec2;

use crate::protocol::Side;

pub const TICK_RATE: u32 = 30;
pub const SEA: Vec2 = Vec2::new(156.0, 76.0);
pub const SIGHT: f32 = 22.0;
pub const RANGE: f32 = 14.0;
pub const SPEED: f32 = 9.0;
pub const SHIP_TIMBER: u16 = 10;
pub const MAX_SHIPS: usize = 4;
pub const MAX_PLAYERS: u8 = 16;
pub const SEAT_TIME: Duration = Duration::from_secs(60);

pub fn harbour(side: Side) -> Vec2 {
    SEA * Vec2::new(if side == Side::Red { 0.1 } else { 0.9 }, 0.5)
}

pub fn anywhere(random: &mut fastrand::Rng) -> Vec2 {
    SEA * Vec2::new(random.f32(), random.f32())
}
