//! Address changes, connection ids and redirects.

use sendtable::__tools::PacketFormat;
use sendtable::sim::{Conditions, Node};
use sendtable::{
    Admission, ClientConfig, ClientEvent, ConnectionId, DisconnectReason, Encryption, Redirect,
    SecretKey, Server, ServerConfig, ServerEvent,
};

use crate::support::protocols::probe::{FromClient, Ordered, Probe};
use crate::support::{MS, SECOND, client_events, link, server_events};
use crate::transport::simulated::*;

#[test]
fn a_change_of_port_or_address_in_mid_game_loses_no_reliable_message() {
    for (seed, encryption) in (0..10).zip(BOTH_MODES.into_iter().cycle()) {
        let mut game = Game::new(seed, ServerConfig::default().encryption(encryption)).unwrap();
        let lossy = link(25).loss(0.1).duplication(0.05).reordering(0.05, MS * 60);
        let (_, peer) = game.join(ClientConfig::default().encryption(encryption), lossy);
        let (node, mut homes) = (game.client_node(0), Vec::new());
        let mut events = Vec::new();
        for number in 0..400 {
            match number {
                100 | 300 => game.network.change_port(node),
                200 => game.network.change_address(node, ([192, 0, 2, 9], 1).into()),
                150 | 250 | 350 => homes.push(game.network.address(node)),
                _ => {}
            }
            game.server.send(peer, &Ordered { number }).unwrap();
            game.clients[0].send(&Ordered { number }).unwrap();
            game.tick();
            events.extend(server_events(&mut game.server));
        }
        game.run_for(SECOND * 2);
        events.extend(server_events(&mut game.server));

        let (moves, messages): (Vec<_>, Vec<_>) =
            events.into_iter().partition(|event| matches!(event, ServerEvent::Moved { .. }));
        let expected = homes.into_iter().map(|address| ServerEvent::Moved { peer, address });
        assert_eq!(moves, expected.collect::<Vec<_>>(), "seed {seed}");
        assert!(messages.into_iter().eq((0..400).map(|n| from_peer(peer, n))), "seed {seed}");
        let heard = client_events(&mut game.clients[0]);
        assert!(heard.into_iter().eq((0..400).map(from_server)), "seed {seed}");
    }
}

#[test]
fn the_port_may_change_at_any_point_of_the_handshake() {
    for ticks in 0..14 {
        let mut game = game(ServerConfig::default());
        game.add_client(ClientConfig::default(), link(25));
        (0..ticks).for_each(|_| game.tick());
        game.network.change_port(game.client_node(0));
        game.run_for(SECOND * 4);
        assert_eq!(client_events(&mut game.clients[0]), [ClientEvent::Connected], "tick {ticks}");
        server_events(&mut game.server);
        let [peer] = game.server.peers()[..] else { panic!("tick {ticks}") };
        assert_talks(&mut game, 0, peer);
    }
}

#[test]
fn a_proxy_can_read_the_id_from_the_welcome_on() {
    let mut game = game(ServerConfig::default());
    let recording = Recording::start(&mut game.network);
    let (_, peer) = game.join(ClientConfig::default(), link(25));
    assert_talks(&mut game, 0, peer);
    let id = game.server.connection_id(peer).unwrap();
    assert_eq!(game.clients[0].connection_id(), Some(id));
    for (index, datagram) in recording.datagrams().iter().enumerate() {
        assert_eq!(ConnectionId::of_datagram(&datagram.bytes), (index >= 1).then_some(id));
    }
}

struct Second {
    server: Server<Probe>,
    node: Node,
}

impl Second {
    fn new(game: &mut Game, config: ServerConfig) -> Self {
        let server = Server::new(config.insecure_seed(8)).unwrap();
        Self { server, node: game.network.add(Conditions::default()) }
    }

    fn tick(&mut self, game: &mut Game) -> Vec<ServerEvent<FromClient>> {
        game.network.send(self.node, &mut self.server);
        game.tick();
        game.network.receive(self.node, &mut self.server);
        server_events(&mut self.server)
    }
}

#[test]
fn a_redirect_lands_on_the_second_server_with_its_key_and_ticket() {
    let mut game = game(ServerConfig::default());
    let mut second = Second::new(&mut game, ServerConfig::default().admission(Admission::Ask));
    let pinned = ClientConfig::default().server_key(game.server.public_key().unwrap());
    let (_, peer) = game.join(pinned.credential("first"), link(25).loss(0.2));
    let to = game.network.address(second.node);
    let redirect = Redirect::to(to).with_server_key(second.server.public_key().unwrap());
    let redirect = redirect.with_credential(b"ticket".to_vec()).unwrap();
    game.server.send(peer, &Ordered { number: 1 }).unwrap();
    game.server.redirect(peer, &redirect);

    let mut heard = Vec::new();
    for _ in 0..300 {
        for event in second.tick(&mut game) {
            if let ServerEvent::JoinRequested(request) = event {
                assert_eq!(request.credential, b"ticket");
                let peer = second.server.accept(request.id).unwrap();
                second.server.send(peer, &Ordered { number: 2 }).unwrap();
            }
        }
        heard.extend(client_events(&mut game.clients[0]));
    }
    let moved = ClientEvent::Redirected { to };
    assert_eq!(heard, [from_server(1), moved, ClientEvent::Connected, from_server(2)]);
    assert_eq!(game.clients[0].server_address(), Some(to));
    let reason = DisconnectReason::Redirected(Box::new(redirect));
    assert_eq!(server_events(&mut game.server), [ServerEvent::Disconnected { peer, reason }]);
    assert!(game.server.is_drained());
}

#[test]
fn a_redirects_url_reaches_every_client_that_can_read_it_and_spoils_no_ticket() {
    const URL: &str = "https://game.example.com/match/7";
    for (format, url) in [(PacketFormat::V1, None), (PacketFormat::V2, Some(URL))] {
        let mut game = game(ServerConfig::default());
        let mut second = Second::new(&mut game, ServerConfig::default().admission(Admission::Ask));
        let (_, peer) = game.join(ClientConfig::default().newest_packet_format(format), link(25));
        let to = game.network.address(second.node);
        let redirect = Redirect::to(to).with_url(URL).unwrap().with_credential("ticket").unwrap();
        game.server.redirect(peer, &redirect);

        let mut tickets = Vec::new();
        for _ in 0..60 {
            for event in second.tick(&mut game) {
                if let ServerEvent::JoinRequested(request) = event {
                    tickets.push(request.credential);
                }
            }
            client_events(&mut game.clients[0]);
        }
        assert_eq!(tickets, [b"ticket"]);
        assert_eq!(game.clients[0].redirect_url().as_deref(), url);
        game.clients[0].connect(to);
        assert_eq!(game.clients[0].redirect_url(), None);
    }
}

#[test]
fn a_redirect_without_a_key_keeps_the_pin() {
    let mut game = game(ServerConfig::default());
    let key = SecretKey::from_bytes([2; 32]);
    let mut second = Second::new(&mut game, ServerConfig::default().key(key.clone()));
    let pinned = ClientConfig::default().server_key(game.server.public_key().unwrap());
    let (_, peer) = game.join(pinned, link(25));
    game.server.redirect(peer, &Redirect::to(game.network.address(second.node)));
    let mut heard = Vec::new();
    for _ in 0..60 {
        assert_eq!(second.tick(&mut game), []);
        heard.extend(client_events(&mut game.clients[0]));
    }
    let reason = DisconnectReason::WrongServerKey(key.public_key());
    assert_eq!(heard.last(), Some(&ClientEvent::Disconnected(reason)));
}

#[test]
fn a_loop_of_redirects_ends() {
    let off = Encryption::Off;
    let mut game = game(ServerConfig::default().encryption(off));
    game.add_client(ClientConfig::default().encryption(off).max_redirects(3), link(25));
    let back = Redirect::to(game.network.address(game.server_node()));
    let mut heard = Vec::new();
    for _ in 0..300 {
        game.tick();
        for event in server_events(&mut game.server) {
            if let ServerEvent::Connected { peer } = event {
                game.server.redirect(peer, &back);
            }
        }
        heard.extend(client_events(&mut game.clients[0]));
    }
    assert_eq!(heard.iter().filter(|event| **event == ClientEvent::Connected).count(), 4);
    let reason = DisconnectReason::Redirected(Box::new(back));
    assert_eq!(heard.last(), Some(&ClientEvent::Disconnected(reason)));
}
