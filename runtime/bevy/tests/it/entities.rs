//! Spawning, moving, owning and despawning.

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use sendtable_bevy::*;

use crate::game::*;

#[test]
fn a_ship_moves_evenly_in_frames_that_are_shorter_than_a_tick() {
    let mut game = Game::joined();
    game.server.add_systems(FixedUpdate, |mut ship: Single<&mut Ship>| ship.x += 1.0);
    game.spawn(ship(0.0));
    game.watch(1200, TICK / 4, |_| ());
    let frames = game.watch(200, TICK / 4, |game| game.shown::<Ship>()[0].x);
    assert!(
        frames.windows(2).all(|pair| (0.19..0.31).contains(&(pair[1] - pair[0]))),
        "{frames:?}"
    );
}

#[test]
fn a_shot_is_shown_for_its_whole_flight_and_does_not_hang() {
    let mut game = Game::joined();
    let fly = |shot: Single<(Entity, &mut Ship)>, mut commands: Commands| {
        let (entity, mut shot) = shot.into_inner();
        shot.x += 1.0;
        if shot.x > 10.0 {
            commands.entity(entity).despawn();
        }
    };
    game.server.add_systems(FixedUpdate, fly).world_mut().spawn(ship(0.0));
    let frames = game.watch(40, TICK, |game| game.shown::<Ship>().pop());
    assert_eq!(phases(frames.iter().map(Option::is_some).collect()), [false, true, false]);
    let flight: Vec<_> = frames.into_iter().flatten().map(|shot| shot.x).collect();
    assert!(flight[0] <= 2.0 && flight[flight.len() - 1] >= 9.0, "{flight:?}");
    assert!(flight.windows(2).all(|pair| pair[1] > pair[0]), "{flight:?}");
}

#[test]
fn a_component_counts_as_changed_only_when_it_differs() {
    #[derive(Default, Resource)]
    struct Changes(Vec<u8>);

    let mut game = Game::joined();
    let note = |changed: Query<&Turret, Changed<Turret>>,
                ships: Query<&Ship, Changed<Ship>>,
                mut changes: ResMut<Changes>| {
        changes.0.extend(changed.iter().map(|it| it.ammo).chain(ships.iter().map(|it| it.fuel)));
    };
    game.client.init_resource::<Changes>().add_systems(Update, note);
    let (turret, peer) = (game.spawn(Turret { ammo: 1 }), game.peer());
    game.run(30);
    game.spawn((Ship { x: 0.0, fuel: 9 }, Owner(peer)));
    game.run(30);
    game.edit(turret).insert(Turret { ammo: 2 });
    game.run(30);
    assert_eq!(game.client.world().resource::<Changes>().0, [1, 9, 2]);
}

#[test]
fn ids_lead_both_ways_on_both_sides() {
    let mut game = Game::joined();
    let entity = game.spawn(ship(3.0));
    game.run(20);
    let (id, copy) = (game.id(entity), game.copy(entity).unwrap().id());
    for (app, entity) in [(&game.server, entity), (&game.client, copy)] {
        let map = app.world().resource::<EntityMap>();
        assert_eq!((map.entity(id), map.id(entity)), (Some(entity), Some(id)));
        assert_eq!(app.world().get(entity), Some(&NetId(id)));
    }
    game.edit(entity).despawn();
    game.run(20);
    for app in [&game.server, &game.client] {
        assert_eq!(app.world().resource::<EntityMap>().entity(id), None);
    }
}

#[test]
fn removals_are_not_missed_in_frames_without_a_step() {
    let mut game = Game::joined();
    let peer = game.peer();
    let (gone, kept) = (game.spawn(Turret::default()), game.spawn((ship(1.0), Owner(peer))));
    game.run(20);
    game.edit(gone).remove::<Turret>();
    game.edit(kept).remove::<Owner>();
    let frames = game.watch(200, TICK / 10, |game| game.shown::<Turret>().len());
    assert_eq!(phases(frames), [1, 0]);
    assert!(!game.edit(gone).contains::<NetId>());
    assert!(!game.copy(kept).unwrap().contains::<Owned>());
}

#[test]
fn one_kind_can_take_the_place_of_another() {
    let mut game = Game::joined();
    let entity = game.spawn(ship(1.0));
    game.run(20);
    game.edit(entity).insert(Turret::default()).remove::<Ship>();
    let count = |game: &mut Game| (game.shown::<Ship>().len(), game.shown::<Turret>().len());
    assert_eq!(phases(game.watch(20, TICK, count)), [(1, 0), (0, 1)]);
}

#[test]
fn the_owner_alone_has_the_marker_and_the_private_field() {
    let mut game = Game::joined();
    let (entity, peer) = (game.spawn(Ship { x: 0.0, fuel: 7 }), game.peer());
    game.run(20);
    let look = |game: &mut Game| {
        let copy = game.copy(entity).unwrap();
        (copy.contains::<Owned>(), copy.get::<Ship>().unwrap().fuel)
    };
    game.edit(entity).insert(Owner(peer));
    assert_eq!(phases(game.watch(20, TICK, look)), [(false, 0), (true, 7)]);
    game.edit(entity).remove::<Owner>();
    assert_eq!(game.watch(20, TICK, look).last(), Some(&(false, 0)));
}

#[test]
fn an_entity_that_is_hidden_before_the_tick_ends_is_never_seen() {
    let mut game = Game::joined();
    let hide = |new: Query<&NetId, Added<NetId>>, mut server: ResMut<NetServer<Space>>| {
        new.iter().for_each(|id| server.set_visible_by_default(id.0, false).unwrap());
    };
    let hide = hide.after(ServerSystems::Replicate).before(ServerSystems::EndTick);
    game.server.add_systems(FixedLast, hide);
    let entity = game.spawn(ship(1.0));
    assert_eq!(phases(game.watch(20, TICK, Game::shown::<Ship>)), [vec![]]);
    for is_visible in [true, false, true] {
        let id = game.id(entity);
        game.net_server().set_visible_by_default(id, is_visible).unwrap();
        let frames = game.watch(20, TICK, |game| game.copy(entity).is_some());
        assert_eq!(phases(frames), [!is_visible, is_visible]);
    }
}

#[test]
fn a_game_can_spawn_on_the_server_to_have_the_id_at_once() {
    let mut game = Game::joined();
    let id = game.net_server().spawn(ship(1.0)).unwrap();
    let entity = game.spawn((ship(2.0), NetId(id.untyped())));
    assert_eq!(phases(game.watch(20, TICK, Game::shown::<Ship>)), [vec![], vec![ship(2.0)]]);
    game.net_server().despawn(id).unwrap();
    assert_eq!(phases(game.watch(20, TICK, Game::shown::<Ship>)), [vec![ship(2.0)], vec![]]);
    assert!(game.server.world().get_entity(entity).is_err());
}

#[test]
fn a_clone_is_an_entity_of_its_own() {
    let mut game = Game::joined();
    let entity = game.spawn(ship(1.0));
    game.run(1);
    game.edit(entity).clone_and_spawn();
    game.run(20);
    assert_eq!(game.shown::<Ship>(), [ship(1.0), ship(1.0)]);
}

#[test]
fn what_a_client_does_to_its_copy_is_undone_in_the_next_frame() {
    let mut game = Game::joined();
    let entity = game.spawn(ship(1.0));
    game.run(20);
    let copy = game.copy(entity).unwrap().id();
    game.client.world_mut().entity_mut(copy).insert(ship(9.0));
    assert_eq!(game.watch(1, TICK, Game::shown::<Ship>), [[ship(1.0)]]);
    game.client.world_mut().despawn(copy);
    assert_eq!(game.watch(1, TICK, Game::shown::<Ship>), [[ship(1.0)]]);
}
