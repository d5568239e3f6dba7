//! Holding a dropped player's place.

use sendtable::{
    AcceptError, Admission, ClientEvent, ConfigError, DisconnectReason, PeerId, Refusal, RequestId,
    Server, ServerEvent,
};

use super::*;

/// A server with one place, which is taken.
fn full_match() -> (Match<Fog>, PeerId) {
    let config = server_config().admission(Admission::Ask).max_peers(1).hold_seats(20 * SECOND);
    let mut game = Match::new(1, config).unwrap();
    let request = knock(&mut game);
    let peer = game.server.accept(request).unwrap();
    server_events(&mut game.server);
    settle(&mut game);
    server_events(&mut game.server);
    (game, peer)
}

fn knock(game: &mut Match<Fog>) -> RequestId {
    game.add_client(client_config(), link(10));
    settle(game);
    match game.server.poll_event() {
        Some(ServerEvent::JoinRequested(request)) => request.id,
        event => panic!("{event:?}"),
    }
}

fn drop_out(game: &mut Match<Fog>) {
    game.network.set_conditions(game.client_node(0), link(10).loss(1.0));
    run_until(game, 6000, |game| {
        matches!(game.server.poll_event(), Some(ServerEvent::Disconnected { .. }))
    });
}

#[test]
fn a_player_returns_to_a_full_server_from_another_address_with_all_that_it_had() {
    let (mut game, old) = full_match();
    let server = &mut game.server;
    let [own, ally, enemy, hidden] = [0.0, 500.0, 5.0, 6.0].map(|x| server.spawn(ship(x)).unwrap());
    let team = server.create_group();
    server.set_owner(own, old).unwrap();
    server.set_team(ally, team).unwrap();
    server.join_group(team, old).unwrap();
    server.create_view(old, own, 10.0).unwrap();
    drop_out(&mut game);
    assert!(game.server.is_seat_held(old) && game.server.owner(own) == Some(old));
    game.server.set_visible(hidden, old, false).unwrap();

    let stranger = knock(&mut game);
    assert_eq!(game.server.accept(stranger), Err(AcceptError::Full));
    settle(&mut game);
    let refusal = ClientEvent::Disconnected(DisconnectReason::Refused(Refusal::Full));
    assert_eq!(client_events(&mut game.clients[1]), [refusal]);

    let request = knock(&mut game);
    let new = game.server.accept_as(request, old).unwrap();
    server_events(&mut game.server);
    settle(&mut game);
    assert!(new != old && !game.server.is_seat_held(old));
    assert_eq!((game.server.owner(own), game.server.group_members(team)), (Some(new), vec![new]));
    let seen =
        game.clients[2].entities::<Ship>().into_iter().map(|(id, it)| (id, it.orders, it.code));
    assert_eq!(Vec::from_iter(seen), [(own, 5, 9), (ally, 5, 0), (enemy, 0, 0)]);
}

#[test]
fn a_session_that_has_not_timed_out_yet_is_replaced() {
    let (mut game, old) = full_match();
    let request = knock(&mut game);
    let new = game.server.accept_as(request, old).unwrap();
    let events = server_events(&mut game.server);
    assert_eq!(
        events[0],
        ServerEvent::Disconnected { peer: old, reason: DisconnectReason::SeatTaken }
    );
    assert!(matches!(events[1..], [ServerEvent::Connected { peer }] if peer == new), "{events:?}");
    settle(&mut game);
    assert_eq!([0, 1].map(|at| game.clients[at].is_connected()), [false, true]);
    assert_eq!(game.server.peers(), [new]);
}

#[test]
fn a_seat_expires_once_and_frees_its_place() {
    let (mut game, old) = full_match();
    let id = game.server.spawn(ship(0.0)).unwrap();
    game.server.set_owner(id, old).unwrap();
    drop_out(&mut game);
    game.run_for(19 * SECOND);
    assert_eq!(server_events(&mut game.server), []);
    game.run_for(2 * SECOND);
    assert_eq!(server_events(&mut game.server), [ServerEvent::SeatExpired { peer: old }]);
    assert_eq!(game.server.owner(id), None);
    let request = knock(&mut game);
    assert_eq!(game.server.accept_as(request, old), Err(AcceptError::NoSeat));
    game.server.accept(request).unwrap();
}

#[test]
fn no_seat_is_held_for_one_who_was_sent_away_or_without_asking() {
    let (mut game, peer) = full_match();
    let request = knock(&mut game);
    game.server.disconnect(peer, "banned");
    assert_eq!(game.server.accept_as(request, peer), Err(AcceptError::NoSeat));
    settle(&mut game);
    server_events(&mut game.server);
    assert!(!game.server.is_seat_held(peer));
    let (mut game, peer) = full_match();
    drop_out(&mut game);
    game.server.disconnect(peer, "banned");
    assert!(!game.server.is_seat_held(peer));

    let error = Server::<Fog>::new(server_config().hold_seats(SECOND)).unwrap_err();
    assert_eq!(error, ConfigError::Invalid("hold_seats needs Admission::Ask"));
}
