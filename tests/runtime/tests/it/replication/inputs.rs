//! Inputs and prediction.

use sendtable::sim::Match;
use sendtable::{Client, InputError, PeerId, PeerInput};

use crate::replication::player;
use crate::support::matches::*;
use crate::support::protocols::game::{Command, Game, Player};
use crate::support::{link, ms};

fn command(serial: u32) -> Command {
    Command { serial, forward: 1, aimed_at: None }
}

fn take_all(game: &mut Match<Game>, peer: PeerId) -> Vec<PeerInput<Command>> {
    std::iter::from_fn(|| game.server.poll_input(peer)).collect()
}

/// A wall at 50 stops the player, so that inputs are taken without a change to show for them.
fn step(player: &mut Player, command: &Command) {
    player.position[0] = (player.position[0] + f32::from(command.forward)).min(50.0);
}

#[test]
fn a_client_at_double_speed_gains_nothing() {
    let (mut game, cheat) = pair::<Game>(1, link(75).jitter(ms(15)).loss(0.1));
    let honest = join(&mut game, link(75).jitter(ms(15)).loss(0.1));
    let (mut taken, mut missed, mut last) = ([0; 2], [0; 2], [0; 2]);
    for tick in 0..1200 {
        for client in [0, 0, 1] {
            game.clients[client].send_input(&command(tick)).unwrap();
        }
        game.tick();
        for (client, peer) in [cheat, honest].into_iter().enumerate() {
            for next in take_all(&mut game, peer) {
                assert_eq!(next.number, last[client] + next.missed + 1);
                (last[client], taken[client]) = (next.number, taken[client] + 1);
                missed[client] += next.missed;
            }
        }
        assert!(taken[0] <= tick + 1, "{} inputs in {tick} ticks", taken[0]);
    }
    assert!(taken[0] <= taken[1] + 6 && missed[0] > 1100 && missed[1] == 0, "{taken:?} {missed:?}");
    assert_eq!(game.server.state_stats(cheat).unwrap().missed_inputs, missed[0]);
}

#[test]
fn an_outage_leaves_a_flagged_gap_and_no_lasting_delay() {
    let (mut game, peer) = pair::<Game>(1, link(20));
    let (mut last, mut missed) = (0, 0);
    for serial in 1..=600 {
        set_uplink(&mut game, link(20).loss(f64::from((100..250).contains(&serial))));
        game.clients[0].send_input(&command(serial)).unwrap();
        game.tick();
        for next in take_all(&mut game, peer) {
            assert_eq!(
                (next.number, next.input.serial.into()),
                (last + next.missed + 1, next.number)
            );
            (last, missed) = (next.number, missed + next.missed);
        }
    }
    assert!(last >= 597 && (100..170).contains(&missed), "input {last}, after missing {missed}");
}

/// Sends an input in each tick, and returns how many the server gets in each.
fn paces(game: &mut Match<Game>, peer: PeerId, ticks: u32) -> Vec<usize> {
    let pace = |serial| {
        game.clients[0].send_input(&command(serial)).unwrap();
        game.tick();
        take_all(game, peer).len()
    };
    (0..ticks).map(pace).collect()
}

#[test]
fn the_buffer_evens_out_a_lossy_link() {
    for seed in 0..4 {
        let uneven_ticks = [server_config(), server_config().input_buffer(0)].map(|config| {
            let mut game = Match::new(seed, config).unwrap();
            let peer = join(&mut game, link(75).loss(0.1));
            paces(&mut game, peer, 1900)[100..].iter().filter(|&&taken| taken != 1).count()
        });
        assert!(uneven_ticks[0] <= 18 && uneven_ticks[1] > 180, "seed {seed}: {uneven_ticks:?}");
    }
}

#[test]
fn the_buffer_evens_out_a_client_with_fewer_frames_than_ticks() {
    for (ticks_a_frame, phase) in [(2, 0), (2, 1), (3, 0), (3, 1), (3, 2)] {
        let (mut game, peer) = pair::<Game>(1, link(20));
        run(&mut game, phase);
        for tick in 0..1000 {
            for _ in 0..if tick % ticks_a_frame == 0 { ticks_a_frame } else { 0 } {
                game.clients[0].send_input(&command(tick)).unwrap();
            }
            game.tick();
            let taken = take_all(&mut game, peer).len();
            assert!(taken == 1 || tick < 10, "{taken} in tick {tick}, phase {phase}");
        }
    }
}

#[test]
fn the_buffer_is_empty_on_a_steady_link_and_empties_after_a_hiccup() {
    let (mut game, peer) = pair::<Game>(1, link(20));
    let waiting = |game: &Match<Game>| game.server.state_stats(peer).unwrap().waiting_inputs;
    paces(&mut game, peer, 100);
    assert_eq!(waiting(&game), 0);

    set_uplink(&mut game, link(20).loss(1.0));
    paces(&mut game, peer, 8);
    game.heal();
    paces(&mut game, peer, 30);
    assert_eq!(waiting(&game), 3);

    let uneven: Vec<_> = paces(&mut game, peer, 600).into_iter().filter(|&n| n != 1).collect();
    assert_eq!((waiting(&game), uneven), (0, vec![4]));
    assert_eq!(game.server.state_stats(peer).unwrap().missed_inputs, 0);
}

#[test]
fn the_last_input_is_resent_though_none_follows() {
    let (mut game, peer) = pair::<Game>(1, link(20));
    set_uplink(&mut game, link(20).loss(1.0));
    game.clients[0].send_input(&command(9)).unwrap();
    run(&mut game, 20);
    game.heal();
    run(&mut game, 60);
    assert_eq!(take_all(&mut game, peer).pop().map(|next| next.input), Some(command(9)));
}

#[test]
fn an_input_needs_a_connection() {
    let mut client = Client::<Game>::new(client_config()).unwrap();
    assert_eq!(client.send_input(&command(0)), Err(InputError::NotConnected));
    assert_eq!(client.begin_frame(sendtable::Time::ZERO).ticks_due, 0);
}

#[test]
fn replaying_unconfirmed_inputs_predicts_exactly_and_takes_corrections() {
    for seed in 0..10 {
        let conditions = link(75).jitter(ms(15)).loss(0.1).reordering(0.1, ms(40));
        let (mut game, peer) = pair::<Game>(seed, conditions);
        let id = game.server.spawn(player()).unwrap();
        game.server.set_owner(id, peer).unwrap();
        run_until(&mut game, 200, |game| game.clients[0].owns(id));
        let (mut local, mut random) = (player(), fastrand::Rng::with_seed(seed));
        for serial in 0..600 {
            let forward = if (200..400).contains(&serial) { 1 } else { random.i8(-2..=2) };
            let command = Command { forward, ..command(serial) };
            game.clients[0].send_input(&command).unwrap();
            step(&mut local, &command);
            assert_eq!(
                game.clients[0].predict(id, step).as_ref(),
                Some(&local),
                "seed {seed}, input {serial}"
            );
            let waiting = game.clients[0].prediction::<Player, Command>(id).unwrap().inputs.len();
            assert!(waiting < 30, "seed {seed}: {waiting} inputs are unconfirmed");
            for next in take_all(&mut game, peer) {
                game.server.update(id, |player| step(player, &next.input)).unwrap();
            }
            game.tick();
        }
        game.server.update(id, |player| player.position[0] = -500.0).unwrap();
        run_until(&mut game, 60, |game| {
            game.clients[0].predict(id, step).unwrap().position[0] < -400.0
        });
    }
}
