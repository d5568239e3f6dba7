//! Faults that the soak has found, each on its own.

use std::collections::BTreeMap;
use std::time::Duration;

use sendtable::__tools::PacketFormat;
use sendtable::sim::{Conditions, Match, Node};
use sendtable::{
    Client, ClientConfig, ClientEvent, EntityChange, Id, KeyChange, PeerId, Relay, RelayConfig,
    ServerConfig, Timeline, Visibility,
};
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

fn command(target_odometer: f64) -> Command {
    Command { number: 0, fire: false, target: 0, target_changed_at: 0, target_odometer }
}

/// The message for a hit in this tick.
fn hit(game: &mut Match<Convoy>, ship: Id<Ship>) -> Blow {
    game.server.update(ship, |it| it.hits = 1).unwrap();
    Blow { ship, server: 0, berth: 0, hits: 1, at: game.server.tick() }
}

/// A ship's hits as the handler of the next message finds them.
fn hits_in_handler(game: &mut Match<Convoy>, id: Id<Ship>) -> Option<u32> {
    game.run_for(Duration::from_secs(2));
    let client = &mut game.clients[0];
    while !matches!(client.poll_event().unwrap(), ClientEvent::Message(_)) {}
    client.get(id).map(|it| it.hits)
}

/// Moves a ship unevenly for three seconds, in which every rewind must equal the display.
fn assert_rewinds(game: &mut Match<Convoy>, peer: PeerId, id: Id<Ship>, x: fn(u32) -> f32) {
    let odometer = |ship: Option<Ship>| ship.map_or(-1.0, |it| it.odometer);
    let mut compared = 0;
    for step in 0..180_u32 {
        while let Some(next) = game.server.poll_input::<Command>(peer) {
            let rewound = odometer(game.server.rewind(peer, id));
            assert_eq!(rewound, next.input.target_odometer, "step {step}");
            compared += u32::from(rewound >= 0.0);
        }
        game.server.set(id, Ship { odometer: step.pow(2).into(), ..ship(x(step)) }).unwrap();
        game.tick();
        let (now, client) = (game.now(), &mut game.clients[0]);
        for _ in 0..client.begin_frame(now).ticks_due {
            client.send_input(&command(odometer(client.interpolated(id)))).unwrap();
        }
    }
    assert!(compared > 100, "{compared}");
}

#[test]
fn a_client_of_format_1_is_rewound_without_the_glide() {
    let (mut game, peer, id) =
        start(ClientConfig::default().newest_packet_format(PacketFormat::V1));
    game.server.set_glide(id, 4).unwrap();
    assert_rewinds(&mut game, peer, id, |_| 0.0);
}

#[test]
fn a_rewind_knows_every_distance_that_an_entity_has_had() {
    let (mut game, peer, id) = start(ClientConfig::default());
    assert_rewinds(&mut game, peer, id, |step| [0.0, 70.0, 95.0][step as usize / 8 % 3]);
}

#[test]
fn one_reliable_update_does_not_spoil_later_rewinds() {
    let (mut game, peer, id) = start(ClientConfig::default());
    for log in [Vec::from_iter((0..2000_u32).map(|at| (at * 7) as u8)), Vec::new()] {
        game.server.update(id, |ship| ship.log = log).unwrap();
        game.run_for(Duration::from_secs(2));
    }
    game.server.set_snapshot_interval(peer, 3);
    assert_rewinds(&mut game, peer, id, |_| 0.0);
}

#[test]
fn an_update_interval_reveals_no_state_from_out_of_sight() {
    let (mut game, peer, _) = start(ClientConfig::default());
    let ids = [(); 2].map(|()| game.server.spawn(Ship { hits: 7, ..ship(200.0) }).unwrap());
    game.server.set_visibility(ids[0], Visibility::None).unwrap();
    ids.iter().for_each(|&id| game.server.set_update_interval(id, 100).unwrap());
    game.tick();
    ids.iter().for_each(|&id| game.server.set(id, ship(0.0)).unwrap());
    game.server.set_visible(ids[0], peer, true).unwrap();
    game.run_for(Duration::from_millis(500));
    let events = std::iter::from_fn(|| game.clients[0].poll_event());
    let first_hits = events.filter_map(|event| match event {
        ClientEvent::Entity(event) => match event.of::<Ship>()? {
            EntityChange::Spawned { id, state } if ids.contains(&id) => Some(state.hits),
            _ => None,
        },
        _ => None,
    });
    assert_eq!(Vec::from_iter(first_hits), [0, 0]);
}

#[test]
fn a_rewind_uses_no_state_from_an_outage_that_outlasted_the_history() {
    let (mut game, peer, _) = start(ClientConfig::default());
    set_link(&mut game, link().loss(1.0));
    let id = game.server.spawn(ship(0.0)).unwrap();
    for _ in 0..90 {
        game.server.update(id, |ship| ship.odometer += 1.0).unwrap();
        game.tick();
    }
    set_link(&mut game, link());
    assert_rewinds(&mut game, peer, id, |_| 0.0);
}

#[test]
fn a_late_packet_does_not_take_a_gliding_entity_back_from_its_first_state() {
    let (mut game, ..) = start(ClientConfig::default());
    let id = game.server.spawn(ship(0.0)).unwrap();
    game.server.set_glide(id, 30).unwrap();
    let mut shown = Vec::new();
    for step in 0..90 {
        let overtaken = link().reordering(1.0, Duration::from_millis(400));
        set_link(&mut game, if step == 0 { overtaken } else { link() });
        game.server.update(id, |ship| ship.odometer += 1.0).unwrap();
        game.tick();
        let (now, client) = (game.now(), &mut game.clients[0]);
        client.begin_frame(now);
        shown.extend(client.interpolated(id).map(|ship| ship.odometer));
    }
    assert!(shown[0] > 1.0 && shown.is_sorted(), "{shown:?}");
}

#[test]
fn a_timed_message_gets_the_last_state_of_a_large_entity() {
    for log_bytes in [400, 2000] {
        let (mut game, _, id) = start(ClientConfig::default());
        game.server.update(id, |it| it.log = vec![7; log_bytes]).unwrap();
        let blow = hit(&mut game, id);
        game.server.send_to_viewers(id, &Damage { blow }).unwrap();
        game.server.despawn(id).unwrap();
        assert_eq!(hits_in_handler(&mut game, id), Some(1), "{log_bytes}");
    }
}

#[test]
fn a_timed_message_gets_the_last_state_of_an_entity_that_no_packet_had_room_for() {
    let (mut game, ..) = start(ClientConfig::default());
    let id = game.server.spawn(ship(0.0)).unwrap();
    let blow = hit(&mut game, id);
    game.server.broadcast(&Damage { blow }).unwrap();
    game.server.end_tick(game.now());
    game.server.despawn(id).unwrap();
    assert_eq!(hits_in_handler(&mut game, id), Some(1));
}

#[test]
fn a_family_that_arrives_with_its_last_states_leaves_together() {
    let (mut game, ..) = start(ClientConfig::default());
    let [root, child] = [(); 2].map(|()| game.server.spawn(ship(0.0)).unwrap());
    game.server.attach(child, root).unwrap();
    game.server.end_tick(game.now());
    let blow = hit(&mut game, child);
    game.server.broadcast(&Spark { blow }).unwrap();
    game.server.despawn(root).unwrap();
    let mut present = Vec::new();
    for _ in 0..60 {
        game.tick();
        let (now, client) = (game.now(), &mut game.clients[0]);
        client.begin_frame(now);
        while client.poll_event().is_some() {}
        present.push([root, child].map(|id| client.contains(id)));
    }
    present.dedup();
    assert_eq!(present, [[false; 2], [true; 2], [false; 2]]);
}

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

#[test]
fn in_format_1_the_inputs_that_outlast_a_level_are_replayed() {
    let (mut game, peer, _) = start(ClientConfig::default().newest_packet_format(PacketFormat::V1));
    game.network.set_uplink(game.client_node(0), link().loss(1.0));
    game.clients[0].send_input(&command(0.0)).unwrap();
    game.server.change_level("next").unwrap();
    let id = game.server.spawn(Pilot { steps: 0.0, missed: 0 }).unwrap();
    game.server.set_owner(id, peer).unwrap();
    game.server.set_visible(id, peer, true).unwrap();
    game.run_for(Duration::from_millis(300));
    set_link(&mut game, link());
    game.run_for(Duration::from_secs(2));
    let replayed = game.clients[0].prediction::<Pilot, Command>(id).unwrap().inputs.len();
    let handed_over = std::iter::from_fn(|| game.server.poll_input::<Command>(peer)).count();
    assert_eq!((replayed, handed_over), (1, 1));
}

/// A root and its child on a client's display.
fn start_family() -> (Match<Convoy>, [Id<Ship>; 2]) {
    let (mut game, _, root) = start(ClientConfig::default().timeline(Timeline::Display));
    let child = game.server.spawn(ship(0.0)).unwrap();
    game.server.attach(child, root).unwrap();
    watch(&mut game, [root, child]);
    (game, [root, child])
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

/// Spawns a ship at `x` in the slot of a despawned one, as soon as that has rested.
fn reuse_slot(game: &mut Match<Convoy>, gone: Id<Ship>, x: f32) {
    watch(game, [gone; 2]);
    let id = game.server.spawn(ship(x)).unwrap();
    assert_eq!(u64::from(id) as u32, u64::from(gone) as u32, "another slot was taken");
}

#[test]
fn a_member_gets_no_last_state_if_another_has_lost_its_slot() {
    for successor_x in [0.0, 200.0] {
        let (mut game, [root, child]) = start_family();
        set_link(&mut game, link().loss(1.0));
        hit(&mut game, child);
        let blow = hit(&mut game, root);
        game.server.broadcast(&Damage { blow }).unwrap();
        game.server.despawn(root).unwrap();
        reuse_slot(&mut game, child, successor_x);
        set_link(&mut game, link());
        let mut last_hits = Vec::new();
        game.run_for(Duration::from_secs(3));
        let (now, client) = (game.now(), &mut game.clients[0]);
        client.begin_frame(now);
        while let Some(event) = client.poll_event() {
            if let ClientEvent::Entity(event) = event
                && let Some(EntityChange::Despawned { last, .. }) = event.of::<Ship>()
            {
                last_hits.push(last.hits);
            }
        }
        assert_eq!(last_hits, [0, 0], "{successor_x}");
    }
}

#[test]
fn a_member_that_has_lost_its_slot_leaves_with_its_family() {
    let (mut game, [root, child]) = start_family();
    set_link(&mut game, link().loss(1.0));
    game.server.despawn(root).unwrap();
    reuse_slot(&mut game, child, 0.0);
    set_link(&mut game, link());
    assert_eq!(watch(&mut game, [root, child]), [[Some(0); 2], [None; 2]]);
}

#[test]
fn a_state_that_is_forgotten_before_it_is_displayed_has_its_changes_reported() {
    let (mut game, _, id) = start(ClientConfig::default().timeline(Timeline::Display));
    game.server.set_glide(id, 100).unwrap();
    watch(&mut game, [id; 2]);
    let mut changes = Vec::new();
    for items in [BTreeMap::from([(7, 1)]), BTreeMap::new()] {
        game.server.update(id, |ship| ship.items = items).unwrap();
        for _ in 0..600 {
            game.server.update(id, |ship| ship.odometer += 1.0).unwrap();
            game.tick();
        }
        let (now, client) = (game.now(), &mut game.clients[0]);
        client.begin_frame(now);
        while let Some(event) = client.poll_event() {
            if let ClientEvent::Entity(event) = event
                && let Some(EntityChange::Changed { fields, .. }) = event.of::<Ship>()
            {
                changes.extend(fields.keys(Ship::ITEMS_KEYS));
            }
        }
    }
    assert_eq!(changes, [(7, KeyChange::Inserted), (7, KeyChange::Removed)]);
}
