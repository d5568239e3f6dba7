//! More change than a link has room for.

use sendtable::Id;
use sendtable::sim::Match;

use crate::replication::player;
use crate::support::matches::*;
use crate::support::protocols::game::{Chest, Game, Item, Marker};
use crate::support::{client_events, link, ms};

fn scramble(game: &mut Match<Game>, ids: &[Id<Marker>], random: &mut fastrand::Rng) {
    ids.iter().for_each(|&id| game.server.set(id, Marker { value: random.u32(..) }).unwrap());
}

#[test]
fn twenty_thousand_changing_entities_stream_in_within_the_budget() {
    const BYTES_PER_SECOND: u64 = 128_000;
    let mut random = fastrand::Rng::with_seed(1);
    let (mut game, _) = pair::<Game>(1, link(20));
    let ids: Vec<_> =
        (0..20_000).map(|value| game.server.spawn(Marker { value }).unwrap()).collect();
    let probe = game.server.spawn(Marker { value: 0 }).unwrap();
    run_until(&mut game, 600, |game| game.clients[0].contains(probe));
    run(&mut game, 120);

    let slow = link(40).loss(0.05).bottleneck(8 * BYTES_PER_SECOND, ms(200));
    let (index, peer) = game.join(client_config(), slow);
    let mut shares = ids.chunks(2000).cycle();
    let ticks = run_until(&mut game, 60 * 20, |game| {
        let tick = game.server.tick().0 as u32;
        scramble(game, shares.next().unwrap(), &mut random);
        game.server.set(probe, Marker { value: tick }).unwrap();
        let seen = game.clients[0].get(probe).unwrap().value;
        assert!(seen == 0 || tick - seen <= 4, "the first client is {} ticks behind", tick - seen);
        client_events(&mut game.clients[index]);
        game.server.is_synced(peer)
    });
    assert_eq!(game.clients[index].ids::<Marker>().len(), 20_001);
    let sent = game.network.downlink_stats(game.client_node(index)).sent_wire_bytes();
    println!("synced after {ticks} ticks and {sent} bytes");
    assert!(
        sent * 60 <= BYTES_PER_SECOND * u64::from(ticks) * 11 / 10,
        "{sent} bytes in {ticks} ticks"
    );

    run_until(&mut game, 60 * 10, |game| {
        game.server.state_stats(peer).unwrap().waiting_entities == 0
    });
    run(&mut game, 120);
    assert_eq!(game.clients[index].entities::<Marker>(), game.server.entities::<Marker>());
}

#[test]
fn a_crowded_link_is_shared_by_priority_and_nothing_starves() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut game, peer) = pair::<Game>(1, link(20));
    game.server.set_rate_cap(peer, Some(20_000));
    let ids: Vec<_> = (0..1600).map(|value| game.server.spawn(Marker { value }).unwrap()).collect();
    let [low, plain, high, near] = [ids[0], ids[800], ids[1598], ids[1599]];
    game.server.set_priority(low, 0.1).unwrap();
    game.server.set_priority(high, 4.0).unwrap();
    game.server.set_priority_for(near, peer, 4.0).unwrap();
    let mut updates = std::collections::BTreeMap::<_, u32>::new();
    for _ in 0..900 {
        scramble(&mut game, &ids, &mut random);
        game.tick();
        for event in client_events(&mut game.clients[0]) {
            let sendtable::ClientEvent::Entity(event) = event else { continue };
            *updates.entry(event.id()).or_default() += 1;
        }
    }
    let [low, plain, high, near] = [low, plain, high, near].map(|id| updates[&id.untyped()]);
    assert!(
        low >= 3 && plain > 4 * low && high > 3 * plain && near > 3 * plain,
        "{low} {plain} {high} {near}"
    );
    assert!(ids[1..].iter().all(|id| updates[&id.untyped()] >= plain * 3 / 4));
    let sent = game.server.stats(peer).unwrap().sent.bytes;
    assert!((20_000 * 12..20_000 * 16).contains(&sent), "{sent} bytes in 15 s");
}

#[test]
fn a_lower_snapshot_rate_sends_less_and_still_moves_smoothly() {
    let (mut game, fast) = pair::<Game>(1, link(20));
    let slow = join(&mut game, link(20));
    game.server.set_snapshot_interval(slow, 4);
    let id = game.server.spawn(player()).unwrap();
    for tick in 0..600 {
        let x = game.server.tick().0 as f32;
        game.server.update(id, |player| player.position[0] = x).unwrap();
        game.tick();
        let frame = game.clients[1].begin_frame(game.network.now());
        if tick > 200 {
            assert_eq!(
                f64::from(game.clients[1].interpolated(id).unwrap().position[0]),
                frame.display_time
            );
        }
    }
    let [fast, slow] = [fast, slow].map(|peer| game.server.stats(peer).unwrap().sent.count);
    assert!(slow * 3 < fast, "{slow} packets against {fast}");
}

#[test]
fn entities_larger_than_a_packet_take_turns() {
    let mut random = fastrand::Rng::with_seed(1);
    let (mut game, _) = pair::<Game>(1, link(20));
    let chest = Chest { slots: [const { Item { kind: 0, count: 0 } }; 200], label: vec![0; 2000] };
    let ids: Vec<_> = (0..150).map(|_| game.server.spawn(chest.clone()).unwrap()).collect();
    for _ in 0..120 {
        for &id in &ids {
            game.server.update(id, |chest| random.fill(&mut chest.label)).unwrap();
        }
        game.tick();
        client_events(&mut game.clients[0]);
    }
    for id in ids {
        let (_, tick) = game.clients[0].get_with_tick(id).expect("an entity never arrived");
        assert!(game.server.tick().0 - tick.0 < 60, "{id:?} is still as of {tick:?}");
    }
}

#[test]
fn a_shorter_snapshot_interval_takes_effect_at_once() {
    let (mut game, peer) = pair::<Game>(1, link(20));
    game.server.set_snapshot_interval(peer, u32::MAX);
    run(&mut game, 10);
    let id = game.server.spawn(Marker { value: 1 }).unwrap();
    game.server.set_snapshot_interval(peer, 2);
    run_until(&mut game, 10, |game| game.clients[0].contains(id));
}
