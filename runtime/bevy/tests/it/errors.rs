//! Mistakes and failures.

use std::io;

use bevy_app::App;
use bevy_ecs::hierarchy::ChildOf;
use sendtable::{Address, Carrier, Endpoint, ServerConfig, StreamState, Time};
use sendtable_bevy::*;

use crate::game::*;

#[track_caller]
fn assert_one_error(app: &mut App, part: &str) {
    let errors = errors(app);
    assert!(matches!(&errors[..], [error] if error.contains(part)), "{errors:?}");
}

#[test]
fn an_invalid_state_is_reported_once_and_never_shown() {
    let mut game = Game::joined();
    let entity = game.spawn(ship(5000.0));
    assert_eq!(phases(game.watch(20, TICK, Game::shown::<Ship>)), [vec![]]);
    assert_one_error(&mut game.server, "`Ship.x` is outside its range");

    game.edit(entity).insert(ship(1.0));
    game.run(20);
    for x in [5000.0, 6000.0] {
        game.edit(entity).insert(ship(x));
        assert_eq!(phases(game.watch(20, TICK, Game::shown::<Ship>)), [[ship(1.0)]]);
    }
    assert_one_error(&mut game.server, "`Ship.x` is outside its range");
}

#[test]
fn an_entity_waits_for_a_free_slot() {
    let mut game = Game::joined();
    let turrets = [(); 8].map(|()| game.spawn(Turret::default()));
    game.run(1);
    game.spawn(ship(1.0));
    game.run(20);
    assert_one_error(&mut game.server, "all 8 entity slots are taken");
    game.edit(turrets[0]).despawn();
    assert_eq!(phases(game.watch(20, TICK, Game::shown::<Ship>)), [vec![], vec![ship(1.0)]]);
}

#[test]
fn two_kinds_on_one_entity_are_reported() {
    let mut game = Game::joined();
    game.spawn((ship(1.0), Turret::default()));
    game.run(20);
    assert_one_error(&mut game.server, "two replicated components");
    assert_eq!(game.shown::<NetId>().len(), 1);
}

#[test]
fn an_id_that_is_taken_is_reported_and_replaced() {
    let mut game = Game::joined();
    let first = game.spawn(ship(1.0));
    game.run(1);
    let id = game.id(first);
    let second = game.spawn((ship(2.0), NetId(id)));
    game.run(20);
    assert_one_error(&mut game.server, "the `NetId` of another entity");
    assert_eq!(game.copy(first).unwrap().get(), Some(&ship(1.0)));
    assert_eq!(game.copy(second).unwrap().get(), Some(&ship(2.0)));
}

#[test]
fn an_owner_that_has_left_is_reported() {
    let mut game = Game::joined();
    let peer = game.peer();
    game.net_client().disconnect("bye");
    game.run(20);
    game.spawn((ship(1.0), Owner(peer)));
    game.run(5);
    assert_one_error(&mut game.server, "the peer has left");
}

#[test]
fn messages_and_inputs_that_cannot_be_sent_are_reported() {
    let mut game = Game::joined();
    game.server.world_mut().write_message(ToClients::<Space>::all(Say { number: 2000 }));
    game.client.world_mut().write_message(ToServer::<Space>::new(Say { number: 2000 }));
    game.run(5);
    assert_one_error(&mut game.server, "`Say.number`");
    assert_one_error(&mut game.client, "`Say.number`");

    game.client.insert_resource(CurrentInput(Steer { direction: 2 }));
    game.run(1);
    assert_one_error(&mut game.client, "`Steer.direction`");
}

#[test]
fn a_broken_carrier_is_reported() {
    struct Broken;

    impl Carrier for Broken {
        fn carries(&self, _: Address) -> bool {
            true
        }

        fn receive(&mut self, _: &mut dyn Endpoint, _: Time) -> io::Result<()> {
            Err(io::Error::other("unplugged"))
        }

        fn transmit(&mut self, _: Address, _: &[u8], _: Time) -> StreamState {
            StreamState::Ready
        }
    }

    let mut game = Game::connecting();
    game.server.insert_resource(NetServer::<Space>::new(ServerConfig::default(), Broken).unwrap());
    game.net_client().set_carrier(Broken);
    game.run(1);
    assert_one_error(&mut game.server, "the carrier has failed: unplugged");
    assert_one_error(&mut game.client, "the carrier has failed: unplugged");
}

#[test]
#[should_panic(expected = "for a listen server, run two Apps")]
fn both_plugins_in_one_app_are_refused() {
    App::new().add_plugins((server_plugin(), client_plugin()));
}

#[test]
#[should_panic(expected = "need Bevy's `TimePlugin`")]
fn an_app_without_a_clock_is_refused() {
    App::new().add_plugins(server_plugin()).update();
}

#[test]
fn a_cycle_of_parents_is_reported_once() {
    let mut game = Game::joined();
    let first = game.spawn(ship(1.0));
    let second = game.spawn((ship(2.0), ChildOf(first)));
    game.edit(first).insert(ChildOf(second));
    game.run(20);
    assert_one_error(&mut game.server, "cannot be attached to itself");
    assert_eq!(game.shown::<Ship>().len(), 2);
}
