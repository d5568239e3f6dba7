//! Messages and entities that name entities and table entries.

use sendtable::{DropReason, EntityId, Entry, Id, ServerEvent};

use crate::replication::player;
use crate::support::matches::*;
use crate::support::protocols::game::{Assets, FromServer, Game, Marker, Player, Point, Sound};
use crate::support::{link, messages, ms, server_events};

fn point(serial: u32, at: impl Into<EntityId>) -> Point {
    Point { serial, at: at.into(), asset: Entry::NULL, setting: Entry::NULL }
}

#[test]
fn a_message_waits_for_a_late_spawn_but_not_for_a_hidden_or_dead_one() {
    for seed in 0..20 {
        let (mut game, peer) = pair::<Game>(seed, link(30).loss(0.4).reordering(0.3, ms(80)));
        let [late, hidden, dead] =
            [1, 2, 3].map(|value| game.server.spawn(Marker { value }).unwrap());
        game.server.set_visible(hidden, peer, false).unwrap();
        for (serial, target) in (0..).zip([hidden, dead, late]) {
            game.server.send(peer, &point(serial, target)).unwrap();
        }
        game.server.despawn(dead).unwrap();
        let mut resolved = Vec::new();
        run_until(&mut game, 600, |game| {
            for message in messages(&mut game.clients[0]) {
                let FromServer::Point(Point { at, .. }) = message else { panic!() };
                let client = &game.clients[0];
                resolved.push(client.typed::<Marker>(at).and_then(|id| client.get(id)));
            }
            resolved.len() == 3
        });
        assert_eq!(resolved, [None, None, Some(Marker { value: 1 })], "seed {seed}");
    }
}

#[test]
fn entities_that_refer_to_each_other_wait_for_nothing() {
    let (mut game, peer) = pair::<Game>(1, link(10));
    let [first, second, hidden] = [(); 3].map(|()| game.server.spawn(player()).unwrap());
    game.server.set_visible(hidden, peer, false).unwrap();
    game.server.update(first, |player| player.target = second.untyped()).unwrap();
    game.server.update(second, |player| player.target = first.untyped()).unwrap();
    let third = game.server.spawn(Player { target: hidden.untyped(), ..player() }).unwrap();
    game.tick();
    let client = &game.clients[0];
    let target = |id| client.typed::<Player>(client.get::<Player>(id).unwrap().target);
    assert_eq!([first, second, third].map(target), [Some(second), Some(first), None]);
}

#[test]
fn a_message_leaves_in_the_same_packet_as_what_it_names() {
    let (mut game, _) = pair::<Game>(1, link(10));
    let source = game.server.spawn(Marker { value: 1 }).unwrap();
    let asset = game.server.intern::<Assets>("boom.wav").unwrap();
    game.server.broadcast(&Sound { serial: 0, source, asset }).unwrap();
    // A service thread may send before the tick ends. The message must not be lost to that.
    game.exchange(ms(1));
    let packets = withhold(&mut game);
    assert_eq!(packets.len(), 1);
    deliver(&mut game, &packets);
    assert_eq!(messages(&mut game.clients[0]).len(), 1);
    assert!(game.clients[0].contains(source) && game.clients[0].text(asset).is_some());
}

#[test]
fn an_unreliable_message_resolves_whenever_it_is_delivered() {
    let (mut game, _) = pair::<Game>(1, link(40).loss(0.3).reordering(0.2, ms(50)));
    let mut delivered = 0;
    for serial in 0..500 {
        // Each entry is named in its own tick and in the next, when it is still unacked.
        let asset = game.server.intern::<Assets>(&format!("sound{}", serial / 2)).unwrap();
        let source = game.server.spawn(Marker { value: serial }).unwrap();
        game.server.broadcast(&Sound { serial, source, asset }).unwrap();
        game.tick();
        for message in messages(&mut game.clients[0]) {
            let (FromServer::Sound(sound), client) = (message, &game.clients[0]) else { panic!() };
            assert_eq!(*client.text(sound.asset).unwrap(), format!("sound{}", sound.serial / 2));
            assert_eq!(client.get(sound.source), Some(Marker { value: sound.serial }));
            delivered += 1;
        }
    }
    assert!(delivered > 300, "only {delivered} of 500 came through 30% loss");
}

#[test]
fn an_unreliable_message_whose_target_cannot_leave_is_dropped_and_counted() {
    let mut game = empty_match::<Game>(1);
    let (_, peer) = game.join(client_config().auto_ready(false), link(10));
    let source = game.server.spawn(Marker { value: 1 }).unwrap();
    run(&mut game, 20);
    game.server.send(peer, &Sound { serial: 0, source, asset: Entry::NULL }).unwrap();
    game.server.send(peer, &Sound { serial: 1, source: Id::NULL, asset: Entry::NULL }).unwrap();
    run(&mut game, 5);
    assert!(matches!(
        messages(&mut game.clients[0])[..],
        [FromServer::Sound(Sound { serial: 1, .. })]
    ));
    assert_eq!(game.server.stats(peer).unwrap().drops.get(DropReason::Unresolved), 1);
}

#[test]
fn a_greeting_sent_on_connection_names_the_new_player() {
    let mut game = empty_match::<Game>(1);
    game.add_client(client_config(), link(30).loss(0.3));
    run_until(&mut game, 600, |game| {
        for event in server_events(&mut game.server) {
            if let ServerEvent::Connected { peer } = event {
                let id = game.server.spawn(player()).unwrap();
                game.server.set_owner(id, peer).unwrap();
                game.server.send(peer, &point(0, id)).unwrap();
            }
        }
        let Some(FromServer::Point(greeting)) = messages(&mut game.clients[0]).pop() else {
            return false;
        };
        assert!(game.clients[0].owns(greeting.at));
        true
    });
}

#[test]
fn an_entity_waits_for_its_entries_however_long_they_are() {
    for seed in 0..10 {
        let (mut game, _) = pair::<Game>(seed, link(30).loss(0.3));
        let mut random = fastrand::Rng::with_seed(seed);
        for len in [5, 300, 900, 4000] {
            let text: String = std::iter::repeat_with(|| random.alphanumeric()).take(len).collect();
            let model = game.server.intern::<Assets>(&text).unwrap();
            let id = game.server.spawn(Player { model, ..player() }).unwrap();
            run_until(&mut game, 900, |game| game.clients[0].contains(id));
            assert_eq!(game.clients[0].text(model).as_deref(), Some(&*text), "seed {seed}");
        }
    }
}
