//! Replication through the public API, on the link simulator.

mod budget;
mod entities;
mod fairness;
mod inputs;
mod levels;
mod maps;
mod model;
mod references;
mod tables;
mod time;
mod trained;

use sendtable::{EntityId, Entry};

use crate::support::protocols::game::{Player, Stance};

fn player() -> Player {
    Player {
        position: [0.0; 3],
        yaw: 0.0,
        facing: [0.0, 0.0, 0.0, 1.0],
        health: 100,
        ammo: 30,
        secret: "swordfish".into(),
        model: Entry::NULL,
        target: EntityId::NULL,
        stance: Stance::Standing,
        items: Vec::new(),
    }
}

/// A player as someone other than its owner sees it.
fn without_secrets(player: Player) -> Player {
    Player { ammo: 7, secret: String::new(), ..player }
}
