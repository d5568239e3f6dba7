//! Steady movers with the trained coder and with the plain one, checked in every tick.

use std::collections::BTreeMap;
use std::io::Cursor;
use std::sync::{Arc, LazyLock};

use fastrand::Rng;
use sendtable::__tools::PacketFormat;
use sendtable::sim::{Conditions, Match};
use sendtable::{Client, Id, Playback, Protocol, Relay, RelayConfig, Server};
use sendtable_schema::{Schema, Versions};

use crate::support::matches::*;
use crate::support::models::trained;
use crate::support::protocols::orbit::{Beacon, Orbit, Satellite};
use crate::support::{client_events, link, pump_relay, random_faults, server_events};

static TRAINED: LazyLock<Arc<Versions>> = LazyLock::new(|| trained::<Orbit>([demo(1, false)]));
/// Its game has other physics.
static MISTRAINED: LazyLock<Arc<Versions>> = LazyLock::new(|| trained::<Orbit>([demo(1, true)]));

struct Sky {
    random: Rng,
    is_odd: bool,
    satellites: Vec<(Id<Satellite>, Satellite)>,
    beacon: Id<Beacon>,
    past: BTreeMap<(Id<Satellite>, u64), Satellite>,
}

impl Sky {
    fn new(server: &mut Server<Orbit>, seed: u64, is_odd: bool) -> Self {
        let (mut random, beacon) =
            (Rng::with_seed(seed), server.spawn(Beacon { count: 0 }).unwrap());
        let mut launch = |_| {
            let (position, velocity) =
                ([(); 2].map(|()| random.i32(-900_000..900_000)), [0, random.i16(200..900)]);
            let state =
                Satellite { position, velocity, time: 0, fuel: 0, is_lit: false, name: "a".into() };
            (server.spawn(state.clone()).unwrap(), state)
        };
        Self {
            satellites: (0..6).map(&mut launch).collect(),
            random,
            is_odd,
            beacon,
            past: BTreeMap::new(),
        }
    }

    /// Time passes unevenly, and not every satellite moves in every tick.
    fn step(&mut self, server: &mut Server<Orbit>) {
        let random = &mut self.random;
        for (id, state) in &mut self.satellites {
            let steps = [0, 2, 3, 3, 3, 4][random.usize(..6)];
            state.time = (state.time + steps) % 100;
            for (position, velocity) in
                state.position.iter_mut().zip(&mut state.velocity).filter(|_| steps > 0)
            {
                *velocity += random.i16(-6..=6) - (*position / 100_000) as i16;
                *position += if self.is_odd { -7 } else { i32::from(*velocity) * i32::from(steps) };
            }
            match random.u8(..) {
                0 => state.is_lit ^= true,
                1 => state.name = random.u32(..).to_string(),
                2 => state.position[0] = random.i32(-900_000..900_000),
                _ => {}
            }
            server.set(*id, state.clone()).unwrap();
            self.past.insert((*id, server.tick().0), state.clone());
        }
        server.set(self.beacon, Beacon { count: (server.tick().0 / 50) as u16 }).unwrap();
    }

    #[track_caller]
    fn check(&self, client: &Client<Orbit>, context: &str) {
        for (id, (state, tick)) in
            self.satellites.iter().filter_map(|&(id, _)| Some((id, client.get_with_tick(id)?)))
        {
            assert_eq!(Some(&state), self.past.get(&(id, tick.0)), "{context}");
        }
    }

    fn has_reached(&self, client: &Client<Orbit>) -> bool {
        self.satellites.iter().all(|(id, state)| client.get(*id).as_ref() == Some(state))
    }
}

fn demo(seed: u64, is_odd: bool) -> Vec<u8> {
    let mut game = empty_match::<Orbit>(seed);
    let (recorder, mut sky) =
        (game.server.record(Vec::new()), Sky::new(&mut game.server, seed, is_odd));
    for _ in 0..400 {
        sky.step(&mut game.server);
        game.tick();
    }
    recorder.finish().unwrap()
}

/// The entity bits of a client with the model, one of the version before, and one of packet format 1.
fn play(
    seed: u64,
    versions: &Arc<Versions>,
    conditions: &mut dyn FnMut() -> Conditions,
) -> [u64; 3] {
    let mut game =
        Match::<Orbit>::new(seed, server_config().versions(Arc::clone(versions))).unwrap();
    let new = client_config().versions(Arc::clone(versions));
    let peers = [new.clone(), client_config(), new.newest_packet_format(PacketFormat::V1)]
        .map(|it| game.join(it, link(5)).1);
    assert_eq!(peers.map(|peer| game.server.peer_version(peer).unwrap()), [2, 1, 2]);
    (0..3).for_each(|client| game.network.set_conditions(game.client_node(client), conditions()));
    peers
        .iter()
        .for_each(|&peer| game.server.set_snapshot_interval(peer, 1 + u32::from(seed % 5 == 4)));
    let mut sky = Sky::new(&mut game.server, seed, false);
    for tick in 0..400 {
        sky.step(&mut game.server);
        if tick % 37 < 2 {
            game.server.set_visible_by_default(sky.satellites[0].0, tick % 37 == 1).unwrap();
        }
        game.tick();
        server_events(&mut game.server);
        for (index, client) in game.clients.iter_mut().enumerate() {
            client_events(client);
            sky.check(client, &format!("seed {seed}, client {index}"));
        }
    }
    game.heal();
    run_until(&mut game, 600, |game| game.clients.iter().all(|client| sky.has_reached(client)));
    peers.map(|peer| game.server.state_stats(peer).unwrap().entity_bits)
}

#[test]
fn a_model_saves_bits_near_and_far_and_other_peers_keep_the_plain_coder() {
    for (delay_ms, percent) in [(2, 80), (60, 80), (200, 90)] {
        let [with_model, older, first_format] = play(7, &TRAINED, &mut || link(delay_ms));
        assert!(
            with_model * 100 < older * percent && older < first_format,
            "{delay_ms} ms: {with_model}, {older}, {first_format}"
        );
    }
}

#[test]
fn every_state_is_right_under_every_fault_even_with_the_model_of_another_game() {
    for seed in 0..60 {
        let mut random = Rng::with_seed(seed);
        play(seed, [&TRAINED, &MISTRAINED][seed as usize % 2], &mut || random_faults(&mut random));
    }
}

#[test]
fn training_gives_the_same_model_every_time() {
    let again = trained::<Orbit>([demo(1, false)]);
    assert_eq!(again.current().fingerprint, TRAINED.current().fingerprint);
    assert_ne!(MISTRAINED.current().fingerprint, TRAINED.current().fingerprint);
}

mod derived {
    sendtable::protocol! {
        pub protocol Orbit { model = "../formats/fixtures/format-1.netmodel" }
        entity Satellite;
        entity Beacon;
    }

    #[derive(Clone, sendtable::Entity)]
    #[sendtable(clock = time)]
    pub struct Satellite {
        #[sendtable(type = i24, predict = linear, rate = velocity)]
        position: [i32; 2],
        velocity: [i16; 2],
        #[sendtable(max = 99)]
        time: u8,
        #[sendtable(to = owner)]
        fuel: u64,
        is_lit: bool,
        #[sendtable(max = 12)]
        name: String,
    }

    #[derive(Clone, sendtable::Entity)]
    pub struct Beacon {
        count: u16,
    }
}

#[test]
fn derives_take_the_hints_and_a_model_of_the_first_format() {
    let (derived, plain) = (derived::Orbit::schema().unwrap(), Orbit::schema().unwrap());
    let [ours, theirs] =
        [&derived, &plain].map(|it| (it.entities[1].clock, &it.entities[1].fields[0].rate));
    assert_eq!(ours, theirs);
    let schema = Schema { version: 2, coder_model: derived.coder_model.clone(), ..plain.clone() };
    assert_eq!(derived.fingerprint(), schema.fingerprint());
    let [with_model, older, _] =
        play(7, &Arc::new(Versions::new(schema, vec![plain]).unwrap()), &mut || link(30));
    assert!(with_model * 10 < older * 8, "{with_model}, {older}");
}

#[test]
fn a_relay_and_a_demo_carry_a_version_with_a_model() {
    let mut game = Match::<Orbit>::new(1, server_config().versions(Arc::clone(&TRAINED))).unwrap();
    let config = RelayConfig::default().upstream(client_config()).downstream(server_config());
    let mut relay = Relay::with_versions(Arc::clone(&TRAINED), config).unwrap();
    let mut spectator =
        Client::<Orbit>::new(client_config().versions(Arc::clone(&TRAINED))).unwrap();
    let [up, down, seat] =
        [link(20).loss(0.05), link(0), link(30).loss(0.05)].map(|it| game.network.add(it));
    relay.connect(game.network.address(game.server_node()));
    spectator.connect(game.network.address(down));
    let (recorder, mut sky) = (spectator.record(Vec::new()), Sky::new(&mut game.server, 3, false));
    for tick in 0..400 {
        if tick < 300 {
            sky.step(&mut game.server);
        }
        game.tick();
        server_events(&mut game.server);
        pump_relay(&mut game.network, &mut relay, up, down);
        game.network.receive(seat, &mut spectator);
        client_events(&mut spectator);
        game.network.send(seat, &mut spectator);
    }
    assert!(spectator.version() == Some(2) && sky.has_reached(&spectator));

    let mut playback = Playback::<Orbit, _>::open(Cursor::new(recorder.finish().unwrap())).unwrap();
    playback.seek(playback.info().last_tick).unwrap();
    assert!(playback.info().version == 2 && sky.has_reached(playback.client()));
}
