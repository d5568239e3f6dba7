//! Faults that the soak has found, each on its own.

mod display;
mod families;
mod messages;
mod relay;
mod rewinds;

use std::collections::BTreeMap;
use std::time::Duration;

use sendtable::sim::{Conditions, Match};
use sendtable::{ClientConfig, Id, PeerId, ServerConfig};
use test_soak::client::v2::protocol::*;

fn ship(x: f32) -> Ship {
    Ship {
        server: 0,
        berth: 0,
        changed_at: 0,
        position: [x, 0.0],
        odometer: 0.0,
        teleports: 0.0,
        hits: 0,
        hull: 0,
        shield: 0,
        orders: 0,
        cargo: 0,
        items: BTreeMap::new(),
        tags: [].into(),
        lights: Lights::empty(),
        registration: 0,
        cooldown: Duration::ZERO,
        log: Vec::new(),
    }
}

fn link() -> Conditions {
    Conditions::default().delay(Duration::from_millis(100))
}

/// A client that has a ship in the middle of its view.
fn start(config: ClientConfig) -> (Match<Convoy>, PeerId, Id<Ship>) {
    let mut game = Match::<Convoy>::new(1, ServerConfig::default()).unwrap();
    let (_, peer) = game.join(config, link());
    game.server.create_view(peer, [0.0, 0.0], 100.0).unwrap();
    let id = game.server.spawn(ship(0.0)).unwrap();
    game.run_for(Duration::from_secs(2));
    (game, peer, id)
}

fn set_link(game: &mut Match<Convoy>, link: Conditions) {
    game.network.set_conditions(game.client_node(0), link);
}

/// The message for a hit in this tick.
fn hit(game: &mut Match<Convoy>, ship: Id<Ship>) -> Blow {
    game.server.update(ship, |it| it.hits = 1).unwrap();
    Blow { ship, server: 0, berth: 0, hits: 1, at: game.server.tick() }
}

/// Plays three seconds of frames, and returns each ship's hits by `get`, without repeats.
fn watch(game: &mut Match<Convoy>, ids: [Id<Ship>; 2]) -> Vec<[Option<u32>; 2]> {
    let frame = |_| {
        game.tick();
        let (now, client) = (game.now(), &mut game.clients[0]);
        client.begin_frame(now);
        while client.poll_event().is_some() {}
        ids.map(|id| client.get(id).map(|ship| ship.hits))
    };
    let mut frames = Vec::from_iter((0..180).map(frame));
    frames.dedup();
    frames
}
