//! Random play under every link fault, checked against a record of what the server held.

use std::collections::{BTreeMap, BTreeSet};
use std::rc::Rc;
use std::sync::Arc;

use fastrand::Rng;
use sendtable::__tools::PacketFormat;
use sendtable::sim::Match;
use sendtable::{
    Client, ClientConfig, ClientEvent, EntityChange, EntityId, Entry, Id, PeerId, ServerConfig,
    ServerEvent, Wire,
};
use sendtable_schema::Versions;

use crate::replication::{player, without_secrets};
use crate::support::matches::*;
use crate::support::models::trained;
use crate::support::protocols::game::{
    Assets, FromServer, Game, Item, Marker, Player, Point, Settings, Sound, Stance,
};
use crate::support::{client_events, link, random_faults, server_events};

const CLIENTS: usize = 3;

#[test]
fn clients_see_only_what_the_server_held_and_converge_on_it() {
    (0..150).for_each(|seed| _ = play(seed, None));
}

#[test]
fn the_same_holds_with_the_trained_coder() {
    let versions = trained::<Game>((1000..1012).map(|seed| play(seed, None)));
    (0..80).for_each(|seed| _ = play(seed, Some(&versions)));
}

/// After changing replication, run this with `SENDTABLE_SEEDS=6000`.
#[test]
fn the_same_holds_for_more_seeds() {
    let seeds = std::env::var("SENDTABLE_SEEDS").map_or(300, |count| count.parse().unwrap());
    (150..seeds).for_each(|seed| _ = play(seed, None));
}

#[derive(Clone, Debug, PartialEq)]
enum State {
    Player(Player),
    Marker(Marker),
}

/// An entity at the end of one tick.
#[derive(Clone, Debug)]
struct Held {
    state: Rc<State>,
    owner: Option<usize>,
    is_public: bool,
    settings: [Option<bool>; CLIENTS],
}

impl Held {
    fn is_visible(&self, client: usize) -> bool {
        self.settings[client].unwrap_or(self.is_public)
    }

    fn seen_by(&self, client: usize) -> State {
        match (*self.state).clone() {
            State::Player(player) if self.owner != Some(client) => {
                State::Player(without_secrets(player))
            }
            state => state,
        }
    }
}

/// What one client's events alone have told it.
#[derive(Default)]
struct Told {
    entities: BTreeMap<EntityId, State>,
    owned: BTreeSet<EntityId>,
    last_point: Option<u32>,
}

struct Model {
    seed: u64,
    random: Rng,
    game: Match<Game>,
    peers: Vec<PeerId>,
    world: BTreeMap<EntityId, Held>,
    /// By tick.
    past: BTreeMap<u64, BTreeMap<EntityId, Held>>,
    /// Every asset's level and text, and each message's tick.
    assets: BTreeMap<Entry<Assets>, (u64, String)>,
    sent_at: Vec<u64>,
    last_point: Option<u32>,
    told: [Told; CLIENTS],
}

/// Returns the server's demo.
fn play(seed: u64, versions: Option<&Arc<Versions>>) -> Vec<u8> {
    let mut random = Rng::with_seed(seed);
    let config = server_config().history_ticks([2, 10, 64][random.usize(..3)]);
    let mut game =
        Match::new(seed, versions.cloned().into_iter().fold(config, ServerConfig::versions))
            .unwrap();
    let recorder = game.server.record(Vec::new());
    // Clients of every packet format share one server.
    let formats = PacketFormat::ALL.into_iter().cycle().skip(seed as usize).take(CLIENTS);
    let configs = formats.map(|format| client_config().newest_packet_format(format));
    let configs =
        configs.map(|config| versions.cloned().into_iter().fold(config, ClientConfig::versions));
    let peers = configs.map(|config| game.join(config, link(5)).1).collect();
    for client in 0..CLIENTS {
        game.network.set_conditions(game.client_node(client), random_faults(&mut random));
    }
    let (world, past, assets, sent_at, told) = Default::default();
    let mut model =
        Model { seed, random, game, peers, world, past, assets, sent_at, last_point: None, told };
    for _ in 0..150 {
        (0..model.random.u32(..6)).for_each(|_| model.act());
        model.tick();
    }
    model.game.heal();
    for ticks in 0.. {
        model.tick();
        if ticks % 10 == 0 && (0..CLIENTS).all(|client| model.agrees(client)) {
            break;
        }
        assert!(ticks < 1500, "seed {seed}: no agreement");
    }
    (0..30).for_each(|_| model.tick());
    assert!((0..CLIENTS).all(|client| model.agrees(client)), "seed {seed}: agreement did not last");
    recorder.finish().unwrap()
}

impl Model {
    fn act(&mut self) {
        let id = self.random.choice(self.world.keys()).copied();
        let client = self.random.usize(..CLIENTS);
        let (server, peer) = (&mut self.game.server, self.peers[client]);
        match (self.random.u32(..400), id.and_then(|id| Some((id, self.world.get_mut(&id)?)))) {
            (0, _) => {
                server.change_level("next").unwrap();
                self.world.clear();
            }
            (1..4, _) => server.set_snapshot_interval(peer, self.random.u32(1..5)),
            (4..20, _) => {
                let (name, value) = (self.random.u8(..20), self.random.u8(..).to_string());
                server.intern_with::<Settings>(&format!("sv_{name}"), &value).unwrap();
            }
            (20..50, _) => self.send(id.unwrap_or_default()),
            (50..85, _) | (_, None) => self.spawn(),
            (85..110, Some((id, _))) => {
                server.despawn(id).unwrap();
                self.world.remove(&id);
            }
            (110..150, Some((id, held))) => {
                held.settings[client] = [None, Some(false), Some(true)][self.random.usize(..3)];
                server.set_visible(id, peer, held.settings[client]).unwrap();
            }
            (150..165, Some((id, held))) => {
                held.is_public = self.random.bool();
                server.set_visible_by_default(id, held.is_public).unwrap();
            }
            (165..200, Some((id, held))) => {
                held.owner = (self.random.u8(..4) > 0).then_some(client);
                server.set_owner(id, held.owner.map(|_| peer)).unwrap();
            }
            (200..205, Some((id, _))) => {
                server.set_priority_for(id, peer, self.random.f32() * 4.0).unwrap()
            }
            (205..210, Some((id, _))) => server.teleport(id).unwrap(),
            (_, Some((id, _))) => self.change(id),
        }
    }

    fn spawn(&mut self) {
        let (id, state) = if self.random.u8(..3) == 0 {
            let marker = Marker { value: self.random.u32(..) };
            (self.game.server.spawn(marker.clone()).unwrap().untyped(), State::Marker(marker))
        } else {
            let player = Player { model: self.asset(), ..player() };
            (self.game.server.spawn(player.clone()).unwrap().untyped(), State::Player(player))
        };
        let held =
            Held { state: Rc::new(state), owner: None, is_public: true, settings: [None; CLIENTS] };
        self.world.insert(id, held);
    }

    fn change(&mut self, id: EntityId) {
        let state = match (*self.world[&id].state).clone() {
            State::Marker(_) => {
                let marker = Marker { value: self.random.u32(..3) };
                self.game.server.set(self.game.server.typed(id).unwrap(), marker.clone()).unwrap();
                State::Marker(marker)
            }
            State::Player(mut player) => {
                self.mutate(&mut player);
                self.game.server.set(self.game.server.typed(id).unwrap(), player.clone()).unwrap();
                State::Player(player.as_received().unwrap())
            }
        };
        self.world.get_mut(&id).unwrap().state = Rc::new(state);
    }

    fn mutate(&mut self, player: &mut Player) {
        let item = |random: &mut Rng| Item { kind: random.u32(..), count: random.u16(..) };
        let random = &mut self.random;
        match random.u8(..40) {
            0..4 => player.health = random.u8(..=200),
            4..9 => player.ammo = random.u16(8..),
            9..12 => player.secret = random.u64(..).to_string(),
            12..14 => player.target = random.choice(self.world.keys()).copied().unwrap_or_default(),
            14..16 => player.stance = Stance::Riding { seat: random.u8(..=5) },
            16 => player.stance = Stance::Standing,
            17..19 => player.items.insert(0, item(random)),
            19..21 => player.items.truncate(random.usize(..3)),
            21 if random.u8(..3) == 0 => {
                player.items = (0..random.u16(..300)).map(|_| item(random)).collect()
            }
            22..25 => player.model = self.asset(),
            _ => {
                player.position = player.position.map(|x| x + 1.0 + random.f32());
                player.yaw += random.f32();
            }
        }
    }

    fn asset(&mut self) -> Entry<Assets> {
        let (level, number) = (self.game.server.level().number, self.random.usize(..60));
        let text =
            format!("level{level}/asset{number}{}", "x".repeat(if number == 0 { 3000 } else { 0 }));
        let entry = self.game.server.intern_with::<Assets>(&text, &self.random.u8(..2)).unwrap();
        self.assets.insert(entry, (level, text));
        entry
    }

    fn send(&mut self, at: EntityId) {
        let (serial, asset) = (self.sent_at.len() as u32, self.asset());
        let server = &mut self.game.server;
        self.sent_at.push(server.tick().0);
        if self.random.bool() {
            let setting =
                server.intern::<Settings>(&format!("mp_{}", self.random.u8(..30))).unwrap();
            server.broadcast(&Point { serial, at, asset, setting }).unwrap();
            self.last_point = Some(serial);
        } else {
            let source = server.typed(at).unwrap_or_default();
            server.broadcast(&Sound { serial, source, asset }).unwrap();
        }
    }

    fn tick(&mut self) {
        self.past.insert(self.game.server.tick().0, self.world.clone());
        self.game.tick();
        for event in server_events(&mut self.game.server) {
            let is_expected =
                matches!(event, ServerEvent::Ready { .. } | ServerEvent::Synced { .. });
            assert!(is_expected, "seed {}: {event:?}", self.seed);
        }
        (0..CLIENTS).for_each(|client| self.poll(client));
    }

    fn poll(&mut self, index: usize) {
        for event in client_events(&mut self.game.clients[index]) {
            match event {
                ClientEvent::Entity(event) => {
                    let (client, told) = (&self.game.clients[index], &mut self.told[index]);
                    let context = format!("seed {}, client {index}, {event:?}", self.seed);
                    event
                        .of()
                        .into_iter()
                        .for_each(|change| told.apply(change, State::Marker, &context));
                    event
                        .of()
                        .into_iter()
                        .for_each(|change| told.apply(change, State::Player, &context));
                    told.apply_fields(event.of(), event.of(), client);
                    self.check_entity(index, event.id());
                }
                ClientEvent::Message(FromServer::Point(point)) => {
                    self.check_handles(index, point.serial, point.at, point.asset);
                    assert!(
                        self.game.clients[index].text(point.setting).is_some(),
                        "seed {}",
                        self.seed
                    );
                    self.told[index].last_point = Some(point.serial);
                }
                ClientEvent::Message(FromServer::Sound(sound)) => {
                    self.check_handles(index, sound.serial, sound.source.untyped(), sound.asset);
                }
                ClientEvent::Disconnected(reason) => panic!("seed {}: {reason}", self.seed),
                _ => {}
            }
        }
    }

    fn check_entity(&self, index: usize, id: EntityId) {
        let client = &self.game.clients[index];
        let Some((state, tick)) = read(client, id) else { return };
        let context = format!("seed {}, client {index}, {id:?} of tick {tick}", self.seed);
        let held = self.past[&tick].get(&id).unwrap_or_else(|| panic!("{context}: never held"));
        assert_eq!(state, held.seen_by(index), "{context}");
        assert_eq!(client.owns(id), held.owner == Some(index), "{context}");
        let later = self.past.range(tick..).map_while(|(_, world)| world.get(&id));
        let mut unchanged = later.take_while(|later| later.seen_by(index) == state);
        assert!(unchanged.any(|later| later.is_visible(index)), "{context}: it was hidden");
        if let State::Player(player) = state {
            let text = client.text(player.model);
            assert_eq!(text.as_deref(), Some(&*self.assets[&player.model].1), "{context}");
        }
    }

    fn check_handles(&self, index: usize, serial: u32, target: EntityId, asset: Entry<Assets>) {
        let (client, (level, text)) = (&self.game.clients[index], &self.assets[&asset]);
        let context = format!("seed {}, client {index}, message {serial}", self.seed);
        match client.text(asset) {
            Some(found) => assert_eq!(&*found, text, "{context}"),
            None => assert_ne!(*level, self.game.server.level().number, "{context}"),
        }
        // A packet that hid the target earlier may still be on its way, but is then out of date.
        let mut since = self.past.range(self.sent_at[serial as usize]..);
        if since.all(|(_, world)| world.get(&target).is_some_and(|held| held.is_visible(index))) {
            assert!(client.contains(target), "{context}: {target:?} does not resolve");
        }
    }

    fn agrees(&self, index: usize) -> bool {
        let (server, client, told) =
            (&self.game.server, &self.game.clients[index], &self.told[index]);
        let visible = || self.world.iter().filter(|(_, held)| held.is_visible(index));
        let expected: BTreeMap<_, _> =
            visible().map(|(&id, held)| (id, held.seen_by(index))).collect();
        let owned = visible().filter(|(_, held)| held.owner == Some(index)).map(|(id, _)| id);
        let ids = client.ids::<Player>().into_iter().map(Id::untyped);
        let ids = ids.chain(client.ids::<Marker>().into_iter().map(Id::untyped));
        let (assets, settings) = (server.entries::<Assets>(), server.entries::<Settings>());
        client.is_synced()
            && client.level() == Some(server.level())
            && ids.map(|id| (id, read(client, id).unwrap().0)).collect::<BTreeMap<_, _>>()
                == expected
            && told.entities == expected
            && owned.eq(&told.owned)
            && told.last_point == self.last_point
            && (client.entries(), client.entries()) == (assets.clone(), settings.clone())
            && assets
                .iter()
                .all(|&at| (client.text(at), client.data(at)) == (server.text(at), server.data(at)))
            && settings
                .iter()
                .all(|&at| (client.text(at), client.data(at)) == (server.text(at), server.data(at)))
    }
}

impl Told {
    fn apply<E>(&mut self, change: EntityChange<E>, wrap: fn(E) -> State, context: &str) {
        let is_in_turn = match change {
            EntityChange::Spawned { id, state } => {
                self.entities.insert(id.into(), wrap(state)).is_none()
            }
            EntityChange::Hidden { id, .. } | EntityChange::Despawned { id, .. } => {
                self.owned.remove(&id.into());
                self.entities.remove(&id.into()).is_some()
            }
            EntityChange::OwnershipGained { id } => self.owned.insert(id.into()),
            EntityChange::OwnershipLost { id } => self.owned.remove(&id.into()),
            EntityChange::Changed { id, .. } => self.entities.contains_key(&id.into()),
            _ => false,
        };
        assert!(is_in_turn, "{context}");
    }

    /// Copies only the fields that an event names.
    fn apply_fields(
        &mut self,
        marker: Option<EntityChange<Marker>>,
        player: Option<EntityChange<Player>>,
        client: &Client<Game>,
    ) {
        if let Some(EntityChange::Changed { id, fields }) = marker
            && fields.contains(Marker::VALUE)
        {
            self.entities.insert(id.into(), State::Marker(client.get(id).unwrap()));
        }
        if let Some(EntityChange::Changed { id, fields }) = player
            && let Some(State::Player(old)) = self.entities.get_mut(&id.into())
        {
            let new = client.get(id).unwrap();
            macro_rules! copy {
                ($($constant:ident $field:ident),*) => {
                    $(if fields.contains(Player::$constant) { old.$field = new.$field })*
                };
            }
            copy!(POSITION position, YAW yaw, FACING facing, HEALTH health, AMMO ammo);
            copy!(SECRET secret, MODEL model, TARGET target, STANCE stance, ITEMS items);
        }
    }
}

fn read(client: &Client<Game>, id: EntityId) -> Option<(State, u64)> {
    let player = client.typed(id).and_then(|id| client.get_with_tick(id));
    let marker = client.typed(id).and_then(|id| client.get_with_tick(id));
    let player = player.map(|(state, tick)| (State::Player(state), tick.0));
    player.or(marker.map(|(state, tick)| (State::Marker(state), tick.0)))
}
