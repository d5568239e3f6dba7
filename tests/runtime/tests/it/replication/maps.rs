//! Maps and sets in entities.

use std::collections::BTreeMap;

use fastrand::Rng;
use sendtable::{EntityChange, KeyChange};

use crate::support::matches::{join, pair, run};
use crate::support::protocols::shop::{Perks, Player, Shop};
use crate::support::{changes, link, ms};

#[test]
fn one_key_of_200_costs_its_entry_and_a_few_bytes() {
    const ENTRY_BYTES: u64 = 6;
    let (mut game, peer) = pair::<Shop>(1, link(10));
    let items = (0..200).map(|key| (300 * key + 1, u32::MAX / u32::from(key + 1))).collect();
    let id = game.server.spawn(Player { items, ..Player::default() }).unwrap();
    let mut cost = |change: &dyn Fn(&mut Player)| {
        run(&mut game, 40);
        let before = game.server.stats(peer).unwrap().sent_state_bytes;
        game.server.update(id, change).unwrap();
        game.tick();
        let cost = game.server.stats(peer).unwrap().sent_state_bytes - before;
        run(&mut game, 3);
        assert_eq!(game.clients[0].get(id), game.server.get(id));
        cost
    };
    let least_frame = cost(&|player| player.online = true);
    for key in [0, 30_000, u16::MAX] {
        let costs = [
            cost(&|player| _ = player.items.insert(key, 0xdead_beef)),
            cost(&|player| _ = player.items.insert(key, 0x5432_1234)),
            cost(&|player| _ = player.items.remove(&key)),
        ];
        println!("a flag's frame: {least_frame} bytes; inserting, changing, removing: {costs:?}");
        assert!(costs.iter().all(|&cost| cost <= least_frame + ENTRY_BYTES + 3), "{costs:?}");
    }
}

#[test]
fn events_name_every_key_that_differs_under_loss() {
    for seed in 0..12 {
        let conditions = link(30).jitter(ms(30)).loss(0.25);
        let ((mut game, _), rng) = (pair::<Shop>(seed, conditions), &mut Rng::with_seed(seed));
        let id = game.server.spawn(Player::default()).unwrap();
        let (mut mirror, mut named) = (BTreeMap::new(), 0);
        for tick in 0..400 {
            let edit = |player: &mut Player| match rng.bool() {
                true => _ = player.items.insert(rng.u16(..12) << 7, rng.u32(..3)),
                false => _ = player.items.remove(&(rng.u16(..12) << 7)),
            };
            if tick < 300 {
                game.server.update(id, edit).unwrap();
            }
            game.tick();
            // Events that wait are merged.
            if tick % 7 > 2 {
                continue;
            }
            let Some(player) = game.clients[0].get(id) else { continue };
            for change in changes::<Player>(&mut game.clients[0]) {
                match change {
                    EntityChange::Spawned { state, .. } => mirror = state.items,
                    EntityChange::Changed { fields, .. } => {
                        for (key, change) in fields.keys(Player::ITEMS_KEYS) {
                            let before = match change {
                                KeyChange::Removed => mirror.remove(&key),
                                _ => mirror.insert(key, player.items[&key]),
                            };
                            assert_eq!(before.is_none(), change == KeyChange::Inserted);
                            assert!(fields.contains(Player::ITEMS));
                            named += 1;
                        }
                    }
                    other => panic!("{other:?}"),
                }
            }
            assert_eq!(mirror, player.items, "seed {seed}, tick {tick}");
        }
        assert!(named > 50 && mirror == game.server.get(id).unwrap().items);
    }
}

#[test]
fn keys_resolve_on_arrival_and_private_ones_stay_with_the_owner() {
    let (mut game, owner) = pair::<Shop>(3, link(20).loss(0.3));
    join(&mut game, link(20).loss(0.3));
    let id = game.server.spawn(Player::default()).unwrap();
    game.server.set_owner(id, owner).unwrap();
    run(&mut game, 60);
    let perk = game.server.intern::<Perks>("swift").unwrap();
    let edit = |player: &mut Player| {
        player.perks.insert(perk);
        player.notes.insert("code".into(), 7);
    };
    game.server.update(id, edit).unwrap();

    let (mut perks, mut notes) = (Vec::new(), Vec::new());
    for _ in 0..60 {
        game.tick();
        for (index, client) in game.clients.iter_mut().enumerate() {
            for change in changes::<Player>(client) {
                let EntityChange::Changed { fields, .. } = change else { continue };
                perks.extend(fields.keys(Player::PERKS_KEYS).map(|it| client.text(it.0)));
                notes.extend(fields.keys(Player::NOTES_KEYS).map(|it| (index, it)));
            }
        }
    }
    assert_eq!(perks, [Some("swift".into()), Some("swift".into())]);
    assert_eq!(notes, [(0, ("code".to_owned(), KeyChange::Inserted))]);
    assert!(game.clients[1].get(id).unwrap().notes.is_empty());
}
