//! Joining, leaving, levels, and the resources coming and going.

use bevy_app::prelude::*;
use bevy_ecs::prelude::MessageWriter;
use sendtable::{ClientEvent, ServerEvent};
use sendtable_bevy::*;

use crate::game::*;

#[test]
fn both_sides_hear_of_a_join_and_of_an_app_that_exits() {
    for server_exits in [false, true] {
        let mut game = Game::connecting();
        record(&mut game.server, FixedUpdate, |event: &NetServerEvent<Space>| match event.0 {
            ServerEvent::Connected { .. } => Some("joined"),
            ServerEvent::Disconnected { .. } => Some("left"),
            _ => None,
        });
        record(&mut game.client, Update, |event: &NetClientEvent<Space>| match event.0 {
            ClientEvent::Connected => Some("joined"),
            ClientEvent::Disconnected(_) => Some("left"),
            _ => None,
        });
        game.run(50);
        let Game { server, client } = &mut game;
        let (leaver, other) = if server_exits { (server, client) } else { (client, server) };
        leaver.world_mut().write_message(AppExit::Success);
        // The simulated link holds the client's last packet for two frames.
        (0..if server_exits { 1 } else { 4 }).for_each(|_| update(leaver, TICK));
        (0..10).for_each(|_| update(other, TICK));
        assert_eq!(recorded::<&str>(other), ["joined", "left"], "{server_exits}");
    }
}

#[test]
fn a_new_level_has_only_what_was_spawned_for_it() {
    let mut game = Game::joined();
    let (old, local) = (game.spawn(ship(1.0)), game.spawn(()));
    game.run(20);
    game.net_server().change_level("second").unwrap();
    game.spawn(ship(2.0));
    let mut frames = phases(game.watch(40, TICK, Game::shown::<Ship>));
    frames.retain(|ships| !ships.is_empty());
    assert_eq!(frames, [[ship(1.0)], [ship(2.0)]]);
    assert!(game.server.world().get_entity(old).is_err());
    assert!(game.server.world().get_entity(local).is_ok());
}

#[test]
fn the_end_of_a_session_clears_the_screen() {
    let mut game = Game::joined();
    let peer = game.peer();
    let entity = game.spawn((ship(1.0), Owner(peer)));
    game.run(20);
    game.net_server().disconnect(peer, "bye");
    assert_eq!(phases(game.watch(20, TICK, Game::shown::<Ship>)), [vec![ship(1.0)], vec![]]);
    assert_eq!(game.edit(entity).get(), Some(&Owner(peer)));
}

#[test]
fn the_resources_can_be_removed_and_inserted_again() {
    let mut game = Game::joined();
    let old = game.spawn(ship(1.0));
    game.run(20);
    game.server.world_mut().remove_resource::<NetServer<Space>>();
    game.client.world_mut().remove_resource::<NetClient<Space>>();
    game.spawn(ship(2.0));
    assert_eq!(phases(game.watch(5, TICK, Game::shown::<Ship>)), [vec![]]);
    assert!(game.server.world().get_entity(old).is_err());

    let (server, client) = endpoints();
    game.server.insert_resource(server);
    game.client.insert_resource(client);
    assert_eq!(phases(game.watch(60, TICK, Game::shown::<Ship>)), [vec![], vec![ship(2.0)]]);
}

#[test]
fn an_exit_in_the_last_schedule_still_says_goodbye() {
    let mut game = Game::joined();
    game.server.add_systems(Last, |mut exit: MessageWriter<AppExit>| {
        exit.write(AppExit::Success);
    });
    update(&mut game.server, TICK);
    (0..10).for_each(|_| update(&mut game.client, TICK));
    assert!(!game.net_client().is_connected());
}
