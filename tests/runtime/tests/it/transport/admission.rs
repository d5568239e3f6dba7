//! Credentials, pinned keys and the game's decision.

use sendtable::{
    AcceptError, Admission, ClientConfig, ClientEvent, ClientState, DisconnectReason, JoinRequest,
    MAX_CREDENTIAL_BYTES, Refusal, SecretKey, ServerConfig, ServerEvent,
};

use crate::support::protocols::probe::Ordered;
use crate::support::{SECOND, client_events, link, server_events};
use crate::transport::simulated::*;

fn asking() -> ServerConfig {
    ServerConfig::default().admission(Admission::Ask)
}

fn requests(game: &mut Game) -> Vec<JoinRequest> {
    let request = |event| match event {
        ServerEvent::JoinRequested(request) => request,
        event => panic!("unexpected {event:?}"),
    };
    server_events(&mut game.server).into_iter().map(request).collect()
}

fn ask(game: &mut Game, config: ClientConfig) -> JoinRequest {
    game.add_client(config, link(25));
    game.run_for(SECOND);
    let [request] = requests(game).try_into().unwrap();
    request
}

fn assert_refused(game: &mut Game, client: usize, refusal: Refusal) {
    let event = ClientEvent::Disconnected(DisconnectReason::Refused(refusal));
    assert_eq!(client_events(&mut game.clients[client]), [event]);
}

#[test]
fn credentials_of_every_size_arrive_whole_and_once_under_loss() {
    for len in [0, 1, 447, 448, 449, 896, MAX_CREDENTIAL_BYTES] {
        let credential: Vec<_> = (0..len).map(|index| (index % 251) as u8).collect();
        let mut game = game(asking());
        let narrow = link(25).loss(0.2).duplication(0.2).size_limit(508);
        game.add_client(ClientConfig::default().credential(credential.clone()), narrow);
        game.run_for(SECOND * 5);
        let [request] = requests(&mut game).try_into().unwrap();
        assert_eq!(request.credential, credential);
        assert_eq!(request.address, game.network.address(game.client_node(0)));
    }
}

#[test]
fn the_game_may_accept_long_after_the_connect_timeout() {
    let mut game = game(asking());
    let request = ask(&mut game, ClientConfig::default());
    game.run_for(SECOND * 25);
    assert_eq!(game.clients[0].state(), ClientState::Connecting);

    let peer = game.server.accept(request.id).unwrap();
    game.server.send(peer, &Ordered { number: 1 }).unwrap();
    assert_eq!(game.server.accept(request.id), Err(AcceptError::Gone));
    game.run_for(SECOND);
    assert_eq!(server_events(&mut game.server), [ServerEvent::Connected { peer }]);
    assert_eq!(client_events(&mut game.clients[0]), [ClientEvent::Connected, from_server(1)]);
}

#[test]
fn a_refusal_carries_the_games_text_even_if_its_first_copy_is_lost() {
    let mut game = game(asking());
    let request = ask(&mut game, ClientConfig::default());
    game.network.set_downlink(game.client_node(0), link(25).loss(1.0));
    game.server.refuse(request.id, "banned\x1b[2J");
    game.run_for(SECOND);
    game.heal();
    game.run_for(SECOND);
    assert_eq!(game.server.accept(request.id), Err(AcceptError::Gone));
    let refusal = Refusal::Denied("banned\x1b[2J".into());
    assert_eq!(refusal.to_string(), r#""banned\u{1b}[2J""#);
    assert_refused(&mut game, 0, refusal);
    assert_eq!(server_events(&mut game.server), []);
}

#[test]
fn a_request_lapses_if_the_game_never_decides_or_the_client_goes() {
    let mut game = game(asking().admission_timeout(SECOND * 12));
    let ignored = ask(&mut game, ClientConfig::default());
    let abandoned = ask(&mut game, ClientConfig::default());
    game.clients[1].disconnect("");
    game.run_for(SECOND * 6);
    assert_eq!(game.server.accept(abandoned.id), Err(AcceptError::Gone));
    game.run_for(SECOND * 12);
    assert_eq!(game.server.accept(ignored.id), Err(AcceptError::Gone));
    assert_refused(&mut game, 0, Refusal::Undecided);
    assert_eq!(game.server.pending_count(), 0);
}

#[test]
fn waiting_clients_take_no_places_and_are_bounded() {
    let mut game = game(asking().max_peers(1).max_pending(4));
    for _ in 0..10 {
        game.add_client(ClientConfig::default(), link(25));
    }
    game.run_for(SECOND);
    let waiting = requests(&mut game);
    assert_eq!((waiting.len(), game.server.pending_count()), (4, 4));
    assert!(game.server.accept(waiting[3].id).is_ok());
    assert_eq!(game.server.accept(waiting[0].id), Err(AcceptError::Full));
    game.run_for(SECOND);
    assert_refused(&mut game, 0, Refusal::Full);
}

#[test]
fn one_host_cannot_fill_the_table_against_another() {
    let mut game = game(asking().max_pending(8));
    for port in 0..30 {
        let client = game.add_client(ClientConfig::default(), link(25));
        game.network.change_address(game.client_node(client), ([192, 0, 2, 1], port).into());
    }
    game.run_for(SECOND);
    assert_eq!(requests(&mut game).len(), 8);
    let request = ask(&mut game, ClientConfig::default().credential("honest"));
    assert_eq!(request.credential, b"honest");
    assert_eq!(game.server.pending_count(), 8);
}

#[test]
fn the_pinned_key_connects_and_nothing_secret_is_readable_on_the_wire() {
    let key = SecretKey::from_bytes([5; 32]);
    let mut game = game(ServerConfig::default().key(key.clone()));
    let recording = Recording::start(&mut game.network);
    let config = ClientConfig::default().server_key(key.public_key()).credential("open sesame");
    assert!(!format!("{config:?}").contains("111, 112"));
    let (client, peer) = game.join(config, link(25));
    assert_eq!(game.clients[client].server_key(), game.server.public_key());
    game.server
        .send(peer, &crate::support::protocols::probe::Blob { data: b"open sesame".to_vec() })
        .unwrap();
    game.run_for(SECOND);
    assert_eq!(client_events(&mut game.clients[client]).len(), 1);
    assert!(recording.datagrams().iter().all(|d| !contains(&d.bytes, b"open sesame")));
}

#[test]
fn a_wrong_server_key_gets_no_credential() {
    let mut game = game(asking());
    let recording = Recording::start(&mut game.network);
    let pinned = SecretKey::from_bytes([5; 32]).public_key();
    game.add_client(ClientConfig::default().server_key(pinned).credential("secret"), link(25));
    game.run_for(SECOND * 2);
    let reason = DisconnectReason::WrongServerKey(game.server.public_key().unwrap());
    assert_eq!(client_events(&mut game.clients[0]), [ClientEvent::Disconnected(reason)]);
    assert_eq!(server_events(&mut game.server), []);
    let client = game.network.address(game.client_node(0));
    assert!(recording.datagrams().iter().all(|d| d.from != client || d.bytes[0] == HELLO));
}
