//! A server that has forgotten its clients.

use sendtable::sim::Datagram;
use sendtable::{
    ClientConfig, ClientEvent, DisconnectReason, Endpoint, MAX_DATAGRAM_BYTES, SecretKey, Server,
    ServerConfig,
};

use crate::support::protocols::probe::Probe;
use crate::support::{MS, SECOND, client_events, link};
use crate::transport::simulated::*;

fn keyed(key: u8) -> ServerConfig {
    ServerConfig::default().key(SecretKey::from_bytes([key; 32])).short_headers(true)
}

#[test]
fn a_silent_client_learns_of_a_restart_within_a_second() {
    for (phase_ms, delay_ms) in (0..1000).step_by(70).zip([5, 25, 75].into_iter().cycle()) {
        let mut game = game(keyed(1));
        game.join(ClientConfig::default(), link(delay_ms));
        game.run_for(SECOND * 2 + MS * phase_ms);
        game.server = Server::new(keyed(1).insecure_seed(9)).unwrap();
        game.run_for(SECOND - MS * 20);
        let forgotten = [ClientEvent::Disconnected(DisconnectReason::Forgotten)];
        assert_eq!(client_events(&mut game.clients[0]), forgotten, "{phase_ms} ms, {delay_ms} ms");
    }
}

#[test]
fn a_server_with_another_key_proves_nothing() {
    let mut game = game(keyed(1));
    game.join(ClientConfig::default(), link(25));
    game.server = Server::new(keyed(2)).unwrap();
    game.run_for(SECOND * 22);
    assert_eq!(
        client_events(&mut game.clients[0]),
        [ClientEvent::Disconnected(DisconnectReason::TimedOut)]
    );
    assert!(game.clients[0].endpoint_stats().forged > 0);
}

#[test]
fn neither_the_server_itself_nor_its_twin_can_be_made_to_end_a_living_session() {
    let (mut game, mut twin) = (game(keyed(1)), Server::<Probe>::new(keyed(1)).unwrap());
    let (_, peer) = game.join(ClientConfig::default(), link(25));
    let (recording, server) =
        (Recording::start(&mut game.network), game.network.address(game.server_node()));
    let (mut copied, mut buffer, mut resets) = (0, [0; MAX_DATAGRAM_BYTES], 0);
    for _ in 0..300 {
        game.tick();
        let datagrams = recording.datagrams().split_off(copied);
        copied += datagrams.len();
        for Datagram { from, mut bytes, to } in datagrams {
            assert_ne!(bytes[0], 0x87, "the server has given its token away");
            if to == server {
                twin.handle_datagram(game.now(), from, &mut bytes);
            }
        }
        while let Some(reply) = twin.poll_transmit(game.now(), &mut buffer) {
            resets += usize::from(buffer[0] == 0x87);
            game.network.inject(&Datagram {
                from: server,
                to: reply.to,
                bytes: buffer[..reply.len].to_vec(),
            });
        }
    }
    assert!(resets > 5);
    assert_talks(&mut game, 0, peer);
}
