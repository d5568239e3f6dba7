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

#[test]
fn the_token_of_a_handshake_is_given_to_no_address() {
    let mut game = game(keyed(1).admission(sendtable::Admission::Ask));
    let recording = Recording::start(&mut game.network);
    game.add_client(ClientConfig::default(), link(25));
    game.run_for(MS * 200);
    let welcome = recording.datagrams().into_iter().find(|it| it.bytes[0] == WELCOME).unwrap();
    let hello = &recording.datagrams()[0].bytes;
    let id = sendtable::ConnectionId::of_datagram(&welcome.bytes).or_else(|| {
        recording.datagrams().iter().find_map(|it| sendtable::ConnectionId::of_datagram(&it.bytes))
    });
    let id = u64::from(id.unwrap()) as u32;
    for (id, is_answered) in [(id, false), (!id, true)] {
        let mut inquiry = [&[0x86][..], &id.to_le_bytes(), &hello[..16]].concat();
        let (stranger, now) = (sendtable::Address::custom_datagram(0, 7), game.now());
        game.server.handle_datagram(now, stranger, &mut inquiry);
        let mut buffer = [0; MAX_DATAGRAM_BYTES];
        let mut replies = std::iter::from_fn(|| game.server.poll_transmit(now, &mut buffer));
        assert_eq!(replies.any(|reply| reply.to == stranger), is_answered);
    }
}
