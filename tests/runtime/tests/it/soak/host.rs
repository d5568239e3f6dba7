//! The server. It is of version 2, so it translates for version 1 and version 3 translates for it.

use std::collections::BTreeMap;

use fastrand::Rng;
use sendtable::{Admission, Id, PeerId, Server, ServerConfig, ServerEvent};

use crate::soak::guest::Picture;
use crate::soak::releases::{Body, Release};
use crate::soak::{Counts, SEATS, TICK_RATE};
use crate::support::protocols::v2::{Bang, Command, FromClient, Player, Raid, Say, Sounds};

/// Version 1's limits.
const MAX_PLAYERS: usize = 16;
const MAX_SOUNDS: u8 = 4;

pub static MAP: [u8; 6000] = {
    let (mut map, mut at) = ([0; 6000], 0);
    while at < map.len() {
        map[at] = (at % 251) as u8;
        at += 1;
    }
    map
};

pub struct Host {
    pub server: Server<Raid>,
    sessions: BTreeMap<PeerId, Session>,
    players: Vec<Id<Player>>,
    said: u64,
}

#[derive(Default)]
struct Session {
    seat: u8,
    heard: u64,
    last_input: u64,
}

impl Host {
    pub fn new(seed: u64) -> Self {
        // A seat whose client crashed holds a second place until that times out.
        let config = ServerConfig::default().max_peers(3 * SEATS).tick_rate(TICK_RATE);
        let server = Server::new(config.admission(Admission::Ask).insecure_seed(seed)).unwrap();
        Self { server, sessions: BTreeMap::new(), players: Vec::new(), said: 0 }
    }

    pub fn listen(&mut self, counts: &mut Counts) {
        let server = &mut self.server;
        while let Some(event) = server.poll_event() {
            match event {
                ServerEvent::JoinRequested(request) => {
                    if let Ok(peer) = server.accept(request.id) {
                        let seat = request.credential[0];
                        self.sessions.insert(peer, Session { seat, ..Session::default() });
                        counts.joins += 1;
                    }
                }
                ServerEvent::Ready { peer } => _ = server.send_transfer(peer, "map", &MAP[..]),
                ServerEvent::Message { peer, message: FromClient::Say(say) } => {
                    let session = self.sessions.get_mut(&peer).unwrap();
                    session.heard += 1;
                    assert_eq!(say.text.parse(), Ok(session.heard));
                    counts.messages += 1;
                }
                ServerEvent::Moved { .. } => counts.moves += 1,
                ServerEvent::Disconnected { peer, .. } => {
                    self.sessions.remove(&peer).unwrap();
                    counts.leaves += 1;
                }
                ServerEvent::InvalidEntity { error, .. } => panic!("{error}"),
                _ => {}
            }
        }
        for (&peer, session) in &mut self.sessions {
            while let Some(next) = server.poll_input::<Command>(peer) {
                assert_eq!(next.number, session.last_input + next.missed + 1);
                assert_eq!(next.input.serial, next.number as u16);
                session.last_input = next.number;
                counts.inputs += 1;
            }
        }
    }

    /// One tick of a game that makes no sense and touches everything.
    pub fn play(&mut self, rng: &mut Rng) {
        let server = &mut self.server;
        for &id in self.players.iter().filter(|_| rng.u8(..3) == 0) {
            let walk = |player: &mut Player| player.x = (player.x + 64.5) % 128.0 - 64.0;
            server.update(id, walk).unwrap();
        }
        let peer = rng.choice(&self.sessions).map(|(&peer, session)| (peer, session.seat));
        let sound = |rng: &mut Rng, server: &mut Server<Raid>| {
            let text = format!("{}{}", server.level().name, rng.u8(..MAX_SOUNDS));
            server.intern_with::<Sounds>(&text, &rng.u8(..16)).unwrap()
        };
        match (rng.u8(..40), rng.choice(self.players.iter().copied()), peer) {
            (0..3, ..) if self.players.len() < MAX_PLAYERS => {
                let player = Player { x: 0.0, health: 1, ammo: 0, gold: 0, mass: 1.0, shield: 0 };
                self.players.push(server.spawn(player).unwrap());
            }
            (3, Some(id), _) => {
                server.despawn(id).unwrap();
                self.players.retain(|&other| other != id);
            }
            (4, Some(id), Some((peer, seat))) if server.is_connected(peer) => {
                server.set_owner(id, peer).unwrap();
                server.update(id, |player| player.gold = seat + 1).unwrap();
            }
            (5 | 6, Some(id), Some((peer, _))) if server.is_connected(peer) => {
                server.set_visible(id, peer, rng.bool()).unwrap();
            }
            (7..10, Some(id), _) => server.update(id, |it| it.health = rng.u8(..)).unwrap(),
            (10, Some(id), _) => server.teleport(id).unwrap(),
            (11 | 12, Some(by), _) => {
                let sound = sound(rng, server);
                server.broadcast(&Bang { sound, by }).unwrap();
            }
            (13..17, ..) => self.speak(),
            _ => {}
        }
    }

    pub fn speak(&mut self) {
        self.said += 1;
        self.server.broadcast(&Say { text: self.said.to_string() }).unwrap();
    }

    pub fn change_map(&mut self) {
        self.players.clear();
        self.server.change_level(&format!("map{}/", self.server.level().number)).unwrap();
    }

    pub fn kick(&mut self, seat: u8) {
        for (&peer, _) in self.sessions.iter().filter(|(_, session)| session.seat == seat) {
            self.server.disconnect(peer, "kicked");
        }
    }

    /// Whether there is a session for each seat and no more, with no kick on its way to a client.
    pub fn is_settled(&self) -> bool {
        self.sessions.len() == SEATS && self.sessions.keys().all(|&it| self.server.is_connected(it))
    }

    /// What a seat's client should hold.
    pub fn picture(&self, seat: u8) -> Picture {
        let server = &self.server;
        let (&peer, session) = self.sessions.iter().find(|(_, it)| it.seat == seat).unwrap();
        let has_volumes = server.peer_version(peer) != Some(1);
        let sounds = server.entries::<Sounds>().into_iter().map(|entry| {
            (server.text(entry).unwrap().to_string(), server.data(entry).filter(|_| has_volumes))
        });
        let players = self.players.iter().filter(|&&id| server.is_visible(id, peer)).map(|&id| {
            let (body, is_own) =
                (Raid::body(&server.get(id).unwrap()), server.owner(id) == Some(peer));
            (id.into(), (Body { gold: if is_own { body.gold } else { 0 }, ..body }, is_own))
        });
        Picture {
            level: server.level().name,
            sounds: sounds.collect(),
            players: players.collect(),
            counts: (Some(self.said), session.heard),
        }
    }
}
