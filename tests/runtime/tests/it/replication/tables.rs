//! String tables.

use std::net::SocketAddr;

use sendtable::sim::Match;
use sendtable::{
    Address, Client, ClientConfig, ClientEvent, Entry, ServerConfig, Table, TableError,
};

use crate::support::matches::*;
use crate::support::protocols::game::{Assets, Game, Settings};
use crate::support::{client_events, link, server_events};

fn reported<T: Table>(client: &mut Client<Game>) -> Vec<Entry<T>> {
    let entry = |event| if let ClientEvent::Table(event) = event { event.of() } else { None };
    client_events(client).into_iter().filter_map(entry).collect()
}

#[test]
fn the_257th_entry_and_an_overlong_one_are_typed_errors() {
    let server = &mut empty_match::<Game>(1).server;
    let first: Vec<_> =
        (0..256).map(|n| server.intern::<Assets>(&n.to_string()).unwrap()).collect();
    assert_eq!(server.intern::<Assets>("256"), Err(TableError::Full { max: 256 }));
    assert_eq!(server.intern::<Assets>("255"), Ok(first[255]));
    assert_eq!(
        server.intern::<Settings>(&"x".repeat(33)),
        Err(TableError::TooLong { limit_bytes: 32 })
    );
    assert!(matches!(server.set_data(first[0], &4), Err(TableError::Invalid(_))));
    assert_eq!(server.set_data(Entry::<Assets>::NULL, &1), Err(TableError::Gone));
    assert_eq!((server.entries(), server.entries::<Settings>()), (first, vec![]));
}

#[test]
fn settings_replicate_with_change_events_and_ticks() {
    let (mut game, _) = pair::<Game>(1, link(10));
    let [gravity, cheats] = [("sv_gravity", "800"), ("sv_cheats", "0")]
        .map(|(name, value)| game.server.intern_with::<Settings>(name, &value.into()).unwrap());
    let first_tick = game.server.tick();
    run(&mut game, 10);
    assert_eq!(reported(&mut game.clients[0]), [gravity, cheats]);

    game.server.set_data(gravity, &"800".into()).unwrap();
    game.server.set_data(cheats, &"1".into()).unwrap();
    run(&mut game, 10);
    let client = &mut game.clients[0];
    assert_eq!(reported(client), [cheats]);
    assert_eq!((client.find("sv_cheats"), client.entry_at(1)), (Some(cheats), Some(cheats)));
    assert_eq!(client.data(cheats).as_deref(), Some("1"));
    assert_eq!(client.changed_since(first_tick), [cheats]);
    assert_eq!(game.server.changed_since(first_tick), [cheats]);
}

#[test]
fn an_overtaken_change_does_not_undo_the_later_one() {
    let (mut game, _) = pair::<Game>(1, link(50));
    let packets = [1, 2].map(|data| {
        game.server.intern_with::<Assets>("door", &data).unwrap();
        withhold(&mut game)
    });
    packets.iter().rev().for_each(|packet| deliver(&mut game, packet));
    assert_eq!(game.clients[0].data::<Assets>(game.server.find("door").unwrap()), Some(2));
}

#[test]
fn a_joiner_gets_a_compressed_copy_and_then_only_changes() {
    let mut game = empty_match::<Game>(1);
    let texts: Vec<_> =
        (0..256).map(|n| format!("models/props_wasteland/rock_{n:03}.mdl")).collect();
    let entries: Vec<_> =
        texts.iter().map(|text| game.server.intern::<Assets>(text).unwrap()).collect();
    let (_, peer) = game.join(client_config(), link(10));
    run(&mut game, 30);
    let all = client_events(&mut game.clients[0]);
    assert!(matches!(all[..2], [ClientEvent::Level(_), ClientEvent::Table(_)]) && all.len() == 258);
    assert!(
        entries.iter().zip(&texts).all(|(&at, text)| *game.clients[0].text(at).unwrap() == *text)
    );
    let copy_bytes = game.server.state_stats(peer).unwrap().table_bytes;
    assert!(copy_bytes < 256, "{copy_bytes} bytes");

    game.server.set_data(entries[200], &3).unwrap();
    run(&mut game, 30);
    assert_eq!(game.clients[0].data(entries[200]), Some(3));
    assert_eq!(game.server.state_stats(peer).unwrap().table_bytes - copy_bytes, 3);
}

#[test]
fn each_joiner_gets_the_table_as_it_stands() {
    let mut game = empty_match::<Game>(1);
    let mut join_and_read = |change: fn(&mut sendtable::Server<Game>)| {
        change(&mut game.server);
        join(&mut game, link(10));
        let client = game.clients.last().unwrap();
        let read =
            |entry| format!("{} {}", client.text(entry).unwrap(), client.data(entry).unwrap());
        client.entries::<Assets>().into_iter().map(read).collect::<Vec<_>>()
    };
    assert_eq!(join_and_read(|server| _ = server.intern_with::<Assets>("a", &1)), ["a 1"]);
    assert_eq!(join_and_read(|_| {}), ["a 1"]);
    assert_eq!(join_and_read(|server| _ = server.intern_with::<Assets>("a", &2)), ["a 2"]);
    assert!(join_and_read(|server| server.change_level("next").unwrap()).is_empty());
    assert_eq!(join_and_read(|server| _ = server.intern_with::<Assets>("b", &2)), ["b 2"]);
}

#[test]
fn an_ended_session_reports_its_entries_only_while_they_can_be_read() {
    let texts_after = |leave: fn(&mut Client<Game>, Address)| {
        // Only an encrypted session can be resumed.
        let mut game = Match::<Game>::new(1, ServerConfig::default()).unwrap();
        game.join(ClientConfig::default(), link(10));
        game.server.intern::<Assets>("old").unwrap();
        run(&mut game, 10);
        game.server.change_level("next").unwrap();
        game.server.intern::<Assets>("new").unwrap();
        let server = game.network.address(game.server_node());
        leave(&mut game.clients[0], server);
        run(&mut game, 30);
        server_events(&mut game.server);
        run(&mut game, 30);
        let client = &mut game.clients[0];
        let entries = reported::<Assets>(client).into_iter();
        entries
            .map(|entry| client.text(entry).expect("it resolves").to_string())
            .collect::<Vec<_>>()
    };
    assert_eq!(texts_after(|client, server| client.connect(server)), ["new"]);
    assert_eq!(
        texts_after(|client, server| client.resume([server], client.resume_token().unwrap())),
        ["new"]
    );
    // Nothing on the simulated network has this address, so no session begins.
    assert_eq!(
        texts_after(|client, _| client.connect("192.0.2.1:1".parse::<SocketAddr>().unwrap())),
        ["old"]
    );
}
