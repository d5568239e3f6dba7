//! How soon a client is in, and its first message with it.

use sendtable::sim::Verdict;
use sendtable::{
    Admission, ClientConfig, ClientEvent, DisconnectReason, Refusal, ServerConfig, ServerEvent,
};

use crate::support::protocols::probe::Ordered;
use crate::support::{MS, SECOND, client_events, link, server_events};
use crate::transport::simulated::*;

/// In round trips: when the client is connected, and when the game has its first message.
fn times(config: ServerConfig, client: fn(&Game) -> ClientConfig, sends_early: bool) -> (f64, f64) {
    let mut game = game(config);
    game.add_client(client(&game).credential("ticket"), link(50));
    if sends_early {
        game.clients[0].send(&Ordered { number: 1 }).unwrap();
    }
    let (mut connected, mut heard) = (None, Vec::new());
    for millis in 1..1000 {
        game.exchange(MS);
        if client_events(&mut game.clients[0]).contains(&ClientEvent::Connected) {
            connected = Some(f64::from(millis) / 100.0);
            if !sends_early {
                game.clients[0].send(&Ordered { number: 1 }).unwrap();
            }
        }
        while let Some(event) = game.server.poll_event() {
            match event {
                ServerEvent::JoinRequested(request) => _ = game.server.accept(request.id).unwrap(),
                ServerEvent::Message { .. } => heard.push(f64::from(millis) / 100.0),
                _ => {}
            }
        }
    }
    assert_eq!(heard.len(), 1);
    (connected.unwrap(), heard[0])
}

#[test]
fn a_pinned_client_that_joins_early_is_in_after_one_round_trip_and_any_other_after_two() {
    let (open, ask) = (ServerConfig::default, || ServerConfig::default().admission(Admission::Ask));
    assert_eq!(times(open(), early, true), (1.0, 1.5));
    assert_eq!(times(open(), early, false), (1.0, 1.5));
    assert_eq!(times(open(), pinned, true), (2.0, 1.5));
    assert_eq!(times(open(), |_| ClientConfig::default(), true), (2.0, 1.5));
    assert_eq!(times(open(), |_| ClientConfig::default().early_join(true), true), (2.0, 1.5));
    assert_eq!(times(ask(), early, true), (2.0, 1.5));
    assert_eq!(times(open().always_challenge(true), early, true), (2.0, 2.5));
}

#[test]
fn a_client_that_stalls_as_soon_as_it_is_connected_keeps_its_session() {
    for resumes in [false, true] {
        let mut game = game(ServerConfig::default());
        game.add_client(pinned(&game), link(25));
        if resumes {
            let_in(&mut game);
            let (server, client) = (game.network.address(game.server_node()), &mut game.clients[0]);
            client.resume([server], client.resume_token().unwrap());
            client_events(client);
        }
        // Nothing that it sends from its `Connected` on arrives for ten seconds.
        for _ in 0..1000 {
            game.exchange(MS);
            if game.clients[0].is_connected() {
                break;
            }
        }
        game.network.set_tap(|_| Verdict::Drop);
        let Some(&ServerEvent::Connected { peer }) = server_events(&mut game.server).last() else {
            panic!("the client was connected before the server had accepted it")
        };
        game.run_for(SECOND * 10);
        game.network.set_tap(|_| Verdict::Pass);
        assert_eq!(client_events(&mut game.clients[0]), [ClientEvent::Connected]);
        assert_talks(&mut game, 0, peer);
    }
}

#[test]
fn messages_from_before_the_verdict_come_once_and_in_order_or_not_at_all() {
    let bad = link(25).loss(0.3).duplication(0.3).reordering(0.3, MS * 400);
    for seed in 0..20 {
        let mut game = Game::new(seed, ServerConfig::default().admission(Admission::Ask)).unwrap();
        game.add_client(ClientConfig::default().credential([7; 4096]), bad);
        // More than a join has room for.
        (0..400).for_each(|number| game.clients[0].send(&Ordered { number }).unwrap());
        game.run_for(SECOND * 9);
        let [ServerEvent::JoinRequested(request)] = &server_events(&mut game.server)[..] else {
            panic!("seed {seed}")
        };
        game.heal();
        if seed % 4 == 0 {
            game.server.refuse(request.id, "no");
            game.run_for(SECOND * 2);
            assert_eq!(server_events(&mut game.server), []);
            continue;
        }
        let peer = game.server.accept(request.id).unwrap();
        game.run_for(SECOND * 3);
        assert!(
            server_events(&mut game.server)
                .into_iter()
                .skip(1)
                .eq((0..400).map(|it| from_peer(peer, it))),
            "seed {seed}"
        );
    }
}

#[test]
fn nobody_is_told_that_it_is_in_and_then_finds_the_server_full() {
    for seed in 0..30 {
        let mut game = Game::new(seed, ServerConfig::default().max_peers(3)).unwrap();
        for client in 0..7 {
            let config = if client % 3 == 2 { ClientConfig::default() } else { early(&game) };
            game.add_client(config, link(5 + (seed + 11 * client) % 7 * 20).loss(0.1));
        }
        game.run_for(SECOND * 4);
        let full = [ClientEvent::Disconnected(DisconnectReason::Refused(Refusal::Full))];
        let outcomes: Vec<_> =
            game.clients.iter_mut().map(client_events).filter(|it| *it != full).collect();
        assert_eq!(outcomes, vec![[ClientEvent::Connected]; 3], "seed {seed}");
    }
}

#[test]
fn a_promise_lapses_when_its_client_is_not_heard_for_two_seconds() {
    let mut game = game(ServerConfig::default().max_peers(2));
    game.add_client(early(&game), link(25));
    let home = game.network.address(game.client_node(0));
    game.network.set_tap(move |it| {
        if it.from == home && it.bytes[0] != HELLO { Verdict::Drop } else { Verdict::Pass }
    });
    game.run_for(MS * 100);
    game.add_client(ClientConfig::default(), link(25));
    game.add_client(ClientConfig::default(), link(50));
    game.run_for(MS * 1700);
    assert_eq!(
        game.clients.iter().map(|it| it.is_connected()).collect::<Vec<_>>(),
        [true, true, false]
    );
    game.run_for(MS * 600);
    Recording::start(&mut game.network);
    game.run_for(SECOND);
    let refused = ClientEvent::Disconnected(DisconnectReason::Refused(Refusal::Full));
    assert_eq!(client_events(&mut game.clients[0]), [ClientEvent::Connected, refused]);
    assert_eq!(client_events(&mut game.clients[2]), [ClientEvent::Connected]);
}

#[test]
fn a_replayed_hello_does_not_hold_the_last_place() {
    let mut game = game(ServerConfig::default().max_peers(2));
    let recording = Recording::start(&mut game.network);
    game.join(early(&game), link(10));
    let mut hello = recording.datagrams().swap_remove(0);
    hello.from = sendtable::Address::custom_datagram(0, 7);
    game.network.inject(&hello);
    game.add_client(early(&game), link(10));
    game.run_for(MS * 200);
    sendtable::Server::poll_event(&mut game.server);
    assert_eq!(game.server.peer_count(), 2);
}
