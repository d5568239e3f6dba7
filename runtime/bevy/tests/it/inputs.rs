//! The fixed schedule's pace, inputs and prediction.

use std::time::Duration;

use bevy_app::prelude::*;
use bevy_ecs::prelude::*;
use bevy_time::{Fixed, Time, Virtual};
use sendtable_bevy::*;

use crate::game::*;

#[derive(Default, Resource)]
struct Steps(Vec<Duration>);

fn count_steps(app: &mut App) {
    let count = |time: Res<Time>, mut steps: ResMut<Steps>| steps.0.push(time.delta());
    app.init_resource::<Steps>().add_systems(FixedUpdate, count);
}

fn steps(app: &mut App) -> Vec<Duration> {
    std::mem::take(&mut app.world_mut().resource_mut::<Steps>().0)
}

#[test]
fn the_client_steps_once_for_each_tick_that_is_due() {
    let mut game = Game::joined();
    count_steps(&mut game.client);
    let mut counts = Vec::new();
    for elapsed in [TICK / 3, TICK / 3, TICK / 3, TICK, TICK * 3].repeat(20) {
        game.frame(elapsed);
        let frame = game.net_client().frame().unwrap();
        assert_eq!(steps(&mut game.client), vec![TICK; frame.ticks_due as usize]);
        let fraction = game.client.world().resource::<Time<Fixed>>().overstep_fraction();
        assert!((fraction - frame.tick_fraction).abs() < 1e-4);
        assert_eq!(game.client.world().resource::<Time>().delta(), elapsed);
        counts.push(frame.ticks_due);
    }
    assert!([0, 1, 3].iter().all(|count| counts.contains(count)), "{counts:?}");
}

#[test]
fn a_client_with_a_wrong_clock_keeps_the_pace_of_the_server() {
    for speed in [0.99, 1.01] {
        let mut game = Game::joined();
        count_steps(&mut game.client);
        record(&mut game.server, FixedUpdate, |it: &InputReceived<Steer>| Some(it.number));
        game.run(1);
        recorded::<u64>(&mut game.server);
        for _ in 0..1500 {
            update(&mut game.server, TICK);
            update(&mut game.client, TICK.mul_f64(speed));
        }
        // By its own clock, it would be 15 steps off.
        let steps = steps(&mut game.client).len();
        assert!(steps.abs_diff(1501) <= 3, "{steps} steps at {speed}");
        let numbers = recorded::<u64>(&mut game.server);
        assert!(numbers.len().abs_diff(1500) <= 4, "{} inputs at {speed}", numbers.len());
        assert!(numbers.windows(2).all(|pair| pair[1] == pair[0] + 1));
    }
}

#[test]
fn the_server_ends_one_tick_in_each_step() {
    let mut game = Game::joined();
    count_steps(&mut game.server);
    let start = game.net_server().tick().0;
    for elapsed in [TICK / 2, TICK / 2, TICK * 4] {
        game.frame(elapsed);
    }
    assert_eq!(steps(&mut game.server), [TICK; 5]);
    assert_eq!(game.net_server().tick().0, start + 5);
}

#[test]
fn without_a_server_the_fixed_schedule_runs_at_its_own_pace() {
    let mut game = Game::joined();
    game.net_client().disconnect("bye");
    game.run(20);
    count_steps(&mut game.client);
    game.run(10);
    assert_eq!((steps(&mut game.client).len(), game.net_client().frame()), (10, None));
}

#[test]
fn an_owned_ship_answers_at_once_and_is_never_pulled_back() {
    let mut game = Game::joined();
    let peer = game.peer();
    let entity = game.spawn((ship(0.0), Owner(peer)));
    game.watch(200, TICK / 4, |_| ());
    let look = |game: &mut Game| {
        (game.shown::<Ship>()[0].x, game.server.world().get::<Ship>(entity).unwrap().x)
    };
    game.client.insert_resource(CurrentInput(Steer { direction: 1 }));
    let moving = game.watch(100, TICK / 4, look);
    assert!(moving[5].0 > 0.0 && moving[5].1 == 0.0, "{moving:?}");
    assert!(moving[5..].windows(2).all(|pair| pair[1].0 > pair[0].0), "{moving:?}");

    game.client.insert_resource(CurrentInput(Steer { direction: 0 }));
    let stopping = game.watch(100, TICK / 4, look);
    assert!(stopping.windows(2).all(|pair| pair[1].0 >= pair[0].0), "{stopping:?}");
    assert_eq!(stopping[99].0, stopping[99].1);
}

#[test]
fn a_paused_server_keeps_its_client_which_takes_no_steps() {
    let mut game = Game::joined();
    count_steps(&mut game.client);
    game.server.world_mut().resource_mut::<Time<Virtual>>().pause();
    game.run(100);
    steps(&mut game.client);
    game.run(1500);
    assert_eq!((steps(&mut game.client).len(), game.net_client().is_connected()), (0, true));

    game.server.world_mut().resource_mut::<Time<Virtual>>().unpause();
    game.run(100);
    steps(&mut game.client);
    assert_eq!(phases(game.watch(50, TICK, |game| steps(&mut game.client).len())), [1]);
}
