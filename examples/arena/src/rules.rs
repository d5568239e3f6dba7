//! The rules that the server applies and that clients predict.

use glam::Vec2;
use sendtable::{Id, Wire};

use crate::map::Map;
use crate::protocol::{Command, Rocket, Ship};

pub const TICK_RATE: u32 = 60;
pub const SHIP_RADIUS: f32 = 3.0;
pub const MAX_AMMO: u8 = 20;
pub const RANGE: f32 = 70.0;

/// In units a tick.
pub const TOP_SPEED: f32 = 0.5;
const ACCELERATION: f32 = 0.125;
const ROCKET_SPEED: f32 = 1.0;
const RELOAD_TICKS: u8 = 20;
const ROCKET_RELOAD_TICKS: u8 = 120;

pub const IDLE: Command = Command { thrust: None, fire: None, launch: None };

/// What a ship's weapons did in one step.
#[derive(Default)]
pub struct Fired {
    /// The direction of a shot, which hits at once.
    pub shot: Option<Vec2>,
    /// The heading of a rocket.
    pub rocket: Option<f32>,
}

/// Moves a ship on by one command.
pub fn step(ship: &mut Ship, command: &Command, map: &Map) -> Fired {
    if ship.health == 0 {
        return Fired::default();
    }
    let wanted = command.thrust.map_or(Vec2::ZERO, Vec2::from_angle) * TOP_SPEED;
    ship.velocity = ship.velocity.move_towards(wanted, ACCELERATION);
    ship.heading = command.thrust.unwrap_or(ship.heading);
    // One axis at a time, so that a ship slides along a wall.
    for axis in Vec2::AXES {
        let next = ship.position + ship.velocity * axis;
        if fits(next, map) {
            ship.position = next;
        }
    }

    ship.reload = ship.reload.saturating_sub(1);
    let shot = command.fire.filter(|_| ship.reload == 0 && ship.ammo > 0);
    if shot.is_some() {
        (ship.ammo, ship.reload) = (ship.ammo - 1, RELOAD_TICKS);
    }
    ship.rocket_reload = ship.rocket_reload.saturating_sub(1);
    let rocket = command.launch.filter(|_| ship.rocket_reload == 0);
    if rocket.is_some() {
        ship.rocket_reload = ROCKET_RELOAD_TICKS;
    }

    // A client replays its commands from a quantised state. Rounding after every step gives both
    // sides the same numbers, so the prediction is exact.
    if let Ok(rounded) = ship.as_received() {
        *ship = rounded;
    }
    Fired { shot: shot.map(Vec2::from_angle), rocket }
}

/// Moves a rocket on by one tick. Returns `false` if a wall stops it.
pub fn fly(rocket: &mut Rocket, map: &Map) -> bool {
    let next = rocket.position + Vec2::from_angle(rocket.heading) * ROCKET_SPEED;
    let is_clear = !map.is_wall(next);
    if is_clear {
        rocket.position = next;
    }
    is_clear
}

fn fits(position: Vec2, map: &Map) -> bool {
    let corners = [(-2.0, -2.0), (2.0, -2.0), (-2.0, 2.0), (2.0, 2.0)];
    corners.into_iter().all(|corner| !map.is_wall(position + Vec2::from(corner)))
}

/// Where a shot ends, and the ship that it hits there.
pub fn trace(
    from: Vec2,
    direction: Vec2,
    targets: &[(Id<Ship>, Ship)],
    map: &Map,
) -> (Vec2, Option<Id<Ship>>) {
    let (mut reach, mut victim) = (map.clearance(from, direction, RANGE), None);
    for (id, target) in targets.iter().filter(|(_, target)| target.health > 0) {
        let offset = target.position - from;
        let (along, across) = (direction.dot(offset), direction.perp_dot(offset));
        if (0.0..=reach).contains(&along) && across.abs() <= SHIP_RADIUS {
            (reach, victim) = (along, Some(*id));
        }
    }
    (from + direction * reach, victim)
}
