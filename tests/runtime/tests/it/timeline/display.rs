//! What `interpolated` shows.

use std::collections::{BTreeSet, VecDeque};
use std::io::Cursor;

use sendtable::__tools::PacketFormat;
use sendtable::{EntityChange, Playback, Tick};

use super::*;

/// Flies a shot for 20 ticks, and returns each frame's display time from its spawn, its position,
/// and the events about it.
fn flight(rig: &mut Rig, is_hidden: bool) -> Vec<(f64, Option<f64>, Vec<EntityChange<Mover>>)> {
    let ship = rig.server().spawn(mover(0.0)).unwrap();
    rig.watch(ship, 2 * SECOND + ms(17));
    let (shot, born) = (rig.server().spawn(mover(0.0)).unwrap(), rig.server().tick().0);
    let mut frames = Vec::new();
    rig.run(
        SECOND,
        |server, _| {
            server.update(ship, |it| it.x += 1.0).unwrap();
            match server.tick().0 - born {
                age @ ..=20 => server.set(shot, mover(age as f64)).unwrap(),
                21 if is_hidden => {
                    server.set(shot, mover(999.0)).unwrap();
                    server.set_visible_by_default(shot, false).unwrap();
                }
                21 => server.despawn(shot).unwrap(),
                _ => {}
            }
        },
        |client, frame| {
            let events = client_events(client).into_iter().filter_map(|event| match event {
                Event::Entity(event) if event.id() == shot.untyped() => event.of(),
                _ => None,
            });
            let events = events.collect();
            frames.push((
                frame.display_time - born as f64,
                client.interpolated(shot).map(|it| it.x),
                events,
            ));
        },
    );
    frames
}

#[test]
fn a_shot_is_shown_for_exactly_its_flight_and_its_events_come_with_the_display() {
    for (interval, is_hidden) in [(1, false), (3, false), (4, true), (7, false)] {
        let mut rig = Rig::with(1, ServerConfig::default(), on_display(), link(40), 144);
        let peer = rig.peer;
        rig.server().set_snapshot_interval(peer, interval);
        let (mut is_known, mut changes) = (false, 0);
        for (age, shown, events) in flight(&mut rig, is_hidden) {
            let expected = (0.0..21.0).contains(&age).then_some(age.min(20.0));
            assert_eq!(shown.is_some(), expected.is_some(), "{age} with interval {interval}");
            assert!(
                shown.zip(expected).is_none_or(|(shown, expected)| (shown - expected).abs() < 1e-4)
            );
            for event in events {
                match event {
                    EntityChange::Spawned { state, .. } => is_known = state.x == 0.0,
                    EntityChange::Changed { .. } => changes += 1,
                    EntityChange::Hidden { last, .. } => is_known = !is_hidden || last.x != 20.0,
                    EntityChange::Despawned { last, .. } => is_known = is_hidden || last.x != 20.0,
                    event => panic!("{event:?}"),
                }
            }
            assert_eq!(is_known, shown.is_some(), "{age} with interval {interval}");
        }
        assert!(changes >= 20 / interval);
    }
}

#[test]
fn on_the_default_timeline_a_shot_comes_and_goes_on_arrival() {
    let frames = flight(&mut Rig::new(ClientConfig::default(), link(40)), false);
    let shown: Vec<_> =
        frames.iter().filter(|frame| frame.1.is_some()).map(|frame| frame.0).collect();
    assert!(shown[0] < 0.0 && shown[shown.len() - 1] < 20.0, "{shown:?}");
}

#[test]
fn the_displays_timeline_works_to_the_snapshot_in_format_1() {
    let frames =
        flight(&mut Rig::new(on_display().newest_packet_format(PacketFormat::V1), link(40)), false);
    assert!(frames.iter().all(|(age, shown, _)| shown.is_some() == (0.0..21.0).contains(age)));
}

#[test]
fn an_entity_that_blinks_is_reported_in_order() {
    let mut rig = Rig::new(on_display().interpolation_delay(ms(300)..=ms(300)), link(20));
    let id = rig.server().spawn(mover(0.0)).unwrap();
    let (mut is_known, mut stays) = (false, 0);
    rig.run(
        5 * SECOND,
        |server, _| {
            server.set(id, mover(server.tick().0 as f64)).unwrap();
            server.set_visible_by_default(id, server.tick().0 % 8 < 4).unwrap();
        },
        |client, frame| {
            for change in crate::support::changes::<Mover>(client) {
                match change {
                    EntityChange::Spawned { .. } => {
                        assert!(!std::mem::replace(&mut is_known, true))
                    }
                    EntityChange::Hidden { .. } => assert!(std::mem::take(&mut is_known)),
                    _ => assert!(is_known),
                }
                stays += u32::from(!is_known);
            }
            if stays > 0 {
                assert_eq!(client.interpolated(id).is_some(), frame.display_time % 8.0 < 4.0);
                assert!(
                    client.ids::<Mover>().len() == 1
                        && is_known == client.interpolated(id).is_some()
                );
            }
        },
    );
    assert!(stays > 30);
}

#[test]
fn a_game_that_stops_drawing_still_gets_its_events_in_bounded_memory() {
    let mut game = Match::<Stage>::new(1, ServerConfig::default()).unwrap();
    game.join(on_display(), link(20));
    let (mut alive, mut despawned, mut most_bytes) = (None, 0, 0);
    for tick in 0..3000 {
        if let Some(old) = alive.replace(game.server.spawn(mover(0.0)).unwrap()) {
            game.server.despawn(old).unwrap();
        }
        game.tick();
        if tick < 60 {
            let now = game.now();
            game.clients[0].begin_frame(now);
        }
        let changes = crate::support::changes::<Mover>(&mut game.clients[0]);
        despawned +=
            changes.iter().filter(|it| matches!(it, EntityChange::Despawned { .. })).count();
        most_bytes = most_bytes.max(game.clients[0].state_stats().memory_bytes);
    }
    assert!(despawned > 2700 && most_bytes < 300_000, "{despawned}, {most_bytes}");
}

#[test]
fn a_game_that_stops_polling_holds_the_server_back_and_stays_connected() {
    for timeline in [Timeline::Arrival, Timeline::Display] {
        let mut game = Match::<Stage>::new(1, ServerConfig::default()).unwrap();
        game.join(ClientConfig::default().timeline(timeline).max_state_bytes(1 << 20), link(20));
        let mut alive = VecDeque::new();
        for _ in 0..3000 {
            alive.push_back(game.server.spawn(mover(0.0)).unwrap());
            if alive.len() > 40 {
                game.server.despawn(alive.pop_front().unwrap()).unwrap();
            }
            alive.iter().for_each(|&id| game.server.update(id, |it| it.x += 1.0).unwrap());
            game.tick();
        }
        assert!(game.clients[0].state_stats().skipped_sections > 0, "{timeline:?}");
        for _ in 0..600 {
            client_events(&mut game.clients[0]);
            game.tick();
        }
        assert!(game.clients[0].is_connected(), "{timeline:?}");
        assert_eq!(game.clients[0].entities::<Mover>(), game.server.entities::<Mover>());
    }
}

#[test]
fn no_number_of_teleports_between_two_snapshots_is_blended_across() {
    for (interval, calls) in [(1, 8), (4, 2), (8, 1), (16, 1)] {
        let mut rig = Rig::with(1, ServerConfig::default(), on_display(), link(40).loss(0.1), 144);
        let (id, peer) = (rig.server().spawn(mover(0.0)).unwrap(), rig.peer);
        rig.server().set_snapshot_interval(peer, interval);
        let recorder = rig.client().record(Vec::new());
        let is_on_a_cell =
            |client: &Client<Stage>| client.interpolated(id).is_none_or(|it| it.x % 100.0 == 0.0);
        rig.run(
            10 * SECOND,
            |server, _| {
                server.update(id, |it| it.x += 100.0).unwrap();
                (0..calls).for_each(|_| server.teleport(id).unwrap());
            },
            |client, _| assert!(is_on_a_cell(client), "interval {interval}"),
        );
        let mut playback =
            Playback::<Stage, _>::open(Cursor::new(recorder.finish().unwrap())).unwrap();
        while !playback.is_finished() {
            playback.advance(ms(7)).unwrap();
            assert!(is_on_a_cell(playback.client()), "interval {interval}");
        }
        assert!(playback.client().get(id).unwrap().x > 50_000.0);
    }
}

#[test]
fn a_private_field_is_its_default_or_its_value() {
    let mut rig = Rig::with(1, ServerConfig::default(), ClientConfig::default(), link(40), 144);
    let (id, peer) = (rig.server().spawn(Mover { fuel: 100.0, ..mover(0.0) }).unwrap(), rig.peer);
    rig.server().set_snapshot_interval(peer, 3);
    let mut shown = Vec::new();
    for owner in [None, Some(peer), None] {
        rig.server().set_owner(id, owner).unwrap();
        rig.run(
            SECOND,
            |server, _| server.update(id, |it| it.x += 1.0).unwrap(),
            |client, _| shown.extend(client.interpolated(id).map(|it| it.fuel)),
        );
    }
    shown.dedup();
    assert_eq!(shown, [0.0, 100.0, 0.0]);
}

#[test]
fn seldom_and_slow_movers_glide_live_and_in_a_demo() {
    for (every, step) in [(12, 3.0), (1, 0.5 / 60.0)] {
        let mut rig = Rig::new(on_display(), link(40));
        let id = rig.server().spawn(Coarse { x: 0.0 }).unwrap();
        rig.server().set_glide(id, 16).unwrap();
        let (recorder, mut shown) = (rig.server().record(Vec::new()), Vec::new());
        rig.run(
            12 * SECOND,
            |server, _| {
                if server.tick().0.is_multiple_of(every) {
                    server.update(id, |it| it.x += step).unwrap();
                }
            },
            |client, _| shown.extend(client.interpolated(id).map(|it| f64::from(it.x))),
        );
        assert_always_moves(&shown[60..]);

        let mut playback =
            Playback::<Stage, _>::open(Cursor::new(recorder.finish().unwrap())).unwrap();
        playback.seek(playback.info().last_tick - 100).unwrap();
        let shown = (0..90).map(|_| {
            playback.advance(SECOND / 60).unwrap();
            f64::from(playback.client().interpolated(id).unwrap().x)
        });
        assert_always_moves(&shown.collect::<Vec<_>>());
    }
}

#[test]
fn an_update_interval_saves_bits_and_stays_smooth() {
    let bits = [1, 12].map(|interval| {
        let mut rig = Rig::with(1, ServerConfig::default(), on_display(), link(40), 144);
        let (id, peer) = (rig.server().spawn(mover(0.0)).unwrap(), rig.peer);
        rig.server().set_update_interval(id, interval).unwrap();
        rig.watch(id, 2 * SECOND);
        assert_always_moves(&rig.watch(id, 5 * SECOND));
        let bits = rig.server().state_stats(peer).unwrap().entity_bits;

        // Its last change is not lost, and a new interval does not take it back.
        rig.server().set_update_interval(id, 30).unwrap();
        assert!(rig.watch(id, 2 * SECOND).is_sorted());
        rig.run(2 * SECOND, |_, _| {}, |_, _| {});
        assert_eq!(rig.client().interpolated(id).unwrap().x, rig.server().get(id).unwrap().x);
        bits
    });
    assert!(bits[1] < bits[0] / 6, "{bits:?}");
}

#[test]
fn extrapolation_bridges_a_gap_for_a_bounded_time() {
    let mut rig = Rig::new(on_display().max_extrapolation(ms(100)), link(20));
    let id = rig.server().spawn(mover(0.0)).unwrap();
    let still = rig.server().spawn(mover(0.0)).unwrap();
    rig.watch(id, 3 * SECOND);
    rig.server().set(still, mover(5.0)).unwrap();
    rig.watch(id, ms(50));
    rig.set_link(link(20).loss(1.0));
    let shown = rig.watch(id, SECOND);
    let (newest, tick) = rig.client().get_with_tick(id).unwrap();
    assert_always_moves(&shown[..8]);
    assert_eq!(rig.client().interpolated_with_tick(id), Some((mover(newest.x + 6.0), tick)));
    assert_eq!(rig.client().interpolated(still), Some(mover(5.0)));
    assert!(tick > Tick(0));
}

#[test]
fn a_lost_removal_is_nearly_always_repeated_before_the_display_reaches_it() {
    let mut rig = Rig::new(on_display(), link(75).loss(0.1));
    let ship = rig.server().spawn(mover(0.0)).unwrap();
    rig.watch(ship, 2 * SECOND);
    let (mut shots, mut shown_frames, mut late) = (VecDeque::new(), 0, BTreeSet::new());
    rig.run(
        20 * SECOND,
        |server, _| {
            server.update(ship, |it| it.x += 1.0).unwrap();
            let tick = server.tick().0;
            if tick % 6 == 0 {
                // Its position says when it will be despawned.
                shots.push_back(server.spawn(mover((tick + 30) as f64)).unwrap());
                shots
                    .drain(..shots.len().saturating_sub(5))
                    .for_each(|id| server.despawn(id).unwrap());
            }
        },
        |client, frame| {
            client_events(client);
            for (_, shot) in client.interpolated_all::<Mover>().iter().filter(|it| it.0 != ship) {
                late.extend((frame.display_time > shot.x).then_some(shot.x as u64));
                shown_frames += 1;
            }
        },
    );
    // Of 200 removals, 20 are lost.
    assert!(shown_frames > 5000 && late.len() <= 4, "{late:?} in {shown_frames}");
}
