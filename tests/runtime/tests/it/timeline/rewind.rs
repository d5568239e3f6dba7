//! How far back lag compensation goes.

use std::collections::HashMap;

use super::*;

/// The most ticks by which a steady mover is rewound. It must never be `None`.
fn furthest(rig: &mut Rig) -> f64 {
    let (id, mut furthest) = (rig.server().spawn(mover(0.0)).unwrap(), 0.0_f64);
    for counts in [false, true] {
        rig.run(
            5 * SECOND,
            |server, peer| {
                while server.poll_input::<Push>(peer).is_some() {
                    if counts {
                        let rewound = server.rewind(peer, id).unwrap();
                        furthest = furthest.max(server.get(id).unwrap().x - rewound.x);
                    }
                }
                server.update(id, |it| it.x += 1.0).unwrap();
            },
            send_due,
        );
    }
    furthest
}

#[test]
fn a_round_trip_beyond_the_history_gets_the_oldest_time() {
    for (tick_rate, one_way) in [(128, 275), (128, 350), (60, 550)] {
        for config in [ClientConfig::default(), on_display()] {
            let server = ServerConfig::default().tick_rate(tick_rate);
            assert_eq!(furthest(&mut Rig::with(1, server, config, link(one_way), 60)), 64.0);
        }
    }
}

#[test]
fn max_rewind_holds_against_a_long_delay_and_against_missing_snapshots() {
    let server = || ServerConfig::default().max_rewind(ms(250));
    let delayed = on_display().interpolation_delay(SECOND..=SECOND);
    assert_eq!(furthest(&mut Rig::with(1, server(), delayed, link(10), 60)), 15.0);
    assert!(furthest(&mut Rig::with(1, server(), on_display(), link(10), 60)) < 6.0);

    // It looks alike to the server whether a client lacks snapshots or denies them.
    let hasty = ClientConfig::default().interpolation_delay(Duration::ZERO..=Duration::ZERO);
    let mut rig = Rig::with(1, server(), hasty, link(10), 60);
    let peer = rig.peer;
    rig.server().set_snapshot_interval(peer, 50);
    assert_eq!(furthest(&mut rig), 15.0);
}

#[test]
fn gliding_and_extrapolated_entities_are_rewound_as_displayed() {
    for (seed, timeline) in (0..4).zip([Timeline::Arrival, Timeline::Display].into_iter().cycle()) {
        let config = ClientConfig::default().timeline(timeline).max_extrapolation(ms(100));
        let config = config.interpolation_delay(Duration::ZERO..=ms(20));
        let mut rig =
            Rig::with(seed, ServerConfig::default(), config, link(40).jitter(ms(20)).loss(0.2), 90);
        let ids = [1, 10].map(|interval| {
            let id = rig.server().spawn(mover(0.0)).unwrap();
            rig.server().set_update_interval(id, interval).unwrap();
            id
        });
        let (mut displayed, mut rewound, mut extrapolated) = (HashMap::new(), HashMap::new(), 0);
        rig.run(
            10 * SECOND,
            |server, peer| {
                while let Some(next) = server.poll_input::<Push>(peer) {
                    rewound.insert(next.number, ids.map(|id| server.rewind(peer, id)));
                }
                let x = (server.tick().0 as f64).powi(2);
                ids.iter().for_each(|&id| server.set(id, mover(x)).unwrap());
            },
            |client, frame| {
                extrapolated += u32::from(
                    client.interpolated(ids[0]).map(|it| it.x) > client.get(ids[0]).map(|it| it.x),
                );
                for _ in 0..frame.ticks_due {
                    let number = client.send_input(&Push { mark: 0 }).unwrap();
                    displayed.insert(number, ids.map(|id| client.interpolated(id)));
                }
            },
        );
        assert!(rewound.len() > 550 && extrapolated > 50, "{extrapolated}");
        for (number, rewound) in rewound {
            assert_eq!(rewound, displayed[&number], "seed {seed}, input {number}");
        }
    }
}
