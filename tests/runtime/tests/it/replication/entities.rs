//! Spawns, changes and despawns, with chosen packets lost, late or doubled.

use sendtable::{ClientEvent, EntityChange, EntityError, ServerEvent, Wire};

use crate::replication::{player, without_secrets};
use crate::support::matches::*;
use crate::support::protocols::game::{Chest, FromClient, Game, Item, Marker, Player, Point};
use crate::support::protocols::wide::{Fields65, Fields300, Wide};
use crate::support::{changes, client_events, link, ms, server_events};

#[test]
fn a_lost_last_change_arrives_and_then_traffic_stops() {
    let (mut game, peer) = pair::<Game>(1, link(20));
    let [quiet, busy] = [0, 0].map(|value| game.server.spawn(Marker { value }).unwrap());
    run(&mut game, 10);
    game.server.set(quiet, Marker { value: 5 }).unwrap();
    withhold(&mut game);
    game.server.set(busy, Marker { value: 6 }).unwrap();
    run(&mut game, 30);
    assert_eq!(game.clients[0].get(quiet), Some(Marker { value: 5 }));

    let packets = |game: &sendtable::sim::Match<Game>| game.server.stats(peer).unwrap().sent.count;
    let before = (packets(&game), game.server.state_stats(peer).unwrap().entity_bits);
    run(&mut game, 600);
    // What is left are keep-alives and their acks, some with a tick for the client's clock.
    assert!(packets(&game) - before.0 <= 25, "{} packets", packets(&game) - before.0);
    assert!(game.server.state_stats(peer).unwrap().entity_bits - before.1 <= 2 * 25);
}

#[test]
fn a_lost_packet_holds_back_only_what_it_carried() {
    let (mut game, _) = pair::<Game>(1, link(10));
    let [first, second] = [0, 0].map(|value| game.server.spawn(Marker { value }).unwrap());
    run(&mut game, 10);
    game.server.set(first, Marker { value: 1 }).unwrap();
    withhold(&mut game);
    game.server.set(second, Marker { value: 2 }).unwrap();
    game.tick();
    assert_eq!([first, second].map(|id| game.clients[0].get(id).unwrap().value), [0, 2]);
}

#[test]
fn a_value_that_returns_to_its_baseline_does_so_in_both_arrival_orders() {
    for order in [[0, 1], [1, 0]] {
        let (mut game, _) = pair::<Game>(1, link(50));
        let id = game.server.spawn(Marker { value: 0 }).unwrap();
        run(&mut game, 20);
        let packets = [5, 0].map(|value| {
            game.server.set(id, Marker { value }).unwrap();
            withhold(&mut game)
        });
        order.into_iter().for_each(|index| deliver(&mut game, &packets[index]));
        assert_eq!(game.clients[0].get(id), Some(Marker { value: 0 }));
        run(&mut game, 60);
        assert_eq!(game.clients[0].get(id), Some(Marker { value: 0 }));
    }
}

#[test]
fn an_expired_baseline_means_a_whole_state() {
    let mut game = sendtable::sim::Match::<Game>::new(1, server_config().history_ticks(4)).unwrap();
    let peer = join(&mut game, link(10));
    let id = game.server.spawn(Marker { value: 0 }).unwrap();
    run(&mut game, 10);
    set_uplink(&mut game, link(10).loss(1.0));
    let mut sizes = Vec::new();
    for value in [5, 0].into_iter().cycle().take(10) {
        let before = game.server.state_stats(peer).unwrap().entity_bits;
        game.server.set(id, Marker { value }).unwrap();
        game.tick();
        assert_eq!(game.clients[0].get(id), Some(Marker { value }));
        sizes.push(game.server.state_stats(peer).unwrap().entity_bits - before);
    }
    // Only a whole state has the generation's 16 bits.
    assert!(sizes[9] >= sizes[1] + 8, "{sizes:?}");
}

#[test]
fn a_reused_slot_is_safe_from_what_was_meant_for_its_last_entity() {
    let (mut game, peer) = pair::<Game>(1, link(10));
    let old = game.server.spawn(Marker { value: 1 }).unwrap();
    run(&mut game, 10);
    game.server.set(old, Marker { value: 2 }).unwrap();
    let update = withhold(&mut game);
    game.server.despawn(old).unwrap();
    let despawn = withhold(&mut game);
    run(&mut game, 200);

    // The acks of the slot's second entity come when it already holds the third.
    let second = game.server.spawn(Marker { value: 3 }).unwrap();
    let spawn = withhold(&mut game);
    game.server.despawn(second).unwrap();
    run(&mut game, 200);
    let new = game.server.spawn(player()).unwrap();
    assert_eq!(u64::from(new) as u32, u64::from(old) as u32, "the slot is not reused");
    withhold(&mut game);
    deliver(&mut game, &spawn);
    run(&mut game, 30);
    client_events(&mut game.clients[0]);

    deliver(&mut game, &update);
    deliver(&mut game, &despawn);
    let point = Point {
        serial: 0,
        at: old.untyped(),
        asset: Default::default(),
        setting: Default::default(),
    };
    game.clients[0].send(&point).unwrap();
    run(&mut game, 30);
    assert_eq!(client_events(&mut game.clients[0]), []);
    assert_eq!(game.clients[0].get(new), Some(without_secrets(player())));
    assert_eq!(game.clients[0].get(old), None);
    let message = ServerEvent::Message { peer, message: FromClient::Point(point.clone()) };
    assert_eq!(server_events(&mut game.server), [message]);
    assert_eq!(game.server.despawn(point.at), Err(EntityError::Gone));
    assert_eq!(game.server.set(old, Marker { value: 9 }), Err(EntityError::Gone));
    assert_eq!(game.server.get(new), Some(player()));
}

#[test]
fn spawn_update_and_despawn_end_in_absence_in_any_order() {
    for order in [[0, 1, 2], [0, 2, 1], [1, 0, 2], [1, 2, 0], [2, 0, 1], [2, 1, 0]] {
        let (mut game, _) = pair::<Game>(1, link(50));
        let id = game.server.spawn(Marker { value: 1 }).unwrap();
        let spawn = withhold(&mut game);
        game.server.set(id, Marker { value: 2 }).unwrap();
        let update = withhold(&mut game);
        game.server.despawn(id).unwrap();
        let packets = [spawn, update, withhold(&mut game)];
        order.into_iter().chain(order).for_each(|index| deliver(&mut game, &packets[index]));
        assert!(!game.clients[0].contains(id));
        run(&mut game, 60);
        match &changes::<Marker>(&mut game.clients[0])[..] {
            [] => assert_eq!(order[0], 2),
            [EntityChange::Spawned { .. }, EntityChange::Despawned { id: gone, .. }] => {
                assert_eq!(*gone, id)
            }
            other => panic!("{order:?} gave {other:?}"),
        }
    }
}

#[test]
fn an_entity_that_lives_within_one_tick_or_hidden_from_birth_is_never_sent() {
    let (mut game, peer) = pair::<Game>(1, link(10));
    let [brief, hidden] = [1, 2].map(|value| game.server.spawn(Marker { value }).unwrap());
    game.exchange(ms(50));
    game.server.despawn(brief).unwrap();
    game.server.set_visible(hidden, peer, false).unwrap();
    run(&mut game, 30);
    assert_eq!(client_events(&mut game.clients[0]), []);
}

#[test]
fn events_tell_hiding_from_despawning_and_carry_the_last_state() {
    let (mut game, peer) = pair::<Game>(1, link(10));
    let id = game.server.spawn(player()).unwrap();
    game.tick();
    game.server.update(id, |player| player.health = 50).unwrap();
    game.tick();
    game.server.update(id, |player| player.yaw = 1.0).unwrap();
    game.tick();
    match &changes::<Player>(&mut game.clients[0])[..] {
        [EntityChange::Spawned { state, .. }, EntityChange::Changed { fields, .. }] => {
            assert_eq!(state.health, 100);
            assert_eq!(fields.iter().collect::<Vec<_>>(), [Player::YAW, Player::HEALTH]);
        }
        other => panic!("{other:?}"),
    }
    for is_visible in [false, true] {
        game.server.set_visible(id, peer, is_visible).unwrap();
        game.tick();
    }
    game.server.despawn(id).unwrap();
    game.tick();
    match &changes::<Player>(&mut game.clients[0])[..] {
        [
            EntityChange::Hidden { last: hidden, .. },
            EntityChange::Spawned { .. },
            EntityChange::Despawned { last, .. },
        ] => {
            assert_eq!((hidden.health, last.health), (50, 50));
        }
        other => panic!("{other:?}"),
    }
}

#[test]
fn flipping_visibility_or_ownership_every_tick_leaks_nothing() {
    for seed in 0..10 {
        let (mut game, peer) = pair::<Game>(seed, link(30).loss(0.3).reordering(0.3, ms(60)));
        let [blinking, traded] = [(); 2].map(|()| game.server.spawn(player()).unwrap());
        let (mut copies, mut sightings) = (0, 0);
        for tick in 0..300_u16 {
            // Odd values exist only while they are out of bounds.
            let is_allowed = tick % 2 == 0;
            game.server.set_visible(blinking, peer, is_allowed).unwrap();
            game.server.update(blinking, |player| player.health = (tick % 200) as u8).unwrap();
            game.server.set_owner(traded, is_allowed.then_some(peer)).unwrap();
            game.server.update(traded, |player| player.ammo = 100 + tick).unwrap();
            game.tick();
            let client = &mut game.clients[0];
            for change in changes::<Player>(client) {
                match change {
                    EntityChange::Spawned { id, .. } if id == blinking => copies += 1,
                    EntityChange::Hidden { .. } => copies -= 1,
                    _ => {}
                }
                assert!((0..=1).contains(&copies), "seed {seed}");
            }
            assert!(
                client.get(blinking).is_none_or(|player| player.health % 2 == 0),
                "seed {seed}"
            );
            if let Some(Player { ammo, secret, .. }) = client.get(traded) {
                let is_right = if client.owns(traded) {
                    ammo % 2 == 0
                } else {
                    ammo == 7 && secret.is_empty()
                };
                assert!(is_right, "seed {seed}");
            }
            sightings += u32::from(client.contains(blinking) && client.owns(traded));
        }
        assert!(sightings > 20, "seed {seed}");
    }
}

#[test]
fn a_private_change_costs_other_peers_nothing() {
    let (mut game, owner) = pair::<Game>(1, link(10));
    let other = join(&mut game, link(10));
    let id = game.server.spawn(player()).unwrap();
    game.server.set_owner(id, owner).unwrap();
    run(&mut game, 10);
    let before = game.server.state_stats(other);
    game.server.update(id, |player| player.ammo = 29).unwrap();
    run(&mut game, 3);
    assert_eq!(game.server.state_stats(other), before);
    assert_eq!([0, 1].map(|client| game.clients[client].get(id).unwrap().ammo), [29, 7]);
    assert_eq!((game.server.owner(id), game.clients[0].owned()), (Some(owner), vec![id]));
}

#[test]
fn a_peer_that_leaves_passes_nothing_on_to_its_successor() {
    let (mut game, first) = pair::<Game>(1, link(10));
    let [owned, shown] = [(); 2].map(|()| game.server.spawn(player()).unwrap());
    game.server.set_owner(owned, first).unwrap();
    game.server.set_visible_by_default(shown, false).unwrap();
    game.server.set_visible(shown, first, true).unwrap();
    run(&mut game, 10);
    game.clients[0].disconnect("bye");
    for _ in 0..400 {
        game.tick();
        server_events(&mut game.server);
    }
    let second = join(&mut game, link(10));
    assert_eq!(u64::from(first) as u32, u64::from(second) as u32, "the slot is not reused");
    assert_eq!(game.clients[1].entities(), [(owned, without_secrets(player()))]);
    assert_eq!(game.server.set_owner(owned, first), Err(EntityError::StalePeer));
}

#[test]
fn nan_in_one_entity_is_named_once_and_stops_no_other() {
    let (mut game, _) = pair::<Game>(1, link(10));
    let [broken, sound] = [(); 2].map(|()| game.server.spawn(player()).unwrap());
    for tick in 0..100 {
        let error = game.server.update(broken, |player| player.position[1] = f32::NAN).unwrap_err();
        assert!(error.to_string().contains("Player.position"), "{error}");
        game.server.update(sound, |player| player.health = tick).unwrap();
        game.tick();
        assert_eq!(game.clients[0].get(sound).unwrap().health, tick);
    }
    assert_eq!(game.clients[0].get(broken), Some(without_secrets(player())));
    let told = server_events(&mut game.server);
    assert!(
        matches!(told[..], [ServerEvent::InvalidEntity { entity, .. }] if entity == broken.untyped())
    );
}

#[test]
fn small_steps_add_up_on_the_server() {
    let (mut game, _) = pair::<Game>(1, link(10));
    let id = game.server.spawn(player()).unwrap();
    (0..256)
        .for_each(|_| game.server.update(id, |player| player.position[0] += 1.0 / 256.0).unwrap());
    game.tick();
    assert_eq!(game.clients[0].get(id).unwrap().position[0], 1.0);
}

#[test]
fn the_last_of_65_and_of_300_fields_arrives() {
    let (mut game, _) = pair::<Wide>(1, link(10));
    let short = game.server.spawn(Fields65::default()).unwrap();
    let long = game.server.spawn(Fields300::default()).unwrap();
    run(&mut game, 10);
    client_events(&mut game.clients[0]);
    game.server.update(short, |entity| entity.f64 = 1).unwrap();
    game.server.update(long, |entity| entity.f299 = 2).unwrap();
    game.tick();
    let client = &mut game.clients[0];
    assert_eq!((client.get(short).unwrap().f64, client.get(long).unwrap().f299), (1, 2));
    let [ClientEvent::Entity(first), ClientEvent::Entity(second)] = &client_events(client)[..]
    else {
        panic!()
    };
    let (
        Some(EntityChange::Changed { fields: first, .. }),
        Some(EntityChange::Changed { fields: second, .. }),
    ) = (first.of::<Fields65>(), second.of::<Fields300>())
    else {
        panic!("not two changes");
    };
    assert_eq!(first.iter().collect::<Vec<_>>(), [Fields65::F64]);
    assert_eq!(second.iter().collect::<Vec<_>>(), [Fields300::F299]);
}

#[test]
fn one_slot_of_an_inventory_larger_than_a_packet_costs_that_slot() {
    const SLOT_BYTES: u64 = 6;
    let mut random = fastrand::Rng::with_seed(1);
    let mut item = || Item { kind: random.u32(..), count: random.u16(..) };
    let (mut game, peer) = pair::<Game>(1, link(20).loss(0.2));
    let chest = Chest { slots: std::array::from_fn(|_| item()), label: vec![7; 1000] };
    let array = game.server.spawn(chest.clone()).unwrap();
    let list = game
        .server
        .spawn(Player { items: (0..200).map(|_| item()).collect(), ..player() })
        .unwrap();
    run_until(&mut game, 600, |game| {
        assert!(game.clients[0].get(array).is_none_or(|arrived| arrived == chest));
        game.clients[0].contains(array) && game.clients[0].contains(list)
    });
    game.heal();
    run(&mut game, 100);

    for (slot, in_list) in
        [199, 0, 77, 78].into_iter().flat_map(|slot| [(slot, false), (slot, true)])
    {
        let before = game.server.state_stats(peer).unwrap().entity_bits;
        if in_list {
            game.server.update(list, |player| player.items[slot] = item()).unwrap();
        } else {
            game.server.update(array, |chest| chest.slots[slot] = item()).unwrap();
        }
        game.tick();
        let bits = game.server.state_stats(peer).unwrap().entity_bits - before;
        assert!(bits <= 8 * (SLOT_BYTES + 8), "slot {slot} took {bits} bits");
        run(&mut game, 10);
    }
    assert_eq!(game.clients[0].get(array), game.server.get(array));
    let expected = without_secrets(game.server.get(list).unwrap().as_received().unwrap());
    assert_eq!(game.clients[0].get(list), Some(expected));
}

#[test]
fn an_entity_silent_for_70_000_ticks_changes_like_any_other() {
    let (mut game, _) = pair::<Game>(1, link(10));
    let id = game.server.spawn(Marker { value: 1 }).unwrap();
    run(&mut game, 10);
    // The client hears nothing of these, which is more than a short tick can bridge.
    (0..70_000).for_each(|_| game.server.end_tick(game.network.now()));
    let tick = game.server.tick();
    game.server.set(id, Marker { value: 2 }).unwrap();
    game.tick();
    assert_eq!(game.clients[0].get_with_tick(id), Some((Marker { value: 2 }, tick)));
}

#[test]
fn the_entity_after_the_last_is_refused_until_one_is_despawned() {
    let mut game = empty_match::<Wide>(1);
    let spawn = |game: &mut sendtable::sim::Match<Wide>| game.server.spawn(Fields65::default());
    let ids: Vec<_> = (0..4096).map(|_| spawn(&mut game).unwrap()).collect();
    assert_eq!(spawn(&mut game), Err(EntityError::Full { max_entities: 4096 }));
    game.server.despawn(ids[9]).unwrap();
    assert_ne!(spawn(&mut game).unwrap(), ids[9]);
}
