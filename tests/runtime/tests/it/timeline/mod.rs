//! What a player sees, frame by frame.

mod clock;
mod display;
mod glide;
mod messages;
mod model;
mod prediction;
mod rewind;
mod sessions;

use std::time::Duration;

use sendtable::sim::{Conditions, Match};
use sendtable::{
    Client, ClientConfig, ClientEvent, Frame, Id, PeerId, Server, ServerConfig, Time, Timeline,
};

use crate::support::protocols::timeline::*;
use crate::support::{SECOND, client_events, link, ms, server_events};

type Event = ClientEvent<FromServer>;

fn on_display() -> ClientConfig {
    ClientConfig::default().timeline(Timeline::Display)
}

fn mover(x: f64) -> Mover {
    Mover { x, ..Mover::default() }
}

/// What a test does in the server's ticks and in the client's frames.
trait Script {
    fn tick(&mut self, server: &mut Server<Stage>, peer: PeerId);
    fn frame(&mut self, client: &mut Client<Stage>, frame: Frame);
}

impl<T, F> Script for (T, F)
where
    T: FnMut(&mut Server<Stage>, PeerId),
    F: FnMut(&mut Client<Stage>, Frame),
{
    fn tick(&mut self, server: &mut Server<Stage>, peer: PeerId) {
        self.0(server, peer);
    }

    fn frame(&mut self, client: &mut Client<Stage>, frame: Frame) {
        self.1(client, frame);
    }
}

/// A server and a client, each with a loop of its own.
struct Rig {
    game: Match<Stage>,
    peer: PeerId,
    frame_length: Duration,
    next_tick: Time,
    next_frame: Time,
    /// The server's loop goes on, but ends no ticks.
    is_paused: bool,
}

impl Rig {
    /// 60 ticks and 60 frames a second.
    fn new(client: ClientConfig, link: Conditions) -> Self {
        Self::with(1, ServerConfig::default(), client, link, 60)
    }

    fn with(
        seed: u64,
        server: ServerConfig,
        client: ClientConfig,
        link: Conditions,
        frame_rate: u32,
    ) -> Self {
        let mut game = Match::new(seed, server).unwrap();
        let (_, peer) = game.join(client, link);
        let (now, frame_length) = (game.now(), SECOND / frame_rate);
        let mut rig = Self {
            game,
            peer,
            frame_length,
            next_tick: now,
            next_frame: now + ms(3),
            is_paused: false,
        };
        rig.run(2 * SECOND, |_, _| {}, |client, _| _ = client_events(client));
        rig
    }

    fn server(&mut self) -> &mut Server<Stage> {
        &mut self.game.server
    }

    fn client(&mut self) -> &mut Client<Stage> {
        &mut self.game.clients[0]
    }

    fn set_link(&mut self, link: Conditions) {
        self.game.network.set_conditions(self.game.client_node(0), link);
    }

    fn run(
        &mut self,
        duration: Duration,
        tick: impl FnMut(&mut Server<Stage>, PeerId),
        frame: impl FnMut(&mut Client<Stage>, Frame),
    ) {
        self.play(duration, &mut (tick, frame));
    }

    fn play(&mut self, duration: Duration, script: &mut impl Script) {
        let end = self.game.now() + duration;
        let nodes = (self.game.server_node(), self.game.client_node(0));
        let Match { server, clients, network, tick_length, .. } = &mut self.game;
        while self.next_tick.min(self.next_frame) < end {
            let now = self.next_tick.min(self.next_frame);
            network.advance(now - network.now());
            if now == self.next_tick {
                self.next_tick += *tick_length;
                network.receive(nodes.0, server);
                server_events(server);
                if !self.is_paused {
                    script.tick(server, self.peer);
                    server.end_tick(now);
                }
                network.send(nodes.0, server);
            } else {
                self.next_frame += self.frame_length;
                network.receive(nodes.1, &mut clients[0]);
                let frame = clients[0].begin_frame(now);
                script.frame(&mut clients[0], frame);
                network.send(nodes.1, &mut clients[0]);
            }
        }
        network.advance(end - network.now());
    }

    /// Moves an entity one unit a tick, and returns where each frame displayed it.
    fn watch(&mut self, id: Id<Mover>, duration: Duration) -> Vec<f64> {
        let mut shown = Vec::new();
        self.run(
            duration,
            |server, _| server.update(id, |it| it.x += 1.0).unwrap(),
            |client, _| {
                client_events(client);
                shown.extend(client.interpolated(id).map(|it| it.x));
            },
        );
        shown
    }
}

#[track_caller]
fn assert_always_moves(shown: &[f64]) {
    assert!(shown.len() > 5);
    let still = shown.windows(2).position(|pair| pair[1] <= pair[0]);
    assert_eq!(still, None, "{:?}", still.map(|at| &shown[at.saturating_sub(2)..=at + 1]));
}

fn send_due(client: &mut Client<Stage>, frame: Frame) {
    for _ in 0..frame.ticks_due {
        client.send_input(&Push { mark: 0 }).unwrap();
    }
}
