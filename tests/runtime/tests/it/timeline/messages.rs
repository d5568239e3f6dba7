//! Messages with a `timing`.

use std::io::Cursor;

use sendtable::__tools::PacketFormat;
use sendtable::{EntityChange, Playback, Relay, RelayConfig};

use super::*;
use crate::support::pump_relay;

/// Spawns a target every 20 ticks, hits it five times, and despawns it in the tick of the last.
#[derive(Default)]
struct Firefight {
    target: Id<Mover>,
    sent: u32,
}

impl Firefight {
    fn tick(&mut self, server: &mut Server<Stage>) {
        let (at, who) = (server.tick(), self.target);
        if at.0.is_multiple_of(20) {
            self.target = server.spawn(mover(0.0)).unwrap();
        } else if server.update(who, |it| it.x += 1.0).is_ok() && (at.0 % 20).is_multiple_of(3) {
            let hits = server.update(who, |it| (it.hits += 1, it.hits).1).unwrap();
            server.broadcast(&Hit { who, hits, at }).unwrap();
            server.broadcast(&Say { number: self.sent }).unwrap();
            server.broadcast(&Scored { who, hits }).unwrap();
            self.sent += 1;
            if hits == 5 {
                server.despawn(who).unwrap();
            }
        }
    }
}

/// Checks each of a firefight's messages as it is handed over.
#[derive(Default)]
struct Audience {
    despawned: Vec<Id<Mover>>,
    hits: u32,
    scores: u32,
    said: u32,
}

impl Audience {
    fn frame(&mut self, client: &mut Client<Stage>, frame: Frame) {
        while let Some(event) = client.poll_event() {
            match event {
                Event::Message(FromServer::Hit(Hit { who, hits, at })) => {
                    assert!(frame.display_time >= at.0 as f64 && !self.despawned.contains(&who));
                    assert!(
                        client.interpolated(who).is_some_and(|it| it.hits >= hits),
                        "{who:?} {hits}"
                    );
                    self.hits += 1;
                }
                Event::Message(FromServer::Scored(Scored { who, hits })) => {
                    assert!(client.get(who).is_some_and(|it| it.hits >= hits), "{who:?} {hits}");
                    assert!(!self.despawned.contains(&who));
                    self.scores += 1;
                }
                Event::Message(FromServer::Say(_)) => {
                    self.said += 1;
                    assert_eq!(self.said, self.hits, "the channel is out of order");
                }
                Event::Entity(event) => {
                    if let Some(EntityChange::Despawned { id, .. }) = event.of::<Mover>() {
                        self.despawned.push(id);
                    }
                }
                _ => {}
            }
        }
    }

    #[track_caller]
    fn assert_heard(&self, sent: u32) {
        assert!(sent > 50);
        assert_eq!([self.hits, self.scores, self.said], [sent; 3]);
        assert_eq!(self.despawned.len() as u32, sent / 5);
    }
}

fn bad_link() -> Conditions {
    link(40).jitter(ms(20)).loss(0.15).reordering(0.1, ms(40))
}

#[test]
fn handlers_see_the_state_of_the_send_live_and_in_both_sides_demos() {
    for (seed, timeline) in (0..8).zip([Timeline::Arrival, Timeline::Display].into_iter().cycle()) {
        let config = ClientConfig::default().timeline(timeline);
        let mut rig = Rig::with(seed, ServerConfig::default(), config.clone(), bad_link(), 60);
        let peer = rig.peer;
        rig.server().set_snapshot_interval(peer, 1 + seed as u32 / 2);
        let recorders = [rig.server().record(Vec::new()), rig.client().record(Vec::new())];
        let (mut fight, mut audience) = (Firefight::default(), Audience::default());
        rig.run(
            8 * SECOND,
            |server, _| fight.tick(server),
            |client, frame| audience.frame(client, frame),
        );
        let ship = rig.server().spawn(mover(0.0)).unwrap();
        rig.run(
            2 * SECOND,
            |server, _| server.update(ship, |it| it.x += 1.0).unwrap(),
            |client, frame| audience.frame(client, frame),
        );
        audience.assert_heard(fight.sent);

        for recorder in recorders {
            let demo = Cursor::new(recorder.finish().unwrap());
            let mut playback = Playback::<Stage, _>::with_config(demo, config.clone()).unwrap();
            let mut audience = Audience::default();
            while !playback.is_finished() {
                playback.advance(ms([7, 400][seed as usize / 4])).unwrap();
                let frame = playback.client_mut().begin_frame(Time::ZERO);
                audience.frame(playback.client_mut(), frame);
            }
            audience.assert_heard(fight.sent);
        }
    }
}

#[test]
fn handlers_see_the_state_of_the_send_through_a_relay() {
    for seed in 0..4 {
        let mut game = Match::<Stage>::new(seed, ServerConfig::default()).unwrap();
        let config = RelayConfig::default()
            .upstream(ClientConfig::default().insecure_seed(seed))
            .downstream(ServerConfig::default().insecure_seed(seed));
        let mut relay = Relay::new::<Stage>(config.delay(SECOND * (seed as u32 % 2))).unwrap();
        let [up, down, node] = [bad_link(), link(0), bad_link()].map(|it| game.network.add(it));
        relay.connect(game.network.address(game.server_node()));
        let mut spectator = Client::<Stage>::new(on_display().insecure_seed(seed)).unwrap();
        spectator.connect(game.network.address(down));
        let (mut fight, mut audience) = (Firefight::default(), Audience::default());
        for tick in 0..18 * 60 {
            server_events(&mut game.server);
            if (6 * 60..14 * 60).contains(&tick) {
                fight.tick(&mut game.server);
            }
            game.tick();
            pump_relay(&mut game.network, &mut relay, up, down);
            game.network.receive(node, &mut spectator);
            let frame = spectator.begin_frame(game.now());
            audience.frame(&mut spectator, frame);
            game.network.send(node, &mut spectator);
        }
        audience.assert_heard(fight.sent);
    }
}

#[test]
fn an_unreliable_message_is_timed_too_even_at_its_channels_size() {
    let mut rig = Rig::new(on_display(), link(40));
    let who = rig.server().spawn(mover(0.0)).unwrap();
    let mut heard = 0;
    rig.run(
        2 * SECOND,
        |server, peer| {
            let hits = server.update(who, |it| (it.hits += 1, it.hits).1).unwrap();
            server.send(peer, &Spark { who, hits }).unwrap();
        },
        |client, _| {
            while let Some(event) = client.poll_event() {
                if let Event::Message(FromServer::Spark(spark)) = event {
                    assert!(
                        (0..2).contains(&(client.interpolated(who).unwrap().hits - spark.hits))
                    );
                    heard += 1;
                }
            }
        },
    );
    assert!(heard > 110);
}

#[test]
fn no_target_blocks_a_channel() {
    let mut rig = Rig::new(on_display(), link(40).loss(0.1));
    let peer = rig.peer;
    let crowd: Vec<_> = (0..400).map(|_| rig.server().spawn(mover(0.0)).unwrap()).collect();
    let [dead, hidden, starved, vanishing, slow] = [0, 1, 2, 3, 4].map(|at| crowd[at]);
    let cargo = rig.server().spawn(Cargo { data: vec![0; 8000] }).unwrap();
    rig.server().set_visible(hidden, peer, false).unwrap();
    rig.server().set_priority(starved, 0.001).unwrap();
    rig.server().set_update_interval(slow, 128).unwrap();
    rig.server().despawn(dead).unwrap();
    rig.run(2 * SECOND, |_, _| {}, |client, _| _ = client_events(client));
    rig.server().set_rate_cap(peer, Some(30_000));

    let server = rig.server();
    let stillborn = server.spawn(mover(0.0)).unwrap();
    for who in [dead, hidden, starved, vanishing, slow, stillborn, Id::NULL] {
        _ = server.update(who, |it| it.hits = 7);
        server.send(peer, &Hit { who, hits: 7, at: server.tick() }).unwrap();
    }
    server.set_visible(vanishing, peer, false).unwrap();
    server.despawn(stillborn).unwrap();
    server.set(cargo, Cargo { data: (0..8000).map(|at| (at % 251 + 1) as u8).collect() }).unwrap();
    server.send(peer, &Loaded { what: cargo, first: 1 }).unwrap();
    let mut seen = Vec::new();
    rig.run(
        5 * SECOND,
        |server, _| crowd[2..].iter().for_each(|&id| server.update(id, |it| it.x += 0.1).unwrap()),
        |client, _| {
            while let Some(event) = client.poll_event() {
                match event {
                    Event::Message(FromServer::Hit(hit)) => {
                        seen.push(client.get(hit.who).map(|it| it.hits))
                    }
                    Event::Message(FromServer::Loaded(_)) => {
                        seen.push(client.get(cargo).map(|it| it.data[0].into()))
                    }
                    _ => {}
                }
            }
        },
    );
    // What was hidden in the tick of its change must not leak.
    assert_eq!(seen, [None, None, Some(7), Some(0), Some(7), None, None, Some(1)]);
}

#[test]
fn held_messages_are_handed_over_when_the_level_or_the_session_ends() {
    for ends_session in [false, true] {
        let mut rig = Rig::new(on_display().interpolation_delay(3 * SECOND..=3 * SECOND), link(20));
        let (who, peer) = (rig.server().spawn(mover(0.0)).unwrap(), rig.peer);
        rig.watch(who, 4 * SECOND);
        let at = rig.server().tick();
        rig.server().send(peer, &Hit { who, hits: 0, at }).unwrap();
        let mut heard = 0;
        rig.run(ms(300), |_, _| {}, |client, _| heard += crate::support::messages(client).len());
        assert_eq!(heard, 0);
        match ends_session {
            true => rig.server().disconnect(peer, ""),
            false => rig.server().change_level("next").unwrap(),
        }
        rig.run(ms(300), |_, _| {}, |client, _| heard += crate::support::messages(client).len());
        assert_eq!(heard, 1);
    }
}

#[test]
fn held_messages_are_handed_over_when_a_demo_ends() {
    let mut rig = Rig::new(on_display(), link(20));
    let who = rig.server().spawn(mover(0.0)).unwrap();
    rig.server().set_glide(who, 60).unwrap();
    let recorder = rig.server().record(Vec::new());
    rig.watch(who, 2 * SECOND);
    let hit = Hit { who, hits: 0, at: rig.server().tick() };
    rig.server().broadcast(&hit).unwrap();
    rig.server().broadcast(&Say { number: 1 }).unwrap();
    rig.watch(who, ms(200));

    let mut playback = Playback::<Stage, _>::open(Cursor::new(recorder.finish().unwrap())).unwrap();
    for _ in 0..2 {
        playback.seek(playback.info().first_tick).unwrap();
        playback.play_to(playback.info().last_tick - 1).unwrap();
        assert_eq!(crate::support::messages(playback.client_mut()), []);
        playback.advance(SECOND).unwrap();
        let expected = [FromServer::Hit(hit.clone()), FromServer::Say(Say { number: 1 })];
        assert_eq!(crate::support::messages(playback.client_mut()), expected);
    }
}

#[test]
fn a_held_message_holds_back_only_the_removals_of_what_it_names() {
    for timeline in [Timeline::Arrival, Timeline::Display] {
        let mut rig = Rig::new(ClientConfig::default().timeline(timeline), link(40));
        let [barge, escort, shot] = [(); 3].map(|()| rig.server().spawn(mover(0.0)).unwrap());
        rig.server().set_glide(barge, 60).unwrap();
        rig.watch(barge, 2 * SECOND);
        let (server, mut heard) = (rig.server(), Vec::new());
        let at = server.tick();
        for who in [barge, escort] {
            server.broadcast(&Hit { who, hits: 0, at }).unwrap();
        }
        server.despawn(escort).unwrap();
        server.despawn(shot).unwrap();
        rig.run(
            2 * SECOND,
            |server, _| server.update(barge, |it| it.x += 1.0).unwrap(),
            |client, frame| {
                while let Some(event) = client.poll_event() {
                    match event {
                        Event::Message(FromServer::Hit(hit)) => {
                            assert!(client.interpolated(hit.who).is_some());
                            heard.push(("hit", hit.who));
                        }
                        Event::Entity(event) => {
                            if let Some(EntityChange::Despawned { id, .. }) = event.of::<Mover>() {
                                heard.push(("despawned", id));
                            }
                        }
                        _ => {}
                    }
                }
                assert!(frame.display_time < at.0 as f64 || !client.contains(shot), "{timeline:?}");
            },
        );
        let expected =
            [("despawned", shot), ("hit", barge), ("hit", escort), ("despawned", escort)];
        assert_eq!(heard, expected);
    }
}

#[test]
fn the_last_hit_on_a_gliding_entity_is_shown_to_its_handler() {
    for timeline in [Timeline::Arrival, Timeline::Display] {
        let mut rig = Rig::new(ClientConfig::default().timeline(timeline), link(40));
        let who = rig.server().spawn(mover(0.0)).unwrap();
        rig.server().set_update_interval(who, 30).unwrap();
        rig.watch(who, 2 * SECOND);
        let (server, mut shown) = (rig.server(), Vec::new());
        server.update(who, |it| it.hits = 1).unwrap();
        server.broadcast(&Hit { who, hits: 1, at: server.tick() }).unwrap();
        server.despawn(who).unwrap();
        rig.run(
            SECOND,
            |_, _| {},
            |client, _| {
                while let Some(event) = client.poll_event() {
                    if matches!(event, Event::Message(_)) {
                        shown.push(client.interpolated(who).map(|it| it.hits));
                    }
                }
            },
        );
        assert_eq!(shown, [Some(1)], "{timeline:?}");
    }
}

#[test]
fn in_format_1_they_are_plain_messages() {
    let mut rig = Rig::new(on_display().newest_packet_format(PacketFormat::V1), bad_link());
    let (mut fight, mut heard) = (Firefight::default(), 0);
    let mut frame = |client: &mut Client<Stage>, _| heard += crate::support::messages(client).len();
    rig.run(3 * SECOND, |server, _| fight.tick(server), &mut frame);
    rig.run(2 * SECOND, |_, _| {}, &mut frame);
    assert_eq!(heard as u32, 3 * fight.sent);
}
