//! The ends of sessions, and what becomes of their handles.

use sendtable::sim::Verdict;
use sendtable::{
    ClientConfig, ClientEvent, ClientState, DisconnectReason, Encryption, Endpoint, SendError,
    ServerConfig, ServerEvent,
};

use crate::support::protocols::probe::{Blob, FromClient, FromServer, Ordered};
use crate::support::{MS, SECOND, client_events, link, server_events};
use crate::transport::simulated::*;

fn lose_next_datagram(game: &mut Game) {
    game.run_for(MS * 200);
    let judge = |index, _: &mut _| if index == 0 { Verdict::Drop } else { Verdict::Pass };
    Recording::filtered(&mut game.network, judge);
}

#[test]
fn the_server_closes_after_its_last_message_though_the_first_datagram_is_lost() {
    let (mut game, peer) = pair(Encryption::On);
    lose_next_datagram(&mut game);
    let blob = Blob { data: vec![7; 5000] };
    game.server.send(peer, &blob).unwrap();
    game.server.disconnect(peer, "map change");
    assert_eq!(game.server.send(peer, &blob), Err(SendError::StalePeer));
    let left = ServerEvent::Disconnected { peer, reason: DisconnectReason::Local };
    assert_eq!(server_events(&mut game.server), [left]);
    assert!(!game.server.is_drained());
    game.run_for(SECOND * 2);

    let told = ClientEvent::Disconnected(DisconnectReason::Remote("map change".into()));
    let heard = client_events(&mut game.clients[0]);
    assert_eq!(heard, [ClientEvent::Message(FromServer::Blob(blob)), told]);
    game.tick();
    assert!(game.server.is_drained());
    assert_eq!((game.server.next_deadline(), game.clients[0].next_deadline()), (None, None));
}

#[test]
fn the_client_closes_after_its_last_message_though_the_first_datagram_is_lost() {
    let (mut game, peer) = pair(Encryption::On);
    lose_next_datagram(&mut game);
    let blob = Blob { data: vec![7; 5000] };
    game.clients[0].send(&blob).unwrap();
    game.clients[0].disconnect("bedtime");
    assert_eq!(game.clients[0].state(), ClientState::Closing);
    assert_eq!(game.clients[0].send(&blob), Err(SendError::NotConnected));
    game.run_for(SECOND * 2);

    let said = ServerEvent::Message { peer, message: FromClient::Blob(blob) };
    let reason = DisconnectReason::Remote("bedtime".into());
    assert_eq!(server_events(&mut game.server), [said, ServerEvent::Disconnected { peer, reason }]);
    let heard = client_events(&mut game.clients[0]);
    assert_eq!(heard, [ClientEvent::Disconnected(DisconnectReason::Local)]);
}

#[test]
fn a_kicked_peer_is_not_heard_again() {
    let (mut game, peer) = pair(Encryption::On);
    (0..200).for_each(|number| game.clients[0].send(&Ordered { number }).unwrap());
    game.run_for(SECOND);
    assert_eq!(game.server.poll_event(), Some(from_peer(peer, 0)));
    game.server.disconnect(peer, "spam");
    let left = ServerEvent::Disconnected { peer, reason: DisconnectReason::Local };
    assert_eq!(server_events(&mut game.server), [left]);
}

#[test]
fn silence_times_out_on_both_sides() {
    let (mut game, peer) = pair(Encryption::On);
    game.network.set_conditions(game.client_node(0), link(25).loss(1.0));
    game.run_for(SECOND * 19);
    assert!(game.server.is_connected(peer) && game.clients[0].is_connected());
    game.run_for(SECOND * 2);
    let reason = DisconnectReason::TimedOut;
    assert_eq!(client_events(&mut game.clients[0]), [ClientEvent::Disconnected(reason.clone())]);
    assert_eq!(server_events(&mut game.server), [ServerEvent::Disconnected { peer, reason }]);
}

#[test]
fn a_server_that_stalls_past_its_timeout_while_packets_wait_drops_nobody() {
    let brief = sendtable::ConnectionConfig::default().timeout(SECOND * 5);
    let mut game = game(ServerConfig::default().connection(brief));
    let (_, peer) = game.join(ClientConfig::default(), link(25));
    let node = game.client_node(0);
    for _ in 0..800 {
        game.network.step(MS * 10, &mut [(node, &mut game.clients[0])]);
    }
    // The server's first act is to send, before it has looked at its socket.
    assert_talks(&mut game, 0, peer);
}

#[test]
fn a_client_that_loads_a_map_for_15_seconds_stays() {
    let (mut game, peer) = pair(Encryption::On);
    let node = game.server_node();
    for _ in 0..1500 {
        game.network.step(MS * 10, &mut [(node, &mut game.server)]);
    }
    assert_talks(&mut game, 0, peer);
}

#[test]
fn an_old_handle_and_its_queue_never_reach_the_next_owner_of_the_slot() {
    let mut game = game(ServerConfig::default().max_peers(1));
    let (_, old) = game.join(ClientConfig::default(), link(25));
    game.clients[0].disconnect("");
    game.network.set_downlink(game.client_node(0), link(25).loss(1.0));
    game.server.send(old, &Ordered { number: 1 }).unwrap();
    game.run_for(SECOND * 3);
    assert_eq!(server_events(&mut game.server).len(), 1);

    let (client, new) = game.join(ClientConfig::default(), link(25));
    assert_eq!(u64::from(new) as u32, u64::from(old) as u32, "the slot is the same");
    assert_eq!(game.server.send(old, &Ordered { number: 2 }), Err(SendError::StalePeer));
    game.server.disconnect(old, "not you");
    assert_eq!(game.server.multicast(&[old], &Ordered { number: 3 }).unwrap().queued, 0);
    assert_eq!(game.server.peer_address(old), None);
    assert_talks(&mut game, client, new);
}

#[test]
fn connecting_again_closes_the_old_session_first() {
    let (mut game, old) = pair(Encryption::On);
    let server = game.network.address(game.server_node());
    game.clients[0].connect(server);
    game.run_for(SECOND);
    let heard = client_events(&mut game.clients[0]);
    assert_eq!(heard, [ClientEvent::Disconnected(DisconnectReason::Local), ClientEvent::Connected]);
    let events = server_events(&mut game.server);
    let left = ServerEvent::Disconnected { peer: old, reason: DisconnectReason::Remote("".into()) };
    assert_eq!(events, [left, ServerEvent::Connected { peer: game.server.peers()[0] }]);
}

#[test]
fn a_client_that_gives_up_at_any_point_leaves_nothing_behind() {
    for ticks in 0..14 {
        let mut game = game(ServerConfig::default());
        game.add_client(ClientConfig::default(), link(25));
        (0..ticks).for_each(|_| game.tick());
        game.clients[0].disconnect("changed my mind");
        game.run_for(SECOND * 6);
        let heard = client_events(&mut game.clients[0]);
        assert_eq!(heard.last(), Some(&ClientEvent::Disconnected(DisconnectReason::Local)));
        assert!([0, 2].contains(&server_events(&mut game.server).len()), "tick {ticks}");
        assert_eq!((game.server.peer_count(), game.server.pending_count()), (0, 0));
    }
}

#[test]
fn random_comings_and_goings_keep_events_paired_and_within_max_peers() {
    for seed in 0..8 {
        let mut rng = fastrand::Rng::with_seed(seed);
        let off = Encryption::Off;
        let mut game =
            Game::new(seed, ServerConfig::default().max_peers(3).encryption(off)).unwrap();
        let server = game.network.address(game.server_node());
        for _ in 0..6 {
            game.add_client(ClientConfig::default().encryption(off), link(25).loss(0.2));
        }
        let (mut present, mut joins) = (Vec::new(), 0);
        for _ in 0..3000 {
            let index = rng.usize(..6);
            match rng.u32(..60) {
                0 => game.clients[index].disconnect(""),
                1 | 2 => game.clients[index].connect(server),
                3 => game.network.change_port(game.client_node(index)),
                4 if !present.is_empty() => game.server.disconnect(present[0], ""),
                5..20 => _ = game.clients[index].send(&Ordered { number: 0 }),
                20..30 => _ = client_events(&mut game.clients[index]),
                _ => {}
            }
            game.tick();
            for _ in 0..rng.usize(..30).saturating_sub(25) {
                match game.server.poll_event() {
                    Some(ServerEvent::Connected { peer }) => {
                        present.push(peer);
                        joins += 1;
                    }
                    Some(ServerEvent::Disconnected { peer, .. }) => {
                        present.remove(present.iter().position(|p| *p == peer).unwrap());
                    }
                    Some(ServerEvent::Message { peer, .. }) => assert!(present.contains(&peer)),
                    _ => {}
                }
                assert!(present.len() <= 3, "seed {seed}");
            }
        }
        assert!(joins > 15, "seed {seed}: {joins} joins");
    }
}
