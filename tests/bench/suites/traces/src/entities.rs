//! One recorded game, through a real server and client.

use std::collections::HashMap;

use std::sync::Arc;
use std::time::Duration;

use bench_traces::{Event, Row};
use sendtable::__tools::schema::{Kind, Versions};
use sendtable::sim::{Conditions, Match};
use sendtable::{ClientConfig, Entity, Id, Protocol, Server, ServerConfig, Time};

/// An entity whose fields are a trace's columns.
pub trait Recorded: Entity {
    const COLUMNS: &[&str];

    fn from_row(values: &[i64]) -> Self;

    fn to_row(&self) -> Vec<i64>;

    fn heartbeat() -> <Self::Protocol as Protocol>::FromClient;
}

pub fn narrow<T: TryFrom<i64>>(value: i64) -> T {
    T::try_from(value).unwrap_or_else(|_| panic!("{value} does not fit its column"))
}

/// The sums over all snapshots but the first.
#[derive(Clone, Copy, Default)]
pub struct Cost {
    pub entity_bits: u64,
    /// The server's whole datagrams, encrypted, without IP and UDP headers.
    pub datagram_bytes: u64,
}

#[derive(Clone)]
pub struct Setup {
    pub versions: Arc<Versions>,
    /// Each snapshot's ack arrives after this many more have left.
    pub late: u32,
    pub short_headers: bool,
}

fn apply<E: Recorded>(
    rows: &[Row],
    server: &mut Server<E::Protocol>,
    ids: &mut HashMap<u32, Id<E>>,
) {
    for row in rows {
        if matches!(row.event, Event::Enters | Event::Leaves) {
            ids.remove(&row.entity).into_iter().for_each(|id| server.despawn(id).unwrap());
        }
        match ids.get(&row.entity) {
            _ if row.event == Event::Leaves => {}
            Some(&id) => server.set(id, E::from_row(&row.values)).unwrap(),
            None => _ = ids.insert(row.entity, server.spawn(E::from_row(&row.values)).unwrap()),
        }
    }
}

/// A server's demo of these snapshots.
pub fn record<E: Recorded>(snapshots: &[Vec<Row>]) -> Vec<u8> {
    let mut server = Server::<E::Protocol>::new(ServerConfig::default()).unwrap();
    let (mut recorder, mut ids) = (server.record(Vec::new()), HashMap::new());
    for (tick, rows) in (0..).zip(snapshots) {
        apply::<E>(rows, &mut server, &mut ids);
        server.end_tick(Time::ZERO + Duration::from_secs(tick) / 60);
        recorder.write().unwrap();
    }
    recorder.finish().unwrap()
}

/// Another game's snapshots, with its columns taken in turn and wrapped into those of `E`.
pub fn disguise<E: Recorded>(snapshots: &[Vec<Row>]) -> Vec<Vec<Row>> {
    let schema = E::Protocol::schema().unwrap();
    let row = |row: &Row| {
        let values = schema.entities[0].fields.iter().zip(row.values.iter().cycle()).map(
            |(field, &value)| {
                let Kind::Int(int) = &field.ty.kind else { panic!("a column is not an integer") };
                let (least, most) = int.range();
                (least + (i128::from(value) - least).rem_euclid(most - least + 1)) as i64
            },
        );
        Row { values: values.collect(), ..*row }
    };
    snapshots.iter().map(|rows| rows.iter().map(row).collect()).collect()
}

/// Sends one snapshot a tick.
pub fn replay<E: Recorded>(
    snapshots: &[Vec<Row>],
    Setup { versions, late, short_headers }: Setup,
) -> Cost {
    let config =
        ServerConfig::default().short_headers(short_headers).versions(Arc::clone(&versions));
    let mut game = Match::<E::Protocol>::new(1, config).unwrap();
    let (_, peer) = game.join(ClientConfig::default().versions(versions), Conditions::default());
    let half_tick = game.tick_length / 2;
    game.network
        .set_uplink(game.client_node(0), Conditions::default().delay(game.tick_length * late));
    while !game.clients[0].is_synced() {
        game.tick();
    }

    let (mut ids, mut first, mut last) = (HashMap::new(), None, Cost::default());
    for (number, rows) in snapshots.iter().enumerate() {
        apply::<E>(rows, &mut game.server, &mut ids);
        game.server.end_tick(game.now());
        game.exchange(half_tick);

        let client = &mut game.clients[0];
        assert_eq!(client.ids::<E>().len(), ids.len(), "snapshot {number}");
        for row in rows.iter().filter(|row| row.event != Event::Leaves) {
            let seen = client.get(ids[&row.entity]).map(|entity| entity.to_row());
            assert_eq!(seen.as_ref(), Some(&row.values), "snapshot {number}");
        }
        while client.poll_event().is_some() {}
        client.send(&E::heartbeat()).unwrap();
        game.exchange(half_tick);
        while game.server.poll_event().is_some() {}

        let entity_bits = game.server.state_stats(peer).unwrap().entity_bits;
        assert_eq!(entity_bits, game.clients[0].state_stats().entity_bits);
        last = Cost { entity_bits, datagram_bytes: game.server.endpoint_stats().sent_bytes };
        first.get_or_insert(last);
    }
    let first = first.unwrap_or_default();
    Cost {
        entity_bits: last.entity_bits - first.entity_bits,
        datagram_bytes: last.datagram_bytes - first.datagram_bytes,
    }
}
