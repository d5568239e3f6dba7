//! Prediction, interpolation and lag compensation, at 150 ms and 10% loss.

use std::collections::BTreeMap;
use std::f32::consts::FRAC_PI_2;

use sendtable::sim::Conditions;

use super::{Table, bad_link, fly};
use crate::bot::Bot;
use crate::protocol::{Command, Ship};
use crate::rules::{IDLE, MAX_AMMO, SHIP_RADIUS, TOP_SPEED};

#[test]
fn the_own_ship_moves_in_the_frame_of_its_command_and_before_the_server_knows() {
    let mut table = Table::new(1, 600, &[bad_link()]);
    let (id, before) = table.own(0);
    table.tick(|_, _, _| fly(0.0));
    assert!(table.own(0).1.position.x > before.position.x);
    assert_eq!(table.net.server.get(id).unwrap().position, before.position);
}

#[test]
fn every_prediction_is_what_the_server_later_confirms() {
    let (mut table, mut bot) = (Table::new(2, 600, &[bad_link()]), Bot::new(2));
    let (mut predicted, mut checked) = (BTreeMap::new(), 0);
    for _ in 0..1800 {
        table.tick(|_, scene, map| bot.command(scene, map));
        let (id, shown) = table.views[0].scene(&table.net.clients[0]).own.unwrap();
        let news = table.net.clients[0].prediction::<Ship, Command>(id).unwrap();
        predicted.insert(news.confirmed + news.inputs.len() as u64, shown.position);
        if let Some(&position) = predicted.get(&news.confirmed) {
            assert_eq!(position, news.state.position, "after input {}", news.confirmed);
            checked += 1;
        }
    }
    assert!(checked > 1500, "{checked}");
}

/// The share of frames in which a circling ship is seen to move within a quarter of its speed.
fn smooth_share(seed: u64, movers_link: Conditions) -> f32 {
    let mut table = Table::new(seed, 600, &[bad_link(), movers_link]);
    table.place(1, 80.0, 38.0);
    let (mut angle, mut track) = (0.0, Vec::new());
    for _ in 0..1920 {
        table.tick(|index, _, _| {
            angle += 0.05 * index as f32;
            if index == 1 { fly(angle) } else { IDLE }
        });
        track.push(table.scenes[0].others[0].1.position);
    }
    let steps = track[120..].windows(2).map(|pair| pair[0].distance(pair[1]) / TOP_SPEED);
    steps.filter(|step| (0.75..=1.25).contains(step)).count() as f32 / 1799.0
}

#[test]
fn other_ships_move_smoothly_whichever_link_they_have() {
    for (name, link) in [("good", Conditions::default()), ("bad", bad_link())] {
        let shares = [1, 2, 3].map(|seed| smooth_share(seed, link));
        println!("the other ship on a {name} link: {shares:?}");
        assert!(shares.iter().all(|&share| share >= 0.98), "{name}: {shares:?}");
    }
}

#[test]
fn a_shot_hits_a_ship_where_the_shooter_saw_it() {
    for seed in 0..5 {
        let mut table = Table::new(seed, 600, &[bad_link(), Conditions::default()]);
        table.place(0, 40.0, 48.0);
        table.place(1, 90.0, 34.0);
        let (target, _) = table.own(1);
        let mut miss_without_rewind = None;
        for _ in 0..90 {
            let truth = table.net.server.get(target).unwrap().position;
            table.tick(|index, scene, _| match (index, scene.others[0].1.position) {
                (1, _) => fly(FRAC_PI_2),
                (_, seen) if seen.y >= 48.0 && miss_without_rewind.is_none() => {
                    miss_without_rewind = Some(truth.y - 48.0);
                    Command { fire: Some(0.0), ..IDLE }
                }
                _ => IDLE,
            });
        }
        assert!(miss_without_rewind.unwrap() > SHIP_RADIUS, "seed {seed}");
        assert_eq!(table.net.server.get(target).unwrap().health, 75, "seed {seed}");
        assert_eq!(table.own(0).1.ammo, MAX_AMMO - 1);
        assert_eq!(table.scenes[1].others[0].1.ammo, 0, "ammo is for the owner alone");
    }
}

#[test]
fn four_hits_wreck_a_ship_which_returns_without_sliding() {
    let mut table = Table::new(3, 600, &[bad_link(), bad_link()]);
    table.place(0, 40.0, 48.0);
    table.place(1, 60.0, 48.0);
    let mut places = Vec::new();
    for tick in 0..300 {
        table
            .tick(|index, _, _| Command { fire: (index == 0 && tick < 75).then_some(0.0), ..IDLE });
        places.push(table.scenes[0].others[0].1.position);
    }
    places.dedup();
    assert_eq!(places.len(), 2, "{places:?}");
    assert_eq!((table.own(0).1.score, table.own(1).1.health), (1, 100));
    assert_eq!(table.views[1].log.back().unwrap().text, "p0 wrecked p1");
}
