//! The states and events that a client shows of one entity.

use std::collections::BTreeMap;
use std::time::Duration;

use sendtable::sim::{Conditions, Match};
use sendtable::{ClientConfig, ClientEvent, EntityChange, Id, KeyChange, Timeline, Visibility};
use test_soak::client::v2::protocol::*;

use crate::{link, set_link, ship, start, watch};

#[test]
fn an_update_interval_reveals_no_state_from_out_of_sight() {
    let (mut game, peer, _) = start(ClientConfig::default());
    let ids = [(); 2].map(|()| game.server.spawn(Ship { hits: 7, ..ship(200.0) }).unwrap());
    game.server.set_visibility(ids[0], Visibility::None).unwrap();
    ids.iter().for_each(|&id| game.server.set_update_interval(id, 100).unwrap());
    game.tick();
    ids.iter().for_each(|&id| game.server.set(id, ship(0.0)).unwrap());
    game.server.set_visible(ids[0], peer, true).unwrap();
    game.run_for(Duration::from_millis(500));
    let events = std::iter::from_fn(|| game.clients[0].poll_event());
    let first_hits = events.filter_map(|event| match event {
        ClientEvent::Entity(event) => match event.of::<Ship>()? {
            EntityChange::Spawned { id, state } if ids.contains(&id) => Some(state.hits),
            _ => None,
        },
        _ => None,
    });
    assert_eq!(Vec::from_iter(first_hits), [0, 0]);
}

#[test]
fn a_late_packet_does_not_take_a_gliding_entity_back_from_its_first_state() {
    let (mut game, ..) = start(ClientConfig::default());
    let id = game.server.spawn(ship(0.0)).unwrap();
    game.server.set_glide(id, 30).unwrap();
    let mut shown = Vec::new();
    for step in 0..90 {
        let overtaken = link().reordering(1.0, Duration::from_millis(400));
        set_link(&mut game, if step == 0 { overtaken } else { link() });
        game.server.update(id, |ship| ship.odometer += 1.0).unwrap();
        game.tick();
        let (now, client) = (game.now(), &mut game.clients[0]);
        client.begin_frame(now);
        shown.extend(client.interpolated(id).map(|ship| ship.odometer));
    }
    assert!(shown[0] > 1.0 && shown.is_sorted(), "{shown:?}");
}

#[test]
fn a_state_that_is_forgotten_before_it_is_displayed_has_its_changes_reported() {
    let (mut game, _, id) = start(ClientConfig::default().timeline(Timeline::Display));
    game.server.set_glide(id, 100).unwrap();
    watch(&mut game, [id; 2]);
    let mut changes = Vec::new();
    for items in [BTreeMap::from([(7, 1)]), BTreeMap::new()] {
        game.server.update(id, |ship| ship.items = items).unwrap();
        for _ in 0..600 {
            game.server.update(id, |ship| ship.odometer += 1.0).unwrap();
            game.tick();
        }
        let (now, client) = (game.now(), &mut game.clients[0]);
        client.begin_frame(now);
        while let Some(event) = client.poll_event() {
            if let ClientEvent::Entity(event) = event
                && let Some(EntityChange::Changed { fields, .. }) = event.of::<Ship>()
            {
                changes.extend(fields.keys(Ship::ITEMS_KEYS));
            }
        }
    }
    assert_eq!(changes, [(7, KeyChange::Inserted), (7, KeyChange::Removed)]);
}

/// The displayed odometer of a new ship that glides, with a downlink for each tick.
fn glide_in(
    game: &mut Match<Convoy>,
    id: Id<Ship>,
    downlink: impl Fn(u32) -> Conditions,
) -> Vec<f64> {
    game.server.set_glide(id, 30).unwrap();
    let frame = |step| {
        game.network.set_downlink(game.client_node(0), downlink(step));
        game.server.update(id, |ship| ship.odometer += 1.0).unwrap();
        game.tick();
        let (now, client) = (game.now(), &mut game.clients[0]);
        client.begin_frame(now);
        client.interpolated(id).map(|ship| ship.odometer)
    };
    (0..90).filter_map(frame).collect()
}

#[test]
fn a_late_packet_does_not_take_a_gliding_entity_back_on_the_displays_timeline() {
    let overtaken = (300..900).step_by(50).filter(|&most_ms| {
        let (mut game, _, other) = start(ClientConfig::default().timeline(Timeline::Display));
        watch(&mut game, [other; 2]);
        let id = game.server.spawn(ship(0.0)).unwrap();
        let shown = glide_in(&mut game, id, |step| match step {
            0 => link().reordering(1.0, Duration::from_millis(most_ms)),
            1..6 => link().loss(1.0),
            _ => link(),
        });
        assert!(shown.is_sorted(), "{most_ms}: {shown:?}");
        shown[0] > 1.0
    });
    assert!(overtaken.count() > 0);
}

#[test]
fn a_first_state_that_was_left_out_does_not_take_a_gliding_entity_back() {
    // A family gets its first states only once the entry is acked, which is after a round trip.
    for lead_ticks in 12..15 {
        let (mut game, _, other) = start(ClientConfig::default().timeline(Timeline::Display));
        watch(&mut game, [other; 2]);
        game.server.intern::<Sounds>("bang").unwrap();
        (0..lead_ticks).for_each(|_| game.tick());
        let [root, child] = [(); 2].map(|()| game.server.spawn(ship(0.0)).unwrap());
        game.server.attach(child, root).unwrap();
        let shown = glide_in(&mut game, root, |step| match step {
            0 => link().loss(1.0),
            1 => link(),
            _ => link().delay(Duration::from_millis(300)),
        });
        assert!(shown[0] > 1.0 && shown.is_sorted(), "{lead_ticks}: {shown:?}");
    }
}

#[test]
fn a_late_last_state_does_not_take_an_entity_back_after_its_return() {
    for most_ms in (200..600).step_by(50) {
        let (mut game, peer, other) = start(ClientConfig::default());
        watch(&mut game, [other; 2]);
        let id = game.server.spawn(ship(0.0)).unwrap();
        game.server.set_glide(id, 30).unwrap();
        let mut shown = Vec::new();
        for step in 0..90 {
            let downlink = match step {
                0 => link().loss(1.0),
                1 => link().reordering(1.0, Duration::from_millis(most_ms)),
                _ => link(),
            };
            game.network.set_downlink(game.client_node(0), downlink);
            game.server.set_visible(id, peer, !(1..8).contains(&step)).unwrap();
            game.server.update(id, |ship| ship.odometer += 1.0).unwrap();
            game.tick();
            let (now, client) = (game.now(), &mut game.clients[0]);
            client.begin_frame(now);
            while client.poll_event().is_some() {}
            shown.extend(client.interpolated(id).map(|ship| ship.odometer));
        }
        assert!(shown.is_sorted(), "{most_ms}: {shown:?}");
    }
}
