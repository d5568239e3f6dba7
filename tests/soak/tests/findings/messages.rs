//! Timed messages, which must find their targets.

use std::time::Duration;

use sendtable::sim::Match;
use sendtable::{ClientConfig, ClientEvent, Id};
use test_soak::client::v2::protocol::*;

use crate::{hit, link, set_link, ship, start};

/// A ship's hits as the handler of the next message finds them.
fn hits_in_handler(game: &mut Match<Convoy>, id: Id<Ship>) -> Option<u32> {
    game.run_for(Duration::from_secs(2));
    let client = &mut game.clients[0];
    while !matches!(client.poll_event().unwrap(), ClientEvent::Message(_)) {}
    client.get(id).map(|it| it.hits)
}

#[test]
fn a_timed_message_gets_the_last_state_of_a_large_entity() {
    for log_bytes in [400, 2000] {
        let (mut game, _, id) = start(ClientConfig::default());
        game.server.update(id, |it| it.log = vec![7; log_bytes]).unwrap();
        let blow = hit(&mut game, id);
        game.server.send_to_viewers(id, &Damage { blow }).unwrap();
        game.server.despawn(id).unwrap();
        assert_eq!(hits_in_handler(&mut game, id), Some(1), "{log_bytes}");
    }
}

#[test]
fn a_timed_message_gets_the_last_state_of_an_entity_that_no_packet_had_room_for() {
    let (mut game, ..) = start(ClientConfig::default());
    let id = game.server.spawn(ship(0.0)).unwrap();
    let blow = hit(&mut game, id);
    game.server.broadcast(&Damage { blow }).unwrap();
    game.server.end_tick(game.now());
    game.server.despawn(id).unwrap();
    assert_eq!(hits_in_handler(&mut game, id), Some(1));
}

#[test]
fn a_timed_message_to_a_loading_client_gets_the_last_state_of_its_target() {
    let (mut game, _, id) = start(ClientConfig::default().auto_ready(false));
    game.server.update(id, |it| it.log = vec![7; 400]).unwrap();
    let blow = hit(&mut game, id);
    game.server.broadcast(&Damage { blow }).unwrap();
    game.run_for(Duration::from_secs(1));
    game.network.set_downlink(game.client_node(0), link().loss(1.0));
    game.clients[0].ready();
    game.run_for(Duration::from_millis(500));
    game.server.despawn(id).unwrap();
    game.tick();
    set_link(&mut game, link());
    assert_eq!(hits_in_handler(&mut game, id), Some(1));
}
