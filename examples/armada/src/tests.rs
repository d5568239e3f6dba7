//! Matches between bots on the simulator.

use std::collections::BTreeSet;
use std::time::Duration;

use sendtable::sim::{Conditions, Match};

use crate::chart::Chart;
use crate::client::{self, Bridge, Order, own_admiral};
use crate::protocol::{Admiral, Armada, Score, Ship, Turret};
use crate::rules::{SEA, SEAT_TIME, SIGHT, TICK_RATE};
use crate::server::{self, Game};

struct Battle {
    net: Match<Armada>,
    game: Game,
    bridges: Vec<Bridge>,
    bots: Option<fastrand::Rng>,
}

impl Battle {
    fn new(players: u128) -> Self {
        let mut net = Match::new(1, server::config()).unwrap();
        let game = Game::new(&mut net.server, 1).unwrap();
        let mut battle = Self { net, game, bridges: Vec::new(), bots: None };
        (0..players).for_each(|secret| battle.join(secret));
        battle
    }

    fn join(&mut self, secret: u128) {
        let link = Conditions::default().delay(Duration::from_millis(50)).loss(0.05);
        self.net.add_client(client::config(secret), link);
        self.bridges.push(Bridge::default());
        self.play(2);
    }

    fn cut_off(&mut self, client: usize) {
        let node = self.net.client_node(client);
        self.net.network.set_conditions(node, Conditions::default().loss(1.0));
    }

    fn play(&mut self, seconds: u32) {
        (0..seconds * TICK_RATE).for_each(|_| self.tick());
    }

    fn tick(&mut self) {
        self.game.tick(&mut self.net.server).unwrap();
        self.net.tick();
        let now = self.net.now();
        for (client, bridge) in self.net.clients.iter_mut().zip(&mut self.bridges) {
            bridge.frame(client, now);
            let order = self.bots.as_mut().and_then(|random| crate::bot::think(client, random));
            order.into_iter().for_each(|order| order.give(client).unwrap());
        }
    }
}

#[test]
fn no_frame_has_an_enemy_in_the_fog_its_secrets_or_a_ship_without_its_turret() {
    let mut battle = Battle::new(4);
    battle.bots = Some(fastrand::Rng::with_seed(1));
    let (mut sightings, mut lookouts) = (0, Vec::new());
    for _ in 0..60 * TICK_RATE {
        battle.tick();
        lookouts.push(battle.net.server.entities::<Ship>());
        let recent = &lookouts[lookouts.len().saturating_sub(TICK_RATE as usize)..];
        for client in &battle.net.clients {
            let (side, ships) =
                (own_admiral(client).unwrap().side, client.interpolated_all::<Ship>());
            let turrets = client.interpolated_all::<Turret>();
            let armed = BTreeSet::from_iter(turrets.iter().map(|(_, turret)| turret.ship));
            assert_eq!(armed, ships.iter().map(|&(id, _)| id).collect());
            for (_, enemy) in ships.iter().filter(|(_, ship)| ship.side != side) {
                let sees = |(_, it): &(_, Ship)| {
                    it.side == side && it.position.distance(enemy.position) < 1.11 * SIGHT
                };
                assert!(recent.iter().flatten().any(sees));
                assert_eq!((enemy.hull, enemy.course), (0, None));
                sightings += 1;
            }
            client.for_each(|id, it: &Admiral| {
                assert!(it.side == side && it.stores.is_empty() != client.owns(id))
            });
        }
    }
    let (_, score) = battle.net.server.single::<Score>().unwrap();
    assert!(
        sightings > 1000 && score.sunk.iter().all(|&count| count > 0),
        "{sightings}, {score:?}"
    );
}

#[test]
fn each_order_gets_its_verdict() {
    let mut battle = Battle::new(2);
    let [own, enemy] = [0, 1].map(|at| battle.net.clients[at].owned::<Ship>()[0]);
    let mut give = |order: Order| {
        order.give(&mut battle.net.clients[0]).unwrap();
        battle.play(1);
        std::mem::take(&mut battle.bridges[0].news)
    };
    assert_eq!(give(Order::Sail(enemy, SEA / 2.0)), "That ship is not yours.");
    assert_eq!([Order::Build; 2].map(&mut give), ["", "There is too little timber."]);
    assert_eq!(give(Order::Sail(own, SEA / 2.0)), "");
    assert_eq!(battle.net.clients[0].get(own).unwrap().course, Some(SEA / 2.0));
}

#[test]
fn an_admiral_who_returns_in_time_has_the_same_fleet() {
    let mut battle = Battle::new(3);
    let fleet = battle.net.clients[0].owned::<Ship>();
    battle.cut_off(0);
    battle.play(40);
    assert_eq!(battle.bridges[2].news, "An admiral has dropped out.");
    battle.join(0);
    assert_eq!((battle.net.clients[3].owned::<Ship>(), fleet.len()), (fleet, 2));
    let chart = Chart::new(&battle.net.clients[3], &battle.bridges[3]).text();
    assert!(
        ["R→", "░", "Hulls [100, 100]", "is back"].iter().all(|it| chart.contains(it)),
        "{chart}"
    );

    battle.cut_off(3);
    battle.play(40 + SEAT_TIME.as_secs() as u32);
    assert_eq!(battle.net.server.ids::<Turret>().len(), 4);
}
