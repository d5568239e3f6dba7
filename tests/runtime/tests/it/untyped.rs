//! A game played through the untyped endpoints and the schema alone, as a binding would play it.

use std::io::Cursor;
use std::sync::Arc;
use std::time::Duration;

use sendtable::__tools::{
    ClientEndpoint, DemoPlayer, EntityKind, RawChange, ServerEndpoint, TableId,
};
use sendtable::sim::{Network, Node};
use sendtable::{
    ClientEvent, EntityError, EntityId, InputError, PeerId, Protocol, ServerEvent, TableError,
    Tick, TransferEvent, TransferId,
};
use sendtable_schema::{Field, Schema, Value, dynamic};

use crate::support::link;
use crate::support::matches::{client_config, server_config};
use crate::support::protocols::game::Game;

const TICK: Duration = Duration::from_nanos(1_000_000_000 / 60);

struct Session {
    schema: Arc<Schema>,
    network: Network,
    nodes: [Node; 2],
    server: ServerEndpoint,
    client: ClientEndpoint,
    peer: PeerId,
}

impl Session {
    fn new() -> Self {
        let versions = Game::versions().unwrap();
        let server = ServerEndpoint::new(Arc::clone(&versions), server_config()).unwrap();
        let mut client = ClientEndpoint::new(versions, client_config()).unwrap();
        let mut network = Network::new(3);
        let nodes = [network.add(link(0)), network.add(link(30))];
        client.connect(network.address(nodes[0]));
        let (schema, peer) = (Arc::clone(server.schema()), PeerId::from_bits(u64::MAX));
        let mut session = Self { schema, network, nodes, server, client, peer };
        for _ in 0..60 {
            session.tick();
            session.server_events();
            session.client_events();
        }
        session.peer = session.server.peers().next().unwrap();
        assert!(session.client.is_synced() && session.server.is_synced(session.peer));
        session
    }

    fn tick(&mut self) {
        self.server.end_tick(self.network.now());
        let [server, client] = self.nodes;
        self.network.step(TICK, &mut [(server, &mut self.server), (client, &mut self.client)]);
    }

    fn settle(&mut self) -> Vec<ClientEvent<()>> {
        (0..20).for_each(|_| self.tick());
        self.client_events()
    }

    fn server_events(&mut self) -> Vec<ServerEvent<()>> {
        std::iter::from_fn(|| self.server.poll_event(|_| Some(()))).collect()
    }

    fn client_events(&mut self) -> Vec<ClientEvent<()>> {
        std::iter::from_fn(|| self.client.poll_event(|_| Some(()))).collect()
    }

    fn kind(&self, name: &str) -> EntityKind {
        EntityKind(self.schema.entities.iter().position(|it| it.name == name).unwrap() as u32)
    }

    fn assets(&self) -> TableId {
        TableId(self.schema.tables.iter().position(|it| it.name == "Assets").unwrap() as u32)
    }

    /// An encoded player at this x, with this much private ammunition.
    fn player(&self, x: f64, ammo: i128) -> Vec<u8> {
        let position = Value::List([x, 0.0, 0.0].map(Value::Float).into());
        let fields = &self.schema.entities[self.kind("Player").index()].fields;
        encode(fields, &[("position", position), ("ammo", Value::Int(ammo))])
    }

    fn spawn_player(&mut self) -> EntityId {
        self.server.spawn(self.kind("Player"), &self.player(0.0, 30)).unwrap()
    }

    fn newest(&self, id: EntityId) -> Option<Vec<Value>> {
        self.client.get(id, |state| state.to_values(&self.schema))
    }
}

/// Encodes the named values, with defaults for the other fields.
fn encode(fields: &[Field], named: &[(&str, Value)]) -> Vec<u8> {
    let value = |field: &Field| match named.iter().find(|(name, _)| *name == field.name) {
        Some((_, value)) => value.clone(),
        None => field.stand_in(),
    };
    let mut bytes = Vec::new();
    dynamic::encode_fields(fields, &Vec::from_iter(fields.iter().map(value)), &mut bytes).unwrap();
    bytes
}

fn x_of(player: &[Value]) -> f64 {
    let Value::List(position) = &player[0] else { panic!("{player:?}") };
    let Value::Float(x) = position[0] else { panic!("{position:?}") };
    x
}

const AMMO: usize = 4;

#[test]
fn an_entity_lives_and_keeps_its_private_fields_for_its_owner() {
    let mut game = Session::new();
    let (id, kind) = (game.spawn_player(), game.kind("Player"));
    let events = game.settle();
    let [ClientEvent::Entity(event)] = &events[..] else { panic!("{events:?}") };
    assert_eq!((event.id(), event.kind()), (id, kind));
    assert!(matches!(event.raw_change(), RawChange::Spawned(_)));
    assert_eq!(game.newest(id).unwrap()[AMMO], Value::Int(7));

    game.server.set_owner(id, Some(game.peer)).unwrap();
    game.settle();
    assert_eq!(game.client.owned(kind).collect::<Vec<_>>(), [id]);
    assert_eq!(game.newest(id), game.server.get(id, |state| state.to_values(&game.schema)));
    assert_eq!(game.newest(id).unwrap()[AMMO], Value::Int(30));

    game.server.change_level("second").unwrap();
    game.settle();
    assert_eq!((game.client.level().unwrap().name.as_str(), game.newest(id)), ("second", None));
}

#[test]
fn a_mover_glides_in_every_frame_and_is_rewound_to_what_was_displayed() {
    let mut game = Session::new();
    let (id, kind, schema) = (game.spawn_player(), game.kind("Player"), Arc::clone(&game.schema));
    let input_fields = &schema.input.as_ref().unwrap().fields;
    let (mut displayed, mut rewound) = (Vec::new(), 0);
    for tick in 1..200 {
        game.server.set(id, kind, &game.player(tick.into(), 30)).unwrap();
        game.tick();
        game.client_events();
        game.client.begin_frame(game.network.now());
        if tick >= 60 {
            let serial = Value::Int(displayed.len() as i128);
            let shown = game.client.interpolated(id, |state| state.to_values(&schema));
            displayed.push(x_of(&shown.unwrap()));
            game.client.send_input(&encode(input_fields, &[("serial", serial)])).unwrap();
        }
        let decode = |bytes: &[u8]| dynamic::decode_fields(input_fields, bytes).ok();
        while let Some(polled) = game.server.poll_input(game.peer, decode) {
            let Value::Int(serial) = polled.input[0] else { panic!() };
            let then = game.server.rewind(game.peer, id, |state| state.to_values(&schema));
            assert_eq!(x_of(&then.unwrap()), displayed[serial as usize]);
            rewound += 1;
        }
    }
    assert!(displayed.windows(2).all(|pair| pair[1] > pair[0]), "{displayed:?}");
    assert!(displayed.iter().any(|x| x.fract() != 0.0) && rewound > 120);
}

#[test]
fn table_entries_and_their_data_arrive() {
    let mut game = Session::new();
    let table = game.assets();
    let entry = game.server.intern_with(table, "crate.glb", &[2]).unwrap();
    game.settle();
    let arrived = game.client.tables().find(table, "crate.glb").unwrap();
    assert_eq!((arrived, game.client.tables().data(arrived)), (entry, Some(&[2][..])));
}

#[test]
fn a_transfer_arrives_under_an_id_that_went_through_a_number() {
    let mut game = Session::new();
    let map: Vec<u8> = (0..5000).map(|at| (at % 251) as u8).collect();
    game.server.send_transfer(game.peer, "map", map.clone().into()).unwrap();
    let events = game.settle();
    let [ClientEvent::Transfer(TransferEvent::Offered { id, .. })] = events[..] else {
        panic!("{events:?}")
    };
    let id = TransferId::from_bits(id.to_bits());
    game.client.accept_transfer(id).unwrap();
    game.settle();
    let mut arrived = Vec::new();
    game.client.read_transfer_to_vec(id, &mut arrived).unwrap();
    assert_eq!(arrived, map);
    assert!(game.server.stats(game.peer).unwrap().sent.bytes > 5000);
}

#[test]
fn a_recording_plays_back_to_any_tick() {
    let mut game = Session::new();
    let recorder = game.server.record(Vec::new());
    let (id, kind, first) = (game.spawn_player(), game.kind("Player"), game.server.tick());
    for x in 0..50 {
        game.server.set(id, kind, &game.player(x.into(), 30)).unwrap();
        game.tick();
    }
    let demo = Cursor::new(recorder.finish().unwrap());
    let (mut player, mut client) =
        DemoPlayer::open(demo, Game::versions().unwrap(), client_config()).unwrap();
    for x in [40_u8, 7] {
        player.seek(&mut client, Tick(first.0 + u64::from(x))).unwrap();
        let state = client.get(id, |state| state.to_values(&game.schema)).unwrap();
        assert_eq!((x_of(&state), &state[AMMO]), (x.into(), &Value::Int(30)));
    }
}

#[test]
fn bytes_and_numbers_that_the_schema_does_not_know_are_refused_and_change_nothing() {
    let mut game = Session::new();
    let (id, kind, table) = (game.spawn_player(), game.kind("Player"), game.assets());
    let (player, stranger) = (game.player(5.0, 1), PeerId::from_bits(u64::MAX));
    let server = &mut game.server;
    assert_eq!(server.spawn(EntityKind(99), &player), Err(EntityError::Malformed));
    assert_eq!(server.spawn(kind, &player[..3]), Err(EntityError::Malformed));
    assert_eq!(server.set(id, kind, &[]), Err(EntityError::Malformed));
    assert_eq!(server.set(id, EntityKind(99), &player), Err(EntityError::Gone));
    assert_eq!(server.despawn(EntityId::from_bits(u64::MAX)), Err(EntityError::Gone));
    assert_eq!(server.set_owner(id, Some(stranger)), Err(EntityError::StalePeer));
    assert_eq!(server.intern(TableId(99), "a"), Err(TableError::Gone));
    assert_eq!(server.intern_with(table, "a", &[1, 2]), Err(TableError::Malformed));
    assert_eq!(game.client.send_input(&[1]), Err(InputError::Malformed));

    game.settle();
    assert_eq!(game.client.ids(kind).collect::<Vec<_>>(), [id]);
    assert_eq!(x_of(&game.newest(id).unwrap()), 0.0);
    assert_eq!(game.client.tables().entries(table).count(), 0);
}
