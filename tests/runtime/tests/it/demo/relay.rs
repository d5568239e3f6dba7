//! Spectators behind relays, in the simulator.

use std::collections::BTreeMap;
use std::time::Duration;

use sendtable::sim::{Conditions, Match, Node};
use sendtable::{
    Address, Admission, Client, ClientConfig, ClientEvent, DisconnectReason, Protocol, Redirect,
    Refusal, Relay, RelayConfig, RelayEvent, ServerConfig, ServerEvent, UpstreamLoss,
};

use crate::demo::TICK;
use crate::demo::game::{Game, View, events};
use crate::support::protocols::skirmish::{Chat, Door, FromServer, Player, Score, Skirmish};
use crate::support::protocols::talk::{self, Line, Talk};
use crate::support::protocols::{v1, v3};
use crate::support::{messages, pump_relay};

struct Hop {
    relay: Relay,
    up: Node,
    down: Node,
    events: Vec<RelayEvent>,
}

/// A server with relays, whose spectators speak `S`.
struct Stadium<P, S> {
    net: Match<P>,
    hops: Vec<Hop>,
    spectators: Vec<(Node, Client<S>)>,
}

impl<P: Protocol, S: Protocol> Stadium<P, S> {
    fn new(config: ServerConfig) -> Self {
        Self { net: Match::new(1, config).unwrap(), hops: Vec::new(), spectators: Vec::new() }
    }

    fn end_of_chain(&self) -> Address {
        self.net.network.address(self.hops.last().map_or(self.net.server_node(), |hop| hop.down))
    }

    fn chain<R: Protocol>(&mut self, config: RelayConfig, uplink: Conditions) {
        let mut relay = Relay::new::<R>(config).unwrap();
        relay.connect(self.end_of_chain());
        let (up, down) =
            (self.net.network.add(uplink), self.net.network.add(Conditions::default()));
        self.hops.push(Hop { relay, up, down, events: Vec::new() });
    }

    fn add_spectator(&mut self, link: Conditions) {
        let config = ClientConfig::default().insecure_seed(self.spectators.len() as u64);
        let mut client = Client::new(config).unwrap();
        client.connect(self.end_of_chain());
        self.spectators.push((self.net.network.add(link), client));
    }

    fn tick(&mut self) {
        self.net.tick();
        let network = &mut self.net.network;
        for Hop { relay, up, down, events } in &mut self.hops {
            events.extend(pump_relay(network, relay, *up, *down));
        }
        for (node, client) in &mut self.spectators {
            network.receive(*node, client);
            network.send(*node, client);
        }
    }

    fn idle(&mut self, ticks: u32) {
        for _ in 0..ticks {
            while self.net.server.poll_event().is_some() {}
            self.tick();
        }
    }

    fn spectator(&mut self, index: usize) -> &mut Client<S> {
        &mut self.spectators[index].1
    }
}

fn lossy() -> Conditions {
    Conditions::default().delay(2 * TICK).jitter(TICK).loss(0.05)
}

fn with_places(places: usize) -> RelayConfig {
    RelayConfig::default()
        .upstream(ClientConfig::default().insecure_seed(1))
        .downstream(ServerConfig::default().max_peers(places).insecure_seed(2))
}

/// Plays one match, and returns what the server sent.
fn broadcast(relays: usize, spectators: usize) -> u64 {
    let mut stadium = Stadium::<Skirmish, Skirmish>::new(ServerConfig::default());
    for hop in 0..relays {
        // The server's own link is the same in every run.
        stadium.chain::<Skirmish>(
            with_places(1000),
            if hop == 0 { Conditions::default() } else { lossy() },
        );
    }
    let mut game = Game::new(11);
    game.level_ticks = u32::MAX;
    for tick in 0..150 {
        if tick == 60 {
            stadium.net.server.change_level("second half").unwrap();
        }
        if tick * 10 < spectators {
            let link = if relays == 0 { Conditions::default() } else { lossy() };
            (0..spectators.min(10)).for_each(|_| stadium.add_spectator(link));
        }
        game.step(&mut stadium.net.server);
        stadium.tick();
    }
    stadium.net.heal();
    stadium.idle(70);
    let truth = View::of_server(&stadium.net.server).public();
    assert!(truth.players.len() > 1 && stadium.net.server.level().number > 0);
    assert_eq!((stadium.spectators.len(), stadium.net.server.peers().len()), (spectators, 1));
    for (_, spectator) in &stadium.spectators {
        assert!(spectator.is_synced());
        assert_eq!(View::of_client(spectator), truth);
    }
    stadium.net.network.uplink_stats(stadium.net.server_node()).sent_wire_bytes()
}

#[test]
fn a_thousand_spectators_behind_two_relays_converge_and_cost_the_server_one() {
    let (crowd, one, direct) = (broadcast(2, 1000), broadcast(2, 1), broadcast(0, 1));
    println!("{crowd} bytes for the crowd, {one} for one behind relays, {direct} for one client");
    assert!(crowd <= one && crowd <= direct, "{crowd} bytes, against {one} and {direct}");
}

#[test]
fn a_delayed_spectator_gets_the_servers_own_ticks_and_messages_no_sooner_than_it_should() {
    let mut stadium = Stadium::<Skirmish, Skirmish>::new(ServerConfig::default());
    stadium.chain::<Skirmish>(with_places(4).delay(Duration::from_secs(2)), Conditions::default());
    stadium.add_spectator(Conditions::default());
    stadium.idle(20);
    let (mut game, mut history) = (Game::new(3), BTreeMap::new());
    let (mut said, mut heard, mut checked) = (Vec::new(), Vec::new(), 0);
    for _ in 0..900 {
        let now = stadium.net.server.tick().0;
        game.favourite = stadium.net.server.peers().first().copied();
        said.extend(game.step(&mut stadium.net.server));
        history.insert(now, View::of_server(&stadium.net.server).public());
        stadium.tick();
        let spectator = stadium.spectator(0);
        for message in messages(spectator) {
            if let FromServer::Chat(Chat { text }) = &message {
                let tick: u64 = text.rsplit(' ').next().unwrap().parse().unwrap();
                assert!((120..135).contains(&(now - tick)), "{text}, heard in {now}");
                heard.push(message);
            }
        }
        for id in spectator.ids::<Player>() {
            let (player, tick) = spectator.get_with_tick(id).unwrap();
            assert!(tick.0 + 120 <= now);
            assert!(history[&tick.0].players.contains(&(id, player)), "{id:?} in {tick:?}");
            checked += 1;
        }
    }
    said.retain(|message| matches!(message, FromServer::Chat(_)));
    assert!(checked > 1000 && heard.len() > 30 && said.starts_with(&heard));
}

#[test]
fn a_spectator_can_interpolate_behind_a_bad_uplink() {
    let mut stadium = Stadium::<Skirmish, Skirmish>::new(ServerConfig::default());
    stadium.chain::<Skirmish>(with_places(4), lossy());
    stadium.add_spectator(Conditions::default());
    let mut game = Game::new(3);
    game.level_ticks = u32::MAX;
    for _ in 0..1800 {
        game.step(&mut stadium.net.server);
        stadium.tick();
        let now = stadium.net.now();
        stadium.spectator(0).begin_frame(now);
    }
    let (stats, newest) =
        (stadium.spectator(0).state_stats(), stadium.spectator(0).newest_tick().unwrap());
    assert!(stats.frames > 1700 && stats.starved_frames < stats.frames / 50, "{stats:?}");
    assert!((1785..=1800).contains(&newest.0), "{newest:?}");
    assert!(events(stadium.spectator(0)).iter().any(|event| event.ends_with("teleported: true")));
}

#[test]
fn a_late_spectator_gets_a_still_world_and_the_latest_messages_even_after_a_stall() {
    let mut stadium = Stadium::<Skirmish, Skirmish>::new(ServerConfig::default());
    stadium.chain::<Skirmish>(with_places(4), Conditions::default());
    let mut game = Game::new(5);
    for _ in 0..2 {
        stadium.net.exchange(Duration::from_secs(5));
        for _ in 0..100 {
            game.step(&mut stadium.net.server);
            stadium.tick();
        }
    }
    stadium.net.server.broadcast(&Score { points: 42 }).unwrap();
    stadium.idle(60);
    stadium.add_spectator(Conditions::default());
    stadium.idle(60);
    assert_eq!(messages(stadium.spectator(0)), [FromServer::Score(Score { points: 42 })]);
    let truth = View::of_server(&stadium.net.server).public();
    assert_eq!(View::of_client(stadium.spectator(0)), truth);
}

#[test]
fn a_late_spectator_gets_the_latest_message_of_each_key() {
    use crate::support::protocols::shop::{Course, FromServer, Shop};

    let mut stadium = Stadium::<Shop, Shop>::new(ServerConfig::default());
    stadium.chain::<Shop>(with_places(4), Conditions::default());
    for (serial, ship) in [(1, 5), (2, 6), (3, 5)] {
        stadium.idle(60);
        stadium.net.server.broadcast(&Course { serial, ship }).unwrap();
    }
    stadium.idle(60);
    stadium.add_spectator(Conditions::default());
    stadium.idle(60);
    let expected = [Course { serial: 3, ship: 5 }, Course { serial: 2, ship: 6 }];
    assert_eq!(messages(stadium.spectator(0)), expected.map(FromServer::from));
}

fn farewell<P: Protocol>(client: &mut Client<P>) -> Option<String> {
    std::iter::from_fn(|| client.poll_event()).find_map(|event| match event {
        ClientEvent::Disconnected(DisconnectReason::Remote(text)) => Some(text),
        _ => None,
    })
}

#[test]
fn a_lost_upstream_is_reported_down_the_chain_after_what_was_delayed() {
    let mut stadium = Stadium::<Talk, Talk>::new(ServerConfig::default());
    stadium.chain::<Talk>(with_places(4).delay(Duration::from_secs(1)), Conditions::default());
    stadium.chain::<Talk>(with_places(4), Conditions::default());
    stadium.add_spectator(Conditions::default());
    stadium.idle(20);
    let server = &mut stadium.net.server;
    server.broadcast(&Line { number: 7 }).unwrap();
    server.disconnect(server.peers()[0], "match over");
    stadium.idle(50);
    let lost = UpstreamLoss::Disconnected(DisconnectReason::Remote("match over".into()));
    assert_eq!(stadium.hops[0].events.last(), Some(&RelayEvent::UpstreamLost(lost)));
    assert_eq!(stadium.spectator(0).poll_event(), Some(ClientEvent::Connected));
    assert_eq!(stadium.spectator(0).poll_event(), None);
    stadium.idle(60);
    let line = ClientEvent::Message(talk::FromServer::Line(Line { number: 7 }));
    assert_eq!(stadium.spectator(0).poll_event(), Some(line));
    stadium.idle(60);
    let text = farewell(stadium.spectator(0)).unwrap();
    assert!(
        text.starts_with("the relay lost its upstream") && text.contains("match over"),
        "{text}"
    );
    stadium.idle(120);
    assert!(stadium.hops.iter().all(|hop| hop.relay.is_finished()));
}

#[test]
fn a_silent_upstream_a_redirect_and_an_overflow_are_reported_too() {
    for cause in ["timed out", "redirected", "room"] {
        let mut stadium = Stadium::<Skirmish, Skirmish>::new(ServerConfig::default());
        let limit = if cause == "room" { 2000 } else { 1 << 20 };
        let config = with_places(4).delay(Duration::from_secs(1)).max_delayed_bytes(limit);
        stadium.chain::<Skirmish>(config, Conditions::default());
        stadium.add_spectator(Conditions::default());
        let mut game = Game::new(1);
        for _ in 0..120 {
            game.step(&mut stadium.net.server);
            stadium.tick();
        }
        let (here, server) =
            (stadium.net.network.address(stadium.net.server_node()), &mut stadium.net.server);
        match cause {
            "timed out" => stadium
                .net
                .network
                .set_conditions(stadium.hops[0].up, Conditions::default().loss(1.0)),
            "redirected" => server.redirect(server.peers()[0], &Redirect::to(here)),
            _ => {}
        }
        stadium.idle(25 * 60);
        let text = farewell(stadium.spectator(0)).unwrap();
        assert!(text.contains(cause), "{text}");
    }
}

#[test]
fn the_game_decides_whether_to_admit_the_relay() {
    for credential in ["press pass", "forgery"] {
        let mut stadium =
            Stadium::<Talk, Talk>::new(ServerConfig::default().admission(Admission::Ask));
        let config =
            RelayConfig::default().upstream(ClientConfig::default().credential(credential));
        stadium.chain::<Talk>(config, Conditions::default());
        for _ in 0..20 {
            stadium.tick();
            match stadium.net.server.poll_event() {
                Some(ServerEvent::JoinRequested(request))
                    if request.credential == b"press pass" =>
                {
                    stadium.net.server.accept(request.id).unwrap();
                }
                Some(ServerEvent::JoinRequested(request)) => {
                    stadium.net.server.refuse(request.id, "no")
                }
                _ => {}
            }
        }
        let refused =
            UpstreamLoss::Disconnected(DisconnectReason::Refused(Refusal::Denied("no".into())));
        let expected = if credential == "forgery" {
            RelayEvent::UpstreamLost(refused)
        } else {
            RelayEvent::UpstreamConnected
        };
        assert_eq!(stadium.hops[0].events, [expected]);
    }
}

#[test]
fn a_relay_speaks_every_version_of_the_lock_on_both_sides() {
    let mut old = Stadium::<v3::Raid, v1::Raid>::new(ServerConfig::default());
    old.chain::<v3::Raid>(with_places(4), lossy());
    old.add_spectator(lossy());
    old.idle(90);
    let pilot = v3::Pilot { x: 1.5, health: 9, ammo: 1, gold: 2, mass: 3.0, shield: 4 };
    let by = old.net.server.spawn(pilot).unwrap();
    let sound = old.net.server.intern::<v3::Assets>("boom").unwrap();
    old.net.server.broadcast(&v3::Bang { sound, by }).unwrap();
    old.idle(90);
    let client = old.spectator(0);
    let bang = std::iter::from_fn(|| client.poll_event()).find_map(|event| match event {
        ClientEvent::Message(v1::FromServer::Bang(bang)) => Some(bang),
        _ => None,
    });
    let v1::Bang { sound, by } = bang.unwrap();
    assert_eq!((client.version(), client.text(sound).as_deref()), (Some(1), Some("boom")));
    assert_eq!(client.get(by).map(|player| (player.x, player.hp)), Some((1.5, 9)));

    let mut new = Stadium::<v1::Raid, v3::Raid>::new(ServerConfig::default());
    new.chain::<v3::Raid>(with_places(4), lossy());
    new.add_spectator(lossy());
    new.net.server.spawn(v1::Player { x: 2.5, hp: 8, ammo: 1, gold: 2, mass: 3.0 }).unwrap();
    new.idle(120);
    let pilots = new.spectator(0).entities::<v3::Pilot>();
    assert_eq!((new.spectator(0).version(), pilots[0].1.x, pilots[0].1.health), (Some(3), 2.5, 8));
}

#[test]
fn spectators_get_the_last_state_and_the_pause_after_it_before_the_farewell() {
    for (delay_ticks, pause_ticks) in [(0, 2), (300, 2), (300, 240)] {
        let mut stadium = Stadium::<Skirmish, Skirmish>::new(ServerConfig::default());
        stadium.chain::<Skirmish>(with_places(8).delay(TICK * delay_ticks), Conditions::default());
        (0..8).for_each(|_| stadium.add_spectator(lossy().loss(0.2)));
        stadium.idle(120);
        let door = stadium.net.server.spawn(Door { open: false, sign: "playing".into() }).unwrap();
        stadium.idle(120);
        stadium.net.server.update(door, |door| door.sign = "red wins".into()).unwrap();
        stadium.idle(pause_ticks);
        let server = &mut stadium.net.server;
        server.disconnect(server.peers()[0], "match over");
        let mut shown_ticks = [0; 8];
        for _ in 0..delay_ticks + 240 {
            stadium.idle(1);
            for ((_, spectator), shown) in stadium.spectators.iter().zip(&mut shown_ticks) {
                let has_result = spectator.get(door).is_some_and(|door| door.sign == "red wins");
                *shown += u32::from(has_result && spectator.is_connected());
            }
        }
        assert!(shown_ticks.iter().all(|&shown| shown >= pause_ticks), "{shown_ticks:?}");
        assert!(farewell(stadium.spectator(0)).unwrap().contains("match over"));
    }
}
