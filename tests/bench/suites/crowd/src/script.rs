//! Where every entity is at every tick, and who should see it.

use std::f32::consts::{PI, TAU};
use std::time::Duration;

use crate::crowd::Walker;

pub const TICK_RATE: u32 = 30;
pub const TICK: Duration = Duration::from_nanos(1_000_000_000 / TICK_RATE as u64);
pub const RADIUS: f32 = 100.0;
/// An entity that is in sight stays so within this.
pub const OUTER_RADIUS: f32 = 1.1 * RADIUS;
pub const MOVERS: usize = 3000;
pub const UNITS_A_TICK: f32 = 0.2;
const IN_RADIUS: f32 = 300.0;
const LARGEST_ORBIT: f32 = 40.0;

#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    pub entities: usize,
    pub peers: usize,
    pub threads: usize,
}

struct Orbit {
    centre: [f32; 2],
    radius: f32,
    first_angle: f32,
}

/// Each peer looks out from one of the movers. An entity's number says nothing about its place.
pub struct Script {
    pub case: Case,
    orbits: Vec<Orbit>,
    /// Spread evenly over the entities' numbers.
    pub movers: Vec<usize>,
}

impl Script {
    pub fn new(case: Case) -> Self {
        let mut random = fastrand::Rng::with_seed(1);
        let side = RADIUS * (PI * case.entities as f32 / IN_RADIUS).sqrt();
        let movers: Vec<_> = (0..MOVERS).map(|mover| mover * case.entities / MOVERS).collect();
        let orbit = |entity| {
            // A peer at the edge would see less, and more of a small world is edge.
            let is_avatar = movers[..case.peers].binary_search(&entity).is_ok();
            let margin = if is_avatar { OUTER_RADIUS + LARGEST_ORBIT } else { 0.0 };
            let mut coordinate = || LARGEST_ORBIT + margin + random.f32() * (side - 2.0 * margin);
            Orbit {
                centre: [coordinate(), coordinate()],
                radius: LARGEST_ORBIT * (0.25 + 0.75 * random.f32()),
                first_angle: TAU * random.f32(),
            }
        };
        Self { case, orbits: (0..case.entities).map(orbit).collect(), movers }
    }

    pub fn avatar(&self, peer: usize) -> usize {
        self.movers[peer]
    }

    pub fn state(&self, entity: usize, step: usize) -> Walker {
        let Orbit { centre, radius, first_angle } = self.orbits[entity];
        let step = if self.movers.binary_search(&entity).is_ok() { step } else { 0 };
        let angle = (first_angle + UNITS_A_TICK * step as f32 / radius) % TAU;
        let position = [centre[0] + radius * angle.cos(), centre[1] + radius * angle.sin()];
        Walker {
            position: position.map(|it| (it * 32.0).round() / 32.0),
            heading: (angle / TAU * 1024.0) as u16 % 1024,
            health: 100,
        }
    }

    pub fn moves(&self, step: usize) -> Vec<(usize, Walker)> {
        self.movers.iter().map(|&entity| (entity, self.state(entity, step))).collect()
    }

    pub fn states(&self, step: usize) -> Vec<Walker> {
        (0..self.case.entities).map(|entity| self.state(entity, step)).collect()
    }
}

pub fn distance(a: &Walker, b: &Walker) -> f32 {
    let [x, y] = [0, 1].map(|axis| a.position[axis] - b.position[axis]);
    (x * x + y * y).sqrt()
}
