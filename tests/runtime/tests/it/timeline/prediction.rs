//! What a player sees of their own entities, and of what they spawn.

use std::collections::{BTreeMap, BTreeSet};

use sendtable::__tools::PacketFormat;
use sendtable::EntityChange;

use super::*;

fn step(it: &mut Mover, _: &Push) {
    it.x += 1.0;
}

fn owned(rig: &mut Rig) -> Id<Mover> {
    let (id, peer) = (rig.server().spawn(mover(0.0)).unwrap(), rig.peer);
    rig.server().set_owner(id, peer).unwrap();
    id
}

/// Pushes an entity with every input, and returns its blended prediction in each frame.
fn drive(rig: &mut Rig, id: Id<Mover>, duration: Duration) -> Vec<f64> {
    let mut shown = Vec::new();
    rig.run(
        duration,
        |server, peer| {
            while let Some(next) = server.poll_input(peer) {
                server.update(id, |it| step(it, &next.input)).unwrap();
            }
        },
        |client, frame| {
            send_due(client, frame);
            assert!((0.0..=1.0).contains(&frame.tick_fraction));
            shown.extend(client.predict_blended(id, step).map(|it| it.x));
        },
    );
    shown
}

#[test]
fn the_blended_prediction_moves_evenly_at_any_frame_rate() {
    let links = [link(0), link(40), link(60).jitter(ms(15)).loss(0.05)];
    for (tick_rate, frame_rate) in [(60, 144), (60, 60), (60, 59), (20, 240), (128, 30), (64, 75)] {
        for link in links {
            let server = ServerConfig::default().tick_rate(tick_rate);
            let mut rig = Rig::with(1, server, on_display(), link, frame_rate);
            let id = owned(&mut rig);
            drive(&mut rig, id, 2 * SECOND);
            let usual = f64::from(tick_rate) / f64::from(frame_rate);
            for pair in drive(&mut rig, id, 6 * SECOND).windows(2) {
                let speed = (pair[1] - pair[0]) / usual;
                assert!(
                    (0.7..1.3).contains(&speed),
                    "{speed} at {tick_rate} and {frame_rate} on {link:?}"
                );
            }
        }
    }
}

#[test]
fn a_correction_is_eased_out_and_a_teleport_is_not() {
    let largest_step = |easing, is_teleport| {
        let mut rig = Rig::with(
            1,
            ServerConfig::default(),
            on_display().correction_easing(easing),
            link(40),
            120,
        );
        let id = owned(&mut rig);
        let mut shown = drive(&mut rig, id, SECOND).split_off(60);
        rig.server().update(id, |it| it.x += 24.0).unwrap();
        if is_teleport {
            rig.server().teleport(id).unwrap();
        }
        shown.extend(drive(&mut rig, id, ms(500)));
        let ahead = rig.client().predict(id, step).unwrap().x - shown[shown.len() - 1];
        assert!((0.0..=1.0).contains(&ahead));
        assert_always_moves(&shown);
        shown.windows(2).map(|pair| pair[1] - pair[0]).fold(0.0, f64::max)
    };
    assert!(largest_step(Duration::ZERO, false) > 24.0);
    assert!((1.4..1.6).contains(&largest_step(ms(200), false)));
    assert!(largest_step(ms(200), true) > 23.0);
}

/// The same, for a game that sends no inputs.
fn idle(rig: &mut Rig, id: Id<Mover>, duration: Duration) -> Vec<f64> {
    let mut shown = Vec::new();
    rig.run(
        duration,
        |server, peer| {
            while let Some(next) = server.poll_input(peer) {
                server.update(id, |it| step(it, &next.input)).unwrap();
            }
        },
        |client, _| shown.extend(client.predict_blended(id, step).map(|it| it.x)),
    );
    shown
}

#[test]
fn without_inputs_the_blended_prediction_comes_to_rest_and_still_eases_corrections() {
    for frame_rate in [45, 60, 144] {
        let client = on_display().correction_easing(ms(200));
        let mut rig = Rig::with(1, ServerConfig::default(), client, link(40), frame_rate);
        let id = owned(&mut rig);
        let mut shown = drive(&mut rig, id, 2 * SECOND).split_off(frame_rate as usize);
        shown.extend(idle(&mut rig, id, SECOND));
        let rest = rig.server().get(id).unwrap().x;
        assert_eq!(shown.last(), Some(&rest), "at {frame_rate}");

        rig.server().update(id, |it| it.x += 24.0).unwrap();
        shown.extend(idle(&mut rig, id, SECOND));
        assert_eq!(shown.last(), Some(&(rest + 24.0)), "at {frame_rate}");
        let is_smooth = |pair: &[f64]| (0.0..3.0).contains(&(pair[1] - pair[0]));
        assert!(shown.windows(2).all(is_smooth), "at {frame_rate}: {shown:?}");
    }
}

#[test]
fn a_still_entity_is_predicted_a_round_trip_ahead_beside_a_moving_fleet() {
    let mut rig = Rig::with(1, ServerConfig::default().tick_rate(30), on_display(), link(50), 30);
    let fleet: Vec<_> = (0..900).map(|_| owned(&mut rig)).collect();
    let (mut random, mut most) = (fastrand::Rng::with_seed(1), 0);
    for duration in [3 * SECOND, 5 * SECOND] {
        most = 0;
        rig.run(
            duration,
            |server, peer| {
                while server.poll_input::<Push>(peer).is_some() {}
                for &id in fleet.iter().step_by(3) {
                    server.update(id, |it| it.x += random.f64()).unwrap();
                }
            },
            |client, frame| {
                send_due(client, frame);
                for id in [fleet[1], fleet[899]] {
                    most =
                        most.max(client.prediction::<_, Push>(id).map_or(0, |it| it.inputs.len()));
                }
            },
        );
    }
    assert!((3..10).contains(&most), "{most}");
}

#[test]
fn inputs_are_not_replayed_on_what_the_client_does_not_own() {
    let mut rig = Rig::new(on_display(), link(50));
    let (own, parked) = (owned(&mut rig), rig.server().spawn(mover(0.0)).unwrap());
    drive(&mut rig, own, 2 * SECOND);
    assert_eq!(rig.client().predict(parked, step), Some(mover(0.0)));
    assert_eq!(rig.client().predict_blended(parked, step), Some(mover(0.0)));
}

/// Guesses two shots for every fifth input, of which the server spawns none, one or both. Returns
/// how many guesses were matched and how many failed.
fn shoot(rig: &mut Rig, can_match: bool) -> (u32, u32) {
    let (mut open, mut matched, mut spawned, mut failed) = (BTreeSet::new(), BTreeMap::new(), 0, 0);
    for (duration, is_firing) in [(6 * SECOND, true), (2 * SECOND, false)] {
        rig.run(
            duration,
            |server, peer| {
                while let Some(next) = server.poll_input::<Push>(peer) {
                    for hits in (0..next.number as u32 % 3).filter(|_| next.input.mark == 1) {
                        let shot = Mover { hits, ..mover(next.number as f64) };
                        server.spawn_for(peer, next.number, shot).unwrap();
                    }
                }
            },
            |client, frame| {
                for event in client_events(client) {
                    match event {
                        Event::SpawnResolved { guess, entity } => {
                            assert!(open.remove(&guess));
                            let is_expected = u64::from(guess.index) < guess.input % 3;
                            assert_eq!(entity.is_some(), is_expected && can_match, "{guess:?}");
                            matched.extend(entity.map(|id| (id, guess)));
                            failed += u32::from(entity.is_none());
                        }
                        Event::Entity(event) => {
                            if let Some(EntityChange::Spawned { state, .. }) = event.of::<Mover>() {
                                let guess =
                                    matched.get(&event.id()).map(|it| (it.input as f64, it.index));
                                assert_eq!(guess, can_match.then_some((state.x, state.hits)));
                                spawned += 1;
                            }
                        }
                        _ => {}
                    }
                }
                for _ in 0..frame.ticks_due {
                    let fires = is_firing && (frame.display_time as u64).is_multiple_of(5);
                    let number = client.send_input(&Push { mark: fires.into() }).unwrap();
                    open.extend((0..2).filter(|_| fires).map(|_| client.predict_spawn(number)));
                }
            },
        );
    }
    assert!(open.is_empty() && spawned > 40, "{open:?}, {spawned}");
    (matched.len() as u32, failed)
}

#[test]
fn every_guess_learns_its_entity_before_that_is_spawned_or_that_none_is_coming() {
    for (seed, timeline) in (0..6).zip([Timeline::Arrival, Timeline::Display].into_iter().cycle()) {
        let link = link(40).jitter(ms(20)).loss(0.2).reordering(0.1, ms(40));
        let mut rig = Rig::with(
            seed,
            ServerConfig::default(),
            ClientConfig::default().timeline(timeline),
            link,
            60,
        );
        let peer = rig.peer;
        rig.server().set_snapshot_interval(peer, 1 + seed as u32 / 2);
        let (matched, failed) = shoot(&mut rig, true);
        assert!(matched > 40 && failed > 40);
    }
}

#[test]
fn a_short_lived_shot_is_spawned_if_and_only_if_its_guess_has_learnt_of_it() {
    for (seed, timeline) in (0..4).zip([Timeline::Arrival, Timeline::Display].into_iter().cycle()) {
        let (config, link) = (
            ClientConfig::default().timeline(timeline),
            link(40).loss(0.2).reordering(0.2, ms(80)),
        );
        let mut rig = Rig::with(seed, ServerConfig::default(), config, link, 60);
        let (mut open, mut matched, mut spawned) = (BTreeSet::new(), BTreeSet::new(), 0);
        for (duration, is_firing) in [(10 * SECOND, true), (2 * SECOND, false)] {
            rig.run(
                duration,
                |server, peer| {
                    let now = server.tick().0 as f64;
                    for (id, shot) in server.entities::<Mover>() {
                        if now >= shot.x + 2.0 {
                            server.despawn(id).unwrap();
                        }
                    }
                    while let Some(next) = server.poll_input::<Push>(peer) {
                        if next.input.mark == 1 {
                            server.spawn_for(peer, next.number, mover(now)).unwrap();
                        }
                    }
                },
                |client, frame| {
                    for event in client_events(client) {
                        match event {
                            Event::SpawnResolved { guess, entity } => {
                                assert!(open.remove(&guess));
                                matched.extend(entity);
                            }
                            Event::Entity(event) => {
                                if let Some(EntityChange::Spawned { .. }) = event.of::<Mover>() {
                                    assert!(matched.remove(&event.id()), "seed {seed}");
                                    spawned += 1;
                                }
                            }
                            _ => {}
                        }
                    }
                    for _ in 0..frame.ticks_due {
                        let number = client.send_input(&Push { mark: is_firing.into() }).unwrap();
                        open.extend(is_firing.then(|| client.predict_spawn(number)));
                    }
                },
            );
        }
        assert!(open.is_empty() && matched.is_empty() && spawned > 300, "seed {seed}: {spawned}");
    }
}

#[test]
fn in_format_1_every_guess_fails_and_the_entity_comes_by_itself() {
    let mut rig = Rig::new(on_display().newest_packet_format(PacketFormat::V1), link(40).loss(0.1));
    assert_eq!(shoot(&mut rig, false).0, 0);
}

#[test]
fn a_guess_fails_if_its_entity_is_hidden_or_its_level_or_session_ends() {
    for ending in 0..3 {
        let mut rig = Rig::new(on_display(), link(40));
        let (number, peer) = (rig.client().send_input(&Push { mark: 0 }).unwrap(), rig.peer);
        let guesses = [number + 9, number].map(|input| rig.client().predict_spawn(input));
        match ending {
            0 => rig.server().change_level("next").unwrap(),
            1 => rig.server().disconnect(peer, ""),
            _ => {}
        }
        let mut resolved = Vec::new();
        rig.run(
            SECOND,
            |server, peer| {
                if let Some(next) = server.poll_input::<Push>(peer).filter(|_| ending == 2) {
                    let id = server.spawn_for(peer, next.number, mover(0.0)).unwrap();
                    server.set_visible(id, peer, false).unwrap();
                }
            },
            |client, _| {
                resolved.extend(
                    client_events(client)
                        .into_iter()
                        .filter(|it| matches!(it, Event::SpawnResolved { .. })),
                )
            },
        );
        assert_eq!(resolved, guesses.map(|guess| Event::SpawnResolved { guess, entity: None }));
    }
}

#[test]
fn guesses_that_fail_at_once_can_be_told_apart() {
    let mut client = Client::<Stage>::new(on_display()).unwrap();
    let guesses = [1, 1].map(|input| client.predict_spawn(input));
    assert_eq!(guesses.map(|guess| guess.index), [0, 1]);
    let expected = guesses.map(|guess| Event::SpawnResolved { guess, entity: None });
    assert_eq!(client_events(&mut client), expected);
}
