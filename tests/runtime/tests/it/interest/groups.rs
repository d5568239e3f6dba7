//! Groups, teams, and what a demo shows of them.

use std::io::Cursor;

use sendtable::{EntityError, Playback, Visibility};

use super::*;

#[test]
fn an_entity_starts_as_visible_as_its_schema_says() {
    let (mut game, _) = pair::<Fog>(1, link(10));
    game.server.spawn(ship(0.0)).unwrap();
    game.server.spawn(Turret::default()).unwrap();
    let rules = game.server.spawn(Rules { round: 3 }).unwrap();
    settle(&mut game);
    let client = &game.clients[0];
    assert_eq!((client.ids::<Ship>().len(), client.ids::<Turret>().len()), (0, 0));
    assert_eq!(client.single::<Rules>(), Some((rules, Rules { round: 3 })));
}

#[test]
fn a_derive_takes_the_same_keys() {
    #[derive(Clone, sendtable::Entity)]
    #[sendtable(visible = nearby, position = at)]
    struct Scout {
        #[sendtable(type = "vec2", min = 0, max = 100, step = 1)]
        at: [f32; 2],
        #[sendtable(to = team)]
        plan: u8,
    }
    sendtable::protocol! {
        protocol Scouting {}
        entity Scout;
    }

    let (mut game, peer) = pair::<Scouting>(1, link(10));
    let [near, _far] =
        [5.0, 50.0].map(|x| game.server.spawn(Scout { at: [x, 0.0], plan: 7 }).unwrap());
    game.server.create_view(peer, [0.0, 0.0], 10.0).unwrap();
    run(&mut game, 30);
    assert_eq!(game.clients[0].single::<Scout>().map(|(id, it)| (id, it.plan)), Some((near, 0)));
}

#[test]
fn team_fields_come_and_go_with_membership() {
    let (mut game, peer) = pair::<Fog>(1, link(10));
    let (team, id) = (game.server.create_group(), game.server.spawn(ship(0.0)).unwrap());
    game.server.set_visibility(id, Visibility::All).unwrap();
    game.server.set_team(id, team).unwrap();
    let secrets = |game: &mut Match<Fog>| {
        settle(game);
        game.clients[0].get(id).map(|ship| (ship.orders, ship.code))
    };
    assert_eq!(secrets(&mut game), Some((0, 0)));
    game.server.join_group(team, peer).unwrap();
    assert_eq!((secrets(&mut game), game.server.group_members(team)), (Some((5, 0)), vec![peer]));
    game.server.leave_group(team, peer).unwrap();
    assert_eq!(secrets(&mut game), Some((0, 0)));
    game.server.set_owner(id, peer).unwrap();
    assert_eq!(secrets(&mut game), Some((5, 9)));
}

#[test]
fn a_removed_group_is_named_as_the_cause() {
    let (mut game, peer) = pair::<Fog>(1, link(10));
    let server = &mut game.server;
    let (group, id) = (server.create_group(), server.spawn(ship(0.0)).unwrap());
    server.set_team(id, group).unwrap();
    server.remove_group(group);
    assert_eq!(server.team(id), None);
    assert_eq!(server.join_group(group, peer), Err(EntityError::StaleGroup));
    assert_eq!(server.set_team(id, group), Err(EntityError::StaleGroup));
    assert_eq!(server.set_visible_to_group(id, group, true), Err(EntityError::StaleGroup));
    assert_eq!(server.create_view(group, id, 1.0), Err(EntityError::StaleGroup));
    assert_eq!(server.send_to_group(group, &Alarm { serial: 1 }).unwrap().queued, 0);
}

#[test]
fn messages_reach_members_and_viewers_live_and_in_a_demo() {
    let mut game = empty_match::<Fog>(1);
    let peers = [(); 2].map(|()| join(&mut game, link(10)));
    let recorder = game.server.record(Vec::new());
    let groups = peers.map(|peer| {
        let group = game.server.create_group();
        game.server.join_group(group, peer).unwrap();
        group
    });
    game.server.create_view(groups[0], [0.0, 0.0], 10.0).unwrap();
    game.tick();
    let [near, far] = [5.0, 50.0].map(|x| game.server.spawn(ship(x)).unwrap());
    game.server.send_to_viewers(near, &Alarm { serial: 1 }).unwrap();
    game.server.send_to_viewers(far, &Alarm { serial: 2 }).unwrap();
    game.server.send_to_group(groups[1], &Alarm { serial: 3 }).unwrap();
    game.server.broadcast(&Alarm { serial: 4 }).unwrap();
    settle(&mut game);
    assert_eq!([0, 1].map(|at| alarms(&mut game.clients[at])), [[1, 4], [3, 4]]);

    let demo = recorder.finish().unwrap();
    let played = |group| {
        let mut playback = Playback::<Fog, _>::open(Cursor::new(&demo)).unwrap();
        playback.view_as(group).unwrap();
        playback.play_to(playback.info().last_tick).unwrap();
        (alarms(playback.client_mut()), playback.client().ids::<Ship>())
    };
    assert_eq!(played(None), (vec![1, 2, 4], vec![near, far]));
    assert_eq!(played(Some(groups[0])), (vec![1, 4], vec![near]));
    assert_eq!(played(Some(groups[1])), (vec![3, 4], vec![]));
}
