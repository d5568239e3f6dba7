//! What a peer costs in a large world, and that threads change nothing that it is sent.

use std::collections::BTreeMap;

use fastrand::Rng;
use sendtable::{ClientConfig, Endpoint, Id, MAX_DATAGRAM_BYTES, ServerConfig, ServerEvent};

use super::*;
use crate::support::protocols::galaxy::{Galaxy, Star};

fn scatter(game: &mut Match<Galaxy>, count: usize, side: f32) -> Vec<Id<Star>> {
    let mut random = Rng::with_seed(1);
    let star = |_| game.server.spawn(Star { position: [(); 2].map(|()| random.f32() * side) });
    (0..count).map(star).collect::<Result<_, _>>().unwrap()
}

#[test]
fn a_peer_costs_64_kb_and_200_bytes_for_each_entity_that_it_sees() {
    let server_bytes = |peers: u8| {
        let mut game = empty_match::<Galaxy>(1);
        let ids = scatter(&mut game, 100_000, 8000.0);
        for at in 0..peers {
            let (_, peer) = game.join(client_config(), link(30));
            game.server.create_view(peer, [500.0 + 700.0 * f32::from(at), 4000.0], 250.0).unwrap();
        }
        for _ in 0..90 {
            server_events(&mut game.server);
            for &id in ids.iter().step_by(33) {
                game.server.update(id, |star| star.position[0] += 0.25).unwrap();
            }
            game.tick();
        }
        assert!(game.clients.iter().all(Client::is_synced));
        let seen: usize = game.clients.iter().map(|client| client.ids::<Star>().len()).sum();
        (-allocation_counter::measure(|| drop(game.server)).bytes_current, seen as i64)
    };
    let (few, many) = (server_bytes(1), server_bytes(9));
    let (bytes, seen) = ((many.0 - few.0) / 8, (many.1 - few.1) / 8);
    println!("{bytes} bytes for a peer that sees {seen}");
    assert!(seen > 250 && bytes <= 64_000 + 200 * seen, "{bytes} bytes for {seen}");
}

#[test]
fn each_peer_is_sent_the_same_bytes_with_any_number_of_threads() {
    let sent = |threads| {
        let mut game = Match::<Galaxy>::new(1, ServerConfig::default().threads(threads)).unwrap();
        let ids = scatter(&mut game, 1500, 400.0);
        (0..20).for_each(|at| _ = game.add_client(ClientConfig::default(), link(5 + 3 * at)));
        let (mut sent, mut random) = (BTreeMap::<_, Vec<Vec<u8>>>::new(), Rng::with_seed(2));
        let from = game.network.address(game.server_node());
        for _ in 0..100 {
            for event in server_events(&mut game.server) {
                if let ServerEvent::Connected { peer } = event {
                    game.server.create_view(peer, ids[5 * random.usize(..300)], 90.0).unwrap();
                }
            }
            for &id in ids.iter().step_by(5) {
                game.server
                    .update(id, |star| {
                        star.position[0] = (star.position[0] + 6.0 * random.f32() - 3.0).abs()
                    })
                    .unwrap();
            }
            let (now, mut buffer) = (game.now(), [0; MAX_DATAGRAM_BYTES]);
            game.server.end_tick(now);
            while let Some(transmit) = game.server.poll_transmit(now, &mut buffer) {
                let is_to = |&at: &usize| game.network.address(game.client_node(at)) == transmit.to;
                let client = (0..20).find(is_to).unwrap();
                let earlier = sent.entry(client).or_default();
                earlier.push(buffer[..transmit.len].to_vec());
                if earlier.len() % 13 != 0 {
                    game.clients[client].handle_datagram(now, from, &mut buffer[..transmit.len]);
                }
            }
            game.exchange(game.tick_length);
        }
        assert!(game.clients.iter().all(|client| client.ids::<Star>().len() > 20));
        sent
    };
    let alone = sent(1);
    assert!(alone == sent(2) && alone == sent(5));
}
