//! Interest by distance.

use std::collections::BTreeSet;

use sendtable::{EntityError, Timeline, Visibility};

use super::*;

#[test]
fn an_entity_at_the_edge_enters_once_and_leaves_beyond_the_hysteresis() {
    let (mut game, peer) = pair::<Fog>(1, link(10));
    game.server.create_view(peer, [0.0, 0.0], 100.0).unwrap();
    let id = game.server.spawn(ship(0.0)).unwrap();
    game.server.set(id, ship(100.25)).unwrap();
    let walk = [(100.25, false), (100.0, true), (109.75, true), (110.25, false), (105.0, false)];
    for (x, is_seen) in walk {
        game.server.set(id, ship(x)).unwrap();
        settle(&mut game);
        assert_eq!(
            (game.clients[0].contains(id), game.server.is_visible(id, peer)),
            (is_seen, is_seen),
            "{x}"
        );
    }
}

#[test]
fn height_counts_in_three_dimensions() {
    let (mut game, peer) = pair::<Fog>(1, link(10));
    let [eye, near, _above] = [[-300, 0, -7], [-297, 4, 5], [-297, 4, 6]]
        .map(|cell| game.server.spawn(Drone { is_armed: true, cell }).unwrap());
    game.server.create_view(peer, eye, 13.0).unwrap();
    settle(&mut game);
    assert_eq!(game.clients[0].ids::<Drone>(), [eye, near]);
}

#[test]
fn wrong_views_name_their_cause() {
    let (mut game, peer) = pair::<Fog>(1, link(10));
    let server = &mut game.server;
    let (rules, id) = (server.spawn(Rules::default()).unwrap(), server.spawn(ship(0.0)).unwrap());
    assert_eq!(server.create_view(peer, rules, 1.0), Err(EntityError::NoPosition));
    assert_eq!(server.set_visibility(rules, Visibility::Nearby), Err(EntityError::NoPosition));
    for (x, radius) in [(f32::NAN, 1.0), (0.0, f32::NAN), (0.0, -1.0)] {
        assert_eq!(server.create_view(peer, [x, 0.0], radius), Err(EntityError::InvalidView));
    }
    let view = server.create_view(peer, id, f32::INFINITY).unwrap();
    server.despawn(id).unwrap();
    game.tick();
    assert_eq!(game.server.set_view(view, [0.0, 0.0], 1.0), Err(EntityError::StaleView));
}

#[test]
fn distant_entities_are_sent_less_often_unless_the_game_sets_their_pace() {
    for (slows, expected) in [(true, [120, 60, 30, 120]), (false, [120; 4])] {
        let mut game = Match::<Fog>::new(1, server_config().slow_distant_entities(slows)).unwrap();
        let peer = join(&mut game, link(10));
        game.server.create_view(peer, [0.0, 0.0], 1000.0).unwrap();
        let ids = [100.0, 650.0, 900.0, 900.0].map(|x| game.server.spawn(ship(x)).unwrap());
        game.server.set_update_interval(ids[3], 1).unwrap();
        let mut ticks = ids.map(|_| BTreeSet::new());
        for step in 0..160 {
            for (id, ticks) in ids.into_iter().zip(&mut ticks) {
                game.server.update(id, |ship| ship.position[1] += 0.25).unwrap();
                ticks.extend(
                    game.clients[0].get_with_tick(id).filter(|_| step >= 40).map(|it| it.1),
                );
            }
            game.tick();
        }
        for (ticks, expected) in ticks.iter().zip(expected) {
            assert!(
                (expected..=expected + 1).contains(&ticks.len()),
                "{} for {expected}",
                ticks.len()
            );
        }
    }
}

#[test]
fn an_entity_that_crosses_a_view_never_goes_back_and_seldom_stands() {
    for (timeline, loss) in
        [(Timeline::Arrival, 0.0), (Timeline::Display, 0.0), (Timeline::Display, 0.05)]
    {
        let mut game = empty_match::<Fog>(3);
        let (_, peer) = game.join(client_config().timeline(timeline), link(30).loss(loss));
        game.server.create_view(peer, [0.0, 0.0], 300.0).unwrap();
        let id = game.server.spawn(ship(-450.0)).unwrap();
        let mut shown = Vec::new();
        for _ in 0..900 {
            game.server.update(id, |ship| ship.position[0] += 1.0).unwrap();
            game.tick();
            let (now, client) = (game.now(), &mut game.clients[0]);
            client.begin_frame(now);
            client_events(client);
            shown.extend(client.interpolated(id).map(|ship| ship.position[0]));
        }
        // On the timeline of arrival, it waits where it entered until the display gets there.
        let steps = shown.windows(2).map(|pair| pair[1] - pair[0]);
        let steps: Vec<_> = steps.skip_while(|&step| step < 1.0).collect();
        let uneven: Vec<_> =
            steps.iter().enumerate().filter(|(_, it)| !(0.75..1.25).contains(*it)).collect();
        assert!(steps.len() > 600 && steps.iter().all(|&step| step >= 0.0), "{timeline:?}");
        assert!(uneven.len() <= if loss == 0.0 { 10 } else { 40 }, "{timeline:?}: {uneven:?}");
    }
}

#[test]
fn an_entity_inherits_nothing_from_the_last_in_its_slot() {
    let (mut game, peer) = pair::<Fog>(1, link(10));
    game.server.create_view(peer, [0.0, 0.0], 50.0).unwrap();
    (0..63).for_each(|_| _ = game.server.spawn(Rules::default()).unwrap());
    let mut id = game.server.spawn(ship(0.0)).unwrap();
    for (x, is_seen) in [(1.0, true), (54.0, false), (3.0, true), (3.0, true), (900.0, false)] {
        settle(&mut game);
        game.server.despawn(id).unwrap();
        id = game.server.spawn(ship(x)).unwrap();
        game.server.send_to_viewers(id, &Alarm { serial: 1 }).unwrap();
        settle(&mut game);
        let client = &mut game.clients[0];
        assert_eq!((client.contains(id), alarms(client).len()), (is_seen, is_seen.into()), "{x}");
    }
}
