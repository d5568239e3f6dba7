//! What happens inside one established connection, through the public API and the simulator.

mod calls;
mod congestion;
mod deliveries;
mod keys;
mod limits;
mod outages;
mod statistics;
mod transfers;

use std::time::Duration;

use sendtable::sim::{Conditions, Match};
use sendtable::{
    Client, ClientConfig, ClientEvent, ConnectionConfig, ConnectionStats, PeerId, ServerConfig,
    ServerEvent, ServerMessage,
};

use crate::support::protocols::deliveries::*;
use crate::support::{MS, client_events, link, server_events};

/// The bytes of a blob message that takes `size` bytes in all.
fn filling(size: usize) -> Vec<u8> {
    (4..size).map(|index| (index % 251) as u8).collect()
}

/// A server and one client, with the faults switched on after the handshake.
struct Duel {
    game: Match<Deliveries>,
    peer: PeerId,
}

impl Duel {
    fn new(seed: u64, conditions: Conditions) -> Self {
        Self::configured(seed, conditions, ConnectionConfig::default())
    }

    fn configured(seed: u64, conditions: Conditions, config: ConnectionConfig) -> Self {
        let mut game =
            Match::new(seed, ServerConfig::default().connection(config.clone())).unwrap();
        let (_, peer) = game.join(ClientConfig::default().connection(config), conditions.healed());
        let mut duel = Self { game, peer };
        duel.set_conditions(conditions);
        duel
    }

    fn set_conditions(&mut self, conditions: Conditions) {
        self.game.network.set_conditions(self.game.client_node(0), conditions);
    }

    fn client(&mut self) -> &mut Client<Deliveries> {
        &mut self.game.clients[0]
    }

    /// From the server.
    #[track_caller]
    fn send(&mut self, message: &impl ServerMessage<Deliveries>) {
        self.game.server.send(self.peer, message).unwrap();
    }

    /// The server's.
    fn stats(&self) -> ConnectionStats {
        self.game.server.stats(self.peer).expect("the peer is connected")
    }

    fn client_events(&mut self) -> Vec<ClientEvent<FromServer>> {
        client_events(self.client())
    }

    fn server_events(&mut self) -> Vec<ServerEvent<FromClient>> {
        server_events(&mut self.game.server)
    }

    /// Plays, and returns what the client got, which must be messages alone.
    #[track_caller]
    fn play(&mut self, ticks: usize) -> Vec<FromServer> {
        let mut messages = Vec::new();
        for _ in 0..ticks {
            self.game.tick();
            for event in self.client_events() {
                let ClientEvent::Message(message) = event else { panic!("{event:?}") };
                messages.push(message);
            }
        }
        messages
    }
}
