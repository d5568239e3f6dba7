//! Unencrypted matches on the simulator, for any protocol.

use std::time::Duration;

use sendtable::sim::{Conditions, Datagram, Match};
use sendtable::{
    Client, ClientConfig, ClientEvent, Encryption, Endpoint, Entity, EntityChange, EntityId, Entry,
    MAX_DATAGRAM_BYTES, PeerId, Protocol, ServerConfig, ServerEvent,
};

use crate::replication::game::{FromServer, Player, Stance};

pub fn ms(millis: u64) -> Duration {
    Duration::from_millis(millis)
}

/// A link with this delay each way.
pub fn link(delay_ms: u64) -> Conditions {
    Conditions::default().delay(ms(delay_ms))
}

/// Key exchange is slow in a test build, and is tested with the transport.
pub fn server_config() -> ServerConfig {
    ServerConfig::default().encryption(Encryption::Off)
}

pub fn client_config() -> ClientConfig {
    ClientConfig::default().encryption(Encryption::Off)
}

pub fn empty_match<P: Protocol>(seed: u64) -> Match<P> {
    Match::new(seed, server_config()).unwrap()
}

/// A match with one synced client, and no events left on either side.
pub fn pair<P: Protocol>(seed: u64, conditions: Conditions) -> (Match<P>, PeerId) {
    let mut game = empty_match(seed);
    let peer = join(&mut game, conditions);
    (game, peer)
}

/// Adds a client, waits until it is synced, and discards the events so far.
pub fn join<P: Protocol>(game: &mut Match<P>, conditions: Conditions) -> PeerId {
    let (index, peer) = game.join(client_config(), conditions);
    run_until(game, 2000, |game| game.clients[index].is_synced());
    events(&mut game.clients[index]);
    server_events(game);
    peer
}

pub fn run<P: Protocol>(game: &mut Match<P>, ticks: u32) {
    (0..ticks).for_each(|_| game.tick());
}

/// Returns how many ticks it took.
#[track_caller]
pub fn run_until<P: Protocol>(
    game: &mut Match<P>,
    most_ticks: u32,
    mut is_done: impl FnMut(&mut Match<P>) -> bool,
) -> u32 {
    for ticks in 0..most_ticks {
        if is_done(game) {
            return ticks;
        }
        game.tick();
    }
    panic!("not done after {most_ticks} ticks");
}

pub fn events<P: Protocol>(client: &mut Client<P>) -> Vec<ClientEvent<P::FromServer>> {
    std::iter::from_fn(|| client.poll_event()).collect()
}

pub fn server_events<P: Protocol>(game: &mut Match<P>) -> Vec<ServerEvent<P::FromClient>> {
    std::iter::from_fn(|| game.server.poll_event()).collect()
}

pub fn messages(client: &mut Client<crate::replication::game::Game>) -> Vec<FromServer> {
    let message =
        |event| if let ClientEvent::Message(message) = event { Some(message) } else { None };
    events(client).into_iter().filter_map(message).collect()
}

/// Takes all events, and returns those about entities of one kind.
pub fn changes<E: Entity>(client: &mut Client<E::Protocol>) -> Vec<EntityChange<E>> {
    let change = |event| if let ClientEvent::Entity(event) = event { event.of() } else { None };
    events(client).into_iter().filter_map(change).collect()
}

/// Runs a tick, but keeps what the server sends in it off the network.
pub fn withhold<P: Protocol>(game: &mut Match<P>) -> Vec<Datagram> {
    let (now, from) = (game.now(), game.network.address(game.server_node()));
    let (mut buffer, mut datagrams) = ([0; MAX_DATAGRAM_BYTES], Vec::new());
    game.server.end_tick(now);
    while let Some(transmit) = game.server.poll_transmit(now, &mut buffer) {
        datagrams.push(Datagram { from, to: transmit.to, bytes: buffer[..transmit.len].to_vec() });
    }
    assert!(!datagrams.is_empty(), "the server had nothing to send");
    game.exchange(game.tick_length);
    datagrams
}

/// Hands withheld datagrams to the first client at once.
pub fn deliver<P: Protocol>(game: &mut Match<P>, datagrams: &[Datagram]) {
    for datagram in datagrams {
        game.clients[0].handle_datagram(
            game.network.now(),
            datagram.from,
            &mut datagram.bytes.clone(),
        );
    }
}

/// Sets the link from the first client to the server.
pub fn set_uplink<P: Protocol>(game: &mut Match<P>, conditions: Conditions) {
    game.network.set_uplink(game.client_node(0), conditions);
}

pub fn player() -> Player {
    Player {
        position: [0.0; 3],
        yaw: 0.0,
        facing: [0.0, 0.0, 0.0, 1.0],
        health: 100,
        ammo: 30,
        secret: "swordfish".into(),
        model: Entry::NULL,
        target: EntityId::NULL,
        stance: Stance::Standing,
        items: Vec::new(),
    }
}

/// A player as someone other than its owner sees it.
pub fn without_secrets(player: Player) -> Player {
    Player { ammo: 7, secret: String::new(), ..player }
}
