//! Joining, and changing the level.

use sendtable::{ClientEvent, DisconnectReason, EntityChange, LevelError, ServerEvent};

use crate::replication::player;
use crate::support::matches::*;
use crate::support::protocols::game::{Assets, FromServer, Game, Marker, Settings, Sound};
use crate::support::{changes, client_events, link, server_events};

#[test]
fn joining_and_a_level_change_take_the_same_steps() {
    let mut game = empty_match::<Game>(1);
    let (_, peer) = game.join(client_config().auto_ready(false), link(20).loss(0.2));
    for (number, name) in [(0, ""), (1, "canals")] {
        if number > 0 {
            game.server.change_level(name).unwrap();
        }
        let asset = game.server.intern::<Assets>("map.bsp").unwrap();
        let id = game.server.spawn(Marker { value: 1 }).unwrap();
        run(&mut game, 120);
        let level = client_events(&mut game.clients[0]).into_iter().find_map(|event| match event {
            ClientEvent::Level(level) => Some(level),
            _ => None,
        });
        assert_eq!(level.map(|level| (level.number, level.name)), Some((number, name.into())));
        assert!(
            game.clients[0].text(asset).is_some() && game.clients[0].ids::<Marker>().is_empty()
        );
        assert!(server_events(&mut game.server).is_empty() && !game.server.is_synced(peer));

        game.clients[0].ready();
        run(&mut game, 120);
        assert_eq!(
            server_events(&mut game.server),
            [ServerEvent::Ready { peer }, ServerEvent::Synced { peer }]
        );
        let told = client_events(&mut game.clients[0]);
        assert!(
            matches!(&told[..], [ClientEvent::Entity(spawn), ClientEvent::Synced] if spawn.id() == id.untyped())
        );
    }
    let too_long = game.server.change_level(&"x".repeat(256));
    assert_eq!(too_long, Err(LevelError::NameTooLong { limit_bytes: 255 }));
    assert_eq!(game.server.level().name, "canals");
}

#[test]
fn nothing_in_flight_resolves_against_the_next_level() {
    let (mut game, _) = pair::<Game>(1, link(20));
    let source = game.server.spawn(Marker { value: 1 }).unwrap();
    run(&mut game, 10);
    let asset = game.server.intern::<Assets>("old.wav").unwrap();
    let kept = game.server.intern::<Settings>("hostname").unwrap();
    game.server.set(source, Marker { value: 2 }).unwrap();
    let unseen = game.server.spawn(Marker { value: 3 }).unwrap();
    game.server.broadcast(&Sound { serial: 0, source, asset }).unwrap();
    let old_packets = withhold(&mut game);

    game.server.change_level("next").unwrap();
    let new_asset = game.server.intern::<Assets>("new.wav").unwrap();
    let new = game.server.spawn(Marker { value: 4 }).unwrap();
    assert_eq!((new_asset.index(), game.server.text(asset)), (asset.index(), None));
    run(&mut game, 30);
    let told = changes::<Marker>(&mut game.clients[0]);
    use EntityChange::{Despawned, Spawned};
    assert!(
        matches!(told[..], [Spawned { .. }, Despawned { .. }, Spawned { id, .. }] if id == new)
    );

    deliver(&mut game, &old_packets);
    run(&mut game, 30);
    let client = &mut game.clients[0];
    assert_eq!(
        client_events(client),
        [ClientEvent::Message(FromServer::Sound(Sound { serial: 0, source, asset }))]
    );
    assert_eq!((client.text(asset), client.get(source), client.get(unseen)), (None, None, None));
    assert_eq!(client.text(new_asset).as_deref(), Some("new.wav"));
    assert_eq!(client.text(kept).as_deref(), Some("hostname"));
    assert_eq!(client.entities(), [(new, Marker { value: 4 })]);
}

#[test]
fn a_peer_gets_nothing_before_the_game_has_heard_of_it() {
    let mut game = empty_match::<Game>(1);
    let id = game.server.spawn(Marker { value: 1 }).unwrap();
    game.add_client(client_config(), link(10));
    run(&mut game, 60);
    let [ServerEvent::Connected { peer }] = server_events(&mut game.server)[..] else { panic!() };
    game.server.set_visible(id, peer, false).unwrap();
    run(&mut game, 60);
    assert!(game.clients[0].is_synced() && changes::<Marker>(&mut game.clients[0]).is_empty());
}

#[test]
fn a_world_beyond_the_memory_limit_ends_the_session_with_the_cause() {
    let mut game = empty_match::<Game>(1);
    game.join(client_config().max_state_bytes(100_000), link(10));
    (0..2000).for_each(|value| _ = game.server.spawn(Marker { value }).unwrap());
    run_until(&mut game, 2000, |game| match client_events(&mut game.clients[0]).pop() {
        Some(ClientEvent::Disconnected(DisconnectReason::PeerViolation(cause))) => {
            assert!(cause.contains("max_state_bytes"), "{cause}");
            true
        }
        _ => false,
    });
}

#[test]
fn a_client_that_stops_polling_holds_the_server_back_and_loses_nothing() {
    let mut game = empty_match::<Game>(1);
    game.join(client_config().max_state_bytes(400_000), link(10));
    let mut alive = std::collections::VecDeque::new();
    for value in 0..700 {
        alive.push_back(game.server.spawn(Marker { value }).unwrap());
        if alive.len() > 10 {
            game.server.despawn(alive.pop_front().unwrap()).unwrap();
        }
        game.tick();
    }
    let stats = game.clients[0].state_stats();
    assert!(stats.skipped_sections > 0 && stats.memory_bytes < 150_000, "{stats:?}");
    run_until(&mut game, 600, |game| {
        client_events(&mut game.clients[0]);
        let ids: std::collections::BTreeSet<_> = game.clients[0].ids().into_iter().collect();
        ids == alive.iter().copied().collect()
    });
}

#[test]
fn a_level_comes_before_its_entries_even_if_older_events_are_unread() {
    let (mut game, _) = pair::<Game>(1, link(10));
    game.server.intern::<Assets>("old").unwrap();
    run(&mut game, 10);
    game.server.change_level("next").unwrap();
    let new = game.server.intern::<Assets>("new").unwrap();
    run(&mut game, 30);
    let told = client_events(&mut game.clients[0]);
    use ClientEvent::{Level, Synced, Table};
    assert!(matches!(told[..], [Level(_), Table(entry), Synced] if entry.of() == Some(new)));
}

#[test]
fn a_joiner_is_synced_while_an_owner_changes_every_tick() {
    let mut game = empty_match::<Game>(1);
    let id = game.server.spawn(player()).unwrap();
    let (index, peer) = game.join(client_config(), link(50));
    run_until(&mut game, 120, |game| {
        let owner = game.server.tick().0.is_multiple_of(2).then_some(peer);
        game.server.set_owner(id, owner).unwrap();
        game.clients[index].is_synced()
    });
    assert!(game.clients[index].contains(id));
}
