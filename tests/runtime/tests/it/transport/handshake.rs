//! Getting connected, and being told why not.

use sendtable::sim::{Conditions, Network, Verdict};
use sendtable::{
    Address, Client, ClientConfig, ClientEvent, ClientState, ConfigError, DisconnectReason,
    Encryption, Endpoint, MAX_CREDENTIAL_BYTES, Protocol, Refusal, SecretKey, Server, ServerConfig,
    ServerEvent,
};

use crate::support::protocols::ping::Ping;
use crate::support::protocols::probe::{Ordered, Probe};
use crate::support::{MS, SECOND, client_events, link, server_events};
use crate::transport::simulated::*;

/// Hello, challenge, hello, welcome, join, accept, and the first data each way.
const OPENING_PACKETS: usize = 8;

#[derive(Clone, Copy, Debug, PartialEq)]
enum Opening {
    Challenged,
    Usual,
    Pinned,
}

#[derive(Clone, Copy, Debug)]
enum Fault {
    Dropped,
    Doubled,
    Delayed,
}

#[test]
fn each_opening_packet_may_be_dropped_doubled_or_delayed_behind_data() {
    for encryption in BOTH_MODES {
        for fault in [Fault::Dropped, Fault::Doubled, Fault::Delayed] {
            for opening in [Opening::Challenged, Opening::Usual, Opening::Pinned] {
                (0..OPENING_PACKETS)
                    .for_each(|victim| open_with(encryption, opening, fault, victim));
            }
        }
    }
}

fn open_with(encryption: Encryption, opening: Opening, fault: Fault, victim: usize) {
    let context = format!("{encryption:?}, {opening:?}, packet {victim} {fault:?}");
    let mut game = game(
        ServerConfig::default()
            .encryption(encryption)
            .always_challenge(opening == Opening::Challenged),
    );
    let recording = Recording::filtered(&mut game.network, move |index, _| match fault {
        _ if index != victim => Verdict::Pass,
        Fault::Doubled => Verdict::Double,
        Fault::Dropped | Fault::Delayed => Verdict::Drop,
    });
    let pin = game.server.public_key().filter(|_| opening == Opening::Pinned);
    game.add_client(
        pin.into_iter()
            .fold(ClientConfig::default().encryption(encryption), ClientConfig::server_key),
        link(25),
    );
    game.clients[0].send(&Ordered { number: 1 }).unwrap();

    let mut events = Vec::new();
    for tick in 0..180 {
        if tick == 90 && matches!(fault, Fault::Delayed) {
            game.network.inject(&recording.datagrams()[victim]);
        }
        game.tick();
        while let Some(event) = game.server.poll_event() {
            if let ServerEvent::Connected { peer } = event {
                game.server.send(peer, &Ordered { number: 2 }).unwrap();
            }
            events.push(event);
        }
    }
    let peer = game.server.peers()[0];
    assert_eq!(events, [ServerEvent::Connected { peer }, from_peer(peer, 1)], "{context}");
    let heard = client_events(&mut game.clients[0]);
    assert_eq!(heard, [ClientEvent::Connected, from_server(2)], "{context}");
    assert_eq!(game.server.endpoint_stats().handshakes, 1, "{context}");
    assert_eq!(game.server.pending_count(), 0, "{context}");
}

#[test]
fn data_that_overtakes_the_acceptance_stands_in_for_it() {
    let mut game = game(ServerConfig::default());
    let server = game.network.address(game.server_node());
    game.network.set_tap(move |datagram| {
        let is_verdict = datagram.from == server && datagram.bytes[0] == CONTROL;
        if is_verdict { Verdict::Drop } else { Verdict::Pass }
    });
    let (client, peer) = game.join(ClientConfig::default(), link(25));
    assert_talks(&mut game, client, peer);
}

#[test]
fn a_bad_link_still_gives_one_connection() {
    let bad = link(25).loss(0.3).duplication(0.3).reordering(0.3, MS * 400);
    for seed in 0..40 {
        let mut game = Game::new(seed, ServerConfig::default()).unwrap();
        let (client, peer) = game.join(ClientConfig::default().credential([7; 1000]), bad);
        game.heal();
        assert_talks(&mut game, client, peer);
    }
}

#[test]
fn a_client_that_restarts_on_the_same_port_gets_a_fresh_session_even_in_a_full_server() {
    for encryption in BOTH_MODES {
        let mut game = game(ServerConfig::default().max_peers(1).encryption(encryption));
        let config = ClientConfig::default().encryption(encryption);
        let recording = Recording::start(&mut game.network);
        let (_, old) = game.join(config.clone(), link(25));
        assert_talks(&mut game, 0, old);
        let old_packets = recording.datagrams();

        game.clients[0] = Client::new(config.insecure_seed(99)).unwrap();
        let server = game.network.address(game.server_node());
        game.clients[0].connect(server);
        game.run_for(MS * 250);
        assert_eq!(client_events(&mut game.clients[0]), [ClientEvent::Connected]);
        let events = server_events(&mut game.server);
        let new = game.server.peers()[0];
        let left = ServerEvent::Disconnected { peer: old, reason: DisconnectReason::Replaced };
        assert_eq!(events, [left, ServerEvent::Connected { peer: new }]);

        for packet in &old_packets {
            game.network.inject(packet);
            game.tick();
        }
        assert_talks(&mut game, 0, new);
    }
}

/// Why a client of `P` does not get into `game`, when the first refusal is lost.
fn refusal<P: Protocol>(game: &mut Game, config: ClientConfig) -> DisconnectReason {
    let mut has_lost_one = false;
    let recording = Recording::filtered(&mut game.network, move |_, datagram| {
        let is_first = datagram.bytes[0] == REFUSAL && !std::mem::replace(&mut has_lost_one, true);
        if is_first { Verdict::Drop } else { Verdict::Pass }
    });
    let handshakes = game.server.endpoint_stats().handshakes;
    let (host, node) = (game.server_node(), game.network.add(link(25)));
    let mut client = Client::<P>::new(config.insecure_seed(5)).unwrap();
    client.connect(game.network.address(host));
    for _ in 0..30 {
        game.network.step(MS * 10, &mut [(host, &mut game.server), (node, &mut client)]);
    }
    let refusals = recording.datagrams().into_iter().filter(|d| d.bytes[0] == REFUSAL);
    assert_eq!(refusals.map(|d| d.bytes.len()).collect::<Vec<_>>(), [29, 29]);
    assert_eq!(game.server.endpoint_stats().handshakes, handshakes, "a refusal keeps no state");
    assert_eq!(client.state(), ClientState::Disconnected);
    match client.poll_event() {
        Some(ClientEvent::Disconnected(reason)) => reason,
        _ => panic!("no prompt refusal"),
    }
}

#[test]
fn refusals_are_prompt_and_say_which() {
    use DisconnectReason::Refused;
    let (config, off) = (ClientConfig::default, Encryption::Off);
    let full = &mut game(ServerConfig::default().max_peers(1));
    full.join(config(), link(25));
    assert_eq!(refusal::<Probe>(full, config()), Refused(Refusal::Full));
    assert_eq!(refusal::<Ping>(full, config()), Refused(Refusal::OtherProtocol));
    assert_eq!(
        refusal::<crate::support::protocols::probe_next::Probe>(full, config()),
        Refused(Refusal::NoCommonVersion { oldest: 1, newest: 1 })
    );
    let reason = refusal::<Probe>(full, config().encryption(off));
    assert_eq!(reason, Refused(Refusal::EncryptionRequired));
    let plain = &mut game(ServerConfig::default().encryption(off));
    assert_eq!(refusal::<Probe>(plain, config()), Refused(Refusal::EncryptionUnavailable));
}

#[test]
fn a_hello_of_a_later_format_is_refused_whatever_follows_its_nonce() {
    let mut game = game(ServerConfig::default());
    game.network.set_tap(|datagram| {
        if datagram.bytes[0] == HELLO {
            datagram.bytes[4] = 9;
            datagram.bytes[22..].fill(0xAB);
        }
        Verdict::Pass
    });
    game.add_client(ClientConfig::default(), link(25));
    game.run_for(MS * 100);
    let reason = DisconnectReason::Refused(Refusal::OtherFormat { oldest: 1, newest: 1 });
    assert_eq!(client_events(&mut game.clients[0]), [ClientEvent::Disconnected(reason)]);
}

#[test]
fn the_last_place_goes_to_one_of_two_and_the_other_hears_so() {
    let mut game = game(ServerConfig::default().max_peers(1));
    game.add_client(ClientConfig::default(), link(25));
    game.add_client(ClientConfig::default(), link(25));
    game.run_for(SECOND);
    let full = ClientEvent::Disconnected(DisconnectReason::Refused(Refusal::Full));
    assert_eq!(client_events(&mut game.clients[0]), [ClientEvent::Connected]);
    assert_eq!(client_events(&mut game.clients[1]), [full]);
}

#[test]
fn silence_ends_in_no_answer_but_a_stall_of_the_client_does_not() {
    let mut game = game(ServerConfig::default());
    game.add_client(ClientConfig::default(), link(25).loss(1.0));
    game.run_for(SECOND * 9);
    assert_eq!(game.clients[0].state(), ClientState::Connecting);
    game.run_for(SECOND * 2);
    let gave_up = ClientEvent::Disconnected(DisconnectReason::NoAnswer);
    assert_eq!(client_events(&mut game.clients[0]), [gave_up]);

    for ticks_before_stall in 0..12 {
        let client = game.add_client(ClientConfig::default(), link(25));
        (0..ticks_before_stall).for_each(|_| game.tick());
        game.network.advance(SECOND * 15);
        game.run_for(SECOND);
        assert_eq!(client_events(&mut game.clients[client]), [ClientEvent::Connected]);
    }
}

#[test]
fn a_server_that_restarts_in_mid_handshake_is_greeted_again() {
    let mut game = game(ServerConfig::default());
    let recording = Recording::start(&mut game.network);
    game.add_client(ClientConfig::default(), link(25));
    while !recording.datagrams().iter().any(|datagram| datagram.bytes[0] == WELCOME) {
        game.tick();
    }
    game.server = Server::new(ServerConfig::default().insecure_seed(3)).unwrap();
    game.run_for(SECOND);
    assert_eq!(client_events(&mut game.clients[0]), [ClientEvent::Connected]);
}

#[test]
fn the_next_address_is_tried_when_the_first_is_silent_and_deadlines_alone_drive_it() {
    let mut network = Network::new(1);
    let (host, home) = (network.add(Conditions::default()), network.add(link(25)));
    let mut server = Server::<Probe>::new(ServerConfig::default()).unwrap();
    let mut client = Client::<Probe>::new(ClientConfig::default()).unwrap();
    client.connect_any([Address::custom_datagram(0, 1), network.address(host)]);
    for _ in 0..60 {
        network.step(std::time::Duration::ZERO, &mut [(host, &mut server), (home, &mut client)]);
        if client.is_connected() {
            break;
        }
        let deadlines = [server.next_deadline(), client.next_deadline(), network.next_deadline()];
        network.advance(deadlines.into_iter().flatten().min().unwrap() - network.now());
    }
    assert_eq!(client.server_address(), Some(network.address(host)));
    assert_eq!(network.now().as_nanos(), 1_100_000_000, "the fallback delay and two round trips");
}

#[test]
fn configs_that_cannot_work_fail_at_construction() {
    let (key, off) = (SecretKey::from_bytes([1; 32]), Encryption::Off);
    let (server, client) = (ServerConfig::default, ClientConfig::default);
    let server_error = |config| Server::<Probe>::new(config).unwrap_err();
    let client_error = |config| Client::<Probe>::new(config).unwrap_err();
    for (error, setter) in [
        (server_error(server().max_peers(0)), "max_peers"),
        (server_error(server().max_peers(usize::MAX)), "max_peers"),
        (server_error(server().max_pending(0)), "max_pending"),
        (server_error(server().key(key.clone()).encryption(off)), "key"),
        (client_error(client().server_key(key.public_key()).encryption(off)), "server_key"),
        (client_error(client().credential([0; MAX_CREDENTIAL_BYTES + 1])), "credential"),
        (client_error(client().connect_timeout(std::time::Duration::ZERO)), "connect_timeout"),
    ] {
        assert!(matches!(error, ConfigError::Invalid(text) if text.contains(setter)), "{error}");
    }
}

#[test]
fn servers_and_clients_fit_an_ecs_resource() {
    fn is_resource<T: Send + Sync + 'static>(_: &T) -> bool {
        true
    }
    let (game, _) = pair(Encryption::On);
    assert!(is_resource(&game.server) && is_resource(&game.clients[0]));
}
