//! A seeded game that does everything a demo must hold, and what an observer sees of it.

use std::collections::BTreeMap;

use fastrand::Rng;
use sendtable::{Client, ClientEvent, EntityChange, Id, PeerId, Server, ServerConfig, Time};

use crate::support::client_events;
use crate::support::protocols::skirmish::{
    Assets, Blast, Chat, Door, FromServer, Hit, Names, Player, Score, Skirmish,
};

pub struct Game {
    random: Rng,
    /// The peer that owns some entities and has others hidden from it.
    pub favourite: Option<PeerId>,
    /// The mean number of ticks between level changes.
    pub level_ticks: u32,
}

impl Game {
    pub fn new(seed: u64) -> Self {
        Self { random: Rng::with_seed(seed), favourite: None, level_ticks: 400 }
    }

    /// Plays one tick, and returns its broadcasts.
    pub fn step(&mut self, server: &mut Server<Skirmish>) -> Vec<FromServer> {
        while server.poll_event().is_some() {}
        if self.random.u32(..self.level_ticks) == 0 {
            server.change_level(&format!("map {}", self.random.u8(..))).unwrap();
            (0..30)
                .for_each(|at| _ = server.intern::<Assets>(&format!("models/{at}.mdl")).unwrap());
        }
        for id in server.ids::<Player>() {
            self.act(server, id);
        }
        self.populate(server);
        self.speak(server)
    }

    fn act(&mut self, server: &mut Server<Skirmish>, id: Id<Player>) {
        let (random, tick) = (&mut self.random, server.tick().0);
        let mut player = server.get(id).unwrap();
        // Each rests now and then. Quarters survive quantising.
        if !(tick / 40 + u64::from(id)).is_multiple_of(3) {
            player.position[0] += 0.25 * f32::from(random.i8(-1..=3));
            player.position[1] -= 0.25;
        }
        match random.u32(..120) {
            0 => return server.despawn(id).unwrap(),
            1 => server.teleport(id).unwrap(),
            2..=4 => player.health = random.u8(..),
            5..=7 => player.ammo = random.u8(..),
            8 => player.items = (0..random.usize(..=6)).map(|_| random.u8(..)).collect(),
            9 => _ = server.set_owner(id, self.favourite.filter(|_| random.bool())),
            10 | 11 => _ = self.favourite.map(|peer| server.set_visible(id, peer, random.bool())),
            _ => {}
        }
        server.set(id, player).unwrap();
    }

    fn populate(&mut self, server: &mut Server<Skirmish>) {
        let random = &mut self.random;
        let asset = format!("assets/{}", random.u8(..));
        match random.u32(..30) {
            0..=2 => {
                let model = server.intern::<Assets>(&asset).unwrap();
                let position = [random.i8(..).into(), random.i8(..).into()];
                _ = server.spawn(Player { position, health: 100, ammo: 30, model, items: vec![] });
            }
            3 => _ = server.spawn(Door { open: false, sign: asset }),
            4 | 5 => _ = server.intern_with::<Assets>(&asset, &random.u8(..)).unwrap(),
            6 => _ = server.intern::<Names>(&format!("player {}", random.u8(..))).unwrap(),
            7 => _ = random.choice(server.ids::<Door>()).map(|id| server.despawn(id)),
            8 | 9 => {
                if let Some(id) = random.choice(server.ids::<Door>()) {
                    server.update(id, |door| door.open ^= true).unwrap();
                }
            }
            _ => {}
        }
    }

    fn speak(&mut self, server: &mut Server<Skirmish>) -> Vec<FromServer> {
        let (random, tick) = (&mut self.random, server.tick().0);
        let mut said = Vec::new();
        while random.u32(..5) == 0 {
            said.push(match random.u32(..3) {
                0 => FromServer::Chat(Chat { text: format!("said in tick {tick}") }),
                1 => FromServer::Score(Score { points: tick as u32 }),
                _ => {
                    let victims = server.ids().into_iter().take(random.usize(..4));
                    let hits = victims.map(|victim| Hit { victim, damage: 9 }).collect();
                    let sound = server.intern::<Assets>("boom.wav").unwrap();
                    FromServer::Blast(Blast { at: [1.0, 2.0], sound, hits })
                }
            });
        }
        said.iter().for_each(|message| _ = server.broadcast(message).unwrap());
        said
    }
}

/// All the state that a game can read.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct View {
    pub level: String,
    pub players: Vec<(Id<Player>, Player)>,
    pub doors: Vec<(Id<Door>, Door)>,
    pub entries: Vec<String>,
}

/// Servers and clients have these methods by the same names.
macro_rules! view {
    ($side:expr, $level:expr) => {{
        let assets = $side.entries::<Assets>().into_iter();
        let assets = assets.map(|it| format!("{it:?} {:?} {:?}", $side.text(it), $side.data(it)));
        let names = $side.entries::<Names>().into_iter();
        let names = names.map(|it| format!("{it:?} {:?}", $side.text(it)));
        View {
            level: format!("{:?}", $level),
            players: $side.entities(),
            doors: $side.entities(),
            entries: assets.chain(names).collect(),
        }
    }};
}

impl View {
    pub fn of_server(server: &Server<Skirmish>) -> Self {
        view!(server, Some(server.level()))
    }

    pub fn of_client(client: &Client<Skirmish>) -> Self {
        view!(client, client.level())
    }

    /// As someone sees it who owns nothing.
    pub fn public(mut self) -> Self {
        self.players.iter_mut().for_each(|(_, player)| player.ammo = 7);
        self
    }
}

/// Every event that waits, in words.
pub fn events(client: &mut Client<Skirmish>) -> Vec<String> {
    let words = |event| match event {
        ClientEvent::Entity(event) => match (event.of::<Player>(), event.of::<Door>()) {
            (Some(EntityChange::Changed { id, fields }), _) => {
                format!("Changed {id:?} {fields:?}, teleported: {}", fields.is_teleport())
            }
            (Some(player), _) => format!("{player:?}"),
            (_, door) => format!("{:?}", door.unwrap()),
        },
        event => format!("{event:?}"),
    };
    client_events(client).into_iter().map(words).collect()
}

/// A server's demo, with the world and the broadcasts of each of its ticks.
pub struct Recording {
    pub demo: Vec<u8>,
    pub ticks: BTreeMap<u64, (View, Vec<FromServer>)>,
}

impl Recording {
    /// Starts in the middle of a match.
    pub fn new(seed: u64, ticks: u32) -> Self {
        let mut server = Server::new(ServerConfig::default().first_generation(1)).unwrap();
        let mut game = Game::new(seed);
        for _ in 0..100 {
            game.step(&mut server);
            server.end_tick(Time::ZERO);
        }
        let mut recorder = server.record(Vec::new());
        let play = |_| {
            let (tick, said) = (server.tick().0, game.step(&mut server));
            server.end_tick(Time::ZERO);
            recorder.write().unwrap();
            (tick, (View::of_server(&server), said))
        };
        let ticks = (0..ticks).map(play).collect();
        Self { demo: recorder.finish().unwrap(), ticks }
    }
}
