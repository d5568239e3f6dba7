//! Maps, chat and old clients.

use sendtable::sim::{Conditions, Match};
use sendtable::{Client, ClientConfig, ClientEvent, DisconnectReason, ServerEvent};

use super::{Table, bad_link};
use crate::bot::Bot;
use crate::client::{self, View};
use crate::map::{Map, ROTATION};
use crate::old_bot::OldBot;
use crate::protocol::{Arena, FetchMap, Say, Ship};
use crate::rules::IDLE;
use crate::{protocol_v1 as v1, server};

#[test]
fn bots_fight_on_every_map_and_each_client_downloads_it() {
    let mut table = Table::new(4, 15, &[bad_link(); 4]);
    let mut bots = [0, 1, 2, 3].map(Bot::new);
    for _ in 0..38 * 60 {
        table.tick(|index, scene, map| bots[index].command(scene, map));
    }
    let crossroads = Map::parse(ROTATION[2].1.as_bytes()).unwrap();
    for (view, scene) in table.views.iter().zip(&table.scenes) {
        assert_eq!(view.tally.maps, ["foundry", "pillars", "crossroads"]);
        assert!(view.map.as_ref().unwrap().places(b'#').eq(crossroads.places(b'#')));
        assert_eq!(scene.ships().count(), 4);
        assert!(scene.pickups.iter().any(|pickup| &*pickup.1 == "ammo"));
        assert!(view.tally.frags > 0);
    }
}

#[test]
fn a_version_1_client_plays_beside_a_current_one() {
    let mut table = Table::new(5, 600, &[Conditions::default()]);
    let mut old = Client::<v1::Arena>::new(ClientConfig::default().insecure_seed(5)).unwrap();
    let node = table.net.network.add(bad_link());
    old.connect(table.net.network.address(table.net.server_node()));
    old.send(&v1::Join { name: "veteran".into() }).unwrap();
    let mut heard = Vec::new();
    for _ in 0..300 {
        table.tick(|_, _, _| IDLE);
        table.net.network.receive(node, &mut old);
        while let Some(event) = old.poll_event() {
            if let ClientEvent::Message(v1::FromServer::Said(said)) = event {
                heard.push(said.text);
            }
        }
        for _ in 0..old.begin_frame(table.net.now()).ticks_due {
            old.send_input(&v1::Command { thrust: None, fire: Some(0.0) }).unwrap();
        }
        table.net.network.send(node, &mut old);
    }
    assert_eq!((old.version(), &heard[..]), (Some(1), &["veteran joined".to_owned()][..]));
    let own = old.get(old.owned::<v1::Ship>()[0]).unwrap();
    assert!(own.hp == 100 && (1..20).contains(&own.ammo), "{own:?}");
    let Ship { name, health, shield, .. } = &table.scenes[0].others[0].1;
    assert_eq!((name.as_str(), *health, *shield), ("veteran", 100, 0));
}

#[test]
fn an_old_bot_hunts_down_a_current_player() {
    let mut table = Table::new(5, 600, &[Conditions::default()]);
    let mut old = OldBot::new(ClientConfig::default().insecure_seed(5), 5).unwrap();
    let node = table.net.network.add(bad_link());
    old.client.connect(table.net.network.address(table.net.server_node()));
    old.join("Vega").unwrap();
    for _ in 0..40 * 60 {
        table.tick(|_, _, _| IDLE);
        table.net.network.receive(node, &mut old.client);
        old.frame(table.net.now()).unwrap();
        table.net.network.send(node, &mut old.client);
    }
    assert_eq!(old.client.version(), Some(1));
    assert!(table.views[0].tally.scores["Vega v1"] > 0);
}

#[test]
fn a_flood_of_chat_is_cut_short() {
    let mut table = Table::new(6, 600, &[Conditions::default(); 2]);
    (0..1000).for_each(|_| table.net.clients[0].send(&Say { text: "spam".into() }).unwrap());
    table.idle(30);
    assert!((10..=11).contains(&table.views[1].tally.lines));
}

#[test]
fn asking_for_an_unknown_map_ends_the_session_and_removes_the_ship() {
    let mut table = Table::new(7, 600, &[Conditions::default(); 2]);
    table.net.clients[0].send(&FetchMap { name: "../secret".into() }).unwrap();
    table.idle(30);
    let reason = DisconnectReason::Remote("there is no such map".into());
    assert_eq!(table.views[0].ending, Some(reason));
    assert!(table.scenes[1].others.is_empty());
}

#[test]
fn a_client_leaves_a_server_whose_map_is_unusable() {
    for (file, why) in
        [(vec![], "24 lines"), (vec![0xFF; 984], "24 lines"), (vec![b'#'; 9999], "too large")]
    {
        let mut net = Match::<Arena>::new(8, server::config()).unwrap();
        net.server.change_level("odd").unwrap();
        net.add_client(client::config(), Conditions::default());
        let mut view = View::default();
        for _ in 0..60 {
            while let Some(event) = net.server.poll_event() {
                if let ServerEvent::Message { peer, .. } = event {
                    net.server.send_transfer(peer, "odd", &file[..]).unwrap();
                }
            }
            let now = net.now();
            view.frame(&mut net.clients[0], now, |_, _| IDLE).unwrap();
            net.tick();
        }
        assert!(view.failure.unwrap().contains(why));
        assert_eq!(view.ending, Some(DisconnectReason::Local));
    }
}
