//! `ChildOf` on the server.

use bevy_ecs::prelude::*;

use crate::game::*;

fn parent(game: &mut Game, child: Entity) -> Option<sendtable::EntityId> {
    let id = game.id(child);
    game.net_server().parent(id)
}

#[test]
fn a_turret_is_seen_as_the_ship_that_it_hangs_from() {
    let mut game = Game::joined();
    let (hidden, seen) = (game.spawn(ship(1.0)), game.spawn(ship(2.0)));
    game.run(1);
    let id = game.id(hidden);
    game.net_server().set_visible_by_default(id, false).unwrap();
    let pivot = game.spawn(ChildOf(hidden));
    let turret = game.spawn((Turret::default(), ChildOf(pivot)));
    let watch = |game: &mut Game| phases(game.watch(20, TICK, |it| it.copy(turret).is_some()));
    assert_eq!(watch(&mut game), [false]);
    game.edit(pivot).insert(ChildOf(seen));
    assert_eq!(watch(&mut game), [false, true]);
    game.edit(turret).insert(ChildOf(hidden));
    assert_eq!(watch(&mut game), [true, false]);
    game.edit(turret).remove::<ChildOf>();
    assert_eq!(watch(&mut game), [false, true]);
}

#[test]
fn a_family_appears_and_vanishes_in_one_frame() {
    let mut game = Game::joined();
    let root = game.spawn((ship(1.0), children![Turret::default(), Turret::default()]));
    let count = |game: &mut Game| (game.shown::<Ship>().len(), game.shown::<Turret>().len());
    assert_eq!(phases(game.watch(20, TICK, count)), [(0, 0), (1, 2)]);
    game.edit(root).despawn();
    assert_eq!(phases(game.watch(20, TICK, count)), [(1, 2), (0, 0)]);
}

#[test]
fn a_child_that_bevy_keeps_outlives_its_parent() {
    let mut game = Game::joined();
    let (old, new) = (game.spawn(ship(1.0)), game.spawn(ship(2.0)));
    let turret = game.spawn((Turret::default(), ChildOf(old)));
    game.run(20);
    let copy = game.copy(turret).unwrap().id();
    let watch =
        |game: &mut Game| phases(game.watch(20, TICK, |it| it.copy(turret).map(|it| it.id())));

    game.edit(turret).insert(ChildOf(new));
    game.edit(old).despawn();
    assert_eq!(watch(&mut game), [Some(copy)]);
    assert_eq!(parent(&mut game, turret), Some(game.id(new)));

    game.edit(new).remove::<Ship>();
    assert_eq!(watch(&mut game), [Some(copy)]);
    assert_eq!((parent(&mut game, turret), game.shown::<Ship>()), (None, vec![]));

    game.edit(new).insert(ship(3.0));
    assert_eq!(watch(&mut game), [Some(copy)]);
    assert_eq!(parent(&mut game, turret), Some(game.id(new)));
}

#[test]
fn a_parent_and_its_child_can_swap_in_one_tick() {
    let mut game = Game::joined();
    let first = game.spawn(ship(1.0));
    let second = game.spawn((ship(2.0), ChildOf(first)));
    game.run(1);
    game.edit(second).remove::<ChildOf>();
    game.edit(first).insert(ChildOf(second));
    game.run(1);
    assert_eq!(parent(&mut game, first), Some(game.id(second)));
    assert_eq!(parent(&mut game, second), None);
}
