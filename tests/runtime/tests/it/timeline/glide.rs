//! Entities whose glide changes while they are on screen.

use std::collections::HashMap;
use std::io::Cursor;

use sendtable::{EntityChange, Playback};

use super::*;

#[test]
fn no_run_of_changes_takes_an_entity_back_or_its_rewind_off_what_was_displayed() {
    for (seed, timeline) in (0..8).zip([Timeline::Arrival, Timeline::Display].into_iter().cycle()) {
        let config = ClientConfig::default().timeline(timeline);
        let link = link(40).jitter(ms(10)).loss(0.3).reordering(0.1, ms(30));
        let mut rig = Rig::with(seed, ServerConfig::default().history_ticks(128), config, link, 90);
        let (id, mut random) =
            (rig.server().spawn(mover(0.0)).unwrap(), fastrand::Rng::with_seed(seed));
        rig.watch(id, SECOND);
        let recorders = [rig.server().record(Vec::new()), rig.client().record(Vec::new())];
        let (mut displayed, mut rewound, mut shown) = (HashMap::new(), HashMap::new(), Vec::new());
        rig.run(
            20 * SECOND,
            |server, peer| {
                while let Some(next) = server.poll_input::<Push>(peer) {
                    rewound.insert(next.number, server.rewind(peer, id));
                }
                server.update(id, |it| it.x += 1.0).unwrap();
                if random.u32(..20) == 0 {
                    server.set_glide(id, 16 * random.u32(..4)).unwrap();
                }
            },
            |client, frame| {
                client_events(client);
                shown.push(client.interpolated(id).unwrap().x);
                for _ in 0..frame.ticks_due {
                    let number = client.send_input(&Push { mark: 0 }).unwrap();
                    displayed.insert(number, client.interpolated(id));
                }
            },
        );
        assert!(shown.is_sorted() && rewound.len() > 1100, "seed {seed}");
        for (number, rewound) in rewound {
            assert_eq!(rewound, displayed[&number], "seed {seed}, input {number}");
        }

        for recorder in recorders {
            let demo = Cursor::new(recorder.finish().unwrap());
            let (mut playback, mut shown) = (Playback::<Stage, _>::open(demo).unwrap(), Vec::new());
            while !playback.is_finished() {
                playback.advance(ms(11)).unwrap();
                shown.push(playback.client().interpolated(id).unwrap().x);
            }
            assert!(shown.is_sorted() && shown.len() > 1700, "seed {seed}");
        }
    }
}

#[test]
fn events_keep_up_with_an_entity_that_stops_gliding() {
    let mut rig = Rig::new(on_display(), link(40));
    let (id, peer) = (rig.server().spawn(mover(0.0)).unwrap(), rig.peer);
    rig.server().set_glide(id, 60).unwrap();
    rig.watch(id, 2 * SECOND);
    rig.server().set_glide(id, 0).unwrap();
    rig.server().set_owner(id, peer).unwrap();
    let (tick, mut is_owned) = (rig.server().tick().0 as f64, false);
    rig.run(
        2 * SECOND,
        |server, _| server.update(id, |it| it.x += 1.0).unwrap(),
        |client, frame| {
            let changes = crate::support::changes::<Mover>(client);
            is_owned |= changes.iter().any(|it| matches!(it, EntityChange::OwnershipGained { .. }));
            assert_eq!(is_owned, frame.display_time >= tick);
        },
    );
    assert!(is_owned);
}
