//! The client's clock, interpolation and lag compensation, on a bad link with drifting clocks.

use std::collections::BTreeMap;
use std::f32::consts::PI;
use std::time::Duration;

use sendtable::sim::{Conditions, Match};
use sendtable::{Endpoint, MAX_DATAGRAM_BYTES, Time};

use crate::replication::player;
use crate::support::matches::*;
use crate::support::protocols::game::{Command, Game, Player};
use crate::support::{link, ms};

/// An endpoint whose clock runs at another speed, from another origin.
struct Drifting<'a, E>(&'a mut E, f64);

fn local(now: Time, speed: f64) -> Time {
    Time::from_nanos((now.as_nanos() as f64 * speed) as u64)
}

impl<E: Endpoint> Endpoint for Drifting<'_, E> {
    fn handle_datagram(&mut self, now: Time, from: sendtable::Address, datagram: &mut [u8]) {
        self.0.handle_datagram(local(now, self.1), from, datagram);
    }

    fn poll_transmit(&mut self, now: Time, buffer: &mut [u8]) -> Option<sendtable::Transmit> {
        assert!(buffer.len() >= MAX_DATAGRAM_BYTES);
        self.0.poll_transmit(local(now, self.1), buffer)
    }

    fn next_deadline(&self) -> Option<Time> {
        self.0.next_deadline().map(|deadline| local(deadline, 1.0 / self.1))
    }
}

#[derive(Debug, Default)]
struct Outcome {
    worst_clock_error: f64,
    frames: u32,
    starved_frames: u32,
    inputs_sent: u32,
    inputs_missed: u64,
    rewinds: u32,
    mean_delay_ms: u128,
}

/// Plays a minute. The client draws and makes one input in each of its own frames, which it times
/// by its own clock; or it draws at `paced_fps` and makes the inputs that the frame asks for.
fn play(
    seed: u64,
    conditions: Conditions,
    speed: f64,
    paced_fps: Option<u32>,
    players: usize,
) -> Outcome {
    let (mut game, peer) = pair::<Game>(seed, conditions.healed());
    game.network.set_conditions(game.client_node(0), conditions);
    let (server_node, client_node) = (game.server_node(), game.client_node(0));
    let Match { server, clients, network, tick_length, .. } = &mut game;
    let (client, mut random) = (&mut clients[0], fastrand::Rng::with_seed(seed));
    let ids: Vec<_> = (0..players).map(|_| server.spawn(player()).unwrap()).collect();
    let watched = [ids[0], ids[1], ids[players - 1]];
    let frame_length = (Duration::from_secs(1) / paced_fps.unwrap_or(60)).div_f64(speed);

    let (start, first_tick) = (network.now(), server.tick().0);
    let (mut next_tick, mut next_frame) = (start, start + ms(5));
    let (mut outcome, mut displayed, mut last_time, mut last_input) =
        (Outcome::default(), BTreeMap::new(), 0.0, 0);
    while network.now() - start < Duration::from_secs(61) {
        network.advance(next_tick.min(next_frame) - network.now());
        let (now, elapsed) = (network.now(), network.now() - start);
        if now == next_tick {
            next_tick += *tick_length;
            network.receive(server_node, server);
            while let Some(next) = server.poll_input::<Command>(peer) {
                assert_eq!(
                    (next.number, u64::from(next.input.serial)),
                    (last_input + next.missed + 1, next.number)
                );
                (last_input, outcome.inputs_missed) =
                    (next.number, outcome.inputs_missed + next.missed);
                let seen = displayed.remove(&next.number).unwrap();
                assert_eq!(
                    watched.map(|id| server.rewind(peer, id)),
                    seen,
                    "seed {seed}, input {last_input}"
                );
                outcome.rewinds += 1;
            }
            for (index, &id) in ids.iter().enumerate() {
                // The second moves in fits, and now and then jumps.
                if index == 1 && (server.tick().0 / 40) % 3 != 0 {
                    continue;
                } else if index == 1 && random.u8(..30) == 0 {
                    server.teleport(id).unwrap();
                }
                let step = |player: &mut Player| {
                    player.position = player.position.map(|x| x + random.f32() * 8.0 - 4.0);
                    player.yaw += random.f32();
                };
                server.update(id, step).unwrap();
            }
            server.end_tick(now);
            network.send(server_node, server);
        } else {
            next_frame += frame_length;
            network.receive(client_node, &mut Drifting(client, speed));
            let frame = client.begin_frame(local(now, speed));
            assert!(frame.display_time >= last_time, "seed {seed}: the display ran backwards");
            last_time = frame.display_time;
            let true_time = first_tick as f64 + elapsed.as_secs_f64() / tick_length.as_secs_f64();
            let error = client.server_time(local(now, speed)).unwrap() - true_time;
            if elapsed >= Duration::from_secs(1) {
                outcome.worst_clock_error = outcome.worst_clock_error.max(error.abs());
                outcome.frames += 1;
                outcome.starved_frames += u32::from(frame.is_starved);
                outcome.mean_delay_ms += client.state_stats().interpolation_delay.as_millis();
            }
            let due = if paced_fps.is_some() { frame.ticks_due } else { 1 };
            for _ in 0..if elapsed < Duration::from_secs(60) { due } else { 0 } {
                outcome.inputs_sent += 1;
                let command =
                    Command { serial: outcome.inputs_sent, forward: random.i8(..), aimed_at: None };
                displayed.insert(
                    client.send_input(&command).unwrap(),
                    watched.map(|id| client.interpolated(id)),
                );
            }
            network.send(client_node, &mut Drifting(client, speed));
        }
    }
    outcome.inputs_missed += u64::from(outcome.inputs_sent) - last_input;
    outcome.mean_delay_ms /= u128::from(outcome.frames);
    println!("seed {seed}: {outcome:?}");
    outcome
}

/// A round trip of 150 ± 30 ms, with 10% loss each way.
fn bad_link() -> Conditions {
    link(75).jitter(ms(15)).loss(0.1)
}

#[track_caller]
fn assert_playable(outcome: &Outcome) {
    assert!(outcome.worst_clock_error < 1.0, "{outcome:?}");
    assert!(outcome.starved_frames * 100 < outcome.frames, "{outcome:?}");
    assert!(outcome.inputs_missed * 1000 <= u64::from(outcome.inputs_sent), "{outcome:?}");
    assert!((3590..3610).contains(&outcome.rewinds), "{outcome:?}");
}

#[test]
fn a_bad_link_and_a_drifting_clock_are_playable() {
    for seed in 0..8 {
        let speed = if seed % 2 == 0 { 1.001 } else { 0.999 };
        assert_playable(&play(seed, bad_link(), speed, None, 3));
    }
}

#[test]
fn so_they_are_at_any_frame_rate() {
    for (seed, fps) in [(1, 60), (2, 144), (3, 47)] {
        assert_playable(&play(seed, bad_link(), 1.001, Some(fps), 3));
    }
}

#[test]
fn a_rewind_is_exact_with_reordering_and_several_packets_a_tick() {
    let outcome = play(1, bad_link().reordering(0.1, ms(120)), 1.001, Some(60), 200);
    assert!(outcome.rewinds > 3500, "{outcome:?}");
}

#[test]
fn the_delay_follows_the_link() {
    let [good, bad] = [link(75), bad_link()].map(|link| play(1, link, 1.0, None, 3).mean_delay_ms);
    assert!(good < 35 && good + 20 < bad && bad < 110, "{good} ms and {bad} ms");
}

/// The states displayed at 480 frames a second, from `change` until well after it has arrived.
fn frames_of(
    start: Player,
    change: impl FnOnce(&mut Match<Game>, sendtable::Id<Player>),
) -> Vec<(f64, Player)> {
    let (mut game, _) = pair::<Game>(1, link(10));
    let id = game.server.spawn(start).unwrap();
    run(&mut game, 60);
    let (tick, mut frames) = (game.server.tick().0 as f64, Vec::new());
    change(&mut game, id);
    for _ in 0..12 {
        game.server.end_tick(game.now());
        for _ in 0..8 {
            game.exchange(game.tick_length / 8);
            let time = game.clients[0].begin_frame(game.network.now()).display_time;
            frames.push((time - tick + 1.0, game.clients[0].interpolated(id).unwrap()));
        }
    }
    assert!(frames[0].0 < 0.0 && frames[frames.len() - 1].0 > 1.0);
    frames
}

#[test]
fn a_change_after_rest_is_blended_over_its_own_tick_the_short_way_round() {
    let turned = |angle: f32| [0.0, 0.0, (angle / 2.0).sin(), (angle / 2.0).cos()];
    let start = Player { yaw: PI - 0.2, facing: turned(PI - 0.2), ..player() };
    let end = Player {
        position: [8.0; 3],
        yaw: 0.2 - PI,
        facing: turned(0.2 - PI),
        health: 1,
        ..player()
    };
    for (time, shown) in frames_of(start, |game, id| game.server.set(id, end).unwrap()) {
        assert_eq!(f64::from(shown.position[0]), 8.0 * time.clamp(0.0, 1.0));
        assert!(shown.yaw.abs() > PI - 0.21 && shown.facing[2].abs() > 0.99, "{shown:?}");
        assert_eq!(shown.health, if time < 1.0 { 100 } else { 1 });
    }
}

#[test]
fn a_teleport_is_not_blended() {
    let jump = |game: &mut Match<Game>, id| {
        game.server.set(id, Player { position: [8.0; 3], ..player() }).unwrap();
        game.server.teleport(id).unwrap();
    };
    for (time, shown) in frames_of(player(), jump) {
        assert_eq!(shown.position[0], if time < 1.0 { 0.0 } else { 8.0 });
    }
}

#[test]
fn the_clock_recovers_from_a_stalled_server_without_running_backwards() {
    let (mut game, _) = pair::<Game>(1, link(30));
    let (id, mut last_time) = (game.server.spawn(player()).unwrap(), 0.0);
    for tick in 0..600 {
        game.server.update(id, |player| player.position[0] += 1.0).unwrap();
        if (100..220).contains(&tick) {
            game.exchange(game.tick_length)
        } else {
            game.tick()
        }
        let frame = game.clients[0].begin_frame(game.network.now());
        assert!(frame.display_time >= last_time);
        last_time = frame.display_time;
        if tick > 450 {
            let error =
                game.clients[0].server_time(game.now()).unwrap() - game.server.tick().0 as f64;
            assert!(
                error.abs() < 1.0 && !frame.is_starved && frame.ticks_due == 1,
                "{error} {frame:?}"
            );
        }
    }
}

#[test]
fn a_still_world_keeps_the_clock_and_never_starves() {
    let (mut game, _) = pair::<Game>(1, bad_link());
    // The server runs 0.1% slow.
    game.tick_length = game.tick_length.mul_f64(1.001);
    for tick in 0..60 * 120 {
        game.tick();
        assert!(!game.clients[0].begin_frame(game.network.now()).is_starved);
        let error = game.clients[0].server_time(game.now()).unwrap() - game.server.tick().0 as f64;
        assert!(tick < 600 || error.abs() < 1.0, "{error} at tick {tick}");
    }
}
