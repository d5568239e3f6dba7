//! Sends, broadcasts, their errors and their counts.

use sendtable::{
    ClientConfig, ClientEvent, ConnectionConfig, DisconnectReason, Encryption, PeerId, SendError,
    Server, ServerConfig, ServerEvent,
};

use crate::support::protocols::probe::{
    self, Blob, Dice, FromServer, Ordered, Probe, ServerHandler,
};
use crate::support::{SECOND, client_events, link, server_events};
use crate::transport::simulated::*;

#[test]
fn an_invalid_message_between_two_good_ones_costs_only_itself() {
    let (mut game, peer) = pair(Encryption::On);
    game.server.send(peer, &Ordered { number: 1 }).unwrap();
    let error = game.server.broadcast(&Dice { face: 7 }).unwrap_err();
    assert!(matches!(&error, SendError::Invalid(e) if e.field() == "Dice.face"), "{error}");
    game.server.send(peer, &Ordered { number: 2 }).unwrap();
    game.run_for(SECOND);
    assert_eq!(client_events(&mut game.clients[0]), [from_server(1), from_server(2)]);
}

#[test]
fn broadcasts_reach_the_chosen_peers_and_none_that_the_game_has_not_met() {
    let mut game = game(ServerConfig::default());
    let peers: Vec<_> = (0..3).map(|_| game.join(ClientConfig::default(), link(25)).1).collect();
    game.add_client(ClientConfig::default(), link(25));
    game.run_for(SECOND);
    assert_eq!(game.server.broadcast(&Ordered { number: 1 }).unwrap().queued, 3);
    assert_eq!(server_events(&mut game.server).len(), 1);
    game.server.broadcast_except(peers[0], &Ordered { number: 2 }).unwrap();
    game.server.multicast(&peers[..2], &Ordered { number: 3 }).unwrap();
    game.run_for(SECOND);

    assert_eq!(game.clients[3].poll_event(), Some(ClientEvent::Connected));
    for (client, numbers) in game.clients.iter_mut().zip([&[1, 3][..], &[1, 2, 3], &[1, 2], &[2]]) {
        assert!(client_events(client).into_iter().eq(numbers.iter().copied().map(from_server)));
    }
}

#[test]
fn clients_that_stop_acking_or_reading_are_closed_without_a_gap_and_others_play_on() {
    let small = ConnectionConfig::default().send_queue_bytes(64 << 10);
    let mut game = game(ServerConfig::default().connection(small));
    let peers: Vec<_> = (0..3).map(|_| game.join(ClientConfig::default(), link(25)).1).collect();
    game.network.set_uplink(game.client_node(1), link(25).loss(1.0));
    let blob = |number: u32| Blob { data: number.to_le_bytes().repeat(50) };
    let expected = |number| ClientEvent::Message(FromServer::Blob(blob(number)));

    let (mut too_slow, mut heard) = (Vec::new(), Vec::new());
    for number in 0..10_000 {
        too_slow.extend(game.server.broadcast(&blob(number)).unwrap().too_slow);
        if number % 10 == 0 {
            game.tick();
            heard.extend(client_events(&mut game.clients[0]));
        }
    }
    game.run_for(SECOND);
    heard.extend(client_events(&mut game.clients[0]));
    assert!(heard.into_iter().eq((0..10_000).map(expected)));

    assert_eq!(too_slow, peers[1..]);
    let left = |&peer| ServerEvent::Disconnected { peer, reason: DisconnectReason::TooSlow };
    assert_eq!(server_events(&mut game.server), too_slow.iter().map(left).collect::<Vec<_>>());
    for client in &mut game.clients[1..] {
        let mut heard = client_events(client);
        assert_eq!(heard.pop(), Some(ClientEvent::Disconnected(DisconnectReason::TooSlow)));
        assert!(heard.into_iter().zip(0..).all(|(event, number)| event == expected(number)));
    }
}

#[test]
fn messages_sent_while_connecting_are_bounded_and_keep_their_order() {
    let mut game = game(ServerConfig::default());
    let small = ConnectionConfig::default().send_queue_bytes(1000);
    game.add_client(ClientConfig::default().connection(small), link(25));
    let mut sent = (0..).take_while(|&number| game.clients[0].send(&Ordered { number }).is_ok());
    let mut count = sent.by_ref().count() as u32;
    assert!((1000..2000).contains(&count));
    let mut events = Vec::new();
    for tick in 0..300 {
        if tick < 100 && game.clients[0].send(&Ordered { number: count }).is_ok() {
            count += 1;
        }
        game.tick();
        events.extend(server_events(&mut game.server));
    }
    let peer = game.server.peers()[0];
    assert!(events.into_iter().skip(1).eq((0..count).map(|number| from_peer(peer, number))));
}

#[test]
fn a_talkative_peer_does_not_keep_another_waiting() {
    let mut game = game(ServerConfig::default());
    game.join(ClientConfig::default(), link(25));
    let (_, quiet) = game.join(ClientConfig::default(), link(25));
    (0..1000).for_each(|number| game.clients[0].send(&Ordered { number }).unwrap());
    game.run_for(SECOND);
    game.clients[1].send(&Ordered { number: 0 }).unwrap();
    game.run_for(SECOND);
    assert_eq!(server_events(&mut game.server)[64], from_peer(quiet, 0));
}

#[test]
fn the_byte_counts_equal_the_simulators() {
    for encryption in BOTH_MODES {
        let mut game = game(ServerConfig::default().encryption(encryption));
        let bad = link(25).loss(0.2).duplication(0.1);
        let (_, peer) = game.join(ClientConfig::default().encryption(encryption), bad);
        game.server.send(peer, &Blob { data: vec![1; 50_000] }).unwrap();
        game.run_for(SECOND);
        game.network.change_port(game.client_node(0));
        game.run_for(SECOND * 3);
        for (node, stats) in [
            (game.server_node(), game.server.endpoint_stats()),
            (game.client_node(0), game.clients[0].endpoint_stats()),
        ] {
            let (up, down) = (game.network.uplink_stats(node), game.network.downlink_stats(node));
            assert_eq!(
                (stats.sent_datagrams, stats.sent_bytes),
                (up.sent_datagrams, up.sent_bytes)
            );
            assert_eq!(stats.received_datagrams, down.delivered_datagrams);
            assert_eq!(stats.received_bytes, down.delivered_bytes);
        }
    }
}

#[test]
fn a_connections_own_counts_include_its_handshake() {
    let (mut game, peer) = pair(Encryption::On);
    assert_talks(&mut game, 0, peer);
    for (node, stats) in [
        (game.server_node(), game.server.stats(peer).unwrap()),
        (game.client_node(0), game.clients[0].stats().unwrap()),
    ] {
        let (up, down) = (game.network.uplink_stats(node), game.network.downlink_stats(node));
        assert_eq!((stats.sent.count, stats.sent.bytes), (up.sent_datagrams, up.sent_bytes));
        assert_eq!(stats.received.bytes, down.delivered_bytes);
    }
}

/// Answers in kind, and kicks whoever rolls a six.
#[derive(Default)]
struct Croupier {
    log: Vec<String>,
}

impl ServerHandler for Croupier {
    fn on_ordered(&mut self, server: &mut Server<Probe>, peer: PeerId, message: Ordered) {
        server.send(peer, &message).unwrap();
    }

    fn on_dice(&mut self, server: &mut Server<Probe>, peer: PeerId, dice: Dice) {
        self.log.push(format!("rolled {}", dice.face));
        if dice.face == 6 {
            server.disconnect(peer, "cheat");
        }
    }

    fn peer_connected(&mut self, _: &mut Server<Probe>, _: PeerId) {
        self.log.push("joined".into());
    }

    fn peer_disconnected(&mut self, _: &mut Server<Probe>, _: PeerId, reason: DisconnectReason) {
        self.log.push(reason.to_string());
    }

    fn on_blob(&mut self, _: &mut Server<Probe>, _: PeerId, _: Blob) {}
    fn on_latest(&mut self, _: &mut Server<Probe>, _: PeerId, _: probe::Latest) {}
    fn on_sequenced(&mut self, _: &mut Server<Probe>, _: PeerId, _: probe::Sequenced) {}
    fn on_unordered(&mut self, _: &mut Server<Probe>, _: PeerId, _: probe::Unordered) {}
    fn on_unreliable(&mut self, _: &mut Server<Probe>, _: PeerId, _: probe::Unreliable) {}
}

#[test]
fn a_handler_can_reply_and_kick() {
    let mut game = game(ServerConfig::default());
    game.add_client(ClientConfig::default(), link(25));
    game.clients[0].send(&Ordered { number: 4 }).unwrap();
    [2, 6, 3].into_iter().for_each(|face| game.clients[0].send(&Dice { face }).unwrap());
    let mut croupier = Croupier::default();
    for _ in 0..60 {
        game.tick();
        croupier.dispatch(&mut game.server);
    }
    assert_eq!(croupier.log, ["joined", "rolled 2", "rolled 6", "closed by this side"]);
    let kicked = ClientEvent::Disconnected(DisconnectReason::Remote("cheat".into()));
    assert_eq!(
        client_events(&mut game.clients[0]),
        [ClientEvent::Connected, from_server(4), kicked]
    );
}
