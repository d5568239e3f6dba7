//! The game on the simulator. tests/it runs the program itself.

mod motion;
mod rockets;
mod screen;
mod session;

use std::time::Duration;

use glam::Vec2;
use sendtable::Id;
use sendtable::sim::{Conditions, Match};

use crate::client::{self, Scene, View};
use crate::map::Map;
use crate::protocol::{Arena, Command, Join, Ship};
use crate::rules::IDLE;
use crate::server::{self, Game};

/// What `--lag 150 --loss 10` asks for.
fn bad_link() -> Conditions {
    Conditions::default().delay(Duration::from_millis(75)).loss(0.1)
}

struct Table {
    net: Match<Arena>,
    game: Game,
    views: Vec<View>,
    scenes: Vec<Scene>,
}

impl Table {
    /// A match in which every client has its ship, and has had time to set its clock.
    fn new(seed: u64, round_seconds: u32, links: &[Conditions]) -> Self {
        let mut net = Match::new(seed, server::config()).unwrap();
        let game = Game::new(&mut net.server, round_seconds, seed).unwrap();
        for &link in links {
            let index = net.add_client(client::config(), link);
            net.clients[index].send(&Join { name: format!("p{index}") }).unwrap();
        }
        let views = links.iter().map(|_| View::default()).collect();
        let mut table = Self { net, game, views, scenes: Vec::new() };
        table.idle(300);
        assert!(table.scenes.iter().all(|scene| scene.own.is_some()), "seed {seed}");
        table
    }

    /// `pilot` is given the client's index.
    fn tick(&mut self, mut pilot: impl FnMut(usize, &Scene, &Map) -> Command) {
        self.game.tick(&mut self.net.server).unwrap();
        let now = self.net.now();
        let seats = self.views.iter_mut().zip(&mut self.net.clients).enumerate();
        let scenes = seats.map(|(index, (view, client))| {
            view.frame(client, now, |scene, map| pilot(index, scene, map)).unwrap()
        });
        self.scenes = scenes.collect();
        self.net.tick();
    }

    fn idle(&mut self, ticks: u32) {
        (0..ticks).for_each(|_| self.tick(|_, _, _| IDLE));
    }

    fn own(&self, index: usize) -> (Id<Ship>, Ship) {
        self.scenes[index].own.clone().unwrap()
    }

    fn place(&mut self, index: usize, x: f32, y: f32) {
        let (id, _) = self.own(index);
        self.net.server.update(id, |ship| ship.position = Vec2::new(x, y)).unwrap();
        self.net.server.teleport(id).unwrap();
        self.idle(60);
    }
}

fn fly(angle: f32) -> Command {
    Command { thrust: Some(angle), ..IDLE }
}
