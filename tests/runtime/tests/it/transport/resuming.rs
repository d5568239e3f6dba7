//! Coming back with the token of an earlier session.

use sendtable::__tools::PacketFormat;
use sendtable::{
    Admission, Client, ClientConfig, DisconnectReason, Encryption, PeerId, ResumeToken, SecretKey,
    Server, ServerConfig, ServerEvent,
};

use crate::support::{MS, SECOND, client_events, link, server_events};
use crate::transport::simulated::*;

/// Adds a client at a new address, which resumes.
fn come_back(game: &mut Game, config: ClientConfig, token: &ResumeToken) -> usize {
    let (index, server) =
        (game.add_client(config.clone(), link(25)), game.network.address(game.server_node()));
    game.clients[index] = Client::new(config.insecure_seed(100 + index as u64)).unwrap();
    game.clients[index].resume([server], ResumeToken::from_bytes(&token.to_bytes()).unwrap());
    index
}

fn resumed_by(game: &mut Game, config: ClientConfig, token: &ResumeToken) -> Option<PeerId> {
    come_back(game, config, token);
    let [peer] = let_in(game)[..] else { panic!("nobody has joined") };
    game.server.resumed_peer(peer)
}

#[test]
fn a_token_takes_over_its_session_even_in_a_full_server() {
    for joins_early in [false, true] {
        let mut game = game(ServerConfig::default().max_peers(1));
        let (_, old) = game.join(ClientConfig::default(), link(25));
        let token = game.clients[0].resume_token().unwrap();
        let client = come_back(&mut game, ClientConfig::default().early_join(joins_early), &token);
        game.run_for(MS * 200);
        let events = server_events(&mut game.server);
        let new = game.server.peers()[0];
        assert_eq!(
            events,
            [
                ServerEvent::Disconnected { peer: old, reason: DisconnectReason::Replaced },
                ServerEvent::Connected { peer: new }
            ]
        );
        assert_eq!(game.server.resumed_peer(new), Some(old));
        assert_eq!(game.clients[client].server_key(), game.server.public_key());
        assert_ne!(game.clients[client].resume_token(), Some(token));
        client_events(&mut game.clients[client]);
        assert_talks(&mut game, client, new);
    }
}

#[test]
fn the_game_is_told_whom_a_request_resumes_and_can_give_it_that_seat() {
    let mut game = game(
        ServerConfig::default().admission(Admission::Ask).hold_seats(SECOND * 60).max_peers(1),
    );
    game.add_client(ClientConfig::default(), link(25));
    let old = let_in(&mut game)[0];
    game.clients[0].disconnect("");
    let_in(&mut game);
    let token = game.clients[0].resume_token().unwrap();
    come_back(&mut game, ClientConfig::default(), &token);
    game.run_for(SECOND);
    let [ServerEvent::JoinRequested(request)] = &server_events(&mut game.server)[..] else {
        panic!()
    };
    assert_eq!(request.resumes, Some(old));
    game.server.accept_as(request.id, old).unwrap();
    game.run_for(SECOND);
    assert!(game.clients[1].is_connected());
}

#[test]
fn a_token_works_once_and_a_copy_of_its_hello_does_not_use_it_up() {
    let (mut game, old) = pair(Encryption::On);
    let token = game.clients[0].resume_token().unwrap();
    let withheld = Recording::filtered(&mut game.network, |_, it| {
        if it.bytes[0] == WELCOME {
            sendtable::sim::Verdict::Drop
        } else {
            sendtable::sim::Verdict::Pass
        }
    });
    let deaf = come_back(&mut game, ClientConfig::default().early_join(true), &token);
    assert_eq!(let_in(&mut game), []);
    assert!(
        game.server.is_connected(old)
            && withheld.datagrams().iter().any(|it| it.bytes[0] == WELCOME)
    );
    game.clients[deaf].disconnect("");
    Recording::start(&mut game.network);
    assert_eq!(resumed_by(&mut game, ClientConfig::default(), &token), Some(old));
    assert_eq!(resumed_by(&mut game, ClientConfig::default(), &token), None);
}

#[test]
fn a_token_that_the_server_does_not_take_leaves_an_ordinary_join() {
    let spoilers: [fn(&mut Game, PeerId); 3] = [
        |game, peer| game.server.disconnect(peer, "banned"),
        |game, _| game.server = Server::new(ServerConfig::default().insecure_seed(9)).unwrap(),
        |game, _| {
            game.clients[0].disconnect("");
            let_in(game);
            game.exchange(SECOND * 300);
        },
    ];
    for spoil in spoilers {
        let (mut game, old) = pair(Encryption::On);
        let token = game.clients[0].resume_token().unwrap();
        spoil(&mut game, old);
        let_in(&mut game);
        assert_eq!(resumed_by(&mut game, ClientConfig::default(), &token), None);
    }

    let (game, _) = pair(Encryption::On);
    let token = game.clients[0].resume_token().unwrap();
    let mut released =
        Game::new(1, ServerConfig::default().newest_packet_format(PacketFormat::V1)).unwrap();
    assert_eq!(resumed_by(&mut released, ClientConfig::default(), &token), None);
    assert_eq!(released.clients[0].resume_token(), None);
    assert_eq!(pair(Encryption::Off).0.clients[0].resume_token(), None);
}

#[test]
fn a_token_does_not_stand_in_for_a_pin() {
    let (mut game, _) = pair(Encryption::On);
    let (token, other) =
        (game.clients[0].resume_token().unwrap(), SecretKey::from_bytes([3; 32]).public_key());
    let client = come_back(&mut game, ClientConfig::default().server_key(other), &token);
    assert_eq!(let_in(&mut game), []);
    let wrong = DisconnectReason::WrongServerKey(game.server.public_key().unwrap());
    assert_eq!(
        client_events(&mut game.clients[client]),
        [sendtable::ClientEvent::Disconnected(wrong)]
    );
    assert_eq!(ResumeToken::from_bytes(&token.to_bytes()[1..]), None);
    assert!(!format!("{token:?}").contains("ticket"));
    // A game may have saved one: its format, the server's key and the ticket.
    let key = game.server.public_key().unwrap().to_bytes();
    let saved = [&[1][..], &key, &[7; 32]].concat();
    assert_eq!(ResumeToken::from_bytes(&saved).unwrap().to_bytes(), saved);
    assert_eq!(token.to_bytes()[..33], saved[..33]);
}

#[test]
fn an_attempt_that_breaks_off_leaves_the_token_working() {
    for (admission, joins_early) in
        [(Admission::Open, false), (Admission::Open, true), (Admission::Ask, true)]
    {
        let mut game = game(ServerConfig::default().admission(admission));
        game.add_client(ClientConfig::default(), link(25));
        let old = let_in(&mut game)[0];
        game.clients[0].disconnect("");
        let_in(&mut game);
        let token = game.clients[0].resume_token().unwrap();
        let client = come_back(&mut game, ClientConfig::default().early_join(joins_early), &token);
        // An open server gets only the hello, and one that asks gets the join too.
        game.run_for(if admission == Admission::Open { MS * 40 } else { MS * 200 });
        Recording::filtered(&mut game.network, |_, _| sendtable::sim::Verdict::Drop);
        game.run_for(SECOND * 40);
        server_events(&mut game.server);
        Recording::start(&mut game.network);
        let kept = game.clients[client].resume_token().unwrap();
        assert_eq!(resumed_by(&mut game, ClientConfig::default(), &kept), Some(old));
    }
}

#[test]
fn a_peer_that_has_left_loses_its_token_to_a_ban_or_to_the_taker_of_its_seat() {
    for is_banned in [true, false] {
        let config = ServerConfig::default().admission(Admission::Ask).hold_seats(SECOND * 60);
        let mut game = game(config);
        game.add_client(ClientConfig::default(), link(25));
        let old = let_in(&mut game)[0];
        game.clients[0].disconnect("");
        let_in(&mut game);
        if is_banned {
            game.server.disconnect(old, "banned");
        } else {
            game.add_client(ClientConfig::default(), link(25));
            game.run_for(SECOND);
            let [ServerEvent::JoinRequested(request)] = &server_events(&mut game.server)[..] else {
                panic!()
            };
            game.server.accept_as(request.id, old).unwrap();
            let_in(&mut game);
        }
        let token = game.clients[0].resume_token().unwrap();
        assert_eq!(resumed_by(&mut game, ClientConfig::default(), &token), None);
    }
}
