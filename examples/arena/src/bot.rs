//! A pilot for bots. It sees the same scene as a player, and sends the same commands.

use std::f32::consts::{FRAC_PI_2, TAU};

use glam::Vec2;

use crate::client::Scene;
use crate::map::{Map, SIZE};
use crate::protocol::{Command, Ship};
use crate::rules::IDLE;
use crate::server::MAX_PLAYERS;

pub const NAMES: [&str; MAX_PLAYERS as usize - 1] = [
    "Vega", "Rigel", "Lyra", "Altair", "Mira", "Deneb", "Atlas", "Nova", "Sirius", "Spica",
    "Castor", "Pollux", "Mizar", "Antares", "Capella",
];
const TAUNTS: [&str; 5] = ["too slow", "next!", "was that a shield?", "nice try", "pew pew"];

const THINK_TICKS: u32 = 15;
const LOOK_AHEAD: f32 = 14.0;

pub struct Bot {
    rng: fastrand::Rng,
    thrust: f32,
    ticks: u32,
    score: u8,
}

impl Bot {
    pub fn new(seed: u64) -> Self {
        Self { rng: fastrand::Rng::with_seed(seed), thrust: 0.0, ticks: 0, score: 0 }
    }

    pub fn command(&mut self, scene: &Scene, map: &Map) -> Command {
        let Some((_, own)) = &scene.own else { return IDLE };
        let thrust = self.course(own.position, goal(own, scene), map);
        let fire = self.shot(scene.aim(map, FRAC_PI_2));
        let launch = fire.filter(|_| self.rng.u8(..4) == 0);
        Command { thrust: Some(thrust), fire, launch }
    }

    /// Where to fly in this tick.
    pub fn course(&mut self, position: Vec2, goal: Vec2, map: &Map) -> f32 {
        if self.ticks.is_multiple_of(THINK_TICKS) {
            self.thrust = self.steer(position, goal, map);
        }
        self.ticks = self.ticks.wrapping_add(1);
        self.thrust
    }

    /// A shot now and then, a little off its mark.
    pub fn shot(&mut self, aim: Option<f32>) -> Option<f32> {
        aim.filter(|_| self.rng.u8(..20) == 0).map(|angle| angle + (self.rng.f32() - 0.5) * 0.4)
    }

    /// Something to say, now and then after a frag.
    pub fn taunt(&mut self, scene: &Scene) -> Option<&'static str> {
        let score = scene.own.as_ref()?.1.score;
        let has_scored = score > std::mem::replace(&mut self.score, score);
        (has_scored && self.rng.bool()).then(|| TAUNTS[self.rng.usize(..TAUNTS.len())])
    }

    /// The best of 16 courses: towards the goal, clear of walls, and not straight back.
    fn steer(&mut self, position: Vec2, goal: Vec2, map: &Map) -> f32 {
        let wanted = (goal - position).normalize_or_zero();
        let courses = (0..16).map(|index| {
            let angle = index as f32 * TAU / 16.0;
            let course = Vec2::from_angle(angle);
            let sides = [course.perp() * 2.0, course.perp() * -2.0];
            let room = sides.map(|side| map.clearance(position + side, course, LOOK_AHEAD));
            let merit = 4.0 * room[0].min(room[1]) / LOOK_AHEAD
                + course.dot(wanted)
                + course.dot(Vec2::from_angle(self.thrust))
                + self.rng.f32() * 0.7;
            (angle, merit)
        });
        courses.max_by(|a, b| a.1.total_cmp(&b.1)).map_or(0.0, |(angle, _)| angle)
    }
}

fn goal(own: &Ship, scene: &Scene) -> Vec2 {
    let need = match own {
        Ship { ammo: ..4, .. } => "ammo",
        Ship { health: ..=50, .. } => "repair",
        _ => "shield",
    };
    let pickups = scene.pickups.iter().filter(|pickup| &*pickup.1 == need).map(|pickup| pickup.0);
    // Prey that is already close is better circled than rammed.
    let prey = scene.others.iter().filter(|(_, ship)| need == "shield" && ship.health > 0);
    let prey = prey.map(|(_, ship)| ship.position).filter(|at| at.distance(own.position) > 35.0);
    pickups.chain(prey).min_by_key(|at| at.distance(own.position) as u32).unwrap_or(SIZE / 2.0)
}
