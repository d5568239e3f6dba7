//! Unencrypted matches on the simulator, for any protocol.

use sendtable::sim::{Conditions, Datagram, Match};
use sendtable::{
    ClientConfig, Encryption, Endpoint, MAX_DATAGRAM_BYTES, PeerId, Protocol, ServerConfig,
};

use super::{client_events, server_events};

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
    client_events(&mut game.clients[index]);
    server_events(&mut game.server);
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
