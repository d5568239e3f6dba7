//! Inputs, and rewinds that must equal the display.

use std::time::Duration;

use sendtable::__tools::PacketFormat;
use sendtable::sim::Match;
use sendtable::{ClientConfig, Id, PeerId};
use test_soak::client::v2::protocol::*;

use crate::{link, set_link, ship, start};

fn command(target_odometer: f64) -> Command {
    Command { number: 0, fire: false, target: 0, target_changed_at: 0, target_odometer }
}

/// Moves a ship unevenly for three seconds, in which every rewind must equal the display.
fn assert_rewinds(game: &mut Match<Convoy>, peer: PeerId, id: Id<Ship>, x: fn(u32) -> f32) {
    let odometer = |ship: Option<Ship>| ship.map_or(-1.0, |it| it.odometer);
    let mut compared = 0;
    for step in 0..180_u32 {
        while let Some(next) = game.server.poll_input::<Command>(peer) {
            let rewound = odometer(game.server.rewind(peer, id));
            assert_eq!(rewound, next.input.target_odometer, "step {step}");
            compared += u32::from(rewound >= 0.0);
        }
        game.server.set(id, Ship { odometer: step.pow(2).into(), ..ship(x(step)) }).unwrap();
        game.tick();
        let (now, client) = (game.now(), &mut game.clients[0]);
        for _ in 0..client.begin_frame(now).ticks_due {
            client.send_input(&command(odometer(client.interpolated(id)))).unwrap();
        }
    }
    assert!(compared > 100, "{compared}");
}

#[test]
fn a_client_of_format_1_is_rewound_without_the_glide() {
    let (mut game, peer, id) =
        start(ClientConfig::default().newest_packet_format(PacketFormat::V1));
    game.server.set_glide(id, 4).unwrap();
    assert_rewinds(&mut game, peer, id, |_| 0.0);
}

#[test]
fn a_rewind_knows_every_distance_that_an_entity_has_had() {
    let (mut game, peer, id) = start(ClientConfig::default());
    assert_rewinds(&mut game, peer, id, |step| [0.0, 70.0, 95.0][step as usize / 8 % 3]);
}

#[test]
fn one_reliable_update_does_not_spoil_later_rewinds() {
    let (mut game, peer, id) = start(ClientConfig::default());
    for log in [Vec::from_iter((0..2000_u32).map(|at| (at * 7) as u8)), Vec::new()] {
        game.server.update(id, |ship| ship.log = log).unwrap();
        game.run_for(Duration::from_secs(2));
    }
    game.server.set_snapshot_interval(peer, 3);
    assert_rewinds(&mut game, peer, id, |_| 0.0);
}

#[test]
fn a_rewind_uses_no_state_from_an_outage_that_outlasted_the_history() {
    let (mut game, peer, _) = start(ClientConfig::default());
    set_link(&mut game, link().loss(1.0));
    let id = game.server.spawn(ship(0.0)).unwrap();
    for _ in 0..90 {
        game.server.update(id, |ship| ship.odometer += 1.0).unwrap();
        game.tick();
    }
    set_link(&mut game, link());
    assert_rewinds(&mut game, peer, id, |_| 0.0);
}

#[test]
fn in_format_1_the_inputs_that_outlast_a_level_are_replayed() {
    let (mut game, peer, _) = start(ClientConfig::default().newest_packet_format(PacketFormat::V1));
    game.network.set_uplink(game.client_node(0), link().loss(1.0));
    game.clients[0].send_input(&command(0.0)).unwrap();
    game.server.change_level("next").unwrap();
    let id = game.server.spawn(Pilot { steps: 0.0, missed: 0 }).unwrap();
    game.server.set_owner(id, peer).unwrap();
    game.server.set_visible(id, peer, true).unwrap();
    game.run_for(Duration::from_millis(300));
    set_link(&mut game, link());
    game.run_for(Duration::from_secs(2));
    let replayed = game.clients[0].prediction::<Pilot, Command>(id).unwrap().inputs.len();
    let handed_over = std::iter::from_fn(|| game.server.poll_input::<Command>(peer)).count();
    assert_eq!((replayed, handed_over), (1, 1));
}
