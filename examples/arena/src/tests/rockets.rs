//! A projectile, as its shooter and as another player see it at 150 ms and 10% loss.

use super::{Table, bad_link};
use crate::protocol::{Command, Rocket};
use crate::rules::IDLE;

const LAUNCH: Command = Command { launch: Some(0.0), ..IDLE };

/// Launches a rocket to the right, and returns where each client drew it in each frame.
fn watch(table: &mut Table) -> [Vec<Option<f32>>; 2] {
    let (mut tracks, mut command) = ([Vec::new(), Vec::new()], Some(LAUNCH));
    for _ in 0..200 {
        table.tick(|index, _, _| command.take_if(|_| index == 0).unwrap_or(IDLE));
        for (track, scene) in tracks.iter_mut().zip(&table.scenes) {
            assert!(scene.rockets.len() <= 1, "{:?}", scene.rockets);
            track.push(scene.rockets.first().map(|rocket| rocket.position.x));
        }
    }
    tracks
}

#[test]
fn a_rocket_is_drawn_once_from_its_launch_until_its_hit() {
    for seed in 0..5 {
        let mut table = Table::new(seed, 600, &[bad_link(); 2]);
        table.place(0, 40.0, 48.0);
        table.place(1, 90.0, 48.0);
        let [own, others] = watch(&mut table);
        assert!(own[0].is_some() && own[199].is_none(), "seed {seed}: {own:?}");

        let flight = Vec::from_iter(others.into_iter().flatten());
        assert!(flight[0] < 44.0 && flight[flight.len() - 1] > 84.0, "seed {seed}: {flight:?}");
        assert!(flight.windows(2).all(|pair| pair[0] < pair[1]), "seed {seed}: {flight:?}");
        assert_eq!(table.own(1).1.health, 50, "seed {seed}");
    }
}

#[test]
fn a_rocket_that_the_server_does_not_launch_is_taken_back() {
    let mut table = Table::new(1, 600, &[bad_link(); 2]);
    table.place(0, 40.0, 48.0);
    let (id, _) = table.own(0);
    table.net.server.update(id, |ship| ship.rocket_reload = 100).unwrap();
    let [own, others] = watch(&mut table);
    assert!(own[0].is_some() && own[30].is_none(), "{own:?}");
    assert!(others.iter().all(Option::is_none) && table.net.server.ids::<Rocket>().is_empty());
}
