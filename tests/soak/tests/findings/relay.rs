//! What spectators get through a relay.

use sendtable::sim::{Conditions, Match, Node};
use sendtable::{Client, ClientConfig, Relay, RelayConfig, ServerConfig, Visibility};
use test_soak::client::v2::protocol::*;

use crate::{link, ship};

/// A server, its relay and a spectator.
struct Stadium {
    game: Match<Convoy>,
    relay: Relay,
    spectator: Client<Convoy>,
    upstream: Node,
    downstream: Node,
    seat: Node,
}

impl Stadium {
    fn new() -> Self {
        let mut game = Match::<Convoy>::new(1, ServerConfig::default()).unwrap();
        let config = RelayConfig::default()
            .upstream(ClientConfig::default().insecure_seed(1))
            .downstream(ServerConfig::default().insecure_seed(2));
        let mut relay = Relay::new::<Convoy>(config).unwrap();
        let mut spectator = Client::new(ClientConfig::default().insecure_seed(3)).unwrap();
        let [upstream, downstream, seat] =
            [(); 3].map(|()| game.network.add(Conditions::default()));
        relay.connect(game.network.address(game.server_node()));
        spectator.connect(game.network.address(downstream));
        Self { game, relay, spectator, upstream, downstream, seat }
    }

    fn tick(&mut self) {
        while self.game.server.poll_event().is_some() {}
        self.game.tick();
        let (now, network) = (self.game.now(), &mut self.game.network);
        network.receive(self.upstream, self.relay.upstream());
        network.receive(self.downstream, self.relay.downstream());
        self.relay.update(now);
        while self.relay.poll_event().is_some() {}
        network.send(self.upstream, self.relay.upstream());
        network.send(self.downstream, self.relay.downstream());
        network.receive(self.seat, &mut self.spectator);
        self.spectator.begin_frame(now);
        while self.spectator.poll_event().is_some() {}
        network.send(self.seat, &mut self.spectator);
    }
}

#[test]
fn a_spectator_who_misses_an_absence_does_not_blend_over_its_teleport() {
    let mut stadium = Stadium::new();
    let id = stadium.game.server.spawn(ship(0.0)).unwrap();
    let mut shown = Vec::new();
    for step in 0..240 {
        let Match { server, network, .. } = &mut stadium.game;
        server.set_visible_by_default(id, step != 120).unwrap();
        server.update(id, |ship| ship.odometer += 1.0).unwrap();
        if step == 120 {
            server.update(id, |ship| ship.teleports = 1.0).unwrap();
            server.teleport(id).unwrap();
        }
        let loss = if (119..128).contains(&step) { 1.0 } else { 0.0 };
        network.set_downlink(stadium.seat, link().loss(loss));
        stadium.tick();
        shown.push(stadium.spectator.interpolated(id).map(|ship| ship.teleports));
    }
    shown.dedup();
    assert_eq!(shown, [None, Some(0.0), Some(1.0)]);
}

#[test]
fn a_member_that_is_hidden_with_its_last_state_leaves_spectators_too() {
    let mut stadium = Stadium::new();
    let server = &mut stadium.game.server;
    let [root, child, other] = [(); 3].map(|()| server.spawn(ship(0.0)).unwrap());
    server.set_visibility(root, Visibility::All).unwrap();
    [child, other].into_iter().for_each(|id| server.attach(id, root).unwrap());
    (0..120).for_each(|_| stadium.tick());
    assert!(stadium.spectator.contains(child));

    let (now, server) = (stadium.game.now(), &mut stadium.game.server);
    server.update(child, |ship| ship.hits = 1).unwrap();
    server.end_tick(now);
    server.detach(child).unwrap();
    (0..60).for_each(|_| stadium.tick());
    assert_eq!([root, child].map(|id| stadium.spectator.contains(id)), [true, false]);
}
