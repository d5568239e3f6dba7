//! What the tests share. A helper that knows one protocol stands beside the tests that speak it.

pub mod heap;
pub mod matches;
pub mod models;
pub mod protocols;

use std::path::PathBuf;
use std::time::Duration;

use sendtable::sim::{Conditions, Network, Node};
use sendtable::{
    Address, Client, ClientEvent, Entity, EntityChange, Protocol, Relay, RelayEvent, Server,
    ServerEvent,
};
pub use sendtable_schema::hex;

pub const MS: Duration = Duration::from_millis(1);
pub const SECOND: Duration = Duration::from_secs(1);

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// A link with this delay each way.
pub fn link(delay_ms: u64) -> Conditions {
    Conditions::default().delay(ms(delay_ms))
}

/// The other side's address, for tests that hand datagrams over themselves. Nothing is sent to it.
pub fn far_end() -> Address {
    Address::udp(([192, 0, 2, 1], 27015).into())
}

pub fn server_events<P: Protocol>(server: &mut Server<P>) -> Vec<ServerEvent<P::FromClient>> {
    std::iter::from_fn(|| server.poll_event()).collect()
}

pub fn client_events<P: Protocol>(client: &mut Client<P>) -> Vec<ClientEvent<P::FromServer>> {
    std::iter::from_fn(|| client.poll_event()).collect()
}

/// Takes all events, and returns the messages among them.
pub fn messages<P: Protocol>(client: &mut Client<P>) -> Vec<P::FromServer> {
    let message = |event| if let ClientEvent::Message(it) = event { Some(it) } else { None };
    client_events(client).into_iter().filter_map(message).collect()
}

/// Takes all events, and returns those about entities of one kind.
pub fn changes<E: Entity>(client: &mut Client<E::Protocol>) -> Vec<EntityChange<E>> {
    let change = |event| if let ClientEvent::Entity(event) = event { event.of() } else { None };
    client_events(client).into_iter().filter_map(change).collect()
}

/// Runs a relay once between its upstream and its downstream node, and returns its events.
pub fn pump_relay(
    network: &mut Network,
    relay: &mut Relay,
    up: Node,
    down: Node,
) -> Vec<RelayEvent> {
    network.receive(up, relay.upstream());
    network.receive(down, relay.downstream());
    relay.update(network.now());
    let events = std::iter::from_fn(|| relay.poll_event()).collect();
    network.send(up, relay.upstream());
    network.send(down, relay.downstream());
    events
}

#[track_caller]
pub fn unhex(text: &str) -> Vec<u8> {
    sendtable_schema::parse_hex(text).unwrap()
}

/// A file or folder of recorded game data, which is not in the repository.
pub fn recorded_data(name: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("SENDTABLE_DATA").expect("SENDTABLE_DATA is not set")).join(name)
}

/// A link with a random choice of every fault.
pub fn random_faults(random: &mut fastrand::Rng) -> Conditions {
    let mut conditions =
        link(random.u64(5..80)).jitter(ms(random.u64(..5))).loss(random.f64() * 0.3);
    for fault in 0..6 {
        conditions = match (fault, random.u8(..3)) {
            (0, 0) => conditions.bursts(4.0),
            (1, 0) => conditions.blackouts(0.15, ms(300)),
            (2, 0 | 1) => conditions.duplication(0.2),
            (3, 0 | 1) => conditions.reordering(0.3, ms(random.u64(10..400))),
            (4, 0) => conditions.bottleneck(random.u64(100_000..400_000), ms(100)),
            (5, 0) => conditions.size_limit(random.usize(700..1300)),
            _ => conditions,
        };
    }
    conditions
}
