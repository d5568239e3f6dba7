//! What every entity holds at every tick, taken from the HL2DM trace.

use std::f32::consts::TAU;

use bench_traces::{Row, Trace};
use sendtable::Codec;

use crate::game::TICK;
use crate::world::{FromServer, Packed, Player, Stance, Status};

pub const PACKED_BYTES: usize = 25;

const UNITS_A_STEP: f32 = 0.03125;
const SECONDS_A_SNAPSHOT: f32 = 0.06;
const EYE_STEPS: f32 = 2048.0;

#[derive(Clone, Copy)]
pub enum Pace {
    /// Only recorded states, and so 3.6 times as fast as they were played.
    SnapshotATick,
    /// As fast as they were played, with position, velocity and rotation interpolated.
    Recorded,
}

/// Both players' recordings, end to end.
pub struct Frames {
    pub players: Vec<Player>,
    /// The same, quantised.
    pub packed: Vec<[u8; PACKED_BYTES]>,
    /// What a client must end up with.
    pub received: Vec<Player>,
}

impl Frames {
    pub fn new(trace: &Trace, pace: Pace) -> Self {
        let mut rows: Vec<_> = trace.snapshots.iter().flatten().collect();
        rows.sort_by_key(|row| row.entity);
        let rows = rows.windows(3).filter(|rows| rows[0].entity == rows[2].entity);
        let rows: Vec<_> = rows.map(|rows| [rows[0], rows[1], rows[2]]).collect();
        let snapshots_a_tick = match pace {
            Pace::SnapshotATick => 1.0,
            Pace::Recorded => TICK.as_secs_f64() / f64::from(SECONDS_A_SNAPSHOT),
        };
        let players: Vec<_> = (0..)
            .map(|tick| f64::from(tick) * snapshots_a_tick)
            .map_while(|at| Some(player(trace, *rows.get(at as usize)?, at.fract() as f32)))
            .collect();
        let packed: Vec<_> = players.iter().map(pack).collect();
        Self { players, received: packed.iter().map(unpack).collect(), packed }
    }
}

/// The state that lies `share` of the way from the second row to the third.
fn player(trace: &Trace, rows: [&Row; 3], share: f32) -> Player {
    let row = rows[1];
    let value = |name| row.values[trace.column(name)];
    let values = |name| rows.map(|row| row.values[trace.column(name)] as f32);
    let axes = ["x", "y", "z"].map(|name| values(name).map(|steps| steps * UNITS_A_STEP));
    let blend = |from: f32, to: f32| from + share * (to - from);
    let [(sin_yaw, cos_yaw), (sin_pitch, cos_pitch)] = ["eye_yaw", "eye_pitch"].map(|name| {
        let [_, from, to] = values(name).map(|steps| steps / EYE_STEPS);
        (blend(from, to - (to - from).round()) * TAU / 2.0).sin_cos()
    });
    let (is_grounded, is_ducking) = (value("flags") & 1 != 0, value("flags") & 2 != 0);
    let stance = match value("life_state") {
        0 if !is_grounded => Stance::Airborne,
        0 if is_ducking => Stance::Crouching,
        0 => Stance::Standing,
        1 => Stance::Dying,
        _ => Stance::Dead,
    };
    Player {
        position: axes.map(|[_, from, to]| blend(from, to)),
        velocity: axes.map(|[past, from, to]| blend(from - past, to - from) / SECONDS_A_SNAPSHOT),
        rotation: [
            -sin_yaw * sin_pitch,
            cos_yaw * sin_pitch,
            sin_yaw * cos_pitch,
            cos_yaw * cos_pitch,
        ],
        status: Status {
            id: row.entity as u16,
            health: value("health").max(0) as u8,
            weapon: (value("weapon") % 64) as u8,
            team: value("team") as u8,
            animation: value("sequence") as u16,
            is_alive: value("life_state") == 0,
            is_grounded,
            is_ducking,
            is_sprinting: value("sprinting") != 0,
            stance,
            // The trace has none of these.
            armour: 50,
            ammo: 120,
            score: 7,
        },
    }
}

fn pack(player: &Player) -> [u8; PACKED_BYTES] {
    let Player { position, velocity, rotation, status } = player.clone();
    let mut bytes = Vec::with_capacity(PACKED_BYTES);
    FromServer::Packed(Packed { position, velocity, rotation, status }).encode(&mut bytes).unwrap();
    bytes.try_into().unwrap()
}

pub fn unpack(bytes: &[u8; PACKED_BYTES]) -> Player {
    let FromServer::Packed(packed) = FromServer::decode(bytes).unwrap();
    let Packed { position, velocity, rotation, status } = packed;
    Player { position, velocity, rotation, status }
}

#[derive(Clone, Copy)]
pub struct Case {
    pub name: &'static str,
    pub clients: usize,
    /// Every fourth of these moves.
    pub entities: usize,
    /// Further entities that never move.
    pub still: usize,
    pub pace: Pace,
}

/// A case with its motion.
#[derive(Clone, Copy)]
pub struct Script {
    pub case: Case,
    pub frames: &'static Frames,
}

impl Script {
    pub fn entities(&self) -> std::ops::Range<usize> {
        0..self.case.entities + self.case.still
    }

    pub fn moves(&self, entity: usize) -> bool {
        entity < self.case.entities && entity.is_multiple_of(4)
    }

    /// An index into the frames. The movers start evenly spread, and advance one a tick.
    pub fn frame(&self, entity: usize, tick: usize) -> usize {
        let count = self.frames.players.len();
        let start = entity * count / self.case.entities;
        (start + if self.moves(entity) { tick } else { 0 }) % count
    }
}
