//! `latest` and `sequenced` messages with a `key`.

use std::collections::BTreeMap;

use fastrand::Rng;
use sendtable::SendError;

use crate::support::matches::{pair, run};
use crate::support::protocols::shop::*;
use crate::support::{link, messages, ms};

#[test]
fn a_message_replaces_only_one_with_its_key() {
    let (mut game, peer) = pair::<Shop>(1, link(20));
    for (serial, ship) in [(1, 5), (300, 6), (70_000, 5)] {
        game.server.send(peer, &Course { serial, ship }).unwrap();
    }
    run(&mut game, 10);
    let expected = [Course { serial: 70_000, ship: 5 }, Course { serial: 300, ship: 6 }];
    assert_eq!(messages(&mut game.clients[0]), expected.map(FromServer::from));
}

#[test]
fn a_key_is_refused_while_too_many_others_are_unacknowledged() {
    let (mut game, peer) = pair::<Shop>(2, link(20));
    (0..8).for_each(|ship| game.server.send(peer, &Course { serial: 0, ship }).unwrap());
    let ninth = Course { serial: 1, ship: 8 };
    assert!(matches!(game.server.send(peer, &ninth), Err(SendError::Full { .. })));
    game.server.send(peer, &Course { serial: 1, ship: 7 }).unwrap();
    run(&mut game, 20);
    game.server.send(peer, &ninth).unwrap();
    run(&mut game, 10);
    assert_eq!(messages(&mut game.clients[0]).len(), 9);
}

#[test]
fn no_key_goes_back_and_each_latest_one_ends_on_its_last_value() {
    // With 40 ships, each side forgets keys all the time.
    for (seed, ships) in (0..24).zip([6, 40].into_iter().cycle()) {
        let conditions = link(40).reordering(0.3, ms(60)).loss(0.3);
        let ((mut game, peer), rng) = (pair::<Shop>(seed, conditions), &mut Rng::with_seed(seed));
        let [mut sent, mut courses, mut aims] = [(); 3].map(|()| BTreeMap::new());
        let (mut newest_aim, mut overtaken) = (0, 0);
        for serial in 1..600 {
            if serial < 300 {
                let ship = rng.u16(..ships);
                game.server.send(peer, &Aim { serial, ship }).unwrap();
                match game.server.send(peer, &Course { serial, ship }) {
                    Ok(()) => _ = sent.insert(ship, serial),
                    Err(error) => assert!(ships > 8, "{error}"),
                }
            }
            game.tick();
            for message in messages(&mut game.clients[0]) {
                let (seen, ship, serial) = match message {
                    FromServer::Course(Course { ship, serial }) => (&mut courses, ship, serial),
                    FromServer::Aim(Aim { ship, serial }) => {
                        overtaken += u32::from(serial < newest_aim);
                        newest_aim = newest_aim.max(serial);
                        (&mut aims, ship, serial)
                    }
                    other => panic!("{other:?}"),
                };
                assert!(seen.insert(ship, serial) < Some(serial), "seed {seed}");
            }
        }
        assert_eq!(courses, sent, "seed {seed}");
        assert!(overtaken > 0, "a message outlives a newer one of another key");
    }
}
