//! Three releases that split a field, change a unit, turn an integer into a float and regroup.

use std::io::Cursor;

use sendtable::sim::{Conditions, Match};
use sendtable::{Admission, Playback, Reply, Server, ServerConfig, ServerEvent, Tick, Time};

use crate::support::matches::{client_config, empty_match, run, server_config};
use crate::support::protocols::{fleet1, fleet2, fleet3};
use crate::support::{SECOND, link, messages, ms, server_events};

fn bad_link() -> Conditions {
    link(40).jitter(ms(20)).loss(0.2)
}

/// The ship of a tick, as version 1 has it.
fn first(tick: u64) -> fleet1::Ship {
    let [sensor_km, speed, fuel] = [201, 101, 97].map(|count| (tick % count) as u8);
    fleet1::Ship { health: (tick * 7 % 1001) as u16, sensor_km, speed, fuel }
}

/// The same in version 3. These are all of its fields.
fn third(tick: u64) -> fleet3::Ship {
    let fleet1::Ship { health, sensor_km, speed, fuel } = first(tick);
    fleet3::Ship {
        defence: fleet3::Defence { hull: health.min(600), shield: health.saturating_sub(600) },
        sensor_m: 1000 * u32::from(sensor_km),
        speed: speed.into(),
        fuel: (f64::from(fuel) * 10.0 * 0.001) as f32,
    }
}

#[test]
fn each_release_sees_the_right_ship_in_every_frame_under_loss() {
    for seed in 0..6 {
        let mut game = empty_match::<fleet3::Fleet>(seed);
        let (one, owner) = game.join_guest::<fleet1::Fleet>(client_config(), bad_link());
        let (two, _) = game.join_guest::<fleet2::Fleet>(client_config(), bad_link());
        game.join(client_config(), bad_link());
        let id = game.server.spawn(third(0)).unwrap();
        game.server.set_owner(id, owner).unwrap();
        let mut seen = 0;
        for _ in 0..400 {
            // The fractions are what only the newer versions can show.
            let mut ship = third(game.server.tick().0);
            ship.sensor_m = (ship.sensor_m + 999).min(200_000);
            ship.speed = (ship.speed - 0.25).max(0.0);
            game.server.set(id, ship).unwrap();
            server_events(&mut game.server);
            game.tick();

            for id in game.guest(one).ids::<fleet1::Ship>() {
                let (ship, Tick(tick)) = game.guest(one).get_with_tick(id).unwrap();
                assert_eq!(ship, first(tick));
                seen += 1;
            }
            for id in game.guest(two).ids::<fleet2::Ship>() {
                let (ship, Tick(tick)) = game.guest(two).get_with_tick(id).unwrap();
                let (old, new) = (first(tick), third(tick));
                let fleet3::Defence { hull, shield } = new.defence;
                let sensor_m = (new.sensor_m + 999).min(200_000);
                assert_eq!(
                    ship,
                    fleet2::Ship { hull, shield, sensor_m, speed: old.speed, fuel: 0 }
                );
                seen += 1;
            }
        }
        assert!(seen > 700 && game.clients[0].contains(id), "seed {seed}: {seen}");
    }
}

#[test]
fn messages_calls_and_inputs_pass_through_each_conversion() {
    let mut game = empty_match::<fleet3::Fleet>(1);
    let (old, peer) = game.join_guest::<fleet1::Fleet>(client_config(), bad_link());
    game.guest(old).send(&fleet1::Repair { health: 750 }).unwrap();
    let call = game.guest(old).call(&fleet1::Scan { range_km: 30 }, 9 * SECOND).unwrap();
    let mut speeds = Vec::new();
    for _ in 0..180 {
        let now = game.now();
        for _ in 0..game.guest(old).begin_frame(now).ticks_due {
            game.guest(old).send_input(&fleet1::Order { speed: 42 }).unwrap();
        }
        game.tick();
        speeds.extend(
            std::iter::from_fn(|| game.server.poll_input::<fleet3::Order>(peer))
                .map(|it| it.input.speed),
        );
        for event in server_events(&mut game.server) {
            match event {
                ServerEvent::Message { message: fleet3::FromClient::Repair(repair), .. } => {
                    assert_eq!(repair.defence, fleet3::Defence { hull: 600, shield: 150 });
                    let defence = fleet3::Defence { hull: 10, shield: 400 };
                    game.server.send(peer, &fleet3::Repair { defence }).unwrap();
                }
                ServerEvent::Message { message: fleet3::FromClient::Scan(scan), .. } => {
                    let contact = fleet3::Contact { distance_m: scan.message.range_m / 2 };
                    game.server.reply(peer, scan.call, &contact).unwrap();
                }
                _ => {}
            }
        }
    }
    let contact = Reply { call, result: Ok(fleet1::Contact { distance_km: 15 }) };
    assert_eq!(messages(game.guest(old)), [fleet1::Repair { health: 410 }.into(), contact.into()]);
    assert!(speeds.len() > 60 && speeds.iter().all(|&speed| speed == 42.0));
}

#[test]
fn the_newest_client_plays_on_the_oldest_server() {
    let mut game = Match::<fleet1::Fleet>::new(2, server_config()).unwrap();
    let (new, owner) = game.join_guest::<fleet3::Fleet>(client_config(), bad_link());
    let id = game.server.spawn(first(130)).unwrap();
    game.server.set_owner(id, owner).unwrap();
    server_events(&mut game.server);
    run(&mut game, 120);
    assert_eq!(game.guest(new).entities::<fleet3::Ship>()[0].1, third(130));
}

#[test]
fn an_old_client_takes_over_the_seat_of_a_new_one() {
    let config = server_config().admission(Admission::Ask).hold_seats(60 * SECOND);
    let mut game = Match::<fleet3::Fleet>::new(3, config).unwrap();
    let id = game.server.spawn(third(130)).unwrap();
    let admit = |game: &mut Match<fleet3::Fleet>| {
        for _ in 0..300 {
            game.tick();
            for event in server_events(&mut game.server) {
                let ServerEvent::JoinRequested(request) = event else { continue };
                if let Some(seat) = game.server.owner(id) {
                    game.server.accept_as(request.id, seat).unwrap();
                } else {
                    let peer = game.server.accept(request.id).unwrap();
                    game.server.set_owner(id, peer).unwrap();
                }
            }
        }
    };
    let new = game.add_client(client_config(), bad_link());
    admit(&mut game);
    assert!(game.clients[new].owns(id));

    let old = game.add_guest::<fleet1::Fleet>(client_config(), bad_link());
    admit(&mut game);
    let owned = game.guest(old).owned::<fleet1::Ship>();
    assert_eq!(game.guest(old).get(owned[0]), Some(first(130)));
    assert!(!game.clients[new].is_connected());
}

#[test]
fn a_demo_of_version_1_plays_in_version_3() {
    let mut server = Server::<fleet1::Fleet>::new(ServerConfig::default()).unwrap();
    let recorder = server.record(Vec::new());
    let id = server.spawn(first(0)).unwrap();
    for tick in 1..=300 {
        server.set(id, first(tick)).unwrap();
        server.end_tick(Time::ZERO);
    }
    let demo = Cursor::new(recorder.finish().unwrap());
    let mut playback = Playback::<fleet3::Fleet, _>::open(demo).unwrap();
    for tick in (1..=300).chain([17]) {
        playback.seek(Tick(tick)).unwrap();
        assert_eq!(playback.client().entities::<fleet3::Ship>()[0].1, third(tick));
    }
}
