//! Families, which must arrive and leave in step.

use std::time::Duration;

use sendtable::sim::Match;
use sendtable::{ClientConfig, ClientEvent, EntityChange, Id, Timeline};
use test_soak::client::v2::protocol::*;

use crate::{hit, link, set_link, ship, start, watch};

#[test]
fn a_family_that_arrives_with_its_last_states_leaves_together() {
    let (mut game, ..) = start(ClientConfig::default());
    let [root, child] = [(); 2].map(|()| game.server.spawn(ship(0.0)).unwrap());
    game.server.attach(child, root).unwrap();
    game.server.end_tick(game.now());
    let blow = hit(&mut game, child);
    game.server.broadcast(&Spark { blow }).unwrap();
    game.server.despawn(root).unwrap();
    let mut present = Vec::new();
    for _ in 0..60 {
        game.tick();
        let (now, client) = (game.now(), &mut game.clients[0]);
        client.begin_frame(now);
        while client.poll_event().is_some() {}
        present.push([root, child].map(|id| client.contains(id)));
    }
    present.dedup();
    assert_eq!(present, [[false; 2], [true; 2], [false; 2]]);
}

/// A root and its child on a client's display.
fn start_family() -> (Match<Convoy>, [Id<Ship>; 2]) {
    let (mut game, _, root) = start(ClientConfig::default().timeline(Timeline::Display));
    let child = game.server.spawn(ship(0.0)).unwrap();
    game.server.attach(child, root).unwrap();
    watch(&mut game, [root, child]);
    (game, [root, child])
}

/// Spawns a ship at `x` in the slot of a despawned one, as soon as that has rested.
fn reuse_slot(game: &mut Match<Convoy>, gone: Id<Ship>, x: f32) {
    watch(game, [gone; 2]);
    let id = game.server.spawn(ship(x)).unwrap();
    assert_eq!(u64::from(id) as u32, u64::from(gone) as u32, "another slot was taken");
}

#[test]
fn a_member_gets_no_last_state_if_another_has_lost_its_slot() {
    for successor_x in [0.0, 200.0] {
        let (mut game, [root, child]) = start_family();
        set_link(&mut game, link().loss(1.0));
        hit(&mut game, child);
        let blow = hit(&mut game, root);
        game.server.broadcast(&Damage { blow }).unwrap();
        game.server.despawn(root).unwrap();
        reuse_slot(&mut game, child, successor_x);
        assert_eq!(last_hits_after_healing(&mut game), [0, 0], "{successor_x}");
    }
}

#[test]
fn a_member_that_has_lost_its_slot_leaves_with_its_family() {
    let (mut game, [root, child]) = start_family();
    set_link(&mut game, link().loss(1.0));
    game.server.despawn(root).unwrap();
    reuse_slot(&mut game, child, 0.0);
    set_link(&mut game, link());
    assert_eq!(watch(&mut game, [root, child]), [[Some(0); 2], [None; 2]]);
}

/// Heals the link, and returns the hits of the ships that then leave, as their events give them.
fn last_hits_after_healing(game: &mut Match<Convoy>) -> Vec<u32> {
    set_link(game, link());
    game.run_for(Duration::from_secs(3));
    let (now, client) = (game.now(), &mut game.clients[0]);
    client.begin_frame(now);
    let last_hits = std::iter::from_fn(|| client.poll_event()).filter_map(|event| match event {
        ClientEvent::Entity(event) => match event.of::<Ship>()? {
            EntityChange::Despawned { last, .. } | EntityChange::Hidden { last, .. } => {
                Some(last.hits)
            }
            _ => None,
        },
        _ => None,
    });
    last_hits.collect()
}

#[test]
fn a_member_that_returns_to_its_owner_out_of_sight_keeps_its_last_state() {
    let (mut game, peer, root) = start(ClientConfig::default().timeline(Timeline::Display));
    let child = game.server.spawn(ship(0.0)).unwrap();
    game.server.attach(child, root).unwrap();
    game.server.set_owner(child, peer).unwrap();
    watch(&mut game, [root, child]);
    set_link(&mut game, link().loss(1.0));
    hit(&mut game, root);
    hit(&mut game, child);
    game.tick();
    game.server.set_visible(root, peer, false).unwrap();
    for owner in [None, Some(peer)] {
        game.server.set_owner(child, owner).unwrap();
        game.tick();
    }
    assert_eq!(last_hits_after_healing(&mut game), [1, 1]);
}

#[test]
fn a_family_that_is_hidden_by_joining_another_leaves_together() {
    let (mut game, ..) = start(ClientConfig::default());
    let [root, child, hidden] = [0.0, 0.0, 200.0].map(|x| game.server.spawn(ship(x)).unwrap());
    game.server.attach(child, root).unwrap();
    let blow = hit(&mut game, child);
    game.server.broadcast(&Spark { blow }).unwrap();
    game.server.end_tick(game.now());
    game.server.attach(root, hidden).unwrap();
    assert_eq!(watch(&mut game, [root, child]), [[None; 2], [Some(0), Some(1)], [None; 2]]);
}

#[test]
fn a_member_gets_no_last_state_if_a_newcomer_leaves_with_it_and_gets_none() {
    let (mut game, _, old) = start(ClientConfig::default().timeline(Timeline::Display));
    watch(&mut game, [old; 2]);
    game.network.set_uplink(game.client_node(0), link().loss(1.0));
    let [root, new] = [(); 2].map(|()| game.server.spawn(ship(0.0)).unwrap());
    game.server.attach(old, root).unwrap();
    game.server.attach(new, old).unwrap();
    game.run_for(Duration::from_millis(200));
    set_link(&mut game, link().loss(1.0));
    hit(&mut game, old);
    hit(&mut game, new);
    game.tick();
    game.server.despawn(old).unwrap();
    game.tick();
    assert_eq!(last_hits_after_healing(&mut game), [0, 0]);
}
