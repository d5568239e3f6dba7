//! One recorded game, through a real server and client.

use std::collections::HashMap;

use bench_traces::{Event, Trace};
use sendtable::sim::{Conditions, Match};
use sendtable::{ClientConfig, Entity, Protocol, ServerConfig};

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

/// Sends one snapshot a tick. Each one's ack arrives after `late` more have left.
pub fn replay<E: Recorded>(trace: &Trace, late: u32) -> Cost {
    assert_eq!(trace.columns, E::COLUMNS, "the schema is another trace's");
    let mut game = Match::<E::Protocol>::new(1, ServerConfig::default()).unwrap();
    let (_, peer) = game.join(ClientConfig::default(), Conditions::default());
    let half_tick = game.tick_length / 2;
    game.network
        .set_uplink(game.client_node(0), Conditions::default().delay(game.tick_length * late));
    while !game.clients[0].is_synced() {
        game.tick();
    }

    let (mut ids, mut first, mut last) = (HashMap::new(), None, Cost::default());
    for (number, rows) in trace.snapshots.iter().enumerate() {
        for row in rows {
            let server = &mut game.server;
            match row.event {
                Event::Leaves => server.despawn(ids.remove(&row.entity).unwrap()).unwrap(),
                Event::Enters => {
                    let replaced =
                        ids.insert(row.entity, server.spawn(E::from_row(&row.values)).unwrap());
                    replaced.into_iter().for_each(|id| server.despawn(id).unwrap());
                }
                _ => server.set(ids[&row.entity], E::from_row(&row.values)).unwrap(),
            }
        }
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
