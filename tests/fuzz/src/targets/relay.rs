//! A relay with a hostile upstream and an honest spectator, or the reverse.

use super::{packet, snapshot};
use crate::net::Scene;
use crate::{Target, input};

pub const TARGET: Target = Target { name: "relay", run, seeds, max_bytes: 128 << 20 };

/// The first step's argument says which of the two targets the steps are those of.
fn run(input: &[u8]) {
    let mut steps = input::steps(input);
    let Some(first) = steps.next() else { return };
    match first.argument % 2 {
        0 => packet::play_all(Scene::relayed(first.operation), steps),
        _ => snapshot::play_all(Scene::relayed(first.operation), steps),
    }
}

fn seeds() -> Vec<Vec<u8>> {
    let both = |scene| {
        let mut frames = snapshot::record(scene);
        frames[1] = 1;
        [packet::record(scene), frames]
    };
    (0..Scene::COUNT * 2).map(Scene::relayed).flat_map(both).collect()
}
