//! The server's game: who is playing, on which map, and what they say. It does no IO.

mod combat;
mod pickups;

use std::collections::BTreeMap;
use std::time::Duration;

use sendtable::{DisconnectReason, Id, JoinRequest, PeerId, Server, ServerConfig, Tick, query};

use self::pickups::Pickups;
use crate::Result;
use crate::map::{self, Map};
use crate::protocol::{Arena, FetchMap, Join, Said, Say, ServerHandler, Ship};
use crate::rules::TICK_RATE;

pub const MAX_PLAYERS: u8 = 16;

/// Each line costs a player this many ticks, and one who is ten lines in debt is not heard.
const CHAT_TICKS: u64 = TICK_RATE as u64;

pub fn config() -> ServerConfig {
    ServerConfig::default()
        .short_headers(true)
        .max_peers(MAX_PLAYERS.into())
        .tick_rate(TICK_RATE)
        .max_rewind(Duration::from_millis(400))
}

pub struct Game {
    /// Whether new players are refused, in a server that asks.
    pub is_closing: bool,
    players: BTreeMap<PeerId, Player>,
    round: Round,
    round_ticks: u64,
    rng: fastrand::Rng,
}

struct Player {
    name: String,
    colour: u8,
    /// Set once the client has the map.
    ship: Option<Id<Ship>>,
    joined_at: Tick,
    wrecked_at: Tick,
    chat_paid_at: Tick,
}

struct Round {
    map: Map,
    pickups: Pickups,
    began: Tick,
}

impl Round {
    /// Changes to the next map. That despawns every entity and empties the precache table.
    fn begin(server: &mut Server<Arena>) -> Result<Self> {
        let (name, file) = map::ROTATION[server.level().number as usize % map::ROTATION.len()];
        let map = Map::parse(file.as_bytes())?;
        server.change_level(name)?;
        // What is interned now reaches clients with the level, before they load it.
        combat::precache(server)?;
        let pickups = Pickups::precache(server, &map)?;
        Ok(Self { map, pickups, began: server.tick() })
    }
}

impl Game {
    pub fn new(server: &mut Server<Arena>, round_seconds: u32, seed: u64) -> Result<Self> {
        Ok(Self {
            is_closing: false,
            players: BTreeMap::new(),
            round: Round::begin(server)?,
            round_ticks: u64::from(round_seconds) * u64::from(TICK_RATE),
            rng: fastrand::Rng::with_seed(seed),
        })
    }

    /// All that happens between the socket's `receive` and `end_tick`.
    pub fn tick(&mut self, server: &mut Server<Arena>) -> Result<()> {
        self.dispatch(server);
        self.fly_rockets(server)?;
        for peer in server.peers() {
            self.respawn(server, peer)?;
            self.obey(server, peer)?;
        }
        self.round.pickups.tick(server)?;

        if server.tick() - self.round.began >= self.round_ticks {
            let ships = server.entities::<Ship>().into_iter().map(|(_, ship)| ship);
            if let Some(best) = ships.filter(|ship| ship.score > 0).max_by_key(|ship| ship.score) {
                announce(server, None, format!("{} wins with {}", best.name, best.score));
            }
            self.players.values_mut().for_each(|player| player.ship = None);
            self.round = Round::begin(server)?;
        }
        Ok(())
    }

    /// The players as a server browser lists them.
    pub fn roster(&self, server: &Server<Arena>) -> Vec<query::Player> {
        let rows = self.players.values().map(|player| {
            let mut row = query::Player::new(&player.name);
            row.score = player.ship.and_then(|id| server.get(id)).map_or(0, |s| s.score.into());
            row.connected_for = Duration::from_secs(server.tick() - player.joined_at) / TICK_RATE;
            row
        });
        rows.collect()
    }
}

impl ServerHandler for Game {
    fn join_requested(&mut self, server: &mut Server<Arena>, request: JoinRequest) {
        if self.is_closing {
            server.refuse(request.id, "this server is closing");
        } else {
            // If there is no room, the client has been told so.
            let _ = server.accept(request.id);
        }
    }

    fn peer_connected(&mut self, server: &mut Server<Arena>, peer: PeerId) {
        let wearers = |&colour: &u8| self.players.values().filter(|p| p.colour == colour).count();
        let player = Player {
            name: "nobody".to_owned(),
            colour: (0..8).min_by_key(wearers).unwrap_or(0),
            ship: None,
            joined_at: server.tick(),
            wrecked_at: Tick(0),
            chat_paid_at: Tick(0),
        };
        self.players.insert(peer, player);
    }

    fn on_join(&mut self, server: &mut Server<Arena>, peer: PeerId, Join { name }: Join) {
        let Some(player) = self.players.get_mut(&peer) else { return };
        if player.may_speak(server.tick()) {
            announce(server, None, format!("{name} joined"));
            player.name = name;
            // A client that needs no map can be ready before its name arrives.
            if let Some(id) = player.ship {
                let rename = |ship: &mut Ship| ship.name.clone_from(&player.name);
                server.update(id, rename).expect("a player's ship lasts until the map changes");
            }
        }
    }

    fn on_fetch_map(&mut self, server: &mut Server<Arena>, peer: PeerId, fetch: FetchMap) {
        let Some(file) = map::bundled(&fetch.name) else {
            return server.disconnect(peer, "there is no such map");
        };
        if let Err(error) = server.send_transfer(peer, &fetch.name, file) {
            server.disconnect(peer, &format!("could not send the map: {error}"));
        }
    }

    fn peer_ready(&mut self, server: &mut Server<Arena>, peer: PeerId) {
        if let Err(error) = self.launch(server, peer) {
            server.disconnect(peer, &format!("could not launch a ship: {error}"));
        }
    }

    fn on_say(&mut self, server: &mut Server<Arena>, peer: PeerId, Say { text }: Say) {
        let Some(player) = self.players.get_mut(&peer) else { return };
        if player.may_speak(server.tick()) {
            announce(server, Some(player.name.clone()), text);
        }
    }

    fn peer_disconnected(&mut self, server: &mut Server<Arena>, peer: PeerId, _: DisconnectReason) {
        let Some(player) = self.players.remove(&peer) else { return };
        if let Some(ship) = player.ship {
            server.despawn(ship).expect("a player's ship lasts until the map changes");
        }
        announce(server, None, format!("{} left", player.name));
    }
}

impl Player {
    /// Without a limit, one player could fill everyone's reliable queue and have them dropped.
    fn may_speak(&mut self, now: Tick) -> bool {
        let has_credit = self.chat_paid_at < now + 10 * CHAT_TICKS;
        if has_credit {
            self.chat_paid_at = self.chat_paid_at.max(now) + CHAT_TICKS;
        }
        has_credit
    }
}

fn announce(server: &mut Server<Arena>, name: Option<String>, text: String) {
    server.broadcast(&Said { name, text }).expect("the schema clamps both fields");
}
